"""What a catalogue entry is made of: features, options and the group that holds them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import check_flag
from landform.ela.sample import Values
from landform.errors import InputError, check_choice, check_count, check_number

Check = Callable[[str, Any], Any]
"""Takes an option's name and value; returns the value in a standard, hashable form."""


@dataclass(frozen=True)
class Feature:
    name: str  # Within its group.
    meaning: str
    gradients: str | None = None  # "xy", "x", "y" or "" with a Torch form; None without one.
    on_request: bool = False


@dataclass(frozen=True)
class Option:
    default: Any
    meaning: str
    check: Check


class SharedOptions(NamedTuple):
    """Options that several groups take, and that callers may set for all of them at once."""

    name: str
    options: Mapping[str, Option]


@dataclass(frozen=True)
class Group:
    """`compute(sample, wanted, **options)` yields at least the wanted names; its docstring is the
    group's definition. `features` is a function of the options where the names depend on them.

    A group that runs the function has a `cost(n, d, **options)`: the most runs that it makes.
    """

    name: str
    compute: Callable[..., Values]
    features: tuple[Feature, ...] | Callable[[Mapping[str, Any]], tuple[Feature, ...]]
    options: Mapping[str, Option] = field(default_factory=dict)
    default: bool = True
    shared: SharedOptions | None = None
    cost: Callable[..., int] | None = None

    @property
    def all_options(self) -> Mapping[str, Option]:
        return {**(self.shared.options if self.shared else {}), **self.options}

    def listed(self, options: Mapping[str, Any]) -> tuple[Feature, ...]:
        return self.features(options) if callable(self.features) else self.features


def one_of(*choices: object) -> Check:
    def check(name: str, value: Any) -> Any:
        check_choice(name, value, choices)
        return value

    return check


def flag(name: str, value: Any) -> bool:
    check_flag(name, value)
    return bool(value)


def whole_number(least: int, most: float = math.inf) -> Check:
    def check(name: str, value: Any) -> int:
        check_count(name, value, least=least)
        if value > most:
            raise InputError(f"{name} must be at most {most:,}: got {value!r}")
        return int(value)

    return check


def number(wanted: str, allows: Callable[[float], bool]) -> Check:
    def check(name: str, value: Any) -> float:
        check_number(name, value, wanted, allows)
        return float(value)

    return check


def one_or_more(check_each: Check) -> Check:
    """For a set of values whose order and container do not matter."""

    def check(name: str, value: Any) -> tuple[Any, ...]:
        items = list(value) if np.iterable(value) and not isinstance(value, str) else [value]
        if not items:
            raise InputError(f"{name} needs at least one value: got {value!r}")
        return tuple(sorted({check_each(f"each of {name}", item) for item in items}))

    return check


def optional(check_given: Check) -> Check:
    return lambda name, value: None if value is None else check_given(name, value)


def percent(quantile: float) -> str:
    """A quantile as it appears in a feature's name: 0.05 is "05"."""
    return f"{100 * quantile:02g}"


SHARE = number("above 0 and at most 1", lambda value: 0 < value <= 1)
MINKOWSKI_P = Option(
    2.0,
    "The metric: 1 is Manhattan, 2 Euclidean, `math.inf` the largest difference on any input.",
    # Higher powers of short distances would underflow.
    number("from 1 to 16, or math.inf", lambda value: 1 <= value <= 16 or value == math.inf),
)
