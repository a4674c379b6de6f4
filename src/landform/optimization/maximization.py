"""The point of a region at which a run is worth most."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from landform.arrays import Flags, Floats
from landform.optimization.acquisition import Acquisition
from landform.optimization.domain import Domain

_SCATTERED = 50  # Tuned.
_DRAWN = 400  # Tuned.
_OFFSPRING = 80  # Tuned.
_PARENTS = 4  # Tuned.
_LOCAL_ROUNDS = 2  # Tuned.
_GLOBAL_ROUNDS = 4  # Tuned.
_POLISHED = 3  # Tuned. Settings of the integers and choices.
_POLISH_STEPS = 20  # Tuned.
_BACK_OFF = np.array([0.0, 0.5, 1, 1.5, 2, 3])  # Tuned. From a limit, in standard deviations.
_APART = 0.5  # Tuned. A share of a step's length.
_RIM = 1.01  # Tuned. The polish may end a little outside the ball.
_GLOBAL_STEP = 0.5  # Tuned.
_DIFFERENCE = 1e-6  # Tuned. The step for the slopes of a constraint.
_INSIDE = 1e-7  # Tuned. How far within a constraint the polish stays, in its own steps.


class Region(NamedTuple):
    """The unit ball of a `metric` around the `centre`, with the runs that are `pending`."""

    centre: Floats
    metric: Floats
    pending: Floats

    def holds(self, x: Floats) -> Flags:
        """Runs of one batch keep apart, or the next region would shrink to their distance."""
        u, others = (x - self.centre) @ self.metric, (self.pending - self.centre) @ self.metric
        steps = np.linalg.norm(u, axis=1)
        apart = cdist(u, others).min(axis=1, initial=np.inf)
        return np.asarray((steps < _RIM) & (apart > _APART * steps))


class Candidates:
    """Designs that have not been run, with their worth."""

    def __init__(
        self,
        worth: Acquisition,
        domain: Domain,
        seen: set[bytes],
        generator: np.random.Generator,
        region: Region | None = None,
    ) -> None:
        self._worth, self._domain, self._seen = worth, domain, seen
        self._generator, self._region = generator, region
        d = domain.cube.d
        self._metric = region.metric if region else np.eye(d) / _GLOBAL_STEP
        self._axes: Floats = np.asarray(np.linalg.inv(self._metric))
        self.x, self.values = np.empty((0, d)), np.empty(0)

    @property
    def best(self) -> Floats | None:
        return self.x[0] if len(self.x) else None

    def add(self, x: Floats) -> None:
        x = self._domain.valid(x)
        if self._region:
            x = x[self._region.holds(x)]
        x = x[[key not in self._seen for key in self._domain.keys(x)]]
        values = np.r_[self.values, self._worth(x)]
        order = np.argsort(-values, kind="stable")
        self.x, self.values = np.r_[self.x, x][order], values[order]

    def scatter(self, around: Floats, count: int, widest: float = 1.0) -> None:
        """Steps of many lengths from some points. Without a region, levels are drawn anew too."""
        generator, d = self._generator, len(self._axes)
        x = around[generator.integers(len(around), size=count)]
        steps = generator.normal(size=(count, d)) / np.sqrt(d)
        x = x + widest * 10 ** generator.uniform(-1.7, 0, (count, 1)) * steps @ self._axes
        if not self._region and self._domain.has_levels:
            x = self._domain.mutated(x, generator)
        self.add(x)

    def evolve(self, rounds: int) -> None:
        for _ in range(rounds if len(self.x) else 0):
            self.scatter(self.x[:_PARENTS], _OFFSPRING, 0.5)

    def polish(self, start: Floats) -> Floats:
        """Add the least predicted cost within the limits, and points that back off from them."""
        worth, real = self._worth, self._domain.real
        if worth.best is None or not real.any():
            return start
        axes = self._axes
        if not real.all():
            turn, lengths, _ = np.linalg.svd(self._metric[real], full_matrices=False)
            axes = np.zeros((len(lengths), len(real)))
            axes[:, real] = (turn / lengths).T
        problem = _Subproblem(worth, self._domain, start, axes, bool(self._region))
        edge = problem.solve(np.zeros(len(axes)), 0.0)
        steps = edge[None]
        if worth.limited or worth.risk.zone.has_zone:
            steps = edge + _BACK_OFF[:, None] * (problem.solve(edge, 1.0) - edge)
        self.add(start + steps @ axes)
        return np.asarray(problem.point(edge)[0])


def best_in_region(found: Candidates, centre: Floats) -> Floats | None:
    least = found.polish(centre)
    found.scatter(np.array([centre, least]), 2 * _SCATTERED)
    found.evolve(_LOCAL_ROUNDS)
    return found.best


def best_anywhere(
    found: Candidates, domain: Domain, leaders: Floats, generator: np.random.Generator
) -> Floats | None:
    """`leaders` are the best runs."""
    pool = domain.pool
    if domain.is_listed:
        found.add(pool)
        return found.best
    found.add(pool[generator.permutation(len(pool))[:_DRAWN]])
    found.scatter(leaders, 4 * _SCATTERED)
    if not len(found.x):
        found.add(pool)
    found.evolve(_GLOBAL_ROUNDS // 2)
    # Moving a level pays only once the continuous inputs have followed it.
    starts = np.r_[leaders[:1], found.x]
    firsts = np.unique(starts[:, ~domain.real], axis=0, return_index=True)[1]
    for start in starts[np.sort(firsts)[:_POLISHED]]:
        found.polish(start)
    found.evolve(_GLOBAL_ROUNDS // 2)
    return found.best


class _Subproblem:
    """The models' means as a smooth problem in u, where x = start + u · axes."""

    def __init__(
        self, worth: Acquisition, domain: Domain, start: Floats, axes: Floats, in_ball: bool
    ) -> None:
        self._worth, self._domain, self._start = worth, domain, start
        self._axes, self._in_ball = axes, in_ball
        self._sides = np.argwhere(np.isfinite(worth.ranges))
        self._last: tuple[bytes, Floats, Floats] | None = None

    def point(self, u: Floats) -> Floats:
        return (self._start + u @ self._axes).clip(0, 1)[None]

    def solve(self, first: Floats, back_off: float) -> Floats:
        """By SLSQP, with each limit moved inward by so many standard deviations at `first`."""
        values, slopes = self._at(first)
        sizes = np.linalg.norm(slopes, axis=1) + 1e-12 * np.abs(values) + 1e-100
        offsets = _INSIDE * sizes
        offsets[0] = values[0]
        if back_off:
            x = self.point(first)
            spreads = [self._worth.spreads(column, x)[1][0] for column, _ in self._sides]
            if zone := self._worth.risk.zone.process:
                spreads.append(np.sqrt(zone.posterior.at(x)[1][0] + zone.kernel.noise))
            offsets[1 : 1 + len(spreads)] += back_off * np.array(spreads)
        if self._in_ball:
            sizes[-1], offsets[-1] = 1.0, 0.0
        real = self._domain.real
        start, axes = self._start[real], self._axes[:, real]
        box_slopes = np.r_[axes.T, -axes.T]

        def scaled(u: Floats) -> Floats:
            return np.asarray((self._at(u)[0] - offsets) / sizes)

        def scaled_slopes(u: Floats) -> Floats:
            return np.asarray(self._at(u)[1] / sizes[:, None])

        found = minimize(
            lambda u: scaled(u)[0],
            first,
            jac=lambda u: scaled_slopes(u)[0],
            method="SLSQP",
            constraints={
                "type": "ineq",
                "fun": lambda u: np.concatenate(
                    [scaled(u)[1:], start + u @ axes, 1 - start - u @ axes]
                ),
                "jac": lambda u: np.vstack([scaled_slopes(u)[1:], box_slopes]),
            },
            options={"maxiter": _POLISH_STEPS, "ftol": 1e-12 if self._in_ball else 1e-7},
        )
        return np.asarray(found.x if np.abs(found.x).max() < 1e6 else first)

    def _at(self, u: Floats) -> tuple[Floats, Floats]:
        """The cost, and then what must stay positive: margins, slacks, and room in the ball."""
        if self._last and self._last[0] == u.tobytes():
            return self._last[1:]
        x, worth = self.point(np.nan_to_num(u)), self._worth
        means = [model.posterior.mean.with_slopes(x) for model in worth.models]
        values, slopes = [means[0][0][0]], [self._axes @ means[0][1][0]]
        for column, is_high in self._sides:
            sign, (mean, slope) = -1 if is_high else 1, means[column]
            values.append(sign * (mean[0] - worth.ranges[column, is_high]))
            slopes.append(sign * self._axes @ slope[0])
        if zone := worth.risk.zone.process:
            mean, slope = zone.posterior.mean.with_slopes(x)
            values.append(mean[0])
            slopes.append(self._axes @ slope[0])
        if self._domain.space.require:
            real = self._domain.real
            steps = np.where(x[0, real] < 0.5, _DIFFERENCE, -_DIFFERENCE)
            slacks = self._domain.slacks(np.r_[x, x + steps[:, None] * np.eye(len(real))[real]])
            slacks = np.nan_to_num(slacks).clip(-1e100, 1e100)
            values += list(slacks[0])
            slopes += list((slacks[1:] - slacks[0]).T / steps @ self._axes[:, real].T)
        if self._in_ball:
            values.append(1 - u @ u)
            slopes.append(-2 * u)
        self._last = u.tobytes(), np.array(values), np.array(slopes)
        return self._last[1:]
