"""Every decision of NEAT: from a few lengths and angles to the coefficients of a step.

Each argument has one entry per tensor, or one per player. `xp` is NumPy, Torch or `keras.ops`.
"""

import math
from typing import Any, NamedTuple

from landform.neat.config import Config

Array = Any


class Angle(NamedTuple):
    """The lengths of a gradient and its opponent, and the cosine between them (0 if one is 0)."""

    own: Array
    other: Array
    cosine: Array


class Correction(NamedTuple):
    """c = own · g + other · o."""

    own: Array
    other: Array


class Schedule(NamedTuple):
    """d = from_momentum · m + from_update · u, and P = √(debias · v) + eps."""

    from_momentum: Array
    from_update: Array
    debias: Array


def mix(old: Array, new: Array, decay: float) -> Array:
    return decay * old + (1 - decay) * new


def ratio(xp: Any, top: Array, bottom: Array) -> Array:
    """top / bottom for a bottom that is not negative, and 0 where it is 0."""
    return top / xp.where(bottom > 0, bottom, math.inf)


def conflict(xp: Any, pair: Angle) -> Array:
    """How far the gradient points against its opponent, from 0 to 1."""
    # A momentum that has all but decayed has no direction that float32 could scale back up.
    opposed = (pair.cosine < 0) & (pair.other > 1e-30 * pair.own)
    return xp.where(opposed, xp.where(pair.cosine < -1, 1.0, -pair.cosine), 0.0)


def adapt(
    xp: Any, config: Config, averages: dict[str, Array], seen: dict[str, Array]
) -> tuple[dict[str, Array], Array]:
    """The running averages after what was `seen`, and the alpha that follows from them."""
    decays = {"conflict_average": config.adaptive_correction_decay}
    new = {
        name: mix(average, seen[name], decays.get(name, config.gradient_noise_decay))
        for name, average in averages.items()
    }
    if not config.adaptive_alpha:
        return new, xp.full_like(seen["conflict_average"], config.alpha)
    agreement = xp.clip(new["agreement_average"], 0.0, 1.0)
    alpha = config.alpha * (1 + new["conflict_average"] + new["noise_average"] - agreement / 2)
    return new, xp.clip(alpha, config.adaptive_alpha_min, config.adaptive_alpha_max)


def correct(
    xp: Any, config: Config, t: Array, pair: Angle, k: Array, alpha: Array, usual_k: Array | None
) -> Correction:
    """The correction for conflict k at step t; `usual_k` is its running average."""
    size = alpha * k
    if config.nce_mode == "projection":
        size = size * k
    elif config.nce_mode == "off":
        size = xp.zeros_like(size)
    if config.adaptive_correction:
        scale = 1 + ratio(xp, pair.other, pair.own + pair.other) + xp.maximum(k, usual_k)
        limits = config.adaptive_correction_min_scale, config.adaptive_correction_max_scale
        size = size * xp.clip(scale, *limits)
    if config.correction_warmup_steps or config.conflict_threshold:
        due = (t > config.correction_warmup_steps) & (k >= config.conflict_threshold)
        size = xp.where(due, size, 0.0)
    size = xp.where(size > config.nce_clip_ratio, config.nce_clip_ratio, size)
    if config.nce_mode == "cosine":
        return Correction(-size, xp.zeros_like(size))
    return Correction(xp.zeros_like(size), ratio(xp, size * pair.own, pair.other))


def schedule(xp: Any, config: Config, t: Array) -> Schedule:
    """Bias correction and Nesterov's look-ahead, as coefficients."""
    first = second = xp.ones_like(t)
    if config.bias_correction:
        first, second = (
            1 / _filled(xp, beta, t) for beta in (config.beta, config.second_moment_beta)
        )
    share = config.beta if config.nesterov else 1.0
    return Schedule(share * first, xp.full_like(t, 1 - share), second)


def _filled(xp: Any, beta: float, t: Array) -> Array:
    """1 − βᵗ, without the cancellation that float32 would suffer."""
    return -xp.expm1(t * math.log(beta)) if beta else xp.ones_like(t)


def describe(xp: Any, raw: Angle, correction: Correction) -> dict[str, Array]:
    """What the correction does to a gradient, from the lengths and angle before preconditioning."""
    kept, added = 1 + correction.own, ratio(xp, correction.other * raw.other, raw.own)
    along = kept + added * raw.cosine
    length = xp.sqrt(along * along + added * added * xp.abs(1 - raw.cosine * raw.cosine))
    size = added - correction.own  # One of the two is 0.
    return {
        "opponent_norm": raw.other,
        "correction_ratio": size,
        "update_alignment": xp.where(raw.own > 0, ratio(xp, along, length), 0.0),
        "correction_active": xp.sign(size),
    }
