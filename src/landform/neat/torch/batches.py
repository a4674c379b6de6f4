"""What a Torch step works on: parameters in batches, and their state."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, NamedTuple

import torch

from landform.errors import InputError
from landform.neat.config import AVERAGES
from landform.neat.stepping import check_new_slot, check_shape
from landform.neat.torch import shards
from landform.neat.torch.device import DeviceOps, wide
from landform.neat.torch.host import HostOps
from landform.neat.torch.memory import Raw, are_plain, as_they_are, sizes
from landform.neat.torch.packed import Packing, PackingOps

_SHAPE = attrgetter("shape")
_VALUES_AT_ONCE = 1 << 25
"""Tensors that need copies step in batches of about this size, to bound the memory."""


class Alike(NamedTuple):
    """Parameters that can step together, their gradients, and their places in the given list."""

    parameters: list[Any]
    gradients: list[Any]
    places: list[int]


def batches(parameters: list[Any], gradients: list[Any], *, stacked: bool) -> Iterable[Alike]:
    """The parameters that have a gradient, by device, type and number of players."""
    places = list(range(len(parameters)))
    if type(None) in set(map(type, gradients)):
        places = [place for place in places if gradients[place] is not None]
        parameters, gradients = ([each[k] for k in places] for each in (parameters, gradients))
    if places and (ready := _one_host_batch(parameters, gradients, stacked)):
        return [Alike(*ready, places)]
    found: defaultdict[Any, list[tuple[Any, Any, int]]] = defaultdict(list)
    values, all_plain, turns = 0, are_plain(parameters + gradients), dict[int, int]()
    for parameter, gradient, place in zip(parameters, gradients, places, strict=True):
        shape, size, device = tuple(gradient.shape), parameter.numel(), parameter.device
        check_shape("a parameter", tuple(parameter.shape), shape, stacked=stacked)
        if not size:
            continue
        if gradient.layout != torch.strided or gradient.device != device:
            # Momentum moves every weight, so nothing is wasted on a sparse gradient.
            gradient = gradient.to_dense().to(device)
        values, turn, subclass = values + size, 0, None
        if not (all_plain or are_plain([parameter, gradient])):
            subclass = type(parameter), shards.spread(parameter)
        elif address := parameter.data_ptr():
            # Parameters that share their memory take turns, as under Torch's optimizers.
            turn = turns[address] = turns.get(address, -1) + 1
        kind = parameter.dtype, gradient.dtype, device, subclass, shape[:stacked]
        found[kind, values // _VALUES_AT_ONCE, turn].append((parameter, gradient, place))
    return [Alike(*map(list, zip(*each, strict=True))) for each in found.values()]


def _one_host_batch(
    parameters: list[Any], gradients: list[Any], stacked: bool
) -> tuple[Raw, Raw] | None:
    """Both lists, in the usual case that the kernels can take them as they are."""
    dtype = wide(parameters[0].dtype)
    weights = as_they_are(parameters, dtype)
    if weights is None or len(set(weights.addresses)) < len(weights):
        return None
    given = as_they_are(gradients, dtype)
    if given is None:
        return None
    if stacked:
        count = tuple(given[0].shape[:1])
        fit = bool(count) and list(map(_SHAPE, given)) == [count + w.shape for w in weights]
    else:
        fit = given.sizes == weights.sizes
    return (weights, given) if fit and all(given.sizes) else None


def ops_for(
    weights: list[Any], *others: list[Any], fused: bool, packing: Callable[..., Packing] = Packing
) -> DeviceOps:
    """The quickest operations that are right for these weights, and the tensors that they meet."""
    first = weights[0]
    if torch.compiler.is_compiling() or not all(map(are_plain, (weights, *others))):
        return DeviceOps()
    if fused and first.is_cpu:
        return HostOps(weights)
    return PackingOps(packing(tuple(w.shape for w in weights), wide(first.dtype), first.device))


def slot(name: str, parameters: list[Any], states: list[dict[str, Any]]) -> list[Any]:
    """One part of the state: made on first use, it follows a parameter that is cast or moved."""
    dtype, device = wide(parameters[0].dtype), parameters[0].device
    tensors: list[Any] = [state.get(name) for state in states]
    ready = as_they_are(tensors, dtype) if device.type == "cpu" else None
    if ready and (name in AVERAGES or ready.sizes == sizes(parameters)):
        return ready
    for parameter, state, tensor in zip(parameters, states, tensors, strict=True):
        if tensor is not None:
            check_state(name, tensor, parameter)
            if tensor.dtype != dtype or tensor.device != device:
                state[name] = tensor.to(device, dtype)
            continue
        check_new_slot(name, state.get("step", 0))
        if name in AVERAGES:
            state[name] = torch.zeros((), dtype=dtype, device=device)
        elif name == "slow_weights":
            state[name] = parameter.to(dtype, copy=True)
        else:
            state[name] = torch.zeros_like(parameter, dtype=dtype)
    return [state[name] for state in states]


def check_state(name: str, tensor: Any, parameter: Any) -> None:
    if name not in AVERAGES and tensor.shape != parameter.shape:
        shapes = f"{tuple(tensor.shape)}, but its parameter {tuple(parameter.shape)}"
        raise InputError(f"the saved {name} has shape {shapes}")
