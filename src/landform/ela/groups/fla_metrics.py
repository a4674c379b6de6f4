"""fla_metrics: how the variance is shared among the inputs, and where the values lie."""

from collections.abc import Collection

import numpy as np

from landform.arrays import MAX_CELLS, MAX_ROWS, Floats
from landform.ela.entries import Feature, Group, Option, whole_number
from landform.ela.probing.probe import Prober, by_running
from landform.ela.sample import Sample, Values
from landform.ela.summaries import Found, UndefinedError, ratio
from landform.space.designs import sobol_points

_INDICES = (
    "sobol_indices.degree_of_variable_interaction",
    "sobol_indices.coeff_var_x_sensitivity",
)


def fla_metrics(sample: Sample, wanted: Collection[str], *, points: int, bins: int) -> Values:
    """Variance-based metrics (Waibel, Mavromatidis and Zhang 2020).

    A and B are two Sobol designs of `points` rows, and Aⱼ is A with B's column j: d + 2 runs per
    row. The first-order indices Sⱼ and total indices Tⱼ are those of `lf.sensitivity`, by its
    pick-and-freeze estimator, over a variance that makes ΣSⱼ exactly 1 for an additive function.
    The rest use A and B. Their y is cut into `bins` equal bins, and e is a row's mean absolute
    offset from its bin's centroid, in bins of 1.5 d rows or more. Variances divide by n.
    """

    def measure(probe: Prober) -> Found:
        d, indices = probe.d, any(name in wanted for name in _INDICES)
        count = probe.afford(points, "rows", each=2 + d * indices, least=16)
        if 2 * count * d > MAX_CELLS:
            raise UndefinedError(
                f"two designs of {count:,} rows and {d:,} inputs are past the limit of "
                f"{MAX_CELLS:,} cells; lower the option points"
            )
        both = sobol_points(count, 2 * d, sample.generator())
        x = np.concatenate([both[:, :d], both[:, d:]])
        y = probe(x)
        works = np.isfinite(y)
        if works.sum() < 16:
            raise UndefinedError("nearly every run failed")
        found = _levels(
            x.T.compress(works, axis=1) * probe.widths[:, None], y[works] - probe.origin, bins
        )
        return {**found, **_indices(probe, x, y)} if indices else found

    return by_running(sample, wanted, measure)


def _indices(probe: Prober, x: Floats, y: Floats) -> Found:
    from landform.ranking.integration import freeze_terms

    (a, b), low, span = np.split(x, 2), np.nanmin(y), np.nanmax(y) - np.nanmin(y)
    if not span:
        return dict.fromkeys(_INDICES, "y is constant")
    series = np.split(y, 2)
    for axis in range(probe.d):
        mixed = a.copy()
        mixed[:, axis] = b[:, axis]
        series.append(probe(mixed))
    values = (np.array(series) - low) / span
    values = values.compress(np.isfinite(values).all(axis=0), axis=1)
    if values.shape[1] < 16:
        return dict.fromkeys(_INDICES, "too many runs failed")
    values -= values[:2].mean()
    # Taking every input from B gives the whole variance, with the same errors as its parts.
    first, total = freeze_terms(values[0], values[1], values[1:]).mean(axis=-1)
    return {
        _INDICES[0]: ratio(first[0] - first[1:].sum(), first[0], "y hardly varies"),
        _INDICES[1]: ratio(total[1:].std(), total[1:].mean(), "y hardly varies"),
    }


def _levels(columns: Floats, y: Floats, bins: int) -> Found:
    (d, n), span, size = columns.shape, np.ptp(y), np.abs(y).max() or 1.0
    bin_of = (np.ceil((y - y.min()) / (span or 1.0) * bins).astype(np.intp) - 1).clip(0)
    counts = np.bincount(bin_of)
    offsets = np.zeros(n)
    for column in columns:
        centroids = np.bincount(bin_of, column) / np.maximum(counts, 1)
        offsets += np.abs(column - centroids[bin_of]) / d
    is_full = counts >= 1.5 * d
    means = np.bincount(bin_of, offsets) / np.maximum(counts, 1) * is_full
    return {
        "fitness_variance": ratio((y / size).var(), (y / size).mean() ** 2, "the mean of y is 0"),
        "state_variance": means[bin_of].var(),
        "fitness_skewness": _skew(y, "y is constant"),
        "state_skewness": _skew(offsets[is_full[bin_of]], "no bin has enough rows"),
    }


def _skew(values: Floats, reason: str) -> float | str:
    if not len(values) or not (span := np.ptp(values)):
        return reason
    return float(1 - 2 * ((values - values.min()) / span).mean())


GROUP = Group(
    "fla_metrics",
    fla_metrics,
    (
        Feature(_INDICES[0], "1 − ΣSⱼ: the share of the variance that takes several inputs."),
        Feature(_INDICES[1], "Coefficient of variation of the Tⱼ; 0 if all inputs matter alike."),
        Feature("fitness_variance", "Variance of y / mean y."),
        Feature("state_variance", "Variance, over rows, of their bin's mean e."),
        Feature("fitness_skewness", "Mean of (midrange − y) / half the range."),
        Feature("state_skewness", "The same for e."),
    ),
    {
        "points": Option(
            8192, "Rows of each design; best a power of 2.", whole_number(16, MAX_ROWS)
        ),
        "bins": Option(20, "Bins of y.", whole_number(1, MAX_ROWS)),
    },
    default=False,
    cost=lambda n, d, points, **_: points * (d + 2),
)
