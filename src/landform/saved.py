"""The envelope of every saved result: JSON with its format's name and version, checked by pydantic.

A format's contents are a record whose fields are annotated. Arrays are `Floats` or `Indices`.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from landform.errors import InputError
from landform.files import PathLike, check_replaceable, read_json, write_text
from landform.result import as_json
from landform.space import Space

Contents = TypeVar("Contents")
Migration = Callable[[dict[str, Any]], dict[str, Any]]


class SavedDistribution(NamedTuple):
    law: str
    args: list[float]
    kwds: dict[str, float]
    low: float | None
    high: float | None


class SavedSpace(NamedTuple):
    """What `Space.to_dict` gives."""

    inputs: list[str]
    named: bool
    bounds: list[tuple[float | None, float | None]]
    log_inputs: list[str]
    integers: tuple[str, ...] = ()
    choices: Mapping[str, list[str | bool | int | float | None]] = {}
    distributions: Mapping[str, SavedDistribution] = {}
    require: tuple[str, ...] = ()
    correlation: tuple[tuple[str, str, float], ...] = ()

    @staticmethod
    def of(space: Space) -> "SavedSpace":
        return SavedSpace(**space.to_dict())

    def space(self) -> Space:
        laws = {name: each._asdict() for name, each in self.distributions.items()}
        return Space.from_dict(self._asdict() | {"distributions": laws})


Loaded = TypeVar("Loaded")


@dataclass(frozen=True)
class Format(Generic[Contents]):
    """`migrations[v]` turns the fields of version v into those of the next."""

    kind: Literal["boundary map", "surrogate", "twin"]
    contents: type[Contents]
    most_bytes: int
    suffixes: tuple[str, ...] = ()
    migrations: Mapping[int, Migration] = field(default_factory=dict)

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    @cached_property
    def _adapter(self) -> Any:
        from pydantic import ConfigDict, TypeAdapter  # Slow to import, and seldom needed.

        return TypeAdapter(tuple[self.contents], config=ConfigDict(allow_inf_nan=False))  # type: ignore[name-defined]

    def check_path(self, path: PathLike) -> Path:
        """Refuse a path that cannot be written, or that holds a file of another kind."""
        return check_replaceable(path, self.kind, *self.suffixes)

    def save(self, path: PathLike, contents: Contents, /, **for_readers: Any) -> Path:
        """`for_readers` are findings that people and other tools want, and that loading ignores."""
        target, header = (
            self.check_path(path),
            {"format": f"landform {self.kind}", "version": self.version},
        )
        write_text(
            target,
            json.dumps(header | as_json(for_readers) | as_json(contents), allow_nan=False) + "\n",
        )
        return target

    def load(self, path: PathLike, build: Callable[[Contents], Loaded]) -> Loaded:
        """`build` makes the result, and raises where the fields do not fit together."""
        fields = read_json(path, f"a saved {self.kind}", self.most_bytes)
        if not isinstance(fields, dict) or fields.get("format") != f"landform {self.kind}":
            raise InputError(f"{path} is not a saved {self.kind}")
        version = fields.get("version")
        if type(version) is not int or not 1 <= version <= self.version:
            raise InputError(
                f"{path} has format version {version!r}, and this landform reads up to version "
                f"{self.version}; a newer landform may open it"
            )
        try:
            for old in range(version, self.version):
                fields = self.migrations[old](fields)
            return build(self._adapter.validate_python([fields])[0])
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"{path} is a damaged {self.kind}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    if not hasattr(error, "errors"):
        return str(error)
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"][1:]))
    return (
        f"it lacks {where}" if first["type"].startswith("missing") else f"{where}: {first['msg']}"
    )
