"""Refuse a sheet whose few cells lie far apart.

Calamine allocates the whole rectangle around them, and aborts the process if it cannot, so the
sheet's XML is scanned first.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from xml.etree import ElementTree

from landform.errors import InputError

_SMALL_AREA = 1_000_000  # Cells, which take 32 bytes each whether filled or not.
_AREA_PER_CELL = 50  # Tuned.
_CHUNK_BYTES = 2**22  # Tuned.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)><(?!/)')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def check_xlsx(data: bytes, sheet: str) -> None:
    """One sheet, if the workbook is Office Open XML."""
    filled = height = width = 0
    for cells in _xlsx_cells(data, sheet):
        filled += len(cells)
        height = max([height, *(int(row) for _, row in cells)])
        width = max([width, *map(_column_number, {column for column, _ in cells})])
    _check_area(sheet, filled, height, width)


def check_ods(data: bytes) -> None:
    """Every sheet, if the workbook is OpenDocument, since opening it loads them all."""
    if (archive := _archive_with(data, "content.xml")) is None:
        return
    filled = height = width = rows = 0
    for _, element in ElementTree.iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table-row":
            rows += int(element.get(f"{_TABLE}number-rows-repeated", 1))
            columns = 0
            for cell in element:
                columns += (times := int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
                if cell.get(_VALUE_TYPE):
                    filled, height, width = filled + times, rows, max(width, columns)
            element.clear()
        elif element.tag == f"{_TABLE}table":
            _check_area(element.get(f"{_TABLE}name", ""), filled, height, width)
            filled = height = width = rows = 0


def _check_area(sheet: str, filled: int, height: int, width: int) -> None:
    if height * width > max(_SMALL_AREA, _AREA_PER_CELL * filled):
        raise InputError(
            f"sheet {sheet!r} has only {filled:,} filled cells, but they reach row {height:,} and "
            f"column {width:,}. Delete what lies outside the table; Ctrl+End goes there."
        )


def _column_number(letters: bytes) -> int:
    return int(sum((letter - ord("@")) * 26**k for k, letter in enumerate(letters[::-1])))


def _archive_with(data: bytes, part: str) -> zipfile.ZipFile | None:
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    return archive if archive and part in archive.namelist() else None


def _xlsx_cells(data: bytes, sheet: str) -> Iterator[list[tuple[bytes, bytes]]]:
    """The column and row of each filled cell, in batches."""
    if (archive := _archive_with(data, "xl/workbook.xml")) is None:
        return
    parts = {name.lower(): name for name in archive.namelist()}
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
            yield _FILLED_CELL.findall(rest + chunk)
            rest = chunk[-200:]  # Scanned again, since a tag may be cut there.
