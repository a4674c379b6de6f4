"""What the ellipsoid does for adherence: F1 after 1,000 labels, as the median of five seeds."""

import harness
import numpy as np
from boundary_problems import DISC, PROBLEMS, rotation, scoring_set

import landform as lf
from landform.boundary import Adherence


def scores(problem, scoring, method, axes):
    """Of the mesh's halfspaces, and of the model of all its runs."""
    maps = [
        lf.map_boundary(
            lambda x: problem.unit_margin(x)[0] <= 0,
            problem.bounds,
            budget=1000,
            method=method,
            axes=axes,
            rng=seed,
        )
        for seed in range(5)
    ]
    return np.median(
        [[scoring.f1(each.contains(scoring.points)) for each in (m.mesh, m)] for m in maps], axis=0
    )


discs = [
    (problem, scoring_set(problem), rotation(3, angle) * DISC[1])
    for problem, angle in zip(PROBLEMS[2:4], (0, 0.7), strict=True)
]
# Where a jump has to be chosen, the best of several counts.
WAYS = {
    "A ball": lambda _: [(Adherence(jump=jump), [1, 1, 1]) for jump in (0.01, 0.03, 0.1)],
    "True axes, radial": lambda axes: [
        (Adherence(scaling="radial", jump=jump), axes) for jump in (0.1, 0.3)
    ],
    "True axes, radial, bisecting": lambda axes: [
        (Adherence(scaling="radial", adherer="bisecting", jump=jump), axes) for jump in (0.1, 0.3)
    ],
    "True axes, metric": lambda axes: [("adherence", axes)],
    "Learned axes, metric": lambda _: [("adherence", None)],
}
harness.header(
    "Ellipsoid", *(f"{disc[0].name}, {by}" for disc in discs for by in ("halfspaces", "model"))
)
for name, settings in WAYS.items():
    best = [
        np.max([scores(problem, scoring, *setting) for setting in settings(axes)], axis=0)
        for problem, scoring, axes in discs
    ]
    harness.row(name, *(f"{f1:.2f}" for f1 in np.ravel(best)))
