"""The Gaussian process of one output, on the likeliest of a few scales (Snelson et al. 2003)."""

from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.surrogate.hyperparameters import Prior, fit_hyperparameters
from landform.surrogate.kernel import Kernel, KernelExpansion
from landform.surrogate.output_warp import OutputWarp
from landform.surrogate.posterior import Posterior, Sites, inverse_cholesky
from landform.surrogate.thinning import farthest_points

_SHIFT_QUANTILES = (0.1, 0.5)  # Tuned.
_WARP_COST = 1.0  # Tuned. What a bent scale must gain in log likelihood.
_LEAST_SHIFT = 1e-25  # Tuned. In ranges of the runs.
_MOST_SHIFT = 1e3  # Tuned. A larger one would round the differences between runs away.
_APART = 0.1  # Tuned. A share of the diagonal.
_FIRST_STEP = 10  # Tuned. Over the number of runs, with which the gradient grows.


class Scale(NamedTuple):
    """From an output's units to a model's: (warp(y) − offset) · factor, which rises with y."""

    warp: OutputWarp
    offset: float
    factor: float

    def __call__(self, y: Floats) -> Floats:
        finite = np.isfinite(y)
        warped = self.warp(np.where(finite, y, self.warp.start))
        return np.where(finite, (warped - self.offset) * self.factor, y)

    def inverse(self, v: Floats) -> Floats:
        return self.warp.inverse(v / self.factor + self.offset)


class OutputModel(NamedTuple):
    posterior: Posterior
    scale: Scale
    values: Floats  # Those of the runs that it was given, on that scale.

    @property
    def kernel(self) -> Kernel:
        return self.posterior.mean.kernel

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation without noise, on the model's scale."""
        means, variances = self.posterior.at(x)
        return means, np.sqrt(variances)

    def expecting(self, x: Floats) -> "OutputModel":
        """As if runs at x had given just what it predicts (Ginsbourger et al. 2010)."""
        if not len(x):
            return self
        kernel, knots, coefficients = self.posterior.mean
        mean = KernelExpansion(kernel, np.r_[knots, x], np.r_[coefficients, np.zeros(len(x))])
        return self._replace(
            posterior=Posterior(mean, inverse_cholesky(kernel.among(mean.knots), 0.0))
        )

    @property
    def _left_out_errors(self) -> Floats:
        sites = Sites(self.posterior.mean.knots, self.values, np.zeros(len(self.values)))
        return self.values - self.posterior.leave_one_out(sites)[0]

    @property
    def unexplained(self) -> float:
        """The usual error of leaving one run out, over the usual spread of the values."""
        spread = np.median(np.abs(self.values - np.median(self.values)))
        return float(np.median(np.abs(self._left_out_errors)) / (spread or np.inf))

    @property
    def unexplained_afar(self) -> float:
        """The same in mean squares, for runs that lie far apart, since a crowd predicts itself."""
        knots = self.posterior.mean.knots
        rows = farthest_points(knots, len(knots), _APART * np.sqrt(knots.shape[1]))
        error = np.sqrt(np.mean(self._left_out_errors[rows] ** 2))
        return float(error / (self.values[rows].std() or np.inf))


class Scales:
    """The candidate scales for some values, in which high is bad.

    They are the values as they are; roots, logarithms and squares of the excess over the least, for
    steep walls and cones; and the logarithm of values of one sign, in which products become sums.
    """

    def __init__(self, y: Floats, limits: Floats) -> None:
        # No scale may end before a limit, or it would rule out that the limit is ever met.
        low, high = min(y.min(), *limits[np.isfinite(limits)], np.inf), y.max()
        if y.min() == high:
            y = y + np.r_[max(abs(high), 1e-100) * 1e-6, np.zeros(len(y) - 1)]
            high = y.max()
        straight = OutputWarp(float(low), float(high))
        shares = straight.shares(y)
        near, far = np.quantile(shares[shares > 0], _SHIFT_QUANTILES).clip(min=_LEAST_SHIFT)
        bends = (0.5, near), (0.0, far), (0.0, near), (2.0, near), (2.0, far)
        self._warps = [straight, *(straight._replace(power=p, shift=s) for p, s in bends)]
        top = max(high, *limits[np.isfinite(limits)], -np.inf)
        if low > 0 or top < 0:
            natural = straight if low > 0 else OutputWarp(float(top), float(low))
            shift = float(-natural.shares(np.zeros(1))[0])
            if _LEAST_SHIFT < shift < _MOST_SHIFT:
                self._warps.append(natural._replace(power=0.0, shift=shift))
        self._signs = np.array([1.0 if w.end > w.start else -1.0 for w in self._warps])
        values = self._signs[:, None] * [warp(y) for warp in self._warps]
        self._offsets = values.min(axis=1)
        self._values = values - self._offsets[:, None]
        self._log_slopes = np.array([_log_slope(warp, y) for warp in self._warps])
        self._log_slopes[0] += _WARP_COST
        self._log_slopes -= self._log_slopes[0]

    def best(self, root: Floats) -> tuple[float, Scale, Floats]:
        """The likeliest under the covariance that has this inverse Cholesky factor: its cost, the
        scale, and the values on it."""
        variances = np.mean(np.square(self._values @ root.T), axis=1) + 1e-300
        costs = len(root) / 2 * np.log(variances) - self._log_slopes
        at = int(costs.argmin())
        sign, factor = self._signs[at], variances[at] ** -0.5
        scale = Scale(self._warps[at], sign * self._offsets[at], sign * factor)
        return float(costs[at]), scale, self._values[at] * factor

    def neg_log_likelihood(self, covariance: Floats) -> tuple[float, Floats, Floats]:
        root = inverse_cholesky(covariance, 0.0)
        cost, _, values = self.best(root)
        return cost - np.log(root.diagonal()).sum(), root, root.T @ (root @ values)


def _log_slope(warp: OutputWarp, y: Floats) -> float:
    """Of the warp, summed over the values."""
    bases = warp.shares(y) + warp.shift
    return float(
        (warp.power - 1) * np.log(bases).sum() - len(y) * np.log(abs(warp.end / 2 - warp.start / 2))
    )


def fit_kernel(
    start: Kernel, prior: Prior, x: Floats, scales: Scales, steps: int, reach: float
) -> Kernel:
    first_step = min(1.0, _FIRST_STEP / len(x))
    return fit_hyperparameters(
        start, prior, x, scales.neg_log_likelihood, steps=steps, reach=reach, first_step=first_step
    )[0]


def condition(kernel: Kernel, x: Floats, scales: Scales) -> OutputModel:
    root = inverse_cholesky(kernel.among(x), 0.0)
    _, scale, values = scales.best(root)
    mean = KernelExpansion(kernel, x, root.T @ (root @ values))
    return OutputModel(Posterior(mean, root), scale, values)
