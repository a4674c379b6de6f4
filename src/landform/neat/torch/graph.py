"""Autograd for player mode: each loss's gradients apart, and their way into `.grad`."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

import torch
from torch.autograd.graph import get_gradient_edge

Rows = dict[Any, Any]
"""For each tensor that got any, its gradients by player: a stack, or a list with None for 0."""


class Graph(NamedTuple):
    """The leaves that the losses are seen to depend on, and whether others may lie hidden.

    A reentrant checkpoint hides its part of the graph until it runs a backward pass of its own.
    """

    leaves: list[Any]
    reentrant: bool


def survey(losses: list[Any], parameters: list[Any]) -> Graph:
    waiting: list[Any] = [get_gradient_edge(loss).node for loss in losses if loss.requires_grad]
    seen, leaves, custom = {None}, [], set()
    while waiting:
        node = waiting.pop()
        if node in seen:
            continue
        seen.add(node)
        if isinstance(node, torch.autograd.function.BackwardCFunction):
            custom.add(type(node).__name__)
        elif hasattr(node, "variable"):
            leaves.append(node.variable)
        waiting += [following for following, _ in node.next_functions]
    custom.discard("_DDPSinkBackward")  # It only hands gradients on.
    # Any function written in Python may hide parameters as a checkpoint does.
    hides = bool(custom) and not set(leaves).issuperset(parameters)
    return Graph(leaves, hides or any("Checkpoint" in name for name in custom))


def rows_by_grad(losses: list[Any], tensors: list[Any]) -> Rows:
    """A pass for each loss, which touches no `.grad`."""
    by_player = [
        torch.autograd.grad(loss, tensors, retain_graph=retain, allow_unused=True)
        if loss.requires_grad  # Else a task with nothing to say in this batch.
        else [None] * len(tensors)
        for loss, retain in _passes(losses)
    ]
    return {
        tensor: rows
        for tensor, *rows in zip(tensors, *by_player, strict=True)
        if any(row is not None for row in rows)
    }


def rows_at_once(losses: list[Any], tensors: list[Any]) -> Rows:
    """One batched pass for all the losses."""
    vector = torch.stack(losses)
    each = torch.eye(len(vector), dtype=vector.dtype, device=vector.device)
    stacks = torch.autograd.grad(vector, tensors, each, allow_unused=True, is_grads_batched=True)
    return {tensor: rows for tensor, rows in zip(tensors, stacks, strict=True) if rows is not None}


def rows_by_backward(losses: list[Any], tensors: list[Any], share: float) -> Rows:
    """A full backward pass for each loss, which also runs those of reentrant checkpoints.

    Hidden leaves that are not among the tensors get the gradient of `share` times the losses' sum.
    """
    rows: Rows = defaultdict(lambda: [None] * len(losses))
    for player, (loss, retain) in enumerate(_passes(losses)):
        if loss.requires_grad:
            with intercepted(tensors) as caught:
                loss.backward(torch.full_like(loss, share), retain_graph=retain)
            for tensor, gradient in caught.items():
                rows[tensor][player] = gradient / share
    return dict(rows)


def _passes(losses: list[Any]) -> list[tuple[Any, bool]]:
    """Each loss, and whether the graph is needed after it."""
    last = max(player for player, loss in enumerate(losses) if loss.requires_grad)
    return [(loss, player < last) for player, loss in enumerate(losses)]


@contextmanager
def intercepted(leaves: list[Any]) -> Iterator[dict[Any, Any]]:
    """Inside, these leaves' gradients add up in a dictionary and not in `.grad`."""
    caught: dict[Any, Any] = {}

    def catch(leaf: Any, arrived: tuple[Any, ...]) -> tuple[None]:
        if arrived[0] is not None:
            caught[leaf] = caught[leaf] + arrived[0] if leaf in caught else arrived[0]
        return (None,)

    # A leaf keeps its node only while something else holds that.
    nodes = {leaf: get_gradient_edge(leaf).node for leaf in leaves if leaf.is_leaf}
    with ExitStack() as hooks:
        for leaf, node in nodes.items():
            hooks.enter_context(node.register_prehook(partial(catch, leaf)))
            _mute(leaf._post_accumulate_grad_hooks, hooks)
        yield caught


def _mute(hooks: Any, until: ExitStack) -> None:
    """Set a tensor's hooks of one kind aside. Torch has no public way to."""
    if hooks:
        until.callback(hooks.update, dict(hooks))
        hooks.clear()


class _Source(torch.autograd.Function):
    """A number whose gradients are whatever it was given."""

    @staticmethod
    def forward(ctx: Any, gradients: list[Any], *leaves: Any) -> Any:
        ctx.gradients = gradients
        return leaves[0].new_zeros((), layout=torch.strided, dtype=torch.float32)

    @staticmethod
    def backward(ctx: Any, *_: Any) -> Any:
        return None, *ctx.gradients


def deliver(gradients: dict[Any, Any]) -> None:
    """Add to each leaf's `.grad` through autograd, so that DDP and other listeners hear of it.

    A gradient may be None, which adds nothing.
    """
    if not gradients:
        return
    with torch.enable_grad(), ExitStack() as hooks:
        for leaf, gradient in gradients.items():
            _mute(leaf._backward_hooks, hooks)  # They have acted on each player's gradient.
            if gradient is None:
                _mute(leaf._post_accumulate_grad_hooks, hooks)
        _Source.apply(list(gradients.values()), *gradients).backward()  # type: ignore[no-untyped-call]


def add_quietly(leaf: Any, gradient: Any) -> None:
    """Add to a leaf's `.grad` without autograd, so that no listener hears of it."""
    if leaf.grad is not None:
        leaf.grad += gradient
    elif gradient.is_sparse:
        leaf.grad = gradient.to(leaf.dtype)
    else:
        leaf.grad = torch.empty_like(leaf).copy_(gradient)
