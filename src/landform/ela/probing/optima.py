"""Local searches that run side by side, and the optima at which they end."""

from typing import NamedTuple

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.entries import Option, number, whole_number
from landform.ela.geometry.frame import Repeats
from landform.ela.geometry.neighbours import Neighbours
from landform.ela.kernels.descent import DONE, Searches, advance
from landform.ela.probing.probe import Prober
from landform.ela.summaries import UndefinedError

RUNS_PER_SEARCH = Option(1000, "The most runs of one search, per input.", whole_number(3))
RADIUS = Option(
    0.002,
    "Ends of searches are one optimum if they are this close on every input, as a share of its "
    "range.",
    number("from 1e-12 to 1", lambda value: 1e-12 <= value <= 1),
)
TOLERANCE = Option(
    1e-9,
    "Optima are equally good if they are this close, as a share of the sample's range of y.",
    number("from 0 to 1", lambda value: 0 <= value <= 1),
)
_STATE_VALUES = 1 << 23  # Tuned.


class Ends(NamedTuple):
    """Where searches ended on the unit cube, the values there and the runs that each took.

    The value is NaN where the start failed, or the budget ended first.
    """

    x: Floats
    values: Floats
    runs: Indices


def descend(probe: Prober, starts: Floats, most_runs: int) -> Ends:
    """All searches take each step together, so that a batch is as large as it can be."""
    count, d = starts.shape
    memory = min(max(10, 3 * d), 60)
    searches = Searches(
        phase=np.zeros(count, np.intp),
        runs=np.zeros(count, np.intp),
        x=starts.copy(),
        value=np.zeros(count),
        gradient=np.zeros((count, d)),
        direction=np.zeros((count, d)),
        trial=np.zeros(count),
        best=np.zeros((count, 2)),
        reach=np.zeros(count),
        difference=np.zeros(count),
        moves=np.zeros((count, memory, d)),
        turns=np.zeros((count, memory, d)),
        pairs=np.zeros(count, np.intp),
    )
    room, asked = np.empty((count * d, d)), starts
    while 0 < len(asked) <= probe.remaining:
        values, noise = probe(asked) / probe.span, probe.resolution / probe.span
        asked = room[: advance(searches, values, most_runs, noise, room)]
    values = np.where(searches.phase == DONE, searches.value * probe.span, np.nan)
    return Ends(searches.x, values, searches.runs)


def finished_searches(probe: Prober, starts: Floats, most_runs: int) -> Ends:
    """As many searches as the budget can finish, in waves that it is likely to cover."""
    d, begun, waves = starts.shape[1], 0, []
    while begun < len(starts) and probe.remaining > d + 1:
        usual = min(2 * probe.used // begun, most_runs) if begun else most_runs
        size = max(1, min(probe.remaining // usual, _STATE_VALUES // (d * (d + 120))))
        waves.append(descend(probe, starts[begun : begun + size], most_runs))
        begun += size
    ends = [np.concatenate(parts) for parts in zip(*waves, strict=True)]
    finished = np.isfinite(ends[1]) if waves else np.zeros(0, bool)
    if finished.sum() < 2:
        raise UndefinedError(f"fewer than two searches ended within {probe.budget:,} runs")
    if finished.sum() < len(starts) and not probe.failed:
        probe.note_shortfall(finished.sum(), len(starts), "searches")
    return Ends(*(part[finished] for part in ends))


def join(count: int, pairs: Indices) -> Indices:
    """The number of each item's group, where pairs, shape (k, 2), join items."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if not len(pairs):
        return np.arange(count)
    graph = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), (count, count))
    groups: Indices = connected_components(graph, directed=False)[1]
    return groups


def distinct_optima(probe: Prober, x: Floats, values: Floats, radius: float) -> Indices:
    """The number of each end's optimum.

    Ends within `radius` are linked. A search can also stall on a ridge or in a narrow valley, so
    one run looks from each group toward the nearest better one, and links them if the ground falls.
    """
    from scipy.spatial import cKDTree

    # Most ends are all but equal, and would make a number of pairs that grows as their square.
    boxes = np.floor(x * (8 / radius))
    order = np.lexsort(boxes.T)
    starts, box_of = Repeats.of(boxes[order])
    pairs = cKDTree(x[order[starts]]).query_pairs(radius, p=np.inf, output_type="ndarray")
    group_of = np.empty(len(x), np.intp)
    group_of[order] = join(len(starts), pairs)[box_of]

    lowest = lowest_in(group_of, values)
    if len(lowest) < 2:
        return group_of
    x, values = x[lowest], values[lowest]
    (better,) = Neighbours(x, 2.0, rounded=False, workers=1).nearest_better(values[None])
    asked = np.flatnonzero((better >= 0) & (values[better] < values))[: probe.remaining]
    lines = x[better[asked]] - x[asked]
    ahead = x[asked] + lines * (radius / 2 / np.abs(lines).max(axis=1, keepdims=True))
    falls = asked[probe(ahead.clip(0, 1)) < values[asked]]
    return join(len(x), np.column_stack([falls, better[falls]]))[group_of]


def lowest_in(groups: Indices, values: Floats) -> Indices:
    """The item with the lowest value in each group."""
    by_value = np.argsort(values, kind="stable")
    return by_value[np.unique(groups[by_value], return_index=True)[1]]
