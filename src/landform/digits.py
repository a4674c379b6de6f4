"""How many digits a number is shown with, in summaries, the terminal, pages and plots."""

import math
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Any

_ALL = 17  # They tell any two floats apart.
_ROUNDING = 0.01  # The most that rounding may move a value, as a share of its gap to the next.
_OF_A_RANGE = 3  # The digits that are left for a value's place within its range.


def figure(value: Any, digits: int = 4) -> str:
    """A number for reading, in plain digits up to a billion. An integer or an option is whole."""
    if isinstance(value, str | int):
        return str(value)
    if value is None or math.isnan(value):
        return "undefined"
    # Where nearly all digits are needed, an exponent would only make it longer.
    if 10**digits <= abs(value) < min(10 ** max(digits + 3, 9), 10**_ALL):
        return f"{value:.0f}"
    # The last two of a float's digits can be residue, as in 0.10000000000000001.
    if digits > _ALL - 2 and float(short := f"{value:.{_ALL - 2}g}") == value:
        return short
    return f"{value:.{digits}g}"


def exact(value: float) -> str:
    """A number that the user gave, such as a limit or a bound, with all of its digits.

    >>> exact(0.1 + 0.2), exact(1e12 + 1), exact(1e12)
    ('0.3', '1000000000001', '1e+12')
    """
    whole = f"{value:.{_ALL - 2}g}"
    return short if float(short := f"{value:.10g}") == float(whole) else whole


def figures(values: Iterable[Any], least: int = 4) -> list[str]:
    """Values that are read together, with enough digits to tell them apart.

    >>> figures([2.4e9, 2.40001e9]), figures([1 / 3, 2 / 3])
    (['2.4e+09', '2.40001e+09'], ['0.3333', '0.6667'])
    """
    values = list(values)
    numbers = sorted({float(v) for v in values if isinstance(v, float) and math.isfinite(v)})
    gaps = [math.inf, *(high - low for low, high in pairwise(numbers)), math.inf]
    allowed = [_ROUNDING * min(sides) for sides in pairwise(gaps)]

    def is_enough(digits: int) -> bool:
        errors = (abs(float(figure(number, digits)) - number) for number in numbers)
        return all(error <= most for error, most in zip(errors, allowed, strict=False))

    digits = next(filter(is_enough, range(least, _ALL)), _ALL)
    return [figure(value, digits) for value in values]


def span(low: float, high: float, least: int = 4) -> str:
    """A range as "low to high"."""
    return " to ".join(figures([low, high], least))


def beside(value: float, others: Iterable[float], least: int = 4) -> str:
    """A value with enough digits to show on which side of each of the `others` it lies."""
    nearest = min(others, key=lambda other: abs(other - value), default=value)
    return figures([value, float(nearest)], least)[0]


def within(value: Any, width: float, least: int = 4) -> str:
    """A value with enough digits to place it in a range of this width.

    >>> within(1e12 + 345_678, 1e6), within(0.345678, 1)
    ('1000000345678', '0.3457')
    """
    if not isinstance(value, float) or not 0 < width < abs(value) < math.inf:
        return figure(value, least)
    shared = math.floor(math.log10(abs(value)) - math.log10(width)) + 1
    return figure(value, min(max(least, shared + _OF_A_RANGE), _ALL))


def among(value: float, values: Collection[float], limits: Iterable[float] = ()) -> str:
    """One of an output's `values`, told from the rest of their range and from its `limits`."""
    width = float(max(values)) - float(min(values))
    return max(within(value, width, 6), beside(value, limits, 6), key=len)
