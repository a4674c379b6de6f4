"""nbc_soft: the nearest-better features, with a gradient in y."""

from __future__ import annotations  # Otherwise each call builds those of its inner functions.

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from landform.arrays import Floats
from landform.ela.entries import Group, Option, number
from landform.ela.geometry.frame import TOO_MANY_PAIRS
from landform.ela.geometry.soft_links import soft_links
from landform.ela.groups.nbc import FEATURES, link_statistics, nearest_distances
from landform.ela.numerics.backend import NUMPY, Array
from landform.ela.sample import Sample, Values

TEMPERATURE = 0.003
RANK_TEMPERATURE = 0.5
_TIES = (
    "y has tied values. A gate between equal values is half open at any temperature, so nbc_soft "
    "does not tend to nbc here."
)


def nbc_soft(
    sample: Sample, wanted: Collection[str], *, temperature: float, rank_temperature: float
) -> Values:
    """The statistics of `nbc`, with "better" softened so that they respond smoothly to y.

    With σ the logistic function, ρ the `rank_temperature` and s the median positive gap between
    sorted values of y, the soft rank is gᵢ = Σ σ((yᵢ − yⱼ) / (ρ s)) / (n − 1) over j ≠ i. Going
    out from i, point j passes with probability σ((gᵢ − gⱼ) / τ), where τ is the `temperature`. If
    wᵢⱼ is the chance that j is the first to pass and qᵢ that none does, nbᵢ = Σ wᵢⱼ dᵢⱼ + qᵢ nnᵢ,
    and j has Σᵢ wᵢⱼ incoming links. Terms below 1e-12 are skipped. For distinct y these tend to
    `nbc` as τ tends to 0. They are for training, and are computed only when selected.
    """
    if sample.frame.too_large_to_search:
        yield from sample.undefined(tuple(wanted), TOO_MANY_PAIRS)
        return
    backend, order, to_x = sample.backend, sample.frame.order, sample.call.tracks_x
    search = sample.frame.neighbours(2.0, sample.workers)
    nn = nearest_distances(sample, search, order)

    note_ties(sample)

    def measure(objective: int) -> tuple[Array, Array]:
        y, rows = sample.host_y[objective], sample.rows[objective]
        if sample.y_moments.flat[objective]:
            return nn, backend.array(np.zeros(sample.n))  # Any values: they are marked undefined.
        links = soft_links(
            search, y, rows, temperature, rank_temperature, keep=backend is not NUMPY
        )

        def pull_back(*on_totals: Floats) -> tuple[Floats, Floats | None]:
            on_y, on_points = links.pull_back(np.array(on_totals), np.empty(0), to_x)
            return on_y, on_points[order.argsort()].T if to_x else None

        leftover, length, in_degree = backend.attach(
            links.totals[1:], (sample.raw_y[objective], sample.x), pull_back
        )
        return length + leftover * nn, in_degree

    nb, in_degree = map(sample.xp.stack, zip(*map(measure, range(sample.m)), strict=True))
    for value in link_statistics(sample, nn, nb, in_degree, sample.rows):
        yield value._replace(undefined=sample.constant_y + value.undefined)


def note_ties(sample: Sample) -> None:
    ties = sample.sorted_y[:, 1:] == sample.sorted_y[:, :-1]
    if np.count_nonzero(ties) and ties[~sample.y_moments.flat].any():
        sample.call.notes[_TIES] = None


_POSITIVE = number("from 1e-12 to 1e12", lambda value: 1e-12 <= value <= 1e12)
GROUP = Group(
    "nbc_soft",
    nbc_soft,
    tuple(
        replace(
            feature,
            meaning=f"The soft form of `nbc.{feature.name}`.",
            gradients="xy" if "x" in str(feature.gradients) else "y",
        )
        for feature in FEATURES
    ),
    {
        "temperature": Option(
            TEMPERATURE, "τ: the difference in rank over which a gate opens.", _POSITIVE
        ),
        "rank_temperature": Option(
            RANK_TEMPERATURE, "ρ: the width of a rank step, in typical gaps.", _POSITIVE
        ),
    },
    default=False,
)
