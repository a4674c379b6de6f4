"""What the pages say."""

import os
import re
from datetime import date

import numpy as np
import pandas as pd
import pytest
from page_reader import Page

import landform as lf

BEAM = "def f(x): return {'mass': x[0] * x[1], 'stress': 1 / (x[0] * x[1] ** 2)}"


def top(path):
    return " ".join(Page(path).text.partition("Problem")[2].split())[:6000]


def test_each_page_stands_alone_and_describes_each_picture(pages):
    for page in map(Page, pages.values()):
        texts, ids = page.values("alt"), page.values("id")
        assert "script" not in page.tags
        assert all(link.startswith(("data:", "#")) for link in page.values("src", "href"))
        assert len(set(texts)) == len(page.values("src")) > 0
        assert len(set(ids)) == len(ids)
        assert {link[1:] for link in page.values("href") if link[0] == "#"} <= set(ids)


def test_each_page_says_where_it_came_from(pages, results):
    for kind, path in pages.items():
        made = results[kind].origin.date.date()
        assert abs(made - date.today()).days <= 1
        assert f"Date {made}" in top(path) and f"landform {lf.__version__}" in top(path)
    best = top(pages["optimization"])
    for words in "function bracket", "Seed 7", "optimize(f, bounds, budget=20, rng=7)", "lower is":
        assert words in best
    assert "2400000000 to 2400001000" in best
    assert top(pages["twin"]).startswith("the function bracket")
    assert top(pages["study"]).startswith("bracket.toml") and "higher is" in top(pages["study"])


def test_a_loaded_result_claims_no_seed_or_command(results, tmp_path):
    twin = lf.Twin.load(results["twin"].save(tmp_path / "twin.json"))
    text = top(lf.write_report(twin, tmp_path / "page.html"))
    for words in "saved as twin.json", "Seed not recorded", "Command not recorded", "of this page":
        assert words in text
    assert str(tmp_path) not in text


@pytest.mark.skipif(os.name != "posix", reason="Windows does not use HOME")
def test_a_page_gives_away_no_folder_or_login(command, problem, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    error = "no /home/ada/mesh.dat at https://ada:hunter2@files.invalid/a?token=hunter2"
    path = problem(f"def f(x):\n assert x[0] < 0.7, {error!r}\n return x[1]", "python = 'sim:f'")
    page = tmp_path / "page.html"
    command("analyze", path, "--n", 12, "--seed", 3, "--select", "ic.m0", f"--report={page}")
    text = Page(page).text
    assert "landform analyze problem.toml --n 12 --seed 3 --select ic.m0 --report=page.html" in text
    assert "Seed 3" in text and "no ~/mesh.dat at https://files.invalid/a" in text
    assert str(tmp_path) not in text and "hunter2" not in text


@pytest.mark.parametrize(
    "words",
    [
        ["--scheduler", "ada:hunter2@cluster.invalid:8786"],
        ["--scheduler=tls://cluster.invalid?token=hunter2"],
        ["--journal", "../../hunter2/runs.journal"],
        ["--journal", r"C:\Users\hunter2\runs.journal"],
    ],
)
def test_a_command_line_loses_what_is_private(results, words, tmp_path):
    page = lf.write_report(results["reliability"], tmp_path / "p.html", command=["run", *words])
    assert "Command run --" in top(page) and "hunter2" not in top(page)


def test_no_two_labels_in_a_plot_are_alike_and_plots_go_by_rank(pages):
    analysis, twin = Page(pages["analysis"]), Page(pages["twin"])
    against = [
        text.partition(" against ")[2] for text in analysis.values("alt") if "against" in text
    ]
    assert "arm_29_" in against[0] and "alloy" in against and len(against) == 4
    for labels in [*twin.labels(), *analysis.labels()]:
        if "alloy" in labels:
            assert len({label for label in labels if label.startswith("Stainless")}) == 15
    for labels in twin.labels():
        values = [label for label in labels if label.startswith("1013")]
        assert len(set(values)) == len(values) >= 3
    assert "The other 19" in analysis.text


def test_the_best_point_passes_the_limits(problem, tmp_path):
    outputs = "[outputs.mass]\n[outputs.stress]\nfails_above = 1"
    path = problem(BEAM, "python = 'sim:f'", outputs, "a = [0.2, 2]\nb = [0.2, 2]")
    found = lf.analyze(path, n=40, select="ic.m0")
    runs = lf.read_runs(path).to_pandas()
    assert found.best[1] == runs.mass[runs.stress < 1].min() > runs.mass.min()
    assert lf.analyze(path.with_suffix(".journal"), select="ic.m0").best == found.best
    assert "best that passes" in Page(lf.write_report(found, tmp_path / "page.html")).text

    path.write_text(path.read_text().replace("fails_above = 1", "fails_above = 0.01"))
    found = lf.analyze(path, budget=0, select="ic.m0")
    assert found.to_dict()["best"]["passes"] is False
    assert "No point passes the limits" in found._repr_html_()


def test_a_best_point_says_when_it_is_a_mean():
    runs = pd.DataFrame({"a": [1.5, 1.5, 2.5, 3.5, 0.2], "y": [1.0, 2.0, 5.0, 4.0, 7.0]})
    assert "y = 1.5 (the mean of 2 runs)" in lf.analyze(runs, select="ic.m0")._repr_html_()


@pytest.mark.parametrize(
    ("margin", "is_ellipse"),
    [
        (lambda x: np.hypot(x[0], 2 * x[1]) - 1, True),
        (lambda x: abs(np.hypot(*x) - 1.5) - 0.3, False),
    ],
)
def test_an_ellipsoid_is_shown_only_if_it_has_the_shape_of_the_region(margin, is_ellipse, tmp_path):
    x = lf.sample([(-2, 2)] * 2, 80, rng=0)
    found = lf.boundary.map_runs(np.c_[x, list(map(margin, x))], threshold=0)
    page = Page(lf.write_report(found, tmp_path / "page.html"))
    assert ("ellipsoid" in page.labels()[0]) == is_ellipse
    if is_ellipse:
        assert float(re.search(r"x2 by (\S+)", page.text)[1]) == pytest.approx(0.5, abs=0.05)
    else:
        assert "not shaped like an ellipsoid" in page.text and "semi-axis" not in page.text
