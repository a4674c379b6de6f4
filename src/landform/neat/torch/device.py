"""The passes as Torch operations, for any device. Nothing waits for it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch

from landform.neat.ops import Batch, Ops
from landform.neat.rule import Array


class DeviceOps(Ops):
    """Tensor by tensor, which suits every subclass."""

    xp = scalars = torch
    eager = False

    def counts(self, steps: list[int], like: Array) -> Array:
        return torch.tensor(steps, dtype=wide(like.dtype)).to(like.device, non_blocking=True)

    def gather(self, values: Sequence[Array]) -> Array:
        return torch.stack(list(values))

    def scatter(self, vector: Array, old: list[Array]) -> list[Array]:
        return list(vector.unbind())

    def factor(self, value: Array, like: Array) -> Array:
        return value

    def dot(self, a: Array, b: Array) -> Array:
        return torch.dot(a.reshape(-1), b.reshape(-1))

    def gram(self, rows: Array) -> Array:
        return rows @ rows.T

    def packed(self, batch: Batch) -> tuple[Ops, Batch]:
        dtype = wide(batch.weights[0].dtype)
        weights, gradients = cast(batch.weights, dtype), cast(batch.gradients, dtype)
        return self, batch._replace(weights=weights, gradients=gradients)

    def release(self) -> None:
        """Give back the memory of a step that has been written."""


def wide(dtype: torch.dtype) -> torch.dtype:
    """The type in which a step is worked out and its state is kept."""
    return dtype if dtype == torch.float64 else torch.float32


def cast(tensors: list[Array], dtype: torch.dtype) -> list[Array]:
    """Tensors of one type, as another."""
    return tensors if tensors[0].dtype == dtype else [tensor.to(dtype) for tensor in tensors]


def write(targets: list[Array], values: list[Array]) -> None:
    if any(map(torch.Tensor.is_neg, targets)):  # The batched copy refuses those.
        for target, value in zip(targets, values, strict=True):
            target.copy_(value)
    else:
        torch._foreach_copy_(list(targets), values)  # A tensor subclass would rebuild the list.


def full_precision(device: torch.device) -> AbstractContextManager[Any]:
    """Inside, autocast does not narrow the products."""
    if not torch.amp.is_autocast_available(device.type):
        return nullcontext()
    return torch.autocast(device.type, enabled=False)
