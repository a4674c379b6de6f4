"""The errors that landform raises on purpose, and the wording they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class LandformError(Exception):
    """Base of every error that landform raises on purpose."""


class InputError(LandformError, ValueError):
    """An argument, file or cell that cannot be used. The message names it and what arrived."""


def check_choice(argument: str, value: object, choices: tuple[object, ...]) -> None:
    """Refuse a value that is not one of a few fixed choices."""
    if not isinstance(value, str | int) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise InputError(f"{argument} must be one of {listed}: got {value!r}")


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the closest known name, or nothing when none is close."""
    close = get_close_matches(str(name), list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
