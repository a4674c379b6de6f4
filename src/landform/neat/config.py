"""NEAT's options, checked once for every back end."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal

from landform.arrays import check_flag
from landform.errors import InputError, check_choice, check_count, check_number, did_you_mean

_NOT_NEGATIVE = "that is finite and not negative", lambda value: 0 <= value < math.inf
_POSITIVE = "that is finite and above 0", lambda value: 0 < value < math.inf
_DECAY = "from 0 to below 1", lambda value: 0 <= value < 1
_SHARE = "from 0 to 1", lambda value: 0 <= value <= 1
_RANGES = {
    **dict.fromkeys(("learning_rate", "alpha", "weight_decay"), _NOT_NEGATIVE),
    **dict.fromkeys(("sparsity_l1", "prune_threshold"), _NOT_NEGATIVE),
    **dict.fromkeys(("adaptive_alpha_min", "adaptive_alpha_max"), _NOT_NEGATIVE),
    **dict.fromkeys(("adaptive_correction_min_scale", "adaptive_correction_max_scale"), _POSITIVE),
    **dict.fromkeys(("eps", "nce_clip_ratio"), _POSITIVE),
    **dict.fromkeys(("beta", "second_moment_beta", "opponent_ema_decay"), _DECAY),
    **dict.fromkeys(("adaptive_correction_decay", "gradient_noise_decay"), _DECAY),
    **dict.fromkeys(("opponent_blend", "conflict_threshold"), _SHARE),
    "lookahead_alpha": ("above 0 and at most 1", lambda value: 0 < value <= 1),
}
_CHOICES = {
    "nce_mode": ("projection", "cosine", "off"),
    "opponent_source": ("momentum", "previous_gradient", "gradient_ema", "blended"),
    "update_mode": ("momentum", "lion"),
    "opponent_mode": ("mean_excluding_self", "batch_mean"),
    "player_reduction": ("mean", "sum"),
}

AVERAGES = ("conflict_average", "noise_average", "agreement_average")
"""The parts of the state that are one number per tensor."""
TENSORS = ("momentum", "second_moment", "previous_gradient", "gradient_ema", "slow_weights")
"""The parts that have the shape of the weights."""


@dataclass(frozen=True, init=False)
class Config:
    """NEAT's options, given by keyword. The manual's page on NEAT explains each one.

    Examples:
        >>> Config().learning_rate, Config(adaptive_preconditioning=True).learning_rate
        (0.1, 0.001)
    """

    learning_rate: float = None  # type: ignore[assignment]  # By default, set by the mode.
    alpha: float = 0.25
    beta: float = 0.9
    nce_mode: Literal["projection", "cosine", "off"] = "projection"
    nce_clip_ratio: float = 1.0
    correction_warmup_steps: int = 0
    conflict_threshold: float = 0.0
    opponent_source: str = "momentum"
    opponent_ema_decay: float = 0.9
    opponent_blend: float = 0.5
    adaptive_correction: bool = False
    adaptive_correction_decay: float = 0.9
    adaptive_correction_min_scale: float = 1.0
    adaptive_correction_max_scale: float = 3.0
    adaptive_alpha: bool = False
    adaptive_alpha_min: float = 0.0
    adaptive_alpha_max: float = 1.0
    gradient_noise_decay: float = 0.95
    adaptive_preconditioning: bool = False
    second_moment_beta: float = 0.999
    precondition_nce: bool = True
    eps: float = 1e-8
    bias_correction: bool = False
    update_mode: Literal["momentum", "lion"] = "momentum"
    nesterov: bool = False
    gradient_centralization: bool = False
    output_axis: int | None = None
    weight_decay: float = 0.0
    decouple_weight_decay: bool = True
    sparsity_l1: float = 0.0
    prune_threshold: float = 0.0
    lookahead_k: int = 0
    lookahead_alpha: float = 0.5
    opponent_mode: Literal["mean_excluding_self", "batch_mean"] = "mean_excluding_self"
    player_reduction: Literal["mean", "sum"] = "mean"

    def __init__(self, **options: Any) -> None:
        values = vars(self)
        for name, value in options.items():
            # Torch rebuilds its groups' options at each step, and most are the defaults.
            if name not in DEFAULTS or value is not DEFAULTS[name]:
                values[name] = _checked(name, value)
        if self.learning_rate is None:
            usual = 1e-3 if self.adaptive_preconditioning else 0.1
            values["learning_rate"] = 1e-4 if self.update_mode == "lion" else usual
        for low in ("adaptive_alpha_min", "adaptive_correction_min_scale"):
            high = low.replace("min", "max")
            if getattr(self, high) < getattr(self, low):
                given = f"{getattr(self, high)} and {getattr(self, low)}"
                raise InputError(f"{high} must be at least {low}: got {given}")

    @cached_property
    def slots(self) -> tuple[str, ...]:
        """The state that these options need."""
        needed = {
            "momentum": True,
            "second_moment": self.adaptive_preconditioning,
            "previous_gradient": self.adaptive_alpha or self.opponent_source == "previous_gradient",
            "gradient_ema": self.adaptive_alpha
            or self.opponent_source in ("gradient_ema", "blended"),
            "slow_weights": self.lookahead_k > 0,
            "conflict_average": self.adaptive_alpha or self.adaptive_correction,
            "noise_average": self.adaptive_alpha,
            "agreement_average": self.adaptive_alpha,
        }
        return tuple(name for name, used in needed.items() if used)

    def check_for_players(self) -> None:
        """Refuse options that would be ignored: a player's opponent is the other players."""
        ignored = ["opponent_source", "opponent_blend"]
        if not self.adaptive_alpha:
            ignored.append("opponent_ema_decay")
        for name in ignored:
            if getattr(self, name) != DEFAULTS[name]:
                raise InputError(
                    f"{name} has no meaning with players, whose opponent is set by opponent_mode: "
                    f"got {getattr(self, name)!r}"
                )


DEFAULTS: dict[str, Any] = {field.name: field.default for field in fields(Config)}

_STATELESS = {"alpha", "nce_mode", "nce_clip_ratio", "conflict_threshold"}
_STATELESS |= {"opponent_mode", "player_reduction"}


def stateless(options: dict[str, Any]) -> Config:
    """The options of a correction that is made without an optimizer."""
    config = Config(**options)
    if stateful := options.keys() - _STATELESS:
        raise InputError(f"{min(stateful)} needs an optimizer's state; use player_step for it")
    return config


def _checked(name: str, value: Any) -> Any:
    """The value as a plain Python one, which can be saved."""
    if name not in DEFAULTS:
        raise InputError(f"NEAT has no option {name!r}.{did_you_mean(name, DEFAULTS)}")
    if name in _RANGES:
        check_number(name, value, *_RANGES[name])
        return float(value)
    if name in _CHOICES:
        check_choice(name, value, _CHOICES[name])
        return str(value)
    if isinstance(DEFAULTS[name], bool):
        check_flag(name, value)
        return bool(value)
    check_count(name, value, least=-64 if name == "output_axis" else 0)
    return int(value)
