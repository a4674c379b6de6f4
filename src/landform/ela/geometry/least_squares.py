"""Factorise a polynomial model's basis once for a design, whatever its rank."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from landform.arrays import Floats
from landform.ela.geometry.frame import Frame
from landform.ela.numerics.polynomials import Basis, Terms, terms_of

_WELL_CONDITIONED = 1e8
"""The largest trace of an inverse Gram matrix at which Cholesky's factor is trusted."""


class Solver(NamedTuple):
    """For a basis B, the coefficients that fit y are whitener @ whitener.T @ B @ y."""

    whitener: Floats  # (terms, rank)
    null_space: Floats  # (terms, terms - rank): changes of coefficients that change no prediction.
    triangular: bool  # Then its first k columns serve the model of the first k terms.

    @property
    def rank(self) -> int:
        return int(self.whitener.shape[1])

    def solve(self, projected: Floats) -> Floats:
        """The coefficients, from the products of each objective with the terms."""
        return projected.dot(self.whitener).dot(self.whitener.T)  # type: ignore[no-any-return]

    def identifies(self, combinations: Floats) -> bool:
        """Whether the sample fixes these linear combinations (rows) of the coefficients."""
        if not self.null_space.size:
            return True
        moved = combinations @ self.null_space
        return bool((np.abs(moved) <= 1e-6 * np.abs(combinations).max()).all())


def solvers(frame: Frame, models: tuple[str, ...], workers: int) -> dict[str, Solver | None]:
    """A solver for each model, or None where it has as many independent terms as there are rows."""
    known = frame.cache.setdefault("solvers", {})
    missing = {model: terms_of(frame.d, model) for model in models if model not in known}
    possible = [model for model, terms in missing.items() if not _interpolates(frame, terms)]
    made: dict[str, Solver | None] = dict.fromkeys(missing)
    if possible:
        # Every model's Gram matrix is part of the largest one's.
        among = terms_of(frame.d, *possible)
        gram = frame.basis(among).gram(workers)
        # Terms get unit length, but one that is only rounding noise must not be magnified that far.
        shrink = np.maximum(gram.diagonal(), 1e-6 * frame.n)[:, None] ** -0.5
        gram *= shrink
        gram *= shrink.T
        leader = None  # Cholesky's factor of a model also serves the models of its first terms.
        for model in sorted(possible, key=lambda model: -missing[model].size):
            terms = missing[model]
            if leader and terms.leads(among):
                whitener = leader.whitener[: terms.size, : terms.size]
                made[model] = Solver(whitener, leader.null_space[: terms.size], True)
                continue
            at = terms.places(among)
            own = gram[at, at] if isinstance(at, slice) else gram.take(at, 0).take(at, 1)
            made[model] = solver = _factorise(frame, terms, own, shrink[at])
            if solver and solver.triangular and terms.leads(among):
                leader = solver
    known.update(made)
    return {model: known[model] for model in models}


def _interpolates(frame: Frame, terms: Terms) -> bool:
    """A quick proof, where there are few points, that the model can pass through all of them."""
    if terms.size < frame.n:
        return False
    _, basis = next(frame.basis(terms).blocks(frame.n))
    return _inverse_cholesky(basis.T @ basis / terms.size) is not None


def _factorise(frame: Frame, terms: Terms, gram: Floats, shrink: Floats) -> Solver | None:
    whitener, null_space = _inverse_cholesky(gram), np.empty((terms.size, 0))
    triangular = whitener is not None
    if whitener is None:
        tolerance = max(1e-10, frame.standard_rounding)
        sizes, directions = _singular_directions(frame.basis(terms), gram, shrink, tolerance)
        kept = sizes > tolerance * sizes.max()
        whitener = directions[:, kept] / sizes[kept]
        null_space = directions[:, ~kept] * (shrink / shrink.min())
    whitener *= shrink
    return Solver(whitener, null_space, triangular) if whitener.shape[1] < frame.n else None


def _singular_directions(
    basis: Basis, gram: Floats, shrink: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    """The singular values and vectors of a basis that is collinear, or nearly so."""
    size, (squares, directions) = len(gram), np.linalg.eigh(gram)
    # A Gram matrix loses half the digits, so its small values are measured again on the basis.
    doubtful = squares < squares[-1] / _WELL_CONDITIONED
    probes = (directions[:, doubtful] * shrink).T
    squares[doubtful] = sum(((probes @ block) ** 2).sum(axis=1) for _, block in basis.blocks(size))
    if (squares[doubtful] <= tolerance**2 * squares[-1]).all():
        return np.sqrt(squares), directions
    triangle: Any = np.empty((0, size))
    for _, block in basis.blocks(2 * size):
        triangle = np.linalg.qr(np.concatenate([triangle, (block * shrink).T]), mode="r")
    _, sizes, transposed = np.linalg.svd(triangle)
    return np.pad(sizes, (0, size - len(sizes))), transposed.T


def _inverse_cholesky(gram: Floats) -> Floats | None:
    """W with Wᵀ·gram·W = 1; None if it is too near singular to trust."""
    factor, failed = lapack.dpotrf(gram.T)
    if failed:
        return None
    inverse: Floats = lapack.dtrtri(factor, overwrite_c=True)[0]
    return inverse if np.vdot(inverse.T, inverse.T) < _WELL_CONDITIONED else None
