"""From whatever a function returned or raised to an outcome. A failure is never a number."""

import math
import time
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from landform.errors import LandformError
from landform.plain import SHUFFLED, SQUARE, plain
from landform.runs.records import Outcome

LOG_LENGTH = 2000  # Tuned. Characters.
_MOST_EXTRAS = 200  # Tuned.


class Failure(LandformError):
    """A run that gave no answer. The arguments are the cause and the run's output."""


class Stopped(LandformError):
    """A run that was ended on purpose, and so says nothing about the function."""


def call(f: Callable[..., Any], argument: Any) -> Any:
    return f(**argument) if isinstance(argument, dict) else f(argument)


def attempt(
    f: Callable[..., Any], argument: Any, count: int | None, names: tuple[str, ...]
) -> list[Outcome]:
    """Run one point, or `count` of them in one call. `names` are the outputs, where known."""
    started = time.perf_counter()
    try:
        answer = plain(call(f, argument))
        _check_order(answer, names)
        outcomes = [_read(row, names) for row in (_rows(answer, count) if count else [answer])]
    except Stopped:
        raise
    except (Exception, SystemExit) as error:
        outcomes = [Outcome((), *as_failure(error).args)] * (count or 1)
    seconds = (time.perf_counter() - started) / len(outcomes)
    return [outcome._replace(seconds=seconds) for outcome in outcomes]


def as_failure(error: BaseException) -> Failure:
    """What a function raised, with its traceback but without the frame that caught it."""
    if isinstance(error, Failure):
        return Failure(error.args[0], error.args[1][-LOG_LENGTH:])
    frames = error.__traceback__.tb_next if error.__traceback__ else None
    log = "".join(traceback.format_exception(type(error), error, frames))
    return Failure(f"it raised {type(error).__name__}: {error}"[:300], log[-LOG_LENGTH:])


def _check_order(answer: Any, names: tuple[str, ...]) -> None:
    parts = [answer]
    if isinstance(answer, dict):
        parts = [part for name, part in answer.items() if name in names or not names]
    for part in parts:
        if isinstance(part, str) and part in (SHUFFLED, SQUARE):
            raise Failure(f"its answer is unclear: {part}", "")


def _rows(answer: Any, count: int) -> list[Any]:
    if isinstance(answer, dict):
        columns = {
            name: column
            for name, column in answer.items()
            if isinstance(column, list) and len(column) == count
        }
        if not columns:
            raise Failure(f"it is vectorized, but gave no column of {count} values", "")
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if not isinstance(answer, list) or len(answer) != count:
        raise Failure(f"it is vectorized, but gave shape {np.shape(answer)} for {count} points", "")
    return answer


def _read(answer: Any, names: tuple[str, ...]) -> Outcome:
    if isinstance(answer, list) and len(answer) == 1 and isinstance(answer[0], dict):
        answer = answer[0]
    found, extras = names, {}
    if isinstance(answer, dict):
        # A frame of one row has a list of one value under each name.
        named = {n: v[0] if isinstance(v, list) and len(v) == 1 else v for n, v in answer.items()}
        found = names or _names_in(named)
        if not found or not named.keys() >= set(found):
            wanted = f"the outputs ({', '.join(names)})" if names else "numbers or one verdict"
            return Outcome((), f"its answer has {list(named)!r:.200}, not {wanted}")
        answer = [named[name] for name in found]
        # They are kept too, so that the runs still serve if one is declared later.
        others = [name for name in named if name not in found and _is_number(named[name])]
        extras = {n: named[n] for n in others[:_MOST_EXTRAS] if abs(named[n]) < 1e308}
    values = answer if isinstance(answer, list) else [answer]
    is_verdict = len(values) == 1 and isinstance(values[0], bool)
    if not is_verdict and not (values and all(map(_is_number, values))):
        return Outcome((), f"its answer is neither numbers nor one verdict: {answer!r:.200}")
    if names and len(values) != len(names):
        return Outcome((), f"it gave {len(values)} value(s) for the outputs {', '.join(names)}")
    if not all(map(math.isfinite, values)):
        return Outcome((), f"its answer is not finite: {answer!r:.200}")
    if is_verdict:
        return Outcome(tuple(values), names=found)
    return Outcome(tuple(map(float, [*values, *extras.values()])), names=(*found, *extras))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _names_in(answer: dict[str, Any]) -> tuple[str, ...]:
    """Where no outputs are declared, they are the answer's numbers, or else its verdict."""
    numbers = tuple(name for name, value in answer.items() if _is_number(value))
    return numbers or tuple(name for name, value in answer.items() if isinstance(value, bool))


def in_order(outcome: Outcome, names: tuple[str, ...]) -> Outcome:
    """The outcome of a run that began before the outputs' names were known."""
    if not outcome.values or outcome.names[: len(names)] == names:
        return outcome
    answer = outcome.by_name if outcome.names else list(outcome.values)
    return _read(answer, names)._replace(seconds=outcome.seconds)
