import operator

import numpy as np
import pytest
from cases import makers, shapes
from hypothesis import given

import sheaf


@given(makers, shapes(3))
def test_products_match_numpy(make, sizes):
    left, right = [make.random(m, k) for m, k, _ in sizes], [make.random(k, n) for _, k, n in sizes]
    columns = [make.random(k) for _, k, _ in sizes]
    a, b, x = make.matrices(left), make.matrices(right), make.vectors(columns)
    make.check(a, left)
    make.check(a @ b, map(np.matmul, left, right))
    make.check(b.mT @ a.mH, (q.T @ p.T.conj() for p, q in zip(left, right, strict=True)))
    make.check(a @ x, map(np.matmul, left, columns))
    make.check(x @ b, map(np.matmul, columns, right))
    make.check(x.conj() @ x, map(np.vdot, columns, columns))
    assert type(a @ b) is sheaf.Matrices and type(a @ x) is type(x @ b) is sheaf.Vectors


@given(makers, shapes(2))
def test_arithmetic_matches_numpy_and_keeps_its_inputs(make, sizes):
    left, right = ([make.random(*size) for size in sizes] for _ in range(2))
    a, b, number = make.matrices(left), make.matrices(right), make.random()[()]
    for apply in (operator.add, operator.sub, operator.mul):
        make.check(apply(a, b), map(apply, left, right))
        make.check(apply(a, number), [apply(x, number) for x in left])
        make.check(apply(a, np.array(number)), apply(a, number))
        make.check(apply(number, a), [apply(number, x) for x in left])
    make.check(-a, map(operator.neg, left))
    assert all(map(np.array_equal, a, left)) and all(map(np.array_equal, b, right))


@pytest.mark.parametrize("apply", [operator.matmul, operator.add, operator.sub, operator.mul])
@pytest.mark.parametrize("shape", [(3, 3), (5, 3, 3)])
def test_a_plain_array_is_one_matrix_for_all_or_a_stack(rng, apply, shape):
    stack, plain = rng.normal(size=(5, 3, 3)), rng.normal(size=shape)
    assert np.allclose(apply(sheaf.Matrices(stack), plain).to_stack(), apply(stack, plain))
    assert np.allclose(apply(plain, sheaf.Matrices(stack)).to_stack(), apply(plain, stack))


def test_a_plain_vector_serves_all_members(rng):
    stack, rows, vector = rng.normal(size=(5, 3, 3)), rng.normal(size=(5, 3)), rng.normal(size=3)
    assert np.allclose((sheaf.Matrices(stack) @ vector).to_stack(), stack @ vector)
    assert np.allclose((vector @ sheaf.Matrices(stack)).to_stack(), vector @ stack)
    assert np.allclose(sheaf.Vectors(rows) @ vector, rows @ vector)
    assert np.allclose((sheaf.Vectors(rows) - vector).to_stack(), rows - vector)
    assert np.allclose((stack[0] @ sheaf.Vectors(rows)).to_stack(), rows @ stack[0].T)


@pytest.mark.parametrize("apply", [operator.iadd, operator.isub, operator.imul, operator.imatmul])
def test_operators_in_place_write_the_array_and_read_first(rng, apply):
    stack = rng.normal(size=(4, 3, 3))
    expected = apply(stack.copy(), stack[::-1].mT.copy())
    a = sheaf.Matrices(stack)
    assert apply(a, a[::-1].mT) is a
    assert np.allclose(stack, expected)


def test_assignment_writes_the_chosen_members(rng):
    stack = rng.normal(size=(5, 2, 2))
    a, expected = sheaf.Matrices(stack), stack.copy()
    for target in (a, expected):
        target[[0, 1]] = target[[1, 0]]
        target[2] = np.eye(2)
        target[3:] += 1
        target[[4]] *= 3
        target[-2] = 7
    assert np.array_equal(stack, expected)


def test_half_precision_products(rng):
    stack = rng.integers(-4, 5, size=(3, 4, 4)).astype(np.float16)
    assert np.array_equal((sheaf.Matrices(stack) @ stack).to_stack(), stack @ stack)


def test_wrong_sizes_name_the_member():
    a = sheaf.Matrices.from_list([np.eye(2), np.ones((2, 3))])
    with pytest.raises(ValueError, match=r"^gemm \(call 0\), member 1: a is 2 x 3, b is 2 x 3"):
        a @ a
    with pytest.raises(ValueError, match="member 1"):
        a + a.mT
    with pytest.raises(ValueError, match="2 members, and the other 1"):
        a @ a[:1]


def test_wrong_types_are_never_converted():
    a = sheaf.Matrices(np.ones((2, 2, 2)))
    for other in (a.astype("float32"), a.astype(int), "text", None, [[1.0, 2.0], [3.0, 4.0]]):
        for apply in (operator.matmul, operator.add, operator.mul, operator.iadd):
            with pytest.raises(TypeError):
                apply(a, other)
    with pytest.raises(TypeError, match="alpha is 1j"):
        a * 1j
    with pytest.raises(TypeError, match="int64"):
        a.astype(int) @ a.astype(int)
    with pytest.raises(TypeError, match="expected Matrices"):
        a + sheaf.Vectors(np.ones((2, 2)))
    assert (a.values == 1).all()


def test_a_result_of_plain_arrays_does_not_take_in_many_members():
    x = sheaf.linalg.solve(np.eye(2), np.ones(2))
    inverse = sheaf.linalg.inv(np.eye(2))
    with pytest.raises(ValueError, match="members"):
        x -= sheaf.Vectors(np.ones((3, 2)))
    with pytest.raises(ValueError, match="members"):
        inverse @= sheaf.Matrices(np.ones((3, 2, 2)))
    assert x[0].tolist() == [1, 1]


def test_values_and_blocks_can_be_updated_in_place_but_not_replaced():
    x = sheaf.Vectors(np.ones((3, 2))).copy()
    x.values *= 2
    h = sheaf.BlockSparse.identity([1, 1])
    h.blocks *= 10
    assert (x.values == 2).all() and h.trace() == 20
    with pytest.raises(AttributeError):
        x.values = np.zeros(6)
    with pytest.raises(AttributeError):
        h.blocks = h.blocks.copy()
