"""What every explorer promises."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import landform as lf
from landform.boundary import Adherence, Explorer

BOUNDS = {"a": (-3, 5), "fixed": (2, 2), "b": lf.LogScale(0.01, 100)}
LOW, HIGH = np.array(list(BOUNDS.values())).T
AXES = [1, 0, 1]
EXPLORERS = {
    "auto, margins": ({}, float),
    "auto, labels": ({}, bool),
    "learned axes": ({"method": "adherence"}, float),
    "mesh": ({"method": "adherence", "axes": AXES}, bool),
    "tree": ({"method": Adherence(explorer="tree", adherer="bisecting"), "axes": AXES}, bool),
    "radial": ({"method": Adherence(scaling="radial", jump=1), "axes": AXES}, bool),
}
pytestmark = pytest.mark.parametrize(("options", "kind"), EXPLORERS.values(), ids=EXPLORERS)


class Simulator:
    """A region that the bounds cut, and a corner in which it crashes."""

    def __init__(self, kind, stop_after=None):
        self.kind, self.stop_after, self.seen = kind, stop_after, []

    def __call__(self, x):
        if len(self.seen) == self.stop_after:
            raise KeyboardInterrupt
        self.seen.append(x.tolist())
        if x[0] < -2 and x[2] < 0.1:
            raise ArithmeticError
        margin = np.hypot(x[0] - 3, 2 * np.log10(x[2])) - 2.5
        return margin <= 0 if self.kind is bool else margin


def test_it_keeps_its_bounds_and_budget_and_resumes_identically(options, kind, tmp_path):
    whole = Simulator(kind)
    expected = lf.map_boundary(whole, BOUNDS, budget=47, batch=3, **options)
    assert len(whole.seen) == expected.evaluations == 47
    assert ((whole.seen >= LOW) & (whole.seen <= HIGH)).all()
    assert expected.contains([[3, 2, 1], [-1.5, 2, 50]]).tolist() == [True, False]

    def job(simulator, budget, batch):
        box = lf.BlackBox(simulator, journal=tmp_path / "j", version="1")
        return lf.map_boundary(box, BOUNDS, budget=budget, batch=batch, **options)

    first, second, third = Simulator(kind, stop_after=14), Simulator(kind), Simulator(kind)
    with pytest.raises(KeyboardInterrupt):
        job(first, 47, 3)
    job(second, 20, 3)
    resumed = job(third, 47, 5)  # With a larger budget, and asked for another batch.
    assert first.seen + second.seen + third.seen == whole.seen
    assert resumed.to_dict() == expected.to_dict()


def test_ask_and_tell_in_any_order_matches_parallel_runs(options, kind):
    with ThreadPoolExecutor(3) as threads:
        box = lf.BlackBox(Simulator(kind), executor=threads)
        expected = lf.map_boundary(box, BOUNDS, budget=30, batch=4, rng=5, **options)
    explorer, simulator = Explorer(BOUNDS, budget=30, rng=5, **options), Simulator(kind)
    while probes := explorer.ask(4):
        for probe in reversed(probes):
            crashes = probe.x[0] < -2 and probe.x[2] < 0.1
            explorer.tell(probe.id, None if crashes else simulator(probe.x))
        if explorer.asked == 16:
            assert explorer.result().evaluations == 16  # A look does not disturb it.
    np.testing.assert_array_equal(explorer.result().x, expected.x)


def test_it_goes_on_while_probes_are_still_running(options, kind):
    explorer, simulator = Explorer(BOUNDS, budget=24, **options), Simulator(kind)
    running = explorer.ask(3)
    while running:
        probe = running.pop(0)
        explorer.tell(probe.id, simulator(np.maximum(probe.x, [-2, 0, 0])))
        running += explorer.ask()
    assert len(np.unique(explorer.result().x, axis=0)) == 24
