"""Torch tensors as the raw memory that the kernels read and write."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import torch

from landform.errors import InputError
from landform.neat.rule import Array
from landform.neat.torch.shards import is_freed
from landform.parallel import map_blocks

_VALUES_A_THREAD = 500_000  # Tuned.
_DTYPE = attrgetter("dtype")
_IS_CPU = attrgetter("is_cpu")


class Raw(list[Array]):
    """Tensors whose memory is their values, with its addresses and their numbers of values."""

    def __init__(self, tensors: list[Array], addresses: list[int], sizes: list[int]) -> None:
        super().__init__(tensors)
        self.addresses, self.sizes = addresses, sizes
        self.row = np.fromiter(addresses, np.intp, len(addresses))  # For the kernels' tables.


def sizes(tensors: list[Array]) -> list[int]:
    return tensors.sizes if isinstance(tensors, Raw) else list(map(torch.Tensor.numel, tensors))


def addresses(tensors: list[Array]) -> list[int]:
    if isinstance(tensors, Raw):
        return tensors.addresses
    return list(map(torch.Tensor.data_ptr, tensors))


def are_plain(tensors: list[Any]) -> bool:
    """Whether all are tensors, and none of a subclass that takes over Torch's operations."""
    return isinstance(tensors, Raw) or all(map(_is_plain, set(map(type, tensors))))


def _is_plain(kind: Any) -> bool:
    return kind is torch.Tensor or (
        issubclass(kind, torch.Tensor)
        and kind.__torch_dispatch__ is torch.Tensor.__torch_dispatch__
        and kind.__torch_function__ is torch.nn.Parameter.__torch_function__
    )


def as_they_are(tensors: list[Any], dtype: torch.dtype) -> Raw | None:
    """The tensors, if all are contiguous ones of this type that a kernel can take as they are.

    A small tensor steps in a microsecond, so this usual case is recognised without a Python loop.
    """
    if not (
        are_plain(tensors)
        and all(map(_IS_CPU, tensors))
        and list(map(_DTYPE, tensors)).count(dtype) == len(tensors)
    ):
        return None
    try:
        found = addresses(tensors)
    except RuntimeError:  # A sparse tensor has none.
        return None
    if (
        all(found)
        and all(map(torch.Tensor.is_contiguous, tensors))
        and not any(map(torch.Tensor.is_neg, tensors))
    ):
        return Raw(tensors, found, sizes(tensors))
    return None


def raw(tensors: list[Array], dtype: torch.dtype, strides: list[Any] | None) -> Raw:
    """Plain tensors on the host, with copies for those that a kernel cannot take as they are.

    Without `strides` they are to be contiguous.
    """
    if strides is None and (found := as_they_are(tensors, dtype)):
        return found
    wanted = strides or [None] * len(tensors)
    fit = [_raw(tensor, dtype, stride) for tensor, stride in zip(tensors, wanted, strict=True)]
    return Raw(fit, addresses(fit), sizes(fit))


def _raw(tensor: Array, dtype: torch.dtype, stride: tuple[int, ...] | None) -> Array:
    laid_out = tensor.is_contiguous() if stride is None else tensor.stride() == stride
    if laid_out and tensor.dtype == dtype and tensor.data_ptr() and not tensor.is_neg():
        return tensor
    if is_freed(tensor):
        raise InputError(f"the memory of a tensor of shape {tuple(tensor.shape)} has been freed")
    if stride is None:
        return tensor.new_empty(tensor.shape, dtype=dtype).copy_(tensor)
    return tensor.new_empty_strided(tensor.shape, stride, dtype=dtype).copy_(tensor)


def dense_strides(tensors: Sequence[Array]) -> list[Any] | None:
    """For each tensor its strides if it has no gaps, else some without; None if contiguous."""
    if isinstance(tensors, Raw) or all(map(torch.Tensor.is_contiguous, tensors)):
        return None
    return [torch.empty_like(tensor, device="meta").stride() for tensor in tensors]


def run(
    kernel: Callable[..., None], table: list[Array], by_tensor: list[Array], *common: Any
) -> None:
    """A kernel over a table of sizes and addresses, on as many threads as Torch is set to use."""
    columns, threads = np.array(table), torch.get_num_threads()
    if threads > 1:
        threads = min(threads, int(columns[0].sum()) // _VALUES_A_THREAD)
    if threads < 2:
        kernel(columns, *by_tensor, *common)
        return

    def work(part: slice) -> None:
        kernel(columns[:, part].copy(), *(each[part] for each in by_tensor), *common)

    ends = columns[0].cumsum()
    cuts = [0, *(ends.searchsorted(ends[-1] * k / threads) for k in range(1, threads)), len(ends)]
    map_blocks(work, [slice(*cuts[k : k + 2]) for k in range(threads)], threads)
