"""The two heavy passes of a step, measuring and moving, for any array library."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from landform import quick_numpy
from landform.neat.config import Config
from landform.neat.kernels.gram import gram
from landform.neat.passes import preconditioner
from landform.neat.rule import Angle, Array, Correction, Schedule, mix, ratio

# Between these, a sum of float32 squares has neither overflowed nor lost digits to underflow.
LEAST_SQUARE = 1e-24
MOST_SQUARE = 1e36  # Tuned.


class Batch(NamedTuple):
    """Tensors of one type that step together. `t` counts each one's steps from 1.

    Where they are shards, `whole` turns their measures into those of the whole tensors.
    """

    weights: list[Array]
    gradients: list[Array]
    slots: dict[str, list[Array]]
    t: Array
    rate: Array
    whole: Callable[[Angle], Angle] = lambda pair: pair


class Grams(NamedTuple):
    """By stack, the dot products of its players, after each was divided by its unit."""

    products: Array  # (players, players, stacks)
    units: Array  # (players, stacks)


class Moved(NamedTuple):
    weights: list[Array]
    slots: dict[str, list[Array]]
    directions: list[Array]  # d, where it was stored.


class Ops:
    """As written, for NumPy. `xp` works on tensors, and `scalars` on their few lengths and angles.

    With `eager`, values can be looked at without waiting for a device or breaking a trace.
    """

    xp: Any = np
    scalars: Any = quick_numpy.xp
    eager = True
    resolution = 1e-6  # A sum of squares below this share of its terms' is rounding.

    def gather(self, values: Sequence[Array]) -> Array:
        """Small results as one array of `scalars`."""
        return np.array(values, np.float64)

    def factor(self, value: Array, like: Array) -> Array:
        """Small results, ready to meet a tensor without changing its type."""
        return np.asarray(value, like.dtype)

    def each(self, vector: Array, index: int, like: Array) -> Array:
        """One tensor's entry of a vector, as a `factor`."""
        return self.factor(vector[index], like)

    def packed(self, batch: Batch) -> tuple["Ops", Batch]:
        """The batch in the form that steps fastest, and the operations for that form."""
        return self, batch

    def pack(self, name: str, tensors: list[Array]) -> list[Array]:
        """One more tensor for each of the batch, in that form."""
        return tensors

    def unpacked(self, moved: Moved) -> Moved:
        return moved

    def scatter(self, vector: Array, old: list[Array]) -> list[Array]:
        """The inverse of `gather`, for state that is one number a tensor."""
        return [self.factor(vector[index], like) for index, like in enumerate(old)]

    def blend(self, old: list[Array], new: list[Array], decay: float) -> list[Array]:
        return [mix(*both, decay) for both in zip(old, new, strict=True)]

    def dot(self, a: Array, b: Array) -> Array:
        return np.vdot(a, b)

    def gram(self, rows: Array) -> Array:
        return gram(rows)

    def in_range(self, squares: Array, *, of: Sequence[Array]) -> bool:
        """Whether these sums of squares neither overflowed nor lost digits to underflow."""
        return all(
            LEAST_SQUARE < total < MOST_SQUARE or not a.any()
            for total, a in zip(squares, of, strict=True)
        )

    def rescaled(self, values: Array, axis: int | None = None) -> tuple[Array, Array]:
        """Values of size at most 1, whose squares any float can hold, and the factor taken out."""
        largest = self.xp.amax(self.xp.abs(values), axis=axis)
        safe = self.xp.where(largest > 0, largest, 1.0)
        return values / (safe if axis is None else safe[:, None]), largest

    def compare(self, firsts: list[Array], seconds: list[Array]) -> Angle:
        """The lengths of each pair of tensors, and the cosine between them."""
        rows = []
        for a, b in zip(firsts, seconds, strict=True):
            if self.eager:
                dots = self.dot(a, a), self.dot(b, b), self.dot(a, b)
                if self.in_range(dots[:2], of=(a, b)):
                    rows.append((*dots, *[self.factor(1.0, a)] * 2))
                    continue
            (a, a_size), (b, b_size) = self.rescaled(a), self.rescaled(b)
            rows.append((self.dot(a, a), self.dot(b, b), self.dot(a, b), a_size, b_size))
        return self.pair(*map(self.gather, zip(*rows, strict=True)))

    def pair(
        self, aa: Array, bb: Array, ab: Array, a_size: Array = 1.0, b_size: Array = 1.0
    ) -> Angle:
        a, b = self.scalars.sqrt(aa), self.scalars.sqrt(bb)
        return Angle(a * a_size, b * b_size, ratio(self.scalars, ab, a * b))

    def divisor(
        self, config: Config, batch: Batch, index: int, plan: Schedule
    ) -> tuple[Array, Array]:
        """The new second moment of one tensor, and P."""
        gradient, old = batch.gradients[index], batch.slots["second_moment"][index]
        return preconditioner(self.xp, config, old, gradient, self.each(plan.debias, index, old))

    def measure(
        self, config: Config, batch: Batch, opponents: list[Array], plan: Schedule
    ) -> tuple[Angle, Angle]:
        """Each gradient against its opponent: as they are, and as the correction sees them."""
        raw = self.compare(batch.gradients, opponents)
        if not (config.adaptive_preconditioning and config.precondition_nce):
            return raw, raw
        divisors = [self.divisor(config, batch, index, plan)[1] for index in range(len(opponents))]
        xs, ys = (
            [a / q for a, q in zip(side, divisors, strict=True)]
            for side in (batch.gradients, opponents)
        )
        return raw, self.compare(xs, ys)

    def scaled_gram(self, stack: Array) -> tuple[Array, Array]:
        """One stack's part of `Grams`."""
        rows = self.xp.reshape(stack, (stack.shape[0], -1))
        if self.eager:
            products = self.gram(rows)
            if self.in_range(products.diagonal(), of=rows):
                return products, np.ones(len(rows))
        rows, units = self.rescaled(rows, axis=1)
        return self.gram(rows), units

    def grams(self, stacks: list[Array]) -> Grams:
        parts = map(self.gather, zip(*map(self.scaled_gram, stacks), strict=True))
        return Grams(*(self.scalars.moveaxis(part, 0, -1) for part in parts))

    def preconditioned_grams(
        self, config: Config, batch: Batch, stacks: list[Array], plan: Schedule
    ) -> Grams:
        """Those of the players over P, which follows the batch's reduced gradients."""
        divisors = (self.divisor(config, batch, index, plan)[1] for index in range(len(stacks)))
        return self.grams([stack / q for stack, q in zip(stacks, divisors, strict=True)])

    def weighted(self, stacks: list[Array], weights: Array) -> list[Array]:
        """Each stack's players, summed with its column of weights."""
        sums = []
        for index, stack in enumerate(stacks):
            rows = self.xp.reshape(stack, (stack.shape[0], -1))
            total = self.factor(weights[:, index][None], rows) @ rows
            sums.append(self.xp.reshape(total, stack.shape[1:]))
        return sums

    def updates(self, stacks: list[Array], weights: Array) -> list[Array]:
        """As `weighted`, in any form that `packed` and `move` take."""
        return self.weighted(stacks, weights)

    def move(
        self,
        config: Config,
        batch: Batch,
        opponents: list[Array],
        correction: Correction,
        plan: Schedule,
        kept: Array,
    ) -> Moved:
        """u = g + c; m ← mix(m, u); w ← kept · w − rate · d."""
        moved = Moved(
            [], {name: [] for name in ("momentum", "second_moment") if name in batch.slots}, []
        )
        for index, (w, g, o) in enumerate(
            zip(batch.weights, batch.gradients, opponents, strict=True)
        ):
            own, other, from_momentum, from_update = (
                self.each(vector, index, w) for vector in (*correction, *plan[:2])
            )
            update = (1 + own) * g + other * o
            momentum = mix(batch.slots["momentum"][index], update, config.beta)
            direction = (
                from_momentum * momentum if config.bias_correction or config.nesterov else momentum
            )
            if config.nesterov:
                direction = direction + from_update * update
            if config.adaptive_preconditioning:
                second_moment, divisor = self.divisor(config, batch, index, plan)
                moved.slots["second_moment"].append(second_moment)
                direction = direction / divisor
            if config.update_mode == "lion":
                direction = self.xp.sign(direction)
            moved.weights.append((kept * w if config.weight_decay else w) - batch.rate * direction)
            moved.slots["momentum"].append(momentum)
            moved.directions.append(direction)
        return moved
