"""A Torch parameter group: its options, its rate, and what it may hold."""

from difflib import get_close_matches
from typing import Any

import torch

from landform.errors import InputError
from landform.neat.config import DEFAULTS, Config
from landform.neat.torch import shards

OPTIONS = [name for name in DEFAULTS if name != "learning_rate"]


def check_names(group: dict[str, Any], defaults: dict[str, Any]) -> None:
    if group.get("maximize"):
        raise InputError("NEAT has no option 'maximize'; negate the loss")
    for name in group.keys() - defaults.keys() - {"params"}:
        # Groups may carry labels of the user's own, but not near misses of an option.
        close = get_close_matches(name, DEFAULTS, n=1, cutoff=0.8)
        if close and not name.startswith(f"{close[0]}_"):
            raise InputError(f"NEAT has no option {name!r}. Did you mean {close[0]!r}?")


def fault(parameters: list[Any]) -> Any:
    """What makes a group's parameters unfit, if anything."""
    for parameter in parameters:
        if not parameter.is_floating_point():
            return parameter.dtype
        if parameter.layout != torch.strided:
            return parameter.layout
        if shards.is_flattened(parameter):
            return "a flattened shard of FullyShardedDataParallel; use fully_shard"
    return "one of them twice" if len(set(parameters)) < len(parameters) else None


def with_lr(options: dict[str, Any]) -> dict[str, Any]:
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


def config_of(group: dict[str, Any], *, strict: bool = False) -> Config:
    """A group's options, checked again at each step, since anyone may have changed them."""
    names = group.keys() - {"lr"} if strict else OPTIONS
    options = {name: group[name] for name in names}
    if group.get("momentum") is not None:
        options["beta"] = group["momentum"]
    rate = group["lr"]
    if isinstance(rate, torch.Tensor):
        if rate.numel() != 1:
            raise InputError(f"Tensor lr must be 1-element: got shape {tuple(rate.shape)}")
        rate = rate.item() if rate.is_cpu else 0.0  # Reading it would wait for the device.
    return Config(learning_rate=rate, **options)


def rate_of(group: dict[str, Any], config: Config, parameter: Any) -> Any:
    """The learning rate: a number, or a tensor that stays on its device."""
    rate = group["lr"]
    if not isinstance(rate, torch.Tensor) or rate.is_cpu:
        return config.learning_rate
    return rate.item() if parameter.is_cpu else rate.reshape(()).to(parameter.device)
