"""Notices parallel runs that mix where no file can be watched, from their answers alone.

A run that reads another's input or output gives that run's answer. If runs overwrite each other at
all, the last to write reads its own data, so two runs at different points end with one answer.
"""

import math
from collections import deque

from landform.runs.records import Outcome

_DIGITS = 4  # Tuned. Answers with fewer, such as verdicts and counts, are often equal by chance.
_SAME = 1e-9  # Threads may round a sum differently.


class Ties:
    """Compares each answer with those of the last runs, which may have overlapped with it."""

    def __init__(self) -> None:
        self._recent: deque[tuple[int, bytes, tuple[float, ...]]] = deque()
        self._width = 0

    def find(self, task: int, point: bytes, outcome: Outcome, width: int) -> int | None:
        """An earlier task with the same answer at another point. `width` tasks run at once."""
        values = outcome.values
        if all(value == float(f"{value:.{_DIGITS - 1}g}") for value in values):
            return None
        tied = [other for other, x, y in self._recent if y == values and x != point]
        self._recent.append((task, point, values))
        self._width = max(self._width, width)
        while len(self._recent) > 2 * self._width:
            self._recent.popleft()
        return tied[-1] if tied else None


def is_same(first: Outcome, again: Outcome) -> bool:
    if len(first.values) != len(again.values):
        return False
    pairs = zip(first.values, again.values, strict=True)
    return all(math.isclose(a, b, rel_tol=_SAME) for a, b in pairs)
