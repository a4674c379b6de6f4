"""The files that a problem depends on, and their contents as digests."""

import ast
import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from landform.errors import InputError

_PROGRAMS = {".py", ".sh", ".r", ".jl", ".m", ".js", ".pl", ".rb", ".tcl", ".lua", ".ps1", ".bat"}
_PROGRAMS |= {".exe", ".jar"}
FILE = "the file "  # Before its name, in a journal and in messages.


def digests(paths: Iterable[Path], folder: Path) -> dict[str, str]:
    """By names that stay the same when the problem's folder is moved."""
    found = {}
    for path in filter(Path.is_file, paths):
        try:
            with path.open("rb") as file:
                found[label(path, folder)] = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
    return found


def label(path: Path, folder: Path) -> str:
    inside = path.is_relative_to(folder)
    return FILE + (Path(os.path.relpath(path, folder)).as_posix() if inside else path.name)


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
    except (OSError, RecursionError, SyntaxError, ValueError):
        return  # Its first run will show the error.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            yield from ((prefix + alias.name, node.level) for alias in node.names)


def is_program(path: Path) -> bool:
    """By its name or first bytes, since on some file systems every file is executable."""
    if path.suffix.lower() in _PROGRAMS:
        return True
    with suppress(OSError), path.open("rb") as file:
        return file.read(4).startswith((b"#!", b"\x7fELF"))
    return False


def is_file(path: Path | str) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  (Path.is_file raises for a long inline script.)


@cache
def is_installed(file: str) -> bool:
    """Whether a Python file is part of Python, of landform or of a package, and not the user's."""
    if file.startswith("<"):  # Typed at a console, unless it is frozen into Python.
        return file.startswith("<frozen")
    path = Path(file).absolute()
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    roots = [Path(sysconfig.get_path("stdlib")), Path(__file__).parents[1]]
    return any(map(path.is_relative_to, roots)) or any(map(_is_package, [path, *path.parents]))


@cache
def _is_package(path: Path) -> bool:
    """Whether pip put it into a folder on Python's path."""
    if str(path.parent) not in sys.path:
        return False
    return any(path.parent.glob("*.dist-info"))
