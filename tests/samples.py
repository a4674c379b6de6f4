"""Samples that several test files use."""

import json
from pathlib import Path

import numpy as np

DATA = Path(__file__).parent / "data"
REFERENCE = json.loads((DATA / "features.json").read_text())
DESIGNS = ("uniform", "clustered", "grid", "repeated", "heavy")


def load(name):
    table = np.loadtxt(DATA / f"{name}.csv", delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1]


def wavy_bowl(x):
    return ((x - 1.0) ** 2).sum(axis=1) + 3 * np.sin(2 * x[:, 0])


def base():
    x = np.random.default_rng(0).uniform(-5, 5, (200, 3))
    return x, wavy_bowl(x)


def design(kind, n, d, seed=0):
    rng = np.random.default_rng(seed)
    if kind == "grid":
        return rng.integers(max(3, round(n ** (1 / d))), size=(n, d)).astype(float)
    if kind == "repeated":
        return rng.uniform(-5, 5, (n // 3, d))[rng.integers(n // 3, size=n)]
    if kind == "clustered":
        centres = rng.uniform(-5, 5, (6, d))
        return centres[rng.integers(6, size=n)] + 1e-5 * rng.normal(size=(n, d))
    return rng.standard_cauchy((n, d)) if kind == "heavy" else rng.uniform(-5, 5, (n, d))


def assert_same(found, expected, tolerance=1e-8, skip=()):
    """Every expected value is matched; None and NaN both mean undefined."""
    names = [name for name in expected if not name.startswith(tuple(skip))]
    assert names
    wrong = {}
    for name in names:
        a, b = float(found[name]), np.nan if expected[name] is None else float(expected[name])
        if not (abs(a - b) <= tolerance * max(abs(b), 1e-5) or (np.isnan(a) and np.isnan(b))):
            wrong[name] = a, b
    assert not wrong, wrong


# Without its own address, each scheduler would want the same port for its pages.
LOCAL_CLUSTER = {
    "threads_per_worker": 1,
    "host": "127.0.0.1",
    "protocol": "tcp",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}
