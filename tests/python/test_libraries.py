"""Arrays of other libraries, and the DLPack protocol."""

from pathlib import Path

import numpy as np
import pytest
from conftest import TEST_BACKENDS
from processes import output_of
from walk import walk

import sheaf
from sheaf import Batch, Matrices, Vectors


def test_the_walk(library):
    walk(library, count=40)


class Old:
    """A producer from before DLPack 1.0, of no library that Sheaf knows."""

    def __init__(self, array, device=(1, 0)):
        self.array, self.device, self.streams = array, device, []

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.array.__dlpack__()


class Copying(Old):
    def __dlpack__(self, **request):
        return self.array.__dlpack__(**request | {"copy": True})


def test_an_old_producer_is_only_read():
    old = Old(np.ones((2, 2, 2)))
    assert (Matrices(old) * 2).values.tolist() == [2] * 8 and old.streams == [None]
    with pytest.raises(ValueError, match="read-only"):
        Batch().fill(old)


def test_a_producer_that_copies_is_refused():
    with pytest.raises(TypeError, match="only copies"):
        Batch().fill(Copying(np.ones(2)))


def test_a_device_without_a_backend():
    with pytest.raises(sheaf.BackendError, match="no backend serves arrays on device 1 of DLPack's type 8"):
        Vectors(Old(np.ones((2, 2)), device=(8, 1)))


def test_the_members_of_a_read_only_array_are_read_only():
    with pytest.raises(ValueError, match="read-only"):
        Matrices(np.broadcast_to(1.0, (2, 2, 2)))[0][0, 0] = 2


# ---- On a GPU ----


def test_the_producer_is_told_the_backends_stream(gpu):
    array = gpu.asarray(np.ones((2, 2, 2)))
    own = Matrices(array).backend
    assert own == gpu.backend
    assert array.requests == [{"stream": int(own.properties["stream"]), "max_version": (1, 1), "copy": False}]
    for stream, told in [(gpu.stream, gpu.stream), (0, 1)]:
        Matrices(array, backend=sheaf.backend("cuda_emulated", stream=stream))
        assert array.requests[-1]["stream"] == told


def test_each_run_waits_for_the_producers_earlier_writes(gpu):
    array, out, other = (gpu.asarray(np.zeros((2, 1, 1))) for _ in range(3))
    a = Matrices(array)
    batch = Batch().copy(a, out)
    plan = batch.prepare()
    starts = [batch.run, plan.run, lambda: plan.submit().wait(), lambda: batch.submit().wait()]
    for value, start in enumerate(starts, 1):
        array.write_later([value, value])
        start()
        assert (out.get() == value).all()
    moved = plan.rebind((array, other))
    other.write_later([7, 7])
    moved.run()
    assert (out.get() == 7).all()


def test_a_write_to_a_view_of_a_result_is_waited_for(gpu):
    result = Matrices(gpu.asarray(np.ones((2, 1, 1)))) * 2
    result[1].write_later([5])
    assert list((result * 2).values.get()) == [4, 10]


def test_work_on_a_gpu_needs_no_backend_on_the_host(gpu):
    program = f"""
        import sys; sys.path.append({str(Path(__file__).parent)!r})
        import emulated, walk
        print(walk.walk(walk.Library(emulated.Array, emulated.asarray, emulated.Array.get), 20).name)
    """
    folders = dict.fromkeys(["SHEAF_BACKEND_PATH", "SHEAF_TEST_BACKENDS"], TEST_BACKENDS)
    assert output_of(program, SHEAF_BACKEND="cuda_emulated", **folders) == "cuda_emulated"


def test_arrays_on_two_devices_are_refused(gpu):
    here, there = np.ones((2, 2, 2)), gpu.asarray(np.ones((2, 2, 2)))
    with pytest.raises(ValueError, match="the batch on another"):
        Matrices(here) @ Matrices(there)
    with pytest.raises(TypeError, match="move it there first"):
        Matrices(here) @ there
    with pytest.raises((TypeError, ValueError)):
        Matrices(there) @ here


# ---- PyTorch and JAX ----


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_tensors_are_viewed_and_written(torch):
    values = torch.zeros(5, dtype=torch.complex64)
    a = Matrices(values, torch.tensor([1, 2]), torch.tensor([1, 2], dtype=torch.int32))
    a[torch.tensor(1)][0, 1] = 3
    a.mH[0][0, 0] = 1j
    Batch().scale(a[torch.tensor([1])], 2).run()
    assert values.tolist() == [-1j, 0, 6, 0, 0] and a.dtype is torch.complex64
    assert isinstance(Matrices.from_list([torch.eye(2), torch.eye(3)]).values, torch.Tensor)


def test_jagged_tensors_and_bfloat16(torch):
    parts = [torch.arange(3.0 * rows).reshape(rows, 3).bfloat16() for rows in (2, 1, 3)]
    weight = torch.eye(3).flip(0).bfloat16()
    jagged = torch.nested.nested_tensor(parts, layout=torch.jagged)
    assert all(map(torch.equal, Matrices.from_segments(jagged) @ weight, (x @ weight for x in parts)))
    with_gaps = torch.nested.narrow(torch.ones(2, 4, 3), 1, torch.tensor([1, 0]), torch.tensor([2, 3]), torch.jagged)
    assert list(Matrices.from_segments(with_gaps).rows) == [2, 3]
    with pytest.raises(TypeError, match="jagged in its second axis"):
        Matrices.from_segments(jagged.transpose(1, 2))
    assert Matrices.from_list(parts).astype(torch.float64).dtype is torch.float64


def test_tensors_whose_memory_is_not_their_values_are_refused(torch):
    z = torch.ones(1, 2, 2, dtype=torch.complex128)
    for tensor in (z.conj(), z.conj().imag, torch.ones(1, 2, 2, requires_grad=True)):
        with pytest.raises(TypeError):
            Matrices(tensor)
    with pytest.raises(ValueError, match="negative strides"):
        Matrices(torch.ones(4), 2, 2, offsets=[3], strides=(-2, -1))[0]


def test_jax_arrays_are_read_but_never_written():
    jnp = pytest.importorskip("jax.numpy")
    stack = jnp.arange(8.0).reshape(2, 2, 2)
    product = Matrices(stack) @ stack
    assert isinstance(product.values, type(stack)) and np.array_equal(product.mT[1], (stack @ stack)[1].T)
    assert np.array_equal(Matrices.from_list(list(stack)).to_stack(), stack)
    for output in (stack, Matrices(stack), product):
        with pytest.raises(ValueError, match="JAX's arrays never change"):
            Batch().fill(output)
    with pytest.raises(ValueError, match="read-only"):
        Batch().fill(out := np.ones((2, 2, 2), np.float32)).rebind((out, stack))
    assert np.array_equal(stack.ravel(), np.arange(8))
