"""A map in plain words."""

from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.boundary.observations import Observations
from landform.boundary.parts import Accuracy, Change
from landform.runs.limits import Limits
from landform.surrogate.crashes import CrashModel
from landform.surrogate.cube import Cube

_FASTEST_GAIN = 0.5  # Tuned. What is left of the error when the runs are doubled.
_SLOWEST_GAIN = 0.9  # Tuned.


class Facts(NamedTuple):
    runs: Observations
    limits: Limits
    volume: float
    interval: tuple[float, float]
    crash_share: float
    regions: int
    missed: float
    rough: Accuracy | None  # Only of a rough map.


def whole(cube: Cube) -> str:
    """What shares are shares of."""
    return "the allowed cases" if cube.space.require else "all cases"


def share(value: float, digits: int = 3) -> str:
    """With enough digits to tell it from none and from all."""
    if 1 - 10.0**-digits < value < 1:
        return f"all but {share(1 - value, digits)}"
    return f"{np.format_float_positional(100 * value, digits, fractional=False, trim='-')}%"


def summary(facts: Facts) -> str:
    runs, everything, (low, high) = facts.runs, whole(facts.runs.cube), facts.interval
    judged = "1 run" if len(runs) == 1 else f"{len(runs):,} runs"
    if not runs.has_both_sides:
        side = "passing" if runs.votes.lead.sum() < 0 else "failing"
        found = f"No {side} region was found in {judged} (a case fails where {facts.limits})."
        if runs.votes.dissent:
            found += f" Some runs were {side}, but their repeats outvoted them as noise."
        if facts.rough:
            return (
                f"This map is rough: too few runs were spread evenly to rule anything out. {found}"
            )
        most = high if side == "failing" else 1 - low
        return f"{found} With 95% confidence, at most {share(most)} of {everything} are {side}."
    fails = (
        f"{share(facts.volume).capitalize()} of {everything} fail ({share(low)} to {share(high)})"
    )
    if facts.regions:
        fails += (
            f", in {facts.regions} separate regions" if facts.regions > 1 else ", in one region"
        )
    parts = [f"{fails}, judged from {judged}."]
    if facts.crash_share:
        parts.append(f"That includes {share(facts.crash_share)} in which a run gives no answer.")
    if facts.missed < 0.5:
        parts.append(f"A further region of up to {share(facts.missed, 2)} could have been missed.")
    else:
        parts.append("Too few runs were spread evenly to rule out further regions.")
    return " ".join([_rough(facts, facts.rough), *parts] if facts.rough else parts)


def _rough(facts: Facts, accuracy: Accuracy) -> str:
    error = min(accuracy.false_fails + accuracy.false_passes, 1.0)
    warning = (
        f"This map is rough: it is probably wrong on {share(error, 2)} of "
        f"{whole(facts.runs.cube)}, so do not rely on where it puts the failures."
    )
    gain = max(error / accuracy.halfway, _FASTEST_GAIN) if accuracy.halfway else 1.0
    if gain > _SLOWEST_GAIN:
        return (
            f"{warning} The later half of the runs hardly sharpened it, so a budget of "
            f"{4 * len(facts.runs):,} or more is needed to buy much."
        )
    return (
        f"{warning} At its pace so far, a budget of {4 * len(facts.runs):,} would cut that to "
        f"about {share(error * gain**2, 1)}."
    )


def change(found: Change, cube: Cube) -> str:
    parts = []
    if found.newly_fails:
        parts.append(f"{share(found.newly_fails, 2)} of {whole(cube)} newly fail")
    if found.no_longer_fails:
        parts.append(f"{share(found.no_longer_fails, 2)} of {whole(cube)} no longer fail")
    if parts:
        return f"{', and '.join(parts).capitalize()}."
    hidden = min(max(found.newly_by_error, found.no_longer_by_error), 1.0)
    return f"No change beyond the two maps' own error, which could hide up to {share(hidden, 2)}."


def notes(
    runs: Observations, limits: Limits, answers: Floats, crashes: CrashModel, earlier: int
) -> tuple[str, ...]:
    """What a reader should know before trusting the map."""
    found, stray = [], int((runs.crashed & ~crashes.contains(runs.x)).sum())
    if 0 < earlier < len(runs):
        found.append(f"{earlier:,} of the {len(runs):,} runs were made for other jobs.")
    if stray:
        meaning = "They strike anywhere, so they make no zone and are left out."
        if crashes.unexplained:
            meaning = "That is too few to tell a zone from bad luck; the interval allows for one."
        outside = ", outside the zone where all do" if crashes.has_zone else ""
        found.append(f"{stray:,} of {len(runs):,} runs gave no answer{outside}. {meaning}")
    if dissent := runs.votes.dissent:
        found.append(f"Repeated runs disagreed {dissent:,} time(s), so the answers count as noisy.")
    for rule, column in zip(limits.rules, answers.T, strict=True):
        if rule.may_be_labels(column):
            found.append(
                f"{rule.output} was {np.nanmax(column):g} in every run. If that is a label and not "
                "a margin, return true or false instead."
            )
    return tuple(found)
