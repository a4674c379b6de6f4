"""A problem file: named inputs, a black box and its outputs, in TOML."""

import json
import math
import re
import shutil
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from landform.blackbox.box import BlackBox
from landform.blackbox.command import Command, Reading
from landform.blackbox.fingerprint import is_file
from landform.blackbox.function import PythonFunction
from landform.blackbox.records import Output
from landform.blackbox.sembas import SembasClient
from landform.blackbox.simulator import Simulator
from landform.errors import InputError, check_number, did_you_mean
from landform.files import PathLike, decode, read_bytes
from landform.space import LogScale, as_box

_MAX_BYTES = 10**6
_MAX_TEMPLATE_BYTES = 10**8


@dataclass(frozen=True, eq=False)
class Problem:
    """`bounds` and `blackbox` go straight to `sensitivity`, `steer` and `BlackBox.sample`."""

    path: Path
    bounds: Mapping[str, tuple[float, float]]
    outputs: tuple[Output, ...]
    blackbox: BlackBox

    def check_output(self, path: PathLike) -> None:
        """Before any run, refuse to write a file that the problem needs."""
        simulator, target = self.blackbox.f, Path(path).expanduser().resolve()
        assert isinstance(simulator, Simulator)
        needed = [self.blackbox.journal, *simulator.sources(), *simulator.named_files()]
        if target in (file.resolve() for file in needed if file):
            raise InputError(f"the output would overwrite {target.name}, which the problem uses")

    @staticmethod
    def load(path: PathLike, **options: Any) -> "Problem":
        """Read a problem file; docs/problems.md has its format. Nothing is run.

        `options` are those of `BlackBox`. The journal is by default beside the file, with the
        suffix .journal; `journal=None` keeps none.

        >>> problem = Problem.load("brake.toml", jobs=4)  # doctest: +SKIP
        >>> problem.blackbox.sample(problem.bounds, 200)  # doctest: +SKIP
        """
        path = Path(path).expanduser().absolute()
        try:
            file = _table(
                "the file", _parse(path), {"inputs", "blackbox", "outputs", "name", "description"}
            )
            bounds = _bounds(file.get("inputs"))
            outputs, readings = _outputs(file.get("outputs", {}), bounds)
            simulator, vectorized = _simulator(
                file.get("blackbox"), path, bounds, len(outputs), readings
            )
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from None
        options = {"journal": path.with_suffix(".journal")} | options
        return Problem(
            path,
            bounds,
            outputs,
            BlackBox(simulator, vectorized=vectorized, outputs=outputs, **options),
        )


def _parse(path: Path) -> dict[str, Any]:
    text = decode(read_bytes(path, _MAX_BYTES))
    if text is None:
        raise InputError("it is not text; a problem file is TOML")
    try:
        return tomllib.loads(text[0])
    except RecursionError:
        raise InputError("its brackets are nested too deeply") from None
    except ValueError as error:
        hint = (
            " Put patterns and Windows paths in 'single quotes'."
            if "\\" in str(error) or "hex" in str(error)
            else ""
        )
        raise InputError(f"it is not valid TOML: {error}.{hint}") from None


def _table(where: str, value: Any, keys: set[str] | None = None) -> dict[str, Any]:
    """A table whose keys, in any letter case, are among `keys`."""
    if not isinstance(value, dict):
        raise InputError(
            f"{where} is missing" if value is None else f"{where} must be a table: got {value!r}"
        )
    if keys is None:
        return value
    for key in value:
        if key.lower() not in keys:
            raise InputError(
                f"{where} has an unknown key {key!r}.{did_you_mean(key, keys)} It takes "
                f"{', '.join(sorted(keys))}."
            )
    return {key.lower(): each for key, each in value.items()}


def _typed(where: str, table: dict[str, Any], key: str, kind: type, default: Any = None) -> Any:
    value = table.get(key, default)
    if key in table and kind is float:
        check_number(f"{key} in {where}", value, "that is finite", math.isfinite)
    elif key in table and not isinstance(value, kind):
        raise InputError(
            f"{key} in {where} must be {'true or false' if kind is bool else 'text in quotes'}: "
            f"got {value!r}"
        )
    return value


def _texts(key: str, value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    if not all(
        isinstance(item, str | int | float) and not isinstance(item, bool) for item in items
    ):
        raise InputError(f"{key} in [blackbox] must be text or a list of texts: got {value!r}")
    if any("\0" in str(item) for item in items):
        raise InputError(f"{key} in [blackbox] has a null character")
    return list(map(str, items))


def _bounds(inputs: Any) -> dict[str, tuple[float, float]]:
    bounds: dict[str, tuple[float, float]] = {}
    for name, given in _table("[inputs]", inputs).items():
        where = f"the input {name!r}"
        table = (
            _table(where, given, {"bounds", "log"})
            if isinstance(given, dict)
            else {"bounds": given}
        )
        ends = table.get("bounds")
        if not isinstance(ends, list) or len(ends) != 2:
            raise InputError(
                f"{where} needs [low, high], with points as decimal marks: got {ends!r}"
            )
        for end in ends:
            check_number(f"each bound of {where}", end, "that is finite", math.isfinite)
        low, high = map(float, ends)
        bounds[name] = LogScale(low, high) if _typed(where, table, "log", bool) else (low, high)
    if not bounds:
        raise InputError("[inputs] is empty; add a line such as speed = [10, 40]")
    as_box(bounds)
    return bounds


def _outputs(
    outputs: Any, inputs: Mapping[str, Any]
) -> tuple[tuple[Output, ...], tuple[Reading, ...]]:
    found, readings = [], []
    for name, given in _table("[outputs]", outputs).items():
        where = f"[outputs.{name}]"
        table = _table(where, given, {"maximize", "fails_below", "fails_above", "pattern", "file"})
        if name in inputs:
            raise InputError(f"{name!r} is both an input and an output")
        below, above = (_typed(where, table, key, float) for key in ("fails_below", "fails_above"))
        if below is not None and above is not None:
            raise InputError(f"{where} takes fails_below or fails_above, not both")
        found.append(Output(name, _typed(where, table, "maximize", bool, False), below, above))
        pattern, file = (_typed(where, table, key, str) for key in ("pattern", "file"))
        if pattern is not None:
            readings.append(Reading(_checked_pattern(where, pattern), file))
        elif file is not None:
            raise InputError(f"{where} has a file, so it needs a pattern too")
    if 0 < len(readings) < len(found):
        raise InputError("give every output a pattern, or none")
    return tuple(found), tuple(readings)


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


def _simulator(
    blackbox: Any,
    path: Path,
    bounds: Mapping[str, tuple[float, float]],
    outputs: int,
    readings: tuple[Reading, ...],
) -> tuple[Simulator, bool]:
    where, folder = "[blackbox]", path.parent
    kinds = {"command", "python", "sembas"}
    table = _table(where, blackbox, kinds | {"template", "files", "timeout", "vectorized"})
    if len(kinds & set(table)) != 1:
        raise InputError(f"{where} needs either command or python, or else sembas")
    if (timeout := table.get("timeout")) is not None:
        check_number(
            f"timeout in {where}", timeout, "of seconds from above 0 to 1e7", lambda t: 0 < t <= 1e7
        )
    files = tuple(folder / name for name in _texts("files", table.get("files", [])))
    for file in files:
        if not is_file(file):
            raise InputError(f"there is no file {file}")
    vectorized = _typed(where, table, "vectorized", bool, False)
    if "command" not in table and ("template" in table or readings):
        raise InputError("a template or pattern needs a command, not python or sembas")
    if vectorized and "python" not in table:
        raise InputError("only a python black box can be vectorized")
    common: dict[str, Any] = {"folder": folder, "problem": path, "timeout": timeout, "files": files}
    if "sembas" in table:
        address = _typed(where, table, "sembas", str)
        return SembasClient.at(address, bounds, **common), False
    if "python" in table:
        target = _checked_target(_typed(where, table, "python", str))
        return PythonFunction(**common, target=target), vectorized

    paths = [folder / name for name in _texts("template", table.get("template", []))]
    templates = {
        path: read_bytes(path, _MAX_TEMPLATE_BYTES).decode(errors="surrogateescape")
        for path in paths
    }
    if not templates and any(reading.file for reading in readings):
        raise InputError(
            "an output's file needs a template, so that each run has a folder of its own"
        )
    arguments = _checked_command(table["command"], folder)
    command = Command(
        **common,
        arguments=arguments,
        inputs=tuple(bounds),
        templates=templates,
        readings=readings,
        outputs=outputs,
    )
    return command, False


def _checked_target(target: str) -> str:
    module, _, name = target.partition(":")
    module = module.removesuffix(".py").replace("/", ".")
    if not all(part.isidentifier() for part in [*module.split("."), *name.split(".")]):
        raise InputError(f'python in [blackbox] must look like "module:function": got {target!r}')
    return f"{module}:{name}"


def _checked_command(command: Any, folder: Path) -> tuple[str, ...]:
    if isinstance(command, str):
        raise InputError(
            "no shell is used, so the command must be a list, such as "
            f"{json.dumps(command.split())}"
        )
    arguments = _texts("command", command)
    program = arguments[0] if arguments else ""
    is_bare = Path(program).name == program
    if program in ("python", "python3") or (is_bare and shutil.which(program)):
        return tuple(arguments)
    if not is_file(folder / program):
        raise InputError(f"the program {program!r} is neither on the PATH nor in {folder}")
    return (f"./{program}" if is_bare else program, *arguments[1:])
