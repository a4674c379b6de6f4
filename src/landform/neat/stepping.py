"""One step of a batch of tensors, in two halves: nothing changes until all of them are measured."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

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

    ops: Ops
    batch: Batch
    opponents: list[Array]
    correction: Correction
    averages: dict[str, Array]
    diagnostics: dict[str, Array]


def check_shape(
    name: str, weights: tuple[int, ...], gradient: tuple[int, ...], *, stacked: bool
) -> None:
    """Refuse a gradient that would only broadcast to its parameter."""
    if stacked:
        fits = len(gradient) > 0 and gradient[0] > 0 and gradient[1:] == weights
    else:
        fits = gradient == weights
    if not fits:
        wanted = f"(players, *{weights}), one entry per player," if stacked else weights
        raise InputError(f"the gradient of {name} needs shape {wanted} but has {gradient}")


def check_new_slot(name: str, steps: int) -> None:
    """Most options may be switched on during a run, and their state starts then."""
    if name == "second_moment" and steps:
        raise InputError("adaptive_preconditioning cannot be switched on after the first step")


def alters_gradients(config: Config) -> bool:
    """Whether `prepare` has work to do."""
    return config.gradient_centralization or not config.decouple_weight_decay


def prepare(
    xp: Any,
    config: Config,
    weights: list[Array],
    gradients: list[Array],
    *,
    stacked: bool,
    output_axis: int = -1,
) -> list[Array]:
    """The gradients that `begin` takes: with coupled decay, and centralized.

    With `stacked`, each gradient has one row per player. `output_axis` is the library's usual one.
    """
    if stacked:
        config.check_for_players()
    if not alters_gradients(config):
        return gradients
    axis = output_axis if config.output_axis is None else config.output_axis
    prepared = []
    for w, g in zip(weights, gradients, strict=True):
        if config.weight_decay and not config.decouple_weight_decay:
            share = 1 / g.shape[0] if stacked and config.player_reduction == "sum" else 1.0
            g = g + (share * config.weight_decay) * w
        if config.gradient_centralization:
            g = passes.centralized(xp, g, tuple(w.shape), axis)
        prepared.append(g)
    return prepared


def begin(ops: Ops, config: Config, batch: Batch, *, stacked: bool) -> Pending:
    """Measure and decide. With `stacked`, all gradients have the same number of players."""
    plan = rule.schedule(ops.scalars, config, batch.t)
    decision = (_decide_for_players if stacked else _decide)(ops, config, batch, plan)
    finite = ops.scalars.isfinite(decision.diagnostics["grad_norm"])
    return Pending(finite, decision.diagnostics, partial(_finish, config, decision, plan, finite))


def _adapt(
    ops: Ops, config: Config, batch: Batch, k: Array
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The new running averages, and the diagnostics that go with them."""
    seen, diagnostics = {"conflict_average": k}, {"conflict_ratio": k}
    if config.adaptive_alpha:
        xp, gradients = ops.scalars, batch.gradients
        own, usual, cosine = batch.whole(ops.compare(gradients, batch.slots["gradient_ema"]))
        # |g - e| / (|g| + |e|), by the law of cosines.
        a, b = rule.ratio(xp, own, own + usual), rule.ratio(xp, usual, own + usual)
        noise = xp.sqrt((a - b) * (a - b) + 2 * a * b * xp.abs(1 - cosine))
        seen["noise_average"] = diagnostics["gradient_noise"] = noise
        agreement = batch.whole(ops.compare(gradients, batch.slots["previous_gradient"]))
        seen["agreement_average"] = agreement.cosine
    old = {name: ops.gather(batch.slots[name]) for name in AVERAGES if name in batch.slots}
    averages, diagnostics["effective_alpha"] = rule.adapt(ops.scalars, config, old, seen)
    return averages, diagnostics


def _decide(ops: Ops, config: Config, batch: Batch, plan: Schedule) -> _Decision:
    ops, batch = ops.packed(batch)
    xp, opponents = ops.scalars, passes.opponents(config, batch.slots)
    raw, pair = ops.measure(config, batch, opponents, plan)
    if pair is raw:
        raw = pair = batch.whole(raw)
    else:
        raw, pair = batch.whole(raw), batch.whole(pair)
    k = rule.conflict(xp, pair)
    averages, diagnostics = _adapt(ops, config, batch, k)
    alpha, usual_k = diagnostics["effective_alpha"], averages.get("conflict_average")
    correction = rule.correct(xp, config, batch.t, pair, k, alpha, usual_k)
    diagnostics |= rule.describe(xp, raw, correction)
    diagnostics |= {"grad_norm": raw.own, "nce_norm": diagnostics["correction_ratio"] * raw.own}
    return _Decision(ops, batch, opponents, correction, averages, diagnostics)


def _decide_for_players(ops: Ops, config: Config, batch: Batch, plan: Schedule) -> _Decision:
    xp, stacks = ops.scalars, batch.gradients
    raw = players.measure(ops, ops.grams(stacks))
    share = players.reduction(config, raw.lengths.shape[0])
    # The reduced gradient costs a pass, so it is made only for the options that read it.
    if reads_reduced := config.adaptive_preconditioning or config.adaptive_alpha:
        batch = batch._replace(gradients=ops.weighted(stacks, xp.full_like(raw.lengths, share)))
    shares = players.opponent_shares(ops, config, raw)
    pair = raw_pair = players.against_opponents(ops, raw, shares)
    if config.adaptive_preconditioning and config.precondition_nce:
        seen = players.measure(ops, ops.preconditioned_grams(config, batch, stacks, plan))
        pair = players.against_opponents(ops, seen, shares)
    k = rule.conflict(xp, pair)
    averages, diagnostics = _adapt(ops, config, batch, xp.mean(k, axis=0))
    alpha, usual_k = diagnostics["effective_alpha"], averages.get("conflict_average")
    correction = rule.correct(xp, config, batch.t, pair, k, alpha, usual_k)
    extra = players.extra_weights(config, shares, correction)
    diagnostics |= players.describe(ops, config, raw, raw_pair, correction, extra)
    diagnostics["max_player_conflict"] = xp.amax(k, axis=0)
    # The corrected gradient takes the opponent's place, with all the weight.
    updates = ops.updates(stacks, share + extra)
    ops, batch = ops.packed(batch if reads_reduced else batch._replace(gradients=updates))
    updates = ops.pack("updates", updates) if reads_reduced else batch.gradients
    ones = xp.ones_like(batch.t)
    return _Decision(ops, batch, updates, Correction(-ones, ones), averages, diagnostics)


def _finish(config: Config, decision: _Decision, plan: Schedule, finite: Array) -> Moved:
    ops, batch, xp = decision.ops, decision.batch, decision.ops.xp
    decay = config.weight_decay if config.decouple_weight_decay else 0.0
    kept = 1 - batch.rate * decay
    weights, slots, directions = ops.move(
        config, batch, decision.opponents, decision.correction, plan, kept
    )
    if config.sparsity_l1 or config.prune_threshold:
        weights = [passes.sparsified(xp, config, w, batch.rate) for w in weights]
    if config.lookahead_k:
        weights = list(weights)
        phases = batch.t % config.lookahead_k
        slots["slow_weights"] = list(batch.slots["slow_weights"])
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
