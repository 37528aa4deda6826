"""Random sets for Hypothesis, each with its members as NumPy arrays."""

import numpy as np
from hypothesis import strategies as st

import sheaf

dtypes = st.sampled_from([np.float32, np.float64, np.complex64, np.complex128])
sides = st.integers(0, 9) | st.integers(30, 36)
LAYOUTS = ["packed", "by columns", "shuffled", "every other", "reversed", "transposed", "adjoint", "selected"]


def shapes(dimensions):
    return st.lists(st.tuples(*[sides] * dimensions), max_size=6)


class Maker:
    """Makes sets of one type in any layout."""

    def __init__(self, dtype, seed, layouts):
        self.dtype, self.rng, self.layouts = dtype, np.random.default_rng(seed), iter(layouts)

    def __repr__(self):
        return f"Maker({self.dtype.__name__})"

    def random(self, *shape):
        values = self.rng.normal(size=shape) + 1j * self.rng.normal(size=shape)
        return (values if np.dtype(self.dtype).kind == "c" else values.real).astype(self.dtype)

    def regular(self, side):
        """Far from singular, also in either triangle, and in need of pivoting only after its rows are shuffled."""
        return (self.random(side, side) / max(side, 1) / 2 + 2 * np.eye(side)).astype(self.dtype)

    def matrices(self, members):
        layout = next(self.layouts)
        rows, cols = np.array([x.shape for x in members], int).reshape(-1, 2).T
        flat = self.flat(members)
        if layout == "by columns":
            return sheaf.Matrices(self.flat(x.T for x in members), rows, cols, order="F")
        if layout == "every other":
            return sheaf.Matrices(np.repeat(flat, 2)[::2], rows, cols)
        if layout == "reversed":
            return sheaf.Matrices(flat[::-1].copy()[::-1], rows, cols)
        if layout == "transposed":
            return sheaf.Matrices(self.flat(x.T for x in members), cols, rows).mT
        if layout == "adjoint":
            return sheaf.Matrices(self.flat(x.T.conj() for x in members), cols, rows).mH
        order = self.rng.permutation(len(members)) if layout != "packed" else np.arange(len(members))
        shuffled = sheaf.Matrices(self.flat(members[i] for i in order), rows[order], cols[order])
        if layout == "shuffled":
            return sheaf.Matrices(shuffled.values, rows, cols, offsets=shuffled.offsets[np.argsort(order)])
        return shuffled[np.argsort(order)] if layout == "selected" else shuffled

    def vectors(self, members):
        return sheaf.Vectors(self.flat(members), [len(x) for x in members])

    def flat(self, members):
        return np.concatenate([np.empty(0, self.dtype), *(x.ravel() for x in members)])

    def check(self, actual, expected):
        """Member by member, with an error that is relative to the whole member."""
        actual, expected = list(actual), list(expected)
        assert [x.shape for x in actual] == [x.shape for x in expected]
        for got, wanted in zip(actual, expected, strict=True):
            assert np.finfo(got.dtype).eps == np.finfo(self.dtype).eps
            bound = 200 * np.finfo(self.dtype).eps * max(1, np.abs(wanted).max(initial=0))
            np.testing.assert_allclose(got, wanted, rtol=0, atol=bound, equal_nan=False)


makers = st.builds(Maker, dtypes, st.integers(0, 1000), st.tuples(*[st.sampled_from(LAYOUTS)] * 4))
