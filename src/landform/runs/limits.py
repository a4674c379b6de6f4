"""What counts as failing."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Floats, check_flag
from landform.digits import exact
from landform.errors import InputError, check_number
from landform.runs.records import Output, Runs, find_output

_RUNS_TO_SUSPECT_LABELS = 12  # Tuned.


class FailureRule(NamedTuple):
    """A number fails at or below the threshold, or with `above` at or above it."""

    threshold: float = 0.0
    above: bool = False
    output: str = "y"
    verdicts: bool = False  # The black box answers true or false itself, kept as 1 or 0.
    upper: float | None = None  # A second limit, at or above which a number fails too.

    def __str__(self) -> str:
        if self.verdicts:
            return "the answer is true"
        upper = "" if self.upper is None else f" or ≥ {exact(self.upper)}"
        return f"{self.output} {'≥' if self.above else '≤'} {exact(self.threshold)}{upper}"

    @staticmethod
    def of(threshold: Any, above: bool, output: str) -> "FailureRule":
        """`threshold` is a number, or the pair between which a case passes."""
        is_pair = isinstance(threshold, tuple | list) and len(threshold) == 2
        for limit in threshold if is_pair else [threshold]:
            check_number("threshold", limit, "that is finite", math.isfinite)
        check_flag("above", above)
        if not is_pair:
            return FailureRule(float(threshold), bool(above), str(output))
        if above or not threshold[0] < threshold[1]:
            raise InputError(
                f"two thresholds need the lower first, and no `above`: got {threshold}"
            )
        return FailureRule(float(threshold[0]), False, str(output), upper=float(threshold[1]))

    @staticmethod
    def between(low: float | None, high: float | None, output: str) -> "FailureRule":
        """A case passes strictly between the two. None is an open end."""
        if high is None:
            return FailureRule.of(low, False, output)
        return FailureRule.of(high if low is None else (low, high), low is None, output)

    @property
    def sides(self) -> tuple["FailureRule", ...]:
        """The same with one threshold each, so that no margin has a corner."""
        if self.upper is None or self.verdicts:
            return (self,)
        return self._replace(upper=None), FailureRule(self.upper, True, self.output)

    def margins(self, answers: Floats) -> Floats:
        """At or below 0 where it fails. They are halved, so that no difference overflows."""
        if self.verdicts:
            return 1 - 2 * answers
        margins = (answers / 2 - self.threshold / 2) * (-1 if self.above else 1)
        return margins if self.upper is None else np.minimum(margins, self.upper / 2 - answers / 2)

    def may_be_labels(self, answers: Floats) -> bool:
        """Whether these numbers may be labels, of which this rule does not say which one fails."""
        if self.verdicts or 0 < self.threshold < 1 or (self.above and self.threshold == 1):
            return False
        return bool(np.isin(answers[~np.isnan(answers)], (0, 1)).all())

    def check_meaning(self, answers: Floats, *, final: bool) -> None:
        """Refuse numbers that have only been 0 and 1, once that can hardly be chance."""
        enough = final or np.count_nonzero(~np.isnan(answers)) >= _RUNS_TO_SUSPECT_LABELS
        if enough and 0 in answers and 1 in answers and self.may_be_labels(answers):
            raise InputError(
                f"{self.output} has only been 0 or 1, which does not say which of them fails. "
                "Return a bool (a command prints true or false), where true means that it fails. "
                "Or, if 1 fails, give threshold=0.5, above=True (fails_above = 0.5 in a problem "
                "file); if 0 fails, threshold=0.5 (fails_below = 0.5)."
            )


class Limits(NamedTuple):
    """A rule for each of some outputs. A case fails if it breaks any.

    A function's outputs may be unknown until it has answered. A lone rule then has the `position`
    of its output, and gets its name from `named`.

    >>> limits = Limits.of((), {"stress": (None, 250), "gain": (12, 30)})
    >>> [str(side) for side in limits.sides]
    ['stress ≥ 250', 'gain ≤ 12', 'gain ≥ 30']
    >>> (limits.margins(np.array([[100.0, 31.0]])) <= 0).tolist()
    [[False, False, True]]
    """

    rules: tuple[FailureRule, ...]
    position: int | None = None

    def __str__(self) -> str:
        return " or ".join(map(str, self.rules))

    @staticmethod
    def of(
        outputs: Sequence[Output],
        limits: Any = None,
        threshold: Any = None,
        above: bool = False,
        objective: str | int | None = None,
    ) -> "Limits":
        """From a job's arguments. Without `limits` or a `threshold`, they are those that the
        outputs declare; failing that, the output fails at or below 0. `objective` picks one."""
        check_flag("above", above)
        is_short = threshold is not None or above
        if limits is not None and is_short:
            raise InputError("give either limits, or threshold and above")
        if outputs and objective is not None:
            objective = outputs[find_output(outputs, objective)].name
        rules = () if is_short else rules_of(outputs, limits)
        if objective is not None:
            rules = tuple(rule for rule in rules if rule.output == objective)
        if rules:
            return Limits(rules)
        if limits is not None:
            whose = "" if objective is None else f" for {objective!r}"
            raise InputError(f"limits needs a passing range{whose}: got {limits!r:.200}")
        threshold = 0.0 if threshold is None else threshold
        if isinstance(objective, str) or outputs:
            return Limits((FailureRule.of(threshold, above, str(objective or outputs[0].name)),))
        return Limits((FailureRule.of(threshold, above, "y"),), objective or 0)

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(rule.output for rule in self.rules)

    @property
    def needs(self) -> tuple[str, ...] | None:
        """As a `Strategy` names the outputs that it looks at."""
        return self.outputs if self.position is None else None

    @property
    def verdicts(self) -> bool:
        return any(rule.verdicts for rule in self.rules)

    @property
    def sides(self) -> tuple[FailureRule, ...]:
        return tuple(side for rule in self.rules for side in rule.sides)

    def named(self, runs: Runs) -> "Limits":
        """With what these runs show: the output's name, and whether its answers are verdicts."""
        if np.isnan(runs.y).all():
            return self
        rules = self.rules
        if self.position is not None:
            rules = (rules[0]._replace(output=runs.outputs[runs.column(self.position)].name),)
        return Limits(tuple(rule._replace(verdicts=runs.verdicts) for rule in rules))

    def answers(self, runs: Runs) -> Floats:
        """A column for each rule, with NaN where a run has no answer."""
        if np.isnan(runs.y).all():
            return np.full((len(runs), len(self.rules)), np.nan)
        return runs.y[:, [runs.column(name) for name in self.named(runs).outputs]]

    def margins(self, answers: Floats) -> Floats:
        """A column for each of `sides`, which is at or below 0 where that one is broken."""
        columns = [
            side.margins(column)
            for rule, column in zip(self.rules, answers.T, strict=True)
            for side in rule.sides
        ]
        return np.array(columns).reshape(len(columns), len(answers)).T

    def unused(self, outputs: Sequence[Output]) -> tuple[str, ...]:
        """A note, if the first of several outputs was taken for want of a name."""
        if self.position != 0 or len(outputs) < 2:
            return ()
        others = ", ".join(output.name for output in outputs[1:])
        return (f"Only {outputs[0].name} has a limit. To give one to {others}, use limits=.",)

    def check_meaning(self, answers: Floats, *, final: bool) -> None:
        for rule, column in zip(self.rules, answers.T, strict=True):
            rule.check_meaning(column, final=final)


def rules_of(outputs: Sequence[Output], limits: Any) -> tuple[FailureRule, ...]:
    """From `limits`, a passing range by output name; or if that is None, from the outputs."""
    if limits is None:
        limits = {
            each.name: (each.fails_below, each.fails_above) for each in outputs if each.has_limit
        }
    if not isinstance(limits, Mapping) or not all(isinstance(name, str) for name in limits):
        raise InputError(
            f'limits needs ranges by name, as in {{"stress": (None, 250)}}: got {limits!r:.200}'
        )
    if outputs:
        for name in limits:
            find_output(outputs, name)
    return tuple(FailureRule.between(*_ends(name, ends), name) for name, ends in limits.items())


def _ends(name: str, given: Any) -> tuple[float | None, float | None]:
    wanted = f"limits needs (low, high) for {name}, with the lower first and None for an open end"
    if not isinstance(given, tuple | list | np.ndarray) or np.shape(given) != (2,):
        raise InputError(f"{wanted}: got {given!r:.200}")
    low, high = given
    low, high = None if low == -math.inf else low, None if high == math.inf else high
    ends = [end for end in (low, high) if end is not None]
    for end in ends:
        check_number(f"the limit of {name}", end, "that is finite", math.isfinite)
    if not ends or (len(ends) == 2 and not ends[0] < ends[1]):
        raise InputError(f"{wanted}: got {given!r:.200}")
    return low, high


def limit_of(
    outputs: Sequence[Output],
    objective: str | None,
    fails_below: float | None,
    fails_above: float | None,
    limits: Any = None,
) -> dict[str, Any]:
    """The arguments of a job that say what fails, from those of its command."""
    limited = [output for output in outputs if output.has_limit]
    picked = [outputs[find_output(outputs, objective)]] if objective and outputs else []
    output = (picked or limited or outputs or [Output("y")])[0]
    if fails_below is None and fails_above is None:
        if limits is None and len(outputs) > 1 and not output.has_limit:
            raise InputError(
                f"{output.name} has no limit. Add fails_below or fails_above to "
                f"[outputs.{output.name}], or give --fails-below or --fails-above."
            )
        return {"objective": objective, "limits": limits}
    if limits is not None:
        raise InputError("give either --limit, or --fails-below and --fails-above")
    if objective is None and len(limited) > 1:  # The other outputs keep their limits.
        kept = {each.name: (each.fails_below, each.fails_above) for each in limited}
        return {"limits": kept | {output.name: (fails_below, fails_above)}}
    ends = [end for end in (fails_below, fails_above) if end is not None]
    return {
        "objective": output.name if outputs else objective,
        "threshold": tuple(ends) if len(ends) == 2 else ends[0],
        "above": fails_below is None,
    }
