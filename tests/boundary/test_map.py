"""What a map says, against an ellipse's formulas; and its files."""

import json

import numpy as np
import pandas as pd
import pytest

import landform as lf
from landform.boundary import read_sembas, write_sembas

BOUNDS = {"speed": (0, 100), "mass": (3, 3), "grip": (0, 1)}


def radius(x, centre=40):
    return np.hypot((x[..., 0] - centre) / 20, (x[..., 2] - 0.5) / 0.1)


def test_volume_and_region_are_the_ellipses(oval):
    (region,), true = oval.regions, np.pi * 0.2 * 0.1
    low, high = oval.volume_interval
    assert 0.9 * true < low < true < high < 1.1 * true
    assert oval.volume == pytest.approx(true, rel=0.02) == region.volume
    np.testing.assert_allclose(region.centre, [40, 3, 0.5], rtol=0.01)
    np.testing.assert_allclose([region.low, region.high], [[20, 3, 0.4], [60, 3, 0.6]], rtol=0.03)
    scaled = oval.axes / [[20], [1], [0.1]]
    np.testing.assert_allclose(scaled, [[1, 0, 0], [0, 0, 0], [0, 1, 0]], atol=0.04)
    assert region.runs == (oval.answers <= 1).sum()


def test_points_lie_all_round_the_boundary_with_outward_normals(oval):
    np.testing.assert_allclose(radius(oval.points), 1, atol=1e-3)
    assert oval.contains(oval.points).all()
    offsets = (oval.points - [40, 3, 0.5]) / [20, 1, 0.1]
    assert np.diff(np.sort(np.arctan2(offsets[:, 0], offsets[:, 2]))).max() < 0.3
    slopes = offsets / [20, 1, 0.1]
    true = slopes / np.linalg.norm(slopes, axis=1, keepdims=True)
    assert np.median(np.linalg.norm(oval.normals - true, axis=1)) < 1e-3


@pytest.mark.parametrize("point", [[90, 3, 0.9], [45, 3, 0.52], [0, 3, 0.5]])
def test_the_nearest_point_is_that_of_a_search_all_round(oval, point):
    angles = np.linspace(0, 2 * np.pi, 100_000)
    rim = np.c_[40 + 20 * np.cos(angles), 3 + 0 * angles, 0.5 + 0.1 * np.sin(angles)]
    best = rim[np.linalg.norm((rim - point) / [100, 1, 1], axis=1).argmin()]
    np.testing.assert_allclose(oval.nearest(point), best, rtol=2e-3)


def test_pairs_are_real_runs_on_opposite_sides(oval):
    assert len(oval.pairs) > 1
    assert oval.pairs[0].distance < 0.005
    for pair in oval.pairs:
        assert radius(pair.failing) == pair.failing_answer <= 1 < radius(pair.passing)
        apart = (pair.failing - pair.passing) / [100, 1, 1]
        assert pair.distance == pytest.approx(np.linalg.norm(apart))


def test_contains_takes_names_and_refuses_what_it_cannot_place(oval):
    frame = pd.DataFrame({"grip": [0.5, 0.5, 7], "speed": [55, 65, 40], "mass": 3, "other": "a"})
    assert oval.contains(frame).tolist() == [True, False, False]
    assert oval.contains({"speed": 40, "mass": 3, "grip": 0.5})
    assert oval.contains(np.empty((0, 3))).shape == (0,)
    for bad in ([[1, 2]], [[40, 3, np.nan]], frame[["grip"]], "here"):
        with pytest.raises(lf.InputError, match="points"):
            oval.contains(bad)


def test_a_moved_boundary_is_found_again_and_compared(oval):
    moved = lf.map_boundary(lambda x: radius(x, 44) <= 1, BOUNDS, budget=70, previous=oval)
    assert moved.answers[0] == 1
    lens = 2 * np.arccos(0.1) - 0.1 * np.sqrt(4 - 0.04)  # Of unit circles 0.2 apart.
    overlap = oval.overlap(moved)
    assert overlap.f1 == pytest.approx(lens / np.pi, abs=0.02)
    assert overlap.only_this == pytest.approx((np.pi - lens) * 0.02, rel=0.25)
    shifts, speeds = oval.shifts(moved), oval.points[:, 0]
    assert shifts[[speeds.argmin(), speeds.argmax()]] == pytest.approx([-0.04, 0.04], abs=0.012)
    with pytest.raises(lf.InputError, match="needs the bounds"):
        lf.map_boundary(radius, [(0, 1)] * 3, budget=5, previous=oval)


def test_a_saved_map_answers_the_same(tmp_path):
    bounds = {"r": lf.LogScale(1, 100), "c": (0, 1)}
    found = lf.map_boundary(
        lambda x: None if x[1] > 0.9 else x[0] * x[1] > 9,
        bounds,
        budget=60,
        method="adherence",
        axes=[5, 0.1],
    )
    loaded = lf.BoundaryMap.load(found.save(tmp_path / "map.json"))
    assert loaded.to_dict() == found.to_dict()
    points = lf.sample(bounds, 500, rng=0)
    np.testing.assert_array_equal(loaded.contains(points), found.contains(points))
    np.testing.assert_array_equal(loaded.mesh.contains(points), found.mesh.contains(points))


@pytest.mark.parametrize(
    "damage",
    [
        {"x": [[1, 2]]},
        {"answers": [1]},
        {"accuracy": None},
        {"limits": [{"threshold": "a"}]},
        {"fields": [{"parts": [], "union": True}]},
        {"space": {"inputs": list("abc"), "named": True, "bounds": [[1, 0]] * 3, "log_inputs": []}},
        {"uniform_runs": -1},
    ],
)
def test_a_damaged_map_is_refused(oval, tmp_path, damage):
    path = oval.save(tmp_path / "map.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    with pytest.raises(lf.InputError, match="damaged"):
        lf.BoundaryMap.load(path)


def test_a_sembas_report_is_written_with_its_fields_and_read_back(oval, tmp_path):
    path = write_sembas(oval, tmp_path / "report.json")
    report = json.loads(path.read_text())
    assert " ".join(report) == (
        "explorer_type adherer_type explorer_parameters adherer_parameters b_count "
        "boundary_points boundary_surface notes"
    )
    assert report["b_count"] == len(oval.points)
    np.testing.assert_allclose(report["boundary_points"], (oval.points - [0, 3, 0]) / [100, 1, 1])
    np.testing.assert_allclose(read_sembas(path, BOUNDS).normals, oval.normals)


def test_a_report_of_sembas_predicts_by_its_nearest_halfspaces(tmp_path):
    path = tmp_path / "report.json"
    corner = {"boundary_points": [[0.6, 0.2], [0.2, 0.6]], "boundary_surface": [[1, 0], [0, 2]]}
    path.write_text(json.dumps(corner), encoding="utf-16")
    boundary, points = read_sembas(path, [(0, 10), (0, 10)]), [[5, 1], [7, 1], [5.5, 5.9], [1, 7]]
    assert boundary.contains(points).tolist() == [True, False, True, False]
    assert boundary.contains(points, neighbours=5).tolist() == [True, False, True, False]
    found = lf.map_boundary(lambda x: x[0] - 6, [(0, 10), (0, 10)], budget=12, previous=boundary)
    np.testing.assert_allclose(found.x[0], [6.1, 2])
    for text in ("[]", "{", json.dumps(corner | {"boundary_surface": [[1, 0]]})):
        path.write_text(text)
        with pytest.raises(lf.InputError, match=r"(not|cannot be read as) a SEMBAS report"):
            read_sembas(path)
