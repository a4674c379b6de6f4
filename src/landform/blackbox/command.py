"""An external program, run once per point, without a shell."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from landform.blackbox import printed
from landform.blackbox.answers import Failure
from landform.blackbox.fingerprint import is_file, is_program, with_imports
from landform.blackbox.folders import Place, check_room
from landform.blackbox.processes import Child
from landform.blackbox.simulator import Simulator
from landform.errors import InputError

MAX_OUTPUT = 64 * 2**20
"""Only this many bytes at the end of an output are kept."""
_PLACEHOLDER = re.compile(r"\{([^{}:]+)(?::([^{}]*))?\}")


class Reading(NamedTuple):
    """Where an output is: the last match of `pattern`, in a `file` of the run or in its output."""

    pattern: str
    file: str | None


@dataclass(frozen=True, kw_only=True)
class Command(Simulator):
    """With `templates`, each run has a private folder that holds them, filled, and `files`."""

    arguments: tuple[str, ...]
    example: dict[str, Any]  # A value for each input.
    varying: tuple[str, ...]
    templates: dict[Path, str]
    readings: tuple[Reading, ...]
    outputs: tuple[str, ...]  # Those that are declared.

    def __post_init__(self) -> None:
        copied = [path.name for path in (*self.templates, *self.files)] if self.templates else []
        for name in copied:
            if copied.count(name) > 1:
                raise InputError(
                    f"two templates or files are named {name}, but share a run's folder"
                )
        texts = [*self.arguments, *self.templates.values()]
        used = {found[1] for text in texts for found in _PLACEHOLDER.finditer(text)}
        for name in self.varying:
            if name not in used:
                raise InputError(
                    f"neither the command nor a template has {{{name}}}, so that input would do "
                    "nothing"
                )
        try:
            for text in texts:
                _fill(text, self.example)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"a placeholder has a format that does not suit its input: {error}"
            ) from None

    def settings(self) -> dict[str, Any]:
        return {"the command": self.arguments, "the patterns": bool(self.readings)}

    def parts(self) -> dict[str, Any]:
        readings = zip(self.outputs, self.readings, strict=False)
        return {f"the pattern of {name}": reading for name, reading in readings}

    def sources(self) -> list[Path]:
        named = self.named_files()
        scripts = [path for path in named if is_program(path)]
        if "-m" in self.arguments[:-1]:
            module = self.folder / self.arguments[self.arguments.index("-m") + 1].replace(".", "/")
            scripts += [
                path for path in (Path(f"{module}.py"), module / "__main__.py") if is_file(path)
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
        return [path for path in dict.fromkeys(paths) if is_file(path) and path != installed]

    @property
    def _results(self) -> set[str]:
        """Files that each run writes in its own folder."""
        return {reading.file for reading in self.readings if reading.file}

    def texts(self) -> list[str]:
        texts = [*self.arguments, *self.templates.values()]
        return [_fill(text, {"folder": self.folder}) for text in texts]

    @property
    def needs_copy(self) -> bool:
        return not self.templates and super().needs_copy

    def run(self, x: dict[str, Any], place: Place) -> Any:
        values = {"folder": self.folder} | x
        with ExitStack() as stack:
            if self.templates:
                own = TemporaryDirectory(prefix="landform-", ignore_cleanup_errors=True)
                place = place._replace(folder=Path(stack.enter_context(own)))
                values = {"deck": place.folder / next(iter(self.templates)).name} | values
                self._lay_out(place.folder, values)
            child = Child(
                self.owner,
                self._command(values, place.folder),
                kept=MAX_OUTPUT,
                env=place.environment,
                cwd=place.folder,
                stdin=subprocess.DEVNULL,
            )
            with child.watched(self.timeout):
                child.process.wait()
            child.close()
            check_room(place.folder)
            assert child.output
            try:
                return self._answer(_whole_lines(child.output.text(), child.output.is_cut), place)
            except ValueError as error:
                raise Failure(str(error), child.log) from None

    def _command(self, values: dict[str, Any], folder: Path) -> list[str]:
        arguments = [_fill(argument, values) for argument in self.arguments]
        if self.templates:
            arguments = [self._located(argument, folder) for argument in arguments]
        program = arguments[0]
        if program in ("python", "python3") and not shutil.which(program):
            program = sys.executable
        elif Path(program).name != program:
            program = str(folder / program)  # Windows does not look in a child's own folder.
        return [program, *arguments[1:]]

    def _lay_out(self, place: Path, values: dict[str, Any]) -> None:
        for path, text in self.templates.items():
            (place / path.name).write_bytes(_fill(text, values).encode(errors="surrogateescape"))
        for path in self.files:
            shutil.copy(path, place)

    def _located(self, argument: str, place: Path) -> str:
        """From a private folder, a file of the problem needs its full path."""
        option, equals, word = argument.rpartition("=")
        path = self.folder / word
        if word in self._results or not is_file(path):
            return argument
        is_copied = path in (*self.templates, *self.files)
        return f"{option}{equals}{place / path.name if is_copied else path}"

    def _answer(self, text: str, place: Place) -> Any:
        if not self.readings:
            return printed.last_line(text, declared=bool(self.outputs))
        return [
            printed.last_match(pattern, _end_of(place.folder, file) if file else text)
            for pattern, file in self.readings
        ]


def _end_of(folder: Path, name: str) -> str:
    if not is_file(folder / name):
        raise ValueError(f"it wrote no file {name!r}")
    with (folder / name).open("rb") as file:
        start = file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_OUTPUT))
        return _whole_lines(file.read().decode(errors="replace"), start > 0)


def _whole_lines(text: str, is_cut: bool) -> str:
    return re.split("[\r\n]", text, maxsplit=1)[-1] if is_cut else text


def _fill(text: str, values: dict[str, Any]) -> str:
    """Only known names are replaced, since decks and scripts have braces of their own."""
    return _PLACEHOLDER.sub(
        lambda at: format(values[at[1]], at[2] or "") if at[1] in values else at[0], text
    )
