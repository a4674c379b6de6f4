"""Player mode under DistributedDataParallel.

The correction is not linear, so each player's gradient is averaged over the processes before it.
"""

import gc
import sys
import zlib
from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple
from weakref import WeakSet, WeakValueDictionary

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

from landform.errors import InputError
from landform.neat.torch import shards
from landform.neat.torch.device import wide

# A parameter does not know its wrapper, and neither an optimizer nor a Lightning module is given
# it. So wrappers are noted as they are made, and searched for once a model: some are older than
# this module, or were never made by their constructor.
_WRAPPERS: WeakSet[Any] = WeakSet()
_SEARCHED: WeakValueDictionary[int, Any] = WeakValueDictionary()


def _note(module: Any, name: str, submodule: Any) -> None:
    if isinstance(module, DistributedDataParallel):
        _WRAPPERS.add(module)


torch.nn.modules.module.register_module_module_registration_hook(_note)


class Replicas(NamedTuple):
    """A DistributedDataParallel, and the parameters that it keeps equal across processes."""

    wrapper: Any
    parameters: list[Any]


def find(tensors: list[Any]) -> list[Replicas]:
    """Those that hold any of the tensors, in their order. Sharded tensors are refused."""
    if not (tensors and dist.is_available() and dist.is_initialized()):
        return []
    if id(tensors[0]) not in _SEARCHED:
        _SEARCHED[id(tensors[0])] = tensors[0]
        _search()
    order, found = {tensor: place for place, tensor in enumerate(tensors)}, []
    sharded = any(shards.is_distributed(tensor) or shards.is_freed(tensor) for tensor in tensors)
    for wrapper in list(_WRAPPERS):
        places = [order[p] for p in wrapper.parameters() if p in order]
        if places and isinstance(wrapper, DistributedDataParallel):
            found.append((min(places), wrapper))
        elif places:
            sharded = True
    if sharded:
        raise InputError(
            "player mode needs whole gradients, which FSDP and DTensor do not give; "
            "use DistributedDataParallel, or step on the summed loss"
        )
    return [_replicas(wrapper) for _, wrapper in sorted(found, key=lambda each: each[0])]


def _search() -> None:
    kinds: tuple[type, ...] = (DistributedDataParallel,)
    if fsdp := sys.modules.get("torch.distributed.fsdp"):
        kinds += (fsdp.FSDPModule, fsdp.FullyShardedDataParallel)
    gc.collect()  # A discarded wrapper must be gone in every process or in none.
    _WRAPPERS.update(each for each in gc.get_objects() if issubclass(type(each), kinds))


def _replicas(wrapper: Any) -> Replicas:
    if wrapper._join_config.enable:  # No public name tells.
        raise InputError("player mode needs every process at every step, so it cannot run in Join")
    named, ignored = wrapper.module.named_parameters(), wrapper.parameters_to_ignore
    return Replicas(wrapper, [p for name, p in named if p.requires_grad and name not in ignored])


def held(replicas: list[Replicas]) -> list[Any]:
    return list(chain.from_iterable(each.parameters for each in replicas))


def awaited(replicas: list[Replicas], leaves: list[Any]) -> list[Any]:
    """The parameters that DDP must hear of, before full backward passes through these leaves."""
    if any(each.wrapper.static_graph for each in replicas):
        raise InputError(
            "player mode cannot run a reentrant checkpoint under DDP's static_graph; "
            "use use_reentrant=False or static_graph=False"
        )
    silent = written_off(replicas, set(leaves))
    return [parameter for parameter in held(replicas) if parameter not in silent]


def written_off(replicas: list[Replicas], used: set[Any]) -> set[Any]:
    """The parameters that DDP takes for unused, and must not hear of."""
    found = set()
    for wrapper, parameters in replicas:
        if wrapper.static_graph:  # It goes by the first player's pass, in which it heard of none.
            found |= set(parameters)
        elif wrapper.find_unused_parameters:
            found |= set(parameters) - used
    return found


def agree(replicas: Replicas, names: list[str], flag: bool) -> bool:
    """Refuse players that differ between the processes. Returns whether any of them set `flag`."""
    digest = zlib.crc32(repr(names).encode())
    most, least, anyone = _largest(replicas, [digest, -digest, flag])
    if most != -least:
        raise InputError(f"every process needs the same players: this one has {names!r:.200}")
    return bool(anyone)


def average(replicas: Replicas, stacks: Mapping[Any, Any]) -> dict[Any, Any]:
    """The mean over the processes of each stack that any of them has. A missing one is zeros."""
    group, parameters = replicas.wrapper.process_group, replicas.parameters
    counts = [len(stacks[p]) if p in stacks else 0 for p in parameters]
    extremes = _largest(replicas, counts + [-(count or sys.maxsize) for count in counts])
    by_kind: dict[Any, dict[Any, Any]] = {}
    for p, most, least in zip(parameters, extremes, extremes[len(counts) :], strict=False):
        if not most:
            continue
        if most != -least:
            raise InputError(f"every process needs the same players: got {-least} and {most}")
        stack = stacks[p].to_dense() if p in stacks else p.new_zeros((most, *p.shape))
        by_kind.setdefault((wide(p.dtype), p.device), {})[p] = stack.to(p.device, wide(p.dtype))
    means: dict[Any, Any] = {}
    for alike in by_kind.values():
        flat = torch.cat([stack.reshape(-1) for stack in alike.values()])
        dist.all_reduce(flat.div_(dist.get_world_size(group)), group=group)
        parts = flat.split_with_sizes([stack.numel() for stack in alike.values()])
        means |= {p: part.view(alike[p].shape) for p, part in zip(alike, parts, strict=True)}
    return means


def _largest(replicas: Replicas, numbers: list[int]) -> list[int]:
    values = torch.tensor(numbers, device=next(replicas.wrapper.parameters()).device)
    dist.all_reduce(values, dist.ReduceOp.MAX, replicas.wrapper.process_group)
    return values.tolist()
