"""The guided search, against shapes that are known."""

import numpy as np
import pytest

import landform as lf
from landform.boundary import Explorer, learner
from landform.boundary.observations import Observations


def cube(d):
    return [(0, 1)] * d


def ball(x):
    return np.hypot(x[0] - 0.3, x[1] - 0.35) - 0.22


def bend(x):
    return 0.3 + 0.25 * np.sin(5 * x[0]) - 0.9 * x[1]


def sheet(x):
    return np.abs(x[0] + 0.7 * x[1] - 0.6 * x[2] - 0.4) - 0.015


def needles(x):
    along = np.hypot((x[0] - 0.3) / 0.25, (x[1] - 0.8) / 0.04)
    return np.minimum(along, np.hypot((x[0] - 0.75) / 0.04, (x[1] - 0.4) / 0.3)) - 1


def labels(margin):
    return lambda x: margin(x) <= 0


@pytest.mark.parametrize(
    ("margin", "d", "answers", "budget"),
    [
        (sheet, 3, lambda margin: margin, 25),
        (sheet, 3, labels, 130),
        (bend, 12, lambda margin: margin, 70),
        (lambda x: np.abs(x[0] - 0.3) - 0.05, 1, labels, 35),
        (lambda x: -ball(x), 2, labels, 60),
    ],
)
def test_few_runs_give_a_good_map(margin, d, answers, budget, f1):
    found = lf.map_boundary(answers(margin), cube(d), budget=budget, batch=2)
    assert f1(found, margin, d) > 0.95
    assert len(found.regions) == 1


def test_thin_regions_in_different_directions_get_an_ellipsoid_each(f1):
    found = lf.map_boundary(labels(needles), cube(2), budget=320, batch=4)
    assert f1(found, needles, 2) > 0.95
    assert len(found.field.parts) == 2
    for region, centre, axes in zip(
        found.regions, [(0.75, 0.4), (0.3, 0.8)], [(0.04, 0.3), (0.25, 0.04)], strict=True
    ):
        np.testing.assert_allclose(region.centre, centre, atol=0.02)
        np.testing.assert_allclose((region.high - region.low) / 2, axes, rtol=0.15)


@pytest.mark.parametrize(
    "distort",
    [
        lambda m, x: 1e300 * m,
        lambda m, x: max(m, 0),
        lambda m, x: min(m, 0.05),
        lambda m, x: m if m > 0 else -1e9 * (1 + x[0]),
        lambda m, x: m + 5 * np.sign(m),
        lambda m, x: m * (1 if x[0] < 0.3 else 1000),
    ],
    ids=["huge", "clipped", "plateau", "penalty", "jump", "cliff"],
)
def test_a_wild_margin_is_no_worse_than_labels(distort, f1):
    found = lf.map_boundary(lambda x: distort(ball(x), x), cube(2), budget=60, batch=2)
    assert f1(found, ball, 2) > 0.95


@pytest.mark.parametrize("answers", [lambda margin: margin, labels])
def test_a_boundary_through_the_middle_is_not_taken_for_noise(answers):
    found = lf.map_boundary(answers(lambda x: x[0] - 0.5), cube(2), budget=30)
    assert (found.volume, found.notes) == (pytest.approx(0.5, abs=0.02), ())


@pytest.mark.parametrize("answers", [lambda margin: margin, labels])
def test_a_boundary_that_is_pinned_down_is_not_run_again(answers):
    found = lf.map_boundary(answers(lambda x: x[0] - 0.3), cube(1), budget=60, batch=3)
    assert (len(np.unique(found.x)), found.notes) == (60, ())


def test_more_runs_than_a_model_holds_do_not_spoil_it(f1, monkeypatch):
    def square(x):
        return np.maximum(np.abs(x[0] - 0.4), np.abs(x[1] - 0.6)) - 0.25

    monkeypatch.setattr("landform.surrogate.classification._MOST_SITES", 150)
    monkeypatch.setattr(learner, "_MANY_RUNS", 130)
    explorer, refitted = Explorer(cube(2), budget=600), learner._refitted
    while probes := explorer.ask(8):
        for probe in probes:
            explorer.tell(probe.id, square(probe.x) <= 0)
    # However badly the last selection of runs turns out.
    monkeypatch.setattr(
        learner,
        "_refitted",
        lambda runs, shape, _: refitted(Observations.ended(runs.x[:12], runs.y[:12]), shape, None),
    )
    found = explorer.result()
    assert len(found.field.parts[0].knots) == 150
    assert f1(found, square, 2) > 0.97


def test_flipped_labels_are_noticed_and_outvoted(f1):
    noise = np.random.default_rng(0)
    found = lf.map_boundary(
        lambda x: (ball(x) <= 0) != (noise.random() < 0.1), cube(2), budget=160, batch=4
    )
    assert f1(found, ball, 2) > 0.95
    assert "noisy" in " ".join(found.notes)
    assert all(ball(pair.failing) < 0.01 and ball(pair.passing) > -0.01 for pair in found.pairs)


@pytest.mark.parametrize("seed", range(3))
def test_flips_alone_make_no_region(seed):
    noise = np.random.default_rng(seed)
    found = lf.map_boundary(lambda x: noise.random() < 0.05, cube(3), budget=150, rng=seed)
    assert (found.answers == 1).any()
    assert (found.volume, found.regions) == (0, ())


def test_a_noisy_margin_is_smoothed(f1):
    noise = np.random.default_rng(0)
    found = lf.map_boundary(lambda x: bend(x) + 0.03 * noise.normal(), cube(2), budget=80, batch=4)
    assert f1(found, bend, 2) > 0.97


@pytest.mark.parametrize(
    ("f", "volume", "uniform"),
    [(lambda x: False, 0, 30), (lambda x: 2 + x[0], 0, 23), (lambda x: True, 1, 30)],
)
def test_finding_no_boundary_is_a_result_with_a_bound(f, volume, uniform):
    found = lf.map_boundary(f, cube(2), budget=31, batch=4)
    assert (found.volume, len(found.regions), found.points.shape) == (volume, volume, (0, 2))
    assert found.contains([[0.1, 0.9]]).tolist() == [bool(volume)]
    assert f"No {'passing' if volume else 'failing'} region was found in 31 runs" in found.summary
    assert (1 - found.missed) ** found.uniform_runs == pytest.approx(0.05)
    assert found.uniform_runs == uniform
    assert np.ptp(found.volume_interval) == pytest.approx(found.missed)
    with pytest.raises(lf.InputError, match="no boundary"):
        found.nearest([0.5, 0.5])


def test_a_margin_leads_to_a_region_of_one_part_in_a_million():
    found = lf.map_boundary(lambda x: np.linalg.norm(x - 0.71) - 0.006, cube(3), budget=40)
    assert found.volume == pytest.approx(4 / 3 * np.pi * 0.006**3, rel=0.15)


def test_units_and_the_side_that_fails_do_not_matter():
    plain = lf.map_boundary(bend, cube(2), budget=16)
    bounds = [(1024, 1536), lf.LogScale(1e-9, 1e-3)]

    def load(x):
        return 7 - 1e4 * bend([x[0] / 512 - 2, np.log10(x[1]) / 6 + 1.5])

    scaled = lf.map_boundary(load, bounds, budget=16, threshold=7, above=True)
    assert scaled.volume == pytest.approx(plain.volume, abs=0.01)
    assert scaled.contains([[1100, 5e-4], [1100, 1e-8]]).tolist() == [True, False]


def test_earlier_runs_are_free_and_do_not_upset_a_resume(tmp_path, f1):
    seen = []

    def f(x):
        seen.append(x)
        return ball(x) <= 0

    box = lf.BlackBox(f, journal=tmp_path / "j")
    box.sample(cube(2), 128)
    found = lf.map_boundary(box, cube(2), budget=8)
    assert (len(seen), found.evaluations, len(found.x)) == (136, 8, 136)
    assert f1(found, ball, 2) > 0.93
    assert found.missed < 0.024
    box.sample(cube(2), 140)
    again = lf.map_boundary(box, cube(2), budget=8)
    assert (len(seen), len(again.x)) == (148, 148)
    other = lf.map_boundary(box, cube(2), budget=8, rng=1)
    assert len(np.unique(other.x, axis=0)) == len(seen) == 156


@pytest.mark.parametrize("budget", [8, 500])
def test_numbers_that_are_only_0_and_1_stop_the_job_early(budget, f1):
    seen = []

    def flag(x):
        seen.append(x)
        return int(bend(x) <= 0)

    with pytest.raises(lf.InputError, match=r"only been 0 or 1.*threshold=0.5, above=True"):
        lf.map_boundary(flag, cube(2), budget=budget)
    assert len(seen) <= 12
    declared = lf.map_boundary(flag, cube(2), budget=20, threshold=0.5, above=True)
    assert f1(declared, bend, 2) > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0}, "budget must be"),
        ({"budget": 10**9}, "limit of 50,000"),
        ({"threshold": np.nan}, "threshold must be"),
        ({"above": "yes"}, "above must be"),
        ({"method": "mesh"}, "method must be"),
        ({"batch": 1.5}, "batch must be"),
        ({"axes": [1, 2, 3]}, "2 semi-axes"),
        ({"axes": [1, 0]}, "above 0"),
        ({"axes": [[1, 2], [2, 4]]}, "independent"),
        ({"axes": {"a": 1}}, "needs the inputs"),
        ({"previous": "map.json"}, "previous must be"),
        ({"bounds": [(1, 1)]}, "bounds differ"),
        ({"bounds": cube(101)}, "1 to 100 inputs"),
        ({"rng": -1}, "rng"),
    ],
)
def test_bad_arguments_are_refused_before_any_run(options, message):
    seen = []
    with pytest.raises(lf.InputError, match=message):
        lf.map_boundary(seen.append, **{"bounds": cube(2), "budget": 10} | options)
    assert not seen


def test_a_wrong_tell_is_refused_and_can_be_made_again():
    explorer = Explorer(cube(1), budget=2)
    first, second = explorer.ask(5)
    with pytest.raises(lf.InputError, match="no run has given an answer"):
        explorer.result()
    explorer.tell(first.id, np.True_)
    for id_, answer in [(first.id, True), (7, True), (second.id, 0.3), (second.id, "no")]:
        with pytest.raises(lf.InputError):
            explorer.tell(id_, answer)
    explorer.tell(second.id, False)
    assert explorer.result().answers.tolist() == [1, 0]
