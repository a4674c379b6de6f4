"""The analysis of variance of a designed experiment, whose runs are too few to hold any out."""

from itertools import combinations

import numpy as np
from scipy.special import stdtrit

from landform.arrays import Flags, Floats, Indices
from landform.ranking.sobol import Estimate, standardised

METHOD = "analysis of variance"
FALSE_ALARMS = 0.05  # By convention. The share of pure noise that is ranked.

_MOST_LEVELS = 5  # Those of a central composite design.
_DRAWS = 4000  # Tuned. Of pure noise, for the test.
_ALIASED = 1e-6  # Rounding, for columns of length 1.
_LEAST_OWN = 0.5  # Tuned. The share of an interaction that main effects must leave to it.
_LEAST_FREEDOM = 2  # Tuned. With fewer degrees of freedom, the small effects stand for the error.
_MOST_PAIRED = 30  # Tuned. With more inputs, no design of this size separates interactions.
_SAMPLED = 0.8  # Tuned. For the error in the spread of inputs that were sampled, not set.
_COVERAGE = 0.95  # By convention.


def has_few_levels(x: Floats, is_choice: Flags) -> bool:
    return all(len(np.unique(column)) <= _MOST_LEVELS for column in x.T[~is_choice])


def analyse(x: Floats, is_choice: Flags, raw: Floats) -> tuple[Estimate, float] | None:
    """Each input's sum of squares over the whole one, and the p-value that all is noise.

    The columns of x vary. None if they have more effects than the runs can tell apart.
    """
    distinct, points = np.unique(x, axis=0, return_inverse=True)
    y, points, is_sampled = standardised(raw)[0], points.ravel(), not has_few_levels(x, is_choice)
    if is_sampled:  # Its repeats say nothing of how well a few terms follow the function.
        x, y, points = distinct, _means(y, points), np.arange(len(distinct))
    y, (n, d) = standardised(y)[0] / len(y) ** 0.5, x.shape
    blocks = _main_effects(x, is_choice, points.max() + 1)
    owners = np.repeat(np.arange(d), [block.shape[1] for block in blocks])
    if len(owners) > points.max():
        return None
    left, lengths, right = np.linalg.svd(np.hstack(blocks), full_matrices=False)
    kept = lengths > _ALIASED
    spanned = left[:, kept]
    # The nearest orthogonal contrasts are tested, and those of least squares give the shares.
    mains, solver = spanned @ right[kept], spanned / lengths[kept] @ right[kept]
    pairs, joint = _interactions(blocks, spanned)
    squares, joint_squares = (y @ mains) ** 2, (y @ joint) ** 2

    freedom = n - 1 - spanned.shape[1]
    noise, noise_freedom = _error(squares, joint_squares, freedom)
    level = 1 - (1 - _COVERAGE) / 2 / max(len(pairs), 1)
    is_clear = joint_squares > stdtrit(noise_freedom, level) ** 2 * noise
    unexplained = max(1 - squares.sum() - joint_squares[is_clear].sum(), 0.0)
    freedom -= int(is_clear.sum())
    if freedom >= _LEAST_FREEDOM:
        noise, noise_freedom = unexplained / freedom, freedom

    alone = np.bincount(owners, (y @ solver) ** 2)
    scale = squares.sum() / (alone.sum() or 1.0)  # It is 1 in a balanced design.
    alone, terms = scale * alone, scale * np.bincount(owners, np.square(solver).sum(axis=0))
    together = np.bincount(pairs[is_clear].ravel(), joint_squares[is_clear].repeat(2), d)
    parts = np.array([alone, alone + together])
    # A share is the squared sine of an angle, which an effect's error turns by about as much.
    half = stdtrit(noise_freedom, (1 + _COVERAGE) / 2) * (noise * terms) ** 0.5
    angles = np.arcsin(np.sqrt(parts.clip(0, 1)))
    if is_sampled:
        half = half + _SAMPLED * np.sin(2 * angles) / n**0.5
    low, high = (np.sin((angles + sign * half).clip(0, np.pi / 2)) ** 2 for sign in (-1, 1))
    high[1] += _lack_of_fit(y, points, unexplained)
    value = (parts - noise * terms).clip(low, high)
    quality = 1 - (n - 1) * noise * (2 - freedom / n)  # By Akaike's final prediction error.
    estimate = Estimate(value, low, high.clip(max=1), quality, METHOD)
    return estimate, _chance(y, mains, joint)


def _main_effects(x: Floats, is_choice: Flags, points: int) -> list[Floats]:
    """Orthonormal contrasts: a choice's options, or a line and, given room, its bends."""
    levels = [np.unique(column) for column in x.T]
    full = sum(len(each) - 1 for each in levels) < points
    degree = _MOST_LEVELS if full else 2 if 3 * len(levels) < points else 1
    blocks = []
    for column, own, choice in zip(x.T, levels, is_choice, strict=True):
        if choice:
            basis = np.c_[np.ones(len(x)), column[:, None] == own[1:]]
        else:
            most = min(degree if len(own) < _MOST_LEVELS else min(degree, 2), len(own) - 1)
            basis = np.vander(standardised(column)[0], most + 1, increasing=True)
        blocks.append(np.linalg.qr(basis)[0][:, 1:])
    return blocks


def _interactions(blocks: list[Floats], mains: Floats) -> tuple[Indices, Floats]:
    """The interactions that the design separates from all else: pairs of inputs, and columns."""
    n = len(mains)
    pairs: list[tuple[int, int]] = []
    columns: list[Floats] = []
    for i, j in combinations(range(len(blocks) if len(blocks) <= _MOST_PAIRED else 0), 2):
        products = (blocks[i][:, :, None] * blocks[j][:, None, :]).reshape(n, -1)
        products = products / np.linalg.norm(products, axis=0).clip(min=_ALIASED)
        products -= products.mean(axis=0) + mains @ (mains.T @ products)
        basis, lengths, _ = np.linalg.svd(products, full_matrices=False)
        columns += list(basis.T[lengths**2 > _LEAST_OWN])
        pairs += [(i, j)] * (len(columns) - len(pairs))
    joint = np.reshape(columns, (-1, n)).T
    is_apart = np.square(joint.T @ joint).sum(axis=0) < 1 + _LEAST_OWN / 2
    left, _, right = np.linalg.svd(joint[:, is_apart], full_matrices=False)
    return np.array(pairs, np.intp).reshape(-1, 2)[is_apart], left @ right


def _error(squares: Floats, joint_squares: Floats, freedom: int) -> tuple[float, float]:
    """The variance of an effect, and its degrees of freedom, before any interaction is picked.

    Where the effects leave too few, it is Lenth's (1989) pseudo standard error, squared.
    """
    freedom -= len(joint_squares)
    if freedom > _LEAST_FREEDOM:
        return max(1 - squares.sum() - joint_squares.sum(), _ALIASED**2) / freedom, freedom
    rest = max(1 - squares.sum() - joint_squares.sum(), 0.0) / max(freedom, 1)
    effects = np.sqrt(np.r_[squares, joint_squares, np.full(max(freedom, 0), rest)])
    small = effects[effects <= 2.5 * 1.5 * np.median(effects)]
    return max(1.5 * float(np.median(small)), _ALIASED) ** 2, len(effects) / 3


def _lack_of_fit(y: Floats, points: Indices, unexplained: float) -> float:
    """What is unexplained beyond the scatter of repeats. It could involve any input."""
    return max(unexplained - float(np.square(y - _means(y, points)[points]).sum()), 0.0)


def _means(y: Floats, points: Indices) -> Floats:
    return np.asarray(np.bincount(points, y) / np.bincount(points))


def _chance(y: Floats, mains: Floats, joint: Floats) -> float:
    """How often normal noise has a few largest effects, of any number, that stand out as much."""
    from scipy.stats import rankdata

    noise = np.random.default_rng(0).normal(size=(_DRAWS, len(y)))
    noise -= noise.mean(axis=1, keepdims=True)
    outputs = np.r_[y[None], noise / np.linalg.norm(noise, axis=1, keepdims=True)]
    explained = [
        -np.sort(-((outputs @ basis) ** 2)).cumsum(axis=1)[:, : len(y) - 2]
        for basis in (mains, np.c_[mains, joint])
    ]
    least = rankdata(-np.hstack(explained), "max", axis=0).min(axis=1)
    return float(np.mean(least <= least[0]))
