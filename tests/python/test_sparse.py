import numpy as np
import pytest
from cases import dtypes
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import sheaf
from sheaf import BlockSparse


def random_array(rng, shape, dtype=np.float64):
    return sparse.random_array(shape, density=0.1, dtype=dtype, rng=rng, format="csr")


@given(dtypes, st.tuples(*[st.integers(1, 25)] * 3), st.integers(1, 6), st.integers(0, 99))
def test_arithmetic_matches_scipy(dtype, sizes, side, seed):
    rng, (m, k, n) = np.random.default_rng(seed), sizes
    x, y, z = (random_array(rng, shape, dtype) for shape in [(m, k), (k, n), (m, n)])
    a, b, c = (BlockSparse.from_scipy(matrix, side) for matrix in (x, y, z))
    dense = rng.normal(size=(3, k)).astype(dtype).T

    assert (a.to_scipy() != x).nnz == 0 and a.to_scipy().dtype == a.dtype == dtype and a.shape == x.shape
    for actual, expected in [
        (a @ b, x @ y),
        (a @ b - 2 * c, x @ y - 2 * z),
        (-c + c * 3, 2 * z),
        (a.T, x.T),
        (a.mH, x.T.conj()),
    ]:
        assert np.allclose(actual.to_dense(), expected.toarray(), atol=1e-5)
    assert np.allclose(a @ dense, x @ dense, atol=1e-5) and np.allclose(a @ dense[:, 0], x @ dense[:, 0], atol=1e-5)
    assert np.allclose([(a @ a.mH).trace(), a.vdot(a), a.norm() ** 2], np.sum(abs(x.data) ** 2), atol=1e-5)
    c.add_product(a, b, alpha=2, beta=-1)
    assert np.allclose(c.to_dense(), (2 * x @ y - z).toarray(), atol=1e-5)


def test_blocks_are_views_for_any_op():
    a = BlockSparse.from_blocks(sheaf.Matrices.from_list([4 * np.eye(2), np.ones((2, 1))]), [0, 0], [0, 1], [2, 1])
    a.add_to_diagonal(5)
    assert [list(x) for x in a.pattern] == [[0, 0, 1], [0, 1, 1]] and a.block_count() == 3 and a.filling() == 7 / 9
    sheaf.Batch().cholesky(a.blocks[np.equal(*a.pattern)]).run()
    a.blocks[1][0, 0] = 0
    assert np.allclose(a.to_dense(), [[3, 0, 0], [0, 3, 1], [0, 0, 5**0.5]]) and a.gershgorin_norm() == 4
    assert np.array_equal(a.diagonal_blocks()[0], 3 * np.eye(2))
    assert repr(a) == "<sheaf.BlockSparse: 3 x 3 of float64 in 2 x 2 blocks, on cpu>"


def test_filters_drop_small_blocks():
    a = BlockSparse.from_scipy(sparse.diags_array([1, 1e-4, 1e-9]), 1)
    assert a.matmul(a, alpha=2, filter=1e-10).to_scipy().data.tolist() == [2, 2e-8]
    a.filter(1e-3)
    assert a.block_count() == 1


def test_block_sizes(rng):
    x = random_array(rng, (6, 8))
    for matrix, blocks, expected in [
        (x.tobsr((3, 4)), None, [[3, 3], [4, 4]]),
        (sparse.coo_matrix(x), 5, [[5, 1], [5, 3]]),
        (x, ([1, 5], 8), [[1, 5], [8]]),
    ]:
        a = BlockSparse.from_scipy(matrix, blocks)
        assert [list(a.row_blocks), list(a.col_blocks)] == expected and (a.to_scipy() != x).nnz == 0


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda a, x: BlockSparse.from_scipy(x), TypeError),
        (lambda a, x: BlockSparse.from_scipy(x.toarray(), 2), TypeError),
        (lambda a, x: BlockSparse.from_scipy(x.astype(int), 2), TypeError),
        (lambda a, x: BlockSparse.from_scipy(x, 0), ValueError),
        (lambda a, x: BlockSparse.from_scipy(x, [2, 3]), ValueError),
        (lambda a, x: a @ BlockSparse.from_scipy(x, 3), ValueError),
        (lambda a, x: a @ BlockSparse.identity([2, 2], "float32"), TypeError),
        (lambda a, x: a @ np.ones(8), ValueError),
        (lambda a, x: a @ np.ones(4, np.float32), TypeError),
        (lambda a, x: a + 1, TypeError),
        (lambda a, x: a * 1j, TypeError),
        (lambda a, x: a * a, TypeError),
    ],
)
def test_refusals(call, error):
    x = sparse.eye_array(4)
    with pytest.raises(error):
        call(BlockSparse.from_scipy(x, 2), x)


def test_scipys_arrays_go_to_a_gpu_and_back(gpu, rng):
    x = random_array(rng, (20, 20))
    a = BlockSparse.from_scipy(x, 3, backend=gpu.backend)
    assert np.allclose((a @ a).to_scipy().toarray(), (x @ x).toarray())
    assert np.allclose(gpu.from_dlpack(a.to_dense()).get(), x.toarray())
