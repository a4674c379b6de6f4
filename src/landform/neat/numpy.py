"""NEAT on one NumPy array. Nothing is changed in place."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import norm  # Unlike NumPy's, it cannot overflow.

from landform.errors import InputError
from landform.neat import diagnostics
from landform.neat.config import AVERAGES, Config
from landform.neat.ops import Batch, Ops
from landform.neat.stepping import begin, check_new_slot, check_shape, prepare

Weights = NDArray[np.floating[Any]]
_OPS = Ops()


class State(NamedTuple):
    """How many steps were made, the arrays that the options need, and sums of the diagnostics."""

    step: int
    slots: Mapping[str, Weights]
    totals: NDArray[np.float64]


def init(param: ArrayLike, config: Config) -> State:
    """Return the initial state. It is float64 for float64 weights, and otherwise float32."""
    weights = widened(real_array("param", param))
    slots = {
        name: np.zeros(() if name in AVERAGES else weights.shape, weights.dtype)
        for name in config.slots
    }
    if "slow_weights" in slots:
        slots["slow_weights"] = weights.copy()
    return State(0, slots, np.zeros(diagnostics.SIZE))


def step(
    param: ArrayLike, grad: ArrayLike, state: State, config: Config
) -> tuple[Weights, State, dict[str, float]]:
    """Make one step, and return the new weights, the new state and the step's diagnostics.

    With k = max(0, −cos(g, o)) for an opponent o, by default last step's momentum, the gradient g
    gets the correction c = min(alpha · k², nce_clip_ratio) · (|g| / |o|) · o before it enters the
    momentum. The manual's page on NEAT has the whole rule.

    Examples:
        >>> config, weights = Config(), np.zeros(2)
        >>> weights, state, _ = step(weights, [1.0, 0.0], init(weights, config), config)
        >>> weights, state, found = step(weights, [-1.0, 0.0], state, config)
        >>> found["conflict_ratio"], round(found["correction_ratio"], 12)
        (1.0, 0.25)
    """
    return _advance(param, real_array("grad", grad), state, config, stacked=False)


def player_step(
    param: ArrayLike, player_grads: ArrayLike, state: State, config: Config
) -> tuple[Weights, State, dict[str, float]]:
    """Like `step`, with one gradient per task or example, stacked along a new first axis.

    Each is corrected against the mean of the others, and the results are averaged.

    Examples:
        >>> config, weights = Config(), np.zeros(2)
        >>> gradients = [[1.0, 0.0], [-2.0, 0.0]]
        >>> _, _, found = player_step(weights, gradients, init(weights, config), config)
        >>> found["mean_player_conflict"]
        1.0
    """
    gradients = real_array("player_grads", player_grads)
    weights, state, found = _advance(param, gradients, state, config, stacked=True)
    found["num_players"] = len(gradients)
    found["mean_player_conflict"] = found["conflict_ratio"]
    found["mean_correction_ratio"] = found["correction_ratio"]
    return weights, state, found


def diagnostic_snapshot(state: State) -> dict[str, float]:
    """The diagnostics averaged over the steps since `init` or `reset_diagnostics`."""
    return diagnostics.snapshot(state.totals.tolist())


def reset_diagnostics(state: State) -> State:
    """The same state, with the averages of the diagnostics starting again."""
    return state._replace(totals=np.zeros(diagnostics.SIZE))


def real_array(name: str, values: ArrayLike) -> Weights:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name} must be an array of real numbers: got {array.dtype}")
    return array if array.dtype.kind == "f" else array.astype(np.float64)


def widened(values: Weights) -> Weights:
    return values.astype(np.promote_types(values.dtype, np.float32), copy=False)


def _advance(
    param: ArrayLike, gradient: Weights, state: State, config: Config, *, stacked: bool
) -> tuple[Weights, State, dict[str, float]]:
    given = real_array("param", param)
    weights = widened(given)
    check_shape("param", weights.shape, gradient.shape, stacked=stacked)
    if state.slots["momentum"].shape != weights.shape:
        raise InputError(
            f"state was made for shape {state.slots['momentum'].shape}: got {weights.shape}"
        )
    missing = set(config.slots) - state.slots.keys()
    for name in missing:
        check_new_slot(name, state.step)
    slots = state.slots
    if missing:
        slots = {**init(weights, config).slots, **slots}
    with np.errstate(all="ignore"):
        gradient = gradient.astype(weights.dtype, copy="previous_gradient" in config.slots)
        batch = Batch(
            [weights],
            prepare(np, config, [weights], [gradient], stacked=stacked),
            {name: [slots[name].astype(weights.dtype, copy=False)] for name in config.slots},
            np.array([state.step + 1.0]),
            config.learning_rate,
        )
        pending = begin(_OPS, config, batch, stacked=stacked)
        if not pending.finite[0]:
            raise InputError("the gradient holds NaN or infinity")
        (moved,), new_slots, directions = pending.finish()
        found = {name: float(vector[0]) for name, vector in pending.diagnostics.items()}
        found["update_norm"] = (
            float(norm(directions[0].ravel(), check_finite=False)) if moved.size else 0.0
        )
    found["active_fraction"] = int(np.count_nonzero(moved != 0)) / max(moved.size, 1)
    totals = state.totals + diagnostics.totals(_OPS, pending)[:, 0]
    state = State(state.step + 1, {name: each[0] for name, each in new_slots.items()}, totals)
    return np.asarray(moved, given.dtype), state, found
