"""A probability of failure in words, for the terminal and the page."""

from rich.console import Console

from landform.labels import first_few
from landform.reliability import Reliability
from landform.reliability.result import FailureMode
from landform.reliability.wording import chance
from landform.report.wording import labelled, plain, settings
from landform.result import percent

_MOST_MODES = 3  # Tuned.
_NEGLIGIBLE = 1e-12  # Distributions end where this much lies beyond.


def overview(found: Reliability) -> list[tuple[str, str]]:
    """What was estimated and from what, as (label, text)."""
    margins = found.limits.margins(found.limits.answers(found.runs))
    failing, passing = (margins <= 0).any(axis=1).sum(), (margins > 0).all(axis=1).sum()
    runs = f"{failing:,} failing, {passing:,} passing"
    if found.crashes:
        runs += f", and {found.crashes:,} without an answer"
    lines = [("Runs", runs)]
    if found.failure_seen:
        index = f"{found.reliability_index:.2f}"
        if found.probability < 0.1:
            index += f", or {odds(found.probability)}"
        lines.append(("Reliability index", index))
    if len(found.by_limit) > 1:
        each = (
            f"{name}: {'negligible' if p < _NEGLIGIBLE else chance(p)}"
            for name, p in found.by_limit.items()
        )
        lines.append(("Each limit", "; ".join(each)))
    if found.crash_share:
        low, high = map(chance, found.crash_interval)
        lines.append(("Crashes", f"{chance(found.crash_share)} (95% interval {low} to {high})"))
    return lines + [("Note", note) for note in found.notes]


def odds(probability: float) -> str:
    return f"1 case in {float(f'{1 / probability:.2g}'):,.0f}"


def case(found: Reliability, mode: FailureMode) -> dict[str, str]:
    """The inputs of the likeliest case of one way to fail, as text."""
    space = found.runs.space
    return space.shown(space.rows("point", mode.point), 4)


def print_reliability(found: Reliability, console: Console | None = None) -> None:
    """The summary, the likeliest failing cases and the inputs' shares."""
    lines = [("Fails when", str(found.limits)), *overview(found)]
    for number, mode in enumerate(found.modes[:_MOST_MODES], 1):
        what = f"{mode.limit}, for {percent(mode.share)} of the failures"
        lines.append((f"Failing case {number}", f"{settings(case(found, mode).items())}\n{what}"))
    if shares := [f"{name} {percent(share)}" for name, share in found.importance.items()]:
        lines.append(("Shares", first_few(shares)))
    (console or Console()).print(plain(found.summary, "bold"), "", labelled(lines))
