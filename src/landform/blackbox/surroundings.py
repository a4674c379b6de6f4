"""The files and programs that a black box may use, and stamps that show when one has changed.

This errs on the side of too many: a change here costs only one repeated run.
"""

import os
import re
import stat
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from landform.blackbox.fingerprint import is_installed, is_program
from landform.blackbox.folders import is_left_out, is_ours
from landform.files import is_written_by_landform

Stamp = tuple[int, int, int]
_WORD = re.compile(r"[\w.~$/\\:+{}-]*[^\W\d_][\w.~$/\\:+{}-]*")
_QUOTED = re.compile(r"""["']([^"'\n]{1,300})["']""")
_READ = 2**18  # Characters at each end of a text.
_MOST_WORDS = 4_000  # Tuned.
_MOST_SCRIPTS = 30  # Tuned.
_PATIENCE = 0.8  # Seconds for one look at all the files.
_SYSTEM = ("/dev/", "/proc/", "/sys/")
_SEARCH_PATHS = ("PYTHONPATH", "LD_LIBRARY_PATH", "LD_PRELOAD")
_VOLATILE = {"PWD", "OLDPWD", "SHLVL"}


class Surroundings(NamedTuple):
    folder: Path
    trees: list[str]  # Folders that count with all that is below them.
    folders: list[str]  # Folders whose own files count.
    named: set[str]  # Files that it names, and that exist.
    absent: set[str]  # Where files that it names would be.
    variables: dict[str, str]  # Those of the environment that it names.
    endings: tuple[str, ...]  # Of files whose names it puts together, such as ".json".

    def short(self, path: str) -> str:
        """A name that stays the same when the folder is moved."""
        return path.removeprefix(f"{self.folder}{os.sep}")


def surroundings(
    folder: Path, texts: Iterable[str], scripts: Iterable[Path], *, beside: Iterable[Path] = ()
) -> Surroundings:
    """Take each word of the texts and scripts for a name, and follow those that name scripts.

    `beside` are further folders in which a name is looked for.
    """
    packages = [p for p in sys.path if p and not is_installed(os.path.join(p, "module.py"))]
    scripts = list(scripts)
    bases = [folder, *beside, *(script.parent for script in scripts), *folder.parents[:2]]
    found = _Search(folder, list(dict.fromkeys(map(str, bases))), packages)
    found.look_up([*texts, *map(_text_of, scripts)])
    read = set(map(str, scripts))
    while unread := [p for p in sorted(found.named - read) if is_program(Path(p))]:
        if len(read) > len(scripts) + _MOST_SCRIPTS:
            break
        read.update(unread)
        # Python's installed commands only start a package.
        found.look_up(t for p in unread if not (t := _text_of(Path(p))).count("import sys\nfrom"))
    found.look_inside_folders()
    names = {word.strip("${}") for word in found.words} | set(_SEARCH_PATHS)
    prefixes = tuple(name for name in names if name.endswith("_") and name.strip("_"))
    names.update(name for name in os.environ if name.startswith(prefixes))
    variables = {n: os.environ[n] for n in sorted(names - _VOLATILE) if n in os.environ}
    endings = tuple(word for word in found.words if re.fullmatch(r"\.\w+", word))
    trees, folders = sorted(found.trees), sorted(found.folders)
    return Surroundings(folder, trees, folders, found.named, found.absent, variables, endings)


class _Search:
    def __init__(self, folder: Path, bases: list[str], packages: list[str]) -> None:
        self._folder, self._bases, self._packages = folder, bases, packages
        self._programs = _programs()
        self._common = {tempfile.gettempdir(), "/tmp", "/var/tmp", *map(str, folder.parents)}
        self.words: dict[str, None] = {}
        self.named: set[str] = set()
        self.absent: set[str] = set()
        self.trees: set[str] = set()
        self.folders: set[str] = set()

    def look_up(self, texts: Iterable[str]) -> None:
        words = dict.fromkeys(word for text in texts for word in _words(text))
        # Those that look most like paths first, in case there are too many.
        new = sorted(
            words.keys() - self.words.keys(), key=lambda word: (not _is_pathlike(word), word)
        )
        for word in islice(new, max(_MOST_WORDS - len(self.words), 0)):
            self.words[word] = None
            for base in self._bases:
                self._try(base, word)
            if word in self._programs:
                self._try(self._programs[word], word)
            module = word.removesuffix(".py").partition(".")[0].partition("/")[0]
            for root in self._packages if module.isidentifier() and module != "landform" else ():
                if os.path.isfile(f"{root}/{module}.py"):
                    self.named.add(os.path.normpath(f"{root}/{module}.py"))
                elif os.path.isfile(f"{root}/{module}/__init__.py"):
                    self.trees.add(os.path.normpath(f"{root}/{module}"))

    def look_inside_folders(self) -> None:
        """A program often names a folder in one place, and a file in it in another."""
        bases = [*islice(sorted(self.folders | self.trees), 20), tempfile.gettempdir()]
        for word in [word for word in self.words if _is_pathlike(word)]:
            for base in bases:
                self._try(base, word, folders=False)

    def _try(self, base: str, word: str, *, folders: bool = True) -> None:
        path = os.path.normpath(os.path.join(base, word))
        if f"{path}/".startswith(_SYSTEM) or is_ours(path):
            return
        try:
            mode = os.stat(path).st_mode
        except (OSError, ValueError):
            if _is_pathlike(word) and "\0" not in word and os.path.isdir(os.path.dirname(path)):
                self.absent.add(path)
            return
        if stat.S_ISREG(mode):
            self.named.add(path)
        elif stat.S_ISDIR(mode) and folders and path not in self._common:
            is_below = Path(path).parent.is_relative_to(self._folder)
            (self.trees if is_below else self.folders).add(path)


def _is_pathlike(word: str) -> bool:
    return "/" in word or "\\" in word or "." in word.strip(".")


def _words(text: str) -> Iterator[str]:
    text = text if len(text) < 2 * _READ else f"{text[:_READ]} {text[-_READ:]}"
    whole = [text] if len(text) < 300 and "\n" not in text else []
    pieces = (piece for piece in re.split(r"[\s\"'`=,;()<>|&\[\]*]+", text) if len(piece) < 300)
    for word in [*whole, *_QUOTED.findall(text), *filter(_WORD.fullmatch, pieces)]:
        yield word
        if "$" in word or word.startswith("~"):
            yield from re.findall(r"\$\{?(\w+)", word)
            yield os.path.expandvars(os.path.expanduser(word))
        # What follows a variable, as in $HERE/../bin/solver, may begin at any folder.
        if word.startswith(("$", "{", "/")) and (rest := word.partition("/")[2]):
            yield rest


def _text_of(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        if b"\0" not in (start := file.read(_READ)):
            return start.decode(errors="replace")
    return ""


def _programs() -> dict[str, str]:
    """The folder in which each name is found on the PATH."""
    found: dict[str, str] = {}
    for folder in reversed(os.get_exec_path()):
        with suppress(OSError):
            found |= dict.fromkeys(os.listdir(folder), folder)
    return found


def stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def stamps(around: Surroundings, skipped: tuple[str, ...]) -> dict[str, Stamp] | None:
    """By `short` name; None if there are too many. `skipped` endings count only if named."""
    found: dict[str, Stamp] = {}
    deadline = time.monotonic() + _PATIENCE
    waiting = [(path, False) for path in around.folders] + [(path, True) for path in around.trees]
    seen: set[tuple[str, bool]] = set()
    while waiting:
        folder, is_tree = task = waiting.pop()
        if task in seen:
            continue
        seen.add(task)
        prefix = around.short(os.path.join(folder, ""))
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if time.monotonic() > deadline:
                    return None
                if is_ours(entry.path):
                    continue
                name = entry.name
                try:
                    if entry.is_file():
                        status = entry.stat()
                        is_result = is_written_by_landform(status) or name.endswith(skipped)
                        if not is_result or name.endswith(around.endings):
                            found[prefix + name] = stamp(status)
                    elif is_tree and entry.is_dir() and not is_left_out(entry):
                        below = os.path.realpath(entry) if entry.is_symlink() else entry.path
                        waiting.append((below, True))
                except OSError:  # It has gone.
                    continue
    return found


def stamps_of_named(around: Surroundings) -> dict[str, Stamp]:
    found = {around.short(path): stamp(os.stat(path)) for path in _installed()}
    for path in around.named | around.absent:
        with suppress(OSError):
            if stat.S_ISREG((status := os.stat(path)).st_mode):
                found[around.short(path)] = stamp(status)
    return found


def _installed() -> list[str]:
    """Installing or upgrading a package changes the folder that it is in."""
    folders = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    return list(filter(os.path.isdir, folders))
