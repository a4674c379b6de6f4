"""The step that a linear model says is best, within a trust region and the space."""

import numpy as np
from numpy.linalg import norm

from landform.arrays import Floats
from landform.space import Space

_ROUNDS = 12  # Tuned.
_TRIED = 256  # Tuned. Steps in each round of the search along a constraint.


def best_step(space: Space, slopes: Floats, error: Floats, x: Floats, radius: float) -> Floats:
    """In the unit cube, from the codes x. It ends on whole levels and breaks no constraint."""
    unit = space.to_unit(x)
    step = _bounded_step(slopes, error, unit, radius)
    if space.discrete:
        # The continuous inputs make up for the rounding of the others.
        is_discrete = np.isin(np.arange(len(x)), space.discrete)
        rounded = is_discrete * (space.to_unit(space.from_unit(unit + step)) - unit)
        left = error - slopes @ rounded
        step = _bounded_step(slopes * ~is_discrete, left, unit, radius) if left.any() else 0 * step
        step = np.where(is_discrete, rounded, step)
    if space.allows(moved(space, x, step)[None])[0]:
        return step
    return _along_constraints(space, slopes, error, x, radius)


def moved(space: Space, x: Floats, steps: Floats) -> Floats:
    """An input that does not move keeps its exact value."""
    return np.where(steps == 0, x, space.from_unit(space.to_unit(x) + steps))


def _along_constraints(
    space: Space, slopes: Floats, error: Floats, x: Floats, radius: float
) -> Floats:
    """A constraint gives no slope, but costs no run, so a random search can follow it."""
    unit, generator, best = space.to_unit(x), np.random.default_rng(0), np.zeros(len(x))
    free = (space.high > space.low) & (space.levels == 0)
    for size in radius * np.geomspace(1, 1e-3, _ROUNDS):
        steps = best + size * free * generator.normal(size=(_TRIED, len(x))) / np.sqrt(free.sum())
        points = moved(space, x, steps)
        steps = np.where(points == x, 0, space.to_unit(points) - unit)
        steps = steps[(norm(steps, axis=1) <= radius) & space.allows(moved(space, x, steps))]
        steps = np.r_[best[None], steps]
        best = steps[norm(error - steps @ slopes.T, axis=1).argmin()]
    return best


def _bounded_step(slopes: Floats, error: Floats, unit: Floats, radius: float) -> Floats:
    """The step in the cube, at most `radius` long, that leaves the least error (Moré 1978)."""
    from scipy.optimize import lsq_linear

    def damped(damping: float) -> Floats:
        rows, wanted = np.vstack([slopes, damping * np.eye(len(unit))]), np.append(error, 0 * unit)
        size = norm(error)  # The solver's tolerances are absolute.
        step: Floats = (
            size
            * lsq_linear(rows, wanted / size, (-unit / size, (1 - unit) / size), method="bvls").x
        )
        return step

    low, high = 1e-7, float(np.sqrt(norm(slopes.T @ error) / radius)) + 1e-7
    step = damped(low)
    if norm(step) <= radius:
        return step
    for _ in range(40):
        middle = (low * high) ** 0.5
        step = damped(middle)
        if 0.9 * radius <= norm(step) <= radius:
            break
        low, high = (middle, high) if norm(step) > radius else (low, middle)
    return step
