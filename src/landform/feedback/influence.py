"""`sensitivity`: which inputs matter, at a point, over a box, or in a table."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from landform.blackbox import Runs, Session, as_blackbox, is_journal, read_journal
from landform.blackbox.records import SPACE_FILLING, explain
from landform.errors import InputError, RunError, check_count
from landform.feedback import permutation, sobol
from landform.feedback.differences import STEP, unit_slopes
from landform.runs import Floats
from landform.space import Bounds, Seed, as_box, check_seed, sample
from landform.surrogate.polynomial_chaos import Expansion, fit_expansion
from landform.surrogate.selection import QUICK, Validation, fit_and_validate

POOR_MODEL = 0.5
_DIRECT_ABOVE = 0.3
"""With more of the variance unexplained, the rest of the budget measures the indices directly."""
_FEWEST_POINTS = 20
_TIED_ABOVE = 0.5
_MOST_FITTED = 20_000
_NOISY_STEP = 0.2
Shares = Mapping[str, float]
Intervals = Mapping[str, tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """Shares of the output's variation, by input name; they have no units.

    `total` counts an input's effect alone and with others, and `first_order` its effect alone.
    Intervals are about 95%. `quality` is the R² of the model behind them on runs that it was not
    fitted to. Where nothing can be said, `total` and `ranking` are empty and `reason` says why.
    """

    method: str
    total: Shares = field(default_factory=dict)
    total_interval: Intervals = field(default_factory=dict)
    first_order: Shares = field(default_factory=dict)
    first_order_interval: Intervals = field(default_factory=dict)
    slopes: Shares = field(default_factory=dict)  # At a point: in the user's units.
    quality: float | None = None
    evaluations: int = 0
    reason: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def ranking(self) -> list[str]:
        """Input names, the most influential first."""
        return sorted(self.total, key=lambda name: -self.total[name])

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return {"ranking": self.ranking, **asdict(self)}

    def __repr__(self) -> str:
        lines = [f"Sensitivity by {self.method}", *filter(None, [self.reason])]
        for name in self.ranking:
            ends = (
                " ({:.3f} to {:.3f})".format(*self.total_interval[name])
                if self.total_interval
                else ""
            )
            lines.append(f"{name}: {self.total[name]:.3f}{ends}")
        return "\n  ".join([*lines, *self.notes])


def sensitivity(
    f: Any,
    bounds: Bounds | None = None,
    *,
    at: Any = None,
    budget: int | None = None,
    objective: str | int | None = None,
    rng: Seed = 0,
) -> Sensitivity:
    """Rank the inputs of a function, or of a table of its runs.

    Over the box, these are Sobol's (2001) indices for uniform inputs: first-order
    Var(E[y | xᵢ]) / Var(y), and total E[Var(y | all but xᵢ)] / Var(y). At a point, they are the
    indices of the tangent plane: (slopeᵢ × rangeᵢ)² as a share of their sum. docs/sensitivity.md
    has the methods.

    Args:
        f: A function or `BlackBox`; or, without `bounds`, a table or journal of its runs.
        at: A point, as a list or by name, for the local ranking.
        budget: The most runs, by default 100 d. At a point, 2 d + 2 are usually enough.
        objective: Which output, by name or position; by default the first.

    >>> found = sensitivity(lambda x: x[0] + 2 * x[1], {"a": (0, 1), "b": (0, 1)})
    >>> found.ranking, round(found.total["b"], 3)
    (['b', 'a'], 0.8)
    """
    check_seed(rng)
    # A stream of its own, so that its points are not those of a design with the same seed.
    generator = np.random.default_rng(np.random.default_rng(rng).integers(2**63))
    if bounds is None:
        return _of_table(f, at, budget, objective, generator)
    box = as_box(bounds)
    point, d = None if at is None else box.point("at", at), len(box.low)
    budget = 100 * d if budget is None else budget
    check_count("budget", budget, least=d + 1 if at is not None else max(10, 3 * d))
    blackbox = as_blackbox(f)
    blackbox.check_objective(objective)
    with blackbox.session(box, "sensitivity", budget) as session:
        found = (
            _over_box(session, objective, generator)
            if point is None
            else _at_point(session, point, objective)
        )
    _, _, done, _, failed = session.progress
    notes = (f"{failed:,} of {done:,} runs failed and were left out.",) if failed else ()
    return replace(found, evaluations=done, notes=notes + found.notes)


def _at_point(session: Session, x: Floats, objective: str | int | None) -> Sensitivity:
    runs, box = session.run(x[None]), session.box
    if runs.failed:
        raise RunError(f"the run at the point failed. {explain(runs.failed[0], box)}")
    column, central = runs.column(objective), session.remaining >= 2 * len(x)
    slopes_at = partial(unit_slopes, session, x, runs.y[0], [column], central=central, widen=True)
    (effects,) = slopes_at()
    notes: tuple[str, ...] = ()
    # One repeat shows whether the differences are only noise.
    noise = abs(session.run(x[None]).y[0, column] - runs.y[0, column]) if session.remaining else 0
    if noise > 0.01 * STEP * np.abs(effects).max():
        (effects,) = slopes_at(step=_NOISY_STEP)
        if not noise < 0.3 * _NOISY_STEP * np.abs(effects).max():
            return Sensitivity(
                "slopes", reason="Repeated runs differ by more than the slopes can show."
            )
        notes = (
            f"Repeated runs differ by {noise:.2g}, so the slopes span {_NOISY_STEP:.0%} of each "
            "range.",
        )
    if np.isnan(effects).any():
        return Sensitivity(
            "slopes",
            reason=f"The runs on both sides of {box.labels[np.isnan(effects).argmax()]} failed.",
        )
    largest = np.abs(effects).max()
    slopes = _by_name(box.labels, box.slopes_from_unit(effects, x))
    if largest <= 1e-12 * abs(runs.y[0, column]):
        return Sensitivity("slopes", slopes=slopes, reason="No input has a slope at this point.")
    shares = _by_name(box.labels, (effects / largest) ** 2 / ((effects / largest) ** 2).sum())
    return Sensitivity("slopes", total=shares, first_order=shares, slopes=slopes, notes=notes)


def _over_box(
    session: Session, objective: str | int | None, generator: np.random.Generator
) -> Sensitivity:
    box, budget = session.box, session.remaining
    design = sample([(0, 1)] * len(box.low), budget, method="sobol", rng=generator)
    design[:, box.low == box.high] = 0.5
    first = session.run(box.from_unit(design[: max(budget // 2, 10)]))
    column = first.column(objective)
    unit, y = design[: len(first)], first.y[:, column]
    if np.isnan(y).mean() <= 0.02 and np.nanmax(y) > np.nanmin(y):
        model = _expansion(unit, y)
        if model.unexplained > _DIRECT_ABOVE:
            works = np.isfinite(y)
            if direct := sobol.by_pick_and_freeze(
                session, column, unit[works], y[works], model, generator
            ):
                return _unless_vague(_from_estimate(box.labels, direct), direct.noise)
    rest = session.run(box.from_unit(design[len(first) :]))
    y = np.append(y, rest.y[:, column])
    works = np.isfinite(y)
    # Where part of the box fails, a polynomial would make up what happens there.
    if works.mean() < 0.98 or not np.ptp(y[works]):
        return of_runs(box.labels, design[works], y[works], generator)
    estimate = sobol.from_expansion(design[works], _expansion(design, y))
    return _unless_poor(_from_estimate(box.labels, estimate), "more runs")


def _expansion(unit: Floats, y: Floats) -> Expansion:
    rows = np.flatnonzero(np.isfinite(y))[:_MOST_FITTED]
    return fit_expansion(unit[rows], sobol.standardised(y[rows])[0])


def _of_table(
    table: Any, at: Any, budget: int | None, objective: Any, generator: np.random.Generator
) -> Sensitivity:
    from landform.tables import Table, read_table

    if callable(table):
        raise InputError("a function needs its bounds")
    if at is not None or budget is not None:
        raise InputError("at and budget need a function and its bounds, not a table")
    if isinstance(table, str | os.PathLike) and is_journal(table):
        table = read_journal(table, SPACE_FILLING)
    if isinstance(table, Runs):
        y = table.y[:, table.column(objective)]
        return of_runs(
            table.inputs, table.box.to_unit(table.x)[np.isfinite(y)], y[np.isfinite(y)], generator
        )
    table = table if isinstance(table, Table) else read_table(table, objective=objective)
    return of_runs(table.inputs, table.x, table.y, generator)


def of_runs(
    names: tuple[str, ...], x: Floats, y: Floats, generator: np.random.Generator
) -> Sensitivity:
    """The ranking that finished runs of numbers support, at whatever points they were made."""
    if len(y) < _FEWEST_POINTS:
        return _too_few_points(x)
    return of_model(names, fit_and_validate(_spanned(x), y, effort=QUICK), generator)


def _spanned(x: Floats) -> Floats:
    """Each column from 0 to 1."""
    spans = np.ptp(x, axis=0)
    return np.asarray((x - x.min(axis=0)) / np.where(spans, spans, 1))


def _too_few_points(x: Floats) -> Sensitivity:
    points = len(np.unique(x, axis=0))
    reason = f"A model needs {_FEWEST_POINTS} distinct points, and there are {points}."
    return Sensitivity("no model", reason=reason)


def of_model(
    names: tuple[str, ...], fit: Validation, generator: np.random.Generator
) -> Sensitivity:
    """The ranking by a model's folds. `names` are those of all its inputs."""
    inputs = fit.model.encoding.inputs
    if len(np.unique(fit.x, axis=0)) < _FEWEST_POINTS:
        return _too_few_points(fit.x)
    if fit.y.min() == fit.y.max():
        return Sensitivity("no model", reason="The output is the same in every run.")
    estimate = permutation.by_permutation(fit, generator)
    found = _from_estimate(tuple(names[each] for each in np.unique(inputs)), estimate)
    tied = permutation.strongest_link(fit.x, inputs) > _TIED_ABOVE
    note = (
        "Some inputs move together in these runs, so they can stand in for each other, "
        "and the split between them is not reliable."
    )
    return _unless_poor(
        replace(found, notes=(note,) if tied else ()), "more runs, less noise or a missing input"
    )


def _unless_vague(found: Sensitivity, noise: float) -> Sensitivity:
    """For indices that were measured directly, and so owe nothing to the model's quality."""
    notes = (f"Repeated runs differ: about {min(noise, 1):.0%} of the variance is noise.",) * (
        noise > 0.005
    )
    if any(low > 0 for low, _ in found.total_interval.values()):
        return replace(found, notes=notes)
    reason = "No input's effect stands out from chance in so few runs. Raise the budget."
    return Sensitivity(found.method, quality=found.quality, reason=reason, notes=notes)


def _unless_poor(found: Sensitivity, remedy: str) -> Sensitivity:
    if found.quality is None or found.quality >= POOR_MODEL:
        return found
    reason = (
        f"The best model predicts only {max(found.quality, 0):.0%} of the variation in runs that "
        f"it has not seen, which is too little to rank the inputs. That takes {remedy}."
    )
    return Sensitivity(found.method, quality=found.quality, reason=reason)


def _from_estimate(names: tuple[str, ...], estimate: sobol.Estimate) -> Sensitivity:
    def row(index: int) -> tuple[Shares, Intervals]:
        if np.isnan(estimate.value[index]).any():
            return {}, {}
        ends = zip(estimate.low[index].tolist(), estimate.high[index].tolist(), strict=True)
        return _by_name(names, estimate.value[index]), dict(zip(names, ends, strict=True))

    return Sensitivity(estimate.method, *row(1), *row(0), quality=estimate.quality)


def _by_name(names: tuple[str, ...], values: Floats) -> Shares:
    return dict(zip(names, values.tolist(), strict=True))
