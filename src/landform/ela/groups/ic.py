"""ic: the information content of the slopes along a walk through the sample."""

import math
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.entries import (
    SHARE,
    Feature,
    Group,
    Option,
    number,
    one_of,
    one_or_more,
    optional,
    whole_number,
)
from landform.ela.geometry.frame import TOO_MANY_PAIRS, remember
from landform.ela.kernels.symbols import read_curves, trace_curves
from landform.ela.sample import Sample, Value, Values
from landform.errors import InputError

_STEP = 20 / 999
"""The spacing of the standard thresholds, in decades."""


class Curves(NamedTuple):
    """The entropy H and the share of sign changes M at each threshold."""

    epsilon: Floats
    entropy: Floats
    changes: Floats


def ic(
    sample: Sample,
    wanted: Collection[str],
    *,
    epsilon: tuple[float, ...] | None,
    tour: str,
    start: int | None,
    settling_sensitivity: float,
    info_sensitivity: float,
) -> Values:
    """Information content (Muñoz, Kirley and Halgamuge 2015).

    Repeats of a point are merged, averaging y. From the lexicographically first point, a tour goes
    to the nearest point not yet visited. Each slope s = Δy / |Δx| becomes a symbol: 0 if |s| < ε,
    else its sign. H(ε) = −Σ p log₆ p over the six unequal pairs of consecutive symbols, and M(ε) is
    the number of sign changes over the number of pairs. ε is 0 and 1,000 values from 1e-5 to 1e15,
    continued at the same spacing until they cover the slopes. Where H(0) is already below the
    settling level, as for a smooth function of one input, `eps_s` is where H settles after its
    peak.
    """
    if reason := why_no_curves(sample):
        yield from sample.undefined(tuple(wanted), reason)
        return
    found = np.empty((sample.m, 5))
    for objective, each in enumerate(curves(sample, epsilon, tour, start)):
        read_curves(*each, settling_sensitivity, info_sensitivity, found[objective])
    h_max, eps_s, eps_max, eps_ratio, m0 = (found[:, column] for column in range(5))
    monotone = sample.where(h_max == 0, "the entropy is 0 at every ε")
    unsettled = sample.where(
        np.isnan(eps_s), "the entropy does not fall through the settling level"
    )
    no_changes = sample.where(np.isnan(eps_ratio), "too few slopes change sign at any positive ε")
    yield Value("h_max", h_max)
    yield Value("eps_s", eps_s, sample.constant_y + unsettled if unsettled else ())
    yield Value("eps_max", eps_max, sample.constant_y + monotone if monotone else ())
    yield Value("eps_ratio", eps_ratio, sample.constant_y + no_changes if no_changes else ())
    yield Value("m0", m0)


def why_no_curves(sample: Sample) -> str | None:
    repeats = sample.frame.repeats
    if (len(repeats.starts) if repeats else sample.n) < 3:
        return "a pair of slopes needs 3 different points"
    return TOO_MANY_PAIRS if sample.frame.too_large_to_search else None


def curves(
    sample: Sample,
    epsilon: tuple[float, ...] | None = None,
    tour: str = "nearest",
    start: int | None = None,
) -> Iterator[Curves]:
    """The curves of each objective."""
    cache = sample.call.cache if tour == "random" else sample.frame.cache
    visits, steps = remember(cache, ("tour", start), lambda: _walk(sample, tour, start))
    y = sample.y_by_position
    if sample.frame.repeats:
        y = sample.frame.repeats.average(y)
    y = y.take(visits, axis=1)
    slopes = (y[:, 1:] - y[:, :-1]) / sample.y_scale[1][:, None] / steps / sample.frame.unit
    given = None if epsilon is None else np.union1d(0.0, epsilon)
    for objective in range(sample.m):
        signed = slopes[objective]
        sizes = np.minimum(np.abs(signed), 1e300)
        thresholds = _covering(sizes) if given is None else given
        found = Curves(thresholds, np.empty(len(thresholds)), np.empty(len(thresholds)))
        trace_curves(signed, sizes, *found)
        yield found


def _walk(sample: Sample, tour: str, start: int | None) -> tuple[Indices, Floats]:
    """The order in which the distinct points are visited, and the length of each step."""
    frame, first = sample.frame, 0
    distinct = frame.repeats.starts if frame.repeats else None
    rows = frame.order if distinct is None else frame.order[distinct]
    if start is not None:
        if start >= frame.n:
            raise InputError(f"the ic option start must be a row below {frame.n}: got {start}")
        first = int(np.argmax((frame.columns[:, start] == frame.columns[:, rows].T).all(axis=1)))
    if tour == "nearest":
        visits = frame.neighbours(2.0, sample.workers, distinct).tour(first)
    else:
        visits = sample.generator().permutation(len(rows))
        if start is not None:
            visits = np.roll(visits, -np.argmax(visits == first))
    path = rows[visits]
    # The square of a step below 1e-162 underflows, but distinct points are never 0 apart.
    return visits, np.maximum(frame.lengths(path[:-1], path[1:], 2.0), 1e-162)


def _covering(sizes: Floats) -> Floats:
    """The standard thresholds, with as many more as it takes to enclose these slopes."""
    smallest, largest = np.minimum.reduce(sizes), np.maximum.reduce(sizes)
    if not smallest:
        smallest, largest = sizes.min(where=sizes > 0, initial=1.0), max(largest, 1.0)
    below = math.ceil((-5 - math.log10(max(smallest, 1e-322))) / _STEP)
    above = math.floor((math.log10(largest) - 15) / _STEP) + 1
    return _thresholds(max(below, 0), max(above, 0))


@lru_cache(maxsize=64)
def _thresholds(below: int, above: int) -> Floats:
    return np.append(0.0, 10.0 ** (np.arange(-below, 1000 + above) * _STEP - 5))


GROUP = Group(
    "ic",
    ic,
    (
        Feature("h_max", "The largest entropy H; high for a rugged landscape."),
        Feature(
            "eps_s", "log₁₀ of the first ε at which H settles: the scale of the steepest slopes."
        ),
        Feature("eps_max", "The median ε at which H is largest (not a logarithm)."),
        Feature("eps_ratio", "log₁₀ of the last ε at which M is over half of M(0)."),
        Feature("m0", "M(0): how often the tour turns from rising to falling or back."),
    ),
    {
        "epsilon": Option(
            None,
            "Your own thresholds, in any order. 0 is added, and they are not extended.",
            optional(
                one_or_more(number("that is finite and not negative", lambda e: 0 <= e < math.inf))
            ),
        ),
        "tour": Option(
            "nearest",
            'Go to the `"nearest"` point, or in `"random"` order.',
            one_of("nearest", "random"),
        ),
        "start": Option(None, "The row at which the tour starts.", optional(whole_number(0))),
        "settling_sensitivity": Option(0.05, "The level of H for `eps_s`.", SHARE),
        "info_sensitivity": Option(0.5, "The share of M(0) for `eps_ratio`.", SHARE),
    },
)
