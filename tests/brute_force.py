"""The features straight from their definitions, with full distance matrices."""

from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist, pdist


def canonical(x, y):
    order = np.lexsort((y, *x.T[::-1]))
    return x[order], y[order]


def distances(x, p=2):
    matrix = cdist(x, x, "euclidean") if p == 2 else cdist(x, x, "minkowski", p=p)
    np.fill_diagonal(matrix, np.inf)
    return matrix


def correlation(a, b):
    return np.corrcoef(a, b)[0, 1] if np.ptp(a) and np.ptp(b) else np.nan


def nbc(x, y, p=2, last=False):
    x, y = (values[::-1] if last else values for values in canonical(x, y))
    matrix = distances(x, p)
    nn = matrix.min(axis=1)
    nb, degree = nn.copy(), np.zeros(len(y))
    for i, row in enumerate(matrix):
        allowed = np.where(y < y[i] if y[i] > y.min() else y == y[i], row, np.inf)
        if np.isfinite(allowed.min()):
            nb[i] = allowed.min()
            degree[allowed.argmin()] += 1
    ratio = nn[nb > 0] / nb[nb > 0]
    return {
        "nbc.nn_nb.sd_ratio": nn.std() / nb.std(),
        "nbc.nn_nb.mean_ratio": nn.mean() / nb.mean(),
        "nbc.nn_nb.cor": correlation(nn, nb),
        "nbc.dist_ratio.coeff_var": ratio.std(ddof=1) / ratio.mean() if ratio.any() else np.nan,
        "nbc.nb_fitness.cor": correlation(degree, y),
    }


def disp(x, y, p=2):
    found, whole = {}, pdist(x, "minkowski", p=p)
    for percent in (2, 5, 10, 25):
        best = pdist(x[y <= np.quantile(y, percent / 100)], "minkowski", p=p)
        for name, statistic in (("mean", np.mean), ("median", np.median)):
            found[f"disp.ratio_{name}_{percent:02}"] = statistic(best) / statistic(whole)
            found[f"disp.diff_{name}_{percent:02}"] = statistic(best) - statistic(whole)
    return found


def fitness_distance(x, y, p=2):
    x, y = canonical(x, y)
    best = np.argsort(y, kind="stable")[: round(0.1 * len(y))]
    f, t = y[best], np.linalg.norm(x[best] - x[best[0]], ord=p, axis=1)
    values = correlation(f, t), np.cov(f, t, ddof=0)[0, 1], t.mean(), t.std(ddof=1)
    names = (
        "fd_correlation",
        "fd_cov",
        "distance_mean",
        "distance_std",
        "fitness_mean",
        "fitness_std",
    )
    found = zip(names, (*values, f.mean(), f.std(ddof=1)), strict=True)
    return {f"fitness_distance.{name}": value for name, value in found}


def ic(x, y, start=None, epsilon=None):
    points, group = np.unique(x, axis=0, return_inverse=True)
    values = np.array(
        [np.mean(y[group == g] - y[group == g][0]) + y[group == g][0] for g in range(len(points))]
    )
    matrix, tour = distances(points), [0 if start is None else group[start]]
    while len(tour) < len(points):
        matrix[:, tour[-1]] = np.inf
        tour.append(matrix[tour[-1]].argmin())
    slopes = np.diff(values[tour]) / np.linalg.norm(np.diff(points[tour], axis=0), axis=1)
    epsilon = np.append(0, 10 ** np.linspace(-5, 15, 1000)) if epsilon is None else epsilon
    entropy, changes = [], []
    for threshold in epsilon:
        symbols = np.where(np.abs(slopes) < threshold, 0, np.sign(slopes)).astype(int)
        counts = np.bincount(3 * symbols[:-1] + symbols[1:] + 4, minlength=9)[[1, 2, 3, 5, 6, 7]]
        shares = np.sort(counts[counts > 0]) / (len(slopes) - 1)
        entropy.append(-(shares * np.log(shares)).sum() / np.log(6))
        changes.append(np.count_nonzero(np.diff(symbols[symbols != 0])) / (len(slopes) - 1))
    entropy, changes = np.array(entropy), np.array(changes)
    return {
        "ic.h_max": entropy.max(),
        "ic.eps_s": np.log10(epsilon[entropy < 0.05].min()),
        "ic.eps_max": np.median(epsilon[entropy == entropy.max()]),
        "ic.eps_ratio": np.log10(epsilon[changes > 0.5 * changes[0]].max()),
        "ic.m0": changes[0],
    }


def adjusted_r2(x, y):
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    products = np.array([a * b for a, b in combinations(z.T, 2)]).reshape(-1, len(y)).T
    models = {
        "lin_simple": [z],
        "lin_w_interact": [z, products],
        "quad_simple": [z, z**2],
        "quad_w_interact": [z, z**2, products],
    }
    found = {}
    for name, columns in models.items():
        basis = np.column_stack([np.ones(len(y)), *columns])
        coefficients, _, rank, _ = np.linalg.lstsq(basis, y, rcond=1e-10)
        residual = ((y - basis @ coefficients) ** 2).sum()
        value = 1 - residual / (len(y) - rank) / y.var(ddof=1) if rank < len(y) else np.nan
        found[f"ela_meta.{name}.adj_r2"] = value
    return found
