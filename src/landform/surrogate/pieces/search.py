"""The search for the pieces: a few guesses compete, each changed one small move at a time."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from landform.arrays import Flags, Floats
from landform.surrogate.kernel import Kernel
from landform.surrogate.pieces.annealing import OFFSET_VARIANCE, anneal, regress
from landform.surrogate.pieces.model import Piecewise, PiecewisePosterior
from landform.surrogate.pieces.moves import KINDS, Guess, Sample, changed, first_guess
from landform.surrogate.thinning import thinned

_PRICE_PER_PIECE = 3.0  # Tuned. In log evidence.
_PRICE_OF_WRONG_SIDE = 25.0  # Tuned. A map cannot write such a run off as an outlier.
_MOST_PIECES = 24  # Tuned.
_POPULATION = 12  # Tuned.
_MEAN_RANK = 3.0  # Tuned. Of the guess that is changed next.
_OPENING = 30  # Tuned. Guesses that are made afresh.
_FRESH_SHARE = 0.2  # Tuned. Of the later ones.
_SETTLED = 40  # Tuned. Tries without a gain, once every run is fitted.
_EXACT = 2e-3  # Tuned.
_WORK = 1.2e7  # Tuned. Tries times the square of the runs.
_TRIES = (200, 800)  # Tuned.
_WORK_PER_SIGN = 100  # Tuned. Only the signs near the boundary take part in a step.
_HOPELESS = 1.0  # Tuned. Behind by so much for each number.
_MOST_NUMBERS = 200  # Tuned. That the search looks at.
_MOST_SIGNS = 400  # Tuned.


class Fit(NamedTuple):
    """`cost` is the negative log evidence, and `held_out` each run's value given the others."""

    posterior: PiecewisePosterior
    cost: float
    held_out: Floats
    scale: float  # Of y, over the function.


class _Tried(NamedTuple):
    cost: float
    guess: Guess
    coefficients: Floats


def fit_pieces(
    x: Floats,
    y: Floats,
    exact: Flags,
    guide: Floats,
    *,
    last: Fit | None = None,
    effort: float = 1.0,
    to_beat: float = np.inf,
) -> Fit:
    """Fit y, in the unit cube, as a minimum of maxima of smooth pieces, or as its opposite.

    Where y is not `exact` only its side counts, and `guide`, a smooth model's value on any scale,
    helps to guess. The number of pieces, their groups and how far they bend are chosen by Laplace's
    evidence (MacKay 1992). The search goes on from the `last` fit, makes the share `effort` of its
    usual tries, and gives up early if it stays far from the cost `to_beat`.

    >>> x = np.random.default_rng(0).random((30, 2))
    >>> y = np.abs(x - 0.5).max(axis=1) - 0.25
    >>> square = fit_pieces(x, y, np.ones(30, bool), y).posterior.mean
    >>> (square(np.array([[0.74, 0.74], [0.76, 0.5]])) <= 0).tolist()
    [True, False]
    """
    scale = float(np.hypot.reduce(y[exact]) / np.sqrt(exact.sum())) if exact.any() else 1.0
    y, in_units = (
        np.where(y <= 0, -1.0, 1.0) * ~exact + y * exact / scale,
        exact.sum() * np.log(scale),
    )
    sample = Sample(x, y, exact, np.where(exact, y, y * np.abs(guide) / (guide.std() + 1e-300)))
    covariances = [_kernel(x, kind).between(x, x) for kind in range(len(KINDS))]
    rows = thinned(np.arange(len(x)), x, _MOST_NUMBERS if exact.any() else _MOST_SIGNS)
    work = len(rows) * (len(rows) if exact.any() else _WORK_PER_SIGN)
    best = _search(
        Sample(x[rows], y[rows], exact[rows], sample.guide[rows]),
        [np.ascontiguousarray(each[np.ix_(rows, rows)]) for each in covariances],
        last and _resumed(last, x[rows], scale),
        int(effort * np.clip(_WORK / work, *_TRIES)) + 1,
        (to_beat - in_units) * len(rows) / len(x),
    )
    if len(rows) < len(x):
        guess = best.guess._replace(f=covariances[best.guess.kind][:, rows] @ best.coefficients)
        best = _fitted(guess._replace(noise=max(4 * guess.noise, 0.01)), sample, covariances)
    posterior, held_out = _posterior(best, sample, covariances[best.guess.kind])
    return Fit(posterior, best.cost + in_units, held_out * scale, scale)


def _kernel(x: Floats, kind: int) -> Kernel:
    return Kernel(np.full(x.shape[1], 0.5), np.eye(x.shape[1]), KINDS[kind])


def _resumed(last: Fit, x: Floats, scale: float) -> Guess:
    function, ratio = last.posterior.mean, last.scale / scale
    layout = np.array(function.groups, np.intp), np.array(function.mirrored)
    kind = KINDS.index(function.kernel.weights._replace(noise=0.0))
    f, offsets = ratio * function.pieces(x), ratio * function.offsets
    return Guess(function.sign, f, offsets, *layout, kind, max(2 * function.softness, 0.02))


def _posterior(
    best: _Tried, sample: Sample, covariance: Floats
) -> tuple[PiecewisePosterior, Floats]:
    """With each run's value given the others."""
    (_, guess, coefficients), (x, y, exact, _) = best, sample
    model, kernel = guess.model(), _kernel(x, guess.kind)
    rows, factor, pulls, _ = regress(
        covariance, guess.sign * y, exact, guess.f, guess.offsets, model, guess.noise
    )
    root, held_out = solve_triangular(factor, np.eye(len(rows)), lower=True), guess.sign * model[0]
    shifts = guess.sign * pulls / np.square(root).sum(axis=0)
    held_out[rows] = np.where(exact, y, held_out)[rows] - shifts

    if kernel.weights.smooth:
        used = np.abs(coefficients).any(axis=1)
        knots, coefficients = x[used], coefficients[used]
    else:  # A plane is fixed by d + 1 points, which are quicker to evaluate.
        knots = np.r_[np.zeros((1, x.shape[1])), np.eye(x.shape[1])]
        values = kernel.between(knots, x) @ coefficients
        coefficients = np.asarray(np.linalg.solve(kernel.between(knots, knots), values))
    slopes = np.linalg.lstsq(x - x.mean(axis=0), guess.f - guess.f.mean(axis=0))[0]
    function = Piecewise(
        kernel._replace(weights=kernel.weights._replace(noise=guess.noise**2 / 10)),
        knots,
        coefficients,
        guess.offsets,
        tuple(guess.groups.tolist()),
        tuple(guess.mirrored.tolist()),
        guess.noise,
        guess.sign,
        np.linalg.cholesky(slopes @ slopes.T / 4 + np.eye(len(slopes))),
    )
    return PiecewisePosterior(function, x[rows], root, OFFSET_VARIANCE), held_out


def _search(
    sample: Sample, covariances: list[Floats], start: Guess | None, tries: int, to_beat: float
) -> _Tried:
    generator, last_gain = np.random.default_rng(len(sample.x)), 0
    population = [_fitted(start or first_guess(sample, generator), sample, covariances)]
    for turn in range(tries):
        best = population[0].cost
        if (turn < _OPENING and not start) or generator.random() < _FRESH_SHARE:
            guess = first_guess(sample, generator)
        else:
            parent = population[int(generator.exponential(_MEAN_RANK)) % len(population)]
            guess = changed(parent.guess, sample, generator)
        if len(guess.groups) <= _MOST_PIECES:
            population.append(_fitted(guess, sample, covariances))
        # One of each size, since a few pieces would crowd out the many that they must grow into.
        worst_first = sorted(population, key=lambda each: -each.cost)
        by_size = {(each.guess.sign, len(each.guess.groups)): each for each in worst_first}
        population = sorted(by_size.values(), key=lambda each: each.cost)[:_POPULATION]
        if population[0].cost < best - 1:
            last_gain = turn
        if turn == last_gain + _SETTLED and _fits_all(population[0].guess, sample):
            break
        is_behind = population[0].cost > to_beat + _HOPELESS * sample.exact.sum()
        if is_behind and turn > max(last_gain + tries // 4, tries // 3):
            break
    return population[0]


def _fitted(guess: Guess, sample: Sample, covariances: list[Floats]) -> _Tried:
    covariance = covariances[guess.kind]
    cost, coefficients, offsets, noise = anneal(
        covariance,
        guess.sign * sample.y,
        sample.exact,
        guess.f,
        guess.offsets,
        guess.groups,
        guess.mirrored,
        guess.noise,
    )
    guess = guess._replace(f=covariance @ coefficients, offsets=offsets, noise=noise)
    wrong = (guess.sign * np.sign(sample.y) * guess.model()[0] < -3 * noise).sum()
    cost += _PRICE_PER_PIECE * len(offsets) + _PRICE_OF_WRONG_SIDE * wrong * sample.exact.any()
    return _Tried(cost, guess, coefficients)


def _fits_all(guess: Guess, sample: Sample) -> bool:
    errors = (guess.sign * guess.model()[0] - sample.y)[sample.exact]
    return bool(len(errors) and not KINDS[guess.kind].smooth and np.abs(errors).max() < _EXACT)
