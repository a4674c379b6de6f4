"""An external program, run once a point, without a shell."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any, NamedTuple

from landform.blackbox.answers import LOG_LENGTH, Failure
from landform.blackbox.fingerprint import with_imports
from landform.blackbox.processes import Child, tail
from landform.blackbox.simulator import Simulator
from landform.errors import InputError
from landform.runs import Floats

MAX_OUTPUT = 64 * 2**20
"""Only this many bytes at the end of an output are read."""
_PLACEHOLDER = re.compile(r"\{([^{}:]+)(?::([^{}]*))?\}")
_NUMBER = re.compile(r"(?i)[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[ed][-+]?\d+)?|nan|inf(?:inity)?)")
_SCRIPTS = {
    ".py",
    ".sh",
    ".r",
    ".jl",
    ".m",
    ".js",
    ".pl",
    ".rb",
    ".tcl",
    ".lua",
    ".ps1",
    ".bat",
    ".exe",
    ".jar",
}


class Reading(NamedTuple):
    """Where an output is: the last match of `pattern`, in a `file` of the run or in its output."""

    pattern: str
    file: str | None


@dataclass(frozen=True, kw_only=True)
class Command(Simulator):
    """With `templates`, each run has a private folder that holds them, filled, and `files`."""

    arguments: tuple[str, ...]
    inputs: tuple[str, ...]
    templates: dict[Path, str]
    readings: tuple[Reading, ...]
    outputs: int  # How many are declared.

    def __post_init__(self) -> None:
        copied = [path.name for path in (*self.templates, *self.files)] if self.templates else []
        for name in copied:
            if copied.count(name) > 1:
                raise InputError(
                    f"two templates or files are named {name}, but share a run's folder"
                )
        texts = [*self.arguments, *self.templates.values()]
        used = {found[1] for text in texts for found in _PLACEHOLDER.finditer(text)}
        for name in self.inputs:
            if name not in used:
                raise InputError(
                    f"neither the command nor a template has {{{name}}}, so that input would do "
                    "nothing"
                )
        try:
            for text in texts:
                _fill(text, dict.fromkeys(self.inputs, 1.0))
        except ValueError as error:
            raise InputError(
                f"a placeholder has a format that is not for floats: {error}"
            ) from None

    def settings(self) -> dict[str, Any]:
        return {"the command": self.arguments, "the patterns": self.readings}

    def sources(self) -> list[Path]:
        named = self.named_files()
        scripts = [path for path in named if _is_program(path)]
        if "-m" in self.arguments[:-1]:
            module = self.folder / self.arguments[self.arguments.index("-m") + 1].replace(".", "/")
            scripts += [
                path for path in (Path(f"{module}.py"), module / "__main__.py") if _is_file(path)
            ]
        return [*self.templates, *self.files, *with_imports(scripts, self.folder)]

    def named_files(self) -> list[Path]:
        # Whole arguments, and the words of one such as "--mesh=wing.msh" or "./solve.sh | tail".
        arguments = [_fill(argument, {"folder": self.folder}) for argument in self.arguments]
        words = [w for text in arguments for w in (text, text.partition("=")[2], *text.split())]
        words += [
            w
            for text in self.templates.values()
            for w in re.findall(r"\{folder\}/([^\s\"']+)", text)
        ]
        paths = [self.folder / word for word in words if word and word not in self._results]
        program = self.folder / arguments[0]
        # The interpreter or solver itself is installed software, unless it lies with the problem.
        installed = None if program.is_relative_to(self.folder) else program
        return [path for path in dict.fromkeys(paths) if _is_file(path) and path != installed]

    @property
    def _results(self) -> set[str]:
        """Files that each run writes in its own folder."""
        return {reading.file for reading in self.readings if reading.file}

    def __call__(self, x: Floats) -> Any:
        values: dict[str, Any] = dict(zip(self.inputs, x.tolist(), strict=True))
        with ExitStack() as stack:
            out, errors = stack.enter_context(TemporaryFile()), stack.enter_context(TemporaryFile())
            place, values = self.folder, {"folder": self.folder} | values
            if self.templates:
                place = Path(
                    stack.enter_context(
                        TemporaryDirectory(prefix="landform-", ignore_cleanup_errors=True)
                    )
                )
                values = {"deck": place / next(iter(self.templates)).name} | values
                self._lay_out(place, values)
            arguments = [
                self._located(_fill(argument, values), place) for argument in self.arguments
            ]
            if arguments[0] in ("python", "python3") and not shutil.which(arguments[0]):
                arguments[0] = sys.executable
            child = Child(
                self.owner,
                arguments,
                cwd=place,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=errors,
            )
            with child.watched(self.timeout, out, errors):
                child.process.wait()
            child.kill_group()  # What it left in the background.
            child.close()
            try:
                return self._answer(out, place)
            except ValueError as error:
                raise Failure(
                    str(error), tail(out, LOG_LENGTH // 2) + tail(errors, LOG_LENGTH // 2)
                ) from None

    def _lay_out(self, place: Path, values: dict[str, Any]) -> None:
        for path, text in self.templates.items():
            (place / path.name).write_bytes(_fill(text, values).encode(errors="surrogateescape"))
        for path in self.files:
            shutil.copy(path, place)

    def _located(self, argument: str, place: Path) -> str:
        """From a private folder, a file of the problem needs its full path."""
        option, equals, word = argument.rpartition("=")
        path = self.folder / word
        if place == self.folder or word in self._results or not _is_file(path):
            return argument
        is_copied = path in (*self.templates, *self.files)
        return f"{option}{equals}{place / path.name if is_copied else path}"

    def _answer(self, out: IO[bytes], place: Path) -> Any:
        text = tail(out, MAX_OUTPUT)
        if self.readings:
            return [_pick(reading, text, place) for reading in self.readings]
        line = text.strip().rpartition("\n")[2].rpartition("\r")[2].strip()
        if not self.outputs and re.fullmatch(r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?", line):
            raise ValueError(
                f"{line!r} is one number or two: print a decimal point, or list the outputs"
            )
        words = re.split(r"[\s,;]+", line.strip("[]() "))
        if not all(map(_is_value, words)):
            raise ValueError(f"its last line is not numbers, true or false: {line[:200]!r}")
        return list(map(_value, words))


def _pick(reading: Reading, text: str, place: Path) -> float | bool:
    if reading.file:
        if not _is_file(place / reading.file):
            raise ValueError(f"it wrote no file {reading.file!r}")
        with (place / reading.file).open("rb") as file:
            text = tail(file, MAX_OUTPUT)
    found = re.findall(reading.pattern, text.replace("\r\n", "\n"), re.MULTILINE)
    if not found:
        raise ValueError(f"nothing in its output matches '{reading.pattern}'")
    if not _is_value(word := found[-1].strip()):
        raise ValueError(f"'{reading.pattern}' found {word[:200]!r}, which is not a number")
    return _value(word)


def _is_value(word: str) -> bool:
    return word.lower() in ("true", "false") or bool(_NUMBER.fullmatch(word))


def _value(word: str) -> float | bool:
    word = word.lower()
    return word == "true" if word in ("true", "false") else float(word.replace("d", "e"))


def _fill(text: str, values: dict[str, Any]) -> str:
    """Only known names are replaced, since decks and scripts have braces of their own."""
    return _PLACEHOLDER.sub(
        lambda at: format(values[at[1]], at[2] or "") if at[1] in values else at[0], text
    )


def _is_program(path: Path) -> bool:
    """By its name or first bytes, since on some file systems every file is executable."""
    with path.open("rb") as file:
        return path.suffix.lower() in _SCRIPTS or file.read(4).startswith((b"#!", b"\x7fELF"))


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  (Path.is_file raises for a long inline script.)
