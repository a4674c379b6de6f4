"""From an assessment of the runs to the result that a user gets."""

import numpy as np

from landform.ranking.result import Sensitivity, by_name
from landform.reliability import wording
from landform.reliability.assessment import Assessment, Assessor
from landform.reliability.explanation import Mode, failing_cases, find_modes, input_shares
from landform.reliability.integration import Estimate, chances_of
from landform.reliability.result import FailureMode, Reliability, Step
from landform.reliability.search import first_size
from landform.runs.records import Runs
from landform.surrogate.coverage import missed_volume

_REDONE_STEPS = 8  # Tuned. How many earlier estimates a resumed job works out again.
_METHOD = "Sobol's total indices of pass against fail, on the model"


def conclude(
    assessor: Assessor,
    found: Assessment,
    runs: Runs,
    evaluations: int,
    *,
    shortfall: str | None,
    is_stopped: bool,
) -> Reliability:
    normal, seen, estimate = assessor.normal, found.seen, found.estimate
    space, generator = normal.space, np.random.default_rng(assessor.seed)
    names, sides = tuple(space.labels[at] for at in normal.free), list(map(str, seen.limits.sides))
    modes, importance, by_limit, in_zone = list[Mode](), {}, {}, 0.0
    sensitivity = Sensitivity(_METHOD, reason="It takes runs that fail and runs that pass.")
    if found.failure and seen.fails.any() and found.failure.sample.failing.any():
        sample = found.failure.sample
        cases = failing_cases(sample, generator)
        modes = find_modes(found.models, normal, *cases)
        shares = input_shares(found.models, normal, cases, estimate.value, generator)
        importance = dict(sorted(by_name(names, shares.importance).items(), key=lambda x: -x[1]))
        # Ties, as of two inputs that a rare failure both needs, go by importance.
        total = by_name(names, shares.total)
        total = {name: total[name] for name in importance}
        sensitivity = Sensitivity(_METHOD, total, evaluations=evaluations)
        by_limit = dict(by_name(tuple(sides), (sample.chances > 0.5) @ sample.weights))
        in_zone = float((chances_of([found.crashes.zone], normal.views(cases[0])) > 0.5).mean())
    zone = assessor.integral((found.crashes.zone,), len(seen.u), precise=True)
    crash = zone.estimate if zone else Estimate(0.0, 0.0, 0.0)
    upper = max(estimate.high, crash.high, found.either.estimate.high if found.either else 0.0)
    if zone and not seen.fails.any():
        upper = max(upper, min(estimate.high + crash.high, 1.0))
    # Nothing in the margins leads to a crash zone, so only random runs can rule one out.
    missed = missed_volume(int(seen.uniform.sum()))
    codes = normal.to_codes(np.reshape([mode.u for mode in modes], (-1, normal.d)))
    return Reliability(
        summary=wording.summary(found, crash, shortfall),
        probability=estimate.value,
        interval=(estimate.low, estimate.high),
        converged=not shortfall,
        failure_seen=bool(seen.fails.any()),
        evaluations=evaluations,
        design_points=space.decode(codes),
        modes=tuple(
            FailureMode(space.by_name(x), sides[side], distance, share)
            for x, (_, side, distance, share) in zip(codes, modes, strict=True)
        ),
        importance=importance,
        sensitivity=sensitivity,
        by_limit=by_limit,
        crash_share=crash.value,
        crash_interval=(crash.low, crash.high),
        missed=missed,
        upper_bound=upper,
        history=_history(assessor, found),
        limits=seen.limits,
        tolerance=assessor.tolerance,
        runs=runs,
        notes=tuple(wording.notes(found, in_zone, is_stopped=is_stopped)),
    )


def _history(assessor: Assessor, found: Assessment) -> tuple[Step, ...]:
    """Every estimate that was made, and a few for the runs that came before those."""
    fewest, known = first_size(assessor.normal.d), min(assessor.estimates)
    if known > fewest:
        for count in np.geomspace(fewest, known, _REDONE_STEPS, endpoint=False).round():
            if count not in assessor.estimates:
                assessor.assess(found.seen.first(int(count)))
    return tuple(Step(count, *each) for count, each in sorted(assessor.estimates.items()))
