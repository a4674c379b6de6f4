"""What a Torch step works on: parameters in batches, their state, and gradients by player."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from typing import Any

import torch

from landform.errors import InputError
from landform.neat.config import AVERAGES
from landform.neat.stepping import check_new_slot, check_shape
from landform.neat.torch.host import wide

_GRAD, _KIND, _SIZE = (
    attrgetter("grad"),
    attrgetter("dtype", "is_cpu", "is_sparse"),
    torch.Tensor.numel,
)
_VALUES_AT_ONCE = 1 << 25
"""Tensors that need copies step in batches of about this size, to bound the memory."""


def batches(
    parameters: list[Any], players: Mapping[Any, Any] | None
) -> Iterable[tuple[list[Any], list[Any]]]:
    """The parameters that have a gradient, with it, by device and type."""
    gradients: list[Any] = list(map(_GRAD if players is None else players.get, parameters))
    if any(gradient is None for gradient in gradients):
        parameters = [p for p, g in zip(parameters, gradients, strict=True) if g is not None]
        gradients = [gradient for gradient in gradients if gradient is not None]
    # A small tensor steps in a microsecond, so the usual case is recognised without a Python loop.
    if players is None and _plain_and_alike(parameters, gradients):
        return [(parameters, gradients)]
    found: dict[Any, tuple[list[Any], list[Any]]] = {}
    values = 0
    for parameter, gradient in zip(parameters, gradients, strict=True):
        check_shape(
            "a parameter",
            tuple(parameter.shape),
            tuple(gradient.shape),
            stacked=players is not None,
        )
        if parameter.numel():
            values += parameter.numel()
            key = parameter.dtype, gradient.dtype, parameter.device, values // _VALUES_AT_ONCE
            own_parameters, own_gradients = found.setdefault(key, ([], []))
            own_parameters.append(parameter)
            # Momentum moves every weight, so a sparse gradient saves nothing.
            own_gradients.append(gradient.to_dense().to(parameter.device))
    return found.values()


def _plain_and_alike(parameters: list[Any], gradients: list[Any]) -> bool:
    """Whether all are dense, on the host and of one type, and each pair is of one size above 0."""
    kinds, sizes = set(map(_KIND, chain(parameters, gradients))), list(map(_SIZE, parameters))
    return (
        len(kinds) == 1
        and kinds.pop()[1:] == (True, False)
        and all(sizes)
        and sizes == list(map(_SIZE, gradients))
    )


def slot(name: str, parameters: list[Any], states: list[dict[str, Any]]) -> list[Any]:
    """One part of the state: made on first use, it follows a parameter that is cast or moved."""
    dtype, device = wide(parameters[0].dtype), parameters[0].device
    tensors: list[Any] = [state.get(name) for state in states]
    with suppress(AttributeError):  # Raised for one that is not made yet.
        is_usual = set(map(_KIND, tensors)) == {(dtype, True, False)} and device.type == "cpu"
        if is_usual and (
            name in AVERAGES or list(map(_SIZE, tensors)) == list(map(_SIZE, parameters))
        ):
            return tensors
    for parameter, state, tensor in zip(parameters, states, tensors, strict=True):
        if tensor is None:
            check_new_slot(name, state.get("step", 0))
            like = parameter.new_zeros(()) if name in AVERAGES else parameter
            state[name] = (
                like.to(dtype, copy=True)
                if name == "slow_weights"
                else torch.zeros_like(like, dtype=dtype)
            )
        else:
            check_state(name, tensor, parameter)
            state[name] = tensor.to(device, dtype)
    return [state[name] for state in states]


def check_state(name: str, tensor: Any, parameter: Any) -> None:
    if name not in AVERAGES and tensor.shape != parameter.shape:
        shapes = f"{tuple(tensor.shape)}, but its parameter {tuple(parameter.shape)}"
        raise InputError(f"the saved {name} has shape {shapes}")


def player_gradients(losses: Any, parameters: list[Any], vectorize: bool) -> dict[Any, Any]:
    """For each parameter that some loss depends on, the gradients stacked by loss."""
    if vectorize:
        vector = losses if isinstance(losses, torch.Tensor) else torch.stack(losses)
        each = torch.eye(len(vector), dtype=vector.dtype, device=vector.device)
        stacks = torch.autograd.grad(
            vector, parameters, each, allow_unused=True, is_grads_batched=True
        )
        return {p: rows for p, rows in zip(parameters, stacks, strict=True) if rows is not None}
    if not any(loss.requires_grad for loss in losses):
        raise InputError("no loss depends on a parameter; were they computed under no_grad?")
    found: dict[Any, Any] = {}
    for player, loss in enumerate(losses):
        if not loss.requires_grad:
            continue  # A task with nothing to say in this batch.
        more = player < len(losses) - 1
        row = torch.autograd.grad(loss, parameters, retain_graph=more, allow_unused=True)
        for parameter, gradient in zip(parameters, row, strict=True):
            if gradient is not None:
                if parameter not in found:
                    found[parameter] = parameter.new_zeros((len(losses), *parameter.shape))
                found[parameter][player] += gradient
    return found
