"""gradient: the steepness along a walk that moves one input at a time."""

from collections.abc import Collection

import numpy as np

from landform.ela.entries import Group, Option, number, whole_number
from landform.ela.kernels.walks import walk_along_axes
from landform.ela.probing.probe import Prober, by_running
from landform.ela.sample import Sample, Values
from landform.ela.summaries import Found, UndefinedError, summarise, summary_features


def gradient(
    sample: Sample, wanted: Collection[str], *, points_an_input: int, step: float
) -> Values:
    """Gradients along a Manhattan walk (Malan and Engelbrecht 2013).

    From a random corner, each step moves one random input by `step` of its range, and turns at
    the walls. g = (Δy / the walk's range of y) / (the step's length / the sum of the inputs'
    ranges). It takes one run per point.
    """

    def measure(probe: Prober) -> Found:
        d, generator = probe.d, sample.generator()
        count = probe.afford(points_an_input * d, "points", least=3)
        axes = (d * generator.random(count - 1)).astype(np.intp)
        y = probe(walk_along_axes(generator.random((d,)), axes, step))
        slopes = np.abs(y[1:] - y[:-1]) / (step / np.add.reduce(probe.widths) * probe.widths).take(
            axes
        )
        span = np.fmax.reduce(y) - np.fmin.reduce(y)
        if not span > 0:
            raise UndefinedError("y is constant along the walk")
        return summarise("g_{}", slopes[np.isfinite(slopes)] / span, ("avg", "std"), "step")

    return by_running(sample, wanted, measure)


GROUP = Group(
    "gradient",
    gradient,
    summary_features("g_{}", ("avg", "std"), "|g|"),
    {
        "points_an_input": Option(100, "The walk's length, per input.", whole_number(3, 10**5)),
        "step": Option(
            0.05,
            "The step, as a share of the input's range.",
            number("from 1e-9 to 1", lambda value: 1e-9 <= value <= 1),
        ),
    },
    default=False,
    cost=lambda n, d, points_an_input, **_: points_an_input * d,
)
