"""Files, workbooks, DataFrames and arrays, each as a grid."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from landform.errors import InputError, MissingExtraError
from landform.files import read_bytes
from landform.runs.tables.cells import as_text
from landform.runs.tables.grid import Cells, Format, Grid, check_rough_size, reading_as
from landform.runs.tables.names import column_names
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


def read_grid(source: object, form: Format) -> Grid:
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    suffix = path.suffix.lower() if path else ""
    is_text = path is not None and suffix not in (*WORKBOOKS, *PARQUET)
    for option, applies, kind in (
        ("sheet", suffix in WORKBOOKS, "a workbook has sheets"),
        ("encoding", is_text, "a text file has an encoding"),
        ("sep", is_text, "a text file has a separator"),
        ("header", is_text or suffix in WORKBOOKS, "a text file or a workbook has a header line"),
    ):
        if getattr(form, option) is not None and not applies:
            raise InputError(f"only {kind}; leave out --{option} ({option}= in Python)")
    if path is None:
        return _read_in_memory(source)
    if suffix in WORKBOOKS:
        from landform.runs.tables.workbook import read_workbook

        return read_workbook(read_bytes(path, MAX_WORKBOOK_BYTES), form)
    data = read_bytes(path, MAX_BYTES)
    return read_text(data, form) if is_text else _read_parquet(data)


def _read_parquet(data: bytes) -> Grid:
    try:
        import pyarrow.parquet as pq
    except ImportError as error:
        raise MissingExtraError("parquet") from error

    with reading_as("Parquet; it may be damaged or misnamed"):
        file = pq.ParquetFile(io.BytesIO(data))
        check_rough_size(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas()
    return _frame_grid(frame, lambda row: f"row {row + 1}")


def _read_in_memory(source: Any) -> Grid:
    import pandas as pd

    if hasattr(type(source), "column_names"):  # An Arrow table.
        source = source.to_pandas()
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
        if not any(frame.index.names):
            return Grid(None, columns, place, [])
        labels = [*column_names(None, len(labels))]
    # A named index is data, as it would be in the frame's CSV file.
    for level, name in reversed(list(enumerate(frame.index.names))):
        if name is not None and name not in labels:
            labels.insert(0, name)
            columns.insert(0, frame_column(frame.index.get_level_values(level).to_series()))
    parts = (label if isinstance(label, tuple) else (label,) for label in labels)
    return Grid([" ".join(map(str, part)).strip() for part in parts], columns, place, [])


def frame_column(series: "pd.Series[Any]") -> Cells:
    if series.dtype.kind in "biuf":
        return series.to_numpy(dtype=np.float64, na_value=np.nan)
    return np.array(list(map(as_text, series)), object)
