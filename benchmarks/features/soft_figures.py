"""The three figures published for the soft features, on six BBOB functions at (500, 2)."""

import sys

import ioh
import numpy as np
import torch

import landform as lf
from benchmarks.harness import ROOT, header, row

sys.path.insert(0, str(ROOT / "tests"))
import dense_soft

FUNCTIONS = (1, 3, 8, 15, 21, 23)
DESIGNS = 30
TEMPERATURES = (0.03, 0.003, 0.0003)
EXACT, SOFT = "nbc.nn_nb.sd_ratio", "nbc_soft.nn_nb.sd_ratio"
FORMS = {
    "Gap from soft to exact, in standard deviations": ".1f",
    "Share of the gradient on 5% of the points": ".0%",
    "Min-max gap over rank gap": ".1f",
}


def soft_and_top_share(design, y, temperature):
    """The soft value, and the share of its gradient's L1 norm that the top 5% of points carry."""
    tensor = torch.tensor(y, requires_grad=True)
    options = {"nbc_soft": {"temperature": temperature}}
    value = design.features(tensor, SOFT, options=options)[SOFT]
    value.backward()
    sizes = tensor.grad.abs().sort(descending=True).values
    return value.item(), float(sizes[: len(y) // 20].sum() / sizes.sum())


def with_min_max_gates(neighbours, y, temperature):
    """Gates on y scaled to [0, 1], not on ranks. The library does not offer them."""
    unit = torch.tensor((y - y.min()) / np.ptp(y))
    return dense_soft.from_gates(neighbours, unit, unit / temperature)[SOFT].item()


def measure(function):
    """The three figures, each at every temperature."""
    problem, exact, runs = ioh.get_problem(function, 1, 2), [], []
    for seed in range(DESIGNS):
        x = lf.sample([(-5, 5)] * 2, 500, rng=seed)
        y, design = np.array(problem(x)), lf.Design(x, bounds=(-5, 5))
        neighbours = dense_soft.neighbour_order(torch.tensor(x))
        exact.append(design.features(y, EXACT)[EXACT])
        runs.append(
            [
                (*soft_and_top_share(design, y, each), with_min_max_gates(neighbours, y, each))
                for each in TEMPERATURES
            ]
        )
    soft, share, min_max = np.array(runs).T
    gap, min_max_gap = np.abs(soft - exact).mean(axis=1), np.abs(min_max - exact).mean(axis=1)
    return gap / np.std(exact, ddof=1), share.mean(axis=1), min_max_gap / gap


if __name__ == "__main__":
    figures = np.array([measure(function) for function in FUNCTIONS]).transpose(1, 2, 0)
    header("Median (range) over the functions", *(f"τ = {each}" for each in TEMPERATURES))
    for (label, form), values in zip(FORMS.items(), figures, strict=True):
        row(
            label,
            *(f"{np.median(v):{form}} ({v.min():{form}} to {v.max():{form}})" for v in values),
        )
    header("Min-max gap over rank gap", *(f"τ = {each}" for each in TEMPERATURES))
    for function, ratios in zip(FUNCTIONS, figures[2].T, strict=True):
        row(f"f{function}", *(f"{ratio:.1f}" for ratio in ratios))
