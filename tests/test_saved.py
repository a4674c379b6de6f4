"""What version 0.1.0 saved opens whole, and every result has one shape."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import landform as lf

RELEASED = Path(__file__).parent / "data" / "version_1"
EXPECTED = json.loads((RELEASED / "expected.json").read_text())


def flat(value):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {(key, *below): leaf for key, each in items for below, leaf in flat(each).items()}
    return {(): value}


def check_kept(path, found, *skipped):
    old, new = flat(json.loads(path.read_text())), flat(found.to_dict())
    shared = [key for key in old if key[0] in found.to_dict() and key[0] not in skipped]
    assert len(shared) > 20
    assert {key: new[key] for key in shared} == pytest.approx({key: old[key] for key in shared})


def test_a_map_of_version_1(tmp_path):
    old = lf.BoundaryMap.load(RELEASED / "map.json")
    for found in (old, lf.BoundaryMap.load(old.save(tmp_path / "map.json"))):
        check_kept(RELEASED / "map.json", found, "summary")
        assert found.contains(EXPECTED["points"]).tolist() == EXPECTED["contains"]
        assert found.mesh.contains(EXPECTED["points"]).tolist() == EXPECTED["mesh"]
        assert found.x.tolist() == json.loads((RELEASED / "map.json").read_text())["x"]


def test_a_twin_of_version_1(tmp_path):
    old = lf.Twin.load(RELEASED / "twin.json")
    for twin in (old, lf.Twin.load(old.save(tmp_path / "twin.json"))):
        check_kept(RELEASED / "twin.json", twin)
        np.testing.assert_allclose(twin(EXPECTED["points"]), EXPECTED["twin"], rtol=1e-12)
        saved = json.loads((RELEASED / "twin.json").read_text())
        assert twin.trace.error.tolist() == saved["trace"]["error"]


def test_a_boundary_search_of_version_1_goes_on(tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "old")
    problem = lf.Problem.load(folder / "problem.toml", journal=folder / "problem.db")
    found = lf.boundary.map_problem(problem, budget=10)
    assert (found.evaluations, len(lf.read_journal(folder / "problem.db"))) == (10, 16 + 10)


def test_every_result_has_one_shape():
    bounds, box = [(0, 1)] * 2, lf.BlackBox(lambda x: x[0] + 2 * x[1] - 1)
    runs = box.sample(bounds, 30)
    results = {
        "runs": runs,
        "ranking": lf.sensitivity(box, bounds, budget=30),
        "map": lf.map_boundary(box, bounds, budget=30),
        "model": lf.Surrogate.fit(runs),
        "analysis": lf.analyze(runs),
        "steering": lf.steer(box, bounds, target=99, budget=30),
        "reliability": lf.failure_probability(box, bounds, budget=6),
        "optimum": lf.optimize(box, bounds, budget=6),
        "twin": lf.Twin.load(RELEASED / "twin.json"),
    }
    for result in results.values():
        fields = json.loads(json.dumps(result.to_dict(), allow_nan=False))
        assert (fields["summary"], fields["notes"]) == (result.summary, list(result.notes))
        assert fields["format_version"] == 1
    assert [results[name].evaluations for name in list(results)[:5]] == [30] * 5
