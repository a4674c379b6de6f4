"""NEAT as a `torch.optim.Optimizer`."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
import torch

from landform.errors import InputError, check_count
from landform.neat import diagnostics
from landform.neat.config import AVERAGES, TENSORS, Config
from landform.neat.ops import Batch
from landform.neat.players import reduction
from landform.neat.stepping import Pending, alters_gradients, begin, check_shape, prepare
from landform.neat.torch import groups, replicas, shards
from landform.neat.torch.batches import Alike, batches, check_state, ops_for, slot
from landform.neat.torch.device import cast, full_precision, wide, write
from landform.neat.torch.gradients import differentiate, named_losses
from landform.neat.torch.packed import Packing
from landform.neat.torch.records import Records

FORMAT_VERSION = 1
_GRAD = attrgetter("grad")
_PACKINGS = 64  # Tuned: the batches of a step, for a few sets of parameters in use.


class _Averaged(dict[Any, Any]):
    """Players' gradients that are already the same in every process."""


class NEAT(torch.optim.Optimizer):
    """A momentum optimizer that adds a bounded correction when a gradient opposes the momentum.

    The manual's page on NEAT has the whole rule.

    Args:
        params: Parameters or groups of them. A group may set any option.
        lr: The learning rate. The default is 0.1, or 1e-3 with `adaptive_preconditioning`, or 1e-4
            with `update_mode="lion"`.
        fused: Whether tensors on the CPU use compiled kernels.
        diagnostic_interval: The number of steps between two records of the diagnostics.
        **options: Those of `landform.neat.Config`.

    Examples:
        >>> weights = torch.nn.Parameter(torch.tensor([3.0, -2.0]))
        >>> optimizer = NEAT([weights], lr=0.5)
        >>> for _ in range(400):
        ...     optimizer.zero_grad()
        ...     weights.square().sum().backward()
        ...     optimizer.step()
        >>> bool(weights.abs().max() < 1e-3)
        True
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float | None = None,
        *,
        fused: bool = True,
        diagnostic_interval: int = 1,
        **options: Any,
    ) -> None:
        check_count("diagnostic_interval", diagnostic_interval, least=1)
        if "momentum" in options:
            raise InputError("NEAT has no option 'momentum'. Did you mean 'beta'?")
        given = groups.with_lr({"lr": lr, **options})
        config = groups.config_of(given, strict=True)
        self._fuse, self._interval, self._calls = fused, diagnostic_interval, 0
        self._records, self._packing = Records(), lru_cache(_PACKINGS)(Packing)
        # Schedulers that cycle momentum write it under that name; it then stands in for beta.
        defaults = {name: getattr(config, name) for name in groups.OPTIONS}
        super().__init__(params, defaults | {"lr": given["lr"], "momentum": None})

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        if not isinstance(param_group, dict):
            raise TypeError(f"param_group must be a dict, but got {type(param_group)}")  # As Torch.
        group = groups.with_lr(param_group)
        groups.check_names(group, self.defaults)
        if group["lr"] is None:
            group["lr"] = self.defaults["lr"]
        config = groups.config_of(self.defaults | group)
        if group["lr"] is None:
            group["lr"] = config.learning_rate
        super().add_param_group(group)
        if fault := groups.fault(group["params"]):
            self.param_groups.pop()
            raise InputError(
                f"NEAT needs distinct, dense, real floating-point parameters: got {fault}"
            )

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def step(
        self,
        closure: Callable[[], Any] | None = None,
        *,
        players: Mapping[torch.Tensor, torch.Tensor] | None = None,
    ) -> Any:
        """Make one step from `.grad`, or from `players`: each parameter's stacked gradients.

        On the CPU, a gradient with NaN or infinity is an error, and nothing changes. On other
        devices that parameter is skipped, and counted in `skipped_fraction`.
        """
        loss = None
        if players is not None:
            self._check_own(players)
        if closure is not None:
            with torch.enable_grad():
                loss = closure()
        with torch.no_grad(), np.errstate(all="ignore"):
            if players is not None and not isinstance(players, _Averaged):
                players = self._averaged(players)
            # Every group is checked before any weight moves.
            finishers = []
            for number, group in enumerate(self.param_groups):
                config, parameters = groups.config_of(group), group["params"]
                stacked = players is not None
                gradients = list(map(_GRAD if players is None else players.get, parameters))
                for alike in batches(parameters, gradients, stacked=stacked):
                    finishers.append(self._begin(number, config, alike, stacked=stacked))
            for finish in finishers:
                finish()
        self._calls += 1
        return loss

    def player_step(self, losses: Any, *, vectorize: bool = False, scaler: Any = None) -> None:
        """Make one step from a vector, list or mapping of losses, each of which is one player.

        It replaces `zero_grad`, `backward` and `step`, so the optimizer must hold every parameter
        that the losses depend on. `vectorize` differentiates them all in one batched pass, which is
        quicker for many players but not supported by every layer. With a `GradScaler` as `scaler`,
        call its `update()` afterwards as usual.
        """
        named = named_losses(losses)
        if scaler is not None:
            named = {name: scaler.scale(loss) for name, loss in named.items()}
        parameters = [p for p in self._parameters() if p.requires_grad]
        share = reduction(groups.config_of(self.param_groups[0]), len(named))
        found = differentiate(named, parameters, share, vectorize=vectorize, exclusive=True)
        stacks = _Averaged(found.stacks)
        if scaler is None:
            self.step(players=stacks)
        else:
            scale = scaler.get_scale()
            for p in parameters:  # The scaler looks here for overflow.
                p.grad = stacks[p].abs().amax(dim=0).to(p.dtype) if p in stacks else None
            scaler.step(self, players=_Averaged({p: rows / scale for p, rows in stacks.items()}))
        self.zero_grad()
        found.deliver({})

    def diagnostic_snapshot(self) -> dict[str, float]:
        """The diagnostics averaged over tensors and steps since `reset_diagnostics`."""
        totals = self._records.by_place().values()
        return diagnostics.snapshot(np.sum([np.zeros(diagnostics.SIZE), *totals], axis=0))

    def tensor_diagnostics(self) -> dict[str | int, dict[str, float]]:
        """The diagnostics of each parameter that has had a gradient, by name or position.

        Parameters have names if the optimizer was given `model.named_parameters()`.
        """
        totals, found, position = self._records.by_place(), {}, 0
        for number, group in enumerate(self.param_groups):
            names = group.get("param_names") or range(position, position + len(group["params"]))
            position += len(group["params"])
            for place, name in enumerate(names):
                if (number, place) in totals:
                    found[name] = diagnostics.snapshot(totals[number, place])
        return found

    def reset_diagnostics(self) -> None:
        self._records = Records()

    def state_dict(self) -> dict[str, Any]:
        def stamp(_: Any, state_dict: dict[str, Any]) -> None:
            state_dict["format_version"] = FORMAT_VERSION

        with self.register_state_dict_post_hook(stamp, prepend=True):
            return super().state_dict()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Restore the state and every option. State stays float32 beside half-precision weights."""
        saved: list[tuple[str, Any, Any]] = []

        def check(_: Any, state_dict: dict[str, Any]) -> None:
            saved.extend(_saved_state(state_dict, self._parameters()))

        def restore_types(_: Any) -> None:
            for name, tensor, p in saved:
                self.state[p][name] = tensor.to(p.device, wide(p.dtype), copy=True)

        # These come inside the user's hooks: after the last before loading, and before the first.
        with (
            self.register_load_state_dict_pre_hook(check),
            self.register_load_state_dict_post_hook(restore_types, prepend=True),
        ):
            super().load_state_dict(state_dict)

    def __getstate__(self) -> dict[str, Any]:
        own = ("_fuse", "_interval", "_calls", "_records")
        return super().__getstate__() | {name: getattr(self, name) for name in own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        vars(self).setdefault("_records", Records())
        self._packing = lru_cache(_PACKINGS)(Packing)

    def _parameters(self) -> list[Any]:
        return list(chain.from_iterable(group["params"] for group in self.param_groups))

    def _check_own(self, players: Any) -> None:
        own = set(map(id, self._parameters()))
        if not (
            isinstance(players, Mapping)
            and own.issuperset(map(id, players))
            and all(issubclass(kind, torch.Tensor) for kind in set(map(type, players.values())))
        ):
            raise InputError("players must map this optimizer's own parameters to their gradients")

    def _averaged(self, players: Mapping[Any, Any]) -> Mapping[Any, Any]:
        """The stacks averaged over the processes, for parameters under DDP."""
        parameters = self._parameters()
        for each in replicas.find(parameters):
            for p, stack in players.items():
                check_shape("a parameter", tuple(p.shape), tuple(stack.shape), stacked=True)
            players = {**players, **replicas.average(each, players)}
        return players

    def _begin(
        self, number: int, config: Config, alike: Alike, *, stacked: bool
    ) -> Callable[[], None]:
        """Check one batch of a group, and return what will move it."""
        weights, gradients, places = alike
        group, first = self.param_groups[number], weights[0]
        dtype, states = wide(first.dtype), list(map(self.state.__getitem__, weights))
        slots = {name: slot(name, weights, states) for name in config.slots}
        if stacked or alters_gradients(config):
            gradients = cast(gradients, dtype)
        widened = cast(weights, dtype) if alters_gradients(config) else weights
        gradients = prepare(torch, config, widened, gradients, stacked=stacked, output_axis=0)
        batch = Batch(weights, gradients, slots, None, groups.rate_of(group, config, first))
        if shards.is_distributed(first):
            batch = shards.local(batch)
        ops = ops_for(
            batch.weights,
            batch.gradients,
            *batch.slots.values(),
            fused=self._fuse,
            packing=self._packing,
        )
        steps = [state.get("step", 0) + 1 for state in states]
        batch = batch._replace(t=ops.counts(steps, first))
        measure = partial(begin, ops, config, batch, stacked=stacked)

        def finish(pending: Pending) -> None:
            # The pass over the weights empties the processor's caches, so all else comes first.
            for state, count in zip(states, steps, strict=True):
                state["step"] = count
            if self._calls % self._interval == 0:
                totals = diagnostics.totals(ops, pending)
                self._records.add(number, len(group["params"]), places, totals)
            moved = pending.finish()
            written = [(batch.slots[name], new) for name, new in moved.slots.items()]
            for targets, values in [(batch.weights, moved.weights), *written]:
                if values is not targets:
                    write(targets, values)
            ops.release()

        def measure_and_finish() -> None:
            with full_precision(first.device):
                finish(measure())

        if not ops.eager:  # No value can be an error, so only one batch's copies exist at a time.
            return measure_and_finish
        pending = measure()
        if not pending.finite.all():
            shape = tuple(weights[pending.finite.argmin()].shape)
            raise InputError(f"the gradient of a parameter of shape {shape} holds NaN or infinity")
        return partial(finish, pending)


def _saved_state(state_dict: dict[str, Any], parameters: list[Any]) -> list[tuple[str, Any, Any]]:
    """The name, tensor and parameter of each part of a checkpoint's state, all checked."""
    if state_dict.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise InputError("this checkpoint comes from a newer landform; upgrade to load it")
    for group in state_dict["param_groups"]:
        if missing := set(groups.OPTIONS) - group.keys():
            raise InputError(f"this is not a checkpoint of NEAT: it lacks {min(missing)!r}")
    keys = chain.from_iterable(group["params"] for group in state_dict["param_groups"])
    saved = [
        (name, tensor, parameter)
        for key, parameter in zip(keys, parameters, strict=False)  # Torch checks the counts.
        for name, tensor in state_dict["state"].get(key, {}).items()
        if name in TENSORS + AVERAGES
    ]
    for each in saved:
        check_state(*each)
    return saved
