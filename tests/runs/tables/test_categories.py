"""Inputs that are choices."""

import numpy as np
import pandas as pd
import pytest
from samples import assert_same

import landform as lf

EFFECTS = {"steel": 5.0, "none": 0.0, "cast iron": 1.0}


def runs(cells=None, name="alloy"):
    """Thirty runs: each level at the same ten widths, so that its mean is its effect plus 4.5."""
    levels, width = np.tile(list(EFFECTS), 10), np.repeat(np.arange(10.0), 3)
    y = width + [EFFECTS[level] for level in levels]
    return pd.DataFrame({"width": width, name: levels if cells is None else cells, "y": y})


def changed(row, cell):
    return [cell if at == row else level for at, level in enumerate(list(EFFECTS) * 10)]


def test_levels_are_placed_by_their_mean_objective(read):
    table = read(runs().to_csv(index=False))
    assert table.inputs == ("width", "alloy")
    assert table.categories == {"alloy": pytest.approx({"none": 0, "cast iron": 0.203, "steel": 1})}
    assert table.x[:3, 1].tolist() == pytest.approx([1, 0, 0.203])
    assert "Took 'alloy' as 3 categories" in table.notes[0]


def test_names_and_row_order_do_not_matter_and_codes_can_be_declared():
    expected = lf.read_table(runs()).x
    coded = lf.read_table(
        runs([30, 10.0, -2] * 10)[::-1].reset_index(drop=True), categorical="alloy"
    )
    assert (coded.x[::-1] == expected).all()
    assert list(coded.categories["alloy"]) == ["10", "-2", "30"]
    assert lf.read_table(runs([30, 10, -2] * 10)).x[:3, 1].tolist() == [30, 10, -2]


def test_levels_with_one_mean_are_not_repeats():
    analysis = lf.analyze(runs().assign(y=lambda frame: frame.width))
    assert (analysis.noise, len(analysis.y)) == (None, 30)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (runs(["1.5", "2,5O", *["3"] * 28]), "column 'alloy' is '2,5O', not a finite number"),
        (runs(changed(4, "7")), "also holds numbers"),
        (runs(["5 mm", "10 mm"] * 15), "start like numbers"),
        (runs(["ok", "redo"] * 15, "Label"), "labels or remarks"),
        (runs(["", "old", "redo"] * 10), "many of its cells are empty"),
        (runs(changed(4, "Steel")), "'Steel', 'steel' may be one level"),
        (runs(changed(4, "stel")), "'stel' occurs only once"),
        (runs(["pass", "bad"] * 15)[["width", "y", "alloy"]], "comes after the objective"),
        (runs(changed(4, "")), "line 6, column 'alloy' is empty"),
    ],
)
def test_nothing_doubtful_becomes_categories(read, frame, cause):
    with pytest.raises(lf.InputError, match=cause):
        read(frame.to_csv(index=False))


def test_a_declared_column_may_come_last_and_lose_rows(read):
    frame = runs(changed(4, "N/A"))[["width", "y", "alloy"]]
    table = read(frame.to_csv(index=False), categorical="alloy", missing="drop")
    assert (table.objective, table.x.shape) == ("y", (29, 2))


@pytest.mark.parametrize("bounds", [None, (0, 9), {"width": (0, 9)}])
def test_features_encodes_a_frame_as_a_table_is(bounds):
    frame, table = runs(), lf.read_table(runs())
    found = lf.features(frame[["width", "alloy"]], frame.y, bounds=bounds)
    assert_same(found, lf.features(table.x, table.y))
    assert found["ela_meta.lin_simple.adj_r2"] > 0.9999
    assert found.notes == table.notes
    assert frame.equals(runs())


def test_the_analysis_names_levels(tmp_path):
    analysis = lf.analyze(runs(["<b>=1", "$x$", "c"] * 10), categorical="alloy")
    assert analysis.best == ({"width": 0, "alloy": "$x$"}, 0)
    assert "<b>" not in lf.write_report(analysis, tmp_path / "page.html").read_text("utf-8")
