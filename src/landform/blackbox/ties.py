"""Notices parallel runs that mix where no file can be watched, from their answers alone.

A run that reads another's input or output gives that run's answer. If runs overwrite each other at
all, the last to write reads its own data, so two runs at different points end with one answer.
"""

from collections import deque

import numpy as np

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


def are_same(first: list[Outcome], again: list[Outcome]) -> bool:
    return all(
        len(one.values) == len(other.values) and np.allclose(one.values, other.values, _SAME, 0)
        for one, other in zip(first, again, strict=True)
    )
