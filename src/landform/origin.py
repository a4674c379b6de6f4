"""Where a result came from, told so that it can be handed on: no folders, and no addresses."""

import functools
import inspect
import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from numbers import Integral, Real
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple, ParamSpec, TypeVar

_LONGEST_ARGUMENT = 200  # Tuned.
_ADDRESS = "ADDRESS"
Arguments = ParamSpec("Arguments")
Found = TypeVar("Found")


class Origin(NamedTuple):
    """The `problem` is a file's or a function's name. Each part is None if it is not known."""

    problem: str | None = None
    call: str | None = None
    seed: str | None = None
    date: datetime | None = None


def recorded(job: Callable[Arguments, Found]) -> Callable[Arguments, Found]:
    """Give a job's result its `origin`. The job's first argument is the problem, and `rng` its
    seed. Where one job calls another, the one that the user called has the last word."""
    signature = inspect.signature(job)

    @functools.wraps(job)
    def recording(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Found:
        found = job(*args, **kwargs)
        given = signature.bind(*args, **kwargs)
        source = next(iter(given.arguments.values()))
        call = call_text(job.__name__, [*signature.parameters], args, kwargs)
        given.apply_defaults()
        seed = seed_text(given.arguments["rng"]) if "rng" in given.arguments else "none"
        return with_origin(found, Origin(name_of(source), call, seed, now()))

    return recording


def with_origin(found: Found, origin: Origin) -> Found:
    """Set it on a result that was just made. It is no field: it is neither compared nor saved."""
    object.__setattr__(found, "origin", origin)
    return found


def loaded(found: Found, path: Any) -> Found:
    """A saved result knows only its file."""
    return with_origin(found, Origin(f"saved as {name_of(path)}"))


def now() -> datetime:
    return datetime.now().astimezone()


def seed_text(rng: Any) -> str | None:
    return str(rng) if isinstance(rng, Integral) else None


def name_of(source: Any) -> str | None:
    """What a file, problem, table or function is called. A `repr` might hold anything."""
    if isinstance(source, str | os.PathLike):
        return PureWindowsPath(source).name  # It knows both separators.
    if isinstance(source, functools.partial):
        return name_of(source.func)
    if not type(source).__module__.startswith(("landform.", "ioh.")):
        if not callable(source):
            return f"the given {type(source).__name__.replace('ndarray', 'array')}"
        name = getattr(source, "__name__", type(source).__name__)
        return "an unnamed function" if name == "<lambda>" else f"the function {name}"
    if known := getattr(source, "origin", Origin()).problem:
        return f"a twin of {known}" if callable(source) else known
    for attribute in ("path", "source", "f", "meta_data", "name"):
        part = getattr(source, attribute, None)
        is_unnamed = isinstance(part, str) and part == "runs"  # As `Runs` are by default.
        if part is not None and not is_unnamed:
            return name_of(part)
    return f"the given {type(source).__name__}"


def call_text(
    name: str, parameters: Sequence[str], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> str:
    """Plain values as they were given, and any other argument by its parameter's name."""
    words = [
        parameter if parameter == "bounds" else _literal(value) or parameter
        for parameter, value in zip(parameters, args, strict=False)
    ]
    words += [f"{key}={_literal(value) or '...'}" for key, value in kwargs.items()]
    return f"{name}({', '.join(words)})"


def _literal(value: Any) -> str | None:
    if value is None or isinstance(value, bool):
        return repr(value)
    if isinstance(value, Real):
        return str(value)
    if isinstance(value, str | os.PathLike):
        return repr(_without_place(os.fspath(value)))
    if not isinstance(value, tuple | list | dict) or len(value) > _LONGEST_ARGUMENT:
        return None
    parts = list(map(_literal, value.values() if isinstance(value, dict) else value))
    if None in parts:
        return None
    if isinstance(value, dict):
        parts = [f"{_literal(key)}: {part}" for key, part in zip(value, parts, strict=True)]
    ends = "{}" if isinstance(value, dict) else "()" if isinstance(value, tuple) else "[]"
    text = f"{ends[0]}{', '.join(map(str, parts))}{ends[1]}"
    return text if len(text) <= _LONGEST_ARGUMENT else None


def command_text(words: Sequence[str]) -> str:
    """A command line without a cluster's address, which may hold a password, or outside folders.

    >>> command_text(["landform", "study", "/home/me/a.toml", "--scheduler", "me:secret@host:1"])
    'landform study a.toml --scheduler ADDRESS'
    """
    shown = []
    for before, word in zip(["", *words], words, strict=False):
        option, value = "", word
        if word.startswith("--") and "=" in word:
            before, _, value = word.partition("=")
            option = f"{before}="
        shown.append(option + (_ADDRESS if before == "--scheduler" else _without_place(value)))
    return shlex.join(shown)


def _without_place(word: str) -> str:
    """A path that leaves the current folder is cut to its file's name."""
    if "://" in word:
        return _ADDRESS
    path = PureWindowsPath(word)
    is_outside = path.root or word.startswith("~") or ".." in PurePosixPath(path.as_posix()).parts
    return (path.name or word) if is_outside else word


def without_secrets(text: str) -> str:
    """A simulator's message, say, without the home folder or the login and query of an address."""
    text = re.sub(r"(?<=://)[^\s/]*@", "", text)
    text = re.sub(r"(://[^\s?]*)\?\S*", r"\1", text)
    home = os.path.expanduser("~")  # noqa: PTH111  (It never raises.)
    return re.sub(rf"(?<![\w/]){re.escape(home)}(?=[/\\])", "~", text) if len(home) > 1 else text
