"""What the ellipsoid does for adherence, on ever flatter rotated discs in three inputs.

F1 of the mesh's halfspaces after 1,000 labels, as the median of five seeds. Where a jump has to be
chosen, the best of several counts. With --figure, it draws docs/ellipsoid.svg instead.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks import harness
from benchmarks.boundary.problems import Problem, ellipsoid, rotation, scoring_set, unit_box
from landform.boundary import Adherence, Explorer, ellipsoid_jump

RATIOS = (2, 4, 10, 20, 50)
WAYS = {
    "A ball": lambda _: [(Adherence(jump=jump), [1, 1, 1]) for jump in (0.03, 0.06, 0.1)],
    "True axes, radial": lambda axes: [
        (Adherence(scaling="radial", jump=jump), axes) for jump in (0.15, 0.3, 0.5)
    ],
    "True axes, metric": lambda axes: [("adherence", axes)],
    "Learned axes, metric": lambda _: [("adherence", None)],
}


def score(problem, scoring, method, axes, seed):
    explorer = Explorer(problem.bounds, budget=1000, method=method, axes=axes, rng=seed)
    while probes := explorer.ask():
        explorer.tell(probes[0].id, problem.unit_margin(probes[0].x)[0] <= 0)
    mesh = explorer.mesh
    return scoring.f1(mesh.contains(scoring.points)) if mesh else 0.0


def table():
    discs = []
    for ratio in RATIOS:
        lengths = np.array([0.45, 0.45, 0.45 / ratio])
        problem = Problem("disc", unit_box(3), ellipsoid((0.52, 0.47, 0.55), lengths, 0.7), 0)
        discs.append((problem, scoring_set(problem), rotation(3, 0.7) * lengths))
    harness.header("Ellipsoid", *(f"{ratio}:1" for ratio in RATIOS))
    for name, settings in WAYS.items():
        best = [
            max(
                np.median([score(problem, scoring, *setting, seed) for seed in range(5)])
                for setting in settings(axes)
            )
            for problem, scoring, axes in discs
        ]
        harness.row(name, *(f"{f1:.2f}" for f1 in best))


def figure():
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    semi_axes, v = np.array([1, 0.35]), np.array([np.cos(0.7), np.sin(0.7)])
    angles = np.linspace(0, 2 * np.pi, 200)
    circle, jump = np.c_[np.cos(angles), np.sin(angles)], ellipsoid_jump(v, semi_axes)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "landform"}):
        axes = Figure((5.2, 3.4), layout="constrained").subplots()
        axes.plot(*circle.T, "--", color="#8b96a0", label="A jump of one length")
        axes.plot(*(circle * semi_axes).T, color="#2b6a9b", label="The ellipsoid")
        for end, name, colour, width in [(v, "v", "#56626d", 1), (jump, "v′", "#d1600a", 2.5)]:
            arrow = {"arrowstyle": "-|>", "color": colour, "lw": width, "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", end, (0, 0), arrowprops=arrow)
            axes.annotate(
                name,
                end,
                (4, 4) if name == "v" else (-16, 5),
                textcoords="offset points",
                color=colour,
                size=13,
            )
        axes.set(aspect=1)
        axes.set_axis_off()
        axes.figure.legend(loc="outside right center", frameon=False)
        path = Path(__file__).parents[2] / "docs" / "ellipsoid.svg"
        axes.figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    figure() if "--figure" in sys.argv else table()
