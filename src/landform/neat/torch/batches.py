"""What a Torch step works on: parameters in batches, and their state."""

from collections import Counter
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
from landform.neat.torch.memory import Raw, are_plain, as_they_are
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
    found: dict[Any, Alike] = {}
    values, users = 0, Counter[int]()
    for parameter, gradient, place in zip(parameters, gradients, places, strict=True):
        check_shape("a parameter", tuple(parameter.shape), tuple(gradient.shape), stacked=stacked)
        if not parameter.numel():
            continue
        if gradient.layout != torch.strided:
            gradient = gradient.to_dense()  # Momentum moves every weight, so nothing is wasted.
        if gradient.device != parameter.device:
            gradient = gradient.to(parameter.device)
        values += parameter.numel()
        plain = are_plain([parameter, gradient])
        # Parameters that share their memory take turns, as under Torch's optimizers.
        turn = 0
        if plain and (address := parameter.data_ptr()):
            turn = users[address]
            users[address] += 1
        kind = parameter.dtype, gradient.dtype, parameter.device, plain, shards.spread(parameter)
        key = kind, gradient.shape[:stacked], values // _VALUES_AT_ONCE, turn
        batch = found.setdefault(key, Alike([], [], []))
        batch.parameters.append(parameter)
        batch.gradients.append(gradient)
        batch.places.append(place)
    return found.values()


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
        fit = count and list(map(_SHAPE, given)) == list(map(count.__add__, map(_SHAPE, weights)))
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
    if isinstance(parameters, Raw):
        ready = as_they_are(tensors, dtype)
        if ready and (name in AVERAGES or ready.sizes == parameters.sizes):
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
