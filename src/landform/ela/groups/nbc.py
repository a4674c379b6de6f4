"""nbc: nearest neighbours against nearest better neighbours."""

from collections.abc import Collection

import numpy as np

from landform.ela.backend import Array
from landform.ela.entries import MINKOWSKI_P, Feature, Group, Option, one_of
from landform.ela.frame import TOO_MANY_PAIRS
from landform.ela.neighbours import Neighbours
from landform.ela.sample import Sample, Value, Values
from landform.ela.statistics import correlation, quotient, spread
from landform.runs import Indices

FEATURES = (
    Feature(
        "nn_nb.sd_ratio",
        "Spread of nearest over nearest-better distances; low with several funnels.",
        "x",
    ),
    Feature("nn_nb.mean_ratio", "Mean nearest over mean nearest-better distance.", "x"),
    Feature("nn_nb.cor", "Correlation of nearest and nearest-better distances.", "x"),
    Feature(
        "dist_ratio.coeff_var", "Coefficient of variation of each point's ratio of the two.", "x"
    ),
    Feature(
        "nb_fitness.cor", "Correlation of y with how many points have it as nearest better.", "y"
    ),
)


def nbc(sample: Sample, wanted: Collection[str], *, minkowski_p: float, tie_breaker: str) -> Values:
    """Nearest-better clustering (Kerschke, Preuss, Wessing and Trautmann 2015).

    nnᵢ is the distance to the nearest other row. nbᵢ is the distance to the nearest strictly better
    row; failing that, to the nearest equal one; failing that, nnᵢ with no link. The features
    compare nn with nb, and correlate y with each row's number of incoming links. Ratios of 0 to 0
    are dropped.
    """
    if sample.frame.too_large_to_search:
        yield from sample.undefined(tuple(wanted), TOO_MANY_PAIRS)
        return
    among = None
    if tie_breaker != "first":
        last = tie_breaker == "last"
        among = np.arange(sample.n)[::-1] if last else sample.generator().permutation(sample.n)
    yield from link_statistics(sample, *measure_links(sample, minkowski_p, among))


def measure_links(
    sample: Sample, p: float = 2.0, among: Indices | None = None
) -> tuple[Array, Array, Array, Indices]:
    """nn, nb and in-degrees, and the caller's row that each of them belongs to."""
    search = sample.frame.neighbours(p, sample.workers, among)
    order, rows, y = sample.frame.order, sample.rows, sample.y_by_position
    if among is not None:
        order, rows, y = order[among], rows[:, among], y.take(among, axis=1)
    better = search.nearest_better(y)
    linked = better >= 0
    targets = (better + np.arange(0, better.size, sample.n)[:, None])[linked]
    in_degree = np.bincount(targets, minlength=better.size).reshape(better.shape).astype(float)
    ends = order[np.where(linked, better, search.nearest)]
    nn, nb = nearest_distances(sample, search, order), sample.lengths(order[None, :], ends, p)
    return nn, nb, sample.backend.array(in_degree), rows


def nearest_distances(sample: Sample, search: Neighbours, rows: Indices) -> Array:
    """nn for each point of a search, whose points are these rows of the caller's."""
    return sample.shared(
        ("nn", search), lambda: sample.lengths(rows, rows[search.nearest], search.p)
    )


def link_statistics(
    sample: Sample, nn: Array, nb: Array, in_degree: Array, rows: Indices
) -> Values:
    """The five features from nn, shape (n,), and the rest, shape (m, n)."""
    backend, xp, n = sample.backend, sample.xp, sample.n
    # nb is 0 only where nn is. Such a ratio is replaced by the mean of the others, so that it adds
    # nothing to their mean or their sum of squares.
    ratios, kept = quotient(backend, nn, nb), xp.sum(xp.astype(nb > 0, nb.dtype), axis=1)
    if sample.frame.repeats:
        ratios = xp.where(nb > 0, ratios, quotient(backend, xp.sum(ratios, axis=1), kept)[:, None])
    # On a grid the distances are equal but for rounding, which has no correlation worth reporting.
    rounding = 2 * float(sample.frame.rounding.sum())
    roundings = backend.array(np.array([rounding, rounding, 0.0, 1e-9])[:, None])
    series = spread(
        backend, xp.stack([xp.broadcast_to(nn, nb.shape), nb, ratios, in_degree]), roundings
    )
    near, better, ratio, degree = (series.part(index) for index in range(4))
    y = sample.y_spread._replace(z=backend.take_each(sample.y_spread.z, rows))

    even_nn = sample.where(near.flat, "all nearest distances are equal")
    even_nb = sample.where(better.flat, "all nearest-better distances are equal")
    no_length = sample.where(better.mean == 0, "all nearest-better distances are 0")
    no_ratio = sample.where((kept < 2) | (ratio.mean == 0), "nearly all points are repeats")
    even_degree = sample.where(degree.flat, "all points have equally many links")
    sd = ratio.sd * xp.sqrt((n - 1) / xp.where(kept > 1, kept - 1, 1.0))
    yield Value("nn_nb.sd_ratio", quotient(backend, near.sd, better.sd), even_nb)
    yield Value("nn_nb.mean_ratio", quotient(backend, near.mean, better.mean), no_length)
    yield Value("nn_nb.cor", correlation(backend, near, better), even_nn + even_nb)
    yield Value("dist_ratio.coeff_var", quotient(backend, sd, ratio.mean), no_ratio)
    yield Value("nb_fitness.cor", correlation(backend, degree, y), sample.constant_y + even_degree)


GROUP = Group(
    "nbc",
    nbc,
    FEATURES,
    {
        "minkowski_p": MINKOWSKI_P,
        "tie_breaker": Option(
            "first",
            'Among equally near points, the lexicographically `"first"` or `"last"`, or a '
            '`"random"` one.',
            one_of("first", "last", "random"),
        ),
    },
)
