import pickle

import numpy as np
import pytest
import scipy.linalg
from cases import makers, shapes
from hypothesis import given
from hypothesis import strategies as st

import sheaf
from sheaf import linalg


@given(makers, shapes(2), st.sampled_from([0, 1, 2, "N", "T", "C"]))
def test_solves(make, sizes, trans):
    systems = [make.rng.permutation(make.regular(n)) for n, _ in sizes]
    sides, columns = [make.random(*size) for size in sizes], [make.random(n) for n, _ in sizes]
    a, b = make.matrices(systems), make.matrices(sides)
    make.check(linalg.solve(a, b), map(np.linalg.solve, systems, sides))
    make.check(linalg.solve(a, make.vectors(columns)), map(np.linalg.solve, systems, columns))
    make.check(linalg.inv(a), map(np.linalg.inv, systems))

    factors, pivots = linalg.lu_factor(a)
    expected = list(map(scipy.linalg.lu_factor, systems))
    make.check(factors, (lu for lu, _ in expected))
    assert all(map(np.array_equal, pivots, (piv for _, piv in expected)))
    code = "NTC".index(trans) if isinstance(trans, str) else trans
    make.check(linalg.lu_solve((factors, pivots), b, trans), map(scipy.linalg.lu_solve, expected, sides, [code] * 9))
    assert all(map(np.array_equal, a, systems)) and all(map(np.array_equal, b, sides))


@given(makers, shapes(2), st.sampled_from([0, 1, 2]), st.booleans(), st.booleans())
def test_triangular_solves(make, sizes, trans, lower, unit):
    systems, sides = [make.regular(n) for n, _ in sizes], [make.random(*size) for size in sizes]
    make.check(
        linalg.solve_triangular(make.matrices(systems), make.matrices(sides), trans, lower, unit),
        (scipy.linalg.solve_triangular(a, b, trans, lower, unit) for a, b in zip(systems, sides, strict=True)),
    )


@given(makers, shapes(1), st.booleans())
def test_cholesky_and_eigh_read_one_triangle(make, sizes, upper):
    members = [make.regular(n) for (n,) in sizes]
    for member in members:
        np.fill_diagonal(member, member.diagonal().real)
    a, uplo = make.matrices(members), "U" if upper else "L"
    make.check(linalg.cholesky(a, upper=upper), (np.linalg.cholesky(x, upper=upper) for x in members))

    values, vectors = linalg.eigh(a, uplo)
    make.check(values, (np.linalg.eigvalsh(x, uplo) for x in members))
    make.check(linalg.eigvalsh(a, uplo), values)
    half = np.triu if upper else np.tril
    rebuilt = (half(v * w @ v.T.conj()) for w, v in zip(values, vectors, strict=True))
    make.check(rebuilt, map(half, members))


@given(makers, shapes(2))
def test_qr_svd_and_norm(make, sizes):
    members = [make.random(*size) for size in sizes]
    a, identities = make.matrices(members), [np.eye(min(size)) for size in sizes]
    q, r = linalg.qr(a)
    make.check(q @ r, members)
    make.check(q.mH @ q, identities)
    make.check(linalg.qr(a, mode="r"), map(np.triu, r))

    u, s, vh = linalg.svd(a)
    make.check(s, map(np.linalg.svdvals, members))
    make.check(linalg.svd(a, compute_uv=False), s)
    make.check((x * y @ z for x, y, z in zip(u, s, vh, strict=True)), members)
    make.check(vh @ vh.mH, identities)
    make.check(linalg.norm(a), map(np.linalg.norm, members))
    make.check(linalg.norm(s), map(np.linalg.norm, members))
    assert s.dtype == np.finfo(make.dtype).dtype


@given(makers, shapes(3))
def test_lstsq_gives_the_shortest_solution(make, sizes):
    members = []
    for m, n, _ in sizes:  # of half the full rank, and otherwise well conditioned
        left, right = (np.linalg.qr(make.random(side, (min(m, n) + 1) // 2))[0] for side in (m, n))
        members.append(left @ right.T)
    sides = [make.random(m, p) for m, _, p in sizes]
    make.check(
        linalg.lstsq(make.matrices(members), make.matrices(sides), rcond=1e-3),
        (np.linalg.pinv(a, 1e-3) @ b for a, b in zip(members, sides, strict=True)),
    )


def test_large_packed_sets_are_copied_whole(rng):
    stack, sides = rng.normal(size=(9000, 8, 8)) + 9 * np.eye(8), rng.normal(size=(9000, 8, 1))
    assert np.allclose(linalg.solve(stack, sides).to_stack(), np.linalg.solve(stack, sides))


def test_stacks_and_lone_matrices_broadcast(rng):
    stack, sides = rng.normal(size=(5, 3, 3)), rng.normal(size=(5, 3, 2))
    for a, b in [(stack, sides), (stack[0], sides), (stack, sides[0]), (stack, sides[0, :, 0])]:
        assert np.allclose(linalg.solve(a, b).to_stack(), np.linalg.solve(a, b))
        assert np.allclose(linalg.lstsq(a, b).to_stack(), np.linalg.solve(a, b))
    assert np.allclose(linalg.inv(stack[0])[0], np.linalg.inv(stack[0]))


def test_a_bad_member_fails_alone_and_the_rest_is_kept():
    a = sheaf.Matrices.from_list([2 * np.eye(2), np.zeros((3, 3)), 4 * np.eye(1)])
    with pytest.raises(np.linalg.LinAlgError, match=r"^lu, member 1: (?!.*lu_solve)") as caught:
        linalg.solve(a, sheaf.Vectors(np.ones(6), [2, 3, 1]))
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert list(error.failures.index) == [1]
        assert list(error.result[[0, 2]].copy().values) == [0.5, 0.5, 0.25]


@pytest.mark.parametrize("function", [linalg.cholesky, linalg.inv, linalg.qr, linalg.eigh, linalg.svd])
def test_nan_fails_its_member(function):
    stack = np.stack([np.eye(3)] * 9)
    stack[2:7] = np.nan
    with pytest.raises(linalg.LinAlgError, match="member 2.*and 2 more") as caught:
        function(stack)
    assert list(caught.value.failures.index) == [2, 3, 4, 5, 6]


@pytest.mark.parametrize("function", [linalg.cholesky, linalg.inv, linalg.eigh, lambda a: linalg.solve(a, a)])
def test_a_member_that_is_not_square_is_refused(function):
    with pytest.raises(ValueError, match="member 1: .* is 3 x 2"):
        function(sheaf.Matrices.from_list([np.eye(2), np.ones((3, 2))]))


@pytest.mark.parametrize(
    "call",
    [
        lambda a: linalg.qr(a, "complete"),
        lambda a: linalg.svd(a[:, :2], full_matrices=True),
        lambda a: linalg.eigh(a, "X"),
        lambda a: linalg.norm(a, 2),
        lambda a: linalg.solve_triangular(a, a, trans=3),
        lambda a: linalg.solve(a, a[:1]),
        lambda a: linalg.inv(a[None]),
    ],
)
def test_what_is_not_offered_is_refused(call):
    with pytest.raises(ValueError):
        call(np.stack([np.eye(3)] * 2))
