"""A problem: named inputs, a black box and its outputs, from a TOML file."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from landform.blackbox.box import BlackBox
from landform.blackbox.command import Command, Reading
from landform.blackbox.fingerprint import is_file
from landform.blackbox.folders import Place
from landform.blackbox.function import PythonFunction
from landform.blackbox.sembas import SembasClient
from landform.blackbox.simulator import Simulator
from landform.errors import InputError, check_number
from landform.files import PathLike, has_suffix, read_bytes
from landform.runs.records import Output
from landform.space import Space

if TYPE_CHECKING:
    from landform.blackbox.problem_file import BlackBoxTable, ProblemFile

_MAX_TEMPLATE_BYTES = 10**8  # A limit, set above real use.


@dataclass(frozen=True, kw_only=True)
class Elsewhere(Simulator):
    """Stands for a black box that cannot be run here, for the given `reason`."""

    reason: str

    def check(self) -> None:
        raise InputError(self.reason)

    def run(self, x: Any, place: Place) -> Any:
        self.check()


@dataclass(frozen=True, eq=False)
class Problem:
    """A loaded problem file. Pass its `blackbox` and `bounds` to any job.

    Attributes:
        path: The problem file.
        bounds: The inputs, as a `Space`.
        outputs: The declared outputs, with their limits.
        blackbox: The simulator, with the options for running it.
    """

    path: Path
    bounds: Space
    outputs: tuple[Output, ...]
    blackbox: BlackBox

    @property
    def can_run(self) -> bool:
        """False if its runs are made elsewhere, so that jobs use its journal alone."""
        return not isinstance(self.blackbox.f, Elsewhere)

    def check_output(self, path: PathLike) -> None:
        """Before any run, refuse to write a file that the problem needs."""
        simulator, target = self.blackbox.f, Path(path).expanduser().resolve()
        assert isinstance(simulator, Simulator)
        needed = [self.blackbox.journal, *simulator.sources(), *simulator.named_files()]
        if target in (file.resolve() for file in needed if file):
            raise InputError(f"the output would overwrite {target.name}, which the problem uses")

    @staticmethod
    def load(path: PathLike, *, run: bool = True, **options: Any) -> "Problem":
        """Read a problem file, without running anything.

        Args:
            path: The TOML file.
            run: Set this to False to use only the journal. The simulator is then not needed.
            **options: The options of `BlackBox`. By default the journal is next to the file, with
                the suffix .journal. With `journal=None`, no runs are stored.

        Examples:
            >>> problem = Problem.load("brake.toml", jobs=4)  # doctest: +SKIP
            >>> problem.blackbox.sample(problem.bounds, 200)  # doctest: +SKIP
        """
        from landform.blackbox.problem_file import read_problem_file  # Pydantic is slow to import.

        path = Path(path).expanduser().absolute()
        try:
            file = read_problem_file(path)
            space, outputs = _space(file), _outputs(file)
            simulator = _simulator(file, path, space) if run and file.blackbox else None
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from None
        reason = (
            f"{path.name} has no [blackbox] to run here. Use landform ask and landform tell, and "
            "then --budget 0 for the result."
        )
        options = {"journal": path.with_suffix(".journal")} | options
        blackbox = BlackBox(
            simulator or Elsewhere(folder=path.parent, reason=reason),
            vectorized=bool(file.blackbox and file.blackbox.vectorized),
            keywords=isinstance(simulator, Command)
            or bool(file.blackbox and file.blackbox.keywords),
            outputs=outputs,
            **options,
        )
        blackbox.space, blackbox.source = space, path.name
        return Problem(path, space, outputs, blackbox)


def is_problem_file(source: Any) -> bool:
    return has_suffix(source, ".toml")


def _space(file: "ProblemFile") -> Space:
    from landform.blackbox.problem_file import read_input

    if not file.inputs:
        raise InputError("[inputs] is empty; add a line such as speed = [10, 40]")
    return Space(
        {name: read_input(name, given) for name, given in file.inputs.items()},
        require=file.require,
        correlation={(each.inputs[0], each.inputs[1]): each.value for each in file.correlation},
    )


def _outputs(file: "ProblemFile") -> tuple[Output, ...]:
    for name, table in file.outputs.items():
        if name in file.inputs:
            raise InputError(f"{name!r} is both an input and an output")
        below, above = table.fails_below, table.fails_above
        if below is not None and above is not None and not below < above:
            raise InputError(
                f"[outputs.{name}] needs fails_below under fails_above, or every case would fail"
            )
    return tuple(
        Output(name, table.maximize, table.fails_below, table.fails_above)
        for name, table in file.outputs.items()
    )


def _readings(file: "ProblemFile") -> tuple[Reading, ...]:
    readings = []
    for name, table in file.outputs.items():
        if table.pattern is not None:
            readings.append(
                Reading(_checked_pattern(f"[outputs.{name}]", table.pattern), table.file)
            )
        elif table.file is not None:
            raise InputError(f"[outputs.{name}] has a file, so it needs a pattern too")
    if 0 < len(readings) < len(file.outputs):
        raise InputError("give every output a pattern, or none")
    return tuple(readings)


def _checked_pattern(where: str, pattern: str) -> str:
    try:
        groups = re.compile(pattern).groups
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"the pattern in {where} is not a regular expression: {error}") from None
    if groups != 1:
        raise InputError(
            f"the pattern in {where} needs one (group) around the number: it has {groups}"
        )
    return pattern


def _check_settings(table: "BlackBoxTable", readings: tuple[Reading, ...]) -> None:
    if [table.command, table.python, table.sembas].count(None) != 2:
        raise InputError("[blackbox] needs either command or python, or else sembas")
    if table.timeout is not None:
        wanted = "of seconds from above 0 to 1e7"
        check_number("timeout in [blackbox]", table.timeout, wanted, lambda t: 0 < t <= 1e7)
    if table.command is None and (table.template or readings):
        raise InputError("a template or pattern needs a command, not python or sembas")
    if (table.vectorized or table.keywords) and table.python is None:
        raise InputError("only a python black box can be vectorized or take keywords")
    if not table.template and any(reading.file for reading in readings):
        raise InputError(
            "an output's file needs a template, so that each run has a folder of its own"
        )


def _simulator(file: "ProblemFile", path: Path, space: Space) -> Simulator:
    table, folder, readings = file.blackbox, path.parent, _readings(file)
    assert table
    _check_settings(table, readings)
    files = tuple(folder / name for name in table.files)
    for each in files:
        if not is_file(each):
            raise InputError(f"there is no file {each}")
    common: dict[str, Any] = {
        "folder": folder,
        "problem": path,
        "timeout": table.timeout,
        "files": files,
    }
    if table.sembas is not None:
        return SembasClient.at(table.sembas, space, **common)
    if table.python is not None:
        return PythonFunction(**common, target=_checked_target(table.python))
    templates = {
        folder / name: read_bytes(folder / name, _MAX_TEMPLATE_BYTES).decode(
            errors="surrogateescape"
        )
        for name in table.template
    }
    return Command(
        **common,
        arguments=_checked_command(table.command or [], folder),
        example=space.by_name(space.from_unit(np.full(len(space), 0.5))),
        varying=tuple(space.labels[at] for at in space.free),
        templates=templates,
        readings=readings,
        outputs=tuple(file.outputs),
    )


def _checked_target(target: str) -> str:
    module, _, name = target.partition(":")
    module = module.removesuffix(".py").replace("/", ".")
    if not all(part.isidentifier() for part in [*module.split("."), *name.split(".")]):
        raise InputError(f'python in [blackbox] must look like "module:function": got {target!r}')
    return f"{module}:{name}"


def _checked_command(arguments: list[str], folder: Path) -> tuple[str, ...]:
    program = arguments[0] if arguments else ""
    is_bare = Path(program).name == program
    if program in ("python", "python3") or (is_bare and shutil.which(program)):
        return tuple(arguments)
    if not is_file(folder / program):
        raise InputError(f"the program {program!r} is neither on the PATH nor in {folder}")
    return (f"./{program}" if is_bare else program, *arguments[1:])
