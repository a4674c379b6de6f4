"""Does NEAT's correction help? Scikit-learn's digits, alone and as two tasks that share a trunk.

Every method gets the same tuning: seven rates a factor of about 3 apart, three seeds, chosen by
validation accuracy. It is then run on twenty other seeds, which fix the split, the starting
weights and the batches, so that the differences are paired.
"""

from functools import partial

import numpy as np
import torch
from scipy import stats
from sklearn.datasets import load_digits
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
)
from landform.neat.torch import NEAT

TUNING_SEEDS, SEEDS = range(100, 103), range(20)
IMAGES, LABELS = (torch.tensor(part) for part in load_digits(return_X_y=True))


def digits(rows):
    return IMAGES[rows].float(), LABELS[rows, None]


def overlapping_digits(rows):
    """Two digits in a 10 × 10 image, two pixels apart each way; each is one task."""
    pairs = rows[torch.randint(len(rows), (2, 2 * len(rows)))]
    first, second = IMAGES[pairs].float().reshape(2, -1, 8, 8)
    pad = nn.functional.pad
    return torch.maximum(pad(first, (0, 2, 0, 2)), pad(second, (2, 0, 2, 0))).flatten(1), LABELS[
        pairs
    ].T


def train(problem, widths, method, rate, seed):
    """Validation and test accuracy in percent, and the optimizer."""
    torch.manual_seed(seed)
    parts = [problem(rows) for rows in torch.randperm(len(LABELS)).split([1078, 359, 360])]
    mean, sd = parts[0][0].mean(dim=0), parts[0][0].std(dim=0).clamp(min=1)
    (x, labels), *held_out = [((images - mean) / sd, truth) for images, truth in parts]
    model = nn.Sequential(
        *(nn.Linear(x.shape[1], widths[0]), nn.ReLU(), nn.Linear(*widths), nn.ReLU()),
        *(nn.Linear(widths[1], 10 * labels.shape[1]), nn.Unflatten(1, (10, -1))),
    )
    batches = [rows for _ in range(20) for rows in torch.randperm(len(x)).split(64)]
    make, step = method
    optimizer = make(model.parameters(), lr=rate)
    for rows in batches:
        losses = nn.functional.cross_entropy(model(x[rows]), labels[rows], reduction="none").mean(
            dim=0
        )
        if not losses.sum() < 1e6:
            return 10.0, 10.0, optimizer  # It diverged, which counts as guessing.
        step(optimizer, losses)
    scores = [
        100 * (model(images).argmax(dim=1) == truth).float().mean().item()
        for images, truth in held_out
    ]
    return *scores, optimizer


def interval(values):
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{np.mean(values):.2f} ± {half:.2f}"


def report(title, problem, widths, methods):
    """`methods` maps a label to (optimizer, step, middle rate); the first is the baseline."""
    header(title, "Rate", "Test accuracy, %", "Minus the first row", *DIAGNOSTICS)
    baseline = None
    for label, (*method, middle) in methods.items():
        run = partial(train, problem, widths, method)
        rates = [None] if middle is None else (LADDER * middle).tolist()
        rate = max(rates, key=lambda rate: sum(run(rate, seed)[0] for seed in TUNING_SEEDS))
        _, accuracy, optimizers = zip(*(run(rate, seed) for seed in SEEDS), strict=True)
        difference = "" if baseline is None else interval(np.subtract(accuracy, baseline))
        baseline = baseline or accuracy
        row(
            label,
            f"{optimizers[0].param_groups[0]['lr']:g}",
            interval(accuracy),
            difference,
            *diagnostic_cells(optimizers),
        )


if __name__ == "__main__":
    sgd = partial(torch.optim.SGD, momentum=0.9)
    like_adam, by_mean = partial(NEAT, **LIKE_ADAM), partial(by_reduced, torch.mean)
    off = {"NEAT, correction off": (partial(NEAT, nce_mode="off"), by_mean, 0.1)}
    usual = {"SGD with momentum": (sgd, by_mean, 0.01), "Adam": (torch.optim.Adam, by_mean, 0.003)}
    single = {
        "NEAT": (NEAT, by_mean, 0.1),
        "NEAT, default rate": (NEAT, by_mean, None),
        "NEAT, preconditioned": (like_adam, by_mean, 0.003),
    }
    report("Digits", digits, (128, 64), off | single | usual)
    tasks = {
        "NEAT, players": (NEAT, NEAT.player_step, 0.1),
        "NEAT, players, alpha 1": (partial(NEAT, alpha=1), NEAT.player_step, 0.1),
        "PCGrad": (sgd, partial(by_aggregator, PCGrad()), 0.01),
        "UPGrad": (sgd, partial(by_aggregator, UPGrad()), 0.01),
    }
    report("Two overlapping digits", overlapping_digits, (32, 8), off | tasks | usual)
