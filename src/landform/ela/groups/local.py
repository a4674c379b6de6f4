"""ela_local: the optima that local searches from the sample's rows find."""

from collections.abc import Collection

import numpy as np

from landform.ela.entries import Feature, Group, Option, whole_number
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
from landform.ela.summaries import Found, ratio, summarise, summary_features

_STATISTICS = ("min", "lq", "mean", "median", "uq", "max", "sd")


def ela_local(
    sample: Sample,
    wanted: Collection[str],
    *,
    starts_an_input: int,
    runs_an_input: int,
    radius: float,
    tolerance: float,
) -> Values:
    """Local search (Mersmann et al. 2011).

    [Searches](running-features.md#local-searches) start from random rows. Ends are one optimum if
    they lie within `radius` of each other, or if the ground falls from one toward the other. Its
    value v is the lowest of theirs. A basin's size is its share of the searches.
    """

    def measure(probe: Prober) -> Found:
        rows = sample.generator().permutation(sample.n)[: starts_an_input * probe.d]
        ends = finished_searches(probe, probe.rows[rows], runs_an_input * probe.d)
        optimum_of = distinct_optima(probe, ends.x, ends.values, radius)
        values, sizes = (
            ends.values[lowest_in(optimum_of, ends.values)],
            np.bincount(optimum_of) / len(ends.x),
        )
        above, slack = values - values.min(), tolerance * probe.span + probe.resolution
        best, worst = above <= slack, above >= above.max() - slack
        lowest = values.min() - probe.origin
        return {
            "n_loc_opt.abs": len(values),
            "n_loc_opt.rel": len(values) / len(ends.x),
            "best2mean_contr.orig": 1.0
            if best.all()
            else ratio(lowest, lowest + above.mean(), "the optima's mean is 0"),
            "best2mean_contr.ratio": "all optima are equally good"
            if best.all()
            else above.mean() / above.max(),
            "basin_sizes.avg_best": sizes[best].mean(),
            "basin_sizes.avg_non_best": 0.0 if best.all() else sizes[~best].mean(),
            "basin_sizes.avg_worst": sizes[worst].mean(),
            **summarise("fun_evals.{}", ends.runs.astype(float), _STATISTICS, "search"),
        }

    return by_running(sample, wanted, measure)


GROUP = Group(
    "ela_local",
    ela_local,
    (
        Feature("n_loc_opt.abs", "The number of optima found; 1 for a bowl."),
        Feature("n_loc_opt.rel", "Optima over searches."),
        Feature("best2mean_contr.orig", "The lowest v over the mean v."),
        Feature("best2mean_contr.ratio", "(mean v − lowest v) / (highest v − lowest v)."),
        Feature("basin_sizes.avg_best", "Mean basin size of the best optima."),
        Feature("basin_sizes.avg_non_best", "Mean basin size of the others; 0 if there are none."),
        Feature("basin_sizes.avg_worst", "Mean basin size of the worst optima."),
        *summary_features("fun_evals.{}", _STATISTICS, "the runs of a search"),
    ),
    {
        "starts_an_input": Option(50, "Searches, per input; at most n in all.", whole_number(2)),
        "runs_an_input": RUNS_PER_SEARCH,
        "radius": RADIUS,
        "tolerance": TOLERANCE,
    },
    default=False,
    cost=lambda n, d, starts_an_input, runs_an_input, **_: (
        min(starts_an_input * d, n) * (runs_an_input * d + 1)
    ),
)
