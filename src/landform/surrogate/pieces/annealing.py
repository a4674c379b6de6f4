"""The compiled fit of given pieces to the runs, while their corners sharpen.

Each piece fᵤ is a Gaussian process with the same kernel K. A mirrored one stands for |fᵤ| + cᵤ,
which is both faces of a slab. To first order the model is Σᵤ sᵤ fᵤ + aᵤ cᵤ, where s and a say which
piece decides a run. So a Gauss-Newton step is one regression with the covariance
(S Sᵀ) ∘ K + A Aᵀ, whatever the number of pieces. Errors follow Student's t, so that the runs of a
piece which is still missing do not bend the others.
"""

import numpy as np

from landform.arrays import Flags, Floats, Indices
from landform.jit import summing_kernel

OFFSET_VARIANCE = 4.0  # Tuned. Of each c.
_FREEDOM = 4.0  # Tuned. Student's ν.
_NEAR_ZERO = 0.3  # Tuned. A run's noise has the variance σ² (this + y²).
_COOLING = 0.55  # Tuned.
_STEPS = 3  # Tuned. At each σ.
_HALVINGS = 5  # Tuned.
_MOST_NOISE = 0.05  # Tuned. Above it, pieces that blur into one would always look best.
_LEAST_NOISE = 1e-4  # Tuned.
_MOST_NOISE_OF_SIGNS = 0.2  # Tuned.
_LEAST_NOISE_OF_SIGNS = 0.02  # Tuned. Signs have no scale, so the pieces would shrink with σ.
_FAR = 1000.0  # Tuned. A sign whose variance is this many times σ² is left out of a step.
_NEGLIGIBLE = -12.0  # The log of a weight.


@summing_kernel
def combine(
    f: Floats, offsets: Floats, groups: Indices, mirrored: Flags, softness: float
) -> tuple[Floats, Floats, Floats]:
    """The soft minimum of the groups' soft maxima, with its derivatives S in f and A in c."""
    (n, pieces), count = f.shape, groups.max() + 1
    values, by_piece, by_offset = np.empty(n), np.empty((n, pieces)), np.empty((n, pieces))
    tops, sums, weights = np.empty(count), np.empty(count), np.empty(count)
    for row in range(n):
        for group in range(count):
            tops[group], sums[group] = -1e300, 0.0
        for u in range(pieces):
            height = abs(f[row, u]) + offsets[u] if mirrored[u] else f[row, u]
            tops[groups[u]] = max(tops[groups[u]], height)
        for u in range(pieces):
            front = (offsets[u] + f[row, u] - tops[groups[u]]) / softness
            back = (offsets[u] - f[row, u] - tops[groups[u]]) / softness
            front = np.exp(front) if front > _NEGLIGIBLE else 0.0
            back = np.exp(back) if mirrored[u] and back > _NEGLIGIBLE else 0.0
            by_piece[row, u], by_offset[row, u] = front - back, front + back
            sums[groups[u]] += front + back
        least, total = 1e300, 0.0
        for group in range(count):
            tops[group] += softness * np.log(sums[group])
            least = min(least, tops[group])
        for group in range(count):
            weights[group] = np.exp(max((least - tops[group]) / softness, -30.0))
            total += weights[group]
        values[row] = least - softness * np.log(total)
        for u in range(pieces):
            share = weights[groups[u]] / total / sums[groups[u]]
            by_piece[row, u] *= share
            by_offset[row, u] *= share * mirrored[u]
    return values, by_piece, by_offset


@summing_kernel
def _errors(values: Floats, y: Floats, exact: Flags, noise: float) -> tuple[Floats, Floats, float]:
    """Each run's error and variance, and their cost.

    A sign is logistic, with Student's tail where it is wrong.
    """
    errors, variances, cost = np.empty(len(y)), np.empty(len(y)), 0.0
    for row in range(len(y)):
        variances[row] = noise**2 * (_NEAR_ZERO + exact[row] * y[row] ** 2)
        errors[row] = y[row] - values[row]
        if not exact[row]:
            # The Gaussian with the same slope and curvature.
            depth = y[row] * values[row] / noise
            if depth > 0:
                odds = np.exp(-min(depth, 30.0))
                errors[row] = y[row] * noise * (1 + odds)
                variances[row] = noise**2 * (1 + odds) ** 2 / odds
                cost += np.log1p(odds)
                continue
            errors[row], variances[row] = y[row] * noise * (2 - depth), 4 * noise**2
            cost += np.log(2) - (_FREEDOM + 1) / 2 * np.log1p(1 / _FREEDOM)
        if errors[row]:
            cost += (_FREEDOM + 1) / 2 * np.log1p(errors[row] ** 2 / variances[row] / _FREEDOM)
    return errors, variances, cost


@summing_kernel
def _solved(factor: Floats, right: Floats) -> Floats:
    """(L Lᵀ)⁻¹ b. Numba has no triangular solver."""
    z = right.copy()
    for row in range(len(z)):
        rest = z[row]
        for column in range(row):
            rest -= factor[row, column] * z[column]
        z[row] = rest / factor[row, row]
    for row in range(len(z) - 1, -1, -1):
        z[row] /= factor[row, row]
        for column in range(row):
            z[column] -= factor[row, column] * z[row]
    return z


@summing_kernel
def regress(
    kernel: Floats,
    y: Floats,
    exact: Flags,
    f: Floats,
    offsets: Floats,
    model: tuple[Floats, Floats, Floats],
    noise: float,
) -> tuple[Indices, Floats, Floats, float]:
    """The regression of one step, about the `model` that `combine` gave: the runs that take part,
    their Cholesky factor and coefficients, and Laplace's price for the freedom that they fix."""
    values, by_piece, by_offset = model
    errors, variances, _ = _errors(values, y, exact, noise)
    rows = np.flatnonzero(exact | (variances < _FAR * noise**2))
    matrix, targets, price = np.zeros((len(rows), len(rows))), np.empty(len(rows)), 0.0
    # A row for each piece, so that the inner loops run along memory.
    slopes, shifts = np.empty((f.shape[1], len(rows))), np.empty((f.shape[1], len(rows)))
    for i, row in enumerate(rows):
        for u in range(f.shape[1]):
            slopes[u, i] = by_piece[row, u]
            shifts[u, i] = by_offset[row, u]
    for i, row in enumerate(rows):
        # One or two pieces decide most runs, so the others are skipped.
        for u in range(f.shape[1]):
            slope = slopes[u, i]
            if slope:
                for j in range(len(rows)):
                    matrix[i, j] += slope * slopes[u, j]
        for j in range(len(rows)):
            matrix[i, j] *= kernel[row, rows[j]]
        for u in range(f.shape[1]):
            shift = OFFSET_VARIANCE * shifts[u, i]
            if shift:
                for j in range(len(rows)):
                    matrix[i, j] += shift * shifts[u, j]
        spread = (_FREEDOM * variances[row] + errors[row] ** 2) / (_FREEDOM + 1)
        matrix[i, i] += spread
        price += np.log((variances[row] if exact[row] else 1.0) / spread) / 2
        targets[i] = errors[row]
        for u in range(f.shape[1]):
            targets[i] += by_piece[row, u] * f[row, u] + by_offset[row, u] * offsets[u]
    factor = np.asarray(np.linalg.cholesky(matrix)) if len(rows) else matrix
    for i in range(len(rows)):
        price += np.log(factor[i, i])
    return rows, factor, _solved(factor, targets), price


@summing_kernel
def anneal(
    kernel: Floats,
    y: Floats,
    exact: Flags,
    f: Floats,
    offsets: Floats,
    groups: Indices,
    mirrored: Flags,
    noise: float,
) -> tuple[float, Floats, Floats, float]:
    """From the pieces' values f, lower the noise σ, which is also the corners' softness, while the
    evidence grows. Returns the best negative log evidence, with its coefficients, offsets and σ."""
    coefficients, cost, price, prior = np.zeros(f.shape), 1e300, 0.0, 1e300
    best, worse = (1e300, coefficients, offsets, noise), 0
    least = _LEAST_NOISE if exact.any() else _LEAST_NOISE_OF_SIGNS
    most = _MOST_NOISE if exact.any() else _MOST_NOISE_OF_SIGNS
    noise = max(noise, 2 * least if exact.any() else most / 2)
    while worse < 2 and noise > least:
        model = combine(f, offsets, groups, mirrored, noise)
        cost = _errors(model[0], y, exact, noise)[2] + prior
        for _ in range(_STEPS):
            rows, _factor, pulls, price = regress(kernel, y, exact, f, offsets, model, noise)
            goal, goal_offsets = np.zeros(f.shape), np.zeros(len(offsets))
            for i, row in enumerate(rows):
                for u in range(len(offsets)):
                    goal[row, u] = model[1][row, u] * pulls[i]
                    goal_offsets[u] += OFFSET_VARIANCE * model[2][row, u] * pulls[i]
            goal_f, before = kernel @ goal, cost
            for halving in range(_HALVINGS):
                if halving:
                    goal, goal_f = (goal + coefficients) / 2, (goal_f + f) / 2
                    goal_offsets = (goal_offsets + offsets) / 2
                model = combine(goal_f, goal_offsets, groups, mirrored, noise)
                prior = ((goal * goal_f).sum() + (goal_offsets**2).sum() / OFFSET_VARIANCE) / 2
                cost = _errors(model[0], y, exact, noise)[2] + prior
                if cost < before + 0.1:
                    break
            coefficients, f, offsets = goal, goal_f, goal_offsets
            if before - cost < 0.5:
                break
        if not exact.all():  # A step changes how much each sign holds.
            price = regress(kernel, y, exact, f, offsets, model, noise)[3]
        worse += noise < most
        if noise < most and cost + price < best[0] - 0.3:
            best, worse = (cost + price, coefficients, offsets, noise), 0
        noise *= _COOLING
    return best
