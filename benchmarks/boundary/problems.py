"""Benchmark problems for mapping a pass/fail boundary, and the rule that scores a map.

A margin takes an (n, d) array in the problem's own units and returns n numbers.
The target region is ``margin <= 0``. Volumes are fractions of the bounding box.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Margin = Callable[[Array], Array]


@dataclass(frozen=True)
class Problem:
    """A box, a signed margin on it, and the share of the box where margin <= 0."""

    name: str
    bounds: Sequence[tuple[float, float]]
    margin: Margin
    volume_fraction: float  # from 2**24 uniform points, three significant digits

    @property
    def dim(self) -> int:
        return len(self.bounds)

    def unit_margin(self, u: Array) -> Array:
        """The margin at points given in unit-cube coordinates."""
        low, high = np.asarray(self.bounds, dtype=float).T
        return self.margin(low + np.atleast_2d(u) * (high - low))


@dataclass(frozen=True)
class ScoringSet:
    """Unit-cube points, their true class, and the volume each one stands for."""

    points: Array
    inside: NDArray[np.bool_]
    weights: Array

    def f1(self, predicted_inside: NDArray[np.bool_]) -> float:
        """Volume-weighted F1 (the Dice overlap of the true and predicted regions)."""
        both = self.weights[predicted_inside & self.inside].sum()
        total = self.weights[predicted_inside].sum() + self.weights[self.inside].sum()
        return float(2 * both / total)


def scoring_set(problem: Problem, pool: int = 2**21, seed: int = 2024) -> ScoringSet:
    """Thin a large uniform pool to at most 10,000 weighted points.

    The pool is ranked by margin and cut into the region, a near shell (3 times the
    region's volume), a middle shell (16 times) and the rest, so that a rare region
    and the false alarms around it are both well represented.
    """
    rng = np.random.default_rng(seed)
    u = rng.random((pool, problem.dim))
    margin = problem.unit_margin(u)
    k = int((margin <= 0).sum())
    if k == 0:
        raise ValueError(f"no pool point falls in the region of {problem.name}")
    strata = np.split(np.argsort(margin, kind="stable"), [k, 4 * k, 20 * k])
    picks, weights = [], []
    for members, quota in zip(strata, (3000, 3000, 2000, 2000), strict=True):
        if size := min(quota, len(members)):
            picks.append(rng.choice(members, size, replace=False))
            weights.append(np.full(size, len(members) / size / pool))
    index = np.concatenate(picks)
    return ScoringSet(u[index], margin[index] <= 0, np.concatenate(weights))


def unit_box(dim: int) -> list[tuple[float, float]]:
    return [(0.0, 1.0)] * dim


def rotation(dim: int, angle: float) -> Array:
    """A fixed rotation: turn by ``angle`` in every coordinate plane, one after another."""
    result = np.eye(dim)
    c, s = np.cos(angle), np.sin(angle)
    for i in range(dim):
        for j in range(i + 1, dim):
            result[[i, j]] = np.array([[c, -s], [s, c]]) @ result[[i, j]]
    return result


def ellipsoid(centre: Sequence[float], semi_axes: Sequence[float], angle: float = 0.0) -> Margin:
    """Scaled radius minus one; not a quadratic, which a smooth model would fit too easily."""
    c = np.asarray(centre)
    to_ball = rotation(len(c), angle) / np.asarray(semi_axes)
    return lambda x: np.linalg.norm((x - c) @ to_ball, axis=1) - 1.0


def union(*parts: Margin) -> Margin:
    return lambda x: np.min([part(x) for part in parts], axis=0)


def _slab(x: Array) -> Array:
    normal = np.array([0.7, 0.5, -0.5, 0.1])
    return np.abs((x - 0.47) @ normal) - 0.012


def _sparse(x: Array) -> Array:
    a, b, c = x[:, 1] - 0.5, x[:, 4] - 0.4, x[:, 8] - 0.55
    return np.sqrt((a / 0.38) ** 2 + ((b - 1.5 * a**2) / 0.12) ** 2 + (c / 0.25) ** 2) - 1.0


def _four_branch(x: Array) -> Array:
    """Series system of Waarts (2000), k = 6, as used by Echard et al. (2011)."""
    total, gap = x[:, 0] + x[:, 1], x[:, 0] - x[:, 1]
    curved = 3.0 + 0.1 * gap**2 - np.abs(total) / np.sqrt(2.0)
    return np.minimum(curved, 6.0 / np.sqrt(2.0) - np.abs(gap))


def _oscillator(x: Array) -> Array:
    """Undamped oscillator under a rectangular pulse (Echard et al. 2011); box is mean +- 3 sd."""
    mass, c1, c2, yield_at, force, duration = x.T
    omega = np.sqrt((c1 + c2) / mass)
    return 3.0 * yield_at - np.abs(2.0 * force / (c1 + c2) * np.sin(omega * duration / 2.0))


def _braking(x: Array) -> Array:
    """Smallest gap in metres when the lead car brakes and the follower reacts late.

    Inputs: follower speed (m/s), lead speed (m/s), first gap (m), lead and follower
    decelerations (m/s^2), reaction time (s).
    """
    v, v_lead, gap, a_lead, a, delay = x.T

    def gap_at(t: Array) -> Array:
        t_lead = np.minimum(t, v_lead / a_lead)
        t_brake = np.clip(t - delay, 0.0, v / a)
        lead = v_lead * t_lead - a_lead * t_lead**2 / 2
        return gap + lead - v * (np.minimum(t, delay) + t_brake) + a * t_brake**2 / 2

    stop = delay + v / a
    same_speed = (v - v_lead + a * delay) / np.maximum(a - a_lead, 1e-9)
    return np.minimum(gap, np.minimum(gap_at(stop), gap_at(np.clip(same_speed, 0.0, stop))))


DISC = ((0.5, 0.49, 0.53), (0.48, 0.35, 0.0096))  # 50:1

PROBLEMS: tuple[Problem, ...] = (
    Problem("sphere3", unit_box(3), ellipsoid((0.42, 0.57, 0.46), [0.25] * 3), 0.0655),
    Problem("sphere6", unit_box(6), ellipsoid([0.45, 0.55] * 3, [0.42] * 6), 0.0283),
    Problem("disc3_aligned", unit_box(3), ellipsoid(*DISC), 0.00674),
    Problem("disc3_rotated", unit_box(3), ellipsoid(*DISC, angle=0.7), 0.00676),
    Problem(
        "ellipsoid5",  # 10:1, axis-aligned
        unit_box(5),
        ellipsoid((0.5, 0.48, 0.52, 0.5, 0.37), (0.47, 0.47, 0.45, 0.4, 0.047)),
        0.0098,
    ),
    Problem("slab4", unit_box(4), _slab, 0.0311),
    Problem("sparse10", unit_box(10), _sparse, 0.0478),
    Problem(
        "islands3",
        unit_box(3),
        union(
            ellipsoid((0.25, 0.27, 0.3), [0.18] * 3),
            ellipsoid((0.75, 0.7, 0.33), [0.15] * 3),
            ellipsoid((0.4, 0.72, 0.8), [0.12] * 3),
        ),
        0.0457,
    ),
    Problem("edge_cut4", unit_box(4), ellipsoid((0.05, 0.95, 0.1, 0.5), [0.5] * 4), 0.0695),
    Problem("four_branch2", [(-4.0, 4.0)] * 2, _four_branch, 0.395),
    Problem(
        "oscillator6",
        [(0.85, 1.15), (0.7, 1.3), (0.07, 0.13), (0.35, 0.65), (0.4, 1.6), (0.4, 1.6)],
        _oscillator,
        0.139,
    ),
    Problem(
        "braking6",
        [(10.0, 30.0), (15.0, 35.0), (10.0, 100.0), (2.0, 9.0), (5.0, 9.0), (0.3, 2.0)],
        _braking,
        0.0995,
    ),
)
