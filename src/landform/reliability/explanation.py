"""How a model fails: its likeliest failing cases, and the part that each input has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from landform.arrays import Floats, Indices
from landform.reliability.importance_sampling import clusters, resample
from landform.reliability.integration import Sample, chances_of
from landform.reliability.margins import Member, Model
from landform.reliability.normal_space import REACH, NormalSpace

_CASES = 1_000  # Tuned. Failing points, for the shares of the inputs.
_MOST_POINTS = 8  # Tuned.
_APART = 1.0  # Tuned. In standard deviations. Design points that are nearer are one.
_LEAST_SHARE = 0.01  # Tuned.
_SLOPE_STEP = 1e-3  # Tuned.
_STEP = 0.25  # Tuned. In standard deviations, for the direction of the boundary.
_INSIDE = 1.002  # Tuned. A design point is put this much farther out, so that it fails.


class Mode(NamedTuple):
    """A way to fail: its design point, the limit that it breaks, and its part of all failures."""

    u: Floats
    side: int
    distance: float  # From the origin, without the choices, whose options have no order.
    share: float


class Shares(NamedTuple):
    """For each input that varies."""

    importance: Floats
    total: Floats


def failing_cases(sample: Sample, generator: np.random.Generator) -> tuple[Floats, Indices]:
    """Equally likely failing points, and the model that is surest of each."""
    rows = resample(sample.failing, _CASES, generator)
    return sample.u[rows], sample.chances[:, rows].argmax(axis=0)


def find_modes(
    models: Sequence[Model], normal: NormalSpace, u: Floats, sides: Indices
) -> list[Mode]:
    """The failing points that are locally nearest to the origin (Hasofer and Lind 1974), from the
    nearest of each cluster of failing cases. The likeliest comes first."""
    modes = []
    for side in np.unique(sides).tolist():
        own = u[sides == side]
        labels, found = clusters(own, _MOST_POINTS), list[Floats]()
        starts = [min(own[labels == label], key=np.linalg.norm) for label in np.unique(labels)]
        points = [_nearest_failure(models[side][0], normal, start) for start in starts]
        for point in sorted(points, key=np.linalg.norm):
            if not any(_are_one(models[side], normal, point, other) for other in found):
                found.append(point)
        counts = np.bincount(cdist(own, found).argmin(axis=1), minlength=len(found))
        for point, count in zip(found, counts.tolist(), strict=True):
            distance = float(np.linalg.norm(point[normal.ordered]))
            modes.append(Mode(point, side, distance, count / len(u)))
    kept = [mode for mode in modes if mode.share >= _LEAST_SHARE]
    return sorted(kept, key=lambda mode: mode.distance)[:_MOST_POINTS]


def _are_one(model: Model, normal: NormalSpace, point: Floats, other: Floats) -> bool:
    """They are near each other, or the point between them, which is likelier, fails too."""
    between = normal.views((point + other)[None] / 2)
    return bool(np.linalg.norm(point - other) < _APART or chances_of([model], between).item() > 0.5)


def _nearest_failure(member: Member, normal: NormalSpace, start: Floats) -> Floats:
    """Discrete inputs keep their values."""
    moved = np.flatnonzero(normal.continuous)
    steps = _SLOPE_STEP * np.eye(normal.d)[moved]

    def placed(own: Floats) -> Floats:
        point = start.copy()
        point[moved] = own
        return point

    def margins(u: Floats) -> Floats:
        return member.mean(normal.views_of(normal.to_codes(u)))

    def slopes(own: Floats) -> Floats:
        values = margins(np.r_[[placed(own)], placed(own) + steps])
        return np.asarray((values[1:] - values[0]) / _SLOPE_STEP)

    if not len(moved):
        return start
    scale = -(np.linalg.norm(slopes(start[moved])) or 1.0)
    found = minimize(
        lambda own: (own @ own / 2, own),
        start[moved],
        jac=True,
        method="SLSQP",
        bounds=[(-REACH, REACH)] * len(moved),
        constraints={
            "type": "ineq",
            "fun": lambda own: margins(placed(own)[None]) / scale,
            "jac": lambda own: slopes(own) / scale,
        },
        options={"maxiter": 20, "ftol": 1e-6},
    )
    point = placed(_INSIDE * found.x)
    is_nearer = np.linalg.norm(found.x) <= np.linalg.norm(start[moved])
    fails = is_nearer and margins(point[None])[0] <= 0
    return point if fails and normal.space.allows(normal.to_codes(point[None]))[0] else start


def input_shares(
    models: Sequence[Model],
    normal: NormalSpace,
    cases: tuple[Floats, Indices],
    probability: float,
    generator: np.random.Generator,
) -> Shares:
    """`importance` is FORM's α², the squared unit gradient in the inputs' own normal variables, as
    a mean over the failing cases. `total` is Sobol's total index of failing: the chance that a
    failing case passes when the input is drawn again, given the others, over 1 − p."""
    u, sides = cases
    inverse = np.linalg.inv(normal.factor)
    squares, total = np.zeros((normal.d, len(u))), np.zeros(normal.d)
    for at, column in enumerate(inverse.T):  # A move along it changes that one input alone.
        direction = column / np.linalg.norm(column)
        redrawn = u + np.outer(generator.normal(size=len(u)) - u @ direction, direction)
        passes = (1 - chances_of(models, normal.views(redrawn))).prod(axis=0) > 0.5
        total[at] = (passes & normal.allows(redrawn)).mean() / max(1 - probability, 1e-9)
        step = _STEP if normal.continuous[at] else 0.5
        ends = (u + step * column, u - step * column) if normal.ordered[at] else (u, redrawn)
        for side in np.unique(sides).tolist():
            member, own = models[side][0], sides == side
            first, second = (member.mean(normal.views(end[own])) for end in ends)
            squares[at, own] = np.square((first - second) / (2 * step))
    importance = (squares / np.maximum(squares.sum(axis=0), 1e-300)).sum(axis=1)
    return Shares(importance / (importance.sum() or 1.0), total.clip(max=1))
