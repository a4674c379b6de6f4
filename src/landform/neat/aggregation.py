"""Player mode's corrected gradient by itself, for use with any optimizer."""

import math
import sys
from typing import Any

import numpy as np

from landform.errors import InputError
from landform.neat import players, rule
from landform.neat.config import Config
from landform.neat.numpy import real_array, widened
from landform.neat.ops import Ops

_STATELESS = {"alpha", "nce_mode", "nce_clip_ratio", "conflict_threshold"}
_STATELESS |= {"opponent_mode", "player_reduction"}
_DEFAULT = Config()


def aggregate(player_grads: Any, **options: Any) -> Any:
    """u = the mean of gᵢ + cᵢ, for gradients stacked by player in an array or a Torch tensor.

    It takes the options that need no state: `alpha`, `nce_mode`, `nce_clip_ratio`,
    `conflict_threshold`, `opponent_mode` and `player_reduction`.

    >>> aggregate([[1.0, 0.0], [-2.0, 0.0]], alpha=0.5).tolist()
    [-0.25, 0.0]
    """
    config = Config(**options) if options else _DEFAULT
    if stateful := options.keys() - _STATELESS:
        raise InputError(f"{min(stateful)} needs an optimizer's state; use player_step for it")
    torch = sys.modules.get("torch")
    if torch and isinstance(player_grads, torch.Tensor) and player_grads.is_floating_point():
        from landform.neat.torch.device import DeviceOps
        from landform.neat.torch.host import wide

        stack = player_grads.detach().to(wide(player_grads.dtype))
        if stack.is_cpu:  # NumPy costs less a call.
            return torch.from_numpy(aggregate(stack.numpy(), **options))
        ops: Ops = DeviceOps()
    else:
        stack, ops = widened(real_array("player_grads", player_grads)), Ops()
    if not stack.ndim or not math.prod(stack.shape):
        raise InputError(f"player_grads needs a gradient a player: got shape {tuple(stack.shape)}")
    rows = stack.reshape(len(stack), -1)
    with np.errstate(all="ignore"):
        raw = players.measure(ops, rows)
        if ops.eager and not np.isfinite(raw.lengths).all():
            raise InputError("player_grads holds NaN or infinity")
        shares = players.opponent_shares(ops, config, raw)
        pair = players.against_opponents(ops, raw, shares)
        k = rule.conflict(ops.scalars, pair)
        correction = rule.correct(ops.scalars, config, 1, pair, k, config.alpha, None)
        weights = (1 + players.extra_weights(shares, correction)) * players.reduction(
            config, len(rows)
        )
        return (ops.factor(weights, rows) @ rows).reshape(stack.shape[1:])
