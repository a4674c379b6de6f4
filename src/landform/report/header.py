"""What the top of every page says: the problem, and how the result was made."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from landform import __version__
from landform.digits import exact, span
from landform.origin import Origin, command_text, now
from landform.space import Space
from landform.space.inputs import Distributed

_UNKNOWN = "not recorded"
_MOST_EXACT = 9  # Tuned. A bound with more characters was seen in a table, and not typed.


class Subject(NamedTuple):
    """What a page is about: each input's range by name, and its objective and limits in words."""

    ranges: dict[str, str]
    objective: str = ""
    limits: str = ""
    require: tuple[str, ...] = ()


def direction(objective: str, maximize: bool) -> str:
    return f"{objective} ({'higher' if maximize else 'lower'} is better)"


def subject_of(space: Space, objective: str = "", limits: object = None) -> Subject:
    joined = [f"{a} and {b} correlate by {exact(r)}" for (a, b), r in space.correlation.items()]
    return Subject(ranges_of(space), objective, str(limits or ""), (*space.require, *joined))


def ranges_of(space: Space) -> dict[str, str]:
    return {name: _range(space, at) for at, name in enumerate(space.labels)}


def _range(space: Space, at: int) -> str:
    low, high = float(space.low[at]), float(space.high[at])
    if at in space.choices:
        return " or ".join(map(str, space.choices[at].labels))
    if at in space.distributed:
        return _distribution(space.distributed[at])
    if low == high:
        return f"fixed at {exact(low)}"
    ends = f"{exact(low)} to {exact(high)}"
    if at not in space.whole and max(len(exact(low)), len(exact(high))) > _MOST_EXACT:
        ends = span(low, high, 6)
    return (
        ends
        + (", whole" if at in space.whole else "")
        + (", log scale" if at in space.logs else "")
    )


def _distribution(kind: Distributed) -> str:
    family = getattr(getattr(kind.law, "dist", None), "name", None)
    low, high = kind.quantile(np.array([0.025, 0.975])).tolist()
    name = {"norm": "normal", "lognorm": "lognormal", "gumbel_r": "Gumbel"}.get(str(family), family)
    return f"{name or 'random'}, 95% from {span(low, high)}"


def facts(origin: Origin, command: Sequence[str] | None) -> dict[str, str]:
    """Nothing is guessed: what the result does not know is said to be unknown."""
    date = f"{origin.date or now():%Y-%m-%d %H:%M %z}"
    return {
        "problem": origin.problem or _UNKNOWN,
        "command": command_text(command) if command else origin.call or _UNKNOWN,
        "date": date if origin.date else f"{date} (of this page)",
        "seed": origin.seed or _UNKNOWN,
        "version": f"landform {__version__}",
    }
