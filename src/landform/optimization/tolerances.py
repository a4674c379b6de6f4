"""How far each input may move from the design, by the models of the runs."""

from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Floats, Indices
from landform.optimization.domain import Domain
from landform.optimization.goal import Goal
from landform.optimization.output_model import OutputModel
from landform.optimization.result import CONSTRAINT, CRASHES, Tolerance
from landform.surrogate.crashes import CrashModel

_WORSE = 0.01  # By convention.
_STEPS = np.r_[0, np.geomspace(1e-9, 0.01, 15)[:-1], np.linspace(0.01, 1, 50)]  # Tuned.
_REFINED = np.linspace(0, 1, 33)  # Tuned.
_REFINEMENTS = 2  # Tuned.
_TOUCHING = 0.01  # Tuned. A limit that is met within this share of an input's range may bind.


class Surroundings(NamedTuple):
    """The design at `x` with its turned outputs `y`, and for each output some models of it."""

    domain: Domain
    goal: Goal
    x: Floats
    y: Floats
    models: list[tuple[OutputModel, ...]]
    zone: CrashModel

    def predict(self, x: Floats) -> Floats:
        """The design's outputs, plus the change by whichever model is surest at each point."""
        columns = []
        for models, own in zip(self.models, self.y, strict=True):
            changes, widths = [], []
            for model in models:
                means, spreads = model.at(np.r_[self.x[None], x])
                spreads = np.sqrt(spreads**2 + model.kernel.noise)
                low, middle, high = (
                    model.scale.inverse(means + k * spreads) / 2 for k in (-1, 0, 1)
                )
                changes.append(middle[1:] - middle[0])
                widths.append((high - low)[1:])
            with np.errstate(over="ignore"):
                columns.append(own + 2 * np.choose(np.argmin(widths, axis=0), changes))
        return np.array(columns).T

    def causes(self, x: Floats) -> tuple[Indices, Floats]:
        """For each point, the position in `names` of what is wrong with it, or −1; and its cost."""
        goal, y = self.goal, self.predict(x)
        answers = (y * goal.signs)[:, [goal.column(rule) for rule in goal.limits.rules]]
        wrong = np.c_[
            ~self.domain.allows(x),
            self.zone.contains(x) & ~self.zone.contains(self.x[None]),
            goal.limits.margins(answers) <= 0,
            y[:, 0] > self.y[0] + _WORSE * abs(self.y[0]),
        ]
        return np.where(wrong.any(axis=1), wrong.argmax(axis=1), -1), y[:, 0]

    @property
    def names(self) -> list[str]:
        limits = map(str, self.goal.limits.sides)
        return [CONSTRAINT, CRASHES, *limits, f"{_WORSE:.0%} worse", "its bound"]


def tolerances_of(around: Surroundings) -> tuple[dict[str, Tolerance], set[str]]:
    """By input; and the causes that at once stop a move that would improve the design. What stops
    an integer's next step may have much room to spare, so it counts only if nothing else does."""
    domain, found = around.domain, {}
    stopping: dict[bool, set[str]] = {True: set(), False: set()}
    for column in np.flatnonzero(domain.movable & domain.cube.numeric).tolist():
        (low, below, stops_low), (high, above, stops_high) = (
            _walk(around, column, end) for end in (0.0, 1.0)
        )
        found[domain.space.labels[domain.cube.free[column]]] = Tolerance(low, high, below, above)
        ends = (below, stops_low), (above, stops_high)
        stopping[bool(domain.real[column])] |= {cause for cause, stops in ends if stops}
    return found, stopping[True] or stopping[False]


def _walk(around: Surroundings, column: int, end: float) -> tuple[Any, str, bool]:
    """Towards one end of an input: its last good value, what comes next, and if that binds."""
    domain, start = around.domain, around.x[column]
    tried = start + _STEPS * (end - start)
    for _ in range(1 + _REFINEMENTS):
        x = np.tile(around.x, (len(tried), 1))
        x[:, column] = tried
        x = domain.snap(x)
        causes, costs = around.causes(x)
        causes[(x[:, column] == x[0, column])] = -1
        if (causes < 0).all():
            last, cause, binds = len(x) - 1, -1, False
            break
        first = int((causes >= 0).argmax())
        last, cause = first - 1, causes[first]
        binds = abs(x[last, column] - start) < _TOUCHING and costs[first] < around.y[0]
        tried = tried[last] + _REFINED * (tried[first] - tried[last])
    value = domain.space.objects(domain.codes(x[last]))[domain.cube.free[column]]
    return value, around.names[cause], bool(binds)


def alternatives_of(around: Surroundings) -> dict[str, tuple[Any, ...]]:
    domain, found = around.domain, {}
    own = domain.codes(around.x)
    for at, choice in domain.space.choices.items():
        others = [level for level in range(len(choice.labels)) if level != own[at]]
        if others:
            codes = np.tile(own, (len(others), 1))
            codes[:, at] = others
            is_good = around.causes(domain.cube.inward(codes))[0] < 0
            levels = np.compress(is_good, others)
            found[domain.space.labels[at]] = tuple(choice.labels[level] for level in levels)
    return found
