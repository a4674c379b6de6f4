"""The Gaussian process as a form of a model: its posterior, from fields that can be saved."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from landform.arrays import Floats
from landform.surrogate.kernel import Kernel, KernelExpansion
from landform.surrogate.main_effects import MainEffects
from landform.surrogate.posterior import Posterior, Sites, cavities, inverse_cholesky

_MOST_ROUNDING = 1e-10  # Tuned.
"""The noise that rounding may leave in a prediction, over the spread of the values. A difference
over the usual step of 1e-8 then has a slope that is right to about 1%."""
_NOISE_STEP = 3.0  # Tuned.


@dataclass(frozen=True, eq=False)
class Kriging:
    """`offset` plus a process with `variance` times the kernel; runs at one point differ by
    `scatter`, a further variance."""

    mean: KernelExpansion
    offset: float
    variance: float
    scatter: float = 0.0
    kind: Literal["Gaussian process"] = "Gaussian process"

    @property
    def used_columns(self) -> list[int]:
        return list(range(self.mean.knots.shape[1]))

    def predict(self, x: Floats) -> Floats:
        level, plane, quadric = self.polynomial
        kernel, knots, coefficients = self.mean
        z = kernel.whiten(x)
        rest = self._joint(x) + kernel.effects.sums(x, knots, coefficients)
        return np.asarray(level + ((plane + z @ quadric) * z).sum(axis=1) + rest)

    def spread(self, x: Floats) -> Floats:
        variances = self._posterior.at(x)[1] + self.mean.kernel.noise
        return np.sqrt(self.variance * variances + self.scatter)

    @cached_property
    def polynomial(self) -> tuple[float, Floats, Floats]:
        """The mean's level, plane and quadric, in the kernel's whitened coordinates.

        They are summed once, since large terms cancel and each new sum would add rounding noise.
        """
        kernel, knots, coefficients = self.mean
        w, z = kernel.weights, kernel.whiten(knots)
        moments = z.T * coefficients @ z
        quadric = w.quadric * moments + w.bowl * moments.trace() * np.eye(len(moments))
        return self.offset + w.level * coefficients.sum(), w.plane * coefficients @ z, quadric

    @cached_property
    def _joint(self) -> KernelExpansion:
        """The terms that are neither polynomials nor main effects."""
        kernel = _stationary(self.mean.kernel)._replace(effects=MainEffects())
        return self.mean._replace(kernel=kernel)

    @cached_property
    def _posterior(self) -> Posterior:
        kernel, knots, _ = self.mean
        return Posterior(self.mean, inverse_cholesky(kernel.among(knots), 0.0))


def condition(kernel: Kernel, x: Floats, values: Floats) -> tuple[Kriging, Floats]:
    """The posterior at distinct points, and each one's value as the others predict it."""
    offset, covariance = float(values.mean()), kernel.between(x, x)
    sites = Sites(x, values - offset, np.zeros(len(x)))
    size = np.finfo(float).eps * _stationary(kernel).variance(x[:1])[0]
    allowed = _MOST_ROUNDING * np.sqrt(np.mean(sites.means**2))
    while True:
        root = inverse_cholesky(covariance, kernel.noise)
        whitened = root @ sites.means
        coefficients = root.T @ whitened
        rounding = size * np.linalg.norm(coefficients)
        if not rounding > allowed:
            break
        # More noise makes the coefficients smaller, at best in proportion.
        noise = max(rounding / allowed, _NOISE_STEP) * max(kernel.noise, size)
        kernel = kernel._replace(weights=kernel.weights._replace(noise=float(noise)))
    mean = KernelExpansion(kernel, x, coefficients)
    left_out = offset + cavities(root, coefficients, sites)[0]
    return Kriging(mean, offset, float(np.mean(whitened**2))), left_out


def _stationary(kernel: Kernel) -> Kernel:
    return kernel._replace(weights=kernel.weights._replace(level=0, plane=0, quadric=0, bowl=0))
