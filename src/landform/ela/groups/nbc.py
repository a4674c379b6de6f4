"""nbc: nearest neighbours against nearest better neighbours."""

from collections.abc import Collection

import numpy as np

from landform.arrays import Indices
from landform.ela.entries import MINKOWSKI_P, Feature, Group, Option, one_of
from landform.ela.geometry.frame import TOO_MANY_PAIRS
from landform.ela.geometry.neighbours import Neighbours
from landform.ela.numerics.backend import Array
from landform.ela.numerics.statistics import Spread, lengths, quotient
from landform.ela.sample import Sample, Value, Values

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

    def measure() -> Array:
        return lengths(sample.x_backend, sample.x, rows, rows[search.nearest], search.p)

    return sample.lift(sample.shared(("nn", search), measure))


def link_statistics(
    sample: Sample, nn: Array, nb: Array, in_degree: Array, rows: Indices
) -> Values:
    """The five features from nn, shape (n,), and the rest, shape (m, n)."""
    backend, xp, n = sample.backend, sample.xp, sample.n
    ratios, kept = quotient(backend, nn, nb), np.count_nonzero(backend.host(nb), axis=1)
    if kept.min() < n:
        # A ratio of 0 to 0 becomes the mean of the others, so that it adds nothing to their mean
        # or to their sum of squares.
        usual = xp.sum(ratios, axis=1) / backend.array(np.maximum(kept, 1))
        ratios = xp.where(nb > 0, ratios, usual[:, None])
    # On a grid the distances are equal but for rounding, which has no correlation worth reporting.
    rounding = 2 * float(sample.frame.rounding.sum())
    # Small samples pay by the operation, so the five series are measured together.
    y = backend.take_each(sample.raw_y, rows)
    series = Spread(
        backend,
        xp.stack([xp.broadcast_to(nn, nb.shape), in_degree, nb, y, ratios]),
        np.array([[rounding], [1e-9], [rounding], [0.0], [0.0]]),
    )
    (nn_mean, _, nb_mean, _, ratio_mean), (nn_sd, _, nb_sd, _, ratio_sd) = series.mean, series.sd
    distances_cor, fitness_cor = xp.vecdot(series.unit[:2], series.unit[2:4])
    ratio_sd = ratio_sd * backend.array(np.sqrt((n - 1) / np.maximum(kept - 1, 1)))

    even_nn = sample.where(series.flat[0], "all nearest distances are equal")
    even_degree = sample.where(series.flat[1], "all points have equally many links")
    even_nb = sample.where(series.flat[2], "all nearest-better distances are equal")
    no_length = sample.where(kept == 0, "all nearest-better distances are 0")
    no_ratio = sample.where(
        (kept < 2) | (backend.host(ratio_mean) == 0), "nearly all points are repeats"
    )
    yield Value("nn_nb.sd_ratio", quotient(backend, nn_sd, nb_sd), even_nb)
    yield Value("nn_nb.mean_ratio", quotient(backend, nn_mean, nb_mean), no_length)
    yield Value("nn_nb.cor", distances_cor, even_nn + even_nb)
    yield Value("dist_ratio.coeff_var", quotient(backend, ratio_sd, ratio_mean), no_ratio)
    yield Value("nb_fitness.cor", fitness_cor, sample.constant_y + even_degree)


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
