"""Forward and backward in Torch, against the dense definition and orivex."""

import sys
from functools import partial

from harness import HERE, alone, compare, header, race, rastrigin, row

# isort: split
import orivex.torch
import torch

import landform as lf

sys.path.insert(0, str(HERE.parent / "tests"))
import dense_soft

ROUNDS = {(100, 2): 100, (500, 2): 100, (2500, 10): 10}


def tensors(size, seed, x_gradient=False):
    x, y = rastrigin(*size, seed)
    return torch.tensor(x, requires_grad=x_gradient), torch.tensor(y, requires_grad=True)


def train(features, *arguments):
    sum(features(*arguments).values()).backward()


def soft(size):
    x, y = tensors(size, 0)
    design, neighbours = lf.Design(x), dense_soft.neighbour_order(x)

    def tilted(seed):
        slope = torch.randn(size[1], generator=torch.Generator().manual_seed(seed))
        return ((y.detach() + x @ slope.double()).requires_grad_(),)

    def dense(y):
        return dense_soft.from_gates(neighbours, y, dense_soft.soft_ranks(y) / 0.003)

    reused = partial(design.features, select="nbc_soft")
    single = [dense_soft.features, partial(lf.features, select="nbc_soft")]
    for label, contenders, make_input in [
        ("A single call", single, partial(tensors, size)),
        ("A reused `Design`", [partial(dense_soft.features, x), reused], tilted),
        ("The same, and dense keeps its neighbour order", [dense, reused], tilted),
    ]:
        compare(
            label, size, *race([partial(train, c) for c in contenders], make_input, ROUNDS[size])
        )


def against_orivex():
    names = [spec.name for spec in orivex.torch.list_features()]

    def theirs(x, y):
        edge = torch.full(x.shape[1:], 5.0, dtype=x.dtype)
        found = orivex.torch.compute(orivex.torch.TensorLandscapeSample(x, y, -edge, edge), names)
        return {name: each.value for name, each in found.values.items()}

    def ours(x, y):
        return lf.features(x, y, names, bounds=(-5, 5), scale="y")

    header("orivex's 13 Torch features", "(n, d)", "orivex", "landform", "Ratio")
    for label, x_gradient in [("Gradient in y", False), ("Gradient in x and y", True)]:
        for size, rounds in ROUNDS.items():
            inputs = partial(tensors, size, x_gradient=x_gradient)
            compare(
                label, size, *race([partial(train, theirs), partial(train, ours)], inputs, rounds)
            )


def scale():
    header("`nbc_soft` at (100000, 3)", "Gradient in", "Time", "Peak memory of the process")
    for label, formula in [
        ("Rastrigin", "y"),
        ("y = −exp(−‖x‖²)", "-np.exp(-(x * x).sum(axis=1))"),
        ("Two plateaus", "1.0 * (x[:, 0] > 0)"),
    ]:
        for in_x in (False, True):
            spent, peak = alone(
                "import landform as lf, numpy as np, torch\n"
                f"x, y = harness.rastrigin(100_000, 3, 0)\ny = {formula}\n"
                f"x = torch.tensor(x, requires_grad={in_x})\n"
                "y = torch.tensor(y, requires_grad=True)\n"
                "work = lambda: sum(lf.features(x, y, 'nbc_soft').values()).backward()"
            )
            row(label, "x and y" if in_x else "y", f"{spent:.1f} s", f"{peak:.0f} MB")


if __name__ == "__main__":
    header("The five soft features", "(n, d)", "Dense", "landform", "Ratio")
    soft((500, 2))
    soft((2500, 10))
    against_orivex()
    scale()
