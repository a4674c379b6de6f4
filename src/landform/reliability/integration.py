"""The probability that models fail, with what they and the integration leave uncertain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtr

from landform.arrays import Floats
from landform.reliability.importance_sampling import Mixture, resample, subset_simulation
from landform.reliability.margins import Member, Model
from landform.reliability.normal_space import NormalSpace

_PILOT = 2048  # Tuned. Points, to fit the mixture a second time.
_FEWEST_POINTS = 3072  # Tuned.
_MOST_CELLS = 2**21  # Tuned. Points times inputs.
_FITTED = 600  # Tuned. Points that a mixture is fitted to.
_UNCERTAIN_POINTS = 256  # Tuned. Points on which paths are drawn.
_PATHS = 1000  # Tuned.
_OPTIMISM = 2.0  # Tuned. In standard deviations: what may fail.
_SURE = 1e-3  # Tuned. A smaller chance of the other side counts as none.
_LEAST_NOISE = 0.01  # Tuned. Less noise than this share of the variance is not worth drawing.
_LEAST_ERROR = 3e-3  # Tuned. The standard error that the integration aims for.
_LARGEST_ERROR = 0.02  # Tuned.
_ALLOWED_ERROR = 0.01  # Of the share that constraints allow, which rests on 10,000 points.
_Z = 1.959964  # Of a 95% interval.


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def width(self) -> float:
        """How far the farther end is from the value, as a share of that."""
        if not self.value:
            return np.inf
        return max(self.high - self.value, self.value - self.low) / self.value


class Sample(NamedTuple):
    """Points with their probabilities, and the chance that each model fails at each."""

    u: Floats
    weights: Floats
    chances: Floats  # (model, point)

    @property
    def chance(self) -> Floats:
        """That any model fails."""
        return np.asarray(1 - (1 - self.chances).prod(axis=0))

    @property
    def failing(self) -> Floats:
        return self.weights * (self.chance > 0.5)

    @property
    def uncertainty(self) -> Floats:
        chance = self.chance
        return np.asarray(self.weights * np.sqrt((chance * (1 - chance) - _SURE).clip(0)))

    @property
    def error(self) -> float:
        """The standard error of the failing mass, as a share of it."""
        masses = self.failing
        return float(masses.std() / masses.mean() / np.sqrt(len(masses))) if masses.any() else 0.0


class Integral(NamedTuple):
    estimate: Estimate
    model_width: float  # That of the interval without the integration's error.
    sample: Sample
    uncertain: Sample  # Few points that stand for all whose side is uncertain.


def chances_of(models: Sequence[Model], views: Floats) -> Floats:
    """That each model fails at each point."""
    chances = np.zeros((len(models), views.shape[1]))
    for chance, model in zip(chances, models, strict=True):
        for member in model:
            means, spreads = member.at(views)
            chance += member.weight * ndtr(-means / spreads)
    return chances.clip(0, 1)


def integrate(
    models: Sequence[Model],
    normal: NormalSpace,
    tolerance: float | None,
    generator: np.random.Generator,
) -> Integral:
    """The probability that any of the models fails.

    Each path of the Gaussian processes has a probability of its own, and the interval holds 95% of
    those. The integration's error is added, and with a `tolerance`, so many points are drawn that
    it is a small part of that.
    """

    def draw(mixture: Mixture, count: int) -> Sample:
        u, ratios = mixture.draw(count, generator)
        weights = ratios * normal.allows(u) / (count * normal.cube.allowed_share)
        sample = Sample(u, weights, chances_of(models, normal.views(u)))
        # Where most cases fail, the weights' known sum removes most of the error.
        return (
            sample._replace(weights=weights / weights.sum())
            if sample.failing.sum() > 0.5
            else sample
        )

    def score(u: Floats) -> Floats:
        views = normal.views(u)
        found = [model[0].at(views) for model in models if model]
        lowest = np.min([means - _OPTIMISM * spreads for means, spreads in found], axis=0)
        return np.where(normal.allows(u), lowest, np.inf)

    mixture = Mixture.around(subset_simulation(score, normal.d, generator))
    pilot = draw(mixture, _PILOT)
    rows = [
        resample(masses, _FITTED // 2, generator) for masses in (pilot.failing, pilot.uncertainty)
    ]
    if len(fitted := pilot.u[np.concatenate(rows)]):
        mixture = Mixture.around(fitted)
    found = _with_paths(models, normal, draw(mixture, _FEWEST_POINTS), generator)
    if tolerance is None:
        return found
    wanted = max(tolerance / 8, min(found.model_width / 12, _LARGEST_ERROR), _LEAST_ERROR)
    count = _FEWEST_POINTS * (found.sample.error / wanted) ** 2
    if count > 1.5 * _FEWEST_POINTS:
        larger = draw(mixture, int(min(count, _MOST_CELLS / max(normal.cube.d, 8))))
        return _with_paths(models, normal, larger, generator)
    return found


def _with_paths(
    models: Sequence[Model], normal: NormalSpace, sample: Sample, generator: np.random.Generator
) -> Integral:
    uncertainty = sample.uncertainty
    rows, counts = np.unique(
        resample(uncertainty, _UNCERTAIN_POINTS, generator), return_counts=True
    )
    weights = (
        sample.weights[rows] * counts * uncertainty.sum() / (_UNCERTAIN_POINTS * uncertainty[rows])
    )
    uncertain = Sample(sample.u[rows], weights, sample.chances[:, rows])
    totals = np.full(_PATHS, sample.failing.sum())
    if len(rows):
        views, fails = normal.views(uncertain.u), np.zeros((_PATHS, len(rows)), bool)
        for model in filter(None, models):
            sizes = generator.multinomial(_PATHS, [member.weight for member in model])
            paths = [_paths(*each, views, generator) for each in zip(model, sizes, strict=True)]
            fails |= generator.permutation(np.concatenate(paths) <= 0)
        totals += fails @ weights - uncertain.failing.sum()
    error = np.hypot(sample.error, _ALLOWED_ERROR * bool(normal.space.require))
    low, value, high = np.quantile(totals.clip(0), [0.025, 0.5, 0.975])
    value = value or sample.failing.sum()
    model_width = Estimate(value, low, high).width
    margin = _Z * error * value
    low = value - np.hypot(value - low, margin)
    high = value + np.hypot(max(high - value, 0), margin)
    return Integral(
        Estimate(*np.clip([value, low, high], 0, 1).tolist()), model_width, sample, uncertain
    )


def covariance_of(member: Member, views: Floats) -> Floats:
    """Of the noiseless margin at some points, kept positive where rounding would swamp it."""
    process, x = member.process, member.columns(views)
    covariance = process.posterior.covariance(x)
    np.fill_diagonal(covariance, process.posterior.at(x)[1])
    return member.inflation**2 * covariance


def _paths(member: Member, count: int, views: Floats, generator: np.random.Generator) -> Floats:
    """Student's t, since the scale of a process is estimated from the same few runs."""
    covariance = covariance_of(member, views)
    factor, order, rank, _ = lapack.dpstrf(covariance, lower=True)
    factor = np.tril(factor)[np.argsort(order), :rank].astype(np.float32)
    deviations = generator.standard_normal((count, rank), np.float32) @ factor.T
    if np.isfinite(member.freedom):
        deviations /= np.sqrt(generator.chisquare(member.freedom, (count, 1)) / member.freedom)
    if member.process.kernel.noise > _LEAST_NOISE * np.median(covariance.diagonal()):
        deviations += member.process.kernel.noise**0.5 * generator.normal(size=deviations.shape)
    return np.asarray(member.mean(views) + deviations)
