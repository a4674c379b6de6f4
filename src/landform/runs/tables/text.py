"""Delimited and whitespace-separated text files."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from statistics import mode

from landform.errors import InputError
from landform.files import decode
from landform.runs.tables.cells import SPREADSHEET_ERROR, is_number, starts_comment
from landform.runs.tables.grid import SPARE_ROWS, Format, Grid
from landform.runs.tables.header import Line
from landform.runs.tables.layout import arrange

SEPARATORS = ",;\t| "
_HEAD_LINES = 10 * SPARE_ROWS  # As far as a header is sought.
_SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " ", r"\s+": " "}
_DECIMAL_COMMA = re.compile(r"(?<![^;|\t ])[-+]?\d+,\d+(?:[eE][-+]?\d+)?(?![^;|\t ])")
_WRAPPED = re.compile(r'"[^"]*(?:""[^"]*)*"')

_REMARK = re.compile(
    rf"(?i)((?:^|[\s,;|])[-+]?[\d.,]*\d(?:[ed][-+]?\d+)?[,;]?)\s+(?!{SPREADSHEET_ERROR})#(?!\d)[^\"]*$"
)
# A quoted cell, a name with its unit in brackets, or anything up to the next space.
_WORD = re.compile(r'"([^"]*)"|([^\W\d]\S* [\[(][^\])]*[\])]|\S+)')


def read_text(data: bytes, form: Format) -> Grid:
    if (decoded := decode(data, form.encoding)) is None:
        raise InputError(
            f"it is not text in {form.encoding or 'UTF-8, UTF-16 or Windows-1252'}. Name its "
            "encoding with --encoding (encoding= in Python), such as utf-16-le for UTF-16 without "
            "a byte-order mark, or give an Excel or Parquet file its own extension."
        )
    text, encoding = decoded
    lines = _unwrapped(text.split("\n"))
    lines = [_without_remark(line) if "#" in line else line for line in lines]
    count = len(lines) - lines.count("")
    sample = _sample(lines[form.header_line :])
    if declared := re.match(r'(?i)"?sep=([^"\w])"?\W*$', lines[0]):
        lines[0] = ""
    if form.sep is not None:
        separator = _typed_separator(form.sep)
    else:
        separator = declared[1] if declared else _sniff(sample)
    lines = _percent_comments(lines, separator)
    rows = _split_words(lines, sample) if separator == " " else _split_cells(lines, separator)
    grid = arrange(rows, "line", count, form.header_line)
    if not form.encoding and encoding == "cp1252":
        grid.notes.append(
            "Read as Windows-1252 text; if names or words look wrong, give --encoding."
        )
    return grid


def _typed_separator(sep: str) -> str:
    separator = _SEPARATOR_NAMES.get(sep, sep) if isinstance(sep, str) else ""
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"--sep (sep= in Python) is one character, tab or space: got {sep!r}")
    return separator


def _unwrapped(lines: list[str]) -> list[str]:
    """A spreadsheet that held each line in one cell saves it in quotes."""
    if not all(_WRAPPED.fullmatch(line) for line in lines[1:] if line):
        return lines
    return [line[1:-1].replace('""', '"') if _WRAPPED.fullmatch(line) else line for line in lines]


def _percent_comments(lines: list[str], separator: str) -> list[str]:
    """MATLAB and COMSOL start comments with %. On one line alone it may start a name: % fat."""
    marked = [at for at, line in enumerate(lines) if line.startswith("%")]
    if len({lines[at] for at in marked}) < 2:
        marked = [at for at in marked if separator in " \t" and lines[at][1:2] == separator]
    for at in marked:
        lines[at] = f"#{lines[at][1:]}"
    return lines


def _without_remark(line: str) -> str:
    if starts_comment(line.lstrip()):
        return line.replace('"', "") if line.count('"') % 2 else line
    return _REMARK.sub(r"\1", line)


def _sample(lines: list[str]) -> list[str]:
    """Some lines that are likely to be runs, so that titles and footers do not sway the sniffer."""
    # A quoted cell, such as the log of a failed run, may span lines.
    head = re.sub(r'(?<=[,;|\t])"(?:[^"]|"")*"', "1", "\n".join(lines[:_HEAD_LINES]))
    numeric = (
        line.strip(" ")
        for line in head.split("\n")
        if re.search(r"(?<!\w)\d", line) and not starts_comment(line.lstrip()) and line[0] != "%"
    )
    sample = list(islice(numeric, 100))
    return sample[len(sample) // 3 :][-20:]


def _sniff(sample: list[str]) -> str:
    """The separator, where a space stands for any run of blanks."""
    tabs, words = {line.count("\t") for line in sample}, {len(line.split()) for line in sample}
    is_aligned = len(tabs) > 1 and len(words) == 1  # With as many tabs as it takes.
    from clevercsv import Detector  # It is slow to import, and only text files need it.

    shapes = [_shape(line.expandtabs() if is_aligned else line) for line in sample]
    dialect = Detector().detect("\n".join(shapes), SEPARATORS, method="consistency")
    return (dialect and dialect.delimiter) or ","


def _shape(line: str) -> str:
    """A short line of the same form, without what is plainly inside a cell."""
    line = re.sub(r'"[^"]*"', "1", line)[:300].strip(" ")
    line = re.sub(r" *([,;|\t]) *| +", lambda found: found[1] or " ", line)
    line = re.sub(r"(?<=[^\W\d]) (?=[^\W\d])", "", line)
    if len(_DECIMAL_COMMA.findall(line)) > 1:
        line = _DECIMAL_COMMA.sub("1", line)
    if "," in line:
        line = re.sub(r"(?<=\d) (?=\d{3}\b)", "", line)
    return re.sub(r"[^,;|\t ]+", "1", line)


def _split_cells(lines: list[str], separator: str) -> Iterator[Line]:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    number, width = 1, 0
    try:
        for cells in reader:
            # A name or a remark may span lines, but a quote left open would swallow runs.
            spanned = lines[number : reader.line_num]
            rows = (line.split(separator) for line in spanned[:-1] if '"' not in line)
            if any(len(row) >= width and sum(map(is_number, row)) > 1 for row in rows) or (
                spanned and '"' not in spanned[-1]
            ):
                raise csv.Error("a quote is not closed")
            yield Line(number, list(map(str.strip, cells)))
            number, width = reader.line_num + 1, len(cells)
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
