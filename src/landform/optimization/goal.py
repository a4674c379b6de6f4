"""What is optimized, in which direction, and within which limits."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Floats, check_flag
from landform.errors import InputError
from landform.runs.limits import FailureRule, Limits, rules_of
from landform.runs.records import Output, find_output


class Goal(NamedTuple):
    objective: str
    maximize: bool
    limits: Limits

    @staticmethod
    def of(
        outputs: Sequence[Output], objective: str | int | None, maximize: bool | None, limits: Any
    ) -> "Goal":
        """What is not given comes from the outputs: their limits, the first that is to be maximized
        or has no limit, and its direction."""
        rules = rules_of(outputs, limits)
        if objective is None:
            limited = {rule.output for rule in rules}
            free = [each.name for each in outputs if each.maximize or each.name not in limited]
            objective = free[0] if free else 0
        output = outputs[find_output(outputs, objective)]
        return Goal(
            output.name, bool(output.maximize if maximize is None else maximize), Limits(rules)
        )

    @property
    def outputs(self) -> tuple[str, ...]:
        """Those that are modelled, with the objective first."""
        return tuple(dict.fromkeys([self.objective, *self.limits.outputs]))

    @property
    def signs(self) -> Floats:
        """They turn each of `outputs` so that high is bad."""
        floors = {r.output for r in self.limits.rules if not r.above and r.upper is None}
        turned = [self.maximize, *(name in floors for name in self.outputs[1:])]
        return np.where(turned, -1.0, 1.0)

    @property
    def ranges(self) -> Floats:
        """A row for each of the turned outputs, with the ends between which it passes."""
        ends = np.tile([-np.inf, np.inf], (len(self.outputs), 1))
        for side in self.limits.sides:
            ends[self.column(side), int(side.above)] = side.threshold
        return np.sort(ends * self.signs[:, None], axis=1)

    def column(self, rule: FailureRule) -> int:
        return self.outputs.index(rule.output)


def check_goal(objective: Any, maximize: Any, limits: Any) -> None:
    """What can be checked before the outputs' names are known."""
    if isinstance(objective, bool) or not isinstance(objective, str | int | None):
        raise InputError(f"objective needs one output's name or position: got {objective!r:.200}")
    if maximize is not None:
        check_flag("maximize", maximize)
    rules_of((), limits)
