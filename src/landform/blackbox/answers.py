"""From whatever a function returned or raised to an outcome. A failure is never a number."""

import time
import traceback
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from landform.blackbox.records import Outcome
from landform.errors import LandformError
from landform.runs import Floats
from landform.space import labelled

LOG_LENGTH = 2000


class Failure(LandformError):
    """A run that gave no answer. The arguments are the cause and the run's output."""


class Stopped(LandformError):
    """A run that was ended on purpose, and so says nothing about the function."""


def attempt(
    f: Callable[..., Any],
    points: Floats,
    vectorized: bool,
    names: tuple[str, ...],
    _token: str = "",
) -> list[Outcome]:
    """Run one point, or several if `vectorized`. The token keeps Dask from merging equal tasks."""
    started = time.perf_counter()
    try:
        # A copy, since the function may write to its argument.
        answer = f(points.copy() if vectorized else points[0].copy())
        outcomes = [
            _read(each, names) for each in (_rows(answer, len(points)) if vectorized else [answer])
        ]
    except Stopped:
        raise
    except Failure as failure:
        outcomes = [Outcome((), failure.args[0], failure.args[1][-LOG_LENGTH:])] * len(points)
    except (Exception, SystemExit) as error:
        log = "".join(traceback.format_exception(type(error), error, error.__traceback__.tb_next))  # type: ignore[union-attr]
        outcomes = [
            Outcome((), f"it raised {type(error).__name__}: {error}"[:300], log[-LOG_LENGTH:])
        ] * len(points)
    seconds = (time.perf_counter() - started) / len(points)
    return [outcome._replace(seconds=seconds) for outcome in outcomes]


def _rows(answer: Any, count: int) -> list[Any]:
    rows = answer.tolist() if hasattr(answer, "tolist") else answer
    if not isinstance(rows, list | tuple) or len(rows) != count:
        raise Failure(f"it is vectorized, but gave shape {np.shape(rows)} for {count} points", "")
    return list(rows)


def _read(answer: Any, names: tuple[str, ...]) -> Outcome:
    answer = labelled(answer) if len(names) > 1 else answer
    if isinstance(answer, Mapping):
        if not names or not answer.keys() >= set(names):
            wanted = ", ".join(names) or "none are declared"
            return Outcome((), f"its answer has {list(answer)!r:.200}, not the outputs ({wanted})")
        answer = [answer[name] for name in names]
    plain = answer.tolist() if hasattr(answer, "tolist") else answer
    items = list(plain) if isinstance(plain, list | tuple) else [plain]
    values = tuple(item.tolist() if hasattr(item, "tolist") else item for item in items)
    kinds = {
        bool if isinstance(v, bool) else float if isinstance(v, int | float) else None
        for v in values
    }
    if kinds != {float} and (kinds != {bool} or len(values) > 1):
        return Outcome((), f"its answer is neither numbers nor one verdict: {answer!r:.200}")
    if names and len(values) != len(names):
        return Outcome((), f"it gave {len(values)} value(s) for the outputs {', '.join(names)}")
    if not np.isfinite(np.array(values, np.float64)).all():
        return Outcome((), f"its answer is not finite: {answer!r:.200}")
    return Outcome(values if kinds == {bool} else tuple(map(float, values)))
