"""Many Torch tensors as the rows of one, so that a step launches few kernels."""

from functools import cached_property

import torch

from landform.neat.config import AVERAGES
from landform.neat.ops import Batch, Moved, Ops
from landform.neat.rule import Angle, Array
from landform.neat.torch.device import DeviceOps

_WIDEST = 2048  # Tuned.
_RESIZABLE = ("cpu", "cuda", "meta")  # The devices on which a storage can shrink and grow.


class Packing:
    """Room for tensors of these shapes in matrices: each fills whole rows, padded with zeros.

    Making a view of every tensor would be most of a step's operations. So the views are kept from
    step to step, while the memory behind them is given back.
    """

    def __init__(
        self, shapes: tuple[torch.Size, ...], dtype: torch.dtype, device: torch.device
    ) -> None:
        self._shapes, self._dtype, self._device = shapes, dtype, device
        sizes = [shape.numel() for shape in shapes]
        # No wider than the mean tensor needs, or small tensors would be mostly padding.
        self._width = min(_WIDEST, 1 << (sum(sizes) // len(sizes)).bit_length())
        self._rows = [max(1, -(-size // self._width)) for size in sizes]
        self._held: dict[str, tuple[Array, list[Array]]] = {}

    @cached_property
    def owner(self) -> Array:
        """The tensor of each row."""
        rows = torch.tensor(self._rows, device="cpu")
        return torch.repeat_interleave(rows).to(self._device, non_blocking=True)

    @cached_property
    def rows_of(self) -> Array:
        """For each tensor its rows, then as padding one past the last row of all."""
        rows = torch.tensor(self._rows, device="cpu")[:, None]
        offsets = torch.arange(max(self._rows), device="cpu")
        index = torch.where(offsets < rows, rows.cumsum(0) - rows + offsets, sum(self._rows))
        return index.to(self._device, non_blocking=True)

    @torch.no_grad()
    def pack(self, name: str, tensors: list[Array]) -> Array:
        if name not in self._held:
            self._held[name] = self._new_matrix()
        matrix, views = self._held[name]
        if matrix.untyped_storage().nbytes() < matrix.nbytes:
            matrix.untyped_storage().resize_(matrix.nbytes)
        matrix.zero_()
        torch._foreach_copy_(views, tensors)
        return matrix

    @torch.no_grad()
    def unpack(self, name: str, values: Array) -> list[Array]:
        """The tensors in a matrix of new values. They last until `release`."""
        matrix, views = self._held[name]
        matrix.copy_(values)
        return views

    def release(self) -> None:
        if self._device.type not in _RESIZABLE:
            self._held.clear()
        for matrix, _ in self._held.values():
            matrix.untyped_storage().resize_(0)

    def _new_matrix(self) -> tuple[Array, list[Array]]:
        with torch.inference_mode(False):  # Later steps may be made outside it.
            size = sum(self._rows), self._width
            matrix = torch.empty(size, dtype=self._dtype, device=self._device)
            blocks = matrix.view(-1).split_with_sizes([rows * self._width for rows in self._rows])
            return matrix, [
                block[: shape.numel()].view(shape)
                for block, shape in zip(blocks, self._shapes, strict=True)
            ]


class PackingOps(DeviceOps):
    """For lists of plain tensors, which `packed` turns into matrices."""

    def __init__(self, packing: Packing) -> None:
        self._packing = packing

    def packed(self, batch: Batch) -> tuple[Ops, Batch]:
        ops = _MatrixOps(self._packing)
        slots = {
            name: each if name in AVERAGES else ops.pack(name, each)
            for name, each in batch.slots.items()
        }
        weights, gradients = ops.pack("weights", batch.weights), ops.pack("g", batch.gradients)
        return ops, batch._replace(weights=weights, gradients=gradients, slots=slots)

    def release(self) -> None:
        self._packing.release()


class _MatrixOps(DeviceOps):
    """Each list of tensors is one matrix, while lengths and angles are still by tensor."""

    def __init__(self, packing: Packing) -> None:
        self._packing = packing

    def pack(self, name: str, tensors: list[Array]) -> list[Array]:
        return [self._packing.pack(name, tensors)]

    def unpacked(self, moved: Moved) -> Moved:
        slots = {
            name: each if name in AVERAGES else self._packing.unpack(name, each[0])
            for name, each in moved.slots.items()
        }
        return Moved(self._packing.unpack("weights", moved.weights[0]), slots, [])

    def each(self, vector: Array, index: int, like: Array) -> Array:
        return vector[self._packing.owner, None]

    def _by_tensor(self, of_rows: Array) -> Array:
        """A gather, because adding by index is not repeatable on a GPU."""
        return torch.nn.functional.pad(of_rows, (0, 1))[..., self._packing.rows_of]

    def compare(self, firsts: list[Array], seconds: list[Array]) -> Angle:
        (a,), (b,) = firsts, seconds
        largest = torch.stack([torch.linalg.vector_norm(side, torch.inf, dim=1) for side in (a, b)])
        sizes = self._by_tensor(largest).amax(dim=-1)
        a_unit, b_unit = torch.where(sizes > 0, sizes, 1.0)[:, self._packing.owner, None]
        a, b = a / a_unit, b / b_unit
        dots = torch.stack([torch.linalg.vecdot(*pair) for pair in ((a, a), (b, b), (a, b))])
        return self.pair(*self._by_tensor(dots).sum(dim=-1), *sizes)
