"""A boundary map in words, for the terminal and the page."""

from typing import Any

import numpy as np
from rich.console import Console

from landform.boundary import BoundaryMap, Overlap, Pair, Region
from landform.boundary.wording import share, whole
from landform.report import wording
from landform.report.wording import figure, labelled, plain

_NEARLY_ALL = 0.9  # Tuned.
_MOST_REGIONS = 5  # Tuned.


def overview(found: BoundaryMap) -> list[tuple[str, str]]:
    """What was mapped and from what, as (label, text)."""
    margins = found.observations.y
    runs = (
        f"{len(margins):,}, of which {(margins <= 0).sum():,} fail and {(margins > 0).sum():,} pass"
    )
    return [("Fails where", str(found.rule)), ("Runs", runs)] + [("Note", n) for n in found.notes]


def settings(found: BoundaryMap, x: Any, digits: int = 4) -> str:
    return wording.settings(by_name(found, x).items(), digits)


def by_name(found: BoundaryMap, x: Any) -> dict[str, Any]:
    return found.cube.space.by_name(found.cube.space.rows("x", x))


def extent(found: BoundaryMap, region: Region) -> str:
    """The inputs that confine a region; one that it spans almost wholly is not named."""
    low, high = found.cube.from_user(np.array([region.low, region.high]))
    cube = found.cube
    ends = cube.snap(np.array([np.zeros(cube.d), np.ones(cube.d)]))
    confined = [
        f"{found.inputs[at]} from {figure(region.low[at], 3)} to {figure(region.high[at], 3)}"
        for at in cube.free[cube.numeric & (high - low < _NEARLY_ALL * (ends[1] - ends[0]))]
    ]
    for name, options in region.options.items():
        if len(options) < len(cube.space[name].options):
            confined.append(f"{name} {' or '.join(map(str, options))}")
    return ", ".join(confined) or "the whole range of every input"


def answer(found: BoundaryMap, value: float) -> str:
    return str(bool(value)).lower() if found.rule.verdicts else figure(value, 7)


def print_boundary(
    found: BoundaryMap, change: Overlap | None = None, console: Console | None = None
) -> None:
    """The summary, the largest regions and the closest pair of runs; and any `change`."""
    lines = overview(found)
    for number, region in enumerate(found.regions[:_MOST_REGIONS], 1):
        where = f"{share(region.volume)} of {whole(found.cube)}, spanning {extent(found, region)}"
        lines.append(
            (f"Region {number}", f"{where}\nDeep inside: {settings(found, region.inside)}")
        )
    if found.pairs:
        lines += _pair_lines(found, found.pairs[0])
    if change:
        newly = f"{share(change.only_this)} of {whole(found.cube)} newly fails"
        lines.append(("Change", f"{newly}, and {share(change.only_other)} no longer does"))
    (console or Console()).print(plain(found.summary, "bold"), "", labelled(lines))


def _pair_lines(found: BoundaryMap, pair: Pair) -> list[tuple[str, str]]:
    return [
        (label, f"{settings(found, x, 6)} → {answer(found, value)}")
        for label, x, value in [
            ("Just fails", pair.failing, pair.failing_answer),
            ("Just passes", pair.passing, pair.passing_answer),
        ]
    ]
