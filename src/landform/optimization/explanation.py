"""From the runs to the result: which design it is, what holds it back, and whether to go on."""

import numpy as np

from landform.arrays import Flags
from landform.digits import figure
from landform.errors import InputError
from landform.optimization.goal import Goal
from landform.optimization.learner import Learner
from landform.optimization.local_models import settled_around
from landform.optimization.observations import Observations
from landform.optimization.output_model import OutputModel
from landform.optimization.result import LimitCheck, Optimum
from landform.optimization.tolerances import Surroundings, alternatives_of, tolerances_of
from landform.optimization.turn import FEWEST_TO_SUSPECT, Turn
from landform.result import percent
from landform.runs.records import Runs

_ON_LIMIT = 0.005  # Tuned. A design this near to a limit, as a share of its size, is on it.
_WORTH_HAVING = 1e-3  # By convention. A smaller share of the objective is no gain.
_LEAST_SIZE = 0.01  # Tuned. Of an objective near 0, as a share of its spread.
_RECENT = 0.25  # Tuned. The share of its own runs in which a gain suggests further ones.
_FEW_PER_INPUT = 8  # Tuned. With fewer runs, no model is trusted to say that nothing is left.
_RUGGED = 0.15  # Tuned. Nor is one that leaves this share of the spread unexplained.
_CONTENDERS = 6.0  # Tuned. In standard deviations of the noise.
_NOISE_FACTOR = 4.0  # Tuned. The factor by which a few repeats may misjudge the noise.
_SCATTER = 0.1  # Tuned. A fitted noise of this share of the values' spread is suspicious.


def explain(
    ended: Runs, goal: Goal, runs: Observations, learner: Learner, evaluations: int, pending: int
) -> Optimum:
    domain = learner.domain
    held = {domain.space.labels[at]: value for at, value in domain.medians.items()}
    if not (runs.eligible & runs.answered).any():
        raise InputError(
            f"no run with an answer has {_listed(held)}, where a design is judged. "
            "Give a budget, so that some are made."
        )
    turn = Turn(learner, runs, refit=True) if learner.can_model(runs) else None
    noise, noise_notes = _noise(ended, runs, turn, evaluations)
    row, cost = _best(runs, turn, noise)
    same = ended.y[(runs.designs == runs.designs[row]) & runs.answered]
    measured = same[0] + (same - same[0]).mean(axis=0) if runs.passes[row] else ended.y[row]
    outputs = dict(zip((each.name for each in ended.outputs), measured.tolist(), strict=True))
    y = np.array([outputs[name] for name in goal.outputs]) * goal.signs
    y[0] = cost if noise else y[0]

    around = None
    if turn and runs.passes[row]:
        models: list[tuple[OutputModel, ...]] = [(model,) for model in turn.wide.models]
        if not noise and not domain.is_listed:
            near = settled_around(runs, row, turn.near).models
            models = [(*wide, own.model) for wide, own in zip(models, near, strict=True)]
        around = Surroundings(domain, goal, runs.x[row], y, models, turn.wide.risk.zone)
    tolerances, stopping = tolerances_of(around) if around else ({}, set())
    checks = _checks(goal, outputs, runs, stopping)
    helps, advice = _outlook(runs, learner, turn, row, noise, evaluations)
    return Optimum(
        objective=goal.objective,
        maximize=goal.maximize,
        y=float(y[0] * goal.signs[0]),
        outputs=outputs,
        feasible=all(check.passes for check in checks),
        noise=noise,
        limits=checks,
        tolerances=tolerances,
        alternatives=alternatives_of(around) if around else {},
        held=held,
        more_runs_help=helps,
        advice=advice,
        runs=ended,
        passed=runs.passes,
        row=row,
        evaluations=evaluations,
        notes=(*noise_notes, *_notes(ended, runs, turn, held, evaluations, pending)),
    )


def _noise(
    ended: Runs, runs: Observations, turn: Turn | None, evaluations: int
) -> tuple[float, list[str]]:
    """The objective's. Without repeats it cannot be told from a rough function, so it is then
    assumed only of runs that were made elsewhere, as a laboratory's are."""
    if not turn:
        return 0.0, []
    model = turn.wide.models[0]
    spread = np.sqrt(model.kernel.noise)
    low, high = model.scale.inverse(np.quantile(model.values, 0.25) + np.array([-spread, spread]))
    fitted = float(high / 2 - low / 2)
    consequence = "the design is the run that a model rates best, and its value is an estimate."
    if runs.noise is not None:
        # The repeated runs were the luckiest, so they overstate it, but a few may agree by chance.
        noise = float(np.clip(fitted, runs.noise[0] / _NOISE_FACTOR, runs.noise[0] * _NOISE_FACTOR))
        note = f"The objective is noisy, with a standard deviation near {noise:.2g}. So "
        return (noise, [note + consequence]) if runs.noisy[0] else (0.0, [])
    # A search that has had its say would have repeated a run, had it seen a reason.
    is_untested = evaluations < FEWEST_TO_SUSPECT <= runs.answered.sum()
    if not is_untested or spread < _SCATTER * model.values.std():
        return 0.0, []
    note = "The objective looks noisy or rough, and no run was repeated to tell which. "
    if any(run.outcome.seconds for run in ended.runs):
        return 0.0, [note + "If it is noisy, the best run was partly lucky."]
    return fitted, [f"{note}So {consequence}"]


def _best(runs: Observations, turn: Turn | None, noise: float) -> tuple[int, float]:
    """The design's row, and its cost. Noise decides neither that it passes nor that it is best."""
    rows = turn.trusted if turn and len(turn.trusted) else runs.order[:1]
    costs = runs.y[rows, 0]
    if not turn or not noise or not runs.passes[rows[0]]:
        return int(rows[0]), float(costs[0])
    model, reach = turn.wide.models[0], _CONTENDERS * noise
    means, spreads = model.at(runs.x[rows])
    at = np.where(costs <= costs[0] + reach, means + spreads, np.inf).argmin()
    estimate = model.scale.inverse(means[[at]])[0].clip(costs[at] - reach, costs[at] + reach)
    return int(rows[at]), float(estimate)


def _checks(
    goal: Goal, outputs: dict[str, float], runs: Observations, stopping: set[str]
) -> tuple[LimitCheck, ...]:
    checks, near = [], _ON_LIMIT * runs.sizes
    if runs.noise is not None:
        near = np.maximum(near, _NOISE_FACTOR * runs.noise)
    for side in goal.limits.sides:
        value = outputs[side.output]
        passes = bool(side.margins(np.array(value)) > 0)
        is_near = abs(value - side.threshold) < near[goal.column(side)]
        binds = passes and bool(is_near or str(side) in stopping)
        checks.append(LimitCheck(side.output, side.threshold, side.above, value, passes, binds))
    return tuple(checks)


def _outlook(
    runs: Observations, learner: Learner, turn: Turn | None, row: int, noise: float, own: int
) -> tuple[bool, str]:
    domain, likely = learner.domain, "More runs are likely to help: "
    seen = set(domain.keys(runs.x[runs.eligible]))
    if domain.is_listed and seen.issuperset(domain.keys(domain.pool)) and not noise:
        unless = (
            " If answers are noisy, the best may have been lucky." if runs.noise is None else ""
        )
        return False, f"More runs cannot help: every design has been run.{unless}"
    if not runs.passes[row]:
        return True, "More runs may find a design that passes, unless the limits allow none."
    is_few = runs.answered.sum() < learner.fewest  # Each option of a choice needs a run.
    if is_few or runs.eligible.sum() < _FEW_PER_INPUT * (domain.d + 1):
        return True, likely + "there are still few runs for this many inputs."
    if not turn:
        return False, "More runs are unlikely to help: all have given the same answer."
    if noise:
        return True, "More runs would average out more of the noise, but slowly."
    cost, costs = runs.costs[row] / 2, runs.costs / 2
    size = max(abs(cost), _LEAST_SIZE * (np.quantile(costs[runs.passes], 0.9) - cost))
    recent = max(int(_RECENT * (own or len(runs))), domain.d + 1)
    if costs[:-recent].min() - cost > _WORTH_HAVING * size:
        return True, likely + f"the last {recent:,} runs still improved the design."
    if size and turn.expected_gain(seen) / 2 > _WORTH_HAVING * size:
        return True, likely + "the models expect a better design among those not yet run."
    if turn.wide.models[0].unexplained_afar > _RUGGED:
        return True, (
            f"More runs may help: the last {recent:,} gained little, but the objective is too "
            "rugged for the models to rule out a better region."
        )
    return False, (
        f"More runs are unlikely to help: the last {recent:,} gained under {_WORTH_HAVING:.1%}, "
        "and the models expect no more. They could miss a better region that no run has touched."
    )


def _notes(
    ended: Runs,
    runs: Observations,
    turn: Turn | None,
    held: dict[str, float],
    evaluations: int,
    pending: int,
) -> list[str]:
    notes = []
    if held:
        notes.append(
            f"Inputs with a distribution were held at their medians: {_listed(held)}. "
            "The design may fail at other values of them."
        )
    if others := len(ended) - evaluations:
        elsewhere: Flags = ~runs.eligible
        aside = f" {elsewhere.sum():,} are not at the medians, and only informed the models."
        earlier = f"{others:,} of the {len(ended):,} runs were made for other jobs."
        notes.append(earlier + (aside if elsewhere.any() else ""))
    if failed := ended.failed:
        has_zone = turn and turn.wide.risk.zone.has_zone
        notes.append(
            f"{len(failed):,} of {len(ended):,} runs ({percent(len(failed) / len(ended))}) gave no "
            f"answer. In the first, {failed[0].outcome.failure}."
            + (" They seem to gather in a zone, which the search avoids." if has_zone else "")
        )
    if turn and runs.passes.any() and runs.eligible.sum() < _FEW_PER_INPUT * (runs.x.shape[1] + 1):
        notes.append("With so few runs, how far each input may move is only a rough guess.")
    if runs.has_noisy_limit:
        notes.append(
            "An output with a limit is noisy, so a further run of the design may fail. Designs "
            "that the models expect to pass again were preferred."
        )
    if pending:
        notes.append(f"{pending:,} more runs have no result yet. They count toward the budget.")
    return notes


def _listed(values: dict[str, float]) -> str:
    return ", ".join(f"{name} = {figure(value, 10)}" for name, value in values.items())
