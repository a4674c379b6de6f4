"""The three figures published for the soft features, on six BBOB functions at (500, 2)."""

import sys

from harness import HERE, header, row

# isort: split
import ioh
import numpy as np
import torch

import landform as lf

sys.path.insert(0, str(HERE.parent / "tests"))
import dense_soft

FUNCTIONS = (1, 3, 8, 15, 21, 23)
DESIGNS = 30
TEMPERATURE = 0.003
EXACT, SOFT = "nbc.nn_nb.sd_ratio", "nbc_soft.nn_nb.sd_ratio"


def soft_and_top_share(design, y, temperature):
    """The soft value, and the share of its gradient's L1 norm that the top 5% of points carry."""
    tensor = torch.tensor(y, requires_grad=True)
    options = {"nbc_soft": {"temperature": temperature}}
    value = design.features(tensor, SOFT, options=options)[SOFT]
    value.backward()
    sizes = tensor.grad.abs().sort(descending=True).values
    return value.item(), float(sizes[: len(y) // 20].sum() / sizes.sum())


def with_min_max_gates(x, y):
    """Gates on y scaled to [0, 1], not on ranks. The library does not offer them."""
    unit = torch.tensor((y - y.min()) / np.ptp(y))
    neighbours = dense_soft.neighbour_order(torch.tensor(x))
    return dense_soft.from_gates(neighbours, unit, unit / TEMPERATURE)[SOFT].item()


def measure(function):
    problem, runs = ioh.get_problem(function, 1, 2), []
    for seed in range(DESIGNS):
        x = lf.sample([(-5, 5)] * 2, 500, rng=seed)
        y, design = np.array(problem(x)), lf.Design(x, bounds=(-5, 5))
        soft, share = soft_and_top_share(design, y, TEMPERATURE)
        _, cold_share = soft_and_top_share(design, y, TEMPERATURE / 10)
        runs.append(
            (design.features(y, EXACT)[EXACT], soft, with_min_max_gates(x, y), share, cold_share)
        )
    exact, soft, min_max, share, cold_share = np.array(runs).T
    gap, min_max_gap = np.abs(soft - exact).mean(), np.abs(min_max - exact).mean()
    return gap / exact.std(ddof=1), share.mean(), cold_share.mean(), min_max_gap / gap


if __name__ == "__main__":
    header(
        "Function",
        "Soft to exact, in sd",
        "Top 5%, τ = 0.003",
        "Top 5%, τ = 0.0003",
        "Min-max gap over rank gap",
    )
    figures = {f"f{function}": measure(function) for function in FUNCTIONS}
    figures["Median"] = np.median(list(figures.values()), axis=0)
    for label, (gap, share, cold_share, ratio) in figures.items():
        row(label, f"{gap:.1f}", f"{share:.0%}", f"{cold_share:.0%}", f"{ratio:.1f}")
