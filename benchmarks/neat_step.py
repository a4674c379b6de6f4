"""NEAT's step against fused AdamW, and its player mode against torchjd's aggregators."""

from functools import partial
from itertools import cycle

from harness import header, ms, race, row

# isort: split
import numpy as np
import torch
from torchjd.aggregation import PCGrad, UPGrad

from landform import neat
from landform.neat.torch import NEAT


def resnet18():
    shapes, before = [(64, 3, 7, 7), (64,), (64,)], 64
    for width in (64, 128, 256, 512):
        for inputs in (before, width, width, width):
            shapes += [(width, inputs, 3, 3), (width,), (width,)]
        if width != before:
            shapes += [(width, before, 1, 1), (width,), (width,)]
        before = width
    return [*shapes, (10, 512), (10,)]


MODELS = {"ResNet-18": resnet18(), "200 small tensors": [(32, 32), (32,)] * 100}


def stepper(shapes, make):
    """The optimizer, and a function that gives it gradients. They alternate, so NEAT corrects."""
    parameters = [torch.nn.Parameter(torch.randn(shape)) for shape in shapes]
    first = [torch.randn(shape) for shape in shapes]
    turns, optimizer = cycle([first, [-gradient for gradient in first]]), make(parameters)

    def prepare():
        for parameter, gradient in zip(parameters, next(turns), strict=True):
            parameter.grad = gradient

    return optimizer, prepare


def state_bytes(optimizer):
    held = [v for state in optimizer.state.values() for v in state.values() if torch.is_tensor(v)]
    return sum(v.nbytes for v in held) / sum(p.numel() for p in optimizer.state)


def on_gpu():
    header("Default step on a GPU", "Fused AdamW", "NEAT")
    for name, shapes in MODELS.items():
        with torch.device("cuda"):
            both = [
                stepper(shapes, make) for make in (partial(torch.optim.AdamW, fused=True), NEAT)
            ]
        contenders = [lambda o=o: (o.step(), torch.cuda.synchronize()) for o, _ in both]
        row(name, *map(ms, race(contenders, lambda _: (), 60, before=[p for _, p in both])))


def steps():
    preconditioned = {"adaptive_preconditioning": True, "bias_correction": True}
    header(
        "Step",
        "Shapes",
        "Fused AdamW",
        "NEAT",
        "NEAT's time over AdamW's",
        "State, bytes a parameter",
    )
    for label, options in [
        ("Default", {}),
        ("Preconditioned", preconditioned),
        ("Preconditioned, adaptive alpha", preconditioned | {"adaptive_alpha": True}),
    ]:
        for name, shapes in MODELS.items():
            both = [
                stepper(shapes, lambda parameters: torch.optim.AdamW(parameters, fused=True)),
                stepper(shapes, lambda parameters, options=options: NEAT(parameters, **options)),
            ]
            peer, ours = race(
                [o.step for o, _ in both], lambda _: (), 60, before=[p for _, p in both]
            )
            row(
                label,
                name,
                ms(peer),
                ms(ours),
                f"{ours / peer:.2f}",
                f"{state_bytes(both[1][0]):.0f}",
            )


def players():
    header(
        "Milliseconds for (players, weights)",
        "UPGrad",
        "PCGrad",
        "`aggregate`",
        "Times faster",
        "A whole Torch step",
        "A whole NumPy step",
    )
    for size in [(10, 100_000), (10, 1_000_000), (64, 100_000)]:
        times = player_times(size)
        figures = [f"{1e3 * spent:.3g}" for spent in times]
        row(size, *figures[:3], f"{min(times[:2]) / times[2]:.1f}", *figures[3:])


def player_times(size):
    weights, config = torch.nn.Parameter(torch.zeros(size[1])), neat.Config()
    optimizer, array = NEAT([weights]), np.zeros(size[1], np.float32)
    state = neat.init(array, config)
    contenders = [
        UPGrad(),
        PCGrad(),
        neat.aggregate,
        lambda rows: optimizer.step(players={weights: rows}),
        lambda rows: neat.player_step(array, rows.numpy(), state, config),
    ]
    return race(contenders, lambda _: (torch.randn(size),), 40)


if __name__ == "__main__":
    steps()
    players()
    if torch.cuda.is_available():
        on_gpu()
