"""Factorise a polynomial model's basis once for a design, whatever its rank."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from landform.arrays import Floats, Indices
from landform.ela.geometry.frame import Frame
from landform.ela.numerics.backend import NUMPY
from landform.ela.numerics.polynomials import Terms, factors, places, terms_of
from landform.parallel import map_blocks, spans

_WELL_CONDITIONED = 1e8
"""The largest trace of an inverse Gram matrix at which Cholesky's factor is trusted."""


class Solver(NamedTuple):
    """For a basis B, the coefficients that fit y are whitener @ whitener.T @ B @ y."""

    whitener: Floats  # (terms, rank)
    null_space: Floats  # (terms, terms - rank): changes of coefficients that change no prediction.
    triangular: bool  # Then its first k columns serve the model of the k terms taken first.

    @property
    def rank(self) -> int:
        return int(self.whitener.shape[1])

    def identifies(self, combinations: Floats) -> bool:
        """Whether the sample fixes these linear combinations (rows) of the coefficients."""
        if not self.null_space.size:
            return True
        moved = combinations @ self.null_space
        return bool((np.abs(moved) <= 1e-6 * np.abs(combinations).max()).all())


def solvers(frame: Frame, models: tuple[str, ...], workers: int) -> dict[str, Solver | None]:
    """A solver for each model, or None where it has as many independent terms as there are rows."""
    missing = [model for model in models if ("solver", model) not in frame.cache]
    if missing:
        rows = factors(NUMPY, frame.spread, terms_of(frame.d, *missing))
        terms = {model: terms_of(frame.d, model) for model in missing}
        possible = [model for model in missing if not _interpolates(rows, terms[model])]
        made = dict.fromkeys(missing)
        if possible:
            # Every model's Gram matrix is part of the largest one's.
            among = terms_of(frame.d, *possible)
            gram = _gram(rows, among, workers)
            # Cholesky's factor of a model also serves the models of its first terms. With the
            # squares last, those are the two linear ones.
            order, whole = np.empty(0, np.intp), None
            for model in sorted(possible, key=lambda model: -terms[model].size):
                at, size = places(terms[model], among), terms[model].size
                if whole and whole.triangular and np.array_equal(at, order[:size]):
                    made[model] = whole._replace(whitener=whole.whitener[at, :size])
                    continue
                own = _squares_last(terms[model], frame.d)
                made[model] = _factorise(frame, rows, terms[model], gram, at, own)
                if terms[model] == among:
                    order, whole = own, made[model]
        frame.cache.update({("solver", model): solver for model, solver in made.items()})
    return {model: frame.cache["solver", model] for model in models}


@lru_cache(maxsize=64)
def _squares_last(terms: Terms, d: int) -> Indices:
    order: Indices = np.r_[: d + 1, terms.plain : terms.size, d + 1 : terms.plain]
    return order


def _blocks(rows: Floats, terms: Terms) -> Iterator[Floats]:
    """The basis, a few points at a time, each block written over the last."""
    width = min(rows.shape[1], max(2 * terms.size, 2**15 // terms.size))
    memory = np.empty(terms.size * width)
    for points in spans(rows.shape[1], width):
        part = rows[:, points]
        block = memory[: terms.size * part.shape[1]].reshape(terms.size, -1)
        block[: terms.plain], filled = part[: terms.plain], terms.plain
        for factor in range(1, terms.paired):
            later = part[factor + 1 : terms.paired + 1]
            np.multiply(part[factor], later, out=block[filled : filled + len(later)])
            filled += len(later)
        yield block


def _gram(rows: Floats, terms: Terms, workers: int) -> Floats:
    def share(points: slice) -> Floats:
        total, product = np.zeros((terms.size, terms.size)), np.empty((terms.size, terms.size))
        for block in _blocks(rows[:, points], terms):
            total += np.matmul(block, block.T, out=product)
        return total

    n = rows.shape[1]
    first, *others = map_blocks(share, spans(n, max(-(-n // workers), 2 * terms.size)), workers)
    return sum(others, first)


def _interpolates(rows: Floats, terms: Terms) -> bool:
    """A quick proof, where there are few points, that the model can pass through all of them."""
    if terms.size < rows.shape[1]:
        return False
    basis = next(_blocks(rows, terms))
    return _inverse_cholesky(basis.T @ basis / terms.size) is not None


def _factorise(
    frame: Frame, rows: Floats, terms: Terms, gram: Floats, at: Indices, order: Indices
) -> Solver | None:
    # Terms get unit length, but one that is only rounding noise must not be magnified that far.
    shrink = 1 / np.sqrt(np.maximum(gram.diagonal()[at], 1e-6 * frame.n))[:, None]

    def own_gram(order: Indices) -> Floats:
        part: Floats = gram.take(at[order], axis=0).take(at[order], axis=1)
        part *= shrink[order]
        part *= shrink[order].T
        return part

    whitener, null_space = _inverse_cholesky(own_gram(order)), np.empty((terms.size, 0))
    triangular = whitener is not None
    if whitener is not None:
        whitener = whitener[order.argsort()]
    else:
        tolerance = max(1e-10, frame.standard_rounding)
        sizes, directions = _singular_directions(
            rows, terms, own_gram(np.sort(order)), shrink, tolerance
        )
        kept = sizes > tolerance * sizes.max()
        whitener = directions[:, kept] / sizes[kept]
        null_space = directions[:, ~kept] * (shrink / shrink.min())
    whitener *= shrink
    return Solver(whitener, null_space, triangular) if whitener.shape[1] < frame.n else None


def _singular_directions(
    rows: Floats, terms: Terms, gram: Floats, shrink: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    """The singular values and vectors of a basis that is collinear, or nearly so."""
    squares, directions = np.linalg.eigh(gram)
    # A Gram matrix loses half the digits, so its small values are measured again on the basis.
    doubtful = squares < squares[-1] / _WELL_CONDITIONED
    probes = (directions[:, doubtful] * shrink).T
    squares[doubtful] = sum(((probes @ block) ** 2).sum(axis=1) for block in _blocks(rows, terms))
    if (squares[doubtful] <= tolerance**2 * squares[-1]).all():
        return np.sqrt(squares), directions
    triangle: Any = np.empty((0, terms.size))
    for block in _blocks(rows, terms):
        triangle = np.linalg.qr(np.concatenate([triangle, (block * shrink).T]), mode="r")
    _, sizes, transposed = np.linalg.svd(triangle)
    return np.pad(sizes, (0, terms.size - len(sizes))), transposed.T


def _inverse_cholesky(gram: Floats) -> Floats | None:
    """W with Wᵀ·gram·W = 1, written over `gram`; None if it is too near singular to trust."""
    factor, failed = lapack.dpotrf(gram.T, overwrite_a=True)
    if failed:
        return None
    inverse: Floats = lapack.dtrtri(factor, overwrite_c=True)[0]
    return inverse if np.vdot(inverse.T, inverse.T) < _WELL_CONDITIONED else None
