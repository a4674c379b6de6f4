"""Which columns the earlier ones determine, and so may be outputs.

Each column is regressed on those before it. The terms are ordered by the last column that they
involve, so one orthogonalisation serves all the nested models.
"""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from landform.arrays import Flags, Floats, Indices
from landform.runs.tables.scales import FACTOR_LEVELS, is_even

_MOST_ROWS = 400  # Tuned.
_MOST_TERMS = 120  # Tuned.
_FEWEST_ROWS = 6  # Tuned.
# The highest power of each column, and whether pairs of columns are multiplied. Tuned.
_POLYNOMIALS: tuple[tuple[int, bool], ...] = ((1, False), (3, False), (7, False), (2, True))
_CHANCE = 3e-4  # Tuned. The level of the F-tests of the last column.
_DETERMINED = 0.95  # Tuned. Observed inputs, and an optimizer's, often predict each other less.
_DEPENDENT = 0.4  # Tuned. In a design, whose inputs do not predict each other at all.
_INDEPENDENT = 0.15  # Tuned.
_NEAR = 0.02  # Tuned. Of each column's range: rows so near each other count once.
_ORTHOGONAL = 0.3  # Tuned. The correlation that lost runs leave between the factors of a design.
_BALANCED = 1e-3  # Tuned. The same, where none was lost.
_LARGE = 1e100  # Squares of more could overflow.
_MOST_PARTS = 30  # Tuned.
_SUM_SPREAD = 0.2  # Tuned. Of a mixture's total, relative to that of its steadiest part.


class Dependence(NamedTuple):
    share: Floats  # Of each column's variance, as predicted in unseen rows; 0 if by chance.
    determined: Flags

    @property
    def independent(self) -> Flags:
        return self.share < _INDEPENDENT


def dependence(columns: Floats, is_choice: Flags, *, quick: bool = False) -> Dependence:
    """`columns` has shape (n, d), with NaN for blanks and level numbers for choices.

    `quick` tries only the last of the polynomials.
    """
    d = columns.shape[1]
    x = _distinct_rows(columns)
    if d < 2 or len(x) < _FEWEST_ROWS:
        return Dependence(np.zeros(d), np.zeros(d, bool))
    share = np.where(is_choice, 0.0, _predicted_share(x, is_choice, quick))
    levels = 1 + (np.diff(np.sort(x, axis=0), axis=0) > 0).sum(axis=0)
    links = _factor_links(x, levels)
    share[np.flatnonzero(links < _ORTHOGONAL)] = 0
    for first, last in _mixtures(x) if share.any() else ():
        if share[first] < _DEPENDENT:
            share[first : last + 1] = 0
    # Where all values repeat, as in Saltelli's design, a row is partly predicted by its copies.
    is_sampled = np.logical_or.accumulate(2 * levels > len(x))
    is_free = share < _INDEPENDENT
    least = np.where(is_sampled & _all_before(is_free), _DEPENDENT, _DETERMINED)
    # After an even design, a column that is spread otherwise needs less to give it away.
    if share.any():
        even = np.array([is_even(column) for column in x.T])
        least[is_sampled & _all_before(is_free & even) & ~even] = _INDEPENDENT
    determined = share >= least
    # What follows the factors of a designed experiment is a response, however noisy.
    after = len(links)
    if after < d and 2 * levels[after] > len(x) and not is_choice[after]:
        determined[after] |= (levels[:after] > 1).sum() > 1 and links.max() < _BALANCED
    return Dependence(share, determined)


def _all_before(flags: Flags) -> Flags:
    """Whether two columns or more come before each, and all have the flag."""
    return np.asarray(np.r_[False, False, np.logical_and.accumulate(flags)[1:-1]])


def _distinct_rows(columns: Floats) -> Floats:
    """Some rows without repeats, with each blank as its column's median."""
    from scipy.spatial.distance import pdist, squareform

    x = columns[np.sort(np.random.default_rng(0).permutation(len(columns))[:_MOST_ROWS])]
    for at in np.flatnonzero(~np.isfinite(x).all(axis=0)):
        is_known = np.isfinite(x[:, at])
        x[~is_known, at] = np.median(x[is_known, at]) if is_known.any() else 0.0
    sizes = np.abs(x).max(axis=0)
    x /= np.where(sizes > _LARGE, sizes, 1.0)
    scaled = _logs(x[:, :_MOST_TERMS])
    spans = np.ptp(scaled, axis=0)
    distances = pdist(scaled / np.where(spans > 0, spans, 1.0), "chebyshev")
    return np.asarray(x[~np.tril(squareform(distances < _NEAR), -1).any(axis=1)])


def _predicted_share(x: Floats, is_choice: Flags, quick: bool) -> Floats:
    """The best leave-one-out R² of a few polynomials, on a few scales."""
    from scipy.special import fdtrc

    (n, d), logs = x.shape, _logs(x)
    ordered = np.sort(x, axis=0)
    ranks = [np.searchsorted(ordered[:, at], x[:, at]) for at in range(d)]
    targets = [_standard(each) for each in (x, logs, np.array(ranks, np.float64).T)]
    levels = _CHANCE / np.arange(d, 0, -1) ** 2  # Outputs come last.
    best, most = np.zeros(d), min(n // 2, _MOST_TERMS)
    polynomials = _POLYNOMIALS[-1:] if quick else _POLYNOMIALS
    if d > _MOST_TERMS:  # Not even a plane has room for every column.
        polynomials = _POLYNOMIALS[:1]
    for scale in targets[:2]:
        for powers, products in polynomials:
            owners, terms = zip(
                *islice(_terms(x, scale, is_choice, powers, products), most), strict=True
            )
            basis = _orthonormal(np.array(terms))
            before = (np.array(owners)[:, None] < np.arange(d)) & np.any(
                basis, axis=1, keepdims=True
            )
            used = before.sum(axis=0)
            slack = np.maximum(1 - (basis**2).T @ before, 1e-6)
            for target in targets:
                residual = target - basis.T @ (basis @ target * before)
                left = np.maximum((residual**2).mean(axis=0), 1e-300)
                fitted = np.maximum(used - 1, 1)
                chance = fdtrc(fitted, n - used, (1 - left) / left * (n - used) / fitted)
                share = 1 - ((residual / slack) ** 2).mean(axis=0)
                is_real = (chance < levels) & target.any(axis=0)
                best = np.maximum(best, np.where(is_real, share, 0))
    return best


def _terms(
    x: Floats, scaled: Floats, is_choice: Flags, powers: int, products: bool
) -> Iterator[tuple[int, Floats]]:
    """Each with the last column that it involves."""
    yield -1, np.ones(len(x))
    earlier: list[Floats] = []
    for at in np.flatnonzero(scaled.any(axis=0)).tolist():
        levels = np.unique(x[:, at])
        if is_choice[at]:
            own = [(x[:, at] == level).astype(np.float64) for level in levels[1:]]
            higher = []
        else:
            own = [scaled[:, at]]
            higher = [own[0] ** power for power in range(2, min(powers + 1, len(levels)))]
        mixed = (one * other for one in own for other in earlier)
        yield from ((at, term) for term in chain(own, higher, mixed))
        if products:
            earlier += own


def _orthonormal(terms: Floats) -> Floats:
    """Gram-Schmidt on the rows. Unlike QR it keeps their order and gives 0 for a redundant one."""
    basis = np.zeros_like(terms)
    for at, term in enumerate(terms):
        rest = term - (basis[:at] @ term) @ basis[:at]
        if (length := np.linalg.norm(rest)) > 1e-5 * np.linalg.norm(term):
            basis[at] = rest / length
    return basis


def _factor_links(x: Floats, levels: Indices) -> Floats:
    """For the first columns, while they have few levels: each one's correlation with earlier ones.

    The factors of a design are orthogonal, even where one is the product of others.
    """
    count = int(np.logical_and.accumulate(levels <= FACTOR_LEVELS).sum())
    factors = _standard(x[:, :count])
    links = np.tril(np.abs(factors.T @ factors[:, :_MOST_TERMS]) / len(x), -1)
    return np.asarray(links.max(axis=1, initial=0))


def _mixtures(x: Floats) -> Iterator[tuple[int, int]]:
    """The first and last of neighbouring columns that are parts of a fixed total."""
    spreads = np.where((x.min(axis=0) >= 0), x.std(axis=0), 0.0)
    spreads[np.ptp(x, axis=0) == 0] = np.inf  # A part may be fixed.
    totals, steadiest = x, spreads
    for more in range(1, min(_MOST_PARTS, x.shape[1])):
        totals, steadiest = totals[:, :-1] + x[:, more:], np.minimum(steadiest[:-1], spreads[more:])
        for first in np.flatnonzero(totals.std(axis=0) < _SUM_SPREAD * steadiest).tolist():
            yield first, first + more


def _logs(x: Floats) -> Floats:
    """The logarithm of each column that has one, and the others as they are."""
    return np.asarray(np.log(x, where=(x > 0).all(axis=0), out=x.copy()))


def _standard(x: Floats) -> Floats:
    spread = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 0)
    return np.asarray((x - x.mean(axis=0)) / np.where(spread > 0, spread, np.inf))
