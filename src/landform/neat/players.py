"""Player mode: the corrected gradient is a weighted sum of the players' gradients."""

from typing import NamedTuple

from landform.neat import rule
from landform.neat.config import Config
from landform.neat.ops import Ops
from landform.neat.rule import Array, Correction, Pair, ratio


class Players(NamedTuple):
    """The lengths of p gradients, and the cosines between them; shapes (p,) and (p, p)."""

    lengths: Array
    cosines: Array


def measure(ops: Ops, rows: Array) -> Players:
    """From the Gram matrix. Subtracting a player from the sum would lose the rest to rounding."""
    xp, gram, sizes = ops.scalars, None, 1.0
    if ops.eager:
        gram = ops.gather([ops.gram(rows)])[0]
    if gram is None or not ops.in_range(xp.diagonal(gram), of=rows):
        rows, largest = ops.rescaled(rows, axis=1)
        gram, sizes = ops.gather([ops.gram(rows)])[0], ops.gather([largest])[0]
    lengths = xp.sqrt(xp.diagonal(gram))
    return Players(lengths * sizes, ratio(xp, gram, lengths[:, None] * lengths))


def opponent_shares(ops: Ops, config: Config, players: Players) -> Array:
    """Row i is player i's opponent, as a sum of all the players."""
    xp, p = ops.scalars, players.lengths.shape[0]
    ones = xp.ones_like(players.cosines)
    if config.opponent_mode == "batch_mean":
        return ones / p
    return (ones - xp.diag(xp.ones_like(players.lengths))) / max(p - 1, 1)


def combine(ops: Ops, players: Players, shares: Array) -> tuple[Array, Array]:
    """For each sum of players in a row of `shares`, its length and its cosine with each player."""
    xp = ops.scalars
    parts = shares * players.lengths
    size = xp.sum(xp.abs(parts), axis=1)
    parts = ratio(xp, parts, size[:, None])
    along = parts @ players.cosines
    square = xp.sum(along * parts, axis=1)
    # Players that cancel leave only rounding, which has no direction.
    length = xp.sqrt(xp.where(square > ops.resolution * xp.sum(parts * parts, axis=1), square, 0.0))
    return size * length, ratio(xp, along, length[:, None])


def against_opponents(ops: Ops, players: Players, shares: Array) -> Pair:
    lengths, cosines = combine(ops, players, shares)
    return Pair(players.lengths, lengths, ops.scalars.diagonal(cosines))


def reduction(config: Config, p: int) -> float:
    """The weight of each player in the reduced gradient."""
    return 1 / p if config.player_reduction == "mean" else 1.0


def extra_weights(shares: Array, correction: Correction) -> Array:
    """How much of each player's gradient all the corrections add."""
    return correction.own + correction.other @ shares


def weigh(
    ops: Ops, config: Config, raw: Players, pair: Pair, shares: Array, correction: Correction
) -> tuple[Array, dict[str, Array]]:
    """Each player's weight in the corrected gradient, and what that does to the reduced one.

    `pair` is of the `raw` players against their opponents.
    """
    xp, p = ops.scalars, raw.lengths.shape[0]
    plain = xp.ones_like(raw.lengths) * reduction(config, p)
    extra = extra_weights(shares, correction) * plain
    lengths, cosines = combine(ops, raw, xp.stack([plain, extra, plain + extra]))
    each = rule.describe(xp, pair, correction)
    return plain + extra, {
        "grad_norm": lengths[0],
        "nce_norm": lengths[1],
        "opponent_norm": xp.sum(each["opponent_norm"]) / p,
        "correction_ratio": xp.sum(each["correction_ratio"]) / p,
        "update_alignment": ratio(xp, xp.sum(cosines[2] * plain * raw.lengths), lengths[0]),
        "correction_active": xp.max(each["correction_active"]),
    }
