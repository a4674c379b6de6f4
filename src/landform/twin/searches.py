"""Runs that show what a sample cannot: the bottom of a basin, and roughness between its points.

Only real inputs move. Integers and choices stay as they are in the run that a search starts from.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.blackbox.strategy import Steps, Stepwise
from landform.surrogate.thinning import farthest_points
from landform.twin.surface import Inputs

if TYPE_CHECKING:
    from landform.runs.tables import Table

SHARE = 0.25  # Tuned. Of a problem's budget.
LEAST_BUDGET = 60  # Tuned. A smaller one all goes to the sample.
SCAN_STEPS = np.array([0.3, 0.1, 0.03, 0.01, 0.003, 1e-6])  # Tuned. In half-boxes.
_SCAN_SHARE = 0.45  # Tuned.
_SCAN_COUNTS = (3, 12)  # Tuned.
_ROUNDS = 8  # Tuned. Each search is to get at least so many.
_MOST_SEARCHES = 4  # Tuned.
_FIRST_STEP = 0.12  # Tuned.
_LAST_STEP = 1e-9  # Tuned.
_SHRINK = 0.4  # Tuned.


class Searched(NamedTuple):
    """Points of the cube, and y, which is NaN where a run failed or was not allowed.

    A scan is a good run of the sample, and a point on either side of it at each of `SCAN_STEPS`;
    the shapes are (scans, steps, 3, d) and (scans, steps, 3).
    """

    points: Floats
    y: Floats
    scan_points: Floats
    scan_y: Floats
    runs: int = 0
    failed: int = 0

    @staticmethod
    def nothing(d: int) -> "Searched":
        scans = 0, len(SCAN_STEPS), 3
        return Searched(np.empty((0, d)), np.empty(0), np.empty((*scans, d)), np.empty(scans))


class _Searcher:
    def __init__(self, job: Stepwise[Searched], table: "Table", inputs: Inputs, seed: int) -> None:
        self.job, self.table, self.inputs = job, table, inputs
        self.generator, self.sign = np.random.default_rng(seed), -1 if table.maximize else 1
        self.moving = np.flatnonzero(~np.isin(inputs.box.free, job.space.discrete))
        order = np.argsort(self.sign * table.y, kind="stable")
        self.points, self.y = inputs.cube.to_cube(table.x[order]), table.y[order]

    def run(self, points: Floats) -> Steps[Floats]:
        """As many as the space allows and the budget covers."""
        flat = points.reshape(-1, points.shape[-1])
        codes = replace(self.table, x=self.inputs.from_cube(flat)).codes
        rows = np.flatnonzero(self.job.space.contains(codes))[: self.job.remaining]
        y = np.full(len(flat), np.nan)
        if len(rows):
            runs = yield from self.job.run(codes[rows])
            y[rows] = runs.y[:, runs.column(self.table.objective)]
        return y.reshape(points.shape[:-1])

    def directions(self, count: int) -> Floats:
        """Orthogonal ones, at random; shape (count, inputs that move, d)."""
        k = len(self.moving)
        found = np.zeros((count, k, self.points.shape[1]))
        found[..., self.moving] = np.linalg.qr(self.generator.normal(size=(count, k, k)))[0]
        return found

    def scans(self) -> Steps[tuple[Floats, Floats]]:
        """Through runs of the better third, but not at optima, where a crease may lie."""
        wanted = int(_SCAN_SHARE * self.job.budget / (2 * len(SCAN_STEPS)))
        count = int(np.clip(wanted, *_SCAN_COUNTS))
        count *= 2 * len(SCAN_STEPS) * count <= self.job.budget
        room = 1 - abs(self.points[: len(self.y) // 3, self.moving]).max(axis=1)
        rows = np.argsort(-np.minimum(room, SCAN_STEPS[0]), kind="stable")[:count]
        middles = self.points[rows, None, None]
        ways = self.directions(len(rows))[:, :1, None]
        # A scan that would leave the box is shortened along that input.
        ways = np.sign(ways) * np.minimum(abs(ways), (1 - abs(middles)).clip(0) / SCAN_STEPS[0])
        points = middles + np.outer(SCAN_STEPS, [-1, 0, 1])[..., None] * ways
        y = np.empty(points.shape[:-1])
        y[..., 1] = self.y[rows, None]
        y[..., ::2] = yield from self.run(points[:, :, ::2])
        return points, y

    def descents(self) -> Steps[tuple[Floats, Floats]]:
        """Pattern searches side by side, from good runs that are far apart. Each round polls both
        ways along random axes, and then tries the vertex of the parabolas through those."""
        k, d = len(self.moving), self.points.shape[1]
        count = int(np.clip(self.job.remaining // (_ROUNDS * (2 * k + 1)), 1, _MOST_SEARCHES))
        rows = farthest_points(self.points[: 2 * count], count)
        centres, least = self.points[rows], self.sign * self.y[rows]
        steps, every = np.full(len(rows), _FIRST_STEP), np.arange(len(rows))
        seen_points, seen_y = [np.empty((0, d))], [np.empty(0)]
        while self.job.remaining and steps.max() > _LAST_STEP:
            moves = steps[:, None, None] * self.directions(len(rows))
            polls = (centres[:, None] + np.concatenate([moves, -moves], axis=1)).clip(-1, 1)
            found = self.sign * (yield from self.run(polls))
            ahead, behind = found[:, :k], found[:, k:]
            bends = np.maximum(ahead + behind - 2 * least[:, None], abs(ahead - behind) / 4)
            shares = np.nan_to_num((behind - ahead) / np.where(bends > 0, 2 * bends, np.inf))
            vertices = (centres[:, None] + shares[:, None] @ moves).clip(-1, 1)
            points = np.concatenate([polls, vertices], axis=1)
            found = np.c_[found, self.sign * (yield from self.run(vertices))]
            seen_points.append(points.reshape(-1, d))
            seen_y.append(self.sign * found.ravel())
            best = np.where(np.isnan(found), np.inf, found).argmin(axis=1)
            is_better = found[every, best] < least
            moved = np.linalg.norm(points[every, best] - centres, axis=1) * is_better
            centres = np.where(is_better[:, None], points[every, best], centres)
            least = np.where(is_better, found[every, best], least)
            steps = np.clip(moved, _SHRINK * steps, steps)
        return np.concatenate(seen_points), np.concatenate(seen_y)


def search(job: Stepwise[Searched], table: "Table", inputs: Inputs, seed: int) -> Steps[Searched]:
    """The steps of a job that follows the sample in the table."""
    searcher = _Searcher(job, table, inputs, seed)
    scans = yield from searcher.scans()
    points, y = yield from searcher.descents()
    return Searched(points[np.isfinite(y)], y[np.isfinite(y)], *scans, job.spent, job.failed)
