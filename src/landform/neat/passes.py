"""The element-wise passes over one tensor. They hold no decisions, and change no argument."""

import math
from typing import Any

from landform.errors import InputError
from landform.neat.config import Config
from landform.neat.rule import Array, mix


def prepared(
    xp: Any, config: Config, weights: Array, gradient: Array, output_axis: int, share: float
) -> Array:
    """The gradient with its `share` of coupled decay, centralized. It may have a players' axis."""
    if config.weight_decay and not config.decouple_weight_decay:
        gradient = gradient + (share * config.weight_decay) * weights
    shape = tuple(weights.shape)
    if config.gradient_centralization and len(shape) > 1:
        axis = output_axis if config.output_axis is None else config.output_axis
        if not -len(shape) <= axis < len(shape):
            raise InputError(f"output_axis is {axis}, but a parameter has shape {shape}")
        inputs = tuple(k - len(shape) for k in range(len(shape)) if k != axis % len(shape))
        # The mean of a single input is all of its gradient.
        if math.prod(shape[k] for k in inputs) > 1:
            gradient = gradient - xp.mean(gradient, axis=inputs, keepdims=True)
    return gradient


def opponents(config: Config, slots: dict[str, list[Array]]) -> list[Array]:
    if config.opponent_source != "blended":
        return slots[config.opponent_source]
    sources = zip(slots["momentum"], slots["gradient_ema"], strict=True)
    return [mix(momentum, average, config.opponent_blend) for momentum, average in sources]


def preconditioner(
    xp: Any, config: Config, second_moment: Array, gradient: Array, debias: Array
) -> tuple[Array, Array]:
    """The new second moment v, and P."""
    beta = config.second_moment_beta
    second_moment = beta * second_moment + (1 - beta) * gradient * gradient
    return second_moment, xp.sqrt(second_moment) * debias**0.5 + config.eps


def sparsified(xp: Any, config: Config, weights: Array, rate: Array) -> Array:
    if config.sparsity_l1:
        shrunk = xp.abs(weights) - rate * config.sparsity_l1
        weights = xp.where(shrunk > 0, xp.sign(weights) * shrunk, 0.0)
    if config.prune_threshold:
        weights = xp.where(xp.abs(weights) < config.prune_threshold, 0.0, weights)
    return weights


def looked_ahead(
    xp: Any, config: Config, weights: Array, slow: Array, due: Array
) -> tuple[Array, Array]:
    """The weights and their slow copy; where `due`, both move to a point between them."""
    between = slow + config.lookahead_alpha * (weights - slow)
    return xp.where(due, between, weights), xp.where(due, between, slow)
