"""`landform features`, and the same from Python and scikit-learn."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import ioh
import numpy as np
import pandas as pd
import pytest
from samples import LOCAL_CLUSTER, assert_same, design, wavy_bowl
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags

import landform as lf
from landform import feature_table
from landform.analysis.transformer import FeatureTransformer

SAMPLES = [(x, wavy_bowl(x)) for x in (design("uniform", 60, 2 + k % 2, k) for k in range(4))]


def frame(x, y):
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def read(text):
    return pd.read_csv(io.StringIO(text))


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for k, sample in enumerate(SAMPLES):
        frame(*sample).to_csv(f"{k}.csv", index=False)
    return [f"{k}.csv" for k in range(4)]


@pytest.mark.parametrize("jobs", [1, 2])
def test_one_bad_file_does_not_lose_the_rest(command, files, tmp_path, jobs):
    (tmp_path / "=bad.csv").write_text("a,y\n1,2\n2,oops\n3,4\n")
    names = [files[0], "=bad.csv", "absent.csv", *files[1:]]
    status, _, err = command("features", *names, "--out", "out.csv", "--jobs", jobs)
    table = read((tmp_path / "out.csv").read_text())
    assert status == 2
    assert "=bad.csv: line 3, column 'y' is 'oops'" in err
    assert "2 of 6 samples" in err
    assert table.source.tolist() == [files[0], "'=bad.csv", *names[2:]]
    for (_, row), sample in zip(table[table.error.isna()].iterrows(), SAMPLES, strict=True):
        assert_same(row, lf.features(*sample), 1e-12)


def test_options_reach_every_sample(command, files):
    given = ["--select", "cm_conv", "--option", "cells.blocks=4", "--bounds=-5,5", "--maximize"]
    status, out, _ = command("features", "[0-2].csv", *given, "--scale", "none", "--json")
    samples = json.loads(out)["samples"]
    assert (status, [each["source"] for each in samples]) == (0, files[:3])
    options = {"cells": {"blocks": 4}}
    expected = lf.features(*SAMPLES[2], "cm_conv", bounds=(-5, 5), maximize=True, options=options)
    assert samples[2]["features"] == dict(expected)


def test_a_long_table_gives_what_its_parts_would(command, files):
    labels = [("=1+1", -1), ("b", -1), ("=1+1", 2), ("b", 2)]
    parts = [frame(*s).assign(problem=p, d=k) for s, (p, k) in zip(SAMPLES, labels, strict=True)]
    long = pd.concat(parts)[["problem", "d", "x0", "x1", "x2", "y"]].sort_index(kind="stable")
    long.iloc[7, -1] = np.nan
    long.to_csv("long.csv", index=False)
    status, out, err = command("features", "long.csv", "--by", "problem,d")
    table = read(out)
    assert status == 2
    assert "problem b, d 2: line 9, column 'y' is empty" in err
    assert table[["problem", "by.d"]].to_numpy().tolist() == [
        ["'=1+1", -1],
        ["b", -1],
        ["'=1+1", 2],
        ["b", 2],
    ]
    for k in range(3):
        assert_same(table.iloc[k], lf.features(*SAMPLES[k]), 1e-12)


def test_labels_that_are_numbers_keep_their_spelling_and_are_never_merged(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("version,a,y\n007,1,2\n007,3,5\n1.10,2,1\n1.10,4,4\n")
    assert [row.labels["version"] for row in feature_table(path, by="version").rows] == [
        "007",
        "1.10",
    ]
    path.write_text(path.read_text().replace("007", "1.1"))
    assert "both '1.1' and '1.10'" in feature_table(path, by="version").rows[0].error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["0.csv", "--out", "./0.csv"], "would overwrite"),
        (["*.csv", "--out", "3.csv"], "would overwrite"),
        (["absent.csv", "--out", "0.csv"], "cannot read"),
        (["0.csv", "--select", "lon"], "runs the function"),
        (["0.csv", "--option", "cells.block=3"], "Did you mean 'blocks'"),
        (["0.csv", "--option", "blocks"], "GROUP.NAME=VALUE"),
        (["0.csv", "--bounds", "5"], "LOW,HIGH"),
        (["0.csv", "--by", "kind"], "no column 'kind' for --by"),
        (["0.csv", "--jobs", "0"], "at least 1"),
    ],
)
def test_bad_input_changes_no_file(command, files, tmp_path, arguments, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, err = command("features", *arguments)
    assert status == 2
    assert cause in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_interrupted_batch_keeps_what_was_measured():
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    found = feature_table(SAMPLES, "nbc", progress=interrupt)
    assert [row.error for row in found.rows] == [None, None, *["it was not reached"] * 2]
    assert isinstance(found.stopped, KeyboardInterrupt)


def test_an_interrupted_command_keeps_an_earlier_result(command, files, tmp_path, monkeypatch):
    def interrupt(self, task, completed, total):
        if completed == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr("rich.progress.Progress.update", interrupt)
    (tmp_path / "out.csv").write_text("earlier")
    assert command("features", *files, "--out", "out.csv")[0] == 130
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert read(next(tmp_path.glob("out.*.csv")).read_text()).error.count() == 2


def test_executors_give_the_same_table(files):
    from distributed import Client

    expected = feature_table(files).to_pandas()
    with ThreadPoolExecutor(2) as threads:
        assert feature_table(files, executor=threads).to_pandas().equals(expected)
    with Client(processes=False, n_workers=1, **LOCAL_CLUSTER) as client:
        assert feature_table(files, executor=client).to_pandas().equals(expected)


def log_runs(folder, **settings):
    logger = ioh.logger.Analyzer(root=str(folder), folder_name="log", **settings)
    values = []
    for instance, (x, _) in enumerate(SAMPLES, start=1):
        problem = ioh.get_problem(8, instance, x.shape[1])
        problem.attach_logger(logger)
        values.append(np.array(problem(x.tolist())) - problem.optimum.y)
        problem.reset()
    logger.close()
    return next(folder.glob("log/*.json")), values


def test_each_run_of_an_iohprofiler_log_is_a_sample(tmp_path):
    always = [ioh.logger.trigger.ALWAYS]
    path, values = log_runs(tmp_path, triggers=always, store_positions=True)
    rows = sorted(feature_table(path, "ela_meta").rows, key=lambda row: row.labels["instance"])
    assert [(row.labels["function"], row.d) for row in rows] == [("8", 2), ("8", 3)] * 2
    for row, (x, _), y in zip(rows, SAMPLES, values, strict=True):
        assert_same(row.features, lf.features(x, y, "ela_meta"), 1e-3)
    path.write_text(path.read_text().replace('"dimension": 2', '"dimension": 2.0'))
    assert not feature_table(path, "basic").failed
    data = next(tmp_path.glob("log/*/*DIM2.dat"))
    lines = data.read_text().splitlines(keepends=True)
    data.write_text("".join(lines[:1] + lines[2:]))
    assert [row.d for row in feature_table(path).rows] == [None, None, 3, 3]
    path.write_text("{")
    assert "cannot be read as an IOHprofiler index" in feature_table(path).rows[0].error


def test_a_log_may_hold_an_infinite_value_or_an_unset_attribute(tmp_path):
    path, _ = log_runs(tmp_path, triggers=[ioh.logger.trigger.ALWAYS], store_positions=True)
    data = next(tmp_path.glob("log/*/*DIM2.dat"))
    rows = [line.split() for line in data.read_text().splitlines()]
    rows[5][1] = "inf"
    rows = [[*row[:2], "None" if row[0].isdigit() else "sigma", *row[2:]] for row in rows]
    data.write_text("".join(" ".join(row) + "\n" for row in rows))
    found = feature_table(path, "ela_meta").rows
    assert [row.rows - row.n for row in found] == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({}, "store_positions=True"), ({"store_positions": True}, "trigger.ALWAYS")],
)
def test_a_log_that_is_no_sample_says_how_to_make_one(tmp_path, settings, cause):
    assert cause in feature_table(log_runs(tmp_path, **settings)[0]).rows[0].error


def test_the_transformer_in_a_pipeline():
    designs = [design("uniform", 50, 2, seed) for seed in range(12)]
    samples = [(x, (x ** (1 + k % 2)).sum(axis=1)) for k, x in enumerate(designs)]
    transformer = FeatureTransformer("ela_meta.*.adj_r2")
    pipeline = make_pipeline(transformer, DecisionTreeClassifier(random_state=0))
    assert cross_val_score(pipeline, samples, [0, 1] * 6, cv=3).tolist() == [1, 1, 1]
    stacked = np.array([np.c_[sample] for sample in samples])
    table = clone(transformer).set_output(transform="pandas").fit_transform(stacked)
    assert_same(table.iloc[5], lf.features(*samples[5], "ela_meta.*.adj_r2"))
    with pytest.raises(lf.InputError, match="sample 1 of X: y needs one value per row"):
        transformer.transform([samples[0], (designs[0], [1, 2])])


def test_the_settings_go_with_the_values(command, files):
    chosen = "--select", "nbc_soft,disp", "--scale", "y", "--maximize"
    options = "--option", "nbc_soft.temperature=0.02", "--option", "disp.minkowski_p=Infinity"
    table = read(command("features", files[0], *chosen, *options)[1])
    assert (table["scale"][0], table["maximize"][0]) == ("y", True)
    assert "nbc_soft.temperature=0.02 nbc_soft.rank_temperature=0.5" in table["options"][0]
    again = [word for each in table["options"][0].split() for word in ("--option", each)]
    assert read(command("features", files[0], *chosen, *again)[1]).equals(table)
    for job in ("features", "analyze"):
        saved = json.loads(command(job, files[0], *chosen, *options, "--json")[1])
        assert saved["options"]["nbc_soft"] == {"temperature": 0.02, "rank_temperature": 0.5}
        assert saved["options"]["disp"]["minkowski_p"] == "inf"
    assert lf.features(*SAMPLES[0], "nbc_soft").to_pandas().attrs["options"]["nbc_soft"] == {
        "temperature": 0.003,
        "rank_temperature": 0.5,
    }


def test_the_transformer_s_tags_say_what_it_takes():
    takes = get_tags(FeatureTransformer()).input_tags
    assert (takes.two_d_array, takes.three_d_array) == (False, True)
    with pytest.raises(lf.InputError, match="got one table"):
        FeatureTransformer().transform(np.ones((9, 3)))
