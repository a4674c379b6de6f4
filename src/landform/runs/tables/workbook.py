"""A sheet of a workbook as a grid."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

from landform.errors import InputError
from landform.runs.tables.cells import as_text
from landform.runs.tables.grid import SPARE_ROWS, Format, Grid, check_rough_size, reading_as
from landform.runs.tables.header import Line
from landform.runs.tables.layout import arrange
from landform.runs.tables.names import listed

_SMALL_AREA = 1_000_000  # Cells, which take 32 bytes each whether filled or not.
_AREA_PER_CELL = 50  # Tuned.
_CHUNK_BYTES = 2**22  # Tuned.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)><(?!/)')


def read_workbook(data: bytes, form: Format) -> Grid:
    with reading_as("a workbook; it may be damaged, locked by a password, or misnamed"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        candidates = (visible or names) if form.sheet is None else [_find_sheet(form.sheet, names)]
        for name in candidates:
            _refuse_stray_cell(data, name)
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


def _refuse_stray_cell(data: bytes, sheet: str) -> None:
    """Calamine allocates the whole rectangle around a sheet's cells, so this must come first."""
    filled, lowest, rightmost = 0, (b"A", b"1"), (b"A", b"1")
    for cells in _filled_cells(data, sheet):
        filled += len(cells)
        lowest = max([lowest, *cells[-1:]], key=lambda cell: int(cell[1]))
        rightmost = max([rightmost, *cells], key=lambda cell: (len(cell[0]), cell[0]))
    height = int(lowest[1])
    width = sum((letter - ord("@")) * 26**k for k, letter in enumerate(rightmost[0][::-1]))
    if height * width > max(_SMALL_AREA, _AREA_PER_CELL * filled):
        far = " and ".join(sorted({b"".join(cell).decode() for cell in (lowest, rightmost)}))
        raise InputError(
            f"sheet {sheet!r} has only {filled:,} filled cells, but they reach as far as {far}. "
            "Delete what lies outside the table."
        )


def _filled_cells(data: bytes, sheet: str) -> Iterator[list[tuple[bytes, bytes]]]:
    """The column and row of each, in batches; none unless the workbook is Office Open XML."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name.lower(): name for name in archive.namelist()}
        if "xl/workbook.xml" not in parts:
            return
        book, links = (
            ElementTree.fromstring(archive.read(parts[name]))
            for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        )
        entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        path = str(PurePosixPath("/xl", target.removeprefix("xl/")))[1:]
        with archive.open(parts[path.lower()]) as xml:
            rest = b""
            while chunk := xml.read(_CHUNK_BYTES):
                # The end is scanned again, since a tag may be cut there.
                yield _FILLED_CELL.findall(rest + chunk)
                rest = chunk[-200:]
