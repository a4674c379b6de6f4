"""Files, workbooks, DataFrames and arrays, each as a grid."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from landform.arrays import Floats
from landform.errors import InputError
from landform.files import read_bytes
from landform.runs.tables.cells import as_text
from landform.runs.tables.grid import SPARE_ROWS, Grid, Strings, check_rough_size
from landform.runs.tables.header import Line
from landform.runs.tables.layout import arrange
from landform.runs.tables.names import listed
from landform.runs.tables.text import read_text

if TYPE_CHECKING:
    import pandas as pd

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".parq", ".pq")
MAX_BYTES = 1_500_000_000  # A limit, set above real use.
MAX_WORKBOOK_BYTES = 200_000_000  # A limit, set above real use.


def source_name(source: object) -> str:
    if isinstance(source, str | os.PathLike):
        return Path(source).name or str(source)
    return "DataFrame" if hasattr(source, "columns") else "array"


def read_grid(source: object, sheet: str | int | None) -> Grid:
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    suffix = path.suffix.lower() if path else ""
    if sheet is not None and suffix not in WORKBOOKS:
        raise InputError("only a workbook has sheets; leave out --sheet (sheet= in Python)")
    if path is None:
        return _read_in_memory(source)
    if suffix in WORKBOOKS:
        return _read_workbook(read_bytes(path, MAX_WORKBOOK_BYTES), sheet)
    data = read_bytes(path, MAX_BYTES)
    return _read_parquet(data) if suffix in PARQUET else read_text(data)


@contextmanager
def reading_as(kind: str) -> Iterator[None]:
    """The libraries raise many types of error on damaged input; the user needs one."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"it cannot be read as {kind} ({error})") from error


def _read_workbook(data: bytes, wanted: str | int | None) -> Grid:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with reading_as("a workbook; it may be damaged, locked by a password, or misnamed"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        candidates = (visible or names) if wanted is None else [_find_sheet(wanted, names)]
        for name in candidates:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            check_rough_size(sheet.height, sheet.width)
            values = sheet.to_python(skip_empty_area=False)
            rows = [Line(i, list(map(as_text, row))) for i, row in enumerate(values, start=1)]
            # A cover sheet or a sheet of notes often comes before the table.
            if sum(len(row.numbers) > 1 for row in rows[:SPARE_ROWS]) > 1:
                break
    try:
        grid = arrange(rows, "row", len(rows))
    except InputError as error:
        raise InputError(f"sheet {name!r}: {error}") from None
    if len(names) == 1:
        return grid
    grid.notes.insert(0, f"Read sheet {name!r} of {listed(names)}; --sheet picks another.")
    return grid._replace(place=lambda row: f"sheet {name!r}, {grid.place(row)}")


def _find_sheet(wanted: str | int, names: list[str]) -> str:
    """A sheet by its name, or else by its position from 1."""
    known = {str(i): name for i, name in enumerate(names, start=1)}
    known |= {name.strip().casefold(): name for name in names}
    if (key := str(wanted).strip().casefold()) not in known:
        raise InputError(f"there is no sheet {wanted!r}; the sheets, counted from 1, are {names}")
    return known[key]


def _read_parquet(data: bytes) -> Grid:
    import pyarrow.parquet as pq

    with reading_as("Parquet; it may be damaged or misnamed"):
        file = pq.ParquetFile(pa.BufferReader(data))
        check_rough_size(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas()
    return _frame_grid(frame, lambda row: f"row {row + 1}")


def _read_in_memory(source: Any) -> Grid:
    import pandas as pd

    if isinstance(source, pd.DataFrame):
        return _frame_grid(source, lambda row: f"the row with index {source.index[row]}")
    with reading_as("a 2-D array"):
        array = np.asanyarray(source)
        if array.ndim != (1 if array.dtype.names else 2):
            raise InputError(
                "a table is a path, a DataFrame or a 2-D array: "
                f"got {type(source).__name__} of shape {array.shape}"
            )
        # Frames of other libraries convert to arrays, and keep their names in `columns`.
        frame = pd.DataFrame(array, columns=getattr(source, "columns", None))
    return _frame_grid(frame, lambda row: f"row {row} (counting from 0)")


def _frame_grid(frame: "pd.DataFrame", place: Callable[[int], str]) -> Grid:
    check_rough_size(*frame.shape)
    if frame.empty:
        raise InputError("it is empty")
    labels: list[object] = list(frame.columns)
    columns = [frame_column(frame.iloc[:, j]) for j in range(len(labels))]
    if labels == list(range(len(labels))):
        return Grid(None, columns, place, [])
    # A named index is data, as it would be in the frame's CSV file.
    for level, name in reversed(list(enumerate(frame.index.names))):
        if name is not None and name not in labels:
            labels.insert(0, name)
            columns.insert(0, frame_column(frame.index.get_level_values(level).to_series()))
    parts = (label if isinstance(label, tuple) else (label,) for label in labels)
    return Grid([" ".join(map(str, part)).strip() for part in parts], columns, place, [])


def frame_column(series: "pd.Series[Any]") -> Floats | Strings:
    if series.dtype.kind in "biuf":
        return series.to_numpy(dtype=np.float64, na_value=np.nan)
    return pa.array(list(map(as_text, series)), pa.large_string())
