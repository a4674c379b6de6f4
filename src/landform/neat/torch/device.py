"""Many Torch tensors as the rows of one, so that a step launches few kernels."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import torch

from landform.neat.config import AVERAGES
from landform.neat.ops import Batch, Moved, Ops
from landform.neat.rule import Array, Pair

_WIDTH = 2048


class DeviceOps(Ops):
    """Everything stays on the device, and nothing waits for it."""

    xp = scalars = torch
    eager = False

    def __init__(self, output_axis: int = 0) -> None:
        self.output_axis = output_axis

    def counts(self, steps: list[int], like: Array) -> Array:
        return torch.tensor(steps, dtype=like.dtype).to(like.device, non_blocking=True)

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
        ops = _PackedOps(batch.weights)
        slots = {
            name: each if name in AVERAGES else ops.pack(each) for name, each in batch.slots.items()
        }
        return ops, batch._replace(
            weights=ops.pack(batch.weights), gradients=ops.pack(batch.gradients), slots=slots
        )


class _Layout(NamedTuple):
    """Each tensor fills whole rows, and zeros fill the rest of its last."""

    pieces: list[int]  # The size of each tensor, then of its filling.
    owner: Array  # (rows,) the tensor of each row
    rows_of: Array  # (tensors, most rows) its rows, then one past the last row of all


@lru_cache(maxsize=32)
def _layout(sizes: tuple[int, ...], device: torch.device) -> _Layout:
    with torch.inference_mode(False), torch.device("cpu"):
        counts = (torch.tensor(sizes) + _WIDTH - 1) // _WIDTH
        offsets = torch.arange(int(counts.max()))
        rows_of = torch.where(
            offsets < counts[:, None], (counts.cumsum(0) - counts)[:, None] + offsets, counts.sum()
        )
        on_device = (
            index.to(device, non_blocking=True)
            for index in (torch.repeat_interleave(counts), rows_of)
        )
        return _Layout([piece for size in sizes for piece in (size, -size % _WIDTH)], *on_device)


class _PackedOps(DeviceOps):
    """Each list of tensors is one matrix, while lengths and angles are still by tensor."""

    def __init__(self, tensors: list[Array]) -> None:
        self._shapes = [tensor.shape for tensor in tensors]
        self._layout = _layout(tuple(shape.numel() for shape in self._shapes), tensors[0].device)

    def _views(self, matrix: Array) -> list[Array]:
        pieces = matrix.view(-1).split_with_sizes(self._layout.pieces)[::2]
        return [piece.view(shape) for piece, shape in zip(pieces, self._shapes, strict=True)]

    def pack(self, tensors: list[Array]) -> list[Array]:
        matrix = tensors[0].new_zeros((len(self._layout.owner), _WIDTH))
        torch._foreach_copy_(self._views(matrix), [tensor.detach() for tensor in tensors])
        return [matrix]

    def unpacked(self, moved: Moved) -> Moved:
        slots = {
            name: each if name in AVERAGES else self._views(each[0])
            for name, each in moved.slots.items()
        }
        return Moved(self._views(moved.weights[0]), slots, [])

    def each(self, vector: Array, index: int, like: Array) -> Array:
        return vector[self._layout.owner, None]

    def _by_tensor(self, of_rows: Array) -> Array:
        """A gather, because adding by index is not repeatable on a GPU."""
        return torch.nn.functional.pad(of_rows, (0, 1))[..., self._layout.rows_of]

    def compare(self, firsts: Sequence[Array], seconds: Sequence[Array]) -> Pair:
        (a,), (b,) = firsts, seconds
        largest = torch.stack([torch.linalg.vector_norm(side, torch.inf, dim=1) for side in (a, b)])
        sizes = self._by_tensor(largest).amax(dim=-1)
        a_unit, b_unit = torch.where(sizes > 0, sizes, 1.0)[:, self._layout.owner, None]
        a, b = a / a_unit, b / b_unit
        dots = torch.stack([torch.linalg.vecdot(*pair) for pair in ((a, a), (b, b), (a, b))])
        return self.pair(*self._by_tensor(dots).sum(dim=-1), *sizes)
