"""Private copies of a folder, so that parallel runs cannot overwrite each other's files."""

import os
import shutil
import tempfile
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from landform.blackbox.answers import Failure
from landform.runs.journal import belongs_to_a_journal

KEPT = "landform-workers"
"""The folder for files that several workers wrote under one name."""
MOST_ENTRIES = 5_000
"""A copy has at most so many files. A folder that does not fit is linked to instead."""
_MOST_BYTES = 200 * 10**6  # Tuned.
_READY = ".landform-ready"
_FULL = 4096  # Bytes: less than a block is left.


class Place(NamedTuple):
    """Where one run at a time is made. A private one has a temporary folder of its own too."""

    folder: Path
    temporary: Path | None = None
    number: int = 0

    @property
    def environment(self) -> dict[str, str]:
        own = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.temporary))
        return {"PWD": str(self.folder)} | (own if self.temporary else {})


def is_ours(path: str) -> bool:
    """Whether a path is that of one of landform's own files, or of a cache."""
    name = path.rpartition(os.sep)[2]
    if name in (KEPT, "__pycache__") or name.startswith(".landform"):
        return True
    return belongs_to_a_journal(path)


def is_left_out(entry: os.DirEntry[str]) -> bool:
    """Whether it is a folder of tools, such as .git or a virtual environment, and not of data."""
    return entry.name.startswith(".") or Path(entry.path, "pyvenv.cfg").exists()


def is_too_full(folder: Path) -> bool:
    return _entries(folder, MOST_ENTRIES) is None


def _entries(folder: Path, most: int) -> list[os.DirEntry[str]] | None:
    with suppress(OSError), os.scandir(folder) as listing:
        entries = list(islice(listing, most + 1))
        return entries if len(entries) <= most else None
    return None


def _root(folder: Path, owner: str) -> Path:
    # In the folder itself, since runs may write more than the temporary disk holds.
    return folder / f".landform-{owner}"


def private_copy(folder: Path, owner: str) -> Path:
    """Small files are copied and the rest is linked. Paths that begin with .. go on working."""
    folder = folder.resolve()
    _root(folder, owner).mkdir(exist_ok=True)
    top = Path(tempfile.mkdtemp(dir=_root(folder, owner)))
    copy = top.joinpath(*folder.parts[1:])
    copy.mkdir(parents=True, exist_ok=True)
    for above, twin in zip(folder.parents, copy.parents, strict=False):
        for entry in _entries(above, MOST_ENTRIES) or ():
            with suppress(OSError):  # The way down exists already.
                (twin / entry.name).symlink_to(entry.path, entry.is_dir())
    _copy(folder, copy)
    (top / _READY).touch()
    return copy


def _copy(folder: Path, copy: Path) -> None:
    waiting, entries_left, bytes_left = deque([(folder, copy)]), MOST_ENTRIES, _MOST_BYTES
    while waiting:
        source, target = waiting.popleft()
        entries = _entries(source, MOST_ENTRIES if target == copy else entries_left)
        if entries is None:
            target.symlink_to(source, target_is_directory=True)
            continue
        target.mkdir(exist_ok=True)
        entries_left = max(entries_left - len(entries), 0)
        # The smallest first, since those are the files that runs rewrite.
        for size, entry in sorted(_with_sizes(entries), key=lambda pair: pair[0]):
            if entry.is_dir(follow_symlinks=False) and not is_left_out(entry):
                waiting.append((Path(entry.path), target / entry.name))
            elif entry.is_file() and size <= bytes_left and os.access(entry.path, os.W_OK):
                shutil.copy2(entry.path, target)
                bytes_left -= size
            else:
                (target / entry.name).symlink_to(entry.path, entry.is_dir())


def _with_sizes(entries: list[os.DirEntry[str]]) -> Iterator[tuple[int, os.DirEntry[str]]]:
    for entry in entries:
        if not is_ours(entry.path):
            with suppress(OSError):  # It has gone, or is a link to nothing.
                yield entry.stat().st_size, entry


def hand_back(folder: Path, owner: str) -> bool:
    """Move what a job's runs wrote to where a serial job would have left it, and drop the copies.

    Nothing is overwritten: where a name is taken, the file goes to `KEPT`. Returns whether any did.
    """
    folder = folder.resolve()
    if not _root(folder, owner).is_dir():
        return False
    written = {top: _written(top, folder) for top in sorted(_root(folder, owner).iterdir())}
    writers = Counter(path for paths in written.values() for path in paths)
    free_names = (folder / KEPT / str(number) for number in count(1))
    any_kept = False
    for top, paths in written.items():
        aside = None
        for path in paths:
            target = Path(folder.anchor) / path
            if writers[path] > 1 or os.path.lexists(target):
                aside = aside or next(name for name in free_names if not name.exists())
                inside = target.is_relative_to(folder)
                target, any_kept = aside / (target.relative_to(folder) if inside else path), True
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(top / path, target)
    shutil.rmtree(_root(folder, owner), ignore_errors=True)
    return any_kept


def _written(top: Path, folder: Path) -> list[Path]:
    if not (top / _READY).exists():
        return []
    began, found = (top / _READY).stat().st_mtime_ns, []
    for place, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != "__pycache__"]
        for name in names:
            path = Path(place, name)
            if path.is_symlink() or name == _READY:
                continue
            own, original = path.stat(), Path(folder.anchor) / path.relative_to(top)
            is_copy = original.exists() and original.stat().st_mtime_ns == own.st_mtime_ns
            if max(own.st_ctime_ns, own.st_mtime_ns) >= began and not is_copy:
                found.append(path.relative_to(top))
    return found


def check_room(folder: Path) -> None:
    """Many programs do not notice that a write has failed, and then read half a file back."""
    total, _, free = shutil.disk_usage(folder)
    if total and free < _FULL and os.access(folder, os.W_OK):
        raise Failure(f"the disk of {folder} is full, so its files may be cut short", "")
