"""The runs that have ended, and which of their margins a model takes at face value."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from landform.arrays import Flags, Floats, Indices
from landform.reliability.integration import chances_of
from landform.reliability.margins import Model, fit_margin
from landform.reliability.normal_space import NormalSpace
from landform.runs.limits import Limits
from landform.runs.records import Runs
from landform.surrogate.regression import exact_margins

_LEAST_RADIUS = 2.5  # Tuned.
_FAR_FACTOR = 1.3  # Tuned. On the radius of the nearest failure.
_FAR_DISTANCE = 1.5  # Tuned. Beyond that, in standard deviations.
_ADJACENT = 0.3  # Tuned. Runs so near each other on opposite sides can show a jump.


class Observations(NamedTuple):
    """Runs that have ended. `margins` has a column for each one-sided limit, or NaN for a crash."""

    codes: Floats
    u: Floats
    views: Floats
    margins: Floats
    uniform: Flags  # Which were drawn from the distributions.
    limits: Limits

    @staticmethod
    def of(runs: Runs, uniform: Flags, limits: Limits, normal: NormalSpace) -> "Observations":
        codes, limits = runs.codes, limits.named(runs)
        margins = limits.margins(limits.answers(runs))
        u, views = normal.from_codes(codes), normal.views_of(codes)
        return Observations(codes, u, views, margins, uniform, limits)

    def rows(self, rows: list[int] | slice) -> "Observations":
        codes, u, views, margins, uniform, limits = self
        return Observations(
            codes[rows], u[rows], views[:, rows], margins[rows], uniform[rows], limits
        )

    def first(self, count: int) -> "Observations":
        return self.rows(slice(count))

    @property
    def fails(self) -> Flags:
        return np.asarray((self.margins <= 0).any(axis=1))

    @property
    def crashed(self) -> Flags:
        return np.asarray(np.isnan(self.margins).any(axis=1))

    @property
    def far(self) -> Flags:
        """Those well beyond the nearest failure, where no probability lies."""
        radii = np.linalg.norm(self.u, axis=1)
        nearest = max(radii[self.fails].min(initial=np.inf), _LEAST_RADIUS, self.u.shape[1] ** 0.5)
        return np.asarray(radii > _FAR_FACTOR * nearest + _FAR_DISTANCE)


class Fit(NamedTuple):
    model: Model
    surprises: Indices  # Far runs that fail, though the others say that they pass.


def fit_limits(seen: Observations, normal: NormalSpace, last: tuple[Fit, ...]) -> tuple[Fit, ...]:
    """One for each one-sided limit, going on from any `last` ones."""
    fits = []
    for at, side in enumerate(seen.limits.sides):
        y, start = seen.margins[:, at], last[at].model if last else ()
        if side.verdicts:
            model = fit_margin(seen.views, y, np.zeros(len(y), bool), 0.0, start)
            fits.append(Fit(model, np.empty(0, np.intp)))
        else:
            zero = float(side.margins(np.zeros(1))[0])
            fits.append(_fit_near(seen, *_numbers(seen.u, y, normal), zero, start))
    return tuple(fits)


def _numbers(u: Floats, y: Floats, normal: NormalSpace) -> tuple[Floats, Flags]:
    """The margins to fit, and those whose size counts as well as their sign."""
    known = ~np.isnan(y)
    if not normal.continuous.any() and len(values := np.unique(y[known])) > 2:
        # Counts repeat without being a plateau. One that is on the limit must fail clearly.
        return y - (0 in values) * np.diff(values).min() / 2, known
    exact = exact_margins(y, normal.d + 2)
    if not KDTree(u[y <= 0]).count_neighbors(KDTree(u[y > 0]), _ADJACENT):
        # Passing runs about the median have like margins, which is no sign of a jump.
        exact |= y > 0
    return y, exact


def _fit_near(seen: Observations, y: Floats, exact: Flags, zero: float, last: Model) -> Fit:
    """The far runs of the search would only spoil the fit, unless they are a surprise."""
    kept = ~seen.far
    while True:
        model = fit_margin(seen.views, np.where(kept, y, np.nan), exact & kept, zero, last)
        surprising = ~kept & (y <= 0) & (chances_of([model], seen.views)[0] < 0.5)
        if not surprising.any():
            break
        kept = kept | surprising
    return Fit(model, np.flatnonzero(kept & seen.far))
