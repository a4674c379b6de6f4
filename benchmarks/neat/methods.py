"""Ways to turn the tasks' losses into a step, which NEAT's benchmarks share."""

import numpy as np
import torch

from landform.neat.torch import NEAT

LIKE_ADAM = {"adaptive_preconditioning": True, "bias_correction": True}
LADDER = np.array([0.03, 0.1, 0.3, 1, 3, 10, 30])
"""The rates that every method tries, as multiples of its middle one."""
DIAGNOSTICS = {
    "Conflict": "mean_conflict_ratio",
    "Correction": "mean_correction_ratio",
    "Alignment": "mean_update_alignment",
    "Opponent": "mean_opponent_norm",
    "Active": "correction_active_fraction",
}


def by_reduced(reduce, optimizer, losses):
    optimizer.zero_grad()
    reduce(losses).backward()
    optimizer.step()


def by_aggregator(aggregator, optimizer, losses):
    parameters = optimizer.param_groups[0]["params"]
    rows = [
        torch.autograd.grad(loss, parameters, retain_graph=True, materialize_grads=True)
        for loss in losses
    ]
    aggregated_step(aggregator, optimizer, map(torch.stack, zip(*rows, strict=True)))


def aggregated_step(aggregator, optimizer, stacks):
    """One of torchjd's aggregators over all the parameters at once, then the optimizer."""
    parameters = optimizer.param_groups[0]["params"]
    combined = aggregator(torch.cat([stack.flatten(1) for stack in stacks], dim=1))
    parts = combined.split([parameter.numel() for parameter in parameters])
    for parameter, part in zip(parameters, parts, strict=True):
        parameter.grad = part.view_as(parameter)
    optimizer.step()


def mean_diagnostics(snapshots):
    return [f"{np.mean([each[key] for each in snapshots]):.3g}" for key in DIAGNOSTICS.values()]


def diagnostic_cells(optimizers):
    if not isinstance(optimizers[0], NEAT):
        return [""] * len(DIAGNOSTICS)
    return mean_diagnostics([optimizer.diagnostic_snapshot() for optimizer in optimizers])
