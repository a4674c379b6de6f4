"""Text files as people save them give the clean file's result, or a message with the cause."""

import numpy as np
import pytest

from landform.errors import InputError
from landform.runs.tables import read_table

X, Y = [[0.5, 1200], [-2.25, 30], [4, 7]], [10.5, 0.001, 3]
BODY = "0.5,1200,10.5\n-2.25,30,0.001\n4,7,3\n"
CLEAN = "a,b,cost\n" + BODY
SPACED = CLEAN.replace(",", " ")


def joined(separator, decimal="."):
    return CLEAN.translate({ord(","): separator, ord("."): decimal})


def each_line(pattern):
    return "".join(pattern.format(*line.split(",")) + "\n" for line in CLEAN.splitlines())


SAME = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bars": each_line("| {} | {} | {} |"),
    "markdown": each_line("|{}|{}|{}|").replace("\n", "\n|---|---|---|\n", 1),
    "tabs": joined("\t"),
    "aligned": each_line("  {:>8} {:>8} {:>8}"),
    "aligned by tabs": "a\tb\tcost\n0.5\t\t1200\t10.5\n-2.25\t30\t0.001\n4\t\t7\t\t3\n",
    "padded": each_line("{:>8} , {:<8}, {}"),
    "quoted": each_line('"{}","{}","{}"'),
    "trailing separators": each_line("{},{},{},,"),
    "empty columns": each_line(",{},,{},{}"),
    "decimal commas": joined(";", ","),
    "decimal commas and spaces": joined(" ", ","),
    "decimal commas and tabs": joined("\t", ","),
    "declared separator": "sep=;\n" + joined(";"),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "thousands with points": joined(";", ",").replace("1200", "1.200"),
    "thousands with spaces": CLEAN.replace("1200", "1\u00a0200"),
    "unicode minus": CLEAN.replace("-", "−"),
    "fortran": SPACED.replace("1200", "1.2D+03").replace("0.001", "1.0d-03"),
    "percent": CLEAN.replace("0.001", "0.1%"),
    "comments": '# a 5" pipe\n' + CLEAN.replace("10.5\n", "10.5  # first, best\n# 1,2,3\n"),
    "comment as wide as the table": SPACED.replace("\n", "\n# the first batch\n", 1),
    "commented header": "# made by solver 2.1\n# " + SPACED,
    "commented header with commas": "# " + CLEAN,
    "commented header with spaces": "# a b cost\n" + BODY,
    "commented header and units": "# a,b,cost\n# m,kg,EUR\n" + BODY,
    "percent header": "%  " + SPACED,
    "percent comments": "% Model,wing.mph\n% " + CLEAN,
    "lists of one": "a,b,cost\n[0.5],[1200],[10.5]\n[-2.25],30,tensor(0.001)\n4,7,np.float64(3)\n",
    "lines in quotes": each_line('"{},{},{}"'),
    "titles": "Wind tunnel, March 2024\nSeed,3,\n\n" + CLEAN,
    "many settings": "Seed,1\nRuns,3\nInputs,2\nLevel,5\n" + CLEAN,
    "title with numbers": "Batch 3 of 12 in 2024\n" + SPACED,
    "title as wide as the table": "Wind tunnel results\n" + SPACED,
    "units": "a,b,cost\nm/s,kg,-\n" + BODY,
    "units in brackets": "a,b,cost\n[furlong],,[EUR]\n" + BODY,
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "row names": 'a b cost\n"1" 0.5 1200 10.5\n"2" -2.25 30 0.001\n"5" 4 7 3\n',
    "column named #": "#,a,b,cost\n1,0.5,1200,10.5\n2,-2.25,30,0.001\n3,4,7,3\n",
    "spaced column named #": "# a b cost\n1 0.5 1200 10.5\n2 -2.25 30 0.001\n3 4 7 3\n",
    "concatenated": CLEAN.replace("4,7", "\ufeffa,b,cost\n4,7"),
    "footer": CLEAN + "\nTotal,1237,13.501\nMittelwert,412.3,4.5\nEnd of report\n",
    "labelled footer": "id,a,b,cost\np,0.5,1200,10.5\nq,-2.25,30,0.001\nr,4,7,3\nMean,1,412,4\n",
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_gives_the_clean_result(read, content):
    table = read(content)
    assert (table.inputs, table.objective, table.rows) == (("a", "b"), "cost", 3)
    assert (table.x.tolist(), table.y.tolist()) == (X, Y)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Temp °C", "Länge", "µ"])
@pytest.mark.parametrize("repeats", [1, 100])
def test_names_survive_the_encoding(read, encoding, name, repeats):
    assert read(f"{name},b,y\n{BODY * repeats}".encode(encoding)).inputs == (name, "b")


@pytest.mark.parametrize("header", ["", "0,1,2\n", "# made by the solver today\n", "Results\n"])
def test_without_a_header(read, header):
    table = read(header + BODY)
    assert (table.inputs, table.objective, table.y.tolist()) == (("x1", "x2"), "y", Y)
    assert "named x1" in table.notes[0]


@pytest.mark.parametrize("header", ["wall area  b  y", '"wall area" b y'])
def test_names_with_spaces_in_spaced_columns(read, header):
    assert read(f"{header}\n{BODY.replace(',', ' ')}").inputs == ("wall area", "b")


@pytest.mark.parametrize("style", ["%.17g", "%.18e"])
def test_floats_are_exact(tmp_path, style):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(2500, 3)) * 10.0 ** rng.integers(-300, 300, (2500, 3))
    np.savetxt(tmp_path / "runs.out", data, fmt=style, header="a b y")
    table = read_table(tmp_path / "runs.out")
    assert np.array_equal(np.column_stack([table.x, table.y]), data)
    assert table.x.flags.c_contiguous


def test_a_lone_comma_before_three_digits_needs_the_decimal_mark(read):
    content = "a;y\n5;1,234\n9;2,500\n"
    with pytest.raises(InputError, match=r"line 2, column 'y' is '1,234'.*--decimal"):
        read(content)
    assert read(content, decimal=",").y.tolist() == [1.234, 2.5]
    assert read(content, decimal=".").y.tolist() == [1234, 2500]
    assert read(content.replace(",", ".")).y.tolist() == [1.234, 2.5]


REFUSED = {
    "empty": b"",
    "not text": bytes(range(256)) * 4,
    "no row of numbers": "a,b,y\n",
    "only one column": "y\n1.5\n2.5\n",
    "line 1 looks like a header of 1": "y\n1,5\n2,5\n",
    "line 1 looks like a header of 3": "a,b,y\n1,2,3,5\n1,4,6,5\n",
    "line 1 looks like a header": "a;b;y\n" + BODY,
    "line 5, column 'a' is 'about 4'": CLEAN + "about 4,1,2\n",
    "line 5 has 2 cell": CLEAN + "1,2\n",
    "line 6 has 4 cell": CLEAN + "\n1,2,3,4\n",
    "2 columns are named 'a'": "a,a,y\n" + BODY,
    "line 3 cannot be split": CLEAN.replace("0.001", '"0.001'),
    "line 5 repeats the header": CLEAN + "b,a,cost\n" + BODY,
    "line 8 is the sum": CLEAN + BODY + "4.5,2474,27.002\n",
    "line 6 is the mean": "a,y\n1,1\n2,4\n4,16\n5,25\n3,11.5\n",
    "lines 2 and 4 both start with 'total'": "joint,a,y\n" + "total,1,2\npartial,3,4\n" * 3,
    "line 5, column 'a' is '#N/A'": CLEAN + "#N/A,1,2\n",
    "past the limit": "a,y\n" + "1,2\n" * 1_100_000,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refuses_with_the_cause(read, cause):
    with pytest.raises(InputError, match=f"^runs.csv: .*{cause}"):
        read(REFUSED[cause])


@pytest.mark.parametrize("cell", ["", "NaN", "-inf", "NA", "#DIV/0!", "failed", "no convergence"])
def test_missing_objective(read, cell):
    content = f"# runs\na,y\n5,1\n\n7,{cell}\n9,3\n"
    with pytest.raises(InputError, match=r"line 5, column 'y' is .*--missing drop"):
        read(content)
    dropped = read(content, missing="drop")
    assert (dropped.x.tolist(), dropped.rows, dropped.failed.size) == ([[5], [9]], 3, 0)
    assert dropped.notes[0].startswith("Dropped 1 of 3 rows")
    worst = read(content, missing="worst")
    assert (worst.y.tolist(), worst.failed.tolist()) == ([1, 3, 3], [1])
    assert read(content, missing="worst", maximize=True).y.tolist() == [1, 1, 3]


@pytest.mark.parametrize("header", ["a,b,y\n", ""])
def test_a_failed_first_run_is_not_a_header(read, header):
    table = read(f"{header}1,2,diverged\n{BODY}", missing="worst")
    assert table.y.tolist() == [10.5, *Y]


def test_a_centre_point_that_is_true_either_way_stays(read):
    assert read("a,y\n1,3\n2,5\n4,9\n5,11\n3,7\n").y.tolist() == [3, 5, 9, 11, 7]
    assert read("a,y\n1,2\n2,9\n3,7\n4,8\n5,9\n3,7\n").rows == 6


def test_subtotals_are_skipped(read):
    table = read("a,b,cost\n" + f"{BODY}Total,1237,13.501\n" * 2)
    assert table.y.tolist() == Y * 2


@pytest.mark.parametrize(
    ("name", "maximize"),
    [("val_acc", True), ("Accuracy (%)", True), ("accuracy (mm)", False), ("val_loss", False)],
)
def test_the_name_of_a_gain_sets_the_direction(read, name, maximize):
    content = f"a,b,{name}\n{BODY}"
    assert read(content).maximize is maximize
    assert read(content, maximize=not maximize).maximize is not maximize


def test_a_footer_in_any_language_among_run_numbers(read):
    table = read("run,a,y\n" + "".join(f"{i},{i % 3},7\n" for i in range(9)) + "Keskiarvo,1,7\n")
    assert (table.rows, table.notes) == (
        9,
        ("Skipped line 11 ('Keskiarvo'): a footer, not a run.",),
    )


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN.encode("utf-16-le"), {"encoding": "utf-16-le"}),
        (joined(":"), {"sep": ":"}),
        (joined("\t"), {"sep": "tab"}),
        ("p,q,r\n1,2,3\n1,2,4\n" + CLEAN, {"header": 4}),
        ("# " + SPACED, {"header": "1", "sep": "space"}),
    ],
)
def test_the_format_can_be_given(read, content, options):
    table = read(content, **options)
    assert (table.inputs, table.x.tolist(), table.y.tolist()) == (("a", "b"), X, Y)


def test_names_may_be_numbers_or_absent_or_in_another_code_page(read):
    assert read("400,500,600\n" + BODY, header=1).inputs == ("400", "500")
    assert read("0,1,2\n" + BODY, header="none").y.tolist() == [2, *Y]
    assert read(f"温度,b,y\n{BODY}".encode("gbk"), encoding="gbk").inputs == ("温度", "b")
    assert read("% fat,b,y\n" + BODY).inputs == ("% fat", "b")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"encoding": "klingon"}, "encoding 'klingon'"),
        ({"sep": "::"}, "one character"),
        ({"header": 0}, "counted from 1"),
        ({"header": 9}, "line 9"),
    ],
)
def test_a_wrong_format_is_refused(read, options, cause):
    with pytest.raises(InputError, match=cause):
        read(CLEAN, **options)


def test_rows_of_numbers_are_never_skipped_without_a_word(read):
    assert "2 line(s) of numbers above" in read("p,q\n1,2\n3,4\n" + CLEAN).notes[-1]
    assert "line 5: it starts with #" in read(CLEAN + "#7,1,2\n").notes[-1]


def test_separators_inside_cells(read):
    assert read("a\ty\tnote\n1\t2\n4\t5\tran well\n7\t8\n9\t1\tok\n").y.tolist() == [2, 5, 8, 1]
    assert read("a,y,note\n1,2,p; q r\n4,5,s; t u\n", inputs="a").y.tolist() == [2, 5]
    assert read("a,y\n1 200,3 400\n2 200,3 500\n").y.tolist() == [3400, 3500]


def test_a_failed_first_run_with_labels_is_not_a_header(read):
    content = "id,alloy,time,error\np,steel,1,blew up\nq,iron,5,2\nr,tin,3,4\n"
    assert read(content, inputs="time", missing="worst").y.tolist() == [4, 2, 4]
