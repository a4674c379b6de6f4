"""Torch tensors as the raw memory that the kernels read and write."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import torch

from landform.errors import InputError
from landform.neat.rule import Array
from landform.parallel import map_blocks

_VALUES_A_THREAD = 500_000  # Tuned.
_DTYPE = attrgetter("dtype")
_ADDRESS = torch.Tensor.data_ptr


class Raw(NamedTuple):
    """Tensors whose memory is their values, and where it is."""

    tensors: list[Array]
    addresses: list[int]


def raw(tensors: list[Array], dtype: torch.dtype, strides: list[Any] | None = None) -> Raw:
    """The tensors, with copies for those of another type or layout, or with a pending negation.

    Without `strides` they are to be contiguous. They must be on the host, and of no subclass that
    takes over Torch's operations.
    """
    addresses = list(map(_ADDRESS, tensors))
    # A small tensor steps in a microsecond, so the usual case is recognised without a Python loop.
    if (
        strides is None
        and all(addresses)
        and set(map(_DTYPE, tensors)) == {dtype}
        and all(map(torch.Tensor.is_contiguous, tensors))
        and not any(map(torch.Tensor.is_neg, tensors))
    ):
        return Raw(tensors, addresses)
    wanted = strides or [None] * len(tensors)
    copies = [_raw(tensor, dtype, stride) for tensor, stride in zip(tensors, wanted, strict=True)]
    return Raw(copies, list(map(_ADDRESS, copies)))


def _raw(tensor: Array, dtype: torch.dtype, stride: tuple[int, ...] | None) -> Array:
    laid_out = tensor.is_contiguous() if stride is None else tensor.stride() == stride
    if laid_out and tensor.dtype == dtype and tensor.data_ptr() and not tensor.is_neg():
        return tensor
    if tensor.numel() and not tensor.untyped_storage().nbytes():
        raise InputError(f"the memory of a tensor of shape {tuple(tensor.shape)} has been freed")
    if stride is None:
        return tensor.new_empty(tensor.shape, dtype=dtype).copy_(tensor)
    return tensor.new_empty_strided(tensor.shape, stride, dtype=dtype).copy_(tensor)


def dense_strides(tensors: Sequence[Array]) -> list[Any] | None:
    """For each tensor its strides if it has no gaps, else some without; None if contiguous."""
    if all(map(torch.Tensor.is_contiguous, tensors)):
        return None
    return [torch.empty_like(tensor, device="meta").stride() for tensor in tensors]


def run(
    kernel: Callable[..., None], table: list[list[int]], by_tensor: list[Array], *common: Any
) -> None:
    """A kernel over a table of sizes and addresses, on as many threads as Torch is set to use."""
    columns = np.array(table, np.intp)
    threads = min(torch.get_num_threads(), sum(table[0]) // _VALUES_A_THREAD)
    if threads < 2:
        kernel(columns, *by_tensor, *common)
        return

    def work(part: slice) -> None:
        kernel(columns[:, part].copy(), *(array[part] for array in by_tensor), *common)

    ends = columns[0].cumsum()
    cuts = [0, *(ends.searchsorted(ends[-1] * k / threads) for k in range(1, threads)), len(ends)]
    map_blocks(work, [slice(*cuts[k : k + 2]) for k in range(threads)], threads)
