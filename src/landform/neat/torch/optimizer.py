"""NEAT as a `torch.optim.Optimizer`."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from difflib import get_close_matches
from itertools import chain
from typing import Any

import numpy as np
import torch

from landform.errors import InputError, check_count
from landform.neat import diagnostics
from landform.neat.config import DEFAULTS, Config
from landform.neat.ops import Batch
from landform.neat.stepping import begin
from landform.neat.torch.batches import batches, check_state, player_gradients, slot
from landform.neat.torch.host import ops_for, wide

FORMAT_VERSION = 1
_OPTIONS = [name for name in DEFAULTS if name != "learning_rate"]


class NEAT(torch.optim.Optimizer):
    """Momentum with a bounded correction where a gradient opposes it. docs/neat.md has the rule.

    Args:
        params: Parameters or groups of them. A group may set any option.
        lr: By default 0.1; 1e-3 with `adaptive_preconditioning`; 1e-4 for lion.
        fused: Whether tensors on the CPU use the compiled passes.
        diagnostic_interval: Record the diagnostics at every so many steps.
        **options: Those of `landform.neat.Config`.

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
        given = _with_lr({"lr": lr, **options})
        config = _config(given, strict=True)
        self._fuse, self._interval, self._calls = fused, diagnostic_interval, 0
        self._totals: dict[torch.device, Any] = {}
        # Schedulers that cycle momentum write it under that name; it then stands in for beta.
        defaults = {name: getattr(config, name) for name in _OPTIONS}
        super().__init__(params, defaults | {"lr": given["lr"], "momentum": None})

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        group = _with_lr(param_group)
        for name in group.keys() - self.defaults.keys() - {"params"}:
            # Groups may carry labels of the user's own, but not near misses of an option.
            close = get_close_matches(name, DEFAULTS, n=1, cutoff=0.8)
            if close and not name.startswith(f"{close[0]}_"):
                raise InputError(f"NEAT has no option {name!r}. Did you mean {close[0]!r}?")
        if group["lr"] is None:
            group["lr"] = self.defaults["lr"]
        config = _config(self.defaults | group)
        if group["lr"] is None:
            group["lr"] = config.learning_rate
        super().add_param_group(group)
        kinds = {p.dtype for p in group["params"] if not p.is_floating_point()}
        if kinds or len(set(group["params"])) < len(group["params"]):
            self.param_groups.pop()
            arrived = kinds.pop() if kinds else "one of them twice"
            raise InputError(f"NEAT needs distinct, real floating-point parameters: got {arrived}")

    def step(
        self,
        closure: Callable[[], Any] | None = None,
        *,
        players: Mapping[torch.Tensor, torch.Tensor] | None = None,
    ) -> Any:
        """Step by `.grad`, or by `players`: for each parameter, its gradients stacked by player.

        On the CPU, a gradient with NaN or infinity is an error, and nothing changes. On other
        devices its parameter sits the step out, which `skipped_fraction` counts.
        """
        loss = None
        if players is not None:
            own = {id(parameter) for group in self.param_groups for parameter in group["params"]}
            if not isinstance(players, Mapping) or not own.issuperset(map(id, players)):
                raise InputError(
                    "players must map this optimizer's own parameters to their gradients"
                )
        if closure is not None:
            with torch.enable_grad():
                loss = closure()
        with torch.no_grad(), np.errstate(all="ignore"), ExitStack() as full_precision:
            for device in {parameter.device.type for parameter in players or ()} - {"meta"}:
                full_precision.enter_context(torch.autocast(device, enabled=False))
            # Every group is checked and measured before any weight moves.
            finishers = [
                self._begin(config, *tensors, stacked=players is not None)
                for group in self.param_groups
                for config in [_config(group)]
                for tensors in batches(group["params"], players)
            ]
            for finish in finishers:
                finish()
        self._calls += 1
        return loss

    def player_step(self, losses: Any, *, vectorize: bool = False, scaler: Any = None) -> None:
        """Step with each of a vector, list or mapping of losses as a player.

        It replaces `zero_grad`, `backward` and `step`. `vectorize` differentiates them all in one
        batched pass, which is quicker for many players but not supported by every layer. With a
        `GradScaler` as `scaler`, call its `update()` afterwards as usual.
        """
        losses = (
            losses
            if isinstance(losses, torch.Tensor)
            else list(losses.values() if isinstance(losses, Mapping) else losses)
        )
        if (
            not getattr(losses, "ndim", 1)
            or not len(losses)
            or any(getattr(loss, "ndim", 1) for loss in losses)
        ):
            raise InputError(
                f"losses needs a tensor of one number for each player: got {losses!r:.200}"
            )
        parameters = [p for group in self.param_groups for p in group["params"] if p.requires_grad]
        players = player_gradients(
            scaler.scale(losses) if scaler else losses, parameters, vectorize
        )
        if scaler is None:
            self.step(players=players)
            return
        scale = scaler.get_scale()
        for parameter in parameters:  # The scaler looks here for overflow.
            parameter.grad = players[parameter].abs().amax(dim=0) if parameter in players else None
        scaler.step(
            self, players={p: rows.to(wide(p.dtype)) / scale for p, rows in players.items()}
        )
        self.zero_grad()

    def diagnostic_snapshot(self) -> dict[str, float]:
        """The diagnostics averaged over tensors and steps since `reset_diagnostics`."""
        vectors = [vector.tolist() for vector in self._totals.values()]
        return diagnostics.snapshot(np.sum([np.zeros(diagnostics.SIZE), *vectors], axis=0))

    def reset_diagnostics(self) -> None:
        self._totals = {}

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"format_version": FORMAT_VERSION}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Restore the state and every option. State stays float32 beside half-precision weights."""
        if state_dict.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise InputError("this checkpoint comes from a newer landform; upgrade to load it")
        for group in state_dict["param_groups"]:
            if missing := set(_OPTIONS) - group.keys():
                raise InputError(f"this is not a checkpoint of NEAT: it lacks {min(missing)!r}")
        keys = chain.from_iterable(group["params"] for group in state_dict["param_groups"])
        parameters = chain.from_iterable(group["params"] for group in self.param_groups)
        saved = [
            (name, tensor, parameter)
            for key, parameter in zip(keys, parameters, strict=False)  # Torch checks the counts.
            for name, tensor in state_dict["state"].get(key, {}).items()
            if name != "step"
        ]
        for each in saved:
            check_state(*each)
        super().load_state_dict(state_dict)
        for name, tensor, parameter in saved:
            self.state[parameter][name] = tensor.to(
                parameter.device, wide(parameter.dtype), copy=True
            )

    def __getstate__(self) -> dict[str, Any]:
        own = ("_fuse", "_interval", "_calls", "_totals")
        return super().__getstate__() | {name: getattr(self, name) for name in own}

    def _begin(
        self, config: Config, parameters: list[Any], gradients: list[Any], *, stacked: bool
    ) -> Callable[[], None]:
        """Measure one batch, and return what will move it."""
        first, states = parameters[0], [self.state[parameter] for parameter in parameters]
        ops, dtype = ops_for(first, fuse=self._fuse), wide(first.dtype)
        slots = {name: slot(name, parameters, states) for name in config.slots}
        weights = parameters if dtype == first.dtype else [p.to(dtype) for p in parameters]
        if dtype != gradients[0].dtype:
            gradients = [gradient.to(dtype) for gradient in gradients]
        steps = [state.get("step", 0) + 1 for state in states]
        batch = Batch(
            weights, gradients, slots, ops.counts(steps, weights[0]), config.learning_rate
        )
        pending = begin(ops, config, batch, stacked=stacked)
        if ops.eager and not pending.finite.all():
            shape = tuple(parameters[pending.finite.argmin()].shape)
            raise InputError(f"the gradient of a parameter of shape {shape} holds NaN or infinity")

        def finish() -> None:
            # The pass over the weights empties the processor's caches, so all else comes first.
            for state, count in zip(states, steps, strict=True):
                state["step"] = count
            if self._calls % self._interval == 0:
                self._totals[first.device] = self._totals.get(first.device, 0) + diagnostics.totals(
                    ops, pending
                )
            moved = pending.finish()
            written = [(slots[name], new) for name, new in moved.slots.items()]
            for targets, values in [(parameters, moved.weights), *written]:
                if values is not targets:
                    torch._foreach_copy_(targets, values)

        return finish


def _with_lr(options: dict[str, Any]) -> dict[str, Any]:
    """The options with the rate under Torch's name for it."""
    options = dict(options)
    rates = [
        rate
        for rate in (options.pop("lr", None), options.pop("learning_rate", None))
        if rate is not None
    ]
    if len(rates) > 1:
        raise InputError(f"give lr or learning_rate, not both: got {rates[0]} and {rates[1]}")
    return options | {"lr": rates[0] if rates else None}


def _config(group: dict[str, Any], *, strict: bool = False) -> Config:
    """A group's options, checked again at each step, since anyone may have changed them."""
    names = group.keys() - {"lr"} if strict else _OPTIONS
    options = {name: group[name] for name in names}
    if group.get("momentum") is not None:
        options["beta"] = group["momentum"]
    rate = group["lr"]
    return Config(learning_rate=rate.item() if isinstance(rate, torch.Tensor) else rate, **options)
