"""The files that a problem depends on, and their contents as digests."""

import ast
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any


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


def watch(paths: list[Path], folder: Path) -> tuple[dict[str, str], Callable[[], list[str]]]:
    """The files' digests now, and a cheap function that names those that have changed since."""

    def stamps() -> list[Any]:
        return [
            (s.st_mtime_ns, s.st_size) for path in paths if path.exists() for s in [path.stat()]
        ]

    known, contents = stamps(), digests(paths, folder)

    def changed() -> list[str]:
        nonlocal known
        if (now := stamps()) == known:
            return []
        known, found = now, digests(paths, folder)
        return [name for name in contents if contents[name] != found.get(name)]

    return contents, changed
