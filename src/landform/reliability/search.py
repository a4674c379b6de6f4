"""The first runs, and the search for a way to fail that the model knows nothing of.

Another way to fail is taken to be a halfspace just likely enough to matter, which most often
depends on few inputs. A passing run inside it rules it out. A run with every input at one of its
extremes lies in many such halfspaces at once, so a few of those test most: group testing.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import helmert

from landform.arrays import Flags, Floats
from landform.reliability.normal_space import REACH, NormalSpace
from landform.surrogate.cube import unit_vectors

_FIRST_RADIUS = 3.0  # Tuned.
_FIRST = lambda d: d + 2
_DIRECTIONS = 600  # Tuned.
_INPUTS_INVOLVED = (1, 1, 1, 2, 2, 3, 100)  # Tuned. Each is as likely as the others.
_CANDIDATES = 400  # Tuned.
_SLACK = 0.25  # Tuned. In standard deviations, so that runs still count when an estimate moves.
_CLEAR = 0.2
LEAST_GAIN = 0.04  # Tuned. The share of the halfspaces that is worth a run.


def first_design(d: int, seed: int) -> Floats:
    """The median, and the corners of a simplex about it."""
    generator = np.random.default_rng(seed)
    turn = np.linalg.qr(generator.normal(size=(d, d)))[0]
    corners = unit_vectors(helmert(d + 1).T @ turn) * max(_FIRST_RADIUS, np.sqrt(d))
    corners *= generator.uniform(0.85, 1.15, (d + 1, 1))  # Equal margins would look like a plateau.
    return np.r_[np.zeros((1, d)), corners][: _FIRST(d)]


class Search:
    """Halfspaces at a `distance`, of which those that `passes` takes for safe are to be tested."""

    def __init__(
        self, normal: NormalSpace, distance: float, harmful: Floats, passes: Callable[[Floats], Flags], seed: int
    ) -> None:
        self._normal, self._passes, self._seed = normal, passes, seed
        self._distance = float(np.clip(distance, 1.5, REACH - _SLACK))
        generator = np.random.default_rng(0)
        shape = _DIRECTIONS, normal.d
        ranks = (generator.random(shape) - normal.ordered).argsort(axis=1).argsort(axis=1)
        involved = ranks < np.resize(_INPUTS_INVOLVED, _DIRECTIONS)[:, None]
        self._signs = np.sign(harmful) * (np.abs(harmful) > _CLEAR)
        slopes = self._leaning(generator, _DIRECTIONS) * generator.uniform(0.3, 1, shape)
        self._directions = unit_vectors(slopes * involved * normal.ordered)
        nearest = self._distance * self._directions
        self._open = passes(nearest) & normal.allows(nearest)

    def rule_out(self, codes: Floats) -> None:
        self._open &= ~self._inside(codes).any(axis=0)

    def probes(self, count: int, least_gain: float) -> Floats:
        """The codes of up to `count` runs, each in as many halfspaces that are open as can be."""
        normal, generator = self._normal, np.random.default_rng([self._seed, self._open.sum()])
        shape = _CANDIDATES, normal.d
        corners = self._leaning(generator, _CANDIDATES)
        lengths = generator.uniform(0, 2, shape).clip(max=1)
        corners[_CANDIDATES // 3 :] *= lengths[_CANDIDATES // 3 :]
        u = np.r_[corners, self._directions[self._open][: _CANDIDATES // 4]]
        u = u * self._distance * generator.uniform(1, 1.05, u.shape)
        u = np.where(normal.ordered, u, generator.normal(size=u.shape))
        codes = normal.to_codes(u[self._passes(u)])
        codes = codes[normal.space.allows(codes)]
        inside, chosen = self._inside(codes), list[int]()
        while len(chosen) < count and len(codes):
            gains = (inside & self._open).mean(axis=1)
            if gains.max() < least_gain * min(normal.d / 6, 1):
                break
            chosen.append(int(gains.argmax()))
            self._open &= ~inside[chosen[-1]]
        return codes[chosen]

    def _leaning(self, generator: np.random.Generator, count: int) -> Floats:
        """Rows of signs. Half have those that lead to the known failures, where they are clear."""
        signs = generator.choice([-1.0, 1.0], (count, self._normal.d))
        signs[::2] = np.where(self._signs, self._signs, signs[::2])
        return signs

    def _inside(self, codes: Floats) -> Flags:
        """Whether each run lies in each halfspace. An input's last value stands for its tail."""
        normal = self._normal
        u = normal.from_codes(codes)
        for end, sign in (normal.space.low, -1), (normal.space.high, 1):
            u[(codes == end)[:, normal.free]] = sign * self._distance
        return np.asarray(u @ self._directions.T >= self._distance - _SLACK)
