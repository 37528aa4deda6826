import copy
import pickle

import numpy as np
import pytest

import sheaf
from sheaf import Matrices, Vectors


@pytest.fixture
def a():
    return Matrices(np.arange(13.0), rows=[1, 2, 0, 3], cols=[2, 4, 5, 1])


def test_members_are_views(a):
    assert [x.shape for x in a] == [(1, 2), (2, 4), (0, 5), (3, 1)]
    a[1][1, 0] = -1
    a.mT[-1][0, 2] = -2
    a[[3, 0]][1][0, 1] = -3
    assert list(a.values[[6, 12, 1]]) == [-1, -2, -3]


def test_it_describes_itself(a):
    assert repr(a) == "<sheaf.Matrices: 4 of float64, sizes 0..3 x 1..5, on cpu>"
    assert repr(Vectors(np.ones((2, 7), np.complex64))) == "<sheaf.Vectors: 2 of complex64, sizes 7, on cpu>"
    assert repr(a[:0]) == "<sheaf.Matrices: 0 of float64, sizes none, on cpu>"
    assert (list(a.rows), list(a.mT.rows), list(a[::-1].offsets)) == ([1, 2, 0, 3], [2, 4, 5, 1], [10, 10, 2, 0])
    assert a.dtype == np.float64 and not a.rows.flags.writeable


def test_sizes_are_copied():
    sizes = np.array([1, 2])
    a, x = Matrices(np.ones(5), sizes, sizes), Vectors.from_segments(np.ones(3), ptr := np.array([0, 1, 3]))
    sizes[:] = ptr[1:] = 0
    assert list((a @ x).values) == [1, 2, 2]


@pytest.mark.parametrize(
    "index", [slice(None, None, -2), [3, 3, -4], np.array([1], np.uint8), [True, False, False, True], [], range(1, 3)]
)
def test_selections_are_numpys(a, index):
    chosen = np.arange(4)[index]
    assert [x.tolist() for x in a[index]] == [a[i].tolist() for i in chosen]


@pytest.mark.parametrize(
    ("index", "error"),
    [(4, IndexError), (-5, IndexError), ([0, 4], IndexError), ([-5], IndexError), ([True], IndexError)]
    + [(2**70, ValueError), (np.array([2**64 - 1]), ValueError), ([[0]], ValueError)]
    + [(index, TypeError) for index in (0.5, [0.5], (0, 1), "a", None, True)],
)
def test_bad_indices(a, index, error):
    with pytest.raises(error):
        a[index]


def test_offsets_and_strides_place_members_freely():
    grid = np.arange(16.0)
    tiles = Matrices(grid, 2, 2, offsets=[0, 2, 8, 10], strides=(4, 1))
    assert np.array_equal(tiles[3], grid.reshape(4, 4)[2:, 2:])
    assert list(Vectors(grid[::-1], [2, 1], offsets=[3, 0]).copy().values) == [12, 11, 15]
    assert np.array_equal(Matrices(grid, 2, 4, order="F").to_stack(), grid.reshape(2, 4, 2).mT)


@pytest.mark.parametrize("pick", [np.s_[:], np.s_[::-1, ::2], np.s_[:, 1:, ::-1], np.s_[:0], np.s_[:, :0]])
def test_any_stack_is_a_view(rng, pick):
    stack = rng.normal(size=(4, 3, 5))[pick]
    for view, expected in [(Matrices(stack), stack), (Matrices(stack).mT, stack.mT), (Vectors(stack.T[0]), stack.T[0])]:
        assert np.array_equal(view.to_stack(), expected) and np.array_equal(view.copy().to_stack(), expected)
        assert stack.size == 0 or np.shares_memory(view.to_stack(), stack)


@pytest.mark.parametrize("order", ["C", "F"])
def test_segments(rng, order):
    x, ptr = np.asarray(rng.normal(size=(9, 3)), order=order), [1, 4, 4, 9]
    assert all(map(np.array_equal, Matrices.from_segments(x, ptr), np.split(x, ptr)[1:]))
    assert all(map(np.array_equal, Vectors.from_segments(x[::-1, 1], ptr), np.split(x[::-1, 1], ptr)[1:]))
    assert np.shares_memory(Matrices.from_segments(x, ptr)[0], x)


def test_from_list_copies():
    members = [np.eye(2), np.arange(3.0).reshape(3, 1)[::-1]]
    a = Matrices.from_list(iter(members))
    assert all(map(np.array_equal, a, members)) and not np.shares_memory(a.values, members[0])
    assert list(Vectors.from_list([[1.0], [2, 3]]).lengths) == [1, 2] and len(Matrices.from_list([])) == 0


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda x: Matrices(x, [2, 2], [2, 2]), ValueError, "add up to 8 elements, but the array has 6"),
        (lambda x: Matrices(x, 2, 2), ValueError, "add up to 4"),
        (lambda x: Matrices(x, 0, 2), ValueError, "above 0"),
        (lambda x: Matrices(x, [1, 1], [6]), ValueError, "differ in length"),
        (lambda x: Matrices(x, [-2], [-3]), ValueError, "negative"),
        (lambda x: Matrices(x, 2, 2, offsets=[0, 3]), ValueError, "member 1"),
        (lambda x: Matrices(x[::2], 2, 1, offsets=[2]), ValueError, "member 0"),
        (lambda x: Matrices(x, 2, 3, strides=(1, 2)), ValueError, "need offsets"),
        (lambda x: Matrices(x, 2, 3, order="K"), ValueError, "order"),
        (lambda x: Matrices(x, [2.0], [3.0]), TypeError, "integers"),
        (lambda x: Matrices(x, 2**70, 1, offsets=0), ValueError, "64 bits"),
        (lambda x: Matrices(x, rows=6), TypeError, "both rows and cols"),
        (lambda x: Matrices(x), ValueError, "3 axes"),
        (lambda x: Matrices(x.reshape(2, 3), 2, 3), ValueError, "one axis"),
        (lambda x: Matrices(list(x), 2, 3), TypeError, "not list"),
        (lambda x: Matrices(x.astype(object), 2, 3), TypeError, "cannot be shared"),
        (lambda x: Matrices(x.astype(">f8"), 2, 3), TypeError, "cannot be shared"),
        (lambda x: Matrices(np.ma.masked_equal(x, 1), 2, 3), TypeError, "mask"),
        (lambda x: Vectors(np.frombuffer(bytes(17), offset=1), 1), ValueError, "align"),
        (lambda x: Vectors.from_segments(x, [0, 4, 2]), ValueError, "ascend"),
        (lambda x: Vectors.from_segments(x, [0, 7]), ValueError, "within 0..6"),
        (lambda x: Vectors.from_segments(x), TypeError, "needs ptr"),
        (lambda x: Matrices.from_list([x]), ValueError, "entry 0"),
        (lambda x: Vectors(x, [2, 4]).to_stack(), ValueError, "differ in size"),
        (lambda x: Vectors(x, 2)[[0, 2, 1]].to_stack(), ValueError, "evenly spaced"),
        (lambda x: Vectors(x, 2)[1:].values, ValueError, "no values of its own"),
        (lambda x: Vectors(x * 1j, 2).astype(float), TypeError, "imaginary"),
    ],
)
def test_bad_descriptions(make, error, words):
    with pytest.raises(error, match=words):
        make(np.arange(6.0))


def test_a_conjugate_cannot_be_written():
    a = Matrices(np.full((1, 2, 2), 1j))
    assert (a.mH[0] == -1j).all() and (a.mH.astype(np.complex64).values == -1j).all()
    with pytest.raises(ValueError, match="read-only"):
        a.mH[0][0, 0] = 0
    with pytest.raises(ValueError, match="conjugated"):
        sheaf.Batch().fill(a.mH, 1j).run()


def test_pickles_hold_the_members(a):
    for twin in (pickle.loads(pickle.dumps(a[[3, 1]].mT)), copy.deepcopy(a[[3, 1]].mT)):
        assert [x.tolist() for x in twin] == [a[3].T.tolist(), a[1].T.tolist()]
        assert not np.shares_memory(twin.values, a.values)
