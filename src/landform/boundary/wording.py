"""A map in plain words."""

import numpy as np

from landform.arrays import Floats
from landform.boundary.observations import Observations
from landform.runs.limits import FailureRule
from landform.surrogate.cube import Cube


def whole(cube: Cube) -> str:
    """What shares are shares of."""
    space = cube.space
    if space.require:
        return "the allowed cases"
    return "all cases" if space.kinds or space.correlation else "the box"


def share(value: float) -> str:
    """A share of the box, with enough digits to tell it from none and from all."""
    if 0.999 < value < 1:
        return f"all but {share(1 - value)}"
    return f"{np.format_float_positional(100 * value, 3, fractional=False, trim='-')}%"


def summary(
    runs: Observations,
    rule: FailureRule,
    volume: float,
    interval: tuple[float, float],
    regions: int,
    missed: float,
) -> str:
    answered, everything = int(np.isfinite(runs.y).sum()), whole(runs.cube)
    judged = "1 run" if answered == 1 else f"{answered:,} runs"
    silent, searched, caveats = len(runs) - answered, everything, ""
    if silent:
        searched = f"the part of {everything} that answers"
        caveats = f" Another {silent:,} gave no answer, and where they gather the map is a guess."
    if not runs.has_both_sides:
        side = "passing" if volume else "failing"
        if runs.votes.dissent:
            caveats += f" Some runs were {side}, but their repeats outvoted them as noise."
        bound = "That is too few to rule one out."
        if missed < 0.5:
            bound = f"With 95% confidence, at most {share(missed)} of {searched} is {side}."
        return (
            f"No {side} region was found in {judged} (a case fails where {rule}).{caveats} {bound}"
        )
    verb = "fails" if everything == "the box" else "fail"
    fails = f"{share(volume).capitalize()} of {everything} {verb}"
    if silent <= answered / 10:  # The interval knows nothing of those.
        fails += f" ({share(interval[0])} to {share(interval[1])})"
    if regions:
        fails += f", in {regions} separate regions" if regions > 1 else ", in one region"
    bound = "Too few runs were spread over the box to rule out further regions."
    if missed < 0.5:
        bound = f"A further region of up to {share(missed)} of {searched} could have been missed."
    return f"{fails}, judged from {judged}.{caveats} {bound}"


def notes(runs: Observations, rule: FailureRule, answers: Floats, earlier: int) -> tuple[str, ...]:
    """What a reader should know before trusting the map."""
    silent, votes = int(np.isnan(answers).sum()), runs.votes
    found = {
        f"{earlier:,} earlier runs were used too.": earlier,
        f"{silent:,} of {len(runs):,} runs gave no answer and were left out. Where such runs "
        "gather, the map is a guess.": silent,
        f"Repeated runs disagreed {votes.dissent:,} time(s), so the answers were treated as "
        "noisy.": votes.dissent,
        f"{rule.output} was {np.nanmax(answers):g} in every run. If that is a label and not a "
        "margin, return true or false instead.": rule.may_be_labels(answers),
    }
    return tuple(text for text, applies in found.items() if applies)
