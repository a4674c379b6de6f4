"""Player mode's corrected gradient by itself, for use with any optimizer."""

import math
import sys
from contextlib import nullcontext
from typing import Any

import numpy as np

from landform.errors import InputError
from landform.neat import players
from landform.neat.config import stateless
from landform.neat.numpy import real_array, widened
from landform.neat.ops import Ops


def aggregate(player_grads: Any, **options: Any) -> Any:
    """Combine the players' gradients into one corrected gradient, the mean of gᵢ + cᵢ.

    Args:
        player_grads: A NumPy array or Torch tensor, with one gradient per player on its first axis.
        **options: The options that need no state: `alpha`, `nce_mode`, `nce_clip_ratio`,
            `conflict_threshold`, `opponent_mode` and `player_reduction`.

    Examples:
        >>> aggregate([[1.0, 0.0], [-2.0, 0.0]], alpha=0.5).tolist()
        [-0.25, 0.0]
    """
    config = stateless(options)
    torch = sys.modules.get("torch")
    if torch and isinstance(player_grads, torch.Tensor) and player_grads.is_floating_point():
        from landform.neat.torch.device import DeviceOps, full_precision, wide

        stack = player_grads.detach().to_dense().to(wide(player_grads.dtype))
        if stack.is_cpu:  # NumPy costs less a call.
            return torch.from_numpy(aggregate(stack.numpy(force=True), **options))
        ops: Ops = DeviceOps()
        precision = full_precision(stack.device)
    else:
        stack, ops = widened(real_array("player_grads", player_grads)), Ops()
        precision = nullcontext()
    if not stack.ndim or not math.prod(stack.shape):
        raise InputError(
            f"player_grads needs one gradient per player: got shape {tuple(stack.shape)}"
        )
    with np.errstate(all="ignore"), precision:
        (update,) = players.corrected(ops, config, [stack])
    if ops.eager and not np.isfinite(update).all():
        raise InputError("player_grads holds NaN or infinity")
    return update
