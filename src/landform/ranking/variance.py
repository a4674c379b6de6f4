"""The ranking over a whole space, by Sobol's indices of a model or of the function itself."""

from dataclasses import replace

import numpy as np

from landform.arrays import Floats, is_rounding_only
from landform.blackbox.strategy import Steps, Stepwise
from landform.ranking import sobol
from landform.ranking.crashes import with_crashes
from landform.ranking.from_runs import of_runs
from landform.ranking.result import Sensitivity, from_estimate, unless_poor
from landform.space import Space, unit_design
from landform.surrogate.polynomial_chaos import fit_expansion
from landform.surrogate.selection import QUICK
from landform.surrogate.surrogate import fit_surrogate

_DIRECT_ABOVE = 0.3  # Tuned.
"""With more of the variance unexplained, the rest of the budget measures the indices directly."""
_MOST_FAILED = 0.02  # Tuned. Where more fails, a model would make up what happens there.
_MOST_FITTED = 20_000  # Tuned.
_FEWEST_FIRST = 10  # Tuned.


def over_space(
    job: Stepwise[Sensitivity], objective: str | int | None, seed: int
) -> Steps[Sensitivity]:
    """Evenly spread runs that the journal already has take the place of new ones."""
    space, earlier, generator = job.space, job.earlier, np.random.default_rng(seed)
    budget, codes, y = job.budget, earlier.codes, np.empty(0)
    notes = []
    if len(earlier):
        y, job.budget = earlier.y[:, earlier.column(objective)], max(budget - len(earlier), 0)
        notes.append(f"{len(earlier):,} earlier runs were used, besides those that this job made.")
    design = space.from_unit(unit_design(space, budget, "sobol", seed))

    def extend(size: int) -> Steps[int]:
        nonlocal codes, y
        if size <= len(y):
            return earlier.column(objective) if len(earlier) else 0
        runs = yield from job.run(design[job.spent :][: size - len(y)], uniform=True)
        codes, y = np.r_[codes, runs.codes], np.r_[y, runs.y[:, runs.column(objective)]]
        return runs.column(objective)

    column = yield from extend(max(budget // 2, _FEWEST_FIRST))
    found, works = None, np.isfinite(y)
    if _is_modelled(space, y) and job.remaining:
        model = _model(space, codes[works], y[works])
        if model.unexplained > _DIRECT_ABOVE:
            direct = yield from sobol.by_pick_and_freeze(
                job, column, codes[works], y[works], model, generator
            )
            found = direct and _unless_vague(from_estimate(space.labels, direct), direct.noise)
    if not found:
        yield from extend(budget)
        works = np.isfinite(y)
        if not _is_modelled(space, y):
            found = of_runs(space, codes[works], y[works])[0]
        else:
            estimate = sobol.from_model(int(works.sum()), _model(space, codes[works], y[works]))
            found = unless_poor(from_estimate(space.labels, estimate), "more runs")
    found = with_crashes(found, space, codes[works], codes[~works])
    return replace(found, notes=(*notes, *found.notes))


def _is_modelled(space: Space, y: Floats) -> bool:
    """Otherwise the runs that worked are treated as a table."""
    works = np.isfinite(y)
    return not (space.joined or works.mean() < 1 - _MOST_FAILED or is_rounding_only(y[works]))


def _model(space: Space, codes: Floats, raw: Floats) -> sobol.Decomposed:
    codes, y = codes[:_MOST_FITTED], sobol.standardised(raw[:_MOST_FITTED])[0]
    if space.kinds:
        return sobol.of_surrogate(
            space, fit_surrogate(space, codes, y, "y", QUICK._replace(good=1e-4))[0]
        )

    def to_unit(x: Floats) -> Floats:
        return np.where(space.high > space.low, space.to_unit(x), 0.5)

    # On plain ranges the polynomials are orthogonal, so their coefficients give the indices.
    expansion = fit_expansion(to_unit(codes), y)
    return sobol.Decomposed(
        lambda x: expansion.predict(to_unit(x)),
        *expansion.variances(len(space)),
        expansion.unexplained,
        len(expansion.terms),
        "polynomial chaos",
    )


def _unless_vague(found: Sensitivity, noise: float) -> Sensitivity:
    """For indices that were measured directly, and so owe nothing to the model's quality."""
    notes: tuple[str, ...] = ()
    if noise > 0.005:
        notes = (f"Repeated runs differ: about {min(noise, 1):.0%} of the variance is noise.",)
    if any(low > 0 for low, _ in found.total_interval.values()):
        return replace(found, notes=notes)
    reason = "No input's effect stands out from chance in so few runs. Raise the budget."
    return Sensitivity(found.method, quality=found.quality, reason=reason, notes=notes)
