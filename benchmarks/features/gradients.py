"""Forward and backward in Torch, against the dense definition and orivex.

Arguments name the parts to run; by default, all.
"""

import sys
from functools import partial

import orivex.torch
import torch

import landform as lf
from benchmarks.features.samples import hypercube
from benchmarks.harness import ROOT, alone, compare, header, race, rastrigin, row, run_parts

sys.path.insert(0, str(ROOT / "tests"))
import dense_soft

NAMES = [spec.name for spec in orivex.torch.list_features()]
ROUNDS = {(100, 2): 200, (500, 2): 100, (2500, 10): 10}


def tensors(size, seed):
    x, y = rastrigin(*size, seed)
    return torch.tensor(x), torch.tensor(y, requires_grad=True)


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


def against_dense():
    header("The five soft features", "(n, d)", "Dense", "landform", "Ratio")
    soft((500, 2))
    soft((2500, 10))


def theirs(names, x, y):
    edge = torch.full(x.shape[1:], 5.0, dtype=x.dtype)
    found = orivex.torch.compute(orivex.torch.TensorLandscapeSample(x, y, -edge, edge), names)
    return {name: each.value for name, each in found.values.items()}


def ours(names, x, y):
    return lf.features(x, y, names, bounds=(-5, 5), scale="y")


def race_orivex(names, size, gradients):
    def make_input(seed):
        pairs = zip("xy", hypercube(*size, seed), strict=True)
        return [torch.tensor(values, requires_grad=name in gradients) for name, values in pairs]

    contenders = [partial(each, names) for each in (theirs, ours)]
    if gradients:
        contenders = [partial(train, each) for each in contenders]
    return race(contenders, make_input, ROUNDS[size])


def against_orivex():
    header("orivex's 13 Torch features", "(n, d)", "orivex", "landform", "Ratio")
    for label, gradients in [("Gradient in y", "y"), ("Gradient in x and y", "xy")]:
        for size in ROUNDS:
            compare(label, size, *race_orivex(NAMES, size, gradients))


def by_group():
    header("Times faster than orivex at (100, 2)", "No gradient", "In y", "In x and y")
    for group in dict.fromkeys(name.partition(".")[0] for name in NAMES):
        names = [name for name in NAMES if name.startswith(group)]
        pairs = [race_orivex(names, (100, 2), gradients) for gradients in ("", "y", "xy")]
        row(f"`{group}`", *(f"{peer / own:.1f}" for peer, own in pairs))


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
    run_parts(against_dense, against_orivex, by_group, scale)
