"""The exact mean and median of all distances between points, without storing them."""

import math
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.ela.kernels.metric import to_distance
from landform.ela.kernels.pairs import measure_pairs, pair_gradients, scan_pairs
from landform.parallel import map_blocks

_BLOCK = 256  # Tuned.
_KEPT = 1 << 22
"""How many distances near the median are held at once, by all workers together."""
_MARGIN = 2.0
"""A bracket reaches this many times 1/sqrt(sample size) to each side: four standard errors."""


class PairStatistics(NamedTuple):
    mean: float
    median: float
    middle: tuple[float, float]  # The two power sums whose distances the median averages.


def in_blocks(points: Floats) -> Floats:
    """The points in blocks that fit the processor's cache, each stored with one row per input."""
    n, d = points.shape
    width = min(n, _BLOCK)
    padded = np.zeros((-(-n // width) * width, d))
    padded[:n] = points
    return np.ascontiguousarray(padded.reshape(-1, width, d).transpose(0, 2, 1))


def pair_statistics(points: Floats, p: float, workers: int) -> PairStatistics:
    """Select the median as Floyd and Rivest (1975) do: bracket it from a sample, count, repeat.

    The sample decides only how many passes it takes, nearly always one; the result is exact.
    """
    n = len(points)
    pairs = n * (n - 1) // 2
    ranks = np.array([(pairs - 1) // 2, pairs // 2])
    blocks = in_blocks(points)
    workers = min(workers, len(blocks))
    shares = [np.arange(worker, len(blocks), workers) for worker in range(workers)]
    room = 2 * (min(pairs, _KEPT // workers) // 2 + 1)
    kept = np.empty((workers, room))
    known = (-math.inf, math.inf)  # The median is certainly in here, and probably in `bracket`.
    bracket = _narrow(_sample(points, p), 0.5, known) if pairs > 10_000 else known
    while True:
        low, high = bracket
        scans = map_blocks(
            lambda w: scan_pairs(points, blocks, shares[w], p, low, high, kept[w]),  # noqa: B023
            range(workers),
            workers,
        )
        total, below, at_low, between, at_high, _ = map(sum, zip(*scans, strict=True))
        if ranks[0] < below:
            known = bracket = (known[0], low)
            continue
        if ranks[1] >= below + at_low + between + at_high:
            known = bracket = (high, known[1])
            continue
        stride = max(scan[5] for scan in scans)
        inside = np.concatenate(
            [row[: -(-s[3] // s[5]) : stride // s[5]] for row, s in zip(kept, scans, strict=True)]
        )
        places = ranks - below - at_low
        wanted = places[(places >= 0) & (places < between)]
        if stride > 1 and wanted.size:
            known, bracket = bracket, _narrow(inside, wanted[0] / between, bracket)
            continue
        if wanted.size:
            inside.partition(wanted[-1])
        lower, upper = (
            low if at < 0 else high if at >= between else float(inside[: at + 1].max())
            for at in places
        )
        median = (to_distance(lower, p) + to_distance(upper, p)) / 2
        return PairStatistics(total / pairs, median, (lower, upper))


def pair_jacobian(points: Floats, p: float, found: PairStatistics) -> Floats:
    """The gradients of the mean and the median in the points; shape (2, d, n).

    Where several pairs tie for the median, they share its gradient.
    """
    (n, d), blocks = points.shape, in_blocks(points)
    layers = np.zeros((3, *blocks.shape))
    at_lower, at_upper = pair_gradients(points, blocks, p, *found.middle, layers)
    every, lower, upper = layers.transpose(0, 2, 1, 3).reshape(3, d, -1)[:, :, :n]
    return np.stack([every / (n * (n - 1) / 2), (lower / at_lower + upper / at_upper) / 2])


def _sample(points: Floats, p: float) -> Floats:
    """Power sums of random pairs; the size balances their cost against a wide bracket's."""
    n = len(points)
    size = min(int(n ** (4 / 3)), _KEPT // 4)
    first, offset = np.divmod(np.random.default_rng(0).integers(n * (n - 1), size=size), n - 1)
    sums = np.empty(size)
    measure_pairs(points, first, offset + (offset >= first), p, sums)
    return sums


def _narrow(sample: Floats, share: float, known: tuple[float, float]) -> tuple[float, float]:
    """Two sampled values that very probably enclose the given quantile of the population."""
    sample.sort()
    centre, margin = share * len(sample), _MARGIN * math.sqrt(len(sample))
    below, above = math.floor(centre - margin), math.ceil(centre + margin)
    return (
        float(sample[below]) if below >= 0 else known[0],
        float(sample[above]) if above < len(sample) else known[1],
    )
