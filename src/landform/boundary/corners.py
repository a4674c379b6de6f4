"""Whether a margin is better told as a minimum or maximum of pieces than as one smooth shape."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import log_ndtr

from landform.arrays import Floats
from landform.boundary.calibration import WITHOUT_TAIL, ErrorLaw, Predictions
from landform.boundary.learner import BoundaryModel, of_numbers
from landform.boundary.observations import Observations
from landform.surrogate.expectation_propagation import expectation_propagation
from landform.surrogate.regression import regression_cost
from landform.surrogate.thinning import thinned

if TYPE_CHECKING:
    from landform.surrogate.pieces.search import Fit

_MOST_INPUTS = 20  # Tuned.
_MOST_INPUTS_OF_LABELS = 8  # Tuned.
_FEWEST_RUNS_PER_INPUT = 4  # Tuned.
_FEWEST_LABELS_PER_INPUT = 15  # Tuned.
_MOST_NUMBERS = 400  # Tuned.
_MOST_LABELS = 1000  # Tuned.
_FAR_AHEAD = 0.5  # Tuned. In log evidence, for each number.
_HANDICAP = 5.0  # Tuned. The smooth model of labels pays nothing for its metric.
_EFFORT = 0.3  # Tuned. Of a search for pieces between runs, against that for the final map.
_GROWTH = 1.5  # Tuned. Of the runs, between two such searches.
_EFFORT_IF_LEADING = 0.04  # Tuned.
_GROWTH_IF_LEADING = 1.02  # Tuned.
_NEAR = 0.3  # Tuned. Errors farther than this from the boundary say less about those on it.
_UNSEEN = 3  # Tuned. As many runs as this may lie on pieces that were not found.
_UNSEEN_OF_LABELS = 0.2  # Tuned. The same, as a share.
_CLEARLY = 5  # Tuned. So many times the fit's noise.
_SCALES = np.geomspace(2**-12, 1, 13)  # Of errors, where the runs have a mean square of 1.


class Corners(NamedTuple):
    """The last search for pieces, after so many `runs`. They are used only if they `lead`."""

    fit: "Fit"
    runs: int
    leads: bool
    of_margins: bool
    law: ErrorLaw  # Of the function's errors, in its own units.

    def chance(self, smooth: Callable[[Floats], Floats], x: Floats) -> Floats:
        """That each point fails. `smooth` gives the smooth model's own chance."""
        means, variances = self.fit.posterior.at(x)
        wrong, unseen = WITHOUT_TAIL.failing(np.abs(means) / np.sqrt(variances)), _UNSEEN_OF_LABELS
        if self.of_margins:
            # A piece that few runs hold, or errors in runs that were predicted: whichever is worse.
            wrong, unseen = np.maximum(wrong, self.law.failing(np.abs(means))), _UNSEEN / self.runs
        # Where the smooth model is sure of the same side, so are both together.
        against = np.abs(smooth(x) - (means <= 0))
        wrong = (1 - unseen) * np.minimum(wrong, against) + unseen * against
        return np.where(means <= 0, 1 - wrong, wrong)


def find_corners(
    runs: Observations,
    smooth: BoundaryModel,
    shape: Floats,
    last: Corners | None,
    effort: float,
    numbers: BoundaryModel | None = None,
) -> Corners | None:
    """Pieces that fit the numbers; or failing that, where labels lead, pieces that fit those.

    `numbers` is the result of `of_numbers`, if the caller has it already.
    """
    d, found = len(shape), last
    if d > _MOST_INPUTS or np.count_nonzero(runs.votes.lead) < _FEWEST_RUNS_PER_INPUT * (d + 1):
        return None
    numbers = numbers or of_numbers(runs, shape, smooth)
    for model in [smooth] if smooth.of_margins else filter(None, [numbers, smooth]):
        start = last.fit if last and last.of_margins == model.of_margins else None
        found = _against(runs, model, shape, start, effort, is_best=model is smooth) or found
        if found and found.leads:
            break
    return found


def updated(
    runs: Observations, smooth: BoundaryModel, shape: Floats, last: Corners | None
) -> Corners | None:
    """During the search: pieces that lead are kept up, and others get a turn ever more seldom."""
    if last and last.leads:
        if len(runs) < _GROWTH_IF_LEADING * last.runs:
            return last
        return find_corners(runs, smooth, shape, last, _EFFORT_IF_LEADING)
    if last and len(runs) < _GROWTH * last.runs:
        return last
    return find_corners(runs, smooth, shape, last, _EFFORT)


def _against(
    runs: Observations,
    smooth: BoundaryModel,
    shape: Floats,
    start: "Fit | None",
    effort: float,
    *,
    is_best: bool,
) -> Corners | None:
    """They lead if they have more evidence than this smooth model, and overlook no failure. Unless
    it `is_best` of the smooth models, they must be far ahead of it."""
    from landform.surrogate.pieces.search import fit_pieces  # Numba is slow to import.

    rows, signs = np.flatnonzero(runs.votes.lead), runs.votes.signs
    y = runs.y if smooth.of_margins else signs.sides
    agreement = np.where(y <= 0, -1, 1) * smooth.z_scores(runs)
    most = _MOST_NUMBERS if smooth.of_margins else _MOST_LABELS
    used = thinned(rows[np.argsort(agreement[rows], kind="stable")], runs.x, most)
    x, exact = runs.x[used], runs.exact[used] & smooth.of_margins
    if smooth.of_margins:
        if exact.sum() < runs.fewest_numbers:
            return None
        to_beat = regression_cost(smooth.models[0].kernel, x[exact], y[used][exact], shape)
        to_beat -= (
            log_ndtr(agreement[used][~exact]).sum() + (not is_best) * _FAR_AHEAD * exact.sum()
        )
    elif len(shape) > _MOST_INPUTS_OF_LABELS or len(rows) < _FEWEST_LABELS_PER_INPUT * (
        len(shape) + 1
    ):
        return None
    else:
        to_beat = _cost_of_labels(runs, smooth) * min(len(used) / _sites(smooth), 1)
        to_beat += _HANDICAP
    fit = fit_pieces(x, y[used], exact, smooth.field(x), last=start, effort=effort, to_beat=to_beat)

    function, failing = fit.posterior.mean, runs.x[rows][y[rows] <= 0]
    overlooked = (function(failing) > _CLEARLY * function.softness) & (smooth.field(failing) <= 0)
    leads = fit.cost < to_beat and not overlooked.any() and function.mirrored != (False,)
    errors, sides = (y[used] - fit.held_out)[exact] / fit.scale, np.where(y[used] <= 0, -1, 1)
    errors /= np.hypot(1, y[used][exact] / fit.scale / _NEAR)
    seen = Predictions(
        errors, (sides * fit.held_out / fit.scale)[~exact], signs.flips[used][~exact]
    )
    law = ErrorLaw(_SCALES, np.full(len(_SCALES), 0.1)).given(seen)
    return Corners(fit, len(runs), bool(leads), smooth.of_margins, law)


def _sites(smooth: BoundaryModel) -> int:
    return len(np.unique(np.concatenate([model.rows for model in smooth.models])))


def _cost_of_labels(runs: Observations, smooth: BoundaryModel) -> float:
    return sum(
        expectation_propagation(
            model.kernel.among(model.sites.x), model.sites, runs.votes.signs.subset(model.rows), 0
        ).cost
        for model in smooth.models
    )
