"""Every result in a notebook, and on Matplotlib axes."""

import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import landform as lf
from landform.feedback import Activation, Dense, Pipeline
from landform.result import Shown

ODD = "<b>$x^$"  # It is neither valid mathematics nor markup.


@pytest.fixture(scope="module")
def everything(results):
    x = lf.sample([(0, 1)] * 2, 40, rng=0)
    y = x[:, 0] + x[:, 1] ** 2
    frame = pd.DataFrame({ODD: x[:, 0], "b": x[:, 1], f"{ODD}y": y})
    analysis = lf.analyze(frame)
    optimizers = {ODD: lambda f, bounds, seed: f(lf.sample(bounds, 5, rng=seed))}
    return [
        *results.values(),
        *(analysis.atlas, analysis.features, analysis.sensitivity, analysis.surrogate),
        *(analysis.table, lf.read_runs(frame), lf.feature_uncertainty(x, y, "ela_distr")),
        lf.feature_table([frame, frame[:30]], select="ela_distr"),
        lf.steer(lambda x: x[0] ** 2, [(0, 2)], target=2, budget=20),
        Pipeline([Dense([1.0, 2.0]), Activation("sigmoid")]).run([0.1, 0.2], target=1),
        results["twin"].rank_optimizers(optimizers, budget=5, repeats=3),
    ]


def test_each_kind_of_result_shows_its_summary_and_a_picture(everything):
    assert set(map(type, everything)) == set(Shown.__subclasses__())
    for result in everything:
        html = result._repr_html_()
        assert getattr(result, "summary", "")[:12].replace("<", "&lt;").partition(">")[0] in html
        assert html.count("<img") == 1
        assert "<b>" not in html and "<style" not in html


def test_each_draws_on_the_given_axes_alone(everything):
    before = dict(matplotlib.rcParams)
    for result in everything:
        figure = Figure((6, 3))
        left, right = figure.subplots(1, 2)
        assert result.plot(ax=left) is left
        assert left.has_data() and not right.has_data() and not figure.legends
        if ODD in result._repr_html_().replace("&lt;b&gt;", "<b>"):
            figure.savefig(io.BytesIO(), format="svg")  # It would raise on mathematics.
    assert dict(matplotlib.rcParams) == before


def test_without_axes_it_makes_a_figure(results):
    from matplotlib import pyplot

    axes = results["reliability"].plot()
    assert axes.figure is pyplot.gcf() and axes.get_ylabel() == "Probability of failure"
    pyplot.close(axes.figure)
    with pytest.raises(lf.InputError, match="one Matplotlib Axes"):
        results["reliability"].plot(np.array([axes]))


def test_a_result_with_nothing_to_draw_says_why():
    found = lf.sensitivity(np.array([[0, 1, 2], [1, 0, 3.0], [2, 2, 1]]))
    assert "No ranking" in found.plot(Figure().subplots()).texts[0].get_text()
