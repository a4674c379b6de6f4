"""The two standard active learners that landform is measured against, on the unit cube.

Each takes a function from points to margins, and yields its predictor at every checkpoint.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.stats import qmc

SVM_SETTINGS = ((2, 1e8), (8, 1e6), (40, 1e4))  # Gamma times d, and C.


def svm_learner(run, d, checkpoints, seed, setting):
    """Labels only: a squared-hinge RBF SVM. Each batch is a tenth of the runs so far, spread among
    the candidates nearest its surface; 15% of it is Sobol's."""
    generator, gamma = np.random.default_rng(seed), setting[0] / d
    design = iter(qmc.Sobol(d, rng=generator).random(4096))
    x, sides, support, decide = np.empty((0, d)), np.empty(0), np.empty(0, bool), None
    for checkpoint in checkpoints:
        while len(x) < checkpoint:
            size = min(max(len(x) // 10, 4), checkpoint - len(x))
            guided = generator.binomial(size, 0.85) if decide else 0
            new = [next(design) for _ in range(size - guided)]
            if guided:
                hits = generator.choice(x[sides < 0], 1500)
                steps = generator.normal(size=hits.shape) * 10 ** generator.uniform(
                    -2, -0.6, (1500, 1)
                )
                pool = np.r_[generator.random((2500, d)), (hits + steps).clip(0, 1)]
                pool = pool[np.argsort(np.abs(decide(pool)))[: max(5 * guided, 50)]]
                gaps = cdist(pool, x).min(axis=1)
                for _ in range(guided):
                    new.append(pool[gaps.argmax()])
                    gaps = np.minimum(gaps, np.linalg.norm(pool - new[-1], axis=1))
            x, sides = np.r_[x, new], np.r_[sides, np.where(run(np.array(new)) <= 0, -1, 1)]
            support = np.r_[support, np.ones(size, bool)]
            if sides.min() < sides.max():
                decide, support = _fit_svm(x, sides, support, gamma, setting[1])
        yield lambda points, decide=decide: decide(points) <= 0 if decide else points[:, 0] < 0


def _fit_svm(x, sides, support, gamma, cost):
    """Newton's method in the primal, with a line search (Chapelle 2007), to convergence."""
    kernel, weights = np.exp(-gamma * cdist(x, x, "sqeuclidean")) + 1, np.zeros(len(x))
    values, shares = np.zeros(len(x)), 0.7 ** np.arange(50)[:, None]
    for turn in range(300):
        goal = np.zeros(len(x))
        matrix = kernel[np.ix_(support, support)] + np.eye(support.sum()) / (2 * cost)
        goal[support] = np.linalg.solve(matrix, sides[support])
        tried = weights + shares * (goal - weights)
        outputs = values + shares * (kernel @ goal - values)
        losses = (tried * outputs).sum(axis=1) / 2
        losses += cost * (np.maximum(1 - sides * outputs, 0) ** 2).sum(axis=1)
        best = losses.argmin() if turn else 0
        weights, values, before = tried[best], outputs[best], support
        support = sides * values < 1
        if best == 0 and np.array_equal(support, before):
            break
    knots, weights = x[weights != 0], weights[weights != 0]
    return lambda at: (np.exp(-gamma * cdist(at, knots, "sqeuclidean")) + 1) @ weights, support


def gp_straddle(run, d, checkpoints, seed):
    """Margins: a Matérn 5/2 process with a length for each input, which runs where
    1.96 sd − |mean| is greatest (Bryan et al. 2005)."""
    generator = np.random.default_rng(seed)
    x = qmc.Sobol(d, rng=generator).random(32)[: max(d + 2, 8)]
    y, fitted_at = run(x), 0
    logs = first = np.r_[np.full(d, -0.5), -8.0]  # The lengths, and the noise.
    for checkpoint in checkpoints:
        while True:
            if len(x) >= 1.08 * fitted_at:
                starts, fitted_at = [logs, first][: 1 + (len(x) < 150)], len(x)
                logs = min((_fit_gp(x, y, start) for start in starts), key=lambda fit: fit.fun).x
            predict = _condition(x, y, logs)
            if len(x) >= checkpoint:
                break
            near = generator.choice(x[np.argsort(np.abs(y))[: len(x) // 2]], 500)
            near += generator.normal(size=near.shape) * np.minimum(np.exp(logs[:d]), 1) / 5
            pool = np.r_[generator.random((1000, d)), near.clip(0, 1)]
            means, spreads = predict(pool)
            new = pool[[(1.96 * spreads - np.abs(means)).argmax()]]
            x, y = np.r_[x, new], np.r_[y, run(new)]
        yield lambda points, predict=predict: predict(points)[0] <= 0


def _matern(a, b, logs):
    r = np.sqrt(5) * cdist(a / np.exp(logs[:-1]), b / np.exp(logs[:-1]))
    decay = np.exp(-r)
    return (1 + r + r * r / 3) * decay, (1 + r) * decay * 5 / 3


def _fit_gp(x, y, start):
    def cost(logs):
        covariance, falloff = _matern(x, x, logs)
        factor = cho_factor(covariance + np.exp(logs[-1]) * np.eye(len(x)))
        inverse = cho_solve(factor, np.eye(len(x)))
        pull = inverse @ (y - y.mean())
        scale = pull @ (y - y.mean()) / len(x)
        factors, z = inverse - np.outer(pull, pull) / scale, x / np.exp(logs[:-1])
        weighted = factors * falloff
        slopes = weighted.sum(axis=1) @ z**2 - (z * (weighted @ z)).sum(axis=0)
        value = len(x) / 2 * np.log(scale) + np.log(factor[0].diagonal()).sum()
        return value, np.r_[slopes, factors.trace() * np.exp(logs[-1]) / 2]

    bounds = [(-5, 4)] * x.shape[1] + [(-18, 0)]
    return minimize(cost, start, jac=True, bounds=bounds, options={"maxiter": 20})


def _condition(x, y, logs):
    factor = np.linalg.cholesky(_matern(x, x, logs)[0] + np.exp(logs[-1]) * np.eye(len(x)))
    whitened = solve_triangular(factor, y - y.mean(), lower=True)

    def predict(points):
        explained = solve_triangular(factor, _matern(x, points, logs)[0], lower=True)
        variances = (1 - (explained**2).sum(axis=0)).clip(0) * (whitened**2).mean()
        return y.mean() + whitened @ explained, np.sqrt(variances)

    return predict
