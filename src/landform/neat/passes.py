"""The element-wise passes over one tensor. They hold no decisions, and change no argument."""

import math
from typing import Any

from landform.errors import InputError
from landform.neat.config import Config
from landform.neat.rule import Array, mix


def centralized(xp: Any, gradient: Array, shape: tuple[int, ...], output_axis: int) -> Array:
    """The gradient of weights of this shape, less each output's mean. It may be a stack."""
    if len(shape) < 2:
        return gradient
    if not -len(shape) <= output_axis < len(shape):
        raise InputError(f"output_axis is {output_axis}, but a parameter has shape {shape}")
    inputs = tuple(k - len(shape) for k in range(len(shape)) if k != output_axis % len(shape))
    count = math.prod(shape[k] for k in inputs)
    if count < 2:  # The mean of a single input is all of its gradient.
        return gradient
    return gradient - xp.mean(gradient, axis=inputs, keepdims=True)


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
