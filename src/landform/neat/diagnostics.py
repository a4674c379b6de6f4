"""Diagnostics averaged over steps, for each tensor or over all of them, unweighted."""

from collections.abc import Sequence

from landform.neat.ops import Ops
from landform.neat.rule import Array
from landform.neat.stepping import Pending

_MEANS = (
    "conflict_ratio",
    "correction_ratio",
    "update_alignment",
    "opponent_norm",
    "effective_alpha",
)
_TOTALS = (*_MEANS, "correction_active", "gradient_noise", "with_noise", "stepped", "seen")
SIZE = len(_TOTALS)


def totals(ops: Ops, pending: Pending) -> Array:
    """A column for each tensor of one step, which can be added to other tensors' and steps'."""
    xp, found = ops.scalars, pending.diagnostics
    ones = xp.ones_like(found["grad_norm"])
    noise = [found["gradient_noise"], ones] if "gradient_noise" in found else [0 * ones] * 2
    rows = xp.stack([*(found[name] for name in _TOTALS[:6]), *noise, ones])
    return xp.concatenate([xp.where(pending.finite, rows, 0.0), ones[None]])


def snapshot(vector: Sequence[float]) -> dict[str, float]:
    """The means; all 0 before any step. `mean_gradient_noise` needs `adaptive_alpha`."""
    sums = dict(zip(_TOTALS, map(float, vector), strict=True))
    stepped = max(sums["stepped"], 1.0)
    means = {f"mean_{name}": sums[name] / stepped for name in _MEANS}
    means["correction_active_fraction"] = sums["correction_active"] / stepped
    means["skipped_fraction"] = (sums["seen"] - sums["stepped"]) / max(sums["seen"], 1.0)
    if sums["with_noise"]:
        means["mean_gradient_noise"] = sums["gradient_noise"] / sums["with_noise"]
    return means
