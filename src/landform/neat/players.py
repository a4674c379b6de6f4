"""Player mode: the corrected gradient is a weighted sum of the players' gradients.

A stack holds one tensor's gradients, one per player. Each function serves T stacks of p players,
and has the stacks on its last axis, where NumPy is quickest.
"""

from typing import Any, NamedTuple

from landform.neat import rule
from landform.neat.config import Config
from landform.neat.ops import Grams, Ops
from landform.neat.rule import Angle, Array, Correction, ratio


class Players(NamedTuple):
    """The lengths of the gradients, and the cosines between them; shapes (p, T) and (p, p, T)."""

    lengths: Array
    cosines: Array


def measure(ops: Ops, grams: Grams) -> Players:
    """From the Gram matrix. Subtracting a player from the sum would lose the rest to rounding."""
    xp = ops.scalars
    lengths = xp.sqrt(_diagonal(xp, grams.products))
    return Players(lengths * grams.units, ratio(xp, grams.products, lengths[:, None] * lengths))


def _diagonal(xp: Any, matrices: Array) -> Array:
    return xp.swapaxes(xp.diagonal(matrices, 0, 0, 1), 0, 1)


def opponent_shares(ops: Ops, config: Config, players: Players) -> Array:
    """Row i is player i's opponent, as a sum of all the players."""
    xp, p = ops.scalars, players.lengths.shape[0]
    ones = xp.ones_like(players.cosines[:, :, 0])
    if config.opponent_mode == "batch_mean":
        return ones / p
    return (ones - xp.diag(ones[0])) / max(p - 1, 1)


def combine(ops: Ops, players: Players, shares: Array) -> tuple[Array, Array]:
    """For each sum of players in a row of `shares`, its length and its cosine with each player."""
    xp = ops.scalars
    parts = shares * players.lengths
    size = xp.sum(xp.abs(parts), axis=1)
    parts = ratio(xp, parts, size[:, None])
    along = xp.einsum("sit,ijt->sjt", parts, players.cosines)
    square = xp.sum(along * parts, axis=1)
    # Players that cancel leave only rounding, which has no direction.
    length = xp.sqrt(xp.where(square > ops.resolution * xp.sum(parts * parts, axis=1), square, 0.0))
    return size * length, ratio(xp, along, length[:, None])


def against_opponents(ops: Ops, players: Players, shares: Array) -> Angle:
    lengths, cosines = combine(ops, players, shares[:, :, None])
    return Angle(players.lengths, lengths, _diagonal(ops.scalars, cosines))


def reduction(config: Config, p: int) -> float:
    """The weight of each player in the reduced gradient."""
    return 1 / p if config.player_reduction == "mean" else 1.0


def extra_weights(config: Config, shares: Array, correction: Correction) -> Array:
    """How much of each player's gradient the corrections add to the reduced one."""
    # Shares are symmetric: i's part in j's opponent is j's in i's.
    return (correction.own + shares @ correction.other) * reduction(config, shares.shape[0])


def describe(
    ops: Ops, config: Config, raw: Players, pair: Angle, correction: Correction, extra: Array
) -> dict[str, Array]:
    """What the corrections do to the reduced gradient.

    `pair` is of the `raw` players against their opponents.
    """
    xp = ops.scalars
    plain = xp.full_like(raw.lengths, reduction(config, raw.lengths.shape[0]))
    lengths, cosines = combine(ops, raw, xp.stack([plain, extra, plain + extra]))
    along = xp.sum(cosines[2] * plain * raw.lengths, axis=0)
    each = rule.describe(xp, pair, correction)
    return {
        # A length that is not finite must show, even where it was guarded away.
        "grad_norm": lengths[0] + 0 * xp.sum(raw.lengths, axis=0),
        "nce_norm": lengths[1],
        "opponent_norm": xp.mean(each["opponent_norm"], axis=0),
        "correction_ratio": xp.mean(each["correction_ratio"], axis=0),
        "update_alignment": ratio(xp, along, lengths[0]),
        "correction_active": xp.amax(each["correction_active"], axis=0),
    }


def corrected(ops: Ops, config: Config, stacks: list[Array]) -> list[Array]:
    """Each stack's corrected gradient, under options that need no state.

    NaN or infinity in a stack carries into its result.
    """
    xp, raw = ops.scalars, measure(ops, ops.grams(stacks))
    shares = opponent_shares(ops, config, raw)
    pair = against_opponents(ops, raw, shares)
    correction = rule.correct(xp, config, 1, pair, rule.conflict(xp, pair), config.alpha, None)
    weights = reduction(config, shares.shape[0]) + extra_weights(config, shares, correction)
    return ops.weighted(stacks, weights)
