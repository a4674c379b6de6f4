"""A sparse polynomial chaos expansion on the unit cube, whose coefficients give Sobol indices.

Terms are added greedily and kept as far as the leave-one-out error falls (Blatman and Sudret 2011).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice, product
from math import comb
from typing import Literal

import numpy as np
from numpy.polynomial.legendre import legvander

from landform.arrays import Floats, Indices

_MAX_DEGREE = 40  # Tuned.
_MAX_TERMS = 600  # Tuned.
_RUNS_PER_TERM = 3  # Tuned.
_FEWEST_SCREENED = 60  # Tuned.
_OFFERS_PER_AXIS = 120  # Tuned.
_MOST_INFLATION = 4.0  # Tuned.
_CANDIDATE_VALUES = 3 * 10**7  # Tuned. It bounds the memory.
Term = tuple[tuple[int, int], ...]
"""(input, degree) for each input in a term."""


@dataclass(frozen=True, eq=False)
class Expansion:
    """`unexplained` is the leave-one-out error as a share of the variance."""

    terms: tuple[Term, ...]
    coefficients: Floats
    unexplained: float
    kind: Literal["polynomials"] = "polynomials"

    @cached_property
    def used_columns(self) -> list[int]:
        return sorted({axis for term in self.terms for axis, _ in term})

    def predict(self, unit: Floats) -> Floats:
        return self.coefficients @ self.basis(unit)

    def spread(self, unit: Floats) -> Floats:
        """The error grows with the leverage, taken as that of orthonormal terms on few runs."""
        leverages = np.square(self.basis(unit)).mean(axis=0) / _RUNS_PER_TERM
        return np.asarray(np.sqrt(self.unexplained * (1 + leverages) / (1 + 1 / _RUNS_PER_TERM)))

    def basis(self, unit: Floats) -> Floats:
        most = max((degree for term in self.terms for _, degree in term), default=0)
        table = _polynomials(unit[:, self.used_columns], most)
        places = {axis: place for place, axis in enumerate(self.used_columns)}
        terms = (tuple((places[axis], degree) for axis, degree in term) for term in self.terms)
        return np.array([_column(table, term) for term in terms])

    def variances(self, d: int) -> tuple[float, Floats, Floats]:
        """The whole variance, and for each input that of its terms alone and of all its terms."""
        alone, involved = np.zeros(d), np.zeros(d)
        for term, coefficient in zip(self.terms, self.coefficients, strict=True):
            for axis, _ in term:
                involved[axis] += coefficient**2
                alone[axis] += coefficient**2 * (len(term) == 1)
        return float(self.coefficients[1:] @ self.coefficients[1:]), alone, involved


def _polynomials(unit: Floats, degree: int) -> Floats:
    """Orthonormal Legendre polynomials; shape (input, degree, point)."""
    table = np.asarray(np.moveaxis(legvander(2 * unit.T - 1, degree), 2, 1), np.float64)
    table *= np.sqrt(2 * np.arange(degree + 1) + 1)[:, None]
    return table


def _column(table: Floats, term: Term) -> Floats:
    column = np.ones(table.shape[2])
    for axis, degree in term:
        column = column * table[axis, degree]
    return column


def _neighbours(term: Term, axes: Iterable[int], most: int) -> list[Term]:
    """Raising one degree by 1 or 2, so that an even or odd function is not a dead end."""
    degrees = dict(term)
    raised = (degrees | {axis: degrees.get(axis, 0) + step} for axis in axes for step in (1, 2))
    return [tuple(sorted(each.items())) for each in raised if max(each.values()) <= most]


def screened(unit: Floats, y: Floats) -> Indices:
    """Of more inputs than there is room for terms, those whose own quadratic explains the most.

    This is sure independence screening (Fan and Lv 2008).
    """
    n, d = unit.shape
    most = max(_FEWEST_SCREENED, n // _RUNS_PER_TERM)
    if d <= most:
        return np.arange(d)
    table = _polynomials(unit, 2)[:, 1:]
    table -= table.mean(axis=2, keepdims=True)
    explained = np.square(table @ y) / (np.square(table).sum(axis=2) + 1e-9)
    return np.sort(np.argsort(-explained.sum(axis=1), kind="stable")[:most])


def least_squares(terms: tuple[Term, ...], unit: Floats, y: Floats) -> Expansion:
    """With the given terms, the first of which is the constant. y has variance 1."""
    basis = Expansion(terms, np.empty(0), 1.0).basis(unit)[1:]
    means = basis.mean(axis=1)
    slopes, _, rank, _ = np.linalg.lstsq(basis.T - means, y - y.mean())
    residual, freedom = y - y.mean() - (basis.T - means) @ slopes, len(y) - 1 - rank
    unexplained = float(residual @ residual / freedom) if freedom else 1.0
    return Expansion(terms, np.r_[y.mean() - means @ slopes, slopes], min(unexplained, 1.0))


def fit_expansion(
    unit: Floats, y: Floats, enough: float = 1e-14, most_offers: float = np.inf
) -> Expansion:
    """y has variance 1. No more terms are added once the error is below `enough`.

    Each new term offers its neighbours as candidates, up to `most_offers` in all. Where that limit
    is tight, they use only the inputs of the first terms.
    """
    n, d = unit.shape
    most = int(np.clip(min(1.5 * n**0.5, _CANDIDATE_VALUES / (n * d)), 2, _MAX_DEGREE))
    table, room = _polynomials(unit, most), max(1, min(_MAX_TERMS, n // _RUNS_PER_TERM))
    offered: list[Term] = [
        ((axis, degree),) for degree in range(1, min(most, 12) + 1) for axis in range(d)
    ]
    # Small products are offered from the start, since inputs may matter only together.
    for size, degrees in [(2, (1,)), (2, (1, 2, 3)), (3, (1,)), (4, (1,))]:
        if comb(d, size) * len(degrees) ** size <= min(1000, 5 * n):
            products = product(combinations(range(d), size), product(degrees, repeat=size))
            offered += [tuple(zip(*pair, strict=True)) for pair in products]
    offered = list(dict.fromkeys(offered))
    capacity = int(max(len(offered), min(_CANDIDATE_VALUES // n, len(offered) + most_offers)))
    most_axes = int(min(d, most_offers / _OFFERS_PER_AXIS))
    known: set[Term] = set(offered)
    terms: list[Term] = [()]
    candidates, filled = np.empty((min(capacity, len(offered) + 2 * d * room), n), np.float32), 0
    basis, inverse = np.empty((room, n)), np.zeros((room, room))
    basis[0] = inverse[0, 0] = n**-0.5  # The orthonormal basis is inverse.T times the terms.
    residual, leverage = y - y.mean(), np.full(n, 1 / n)
    errors = [float(np.mean((residual / (1 - leverage)) ** 2))]
    spent: list[int] = []
    while len(terms) < room and len(errors) - np.argmin(errors) < 25 and errors[-1] > enough:
        for term in offered[filled : len(candidates)]:
            column = _column(table, term)
            candidates[filled], filled = column / (np.linalg.norm(column) or 1.0), filled + 1
        scores = np.abs(
            candidates[:filled] @ (residual / np.linalg.norm(residual)).astype(np.float32)
        )
        scores[spent] = -1
        # Several a round, as scoring the candidates is most of the work.
        for index in np.argsort(-scores)[
            : min(1 + len(terms) // 15, room - len(terms), filled - len(spent))
        ].tolist():
            spent.append(index)
            count, column = len(terms), _column(table, offered[index])
            overlap = basis[:count] @ column
            rest = column - overlap @ basis[:count]
            length, shift = np.linalg.norm(rest), inverse[:count, :count] @ overlap
            if n * (1 + shift @ shift) > _MOST_INFLATION * length**2:
                continue  # These points can hardly tell it from the terms so far.
            basis[count], inverse[: count + 1, count] = rest / length, np.append(-shift, 1) / length
            residual, leverage = (
                residual - (basis[count] @ residual) * basis[count],
                leverage + basis[count] ** 2,
            )
            terms.append(offered[index])
            # Picking the best of many fits some noise, which leaving one out cannot see.
            luck = 1 + 2 * count * np.log(filled) / n
            errors.append(float(np.mean((residual / np.maximum(1 - leverage, 1e-9)) ** 2) * luck))
            if len(offered) < capacity:
                used = dict.fromkeys(axis for term in terms for axis, _ in term)
                axes = range(d) if most_axes == d else {*islice(used, most_axes), *dict(terms[-1])}
                new = [term for term in _neighbours(terms[-1], axes, most) if term not in known]
                known.update(new)
                offered += new
        if len(spent) == filled == min(len(offered), len(candidates)):
            break
    kept = int(np.argmin(errors)) + 1
    coefficients = inverse[:kept, :kept] @ (basis[:kept] @ y)
    return Expansion(tuple(terms[:kept]), coefficients, min(errors[kept - 1], 1.0))
