"""A sheet of a workbook as a grid."""

import io
from typing import Any

from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

from landform.errors import InputError
from landform.runs.tables.cells import as_text
from landform.runs.tables.grid import SPARE_ROWS, Format, Grid, check_rough_size, reading_as
from landform.runs.tables.header import Line
from landform.runs.tables.layout import arrange
from landform.runs.tables.names import listed
from landform.runs.tables.stray_cells import check_ods, check_xlsx


def read_workbook(data: bytes, form: Format) -> Grid:
    with reading_as("a workbook; it may be damaged, locked by a password, or misnamed"):
        check_ods(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        candidates = (visible or names) if form.sheet is None else [_find_sheet(form.sheet, names)]
        for name in candidates:
            check_xlsx(data, name)
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            check_rough_size(sheet.height, sheet.width)
            values: list[Any] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            rows = [
                Line(number, list(map(_cell_text, row)))
                for number, row in enumerate(values, start=1)
                if row.count("") < len(row)
            ]
            # A cover sheet or a sheet of notes often comes before the table.
            if sum(len(row.numbers) > 1 for row in rows[:SPARE_ROWS]) > 1:
                break
    try:
        grid = arrange(rows, "row", len(rows), form.header_line)
    except InputError as error:
        raise InputError(f"sheet {name!r}: {error}") from None
    if len(names) == 1:
        return grid
    grid.notes.insert(0, f"Read sheet {name!r} of {listed(names)}; --sheet picks another.")
    return grid._replace(place=lambda row: f"sheet {name!r}, {grid.place(row)}")


def _cell_text(value: object) -> str:
    return value.value if isinstance(value, CellError) else as_text(value)


def _find_sheet(wanted: str | int, names: list[str]) -> str:
    """A sheet by its name, or else by its position from 1."""
    known = {str(i): name for i, name in enumerate(names, start=1)}
    known |= {name.strip().casefold(): name for name in names}
    if (key := str(wanted).strip().casefold()) not in known:
        raise InputError(f"there is no sheet {wanted!r}; the sheets, counted from 1, are {names}")
    return known[key]
