"""`landform analyze` and its page, as a user meets them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from page_reader import Page
from samples import base

import landform as lf

EXAMPLE = Path(__file__).parents[1] / "examples" / "footbridge.csv"


def test_json_holds_the_values_of_the_library(command):
    status, out, _ = command(
        "analyze", EXAMPLE, "--json", "--maximize", "--scale", "y", "--select", "nbc,ic.m0"
    )
    found, runs = json.loads(out), pd.read_csv(EXAMPLE)
    assert (status, found["rows"], [*found["inputs"], found["objective"]]) == (0, 1000, list(runs))
    expected = lf.features(
        runs.iloc[:, :4], runs.iloc[:, 4], ["nbc", "ic.m0"], maximize=True, scale="y"
    )
    assert found["features"] == pytest.approx(dict(expected))


def test_an_undefined_feature_is_null_with_its_reason(command, tmp_path):
    (tmp_path / "flat.csv").write_text("a,b,drag\n1.5,2,7\n3,1,7\n2,8,7\n")
    found = json.loads(
        command("analyze", tmp_path / "flat.csv", "--json", "--report", tmp_path / "r.html")[1]
    )
    assert found["features"]["ela_distr.skewness"] is None
    assert found["reasons"]["ela_distr.skewness"] == "y is constant"


def test_the_page_has_every_plot(command, tmp_path):
    status, out, _ = command("analyze", EXAMPLE, "--report", tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert status == 0
    assert len(page.plots()) == 4 + 4 + 4
    for words in ("stiffness_kN_per_m", "lower is better", "Several good areas"):
        assert words in out
        assert words in page.text
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_column_names_stay_text(command, tmp_path):
    names = ["<script>alert(1)</script>", "[bold]$x^$", "\x1b[2J温度", "</title>&"]
    pd.DataFrame(np.column_stack(base()), columns=names).to_csv(tmp_path / "odd.csv", index=False)
    _, out, _ = command("analyze", tmp_path / "odd.csv", "--report", tmp_path / "odd.html")
    page = Page(tmp_path / "odd.html")
    assert "script" not in page.tags
    assert "\x1b" not in out
    for name in (names[0], names[1], "温度", names[3]):
        assert name in out
        assert name in page.text
        assert name in "".join(page.plots())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere.csv"], "cannot read"),
        ([EXAMPLE, "--objective", "drag"], "drag"),
        ([EXAMPLE, "--select", "nbk"], "Did you mean 'nbc'"),
        ([EXAMPLE, "--scale", "z"], "--scale"),
        ([EXAMPLE, "--workers", "0"], "workers must be"),
        ([EXAMPLE, "--report", EXAMPLE], "ends in .html"),
        ([EXAMPLE, "--report", "no/such/folder.html"], "does not exist"),
        (["runs.html", "--report", "./runs.html"], "would overwrite"),
    ],
)
def test_bad_input_exits_with_status_2(command, arguments, message):
    status, out, error = command("analyze", *arguments, "--json")
    assert (status, out) == (2, "")
    assert message in error


@pytest.mark.parametrize("factor", [1e200, 1e-200])
@pytest.mark.parametrize(("n", "d"), [(2, 1), (60, 30)])
def test_pages_of_unusual_tables(tmp_path, n, d, factor):
    runs = np.random.default_rng(0).lognormal(sigma=3, size=(n, d + 1)) * factor
    page = Page(lf.write_report(lf.analyze(runs), tmp_path / "page.html"))
    assert len(page.plots()) == (3 if n == 2 else 9 + 3)
