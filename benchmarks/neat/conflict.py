"""NEAT where losses conflict: a physics-informed network, and two tasks of unequal scale.

Every method gets the same search: seven rates a factor of about 3 apart, on two seeds. The best is
then run on five other seeds, which fix the starting weights and the data, so ratios are paired.
"""

from functools import partial

import numpy as np
import torch
from scipy import stats
from torch import nn
from torchjd.aggregation import PCGrad, UPGrad

from benchmarks.harness import header, row
from benchmarks.neat.methods import (
    DIAGNOSTICS,
    LADDER,
    LIKE_ADAM,
    by_aggregator,
    by_reduced,
    diagnostic_cells,
    mean_diagnostics,
)
from landform.neat.torch import NEAT, backward

TUNING_SEEDS, SEEDS = (100, 101), range(5)


class Poisson(nn.Module):
    """u″ = f on [0, 1], given at both ends, for u = sin(3πx) + x. The error is relative, in L2."""

    steps, wave = 600, 3 * np.pi

    def __init__(self):
        super().__init__()
        layers = nn.Linear(1, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 1)
        self.net = nn.Sequential(*layers)

    def forward(self, x):
        return self.net(4 * x - 2)

    def exact(self, x):
        return torch.sin(self.wave * x) + x

    def losses(self, draws):
        x, ends = torch.rand(64, 1, generator=draws).requires_grad_(), torch.tensor([[0.0], [1.0]])
        (slope,) = torch.autograd.grad(self(x).sum(), x, create_graph=True)
        (curvature,) = torch.autograd.grad(slope.sum(), x, create_graph=True)
        residual = curvature + self.wave**2 * torch.sin(self.wave * x.detach())
        return [residual.square().mean(), (self(ends) - self.exact(ends)).square().mean()]

    def error(self, draws):
        x = torch.linspace(0, 1, 501)[:, None]
        return (self(x) - self.exact(x)).norm() / self.exact(x).norm()


class TwoScales(nn.Module):
    """Two noisy targets, one 30 times the other, share a layer of eight units.

    The error is the share of variance left unexplained on new points, averaged over the two.
    """

    steps, scales = 400, torch.tensor([1.0, 30.0])

    def __init__(self):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(4, 32), nn.SiLU(), nn.Linear(32, 8), nn.SiLU())
        self.heads = nn.ModuleList(nn.Linear(8, 1) for _ in self.scales)

    def residuals(self, count, noise, draws):
        x = torch.randn(count, 4, generator=draws)
        a, b, c, d = x.T
        targets = torch.stack([torch.sin(a + b) + c * d / 2, torch.cos(a - c) - c * d / 2], dim=1)
        targets = self.scales * (targets + noise * torch.randn(count, 2, generator=draws))
        shared = self.trunk(x)
        return [
            head(shared)[:, 0] - y for head, y in zip(self.heads, targets.T, strict=True)
        ], targets

    def losses(self, draws):
        return [each.square().mean() for each in self.residuals(64, 0.1, draws)[0]]

    def error(self, draws):
        residuals, targets = self.residuals(4000, 0.0, draws)
        return (torch.stack(residuals).square().mean(dim=1) / targets.var(dim=0)).mean()


def train(problem, make, step, rate, seed):
    """The error after a cosine schedule, and the optimizer."""
    torch.manual_seed(seed)
    model, draws = problem(), torch.Generator().manual_seed(seed)  # PCGrad draws from Torch's own.
    optimizer = make(model.named_parameters(), lr=rate)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, model.steps)
    for _ in range(model.steps):
        losses = model.losses(draws)
        if not sum(losses) < 1e9:
            return np.inf, optimizer  # It diverged.
        step(optimizer, losses)
        schedule.step()
    return model.error(draws).item(), optimizer


def by_backward(optimizer, losses):
    optimizer.zero_grad()
    backward(losses, optimizer.param_groups[0]["params"])
    optimizer.step()


def report(title, problem, methods, baseline=None):
    """A row for each (optimizer, step, middle rate), against the first unless given a baseline.

    Returns each method's errors and optimizers.
    """
    header(title, "Rate", "Error", "Ratio to Adam (95%)", *DIAGNOSTICS)
    results = {}
    for label, (make, step, middle) in methods.items():
        run, rates = partial(train, problem, make, step), (middle * LADDER).tolist()
        rate = min(rates, key=lambda rate: np.prod([run(rate, seed)[0] for seed in TUNING_SEEDS]))
        errors, optimizers = results[label] = tuple(
            zip(*(run(rate, s) for s in SEEDS), strict=True)
        )
        row(
            label,
            f"{rate:g}" + (" (an end)" if rate in (rates[0], rates[-1]) else ""),
            f"{stats.gmean(errors):.3g}",
            "" if baseline is None else ratio(errors, baseline),
            *diagnostic_cells(optimizers),
        )
        baseline = baseline or errors
    return results


def ratio(errors, baseline):
    """The geometric mean of the paired ratios, with its interval."""
    if diverged := np.isinf(errors).sum():
        return f"{diverged} of {len(errors)} diverged"
    logs = np.log(np.divide(errors, baseline))
    half = stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs)
    return "{:.2f} ({:.2f} to {:.2f})".format(*np.exp(logs.mean() + np.array([0, -half, half])))


def by_tensor(title, optimizers):
    header(title, *DIAGNOSTICS)
    found = [optimizer.tensor_diagnostics() for optimizer in optimizers]
    for name in found[0]:
        row(f"`{name}`", *mean_diagnostics([each[name] for each in found]))


BY_SUM = partial(by_reduced, sum)
ADAM, PLAYERS = "Adam, summed loss", "NEAT, players"


def summed(middle=0.03, **options):
    return partial(NEAT, **LIKE_ADAM | options), BY_SUM, middle


def players(middle=0.03, **options):
    return partial(NEAT, **LIKE_ADAM | options), NEAT.player_step, middle


METHODS = {
    ADAM: (torch.optim.Adam, BY_SUM, 0.03),
    "PCGrad, then Adam": (torch.optim.Adam, partial(by_aggregator, PCGrad()), 0.03),
    "UPGrad, then Adam": (torch.optim.Adam, partial(by_aggregator, UPGrad()), 0.03),
    "`backward`, then Adam": (torch.optim.Adam, by_backward, 0.03),
    "NEAT, summed loss": summed(),
    PLAYERS: players(),
    "NEAT, players, alpha 1": players(alpha=1.0),
    "NEAT, players, no preconditioning": (NEAT, NEAT.player_step, 0.003),
}
SUMMED_ABLATIONS = {
    "Summed: correction off": summed(nce_mode="off"),
    "Summed: cosine mode": summed(nce_mode="cosine"),
    "Summed: against the previous gradient": summed(opponent_source="previous_gradient"),
    "Summed: against the gradient average": summed(opponent_source="gradient_ema"),
    "Summed: against a blend": summed(opponent_source="blended"),
    "Summed: adaptive alpha": summed(adaptive_alpha=True),
    "Summed: adaptive correction": summed(adaptive_correction=True),
    "Summed: clip at 0.01": summed(nce_clip_ratio=0.01),
    "Summed: warm-up of 100 steps": summed(correction_warmup_steps=100),
    "Summed: threshold 0.5": summed(conflict_threshold=0.5),
    "Summed: conflict not preconditioned": summed(precondition_nce=False),
    "Summed: Nesterov": summed(nesterov=True),
    "Summed: centralized": summed(gradient_centralization=True),
    "Summed: lookahead of 5": summed(lookahead_k=5),
    "Summed: lion": summed(update_mode="lion"),
}
PLAYER_ABLATIONS = {
    "Players: correction off": players(nce_mode="off"),
    "Players: cosine mode": players(nce_mode="cosine"),
    "Players: against the batch mean": players(opponent_mode="batch_mean"),
    "Players: adaptive correction": players(adaptive_correction=True),
}

if __name__ == "__main__":
    # Each mode is varied on the problem where it finds conflict.
    for title, problem, ablations in [
        ("Physics-informed network", Poisson, PLAYER_ABLATIONS),
        ("Two scales", TwoScales, SUMMED_ABLATIONS),
    ]:
        results = report(title, problem, METHODS)
        report(f"{title}, one change each", problem, ablations, results[ADAM][0])
        by_tensor(f"{title}, players", results[PLAYERS][1])
