"""From the players' losses to their gradients, and to the corrected one in `.grad`."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import torch

from landform.errors import InputError
from landform.neat import players
from landform.neat.config import Config, stateless
from landform.neat.torch import graph, replicas
from landform.neat.torch.batches import batches, ops_for
from landform.neat.torch.device import cast, full_precision, wide


def backward(losses: Any, model: Any, *, vectorize: bool = False, **options: Any) -> None:
    """Add the players' corrected gradient to each `.grad`, in place of `loss.backward()`.

    Each loss is a player, with gradient gᵢ. Its opponent oᵢ is the mean of the others' gradients,
    and kᵢ = max(0, −cos(gᵢ, oᵢ)). Each of the model's parameters gets the mean over the players of
    gᵢ + min(alpha · kᵢ², nce_clip_ratio) · (|gᵢ| / |oᵢ|) · oᵢ, as in the manual. Any other tensor
    that the losses depend on gets the gradient of their mean. Under DDP, each gᵢ is first averaged
    over the processes. NaN and infinity carry into `.grad`, where a gradient scaler looks for them.

    Args:
        losses: A vector, list or mapping, with one number per player.
        model: A module, or its parameters.
        vectorize: Differentiate all the losses in one batched pass, which is quicker for many
            players but not supported by every layer.
        **options: Those of `landform.neat.aggregate`.

    Examples:
        >>> model = torch.nn.Linear(1, 1, bias=False)
        >>> output = model(torch.ones(1)).sum()
        >>> backward([output, -2 * output], model, alpha=0.5)
        >>> model.weight.grad
        tensor([[-0.2500]])
    """
    config, named = stateless(options), named_losses(losses)
    share = players.reduction(config, len(named))
    found = differentiate(named, _parameters(model), share, vectorize=vectorize)
    found.deliver(dict.fromkeys(found.idle) | _corrected(config, found.stacks))


def named_losses(losses: Any) -> dict[str, Any]:
    """The losses by name or position, in an order that every process agrees on."""
    named = {}
    if isinstance(losses, Mapping):
        named = {repr(name): losses[name] for name in sorted(losses, key=repr)}
    elif getattr(losses, "ndim", 1) and isinstance(losses, Iterable):
        named = {str(player): loss for player, loss in enumerate(losses)}
    if not named or not all(torch.is_tensor(loss) and not loss.ndim for loss in named.values()):
        raise InputError(
            f"losses needs a tensor of one number for each player: got {losses!r:.200}"
        )
    if not any(loss.requires_grad for loss in named.values()):
        raise InputError("no loss depends on a parameter; were they computed under no_grad?")
    return named


def _parameters(model: Any) -> list[Any]:
    if isinstance(model, torch.nn.Module):
        given = list(model.parameters())
    elif isinstance(model, Iterable) and not torch.is_tensor(model):
        given = list(model)
    else:
        given = [model]
    if not all(torch.is_tensor(parameter) and parameter.is_leaf for parameter in given):
        raise InputError(f"model must be a module or its parameters: got {model!r:.200}")
    if any(parameter.is_complex() for parameter in given):
        raise InputError("NEAT needs real parameters: got a complex one")
    return [parameter for parameter in dict.fromkeys(given) if parameter.requires_grad]


class Differentiated(NamedTuple):
    """The losses' gradients, none of which is in `.grad` yet."""

    stacks: dict[Any, Any]  # For the parameters, by player.
    others: dict[Any, Any]  # For all other leaves, reduced.
    idle: list[Any]  # Leaves of the graph at which nothing arrived. DDP waits for them too.
    sparse_dims: dict[Any, int]  # Where every player's gradient was sparse.
    unheard: set[Any]  # Those whose gradient must go past DDP.

    def deliver(self, gradients: dict[Any, Any]) -> None:
        """Add the parameters' gradients to `.grad`, and those of the others."""
        due = {}
        for leaf, gradient in (self.others | gradients).items():
            if gradient is not None and leaf in self.sparse_dims:
                gradient = gradient.to_sparse(self.sparse_dims[leaf])
            if leaf not in self.unheard:
                due[leaf] = gradient
            elif gradient is not None:
                graph.add_quietly(leaf, gradient)
        graph.deliver(due)


def differentiate(
    named: dict[str, Any],
    parameters: list[Any],
    share: float,
    *,
    vectorize: bool,
    exclusive: bool = False,
) -> Differentiated:
    """Each loss's gradient for the parameters, averaged over processes under DDP.

    Other leaves get `share` times the sum. With `exclusive`, none of them may be a `Parameter`.
    """
    if not parameters:
        raise InputError("no loss depends on a parameter: none requires a gradient")
    losses, own = list(named.values()), set(parameters)
    leaves, reentrant = graph.survey(losses, parameters)
    wrapped = replicas.find(parameters + leaves)
    if exclusive:
        _check_all_own(leaves, own)
    for each in wrapped:
        reentrant = replicas.agree(each, list(named), reentrant)
    if not (reentrant or wrapped) and own.isdisjoint(leaves) and all(p.is_leaf for p in own):
        raise InputError("no loss depends on a parameter that was given; is it the right model?")
    shared = replicas.held(wrapped)
    tensors = list(dict.fromkeys(parameters + leaves + shared))
    if reentrant:
        # DDP waits for one backward pass and takes several for a fault, so give it an empty one.
        graph.deliver(dict.fromkeys(replicas.awaited(wrapped, leaves)))
        rows = graph.rows_by_backward(losses, tensors, share)
    else:
        rows = (graph.rows_at_once if vectorize else graph.rows_by_grad)(losses, tensors)
    used = {*leaves, *rows}
    with torch.no_grad():
        stacks, sparse_dims = {}, {}
        for parameter in dict.fromkeys(parameters + shared):
            if parameter in rows:
                stacks[parameter], sparse_dim = _stacked(parameter, rows.pop(parameter))
                if sparse_dim:
                    sparse_dims[parameter] = sparse_dim
        for each in wrapped:
            stacks |= replicas.average(each, stacks)
        rows |= {leaf: stacks.pop(leaf) for leaf in list(stacks) if leaf not in own}
        others = {leaf: share * _sum(rows[leaf]) for leaf in rows}
    idle = [leaf for leaf in leaves if leaf not in stacks and leaf not in others]
    return Differentiated(stacks, others, idle, sparse_dims, replicas.written_off(wrapped, used))


def _check_all_own(leaves: list[Any], own: set[Any]) -> None:
    foreign = [leaf for leaf in leaves if leaf not in own and isinstance(leaf, torch.nn.Parameter)]
    if foreign:
        raise InputError(
            f"the losses depend on a parameter of shape {tuple(foreign[0].shape)} that this "
            "optimizer does not hold. Give it to the optimizer, freeze it with "
            "requires_grad_(False), or call landform.neat.torch.backward and each optimizer's step"
        )


def _stacked(parameter: Any, rows: Any) -> tuple[Any, int]:
    """One dense stack, and the number of sparse axes if every row that arrived was sparse."""
    sparse_dim = 0
    if not torch.is_tensor(rows):
        if any(row is None or row.is_sparse for row in rows):
            sparse_dim = min(row.sparse_dim() for row in rows if row is not None)
            rows = [torch.zeros_like(parameter) if row is None else row.to_dense() for row in rows]
        rows = torch.stack(rows)
    return cast([rows], wide(parameter.dtype))[0], sparse_dim


def _sum(rows: Any) -> Any:
    return reduce(torch.add, [row for row in rows if row is not None])


def _corrected(config: Config, stacks: dict[Any, Any]) -> dict[Any, Any]:
    # An empty parameter is in no batch.
    found = {p: torch.zeros_like(p) for p in stacks if not p.numel()}
    for parameters, rows, _ in batches(list(stacks), list(stacks.values()), stacked=True):
        with torch.no_grad(), np.errstate(all="ignore"), full_precision(rows[0].device):
            updates = players.corrected(ops_for(parameters, rows, fused=True), config, rows)
        found.update(zip(parameters, updates, strict=True))
    return found
