"""lon: the network of local optima that basin hopping traces."""

import math
from collections.abc import Collection

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.entries import SHARE, Feature, Group, Option, number, optional, whole_number
from landform.ela.probing.optima import (
    RADIUS,
    RUNS_PER_SEARCH,
    TOLERANCE,
    descend,
    distinct_optima,
    join,
    lowest_in,
)
from landform.ela.probing.probe import Prober, by_running
from landform.ela.sample import Sample, Values
from landform.ela.summaries import Found, UndefinedError

_USUAL_STEPS = 10  # Tuned.


def lon(
    sample: Sample,
    wanted: Collection[str],
    *,
    chains: int,
    hops: int,
    step: float,
    f_opt: float | None,
    runs_an_input: int,
    radius: float,
    tolerance: float,
) -> Values:
    """Local optima networks (Adair, Ochoa and Malan 2019).

    Each chain [searches](running-features.md#local-searches) from a uniform point. A hop shifts
    every input by up to `step`, searches again, and is accepted unless it ends worse. Optima are
    the nodes and accepted hops the edges. Linked nodes that are equally good merge. On a short
    budget there are fewer chains and fewer hops.
    """

    def measure(probe: Prober) -> Found:
        d, generator = probe.d, sample.generator()
        searches = probe.remaining // min(_USUAL_STEPS * (d + 1), runs_an_input * d)
        count = min(chains, max(math.isqrt(searches), searches // (hops + 1), 1))
        x, values, _ = descend(probe, generator.random((count, d)), runs_an_input * d)
        x, values = x[np.isfinite(values)], values[np.isfinite(values)]
        if not len(x):
            raise UndefinedError(f"no search ended within {probe.budget:,} runs")
        slack = tolerance * probe.span + probe.resolution
        places, heights, edges = [x.copy()], [values.copy()], [np.empty((0, 2), np.intp)]
        current, known, made = np.arange(len(x)), len(x), 0
        while made < hops and probe.remaining >= len(x) * (d + 2):
            starts = (x + generator.uniform(-step, step, x.shape)).clip(0, 1)
            ends, made = descend(probe, starts, runs_an_input * d), made + 1
            elsewhere = np.abs(ends.x - x).max(axis=1) > radius
            moved = np.flatnonzero((ends.values <= values + slack) & elsewhere)
            new, known = known + np.arange(len(moved)), known + len(moved)
            edges.append(np.column_stack([current[moved], new]))
            places.append(ends.x[moved])
            heights.append(ends.values[moved])
            current[moved], x[moved], values[moved] = new, places[-1], heights[-1]
        if count * made < chains * hops:
            probe.note_shortfall(count * made, chains * hops, "hops")
        x, values = np.concatenate(places), np.concatenate(heights)
        node_of = distinct_optima(probe, x, values, radius)
        best = f_opt if f_opt is None or not sample.call.maximize else -f_opt
        lowest = values[lowest_in(node_of, values)]
        return describe_network(lowest, node_of[np.concatenate(edges)], slack, best)

    return by_running(sample, wanted, measure)


def describe_network(values: Floats, edges: Indices, slack: float, best: float | None) -> Found:
    """The features of optima with these values, and edges of shape (k, 2)."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    merged = join(len(values), edges[np.abs(values[edges[:, 0]] - values[edges[:, 1]]) <= slack])
    sizes, values, edges = np.bincount(merged), values[lowest_in(merged, values)], merged[edges]
    count, (source, target) = len(sizes), edges[edges[:, 0] != edges[:, 1]].T
    # Walk the edges backward, from one more node that leads to every global optimum.
    goals = np.flatnonzero(values <= (values.min() if best is None else best) + slack)
    ends = np.append(target, np.full(len(goals), count)), np.append(source, goals)
    graph = csr_array((np.ones(len(ends[0])), ends), (count + 1, count + 1))
    reaching = len(breadth_first_order(graph, count, return_predecessors=False)) - 1
    return {
        "n_optima": count,
        "neutral_nodes_proportion": sizes[sizes > 1].sum() / sizes.sum(),
        "n_funnels": count - len(np.unique(source)),
        "global_funnel_strength_norm": reaching / count,
    }


GROUP = Group(
    "lon",
    lon,
    (
        Feature("n_optima", "The number of nodes, after merging."),
        Feature("neutral_nodes_proportion", "Share of the optima that were merged."),
        Feature("n_funnels", "The number of nodes that no edge leaves."),
        Feature("global_funnel_strength_norm", "Share of nodes with a path to the global optimum."),
    ),
    {
        "chains": Option(100, "Independent chains of hops.", whole_number(1, 10_000)),
        "hops": Option(1000, "Hops of each chain.", whole_number(1)),
        "step": Option(0.2, "The largest shift, as a share of an input's range.", SHARE),
        "f_opt": Option(
            None,
            "The global optimum, as f gives it; by default the best that was found.",
            optional(number("that is finite", math.isfinite)),
        ),
        "runs_an_input": RUNS_PER_SEARCH,
        "radius": RADIUS,
        "tolerance": TOLERANCE,
    },
    default=False,
    cost=lambda n, d, chains, hops, runs_an_input, **_: (
        chains * (hops + 1) * (runs_an_input * d + 1)
    ),
)
