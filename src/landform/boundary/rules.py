"""Failures as a few plain ranges, found on the map (Friedman and Fisher 1999, without peeling).

A rule grows one input at a time, each with the range or options that best trade precision against
coverage. The next rule is for the failures that the earlier ones leave.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Flags, Floats
from landform.digits import exact
from landform.result import percent
from landform.space import Space

_MOST_INPUTS = 4  # Tuned.
_CUTS = np.linspace(0, 1, 41)  # Tuned. Quantiles of the failing cases.
_FINEST = 0.01  # Tuned. Of their span.
_COVERAGE_WEIGHT = 0.4  # Tuned. β² of the F score, so precision counts for more.
_WORTH_AN_INPUT = 1.03  # Tuned. The gain in that score.
_WORTH_AN_END = 1.01  # Tuned.
_WORTH_A_RULE = 0.05  # Tuned. The share of all failures that a further rule must add.
_FEWEST_POINTS = 20  # Tuned.
_SWEEPS = 2  # Tuned.


class Condition(NamedTuple):
    """An input from `low` to `high`, where None is an open end; or a choice among `options`."""

    input: str
    low: float | None = None
    high: float | None = None
    options: tuple[Any, ...] | None = None

    def holds(self, space: Space, codes: Floats) -> Flags:
        at = space.labels.index(self.input)
        if self.options is not None:
            return np.isin(
                codes[..., at], np.array(list(map(space.choices[at].level, self.options)))
            )
        low, high = (end if end is not None else np.nan for end in (self.low, self.high))
        return np.asarray(~(codes[..., at] < low) & ~(codes[..., at] > high))

    def text(self, *, is_whole: bool) -> str:
        if self.options is not None:
            return f"{self.input} = {' or '.join(map(str, self.options))}"
        low, high = (exact(end) if end is not None else "" for end in (self.low, self.high))
        if low and high:
            return f"{self.input} = {low}" if low == high else f"{self.input} from {low} to {high}"
        if is_whole:
            return f"{self.input} at least {low}" if low else f"{self.input} at most {high}"
        return f"{self.input} over {low}" if low else f"{self.input} under {high}"


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    """Ranges of the inputs within which cases fail, according to the map. Rules may overlap.

    Attributes:
        precision: The share of the cases within the ranges that fail.
        coverage: The share of all failing cases that lie within the ranges.
    """

    space: Space
    conditions: tuple[Condition, ...]
    precision: float
    coverage: float

    def __repr__(self) -> str:
        return f"Rule: {self.text}"

    @property
    def where(self) -> str:
        whole = {self.space.labels[at] for at in self.space.discrete}
        parts = [each.text(is_whole=each.input in whole) for each in self.conditions]
        return ", ".join([*parts[:-2], " and ".join(parts[-2:])]) or "anywhere"

    @property
    def text(self) -> str:
        return (
            f"{self.where}: {percent(self.precision)} fail, and that is "
            f"{percent(self.coverage)} of all failures"
        )

    def contains(self, points: Any) -> Flags:
        """Whether each point, or row of a frame, meets all the conditions."""
        return _meets(self.space, self.conditions, self.space.rows("points", points))[()]

    def to_dict(self) -> dict[str, Any]:
        shares = {"precision": self.precision, "coverage": self.coverage}
        return {"text": self.text, **shares, "conditions": self.conditions}


class Cases(NamedTuple):
    """Codes, each with the share of the space that it stands for, and whether it fails."""

    space: Space
    codes: Floats
    weights: Floats
    fails: Flags


def find_rules(cases: Cases, most: int) -> tuple[Rule, ...]:
    """The best first."""
    rules, left = list[Rule](), cases.fails.copy()
    total = cases.weights @ cases.fails
    # Where most cases fail, "anywhere" would be the best rule unless a pass counted for more.
    cost = max(float(total / (cases.weights @ ~cases.fails + 1e-12)), 1.0)
    while len(rules) < most and cases.weights @ left > _WORTH_A_RULE * total:
        # Failures that are told already count neither for nor against the next rule.
        weights = cases.weights * np.where(cases.fails, left, cost)
        conditions = _best_conditions(cases._replace(weights=weights))
        inside = _meets(cases.space, conditions, cases.codes)
        added = cases.weights[inside & left]
        # A few heavy points of the sample can make up a rule that the map does not have.
        is_solid = added.sum() ** 2 > _FEWEST_POINTS * (added @ added)
        if (rules or not added.sum()) and not (
            conditions and is_solid and added.sum() > _WORTH_A_RULE * total
        ):
            break
        hit = cases.weights @ (inside & cases.fails)
        shares = np.minimum(hit / np.array([cases.weights @ inside, total]), 1.0)
        rules.append(Rule(cases.space, conditions, *shares.tolist()))
        left &= ~inside
    return tuple(
        sorted(rules, key=lambda rule: _COVERAGE_WEIGHT / rule.coverage + 1 / rule.precision)
    )


def _meets(space: Space, conditions: Any, codes: Floats) -> Flags:
    inside = np.ones(codes.shape[:-1], bool)
    for condition in conditions:
        inside &= condition.holds(space, codes)
    return inside


def _best_conditions(cases: Cases) -> tuple[Condition, ...]:
    space, failing = cases.space, cases.weights * cases.fails
    total = failing.sum()

    def best_for(at: int, chosen: dict[int, Condition]) -> tuple[float, Condition]:
        rows = _meets(space, [chosen[each] for each in chosen if each != at], cases.codes)
        best = _best_options if at in space.choices else _best_range
        return best(space, at, cases.codes[rows, at], cases.weights[rows], failing[rows], total)

    chosen: dict[int, Condition] = {}
    score = float(_score(total, cases.weights.sum(), total))
    while len(chosen) < _MOST_INPUTS and (unused := [at for at in space.free if at not in chosen]):
        found = {at: best_for(at, chosen) for at in unused}
        at = max(found, key=lambda each: found[each][0])
        trial, gained = chosen | {at: found[at][1]}, found[at][0]
        for each in [*trial] * _SWEEPS if chosen else ():
            gained, trial[each] = best_for(each, trial)
        if gained < _WORTH_AN_INPUT * score:
            break
        chosen, score = trial, gained
    return tuple(each for each in chosen.values() if each[1:] != (None, None, None))


def _score(hit: Any, covered: Any, total: float) -> Floats:
    return np.asarray(hit / (covered + _COVERAGE_WEIGHT * total))


def _best_range(
    space: Space, at: int, values: Floats, weights: Floats, failing: Floats, total: float
) -> tuple[float, Condition]:
    cuts = _round_cuts(values[failing > 0], failing[failing > 0], is_whole=at in space.discrete)
    lows = np.r_[-np.inf, cuts[cuts > space.low[at]]]
    highs = np.r_[cuts[cuts < space.high[at]], np.inf]
    by_high, by_low = highs.searchsorted(values), lows.searchsorted(values, "right")

    def between(mass: Floats) -> Floats:
        up_to = np.bincount(by_high, mass, len(highs)).cumsum()
        below = np.bincount(by_low, mass, len(lows) + 1).cumsum()
        return np.asarray((up_to - below[:-1, None]).clip(0))

    scores = _score(between(failing), between(weights), total)
    ends = 1 * np.isfinite(lows)[:, None] + np.isfinite(highs)
    row, column = np.unravel_index((scores / _WORTH_AN_END**ends).argmax(), scores.shape)
    low, high = (float(end) if np.isfinite(end) else None for end in (lows[row], highs[column]))
    if at in space.discrete and low == space.high[at]:
        high = low
    elif at in space.discrete and high == space.low[at]:
        low = high
    return float(scores[row, column]), Condition(space.labels[at], low, high)


def _round_cuts(values: Floats, weights: Floats, *, is_whole: bool) -> Floats:
    """Spread over the failing cases, each with no more digits than its neighbours call for."""
    cuts = np.quantile(values, _CUTS, weights=weights, method="inverted_cdf")
    gaps = np.maximum(np.gradient(cuts), _FINEST * np.minimum(np.ptp(cuts), np.abs(cuts)))
    gaps = np.maximum(gaps, 1e-13 * np.abs(cuts) + 1e-300)
    digits = np.ceil(-np.log10(2 * gaps)).astype(int)
    rounded = map(round, cuts.tolist(), (digits.clip(max=0) if is_whole else digits).tolist())
    return np.unique(list(rounded))


def _best_options(
    space: Space, at: int, values: Floats, weights: Floats, failing: Floats, total: float
) -> tuple[float, Condition]:
    labels = space.choices[at].labels
    hits, sizes = (np.bincount(values.astype(np.intp), w, len(labels)) for w in (failing, weights))
    order = np.argsort(-hits / (sizes + 1e-300), kind="stable")
    scores = _score(hits[order].cumsum(), sizes[order].cumsum(), total)
    options = tuple(labels[level] for level in sorted(order[: scores.argmax() + 1]))
    is_all = len(options) == len(labels)
    return float(scores.max()), Condition(space.labels[at], options=None if is_all else options)
