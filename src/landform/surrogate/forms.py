"""How each form is fitted to encoded runs, which come in a random order of their points."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from landform.arrays import Floats
from landform.surrogate.kernel_search import search_kernel
from landform.surrogate.kriging import condition
from landform.surrogate.model import Regressor
from landform.surrogate.output_warp import OutputWarp
from landform.surrogate.polynomial_chaos import Expansion, fit_expansion, least_squares, screened
from landform.surrogate.trees import fit_forest

Fitter = Callable[[Floats, Floats], Regressor]

_CLEAR_GAIN = 5.0  # Tuned. Noise seldom gains so much log likelihood.


def fit(fitter: Fitter, x: Floats, y: Floats, warp: OutputWarp | None = None) -> Regressor:
    """The mean, where the runs leave a fitter nothing to learn; `warp` then sets its spread."""
    return fitter(x, y) if _varies(x, y) else constant(x, y, warp)


def _varies(x: Floats, y: Floats) -> bool:
    return bool(OutputWarp.linear(y).shares(y).any() and np.ptp(x, axis=0).any())


def constant(x: Floats, y: Floats, warp: OutputWarp | None = None) -> Regressor:
    """It has no use for x, which every fitter takes."""
    warp = warp or OutputWarp.standardising(y)
    return Regressor(warp, Expansion(((),), warp(y).mean(keepdims=True), 1.0))


def polynomials(x: Floats, y: Floats, enough: float, most_offers: float) -> Regressor:
    warp = OutputWarp.standardising(y)
    columns = screened(x, warp(y)).tolist()
    found = fit_expansion(x[:, columns], warp(y), enough, most_offers)
    terms = tuple(tuple((columns[axis], degree) for axis, degree in term) for term in found.terms)
    return Regressor(warp, replace(found, terms=terms))


def additive(x: Floats, y: Floats) -> Regressor:
    """A line for each column, or a parabola through three levels or more, however few the runs."""
    warp = OutputWarp.standardising(y)
    terms = [
        ((axis, degree),)
        for axis, column in enumerate(x.T)
        for degree in range(1, min(len(np.unique(column)), 3))
    ]
    return Regressor(warp, least_squares(((), *terms), x, warp(y)))


def trees(x: Floats, y: Floats) -> Regressor:
    warp = OutputWarp.standardising(y)
    return Regressor(warp, fit_forest(x, warp(y)))


class KernelSearches:
    """Searches for a kernel on the first `most_searched` points, and conditions on `most_knots`.

    The search on all runs `x` and `y` sets the kinds of kernel. A fold that holds out some of those
    first points fits such kernels anew, so no kernel has seen the runs that it is judged on.
    """

    def __init__(
        self, x: Floats, y: Floats, ratios: Floats, most_searched: int, most_knots: int
    ) -> None:
        self._ratios, self._most_searched, self._most_knots = ratios, most_searched, most_knots
        points, means = self._searched(x, y)
        self._of_all = search_kernel(points, means, ratios) if _varies(points, means) else []
        self._found = {points.tobytes(): self._of_all}

    @property
    def fitters(self) -> list[Fitter]:
        """One for the diagonal metric, and one for the full metric if it shows promise."""
        return [partial(self._fit, index) for index in range(len(self._of_all))]

    @property
    def found_structure(self) -> bool:
        return any(each.gain > _CLEAR_GAIN for each in self._of_all)

    def _fit(self, index: int, x: Floats, y: Floats) -> Regressor:
        points, means = self._searched(x, y)
        if not _varies(points, means):
            return constant(x, y)
        if (key := points.tobytes()) not in self._found:
            self._found[key] = search_kernel(points, means, self._ratios, like=self._of_all)
        # A fold whose full metric shows no promise keeps its diagonal one.
        found = self._found[key][: index + 1][-1]
        knots, values, scatter = _averaged(x, found.warp(y))
        kriging, _ = condition(found.kernel, knots[: self._most_knots], values[: self._most_knots])
        return Regressor(found.warp, replace(kriging, scatter=scatter))

    def _searched(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        size = np.abs(y).max() or 1.0  # So that no sum overflows.
        points, means, _ = _averaged(x, y / size)
        return points[: self._most_searched], size * means[: self._most_searched]


def _averaged(x: Floats, values: Floats) -> tuple[Floats, Floats, float]:
    """The distinct points, their means, and the variance between repeats, which are adjacent."""
    is_first = np.r_[True, (x[1:] != x[:-1]).any(axis=1)]
    points = np.cumsum(is_first) - 1
    means = np.bincount(points, values) / np.bincount(points)
    scatter = np.square(values - means[points]).sum() / max(len(values) - len(means), 1)
    return x[is_first], means, float(scatter)
