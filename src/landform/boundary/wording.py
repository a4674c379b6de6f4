"""A map in plain words."""

from typing import TYPE_CHECKING

import numpy as np

from landform.boundary.observations import Observations
from landform.boundary.rule import FailureRule
from landform.runs import Floats

if TYPE_CHECKING:
    from landform.boundary.result import BoundaryMap


def share(value: float) -> str:
    """A share of the box, with enough digits to tell it from none and from all."""
    if 0.999 < value < 1:
        return f"all but {share(1 - value)}"
    return f"{np.format_float_positional(100 * value, 3, fractional=False, trim='-')}%"


def summary(found: "BoundaryMap") -> str:
    answered, count = int(np.isfinite(found.answers).sum()), len(found.regions)
    runs, missed = f"{answered:,} run{'s' * (answered != 1)}", share(found.missed)
    silent, box, caveats = len(found.answers) - answered, "the box", ""
    bounded = found.missed < 0.5
    if silent:
        box = "the part of the box that answers"
        caveats = f" Another {silent:,} gave no answer, and where they gather the map is a guess."
    if not found.observations.has_both_sides:
        side = "passing" if found.volume else "failing"
        if found.observations.votes.dissent:
            caveats += f" Some runs were {side}, but their repeats outvoted them as noise."
        return (
            f"No {side} region was found in {runs} (a case fails where {found.rule}).{caveats} "
            + (
                f"With 95% confidence, at most {missed} of {box} is {side}."
                if bounded
                else "That is too few to rule one out."
            )
        )
    low, high = map(share, found.volume_interval)
    regions = f", in {count} separate regions" if count > 1 else ", in one region" * count
    interval = "" if silent > answered / 10 else f" ({low} to {high})"  # It knows nothing of those.
    fails = f"{share(found.volume).capitalize()} of the box fails{interval}{regions}"
    return f"{fails}, judged from {runs}.{caveats} " + (
        f"A further region of up to {missed} of {box} could have been missed."
        if bounded
        else "Too few runs were spread over the box to rule out further regions."
    )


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
