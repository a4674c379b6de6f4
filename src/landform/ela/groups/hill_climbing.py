"""hill_climbing: how far apart the ends of local searches lie."""

from collections.abc import Collection

from landform.ela.entries import MINKOWSKI_P, Group, Option, whole_number
from landform.ela.probing.optima import (
    RADIUS,
    RUNS_PER_SEARCH,
    TOLERANCE,
    distinct_optima,
    finished_searches,
    lowest_in,
)
from landform.ela.probing.probe import Prober, by_running
from landform.ela.sample import Sample, Values
from landform.ela.summaries import Found, summarise, summary_features

_MOMENTS = ("avg", "std")


def hill_climbing(
    sample: Sample,
    wanted: Collection[str],
    *,
    starts: int,
    runs_an_input: int,
    radius: float,
    tolerance: float,
    minkowski_p: float,
) -> Values:
    """Hill climbing (Abell, Malitsky and Tierney 2013).

    [Searches](running-features.md#local-searches) start from uniform points. Each ends at the best
    point of its optimum. Distances are between all pairs of ends, and from each end to the nearest
    of the best ones, which may be itself.
    """
    from scipy.spatial.distance import cdist, pdist

    def measure(probe: Prober) -> Found:
        points = sample.generator().random((starts, probe.d))
        ends = finished_searches(probe, points, runs_an_input * probe.d)
        optimum_of = distinct_optima(probe, ends.x, ends.values, radius)
        reached, longest = lowest_in(optimum_of, ends.values)[optimum_of], probe.widths.max()
        x, values = ends.x[reached] * (probe.widths / longest), ends.values[reached]
        best = values <= values.min() + tolerance * probe.span + probe.resolution
        between = pdist(x, "minkowski", p=minkowski_p)
        to_best = cdist(x, x[best], "minkowski", p=minkowski_p).min(axis=1)
        return {
            **summarise("{}_dist_between_opt", between * longest, _MOMENTS, "pair of ends"),
            **summarise("{}_dist_local_to_global", to_best * longest, _MOMENTS, "end"),
        }

    return by_running(sample, wanted, measure)


GROUP = Group(
    "hill_climbing",
    hill_climbing,
    (
        *summary_features("{}_dist_between_opt", _MOMENTS, "the distance between two ends"),
        *summary_features("{}_dist_local_to_global", _MOMENTS, "the distance to a best end"),
    ),
    {
        "starts": Option(100, "The number of searches.", whole_number(2, 10_000)),
        "runs_an_input": RUNS_PER_SEARCH,
        "radius": RADIUS,
        "tolerance": TOLERANCE,
        "minkowski_p": MINKOWSKI_P,
    },
    default=False,
    cost=lambda n, d, starts, runs_an_input, **_: starts * (runs_an_input * d + 1),
)
