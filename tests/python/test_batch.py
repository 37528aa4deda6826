import gc
import runpy
import weakref
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sheaf
from sheaf import Batch, Matrices, Vectors, _core


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), max_size=30))
def test_a_batch_gives_the_bits_of_its_members_one_by_one(picks):
    together = np.random.default_rng(0).normal(size=(8, 3, 3)) / 3
    alone = together.copy()
    i, j, k = np.array(picks, int).reshape(-1, 3).T
    a = Matrices(together)
    Batch().gemm(a[i], a[j], out=a[4 + k], beta=1).axpy(a[4 + k], a[i], alpha=0.1).run()
    for x, y, z in picks:
        Batch().gemm(alone[x], alone[y], alone[4 + z], 1, 1).run()
    for x, _, z in picks:
        Batch().axpy(alone[4 + z], alone[x], 0.1).run()
    assert np.array_equal(together, alone)


def test_every_op_of_the_schema_is_a_method():
    names = {op.name for op in _core.ops()}
    assert {"gemm", "svd", "square_root", "scatter_add", "cbow"} <= names
    assert all(getattr(Batch, name).__doc__ for name in names)


def test_the_generated_files_are_current():
    generator = runpy.run_path(str(Path(__file__).parents[2] / "scripts/generate-python"))
    for path, text in generator["generated_files"]().items():
        assert path.read_text() == text, "run scripts/python scripts/generate-python"


def test_arrays_give_each_member_its_own_scalar(rng):
    values, norms, factor = rng.normal(size=9), np.empty(3), np.array(2.0)
    x = Vectors(values, [2, 3, 4])
    plan = Batch().norm2(x, norms).divide(factor, norms, norms).scale(x, alpha=norms).prepare()
    for length in (2, 5):
        factor[...] = length
        plan.run()
        assert np.allclose(sheaf.linalg.norm(x), length)


def test_scalar_ops(rng):
    x, y = rng.uniform(1, 2, size=(2, 4))
    out = np.empty(4)
    Batch().multiply(x, y, out).square_root(out, out).negate(out, out).run()
    assert np.array_equal(out, -np.sqrt(x * y))


def test_embedding_ops_take_choices_and_optional_integers(rng):
    table, indices, offsets, bags = rng.normal(size=(5, 3)), np.array([4, 0, 2, 1]), np.array([0, 3]), np.empty((2, 3))
    Batch().embedding_bag(table, indices, bags, offsets=offsets, mode="mean", padding_index=0).run()
    assert np.allclose(bags, [table[[4, 2]].mean(0), table[1]])
    sums = np.zeros((5, 3))
    Batch().scatter_add(sums, indices, bags, offsets=offsets, alpha=2).run()
    assert np.allclose(sums[indices], 2 * bags[[0, 0, 0, 1]])


def test_gram_and_least_squares_with_their_optional_operands(rng):
    table, picks, grams, ranks = (
        rng.normal(size=(6, 3)),
        np.array([[0, 5], [2, 2]]),
        np.empty((2, 3, 3)),
        np.empty(2, int),
    )
    Batch().gram(table, grams, indices=picks).least_squares(grams, np.ones(3), np.empty((2, 3, 1)), rank=ranks).run()
    assert np.allclose(grams, table[picks].mT @ table[picks]) and list(ranks) == [2, 1]


@pytest.mark.parametrize("name", ["skip_gram", "cbow"])
def test_word2vec_takes_a_seed_of_64_bits(name):
    def trained(seed):
        rng = np.random.default_rng(0)
        tokens, tables = rng.integers(0, 2, 200, np.int32), rng.normal(size=(2, 2, 16)).astype(np.float32)
        paths = np.array([[1, 0], [1, 1]], np.int32)
        getattr(Batch(), name)(tokens, tables[0], tables[1], paths=paths, seed=seed, final_rate=0.01).run()
        return tables

    assert np.array_equal(trained(2**64 - 1), trained(2**64 - 1))
    assert not np.array_equal(trained(2**64 - 1), trained(2**64 - 2))


def test_failures_raise_or_are_reported():
    def batch():
        stack = np.stack([np.eye(3)] * 4)
        stack[2, 1, 1] = -1
        return Batch().scale(stack, 4).cholesky(stack), stack

    for start in (
        lambda b, **how: b.run(**how),
        lambda b, **how: b.prepare().run(**how),
        lambda b, **how: b.submit().wait(**how),
    ):
        calls, stack = batch()
        with pytest.raises(np.linalg.LinAlgError, match=r"^cholesky \(call 1\), member 2: ") as caught:
            start(calls)
        assert np.array_equal(stack[3], 2 * np.eye(3))
        for failed in (caught.value.failures, start(batch()[0], errors="report")):
            assert [list(x) for x in (failed.index, failed.call, failed.op, failed.detail)] == [
                [2],
                [1],
                ["cholesky"],
                [1],
            ]
    assert not Batch().cholesky(np.eye(2)).run(errors="report") and not Batch().run()


def test_failures_that_nobody_waited_for_raise_when_a_member_is_read():
    a = Matrices(-np.ones((2, 1, 1)))
    Batch().cholesky(a).submit()
    with pytest.raises(sheaf.LinAlgError, match="member 0"):
        a[0]


def test_a_refused_batch_writes_nothing():
    stack = np.ones((2, 2, 3))
    with pytest.raises(ValueError, match=r"^cholesky \(call 1\), member 0"):
        Batch().fill(stack).cholesky(stack).run()
    with pytest.raises(ValueError, match="errors must be"):
        Batch().fill(stack).run(errors="ignore")
    with pytest.raises(ValueError, match=r"^cholesky \(call 1\)"):
        Batch().fill(stack).cholesky(stack[0]).run()
    assert (stack == 1).all()


def read_only(array):
    return np.broadcast_to(array, array.shape)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (
            lambda b, x: b.gemm(x, x, read_only(x.copy())),
            ValueError,
            "gemm: out is written, but its array is read-only",
        ),
        (lambda b, x: b.gemm(x, x, x.astype("f4")), TypeError, "b is float64, out is float32"),
        (lambda b, x: b.gemm(x, x, x.tolist()), TypeError, "gemm: out: expected an array"),
        (lambda b, x: b.gemm(x, None, x), TypeError, "gemm: b: .* not NoneType"),
        (lambda b, x: b.gemm(x, x[:1], x), ValueError, r"gemm \(call 1\): a has 2 members but b has 1"),
        (lambda b, x: b.scale(x, np.ones(2, int)), TypeError, "alpha is int64"),
        (lambda b, x: b.scale(x, "2"), TypeError, "scale: alpha"),
        (lambda b, x: b.scale(x, x), ValueError, "one element"),
        (lambda b, x: b.scale(x[None]), ValueError, "too many axes"),
        (lambda b, x: b.lu(x, np.empty((2, 2))), TypeError, "pivots is float64"),
        (lambda b, x: b.cholesky(x, triangle="L"), ValueError, "one of .'lower', 'upper'."),
        (lambda b, x: b.triangular_solve(x, x, transposed="no"), TypeError, "True or False"),
        (lambda b, x: b.cbow(x, x, x, seed=-1), ValueError, "seed must be from 0"),
        (lambda b, x: b.cbow(x, x, x, window=1.5), TypeError, "window must be an integer"),
        (lambda b, x: b.fill(Matrices(x, backend=sheaf.backend(threads=7))), ValueError, "the batch on another"),
    ],
)
def test_a_bad_call_leaves_the_batch_as_it_was(call, error, words):
    x = np.ones((2, 2, 2))
    batch = Batch().scale(x, 3)
    with pytest.raises(error, match=words):
        call(batch, x)
    batch.run()
    assert len(batch) == 2 and (x == 3).all()


def test_a_strided_output_is_written_where_it_lies():
    whole = np.zeros((2, 4, 4))
    Batch().fill(whole[:, ::2, ::-2], 1).run()
    assert whole.sum() == 8 == whole[:, ::2, ::-2].sum()


def test_a_plan_keeps_its_arrays_and_then_lets_them_go():
    source, out = np.full((3, 2, 2), 2.0), np.zeros((3, 2, 2))
    alive = weakref.ref(source)
    gc.disable()  # no cycle may hold them
    try:
        plan = Batch().axpy(Matrices(source)[::-1], out).prepare()
        del source
        plan.run()
        assert alive() is not None and (out == 2).all()
        del plan
        assert alive() is None
    finally:
        gc.enable()


def test_a_view_outlives_its_set():
    member = (Matrices(np.ones((2, 2, 2))) * 3)[1]
    Matrices(np.ones((2, 2, 2))) * 5  # would take the same memory from the pool
    assert (member == 3).all()


def test_rebind_moves_an_array_with_its_views(rng):
    old, new, out, other_out = rng.normal(size=(4, 3, 2, 2))
    plan = Batch().gemm(old, old[1], out).axpy(old, out).prepare()
    plan.rebind((old, new), (out, other_out)).run()
    plan.run()
    assert np.allclose(other_out, new @ new[1] + new) and np.allclose(out, old @ old[1] + old)


def test_rebind_leaves_an_interleaved_array():
    pairs, new = np.ones((2, 4, 3))
    Batch().scale(pairs[:, ::2], 2).scale(pairs[:, 1], 3).rebind((pairs[:, ::2], new[:, ::2])).run()
    assert (pairs == [1, 3, 1]).all() and (new == [2, 1, 2]).all()


def test_rebind_refuses_what_does_not_match():
    old = Vectors(np.ones(4), [1, 3])
    plan = Batch().scale(old, 2).prepare()
    for new, error in [
        (Vectors(np.ones(4), [3, 1]), ValueError),
        (np.ones(5), ValueError),
        (np.ones(8)[::2], ValueError),
        (read_only(np.ones(4)), ValueError),
        (np.ones(4, np.float32), TypeError),
    ]:
        with pytest.raises(error):
            plan.rebind((old if isinstance(new, Vectors) else old.base, new))
    with pytest.raises(TypeError, match="pairs"):
        plan.rebind(old, old)
    with pytest.raises(ValueError, match="does not use"):
        plan.rebind((np.ones(4), np.ones(4)))
    with pytest.raises(ValueError, match="larger one"):
        Batch().scale(old).scale(old[0]).rebind((old[0], np.ones(1)))


def test_stats_and_explain():
    a = Matrices(np.ones((10, 4, 4)))
    batch = Batch().gemm(a, a, np.zeros((4, 4)), beta=1)
    assert batch.stats()[:5] == (10, 1, 1, 10, 10 * 2 * 4**3) and "gemm" in batch.explain()
    assert [Batch(ordered=way).fill(a[0]).copy(a[0], a[1]).stats().span for way in (True, False)] == [2, 1]
    event = batch.submit()
    assert not event.wait() and event.done()


def test_rebind_refuses_what_it_would_ignore():
    old, new = np.ones((2, 2, 2, 2), complex)
    plan = Batch().fill(old, 7).prepare()
    with pytest.raises(TypeError, match="two arrays or two sets"):
        plan.rebind((old, Matrices(new).conj()))
    with pytest.raises(ValueError, match="rebind its base"):
        plan.rebind((Matrices(old)[:1], Matrices(new)[:1]))
    strided, other = np.ones((2, 3, 4))[:, :, :2]
    with pytest.raises(ValueError, match="another view"):
        Batch().scale(strided, 2).scale(strided[0], 5).rebind((strided, other))


def test_a_stack_of_vectors_is_not_taken_for_one_matrix():
    x, out = np.array([[1.0, 2], [3, 4]]), np.zeros(2)
    triangles = np.array([2 * np.eye(2)] * 2)
    for add in (lambda b: b.dot(x, x, out), lambda b: b.scale(x, out), lambda b: b.triangular_solve(triangles, x)):
        with pytest.raises(ValueError, match="Vectors"):
            add(Batch())
    Batch().dot(Vectors(x), Vectors(x), out).run()
    assert out.tolist() == [5, 25]
