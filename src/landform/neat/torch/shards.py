"""Parameters that are spread over processes as DTensors, as under FSDP2.

Each process steps its own shards. Only their lengths and cosines are exchanged.
"""

from functools import partial
from typing import Any

import torch

from landform.neat.config import AVERAGES
from landform.neat.ops import Batch
from landform.neat.rule import Angle, ratio


def is_distributed(tensor: Any) -> bool:
    """Whether it is a DTensor. Importing that class would take a second."""
    return hasattr(tensor, "device_mesh")


def is_flattened(tensor: Any) -> bool:
    """Whether the first FSDP has cut it up, and so lost its shape. No public name tells."""
    return hasattr(tensor, "_fsdp_flattened") or hasattr(tensor, "_is_flat_param")


def is_freed(tensor: Any) -> bool:
    """Whether it has values but no memory, like FSDP's whole parameters between their uses."""
    is_dense = tensor.layout == torch.strided
    return bool(is_dense and tensor.numel() and not tensor.untyped_storage().nbytes())


def spread(tensor: Any) -> tuple[Any, tuple[int, ...]] | None:
    """A DTensor's mesh, and the axes of that along which processes hold different parts."""
    if not is_distributed(tensor):
        return None
    axes = tuple(axis for axis, each in enumerate(tensor.placements) if not each.is_replicate())
    return tensor.device_mesh, axes


def local(batch: Batch) -> Batch:
    """This process's part of a batch of DTensors of one `spread`. It shares their memory."""
    weights = batch.weights
    gradients = [
        # Tensor parallelism can leave a gradient as partial sums.
        g if g.placements == w.placements else g.redistribute(placements=w.placements)
        for w, g in zip(weights, batch.gradients, strict=True)
    ]
    slots = {name: each if name in AVERAGES else _parts(each) for name, each in batch.slots.items()}
    return batch._replace(
        weights=_parts(weights),
        gradients=_parts(gradients),
        slots=slots,
        whole=partial(_whole, spread(weights[0])),
    )


def _parts(tensors: list[Any]) -> list[Any]:
    return [tensor.to_local() for tensor in tensors]


def _whole(over: Any, pair: Angle) -> Angle:
    """The same numbers in every process, so that all of them decide alike."""
    mesh, axes = over
    measures = torch.stack([torch.as_tensor(part) for part in pair])
    home = measures.device
    for axis in axes:
        mine = measures.to(mesh.device_type)
        everyones = [torch.empty_like(mine) for _ in range(mesh.size(axis))]
        torch.distributed.all_gather(everyones, mine, mesh.get_group(axis))
        measures = _joined(torch.stack(everyones)).to(home)
    return Angle(*(measures if torch.is_tensor(pair.own) else measures.numpy()))


def _joined(shards: Any) -> Any:
    """Pairs of shape (shards, 3, tensors) as one. No length is squared, so none overflows."""
    lengths, cosines = shards[:, :2], shards[:, 2]
    largest = lengths.amax(dim=0)
    whole = largest * torch.linalg.vector_norm(ratio(torch, lengths, largest), dim=0)
    cosine = (cosines * ratio(torch, lengths, whole).prod(dim=1)).sum(dim=0)
    return torch.cat([whole, cosine[None]])
