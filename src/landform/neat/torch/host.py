"""The passes on Torch tensors in host memory, compiled."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from landform import quick_numpy
from landform.neat.config import Config
from landform.neat.kernels import fused
from landform.neat.kernels import stacks as stacked
from landform.neat.kernels.gram import MOST_ROWS
from landform.neat.ops import LEAST_SQUARE, MOST_SQUARE, Batch, Grams, Moved, Ops
from landform.neat.rule import Angle, Array, Correction, Schedule
from landform.neat.torch import memory
from landform.neat.torch.device import DeviceOps, cast, wide
from landform.neat.torch.memory import Raw

_NUMPY_TYPES = {torch.float32: np.float32, torch.float64: np.float64}
_LEAST_DOUBLE_SQUARE = 1e-280  # Below it, a sum of float64 squares may have lost digits.
_PLAIN = Config()


class HostOps(DeviceOps):
    """Decisions in NumPy, which is quicker on a few numbers, and the heavy passes compiled.

    It serves one step of the given weights, which have one type. Every list of tensors must match
    them in size. Weights and state are changed in place where their memory allows.
    """

    scalars = quick_numpy.xp
    eager = True

    def __init__(self, weights: list[Array]) -> None:
        self._weights, self._dtype = weights, wide(weights[0].dtype)
        self._sizes = memory.sizes(weights)
        self._size_row = np.fromiter(self._sizes, np.intp, len(weights))
        self._strides = memory.dense_strides(weights)
        self._read: dict[tuple[int, bool], tuple[Any, Raw]] = {}

    def _raw(self, tensors: list[Array], *, contiguous: bool = False) -> Raw:
        """Laid out like the weights, or contiguous like a stack. A list is examined once."""
        strides = None if contiguous else self._strides
        if strides is None and isinstance(tensors, Raw):
            return tensors
        key = id(tensors), strides is None
        if key not in self._read:  # The list is kept, so that no other gets its id.
            self._read[key] = tensors, memory.raw(tensors, self._dtype, strides)
        return self._read[key][1]

    def _table(self, *roles: list[Array], contiguous: bool = False) -> list[Array]:
        return [self._size_row, *(self._raw(role, contiguous=contiguous).row for role in roles)]

    def packed(self, batch: Batch) -> tuple[Ops, Batch]:
        gradients = cast(batch.gradients, self._dtype)
        if not set(memory.addresses(batch.weights)).isdisjoint(self._raw(gradients).addresses):
            gradients = [gradient.clone() for gradient in gradients]  # They would move too.
        return self, batch._replace(gradients=gradients)

    def counts(self, steps: list[int], like: Array) -> Array:
        return np.array(steps, np.float64)

    def gather(self, values: Sequence[Array]) -> Array:
        return np.array(
            [v if isinstance(v, np.ndarray) else v.tolist() for v in values], np.float64
        )

    def factor(self, value: Array, like: Array) -> Array:
        return torch.from_numpy(np.array(value, _NUMPY_TYPES[like.dtype]))

    def scatter(self, vector: Array, old: list[Array]) -> list[Array]:
        for tensor, value in zip(old, vector.tolist(), strict=True):
            tensor.fill_(value)
        return old

    def blend(self, old: list[Array], new: list[Array], decay: float) -> list[Array]:
        averages = self._raw(old)
        torch._foreach_lerp_(averages, new, 1 - decay)
        return averages

    def gram(self, rows: Array) -> Array:
        return Ops.gram(self, rows.numpy(force=True))

    def compare(self, firsts: list[Array], seconds: list[Array]) -> Angle:
        dots = self._dots([seconds, firsts], self._numbers(_PLAIN))
        return Ops.compare(self, firsts, seconds) if dots is None else self.pair(*dots[:3])

    def measure(
        self, config: Config, batch: Batch, opponents: list[Array], plan: Schedule
    ) -> tuple[Angle, Angle]:
        if config.adaptive_preconditioning and config.precondition_nce:
            roles = [opponents, batch.gradients, batch.slots["second_moment"]]
            dots = self._dots(roles, self._numbers(config, plan))
            if dots is not None:
                return self.pair(*dots[:3]), self.pair(*dots[3:])
        return Ops.measure(self, config, batch, opponents, plan)

    def _dots(self, roles: list[list[Array]], numbers: tuple[Array, Array]) -> Array | None:
        """Those of `fused.measure`, or None for float64 values whose squares overflow or vanish."""
        (own, shared), dots = numbers, np.empty((len(self._sizes), 6))
        memory.run(fused.measure, self._table(*roles), [own, dots], shared, len(roles) > 2)
        if self._dtype == torch.float64 and not (
            np.isfinite(dots).all() and dots[:, 0].min() > _LEAST_DOUBLE_SQUARE
        ):
            return None
        return dots.T

    def grams(self, stacks: list[Array]) -> Grams:
        found, inexact = self._grams([stacks], self._numbers(_PLAIN))
        for index in inexact:
            found.products[..., index], found.units[:, index] = self.scaled_gram(stacks[index])
        return found

    def preconditioned_grams(
        self, config: Config, batch: Batch, stacks: list[Array], plan: Schedule
    ) -> Grams:
        roles = [stacks, batch.gradients, batch.slots["second_moment"]]
        found, inexact = self._grams(roles, self._numbers(config, plan))
        for index in inexact:
            divided = stacks[index] / self.divisor(config, batch, index, plan)[1]
            found.products[..., index], found.units[:, index] = self.scaled_gram(divided)
        return found

    def _grams(
        self, roles: list[list[Array]], numbers: tuple[Array, Array]
    ) -> tuple[Grams, Iterable[int]]:
        """The kernel's Gram matrices, and the stacks for which it will not do."""
        (own, shared), count, p = numbers, len(self._sizes), roles[0][0].shape[0]
        products, units = np.empty((count, p, p)), np.ones((p, count))
        if p > MOST_ROWS:
            return Grams(products.T, units), range(count)
        table, zero = self._table(*roles, contiguous=True), np.empty((count, p), bool)
        memory.run(stacked.grams, table, [own, products, zero], shared, len(roles) > 1)
        squares = products.diagonal(0, 1, 2)
        sound = zero | ((squares > LEAST_SQUARE) & (squares < MOST_SQUARE))
        inexact = [] if sound.all() else np.flatnonzero(~sound.all(axis=1)).tolist()
        return Grams(products.T.copy(), units), inexact

    def weighted(self, stacks: list[Array], weights: Array) -> list[Array]:
        new = partial(torch.empty_like, dtype=self._dtype, memory_format=torch.contiguous_format)
        sums = list(map(new, self._weights))
        return self._summed(stacks, weights, Raw(sums, memory.addresses(sums), self._sizes))

    def updates(self, stacks: list[Array], weights: Array) -> list[Array]:
        """In one flat tensor, since making a small tensor takes longer than stepping it."""
        if self._strides:
            return self.weighted(stacks, weights)
        ends = self._size_row.cumsum()
        flat = torch.empty(int(ends[-1]), dtype=self._dtype, device="cpu")
        addresses = (flat.data_ptr() + flat.element_size() * (ends - self._size_row)).tolist()
        return self._summed(stacks, weights, Raw([flat], addresses, self._sizes))

    def _summed(self, stacks: list[Array], weights: Array, sums: Raw) -> Raw:
        by_stack = weights.T.astype(_NUMPY_TYPES[self._dtype], order="C")
        memory.run(stacked.weighted, self._table(stacks, sums, contiguous=True), [by_stack])
        return sums

    def move(
        self,
        config: Config,
        batch: Batch,
        opponents: list[Array],
        correction: Correction,
        plan: Schedule,
        kept: Array,
    ) -> Moved:
        momenta = batch.slots["momentum"]
        second = batch.slots.get("second_moment", momenta)
        table = self._table(opponents, batch.gradients, second, momenta, batch.weights)
        own, shared = self._numbers(config, plan, kept, batch.rate)
        own[:, 0], own[:, 1] = 1 + correction.own, correction.other
        slots: dict[str, list[Array]] = {
            name: self._raw(batch.slots[name])
            for name in ("momentum", "second_moment")
            if name in batch.slots
        }
        torch.autograd.graph.increment_version(batch.weights)
        flags = config.adaptive_preconditioning, config.update_mode == "lion"
        memory.run(fused.move, table, [own], shared, *flags)
        return Moved(self._raw(batch.weights), slots, [])

    def release(self) -> None:
        self._read.clear()

    def _numbers(
        self, config: Config, plan: Schedule | None = None, kept: float = 1.0, rate: float = 0.0
    ) -> tuple[Array, Array]:
        """The kernels' `own`, still without the correction, and `shared`."""
        dtype, beta, second_beta = _NUMPY_TYPES[self._dtype], config.beta, config.second_moment_beta
        own = np.empty((len(self._sizes), 5), dtype)
        if plan:
            own[:, 2], own[:, 3], own[:, 4] = *plan[:2], np.sqrt(plan.debias)
        shared = beta, 1 - beta, second_beta, 1 - second_beta, config.eps, kept, rate
        return own, np.array(shared, dtype)
