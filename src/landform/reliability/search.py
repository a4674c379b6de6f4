"""The first runs, and the search for a way to fail that the model knows nothing of.

Another way to fail is taken to be a halfspace just likely enough to matter. It may depend on a few
inputs of any kind, or share some with the known failures, as two members share a load. A run inside
it would have shown it. A run with every input at an extreme lies in many such halfspaces at once,
so a few of those runs test most of them: group testing.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import helmert
from scipy.special import ndtr

from landform.arrays import Flags, Floats
from landform.reliability.normal_space import REACH, NormalSpace
from landform.surrogate.cube import unit_vectors
from landform.surrogate.kernel import blocks

_FIRST_RADIUS = 3.0  # Tuned.
_FIRST_RUNS = 5  # Tuned.
_INPUTS_PER_FIRST_RUN = 4  # Tuned.
_DIRECTIONS = 500  # Tuned. Of each of the two kinds.
_INPUTS_INVOLVED = (1, 1, 2, 2, 3, 100)  # Tuned. Each is as likely as the others.
_SHARED = 0.6  # Tuned. The chance that another way to fail shares an input with the known ones.
_CANDIDATES = 200  # Tuned. Of each of three kinds.
_SLACK = 0.25  # Tuned. In standard deviations, so that runs still count when an estimate moves.
_NEAREST = 1.5  # Tuned.
_GAIN_PER_INPUT = 0.007  # Tuned. The share of the halfspaces that is worth a run.
_LARGEST_GAIN = 0.03  # Tuned.
_LOOKED = 0.9  # Tuned. The cosine from which a run has looked in a direction.
_BEYOND = 1.15  # Tuned.
_FEW_INPUTS = 2  # Tuned.
_UNVISITED = 0.8  # Tuned. In standard deviations.
_WORTH_A_VISIT = 0.1  # Tuned. Of the predicted failures.
_UNSEARCHED = 0.1  # Tuned. The share of the directions that a bound may leave out.


def first_size(d: int) -> int:
    """With many inputs, runs that a model chooses soon tell more than the rest of a simplex."""
    return min(d + 2, _FIRST_RUNS + d // _INPUTS_PER_FIRST_RUN)


def first_design(d: int, seed: int) -> Floats:
    """The median, and the corners of a simplex about it."""
    generator = np.random.default_rng(seed)
    turn = np.linalg.qr(generator.normal(size=(d, d)))[0]
    corners = unit_vectors(helmert(d + 1).T @ turn) * max(_FIRST_RADIUS, np.sqrt(d))
    corners *= generator.uniform(0.85, 1.15, (d + 1, 1))  # Equal margins would look like a plateau.
    return np.vstack([np.zeros(d), corners])[: first_size(d)]


def unsearched(normal: NormalSpace, codes: Floats) -> float:
    """The probability beyond the farthest runs, along a direction in which they reach least far."""
    directions = _sparse_directions(normal, np.random.default_rng(0))
    reaches = _reaches(normal, codes, directions)
    return float(ndtr(-min(np.quantile(reaches, _UNSEARCHED), REACH)))


def unvisited(normal: NormalSpace, known: Floats, codes: Floats) -> Floats:
    """None, or the codes of a failure that the model predicts far beyond all runs on its side.

    `known` are equally likely points of the predicted failures. With many inputs, chance alone puts
    each in a direction of its own, so it looks only with a few.
    """
    if normal.d > _FEW_INPUTS or not normal.continuous.all():
        return codes[:0]
    distances = np.linalg.norm(known, axis=1)
    shortfalls = distances - _reaches(normal, codes, unit_vectors(known))
    is_far = shortfalls > _UNVISITED
    if is_far.mean() < _WORTH_A_VISIT:
        return codes[:0]
    nearest = normal.to_codes(known[is_far][[distances[is_far].argmin()]])
    return nearest[normal.space.allows(nearest)]


class Search:
    """Halfspaces at a `distance`, of which those that `passes` takes for safe are to be tested.

    `known` are equally likely points of the known failures.
    """

    def __init__(
        self,
        normal: NormalSpace,
        distance: float,
        known: Floats,
        passes: Callable[[Floats], Flags],
        seed: int,
    ) -> None:
        self._normal, self._passes, self._seed = normal, passes, seed
        self._distance = float(np.clip(distance, _NEAREST, REACH - _SLACK))
        generator = np.random.default_rng(0)
        apart, related = (_sparse_directions(normal, generator) for _ in range(2))
        if len(known):
            shared = np.resize(unit_vectors(known) * normal.ordered, related.shape)
            shared *= generator.random(related.shape) < _SHARED
            related = unit_vectors(unit_vectors(shared) + 0.6 * related)
        self._directions = np.r_[apart, related]
        nearest = self._distance * self._directions
        self._open = passes(nearest) & normal.allows(nearest)

    def rule_out(self, codes: Floats) -> None:
        self._open &= _reaches(self._normal, codes, self._directions) < self._distance - _SLACK

    def probes(self, count: int) -> Floats:
        """The codes of up to `count` runs, each in as many halfspaces that are open as can be."""
        normal, chosen = self._normal, list[Floats]()
        least_gain = min(_GAIN_PER_INPUT * normal.d, _LARGEST_GAIN)
        while len(chosen) < count and self._open.mean() >= least_gain:
            u = self._candidates(np.random.default_rng([self._seed, self._open.sum()]))
            gains = self._inside(u)[:, self._open].sum(axis=1)
            # Only the best few become codes, since SciPy's quantiles can be slow.
            codes = normal.to_codes(u[np.argsort(-gains, kind="stable")[:8]])
            codes = codes[normal.space.allows(codes)]
            inside = self._inside(_with_tails(normal, codes)) & self._open
            if inside.mean(axis=1).max(initial=0) < least_gain:
                break
            best = inside.sum(axis=1).argmax()
            chosen.append(codes[best])
            self._open &= ~inside[best]
        return np.reshape(chosen, (-1, len(normal.space)))

    def follow_up(self, surprise: Floats, others: Floats) -> Floats:
        """A far run has failed unforeseen. The codes of a nearer run in the halfspaces that could
        be the cause, unless the `others`, which are near runs, have looked there."""
        u, outer = self._normal.from_codes(surprise[None]), self._normal.from_codes(others)
        outer = outer[np.linalg.norm(outer, axis=1) > self._distance]
        suspects = self._directions[self._open & self._inside(u)[0]]
        if not len(suspects):
            return others[:0]
        aim = unit_vectors(suspects.mean(axis=0, keepdims=True))
        if (unit_vectors(outer) @ aim.T > _LOOKED).any():
            return others[:0]
        codes = self._normal.to_codes(_BEYOND * self._distance * aim)
        return codes[self._normal.space.allows(codes)]

    def _candidates(self, generator: np.random.Generator) -> Floats:
        """Corners, corners with some inputs drawn in, and the halfspaces' own nearest points."""
        normal, aims = self._normal, generator.choice(self._directions[self._open], _CANDIDATES)
        corners = np.sign(aims + 0.15 * generator.normal(size=aims.shape))
        u = np.r_[corners, corners * generator.uniform(0, 2, aims.shape).clip(max=1), aims]
        u *= self._distance * generator.uniform(1, 1.05, u.shape)
        u = np.where(normal.ordered, u, generator.normal(size=u.shape))
        return np.asarray(u[self._passes(u) & normal.allows(u)])

    def _inside(self, u: Floats) -> Flags:
        """Whether each point lies in each halfspace."""
        return np.asarray(u @ self._directions.T >= self._distance - _SLACK)


def _sparse_directions(normal: NormalSpace, generator: np.random.Generator) -> Floats:
    shape = _DIRECTIONS, normal.d
    ranks = (generator.random(shape) - normal.ordered).argsort(axis=1).argsort(axis=1)
    involved = ranks < np.resize(_INPUTS_INVOLVED, _DIRECTIONS)[:, None]
    slopes = generator.choice([-1, 1], shape) * generator.uniform(0.3, 1, shape)
    return unit_vectors(slopes * involved * normal.ordered)


def _reaches(normal: NormalSpace, codes: Floats, directions: Floats) -> Floats:
    """How far the runs go along each direction."""
    u, reaches = _with_tails(normal, codes), np.full(len(directions), -REACH)
    for rows in blocks(len(u), len(directions)):
        reaches = np.maximum(reaches, (u[rows] @ directions.T).max(axis=0))
    return reaches


def _with_tails(normal: NormalSpace, codes: Floats) -> Floats:
    """As normal points, where the last value of a discrete input stands for all beyond it."""
    u = normal.from_codes(codes)
    for end, sign in (normal.space.low, -1), (normal.space.high, 1):
        u[(codes == end)[:, normal.free]] = sign * REACH
    return u
