"""NEAT's step against AdamW, and its player mode against torchjd's aggregators."""

from functools import partial
from itertools import cycle

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torchjd.aggregation import PCGrad, UPGrad

from benchmarks.harness import header, ms, race, row
from benchmarks.neat.methods import LIKE_ADAM, aggregated_step, by_aggregator
from landform import neat
from landform.neat.torch import NEAT, backward


def resnet18():
    shapes, before = [(64, 3, 7, 7), (64,), (64,)], 64
    for width in (64, 128, 256, 512):
        for inputs in (before, width, width, width):
            shapes += [(width, inputs, 3, 3), (width,), (width,)]
        if width != before:
            shapes += [(width, before, 1, 1), (width,), (width,)]
        before = width
    return [*shapes, (10, 512), (10,)]


def transformer(width, layers):
    matrices = [(3 * width, width), (width, width), (4 * width, width), (width, 4 * width)]
    return [*matrices, *(shape[:1] for shape in matrices), *[(width,)] * 4] * layers


# The code was tuned on the first two. The others were only measured.
MODELS = {
    "ResNet-18 (tuned on)": resnet18(),
    "200 small, even (tuned on)": [(32, 32), (32,)] * 100,
    "Transformer": transformer(512, 6),
    "Two huge matrices": [(30_000, 768), (4096, 4096)],
    "200 small, uneven": [(24, 48), (48,), (8, 4, 3, 3), (7,), (50, 21)] * 40,
}
SMALL = MODELS["200 small, uneven"]
UPGRAD = UPGrad()


def stepper(shapes, make):
    """The optimizer, and a function that gives it gradients. They alternate, so NEAT corrects."""
    parameters = [torch.nn.Parameter(torch.randn(shape)) for shape in shapes]
    first = [torch.randn(shape) for shape in shapes]
    turns, optimizer = cycle([first, [-gradient for gradient in first]]), make(parameters)

    def prepare():
        for parameter, gradient in zip(parameters, next(turns), strict=True):
            parameter.grad = gradient

    return optimizer, prepare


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
    header("Shapes", "Fused AdamW", "NEAT over AdamW", "Preconditioned", "With adaptive alpha too")
    makers = [
        partial(torch.optim.AdamW, fused=True),
        NEAT,
        partial(NEAT, **LIKE_ADAM),
        partial(NEAT, **LIKE_ADAM, adaptive_alpha=True),
    ]
    for name, shapes in MODELS.items():
        optimizers, before = zip(*(stepper(shapes, make) for make in makers), strict=True)
        rounds = 300 if len(shapes) == 200 else 40
        peer, *ours = race([o.step for o in optimizers], lambda _: (), rounds, before=before)
        row(name, ms(peer), *(f"{spent / peer:.2f}" for spent in ours))


class Counted(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.count += 1
        return operation(*args, **(kwargs or {}))


def operations():
    header("Operations dispatched in a step of 200 tensors", "Count")
    for label, make in {
        "AdamW, `foreach=True`": partial(torch.optim.AdamW, foreach=True),
        "NEAT, `fused=False`": partial(NEAT, fused=False),
        "The same, preconditioned": partial(NEAT, fused=False, **LIKE_ADAM),
    }.items():
        optimizer, prepare = stepper(SMALL, make)
        prepare()
        optimizer.step()
        with Counted() as counted:
            optimizer.step()
        row(label, counted.count)


def player_steps():
    header(
        "Players on 200 tensors",
        "UPGrad, then SGD",
        "`step(players=...)`",
        "Times faster",
        "The same, preconditioned",
    )
    for count in (2, 4, 8):
        peer, ours, preconditioned = player_step_times(count)
        row(count, ms(peer), ms(ours), f"{peer / ours:.1f}", ms(preconditioned))


def player_step_times(count):
    parameters = [torch.nn.Parameter(torch.randn(shape)) for shape in SMALL]

    sgd, ours = torch.optim.SGD(parameters, 0.01, 0.9), NEAT(parameters)
    preconditioned = NEAT(parameters, **LIKE_ADAM)
    contenders = [
        lambda stacks: aggregated_step(UPGRAD, sgd, stacks.values()),
        lambda stacks: ours.step(players=stacks),
        lambda stacks: preconditioned.step(players=stacks),
    ]
    return race(contenders, lambda _: ({p: torch.randn(count, *p.shape) for p in parameters},), 100)


def training_steps():
    header("With the backward passes", "UPGrad, then SGD", "`player_step`", "`backward`, then SGD")
    for count in (2, 8):
        row(f"{count} players", *map(ms, training_step_times(count)))


def training_step_times(count):
    """A network of 100 layers, one output a player. Only the forward pass is left out."""
    model = torch.nn.Sequential(*(torch.nn.Linear(24, 24) for _ in range(100)))
    parameters, x, losses = list(model.parameters()), torch.randn(16, 24), []
    for layer in model:
        torch.nn.init.orthogonal_(layer.weight)  # Gradients neither vanish nor explode.
    sgd, ours = torch.optim.SGD(parameters, 1e-6, 0.9), NEAT(parameters, 1e-5)

    def forward():
        sgd.zero_grad()
        losses[:] = model(x)[:, :count].square().mean(dim=0)

    contenders = [
        lambda: by_aggregator(UPGRAD, sgd, losses),
        lambda: ours.player_step(losses),
        lambda: (backward(losses, model), sgd.step()),
    ]
    return race(contenders, lambda _: (), 40, before=[forward] * 3)


def aggregators():
    header("(Players, weights) of one tensor", "UPGrad", "PCGrad", "`aggregate`", "Times faster")
    for size in [(10, 100_000), (10, 1_000_000), (64, 100_000)]:
        contenders = [UPGRAD, PCGrad(), neat.aggregate]
        times = race(contenders, lambda _, size=size: (torch.randn(size),), 20)
        row(size, *map(ms, times), f"{min(times[:2]) / times[2]:.1f}")


if __name__ == "__main__":
    steps()
    operations()
    player_steps()
    training_steps()
    aggregators()
    if torch.cuda.is_available():
        on_gpu()
