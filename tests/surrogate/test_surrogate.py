"""The public model, in the user's names and units."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import landform as lf

MODULI = {"steel": 210, "wood": 11, "alloy": 70}
SPACE = {
    "span": lf.LogScale(1, 10),
    "bars": lf.Integer(1, 6),
    "material": lf.Choice(list(MODULI)),
    "load": stats.norm(10, 1),
}


def sag(x):
    return x[3] * x[0] ** 3 / MODULI[x[2]] / x[1]


@pytest.fixture(scope="module")
def runs():
    return lf.BlackBox(sag, outputs=["sag"]).sample(SPACE, 80)


@pytest.mark.parametrize("source", ["runs", "file"])
def test_it_predicts_new_runs_by_name_and_after_saving(runs, source, tmp_path):
    given = runs if source == "runs" else runs.to_csv(tmp_path / "runs.csv")
    model = lf.Surrogate.fit(given, bounds=SPACE)
    x = lf.sample(SPACE, 300, rng=1)
    truth, frame = np.array(list(map(sag, x))), pd.DataFrame(x, columns=list(SPACE)).iloc[:, ::-1]
    low, high = model.interval(frame)
    assert np.median(np.abs(model.predict(frame) / truth - 1)) < 0.01
    assert ((low <= truth) & (truth <= high)).mean() > 0.85
    loaded = lf.Surrogate.load(model.save(tmp_path / "model.json"))
    np.testing.assert_array_equal(loaded.interval(x), (low, high))
    assert loaded.predict(dict(frame.iloc[0])) == pytest.approx(model.predict(x)[0])


@pytest.mark.parametrize(
    "f", [lambda x: x[:, 0] * x[:, 1], lambda x: np.floor(3 * x[:, 0]) % 2 * (x[:, 1] > 0.3)]
)
def test_each_form_is_saved_and_a_damaged_file_refused(f, tmp_path):
    x = lf.sample([(0, 1)] * 2, 1500, rng=0)
    model = lf.Surrogate.fit(np.c_[x, f(x)])
    saved = json.loads(model.save(path := tmp_path / "model.json").read_text())
    np.testing.assert_array_equal(lf.Surrogate.load(path).predict(x), model.predict(x))
    form = saved["model"]["regressor"]["form"]
    for key in ("rights", "columns", "roots", "coefficients"):
        if key in form:
            kept, form[key] = form[key], [10**6] * (len(form[key]) - (key == "coefficients"))
            path.write_text(json.dumps(saved))
            form[key] = kept
            with pytest.raises(lf.InputError, match="damaged"):
                lf.Surrogate.load(path)
    assert model.form != "Gaussian process"


def test_an_analysis_hands_out_the_model_behind_its_ranking(runs):
    found = lf.analyze(runs)
    assert found.surrogate.quality == found.sensitivity.quality
    assert type(found.best[0]["bars"]) is int


@pytest.mark.parametrize("seen", [["steel", "alloy"], ["steel"]])
def test_nothing_is_promised_at_an_option_without_runs(runs, seen, tmp_path):
    fitted = lf.Surrogate.fit(runs.where([material in seen for material in runs.x[:, 2]]))
    points = [[3, 2, "steel", 10], [3, 2, "wood", 10]]
    for model in (fitted, lf.Surrogate.load(fitted.save(tmp_path / "model.json"))):
        low, high = model.interval(points)
        assert (low[0], high[0]) == pytest.approx([sag(points[0])] * 2, rel=0.2)
        assert (low[1], high[1]) == (-np.inf, np.inf)
