"""Delimited and whitespace-separated text files."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from statistics import mode

import clevercsv

from landform.errors import InputError
from landform.files import decode
from landform.runs.tables.cells import SPREADSHEET_ERROR, is_number, starts_comment
from landform.runs.tables.grid import Grid
from landform.runs.tables.header import Line
from landform.runs.tables.layout import arrange

SEPARATORS = ",;\t| "

_REMARK = re.compile(
    rf"(?i)((?:^|[\s,;|])[-+]?[\d.,]*\d(?:[ed][-+]?\d+)?[,;]?)\s+(?!{SPREADSHEET_ERROR})#(?!\d)[^\"]*$"
)
# A quoted cell, a name with its unit in brackets, or anything up to the next space.
_WORD = re.compile(r'"([^"]*)"|([^\W\d]\S* [\[(][^\])]*[\])]|\S+)')


def read_text(data: bytes) -> Grid:
    if (decoded := decode(data)) is None:
        raise InputError(
            "it is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8, or give an "
            "Excel or Parquet file its own extension."
        )
    text, encoding = decoded
    lines = [_without_remark(line) if "#" in line else line for line in text.split("\n")]
    count = len(lines) - lines.count("")
    sample = _sample(lines)
    if declared := re.match(r'(?i)"?sep=([^"\w])"?\W*$', lines[0]):
        separator, lines[0] = declared[1], ""
    else:
        separator = _sniff(sample)
    rows = _split_words(lines, sample) if separator == " " else _split_cells(lines, separator)
    grid = arrange(rows, "line", count)
    if encoding == "cp1252" and not "".join(grid.names or ()).isascii():
        grid.notes.append("Read as Windows-1252 text; if names look wrong, save it as UTF-8.")
    return grid


def _without_remark(line: str) -> str:
    if starts_comment(line.lstrip()):
        return line.replace('"', "") if line.count('"') % 2 else line
    return _REMARK.sub(r"\1", line)


def _sample(lines: list[str]) -> list[str]:
    """Some lines that are likely to be runs, so that titles and footers do not sway the sniffer."""
    numeric = (
        line.strip(" ")
        for line in lines
        if re.search(r"(?<!\w)\d", line) and not starts_comment(line.lstrip())
    )
    sample = list(islice(numeric, 100))
    return sample[len(sample) // 3 :][-20:]


def _sniff(sample: list[str]) -> str:
    """The separator, where a space stands for any run of blanks."""
    tabs, words = {line.count("\t") for line in sample}, {len(line.split()) for line in sample}
    if len(tabs) > 1 and len(words) == 1 and 0 not in tabs:
        return " "  # aligned with as many tabs as it takes
    # Padding would pass for a separator, and the sniffer is slow on long lines.
    lines = [re.sub(r" *([,;|\t]) *| +", lambda m: m[1] or " ", line[:300]) for line in sample]
    lines = [re.sub(r'"[^"]*"', "1", line) for line in lines]
    cells = {mark: [line.split(mark) for line in lines if mark in line] for mark in SEPARATORS}
    numbers = {mark: [list(map(is_number, row)) for row in cells[mark]] for mark in SEPARATORS}
    common = [mark for mark in SEPARATORS if 2 * sum(map(any, numbers[mark])) > len(lines)]
    # Commas and spaces also occur inside numbers and dates; the other marks do not.
    candidates = [mark for mark in common if mark not in ", "] or common
    if len(candidates) < 2 or all(map(all, numbers[candidates[0]])):
        return candidates[0] if candidates else ","
    lines = [re.sub(r"\d+", "1", line) for line in lines]
    dialect = clevercsv.Detector().detect("\n".join(lines), candidates, method="consistency")
    return (dialect and dialect.delimiter) or candidates[0]


def _split_cells(lines: list[str], separator: str) -> Iterator[Line]:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            # A name or a remark may span lines, but a quote left open would swallow runs.
            spanned = lines[number : reader.line_num]
            if any(sum(map(is_number, line.split(separator))) > 1 for line in spanned[:-1]) or (
                spanned and '"' not in spanned[-1]
            ):
                raise csv.Error("a quote is not closed")
            yield Line(number, list(map(str.strip, cells)))
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {number} cannot be split ({error}); check its quotes") from error


def _split_words(lines: list[str], sample: list[str]) -> Iterator[Line]:
    width = mode([len(_WORD.findall(line)) for line in sample] or [0])
    for number, line in enumerate(lines, start=1):
        cells = line.split()
        if len(cells) != width or '"' in line:
            cells = [quoted.strip() or bare for quoted, bare in _WORD.findall(line)]
            # In aligned columns, single spaces belong to the names.
            aligned = re.split(r"\s{2,}|\t", line.strip())
            if len(cells) > width == len(aligned) and not any(map(is_number, aligned)):
                cells = aligned
        yield Line(number, cells)
