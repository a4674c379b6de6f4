"""The errors that landform raises on purpose, and the wording they share."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from difflib import get_close_matches
from numbers import Integral, Real


class LandformError(Exception):
    """Base of every error that landform raises on purpose."""


class InputError(LandformError, ValueError):
    """An argument, file or cell that cannot be used. The message names it and what arrived."""


class RunError(LandformError):
    """The black box, its executor or its journal stopped working. Finished runs are kept."""


class MissingExtraError(LandformError, ImportError):
    """An optional package is not installed."""

    def __init__(self, extra: str) -> None:
        super().__init__(
            f'install the {extra} extra: pip install ".[{extra}]" in landform\'s folder'
        )


def check_choice(argument: str, value: object, choices: tuple[object, ...]) -> None:
    """Refuse a value that is not one of a few fixed choices."""
    if not isinstance(value, str | int) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise InputError(f"{argument} must be one of {listed}: got {value!r}")


def check_count(argument: str, value: object, *, least: int) -> None:
    """Refuse a value that is not a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, int | Integral) or int(value) < least:
        raise InputError(f"{argument} must be a whole number of at least {least}: got {value!r}")


def check_number(
    argument: str, value: object, wanted: str, allows: Callable[[float], bool]
) -> None:
    """Refuse a value that is not a real number in the range that `wanted` describes."""
    with suppress(OverflowError):
        if not isinstance(value, bool) and isinstance(value, float | Real) and allows(float(value)):
            return
    raise InputError(f"{argument} must be a number {wanted}: got {value!r:.200}")


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the closest known name, or nothing when none is close."""
    close = get_close_matches(str(name), list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def printable(text: str) -> str:
    """Text from a user's file, with control characters spelled out so no terminal obeys them."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)
