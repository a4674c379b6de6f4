"""What a journal must recognise its problem by: the contents of files, and a function's code."""

import ast
import dis
import hashlib
import inspect
import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np


def digests(paths: Iterable[Path], folder: Path) -> dict[str, str]:
    """By names that stay the same when the problem's folder is moved."""
    found = {}
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            name = (
                Path(os.path.relpath(path, folder)).as_posix()
                if path.is_relative_to(folder)
                else path.name
            )
            found[f"the file {name}"] = hashlib.file_digest(file, "sha256").hexdigest()
    return found


def module_files(name: str, folders: Iterable[Path]) -> list[Path]:
    """The files that importing a dotted name runs, from the first folder that has them."""
    parts = name.split(".")
    for folder in folders:
        stems = [folder.joinpath(*parts[: depth + 1]) for depth in range(len(parts))]
        files = [
            f for stem in stems for f in (stem / "__init__.py", Path(f"{stem}.py")) if f.is_file()
        ]
        if files:
            return files
    return []


def with_imports(scripts: list[Path], folder: Path) -> list[Path]:
    """The scripts, and the user's own Python files that they import, directly or not."""
    found = list(dict.fromkeys(scripts))
    for path in found:
        for name, level in _imports(path) if path.suffix == ".py" else ():
            places = path.parents[level - 1 : level] if level else [path.parent, folder]
            if level or path.is_relative_to(folder) or path in scripts:
                found += [file for file in module_files(name, places) if file not in found]
    return found


def _imports(path: Path) -> Iterator[tuple[str, int]]:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        return  # Its first run will show the error.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            yield from ((prefix + alias.name, node.level) for alias in node.names)


def of_callable(f: Any) -> str:
    """A digest of the code of f and of the functions of its module that it calls, and of the
    numbers, strings, tuples and arrays that they are bound to. Counters do not count."""
    return hashlib.sha256(repr(_describe(f, set())).encode()).hexdigest()


def _describe(value: Any, seen: set[int]) -> Any:
    if isinstance(value, bool | int | float | str | bytes | np.generic | None):
        return repr(value)
    if isinstance(value, np.ndarray):
        return value.shape, hashlib.sha256(
            value.tobytes()
        ).hexdigest() if value.dtype.kind != "O" else None
    if isinstance(value, tuple):
        return [_describe(item, seen) for item in value]
    if not callable(value) or id(value) in seen:
        return None  # A list, file or other object may be a log of the calls.
    seen.add(id(value))
    if isinstance(value, partial):
        return _describe((value.func, value.args, tuple(sorted(value.keywords.items()))), seen)
    if isinstance(value, FunctionType):
        return _describe_function(value, seen)
    method = value.__func__ if isinstance(value, MethodType) else type(value).__call__
    owner = value.__self__ if isinstance(value, MethodType) else value
    if not isinstance(method, FunctionType):
        return getattr(value, "__name__", type(value).__name__)
    fixed = {
        k: v
        for k, v in getattr(owner, "__dict__", {}).items()
        if k not in _assigned(method.__code__)
    }
    return _describe((method, tuple(sorted(fixed.items()))), seen)


def _describe_function(function: FunctionType, seen: set[int]) -> Any:
    code = function.__code__
    try:
        text = inspect.getsource(code)
    except OSError:
        text = ""
    # A lambda's source is its whole line, and a console keeps none.
    codes = list(_codes(code))
    if not text or code.co_name == "<lambda>":
        text = repr([(c.co_code, c.co_names, _describe(c.co_consts, seen)) for c in codes])
    bound = {name: function.__globals__.get(name) for c in codes for name in c.co_names}
    bound = {
        k: v
        for k, v in bound.items()
        if not callable(v) or getattr(v, "__module__", None) == function.__module__
    }
    bound |= inspect.getclosurevars(function).nonlocals
    fixed = tuple(sorted((k, v) for k, v in bound.items() if k not in _assigned(code)))
    return text, _describe(
        (fixed, function.__defaults__, tuple((function.__kwdefaults__ or {}).items())), seen
    )


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _assigned(code: CodeType) -> set[str]:
    stores = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")
    return {
        step.argval
        for c in _codes(code)
        for step in dis.get_instructions(c)
        if step.opname in stores
    }
