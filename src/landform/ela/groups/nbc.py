"""nbc: nearest neighbours against nearest better neighbours."""

from collections.abc import Collection

import numpy as np

from landform.arrays import Indices
from landform.ela.entries import MINKOWSKI_P, Feature, Group, Option, one_of
from landform.ela.geometry.frame import TOO_MANY_PAIRS
from landform.ela.geometry.neighbours import Neighbours
from landform.ela.numerics.backend import Array
from landform.ela.numerics.statistics import Spread, quotient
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
_REPEATS = "nearly all points are repeats"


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
    in_degree = np.empty(better.shape)
    for objective in range(sample.m):
        in_degree[objective] = np.bincount(better[objective] + 1, minlength=sample.n + 1)[1:]
    ends = order.take(np.where(better < 0, search.nearest, better))
    nn, nb = nearest_distances(sample, search, order), sample.lift(sample.lengths(order, ends, p))
    return nn, nb, sample.backend.array(in_degree), rows


def nearest_distances(sample: Sample, search: Neighbours, rows: Indices) -> Array:
    """nn for each point of a search, whose points are these rows of the caller's."""

    def measure() -> Array:
        return sample.lengths(rows, rows[search.nearest], search.p)

    return sample.lift(sample.shared(("nn", search), measure))


def link_statistics(
    sample: Sample, nn: Array, nb: Array, in_degree: Array, rows: Indices
) -> Values:
    """The five features from nn, shape (n,), and the rest, shape (m, n)."""
    backend, xp, n = sample.backend, sample.xp, sample.n
    m, host_nb = sample.m, backend.host(nb)
    ratios, kept = quotient(backend, nn, nb), np.full(m, n)
    if has_zeros := np.count_nonzero(host_nb) < m * n:
        # A ratio of 0 to 0 becomes the mean of the others, so that it adds nothing to their mean
        # or to their sum of squares.
        kept = np.count_nonzero(host_nb, axis=1)
        usual = xp.sum(ratios, axis=1) / backend.array(np.maximum(kept, 1))
        ratios = xp.where(nb > 0, ratios, usual[:, None])
    # On a grid the distances are equal but for rounding, which has no correlation worth reporting.
    rounding = 2 * sum(sample.frame.rounding.tolist())
    # Small samples pay by the operation, so the five series are measured together.
    y = backend.take_each(sample.raw_y, rows)
    series = Spread.of(
        backend,
        xp.concat([nn[None, :], nb, in_degree, y, ratios]),
        np.array([rounding] * (1 + m) + [1e-9] * m + [0.0] * (2 * m)),
    )
    of_nb, of_degree, of_y, of_ratio = (slice(1 + k * m, 1 + (k + 1) * m) for k in range(4))
    mean, sd, unit, flat = series.mean, series.sd, series.unit, series.flat
    ratio_mean, ratio_sd = mean[of_ratio], sd[of_ratio]
    if has_zeros:
        ratio_sd = ratio_sd * backend.array(np.sqrt((n - 1) / np.maximum(kept - 1, 1)))

    even_nn = sample.where(bool(flat[0]), "all nearest distances are equal")
    even_degree = sample.where(flat[of_degree], "all points have equally many links")
    even_nb = sample.where(flat[of_nb], "all nearest-better distances are equal")
    no_length = sample.where(has_zeros and kept == 0, "all nearest-better distances are 0")
    no_ratio = sample.where(has_zeros and kept < 2, _REPEATS)
    no_ratio += sample.where(backend.host(ratio_mean) == 0, _REPEATS)
    fitness_cor = xp.vecdot(unit[of_degree], unit[of_y])
    yield Value("nn_nb.sd_ratio", quotient(backend, sd[0], sd[of_nb]), even_nb)
    yield Value("nn_nb.mean_ratio", quotient(backend, mean[0], mean[of_nb]), no_length)
    yield Value("nn_nb.cor", unit[of_nb] @ unit[0], even_nn + even_nb)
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
