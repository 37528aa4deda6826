"""BlockSparse over mpi4py. CTest starts pytest on this file under mpirun."""

import numpy as np
import pytest
from mpi4py import MPI
from scipy import sparse

import sheaf
from sheaf import BlockSparse

comm = MPI.COMM_WORLD


@pytest.fixture
def grid():
    return sheaf.Grid(comm)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_a_product_has_the_bits_of_one_rank(grid, rng, dtype):
    x = sparse.random_array((90, 90), density=0.05, dtype=dtype, rng=rng)
    alone, spread = BlockSparse.from_scipy(x, 7), BlockSparse.from_scipy(x, 7, grid=grid)
    assert comm.size > 1 and len(spread.blocks) < alone.block_count() == spread.block_count()
    assert ((spread @ spread.mH).to_scipy() != (alone @ alone.mH).to_scipy()).nnz == 0
    assert comm.allreduce(spread.to_scipy(local=True).nnz) == x.nnz and spread.norm() == alone.norm()
    assert np.array_equal(spread @ np.ones(90, dtype), alone @ np.ones(90, dtype))


def test_the_ranks_parts_add_up(grid):
    own = sparse.eye_array(10) * (comm.rank + 1.0)
    assert BlockSparse.from_scipy(own, 3, grid=grid, root=None).trace() == 10 * sum(range(comm.size + 1))
    assert BlockSparse.from_scipy(own, 3, grid=grid, root=1).trace() == 20


def test_an_error_of_one_rank_is_raised_on_all(grid):
    with pytest.raises(ValueError):
        BlockSparse.from_blocks(np.ones((1, 2, 2)), [9 if comm.rank == 1 else 0], [0], [2, 2], grid=grid)
    assert BlockSparse.identity([2, 2], grid=grid).trace() == 4


def test_other_communicators():
    half = sheaf.Grid(comm.Split(comm.rank % 2), rows=1)
    assert half.shape == (1, comm.size // 2) and half.rank == comm.rank // 2
    with pytest.raises(TypeError):
        sheaf.Grid("world")
    with pytest.raises(ValueError):
        sheaf.Grid(MPI.Intracomm(MPI.COMM_NULL))
