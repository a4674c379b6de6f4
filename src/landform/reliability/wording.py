"""A probability of failure in plain words."""

from landform.reliability.assessment import Assessment
from landform.reliability.integration import Estimate

_EXTRAPOLATED = 0.05  # Tuned. The share of the failures in a zone of crashes that gets a note.
_SMALLEST_TRUSTED = 1e-9  # Tuned. Distributions end where 1e-12 lies beyond.


def chance(value: float) -> str:
    """With three digits, and never 1 for what is less."""
    if value < 0.01:
        return f"{value:.2e}".replace("e-0", "e-") if value else "0"
    return "over 0.999" if 0.9995 <= value < 1 else f"{value:.3g}"


def summary(found: Assessment, crash: Estimate, shortfall: str | None) -> str:
    """`shortfall` says why it has not converged."""
    (value, low, high), seen = found.estimate, found.seen
    runs = "1 run" if len(seen.u) == 1 else f"{len(seen.u):,} runs"
    if not seen.fails.any():
        text = f"No failure was found in {runs}. The probability is at most {chance(high)}."
    else:
        ends = f"95% interval {chance(low)} to {chance(high)}"
        text = f"The probability of failure is {chance(value)} ({ends}), from {runs}."
        if shortfall:
            text = f"Not converged: {shortfall}. {text}"
    if found.crashes.zone:
        text += (
            f" There is also a zone where runs crash, with a probability of {chance(crash.value)} "
            f"(95% interval {chance(crash.low)} to {chance(crash.high)})."
        )
    return text


def notes(found: Assessment, in_zone: float, *, is_stopped: bool) -> list[str]:
    """`in_zone` is the share of the failures that lie where runs crash."""
    seen, crashes, lines = found.seen, found.crashes, []
    if not is_stopped:
        lines.append("More runs would improve the estimate: raise the budget, or ask for more.")
    if not seen.fails.any() and found.failure:
        lines.append(
            "The bound comes from a model of the margins and from runs at extreme inputs. A "
            "small pocket of failure between the runs could have been missed."
        )
    elif not found.failure and seen.uniform.any():
        lines.append(
            "The answers show no trend, so the interval counts only the "
            f"{seen.uniform.sum():,} runs that were drawn from the distributions."
        )
    elif found.failure and found.estimate.value < _SMALLEST_TRUSTED:
        lines.append("Below 1e-9 the estimate is too low, as distributions are cut off at 1e-12.")
    if seen.limits.verdicts:
        lines.append(
            "A number that shrinks towards failure takes far fewer runs than true or false."
        )
    if seen.crashed.any():
        lines.append(f"{seen.crashed.sum():,} run(s) gave no answer. None counts as passing.")
    if crashes.flaky:
        lines.append(
            f"{crashes.flaky:,} of those answered when run again, so they count as random and are "
            "left out."
        )
    if in_zone > _EXTRAPOLATED:
        lines.append(
            f"{in_zone:.0%} of the failures lie where runs crash, so they are extrapolated."
        )
    return lines
