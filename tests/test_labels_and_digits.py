"""Different things never read alike."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import landform as lf
from landform.digits import among, figures
from landform.labels import short_labels

QUICK = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@QUICK
@given(
    st.lists(st.text("ab #1…", max_size=30), max_size=12), st.integers(0, 30), st.integers(10, 30)
)
def test_labels_fit_and_differ(parts, shared, width):
    labels = short_labels([f"{'x' * shared}{part}{'y' * shared}" for part in parts], width)
    assert len(set(labels)) == len(parts)
    assert all(len(label) <= width for label in labels)


def test_a_label_keeps_what_tells_it_apart():
    names = [f"front_suspension_{side}_bushing_radial_stiffness" for side in ("inner", "outer")]
    inner, outer = short_labels(names, 24)
    assert "inner" in inner and "outer" in outer


@QUICK
@given(st.floats(-1e300, 1e300), st.lists(st.floats(0, 1), max_size=6), st.integers(0, 16))
def test_figures_keep_the_order_of_their_values(base, steps, decades):
    values = sorted({base * (1 + step / 10**decades) for step in steps})
    assert sorted(set(map(float, figures(values)))) == list(map(float, figures(values)))


def test_a_value_never_reads_as_its_limit():
    assert float(among(249.99999991, [0, 400], [250])) < 250


def test_summaries_place_a_point_in_a_narrow_range():
    found = lf.optimize(lambda x: abs(x[0] - 1.0000004e12), [(1e12, 1.000001e12)], budget=6)
    space = found.runs.space
    shown = float(space.describe(found.runs.codes[0]).partition("= ")[2])
    assert shown == pytest.approx(found.runs.codes[0, 0], abs=1e3)
    assert float(found.summary.rpartition("= ")[2][:-1]) == pytest.approx(found.x[0], abs=1e3)
