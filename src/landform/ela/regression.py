"""Polynomial least squares: which terms a model has, and how to solve for them at any rank."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from landform.ela.backend import Array
from landform.ela.frame import remember
from landform.ela.parallel import map_blocks, spans
from landform.ela.sample import Sample
from landform.runs import Floats, Indices

_ROWS_A_BLOCK = 1024
_BLOCK_VALUES = 1 << 19
_KEPT_VALUES = 1 << 24
_WELL_CONDITIONED = 1e8
"""The largest trace of an inverse Gram matrix at which Cholesky's factor is trusted."""


def term_count(model: str, d: int) -> int:
    """How many terms a model has, the intercept included."""
    pairs = d * (d - 1) // 2
    extra = {"lin_simple": 0, "quad_simple": d, "lin_w_interact": pairs}
    extra |= {"quad_w_interact": d + pairs, "quartic_w_interact": d + d * (2 * d - 1)}
    return 1 + d + extra[model]


def reach(model: str, d: int) -> int:
    """How far into the common list of terms a model's terms go."""
    return term_count("quad_w_interact" if model == "lin_w_interact" else model, d)


@lru_cache(maxsize=32)
def _factor_pairs(d: int, size: int) -> Indices:
    """The first `size` terms, each a product of two rows of (1, x, x²); shape (2, size).

    They run 1, x, x², the interactions, then the quartic model's, so most models are a prefix.
    """
    inputs = range(1, d + 1)
    pairs = [(0, i) for i in range(d + 1)] + [(i, i) for i in inputs]
    if size > len(pairs):
        pairs += combinations(inputs, 2)
    if size > len(pairs):
        pairs += [pair for pair in combinations(range(1, 2 * d + 1), 2) if pair[1] > d]
    return np.array(pairs[:size]).T.copy()


class Solver(NamedTuple):
    """For a basis B, the coefficients that fit y are whitener @ whitener.T @ B @ y."""

    whitener: Floats  # (terms, rank)
    null_space: Floats  # (terms, any): changes of the coefficients that change no prediction.

    @property
    def rank(self) -> int:
        return int(self.whitener.shape[1])

    def identifies(self, combinations: Floats) -> bool:
        """Whether the sample fixes these linear combinations (rows) of the coefficients."""
        moved = combinations @ self.null_space[: combinations.shape[1]]
        return bool((np.abs(moved) <= 1e-6 * np.abs(combinations).max()).all())


class Basis:
    """The first `size` terms of standardised x, in blocks of rows; each block is (size, rows)."""

    def __init__(self, sample: Sample, size: int) -> None:
        self._frame, self._backend, self.size = sample.frame, sample.backend, size
        xp, x, (d, n) = sample.xp, sample.x_spread, (sample.frame.d, sample.n)
        standard = x.z * ((n - 1) ** 0.5 / x.norm)[:, None]
        rows = [xp.ones_like(standard[:1]), standard]
        if size > term_count("quad_w_interact", d):
            rows.append(standard * standard)
        self._factors, self._pairs = xp.concat(rows), _factor_pairs(d, size)
        self._sd = sample.backend.host(x.sd)
        self.spans = spans(n, max(_ROWS_A_BLOCK, _BLOCK_VALUES // size))
        self._kept: dict[int, Array] | None = {} if n * size <= _KEPT_VALUES else None

    @staticmethod
    def of(sample: Sample, size: int) -> "Basis":
        return sample.shared(("basis", size), lambda: Basis(sample, size))

    def block(self, rows: slice) -> Array:
        def make() -> Array:
            factors, (left, right) = self._factors[:, rows], self._backend.array(self._pairs)
            take = self._backend.xp.take
            return take(factors, left, axis=0) * take(factors, right, axis=0)

        return make() if self._kept is None else remember(self._kept, rows.start, make)

    def each(self, work: Callable[[Array, slice], Array], workers: int) -> Iterator[Array]:
        """`work` on each block and its rows; only a few results exist at once."""
        workers = workers if self._backend.name == "numpy" else 1
        for batch in spans(len(self.spans), 8 * workers):
            yield from map_blocks(lambda rows: work(self.block(rows), rows), self.spans[batch], workers)

    def solver(self, model: str, workers: int) -> Solver | None:
        """None where the model has as many independent terms as there are rows."""
        key = ("solver", model, self.size)
        return remember(self._frame.cache, key, lambda: self._factorise(model, workers))

    def _gram(self, workers: int) -> Floats:
        def product(block: Array, _: slice) -> Array:
            block = self._backend.constant(block)
            return block @ block.T

        gram: Floats = self._backend.host(sum(self.each(product, workers)))
        return gram

    def _factorise(self, model: str, workers: int) -> Solver | None:
        frame = self._frame
        terms = np.arange(reach(model, frame.d))
        if model == "lin_w_interact":
            terms = np.delete(terms, slice(frame.d + 1, 2 * frame.d + 1))
        host_blocks = (self._backend.host(self.block(rows))[terms] for rows in self.spans)
        if len(terms) >= frame.n:
            whole = np.concatenate(list(host_blocks), axis=1)
            if _inverse_cholesky(whole.T @ whole / len(terms)) is not None:
                return None
            host_blocks = (block for block in [whole])
        gram = remember(frame.cache, ("gram", self.size), lambda: self._gram(workers))[terms][:, terms]
        # Long terms are shortened, but a term that is only rounding noise must not be magnified.
        shrink = 1 / np.sqrt(np.maximum(gram.diagonal(), frame.n))
        whitener = _inverse_cholesky(gram * shrink * shrink[:, None])
        null_space = np.empty((len(terms), 0))
        if whitener is None:
            # Collinear or nearly so: factorise the basis itself, which keeps twice the digits.
            triangle = np.empty((0, len(terms)))
            for block in host_blocks:
                triangle = np.linalg.qr(np.concatenate([triangle, block.T * shrink]), mode="r")
            _, singular, directions = np.linalg.svd(triangle)
            tolerance = max(1e-10, 2 * (frame.rounding / self._sd).max())
            rank = np.count_nonzero(singular > tolerance * singular[0])
            whitener, null_space = directions[:rank].T / singular[:rank], directions[rank:].T
            null_space = null_space * frame.n**0.5
        if whitener.shape[1] >= frame.n:
            return None
        parts = np.zeros((self.size, len(terms)))
        parts[terms] = np.concatenate([whitener, null_space], axis=1) * shrink[:, None]
        return Solver(parts[:, : whitener.shape[1]], parts[:, whitener.shape[1] :])


def _inverse_cholesky(gram: Floats) -> Floats | None:
    """W with Wᵀ·gram·W = 1, or None if the matrix is too near singular to trust it."""
    factor, failed = lapack.dpotrf(gram.T, overwrite_a=True)
    if failed:
        return None
    inverse: Floats = lapack.dtrtri(factor, overwrite_c=True)[0]
    return inverse if np.vdot(inverse.T, inverse.T) < _WELL_CONDITIONED else None
