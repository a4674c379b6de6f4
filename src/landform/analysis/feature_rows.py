"""The features of many samples as a table, with one row each."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from landform.ela.result import options_text, plain_options
from landform.errors import InputError
from landform.files import PathLike, check_output, csv_text, write_text
from landform.result import Shown, as_json

if TYPE_CHECKING:
    import pandas as pd

NOT_REACHED = "it was not reached"
_FACTS = ("rows", "n", "d", "objective", "error", "notes", "maximize")


class Row(NamedTuple):
    """One sample: `rows` were read, and `n` of `d` inputs used. With an `error` it has no more."""

    source: str
    labels: Mapping[str, str]
    rows: int | None = None
    n: int | None = None
    d: int | None = None
    objective: str | None = None
    error: str | None = NOT_REACHED
    notes: tuple[str, ...] = ()
    features: Mapping[str, float] = {}
    reasons: Mapping[str, str] = {}
    maximize: bool | None = None


@dataclass(frozen=True, eq=False)
class FeatureTable(Shown):
    """The result of `feature_table`: a `Row` for each sample, in the order given.

    Values compare only under the same `scale` and `options`, so every export carries them.
    """

    names: tuple[str, ...]
    rows: tuple[Row, ...] = field(repr=False)
    stopped: BaseException | None = None  # What ended the work early, if anything did.
    scale: str = "xy"
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.rows if row.error]

    def columns(self) -> dict[str, list[Any]]:
        """The source, its labels, the features, and then the other facts; None where absent."""
        labels = dict.fromkeys(name for row in self.rows for name in row.labels)
        taken = {"source", *_FACTS, "scale", "options", *self.names}
        columns: dict[str, list[Any]] = {"source": [row.source for row in self.rows]}
        for name in labels:
            columns[f"by.{name}" if name in taken else name] = [
                r.labels.get(name) for r in self.rows
            ]
        for name in self.names:
            columns[name] = [row.features.get(name, math.nan) for row in self.rows]
        columns |= {name: [getattr(row, name) for row in self.rows] for name in _FACTS}
        columns["notes"] = [" ".join(row.notes) or None for row in self.rows]
        settings = {"scale": self.scale, "options": options_text(self.options) or None}
        return columns | {name: [value] * len(self.rows) for name, value in settings.items()}

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.columns())

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON; an undefined feature is None."""
        samples = [row._asdict() | {"features": as_json(row.features)} for row in self.rows]
        settings = {"scale": self.scale, "options": plain_options(self.options)}
        return {"format_version": 1, "failed": len(self.failed), **settings, "samples": samples}

    def as_csv(self) -> str:
        """Exact numbers, empty where undefined, and text that is never taken for a formula."""
        columns = self.columns()
        return csv_text([columns, *zip(*columns.values(), strict=True)])

    def to_csv(self, path: PathLike) -> Path:
        target = check_table_path(path, {row.source for row in self.rows})
        write_text(target, self.as_csv())
        return target


def check_table_path(path: PathLike, sources: Iterable[PathLike]) -> Path:
    target = check_output(path, "the table", ".csv")
    for source in (Path(each).expanduser() for each in sources) if target.exists() else ():
        if os.path.exists(source) and target.samefile(source):  # noqa: PTH110  (It never raises.)
            raise InputError(
                f"the table would overwrite its source {str(path)!r}; name another file"
            )
    return target
