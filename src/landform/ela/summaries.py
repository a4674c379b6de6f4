"""For groups without a Torch form, which measure one objective at a time and summarise lists."""

from __future__ import annotations  # Otherwise each call builds those of its inner functions.

import math
from collections.abc import Callable, Collection, Mapping

import numpy as np

from landform.arrays import Floats
from landform.ela.entries import Feature
from landform.ela.numerics.statistics import Moments
from landform.ela.sample import Sample, Value, Values

Found = Mapping[str, float | str]
"""Values by name. Text in place of a value is the reason why it is undefined."""
FIVE = ("min", "mean", "median", "max", "sd")
_QUANTILES = {"min": 0, "lq": 0.25, "med": 0.5, "median": 0.5, "uq": 0.75, "max": 1}
_WORDS = {
    "min": "Minimum",
    "lq": "Lower quartile",
    "mean": "Mean",
    "avg": "Mean",
    "med": "Median",
    "median": "Median",
    "uq": "Upper quartile",
    "max": "Maximum",
    "sd": "Standard deviation",
    "std": "Standard deviation",
    "sum": "Sum",
}


class UndefinedError(Exception):
    """Raised inside a measurement when none of its features has a value; says why."""


def each_objective(
    sample: Sample, wanted: Collection[str], measure: Callable[[int], Found]
) -> Values:
    """The wanted values of `measure(objective)`."""
    columns = np.zeros((len(wanted), sample.m))
    causes: dict[str, dict[str, list[int]]] = {}
    for objective in range(sample.m):
        try:
            found = measure(objective)
        except UndefinedError as error:
            found = dict.fromkeys(wanted, str(error))
        for row, name in enumerate(wanted):
            value = found[name]
            if isinstance(value, str) or not math.isfinite(value):
                reason = value if isinstance(value, str) else "it is too large for a float"
                causes.setdefault(name, {}).setdefault(reason, []).append(objective)
            else:
                columns[row, objective] = value
    for row, name in enumerate(wanted):
        lacking = causes.get(name, {}).items()
        flags = [(np.bincount(which, minlength=sample.m) > 0, why) for why, which in lacking]
        yield Value(name, columns[row], tuple(flags))


def summarise(
    pattern: str, values: Floats, statistics: Collection[str], item: str
) -> dict[str, float | str]:
    """Statistics of values, one per `item`. `pattern` makes their names, as in "diffs.{}"."""
    count = len(values)
    if not count:
        return {pattern.format(name): f"there is no {item}" for name in statistics}
    moments = Moments(values[None, :])
    ordered = values if _QUANTILES.keys().isdisjoint(statistics) else np.sort(values)

    def statistic(name: str) -> float | str:
        if name in _QUANTILES:
            place = (count - 1) * _QUANTILES[name]
            below, above = float(ordered[math.floor(place)]), float(ordered[math.ceil(place)])
            return below + (above - below) * (place % 1)
        if name in ("sd", "std"):
            return moments.sd.item() if count > 1 else f"there is only one {item}"
        return float(moments.mean[0]) * (count if name == "sum" else 1)

    return {pattern.format(name): statistic(name) for name in statistics}


def summary_features(pattern: str, statistics: Collection[str], what: str) -> tuple[Feature, ...]:
    """The catalogue's entries for what `summarise` gives."""
    return tuple(Feature(pattern.format(name), f"{_WORDS[name]} of {what}.") for name in statistics)


def ratio(top: float, bottom: float, reason: str) -> float | str:
    return top / bottom if bottom else reason
