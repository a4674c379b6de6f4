"""One step of a batch of tensors, in two halves: nothing changes until all of them are measured."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from landform.errors import InputError
from landform.neat import passes, players, rule
from landform.neat.config import AVERAGES, Config
from landform.neat.ops import Batch, Moved, Ops
from landform.neat.rule import Array, Correction, Schedule


class Pending(NamedTuple):
    """By tensor: whether its gradient is finite, and its diagnostics. `finish` makes the step."""

    finite: Array
    diagnostics: dict[str, Array]
    finish: Callable[[], Moved]


class _Decision(NamedTuple):
    """u = gradient + correction.own · gradient + correction.other · opponent."""

    batch: Batch
    opponents: list[Array]
    correction: Correction
    averages: dict[str, Array]
    diagnostics: dict[str, Array]


def check_shape(
    name: str, weights: tuple[int, ...], gradient: tuple[int, ...], *, stacked: bool
) -> None:
    """Refuse a gradient that would only broadcast to its parameter."""
    if gradient[stacked:] != weights or (stacked and not gradient[:1] > (0,)):
        wanted = f"(players, *{weights}), one entry a player," if stacked else weights
        raise InputError(f"the gradient of {name} needs shape {wanted} but has {gradient}")


def check_new_slot(name: str, steps: int) -> None:
    """Most options may be switched on during a run, and their state starts then."""
    if name == "second_moment" and steps:
        raise InputError("adaptive_preconditioning cannot be switched on after the first step")


def begin(ops: Ops, config: Config, batch: Batch, *, stacked: bool) -> Pending:
    """With `stacked`, each gradient has one row a player."""
    if stacked:
        config.check_for_players()
    if config.gradient_centralization or not config.decouple_weight_decay:
        summed = stacked and config.player_reduction == "sum"
        gradients = [
            passes.prepared(
                ops.xp, config, w, g, ops.output_axis, 1 / g.shape[0] if summed else 1.0
            )
            for w, g in zip(batch.weights, batch.gradients, strict=True)
        ]
        batch = batch._replace(gradients=gradients)
    if not stacked:
        ops, batch = ops.packed(batch)
    plan = rule.schedule(ops.scalars, config, batch.t)
    decision = (_decide_for_players if stacked else _decide)(ops, config, batch, plan)
    finite = ops.scalars.isfinite(decision.diagnostics["grad_norm"])
    return Pending(
        finite, decision.diagnostics, partial(_finish, ops, config, decision, plan, finite)
    )


def _adapt(
    ops: Ops, config: Config, batch: Batch, k: Array
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The new running averages, and the diagnostics that go with them."""
    seen, diagnostics = {"conflict_average": k}, {"conflict_ratio": k}
    if config.adaptive_alpha:
        xp, gradients = ops.scalars, batch.gradients
        own, usual, cosine = ops.compare(gradients, batch.slots["gradient_ema"])
        # |g - e| / (|g| + |e|), by the law of cosines.
        a, b = rule.ratio(xp, own, own + usual), rule.ratio(xp, usual, own + usual)
        noise = xp.sqrt((a - b) * (a - b) + 2 * a * b * xp.abs(1 - cosine))
        seen["noise_average"] = diagnostics["gradient_noise"] = noise
        seen["agreement_average"] = ops.compare(gradients, batch.slots["previous_gradient"]).cosine
    old = {name: ops.gather(batch.slots[name]) for name in AVERAGES if name in batch.slots}
    averages, diagnostics["effective_alpha"] = rule.adapt(ops.scalars, config, old, seen)
    return averages, diagnostics


def _decide(ops: Ops, config: Config, batch: Batch, plan: Schedule) -> _Decision:
    xp, opponents = ops.scalars, passes.opponents(config, batch.slots)
    raw, pair = ops.measure(config, batch, opponents, plan)
    k = rule.conflict(xp, pair)
    averages, diagnostics = _adapt(ops, config, batch, k)
    alpha, usual_k = diagnostics["effective_alpha"], averages.get("conflict_average")
    correction = rule.correct(xp, config, batch.t, pair, k, alpha, usual_k)
    diagnostics |= rule.describe(xp, raw, correction)
    diagnostics |= {"grad_norm": raw.own, "nce_norm": diagnostics["correction_ratio"] * raw.own}
    return _Decision(batch, opponents, correction, averages, diagnostics)


def _decide_for_players(ops: Ops, config: Config, batch: Batch, plan: Schedule) -> _Decision:
    xp = ops.scalars
    stacks = [ops.xp.reshape(g, (g.shape[0], -1)) for g in batch.gradients]

    def weighted(index: int, weights: Array) -> Array:
        rows = stacks[index]
        return ops.xp.reshape(ops.factor(weights, rows) @ rows, batch.weights[index].shape)

    raws = [players.measure(ops, rows) for rows in stacks]
    # The reduced gradient costs a pass, so it is made only for the options that read it.
    if reads_reduced := config.adaptive_preconditioning or config.adaptive_alpha:
        plain = [
            xp.ones_like(r.lengths) * players.reduction(config, r.lengths.shape[0]) for r in raws
        ]
        batch = batch._replace(gradients=[weighted(*each) for each in enumerate(plain)])
    shares = [players.opponent_shares(ops, config, raw) for raw in raws]
    raw_pairs = [players.against_opponents(ops, *each) for each in zip(raws, shares, strict=True)]
    pairs = list(raw_pairs)
    if config.adaptive_preconditioning and config.precondition_nce:
        for index, rows in enumerate(stacks):
            divisor = ops.xp.reshape(ops.divisor(config, batch, index, plan)[1], (-1,))
            pairs[index] = players.against_opponents(
                ops, players.measure(ops, rows / divisor), shares[index]
            )
    ks = [rule.conflict(xp, pair) for pair in pairs]
    averages, diagnostics = _adapt(
        ops, config, batch, xp.stack([xp.sum(k) / k.shape[0] for k in ks])
    )

    updates, described = [], []
    for index, (raw, pair, k) in enumerate(zip(raws, pairs, ks, strict=True)):
        usual_k = averages["conflict_average"][index] if averages else None
        alpha = diagnostics["effective_alpha"][index]
        correction = rule.correct(xp, config, batch.t[index], pair, k, alpha, usual_k)
        weights, effect = players.weigh(
            ops, config, raw, raw_pairs[index], shares[index], correction
        )
        updates.append(weighted(index, weights))
        # A length that is not finite must show in grad_norm, even where it was guarded away.
        effect["grad_norm"] = effect["grad_norm"] + 0 * xp.sum(raw.lengths)
        described.append(effect | {"max_player_conflict": xp.max(k)})
    diagnostics |= {name: xp.stack([each[name] for each in described]) for name in described[0]}
    batch = batch if reads_reduced else batch._replace(gradients=updates)
    ones = xp.ones_like(batch.t)
    return _Decision(batch, updates, Correction(-ones, ones), averages, diagnostics)


def _finish(ops: Ops, config: Config, decision: _Decision, plan: Schedule, finite: Array) -> Moved:
    batch, xp = decision.batch, ops.xp
    kept = 1 - batch.rate * config.weight_decay * config.decouple_weight_decay
    weights, slots, directions = ops.move(
        config, batch, decision.opponents, decision.correction, plan, kept
    )
    if config.sparsity_l1 or config.prune_threshold:
        weights = [passes.sparsified(xp, config, w, batch.rate) for w in weights]
    if config.lookahead_k:
        weights = list(weights)
        phases, slots["slow_weights"] = (
            batch.t % config.lookahead_k,
            list(batch.slots["slow_weights"]),
        )
        for index, slow in enumerate(slots["slow_weights"]):
            if not (ops.eager and phases[index]):
                due = ops.each(phases, index, slow) == 0
                weights[index], slots["slow_weights"][index] = passes.looked_ahead(
                    xp, config, weights[index], slow, due
                )
    if "previous_gradient" in batch.slots:
        slots["previous_gradient"] = batch.gradients
    if "gradient_ema" in batch.slots:
        usual = batch.slots["gradient_ema"]
        slots["gradient_ema"] = ops.blend(usual, batch.gradients, config.opponent_ema_decay)
    averages = decision.averages
    if not ops.eager:
        # No error can be raised from here, so a tensor with a bad gradient sits the step out.
        def unless_bad(new: list[Array], old: list[Array]) -> list[Array]:
            pairs = enumerate(zip(new, old, strict=True))
            return [xp.where(ops.each(finite, i, both[0]), *both) for i, both in pairs]

        weights = unless_bad(weights, batch.weights)
        slots = {name: unless_bad(new, batch.slots[name]) for name, new in slots.items()}
        averages = {
            name: xp.where(finite, new, ops.gather(batch.slots[name]))
            for name, new in averages.items()
        }
    slots |= {name: ops.scatter(vector, batch.slots[name]) for name, vector in averages.items()}
    return ops.unpacked(Moved(weights, slots, directions))
