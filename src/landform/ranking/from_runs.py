"""The ranking that finished runs support, at whatever points they were made."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from landform.arrays import Floats, is_rounding_only
from landform.ranking import anova, marginals, modelled
from landform.ranking.crashes import with_crashes
from landform.ranking.result import Sensitivity, from_estimate, listed
from landform.space import Space
from landform.surrogate import forms
from landform.surrogate.output_warp import OutputWarp
from landform.surrogate.selection import QUICK
from landform.surrogate.surrogate import Fitted, Surrogate, fit_surrogate

if TYPE_CHECKING:
    from landform.runs.tables import Table

FEWEST_RUNS = 8  # Those of the smallest usual design.
_FEWEST_POINTS = 4  # The same, run twice.
_FEWEST_MODELLED = 20  # Tuned.
_MOST_DESIGNED = 50  # Tuned. 32 runs, with centre and axial points.
_MOST_DESIGNED_RUNS = 1000  # Tuned. Of more repeats, an even selection is used.
_TIED_ABOVE = 0.5  # Tuned. The share of one input's variance that the others explain.
_DETERMINED_ABOVE = 0.999  # Tuned. The same share.
_SHOWS_EFFECTS = 0.9  # Tuned. The quality from which a design's surrogate is left as it is.
_ROUGH_BELOW = 0.5  # Tuned.


def of_table(table: "Table", fitted: Fitted | None = None) -> tuple[Sensitivity, Surrogate | None]:
    """With the inputs behind its failed runs. The same runs always give the same ranking."""
    found, surrogate = of_runs(table.space, table.codes, table.y, table.objective, fitted)
    worked, crashed = np.delete(table.codes, table.failed, axis=0), table.codes[table.failed]
    if table.crashed is not None:
        crashed = np.r_[crashed, table.crashed]
    return with_crashes(found, table.space, worked, crashed), surrogate


def of_runs(
    space: Space, codes: Floats, y: Floats, objective: str = "y", fitted: Fitted | None = None
) -> tuple[Sensitivity, Surrogate | None]:
    """With the model of the runs, where there is one.

    A model that is `fitted` already has seen further runs, which are not spread like these.
    """
    points = len(np.unique(codes, axis=0))
    if points < _FEWEST_POINTS or len(y) < FEWEST_RUNS:
        reason = (
            f"That takes {FEWEST_RUNS} runs at {_FEWEST_POINTS} points or more, and there are "
            f"{len(y)} at {points}."
        )
        return Sensitivity("no model", reason=reason), None
    if is_rounding_only(y):
        apart = ", apart from rounding" if y.min() < y.max() else ""
        return Sensitivity("no model", reason=f"The output is the same in every run{apart}."), None
    surrogate, fit = fitted or modelled.fit_runs(space, codes, y, objective)
    inputs = fit.model.encoding.inputs
    varying = np.unique(inputs).tolist()
    links = marginals.links(surrogate.encoded(codes) if fitted else fit.x, inputs)
    is_tied = bool(space.joined or links.max() > _TIED_ABOVE)
    found = None
    is_designed = points <= _MOST_DESIGNED and anova.has_few_levels(codes, space.levels > 0)
    if not fitted and (is_designed or points < _FEWEST_MODELLED):
        found = _of_design(space.part(varying), codes[:, varying], y)
    if found and found.ranking:
        surrogate = _with_main_effects(surrogate, codes, y)
    if found is None and modelled.stands_out(fit):
        names = tuple(space.labels[at] for at in varying)
        found = from_estimate(names, modelled.estimate(surrogate, fit, codes, is_tied=is_tied))
    if found is None:
        reason = (
            "The best model predicts runs that it has not seen no better than chance, which is too "
            "little to rank the inputs. That takes more runs, less noise or a missing input."
        )
        found = Sensitivity(surrogate.form, quality=surrogate.quality, reason=reason)
    determined = [space.labels[at] for at in np.compress(links > _DETERMINED_ABOVE, varying)]
    return _with_cautions(found, determined, is_tied=is_tied), surrogate


def _of_design(space: Space, codes: Floats, y: Floats) -> Sensitivity | None:
    rows = np.lexsort((y, *codes.T))[:: 1 + (len(y) - 1) // _MOST_DESIGNED_RUNS]
    analysed = anova.analyse(space.straightened(codes[rows]), space.levels > 0, y[rows])
    if analysed is None:
        return None
    estimate, chance = analysed
    found = from_estimate(space.labels, estimate)
    if chance <= anova.FALSE_ALARMS:
        return found
    reason = (
        f"No effect stands out from chance in so few runs (p = {chance:.2f}). As measured, they "
        f"are {listed(found)}. Repeat the runs, or add more."
    )
    return Sensitivity(found.method, quality=found.quality, reason=reason)


def _with_main_effects(best: Surrogate, codes: Floats, y: Floats) -> Surrogate:
    """Folds of a small design can be too small to find the effects that the whole of it shows."""
    if best.quality >= _SHOWS_EFFECTS:
        return best
    plain = fit_surrogate(best.space, codes, y, best.objective, QUICK, fitter=forms.additive)[0]
    shares = OutputWarp.linear(y).shares
    return min(best, plain, key=lambda each: np.var(shares(each.at_codes(codes)) - shares(y)))


def _with_cautions(found: Sensitivity, determined: list[str], *, is_tied: bool) -> Sensitivity:
    """No runs can tell the share of an input that the others determine."""
    if not found.ranking:
        return found
    unknown, notes = dict.fromkeys(determined, (0.0, 1.0)), []
    if is_tied:
        notes.append(
            "Some inputs move together in these runs, so they can stand in for each other, "
            "and the split between them is not reliable."
        )
    if (found.quality or 0) < _ROUGH_BELOW:
        notes.append(
            "Most of the variation is noise, or too sharp for these runs. Rely on the intervals."
        )
    if found.first_order:
        found = replace(found, first_order_interval={**found.first_order_interval, **unknown})
    return replace(found, total_interval={**found.total_interval, **unknown}, notes=tuple(notes))
