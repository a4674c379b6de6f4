"""Workbooks, Parquet files, DataFrames and arrays."""

import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from landform.errors import InputError
from landform.runs.tables import read_table

FRAME = pd.DataFrame({"Länge": [1.234, 1e-7, 1 / 4], "on": [True, False, True], "y": [3, 9, 4]})
X = [[1.234, 1], [1e-7, 0], [0.25, 1]]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(("name", "write"), [("a.xlsx", "to_excel"), ("a.parquet", "to_parquet")])
def test_binary_files(tmp_path, read, name, write):
    getattr(FRAME, write)(tmp_path / name)
    data = (tmp_path / name).read_bytes()
    table = read(data, name.upper())
    assert (table.inputs, table.x.tolist(), table.source) == (("Länge", "on"), X, name.upper())
    with pytest.raises(InputError, match="damaged"):
        read(data[:-40], name)


def test_sheets(tmp_path):
    path = workbook(
        tmp_path / "book.xlsx",
        About=[["Wind tunnel"], ["Year", 2024]],
        Runs=[[], [None, "Title"], [None, "a", "y"], [None, 1.234, 2], [None, "1,5", 4]],
        Later=[[], ["a", "y"], [5, 6], [7, None], [9, 1]],
    )
    table = read_table(path)
    assert table.x.tolist() == [[1.234], [1.5]]
    assert "'Runs'" in table.notes[0]
    for sheet in ("later", 3, "3"):
        with pytest.raises(InputError, match="row 4, column 'y' is empty"):
            read_table(path, sheet=sheet)
    with pytest.raises(InputError, match=r"no sheet 'x'.*'Runs'"):
        read_table(path, sheet="x")


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.convert_dtypes(),
        FRAME.astype(object),
        FRAME.astype(str),
        FRAME.astype("category"),
        FRAME.set_index("Länge"),
    ],
)
def test_frames(frame):
    table = read_table(frame)
    assert (table.x.tolist(), table.y.tolist(), table.source) == (X, [3, 9, 4], "DataFrame")


def test_an_arrow_table_and_an_index_over_numbered_columns():
    assert read_table(pa.Table.from_pandas(FRAME)).x.tolist() == X
    table = read_table(FRAME.set_index("Länge").set_axis([0, 1], axis=1))
    assert (table.inputs, table.x.tolist()) == (("Länge", "x1"), X)


def test_a_row_of_spreadsheet_errors_does_not_vanish(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Runs=[["a", "y"], [1.5, 2], ["#N/A"] * 2, [3.5, 4]])
    with pytest.raises(InputError, match="row 3, column 'a' is '#N/A'"):
        read_table(path)


@pytest.mark.parametrize("cell", ["XFD1048576", "AT1000000", "A1048576"])
def test_a_stray_far_cell_is_named_before_the_sheet_is_loaded(tmp_path, cell):
    rows = [["a", "y"], [1.5, 2], [3.5, 4]]
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", Clean=rows, Stray=rows))
    book["Stray"][cell] = "x"
    book["Clean"][cell].number_format = "0.0"
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").rows == 2
    with pytest.raises(InputError, match=r"7 filled cells, but they reach row 1,0"):
        read_table(tmp_path / "a.xlsx", sheet="Stray")


def test_a_stray_far_cell_in_an_open_document(tmp_path):
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    row = '<t:table-row><t:table-cell {}/><t:table-cell o:value-type="float"/></t:table-row>'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr(
            "content.xml",
            f'<t:table xmlns:t="{urn}:table:1.0" xmlns:o="{urn}:office:1.0">{row.format("")}'
            '<t:table-row t:number-rows-repeated="300000"/>'
            + row.format('t:number-columns-repeated="300"')
            + "</t:table>",
        )
    with pytest.raises(InputError, match="row 300,002 and column 301"):
        read_table(tmp_path / "a.ods")


def test_an_array_is_copied():
    array = np.array([[0.5, 2, 3], [4, 5, 6]])
    table = read_table(array)
    table.x[:] = table.y[:] = 0
    assert (table.inputs, table.objective, table.source) == (("x1", "x2"), "y", "array")
    assert array.tolist() == [[0.5, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("no-such-table.csv", "cannot read"),
        (".", "folder"),
        (None, "2-D array"),
        (np.arange(3), r"shape \(3,\)"),
        ([[1, 2], [3]], "2-D array"),
        (FRAME[:0], "empty"),
        (FRAME.assign(y=[1, np.inf, 2]), "index 1, column 'y' is 'inf'"),
        (FRAME.assign(on=["1 mm", "2 mm", "3 mm"]), "'on' holds text or dates"),
        (np.ma.masked_equal([[1.0, 2], [3, 4]], 4), "row 1 .*column 'y'"),
        (np.zeros((2, 1002)), "past the limit"),
    ],
)
def test_refuses_with_the_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        read_table(source)


def test_only_parquet_needs_pyarrow(tmp_path):
    FRAME.to_csv(tmp_path / "a.csv")
    FRAME.to_excel(tmp_path / "a.xlsx")
    FRAME.to_parquet(tmp_path / "a.parquet")
    code = (
        "import sys; sys.modules['pyarrow'] = None; import landform as lf\n"
        "for name in 'a.csv', 'a.xlsx', 'a.parquet': print(lf.read_table(name).rows)"
    )
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["3", "3"]
    assert 'pip install ".[parquet]"' in done.stderr
