"""The terms of polynomial models, and products with their basis that never hold much of it."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.kernels.moments import multiply_rows
from landform.parallel import map_blocks, spans

# Whether a model has the products of two inputs, the squares, and the products with a square.
_PARTS = {
    "lin_simple": (False, False, False),
    "quad_simple": (False, True, False),
    "lin_w_interact": (True, False, False),
    "quad_w_interact": (True, True, False),
    "quartic_w_interact": (True, True, True),
}
_KEPT_CELLS = 1 << 18
"""A basis with no more values than this is kept whole."""
_BLOCK_CELLS = 1 << 16  # Tuned.
_LEAST_WIDTH = 64  # Tuned.
_MOMENTS_FROM = 18  # Inputs. Tuned.
_MOMENT_POINTS = 512  # Tuned.
_MOMENT_ROWS = 48  # Tuned.


class Terms(NamedTuple):
    """1 and the d inputs, followed by these numbers of further terms."""

    d: int
    products: int
    squares: int
    higher: int
    size: int

    def leads(self, among: "Terms") -> bool:
        """Whether these are the first terms of a larger model."""
        return not self.squares or self.products == among.products

    def places(self, among: "Terms") -> slice | Indices:
        """Where these terms are among those of a larger model."""
        return slice(self.size) if self.leads(among) else _past_products(self.d, among.products)


@lru_cache(maxsize=256)
def terms_of(d: int, *models: str) -> Terms:
    """The fewest terms that hold all these models of d inputs."""
    products, squares, higher = map(any, zip(*(_PARTS[model] for model in models), strict=True))
    pairs = d * (d - 1) // 2
    counts = products * pairs, squares * d, higher * (d * d + pairs)
    return Terms(d, *counts, 1 + d + sum(counts))


@lru_cache(maxsize=64)
def _past_products(d: int, products: int) -> Indices:
    return np.append(np.arange(1 + d), 1 + d + products + np.arange(d))


@lru_cache(maxsize=64)
def _pairs(terms: Terms) -> Indices:
    """The two factors of each term, shape (2, size). The factors are 1, x and x²."""
    d, inputs = terms.d, np.arange(1, terms.d + 1)
    parts = [[np.zeros(d + 1, np.intp), np.arange(d + 1)]]
    if terms.products:
        parts.append([1 + each for each in np.triu_indices(d, 1)])
    if terms.squares:
        parts.append([inputs, inputs])
    if terms.higher:
        first, second = np.triu_indices(2 * d, 1)
        parts.append([1 + first[second >= d], 1 + second[second >= d]])
    return np.concatenate(parts, axis=1)


class Basis:
    """The values of some terms at n points, one term per row. `unit` is x as `Moments` has it."""

    def __init__(self, unit: Floats, terms: Terms) -> None:
        d, self.n = unit.shape
        self.terms, self._pairs, self._to_sd = terms, _pairs(terms), (self.n - 1) ** 0.5
        self._factors = np.empty((1 + d + d * bool(terms.higher), self.n))
        self._factors[0] = 1
        standard = np.multiply(unit, self._to_sd, out=self._factors[1 : d + 1])
        if terms.higher:
            self._factors[d + 1 :] = standard * standard
        self._whole = self._factors if terms.size == d + 1 else None
        if self._whole is None and terms.size * self.n <= _KEPT_CELLS:
            self._whole = np.empty((terms.size, self.n))
            multiply_rows(self._factors, self._pairs, 0, self._whole)

    def blocks(self, width: int) -> Iterator[tuple[slice, Floats]]:
        """Some points and their part of the basis: at least `width` at a time, or all."""
        if self._whole is not None:
            return iter([(slice(None), self._whole)])
        return self._products(self._pairs, slice(0, self.n), width)

    def _products(
        self, pairs: Indices, points: slice, width: int
    ) -> Iterator[tuple[slice, Floats]]:
        """Each block is written over the last."""
        size, total = pairs.shape[1], points.stop - points.start
        width = min(total, max(width, _BLOCK_CELLS // size))
        memory = np.empty(size * width)
        for start in range(points.start, points.stop, width):
            stop = min(start + width, points.stop)
            block = memory[: size * (stop - start)].reshape(size, -1)
            multiply_rows(self._factors, pairs, start, block)
            yield slice(start, stop), block

    def project(self, values: Floats, places: slice | Indices = slice(None)) -> Floats:
        """The product of values, shape (m, n), with each term, or with those at some places."""
        if self._whole is not None:
            return values @ self._whole[places].T
        blocks = self._products(self._pairs[:, places].copy(), slice(0, self.n), _LEAST_WIDTH)
        return np.asarray(sum(values[:, points] @ block.T for points, block in blocks))

    def predict(self, coefficients: Floats) -> Floats:
        """The polynomials with these coefficients, shape (m, terms), at every point."""
        if self._whole is not None:
            return coefficients @ self._whole
        return np.concatenate(
            [coefficients @ block for _, block in self.blocks(_LEAST_WIDTH)], axis=1
        )

    def pull_back(self, coefficients: Floats, weights: Floats) -> Floats:
        """The gradient in `unit` of the sum of weights * predict(coefficients)."""
        d, factors = self.terms.d, self._factors
        on_factors, square = np.zeros(factors.shape), np.zeros((len(factors), len(factors)))
        for own, own_weights in zip(coefficients, weights, strict=True):
            square[self._pairs[0], self._pairs[1]] = own
            on_factors += (square + square.T) @ factors * own_weights
        if self.terms.higher:
            on_factors[1 : d + 1] += 2 * factors[1 : d + 1] * on_factors[d + 1 :]
        on_unit: Floats = on_factors[1 : d + 1] * self._to_sd
        return on_unit

    def gram(self, workers: int) -> Floats:
        """The product of every two terms."""
        if self._whole is not None:
            return self._whole @ self._whole.T
        terms = self.terms
        by_moments = terms.products and not terms.higher and terms.d >= _MOMENTS_FROM
        shares = spans(self.n, max(-(-self.n // workers), 2 * terms.size))
        first, *others = map_blocks(self._moments if by_moments else self._gram, shares, workers)
        total: Floats = sum(others, first)
        return self._from_moments(total) if by_moments else total

    def _gram(self, points: slice) -> Floats:
        size = self.terms.size
        total, product = np.zeros((size, size)), np.empty((size, size))
        for _, block in self._products(self._pairs, points, 2 * size):
            total += np.matmul(block, block.T, out=product)
        return total

    def _moments(self, points: slice) -> Floats:
        """The sums of products of four factors i ≤ j ≤ k ≤ l, which are a third of the work.

        Rows are the pairs (i, j) in order of j, and columns the pairs (k, l) in order of k.
        """
        count = len(self._factors)
        rows, columns = np.array(np.tril_indices(count)), np.array(np.triu_indices(count))
        size = rows.shape[1]
        moments, bands = np.zeros((size, size)), spans(size, _MOMENT_ROWS)
        firsts = [columns[0].searchsorted(rows[0, band.start]) for band in bands]
        for _, block in self._products(np.c_[rows, columns].copy(), points, _MOMENT_POINTS):
            for band, first in zip(bands, firsts, strict=True):
                moments[band, first:] += block[band] @ block[size + first :].T
        return moments

    def _from_moments(self, moments: Floats) -> Floats:
        count, (low, high) = len(self._factors), self._pairs.astype(np.int32)
        gram = np.empty((len(low), len(low)))
        for rows in spans(len(low), _MOMENT_ROWS):
            i, one = np.minimum(low[rows, None], low), np.maximum(low[rows, None], low)
            other, last = np.minimum(high[rows, None], high), np.maximum(high[rows, None], high)
            j, k = np.minimum(one, other), np.maximum(one, other)
            row, column = (j * (j + 1) >> 1) + i, (k * (2 * count - k - 1) >> 1) + last
            gram[rows] = moments.take(row * len(moments) + column)
        return gram
