"""What a twin must match, and the part that each feature plays."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, cast

from landform.ela import Features
from landform.ela.catalogue import GROUPS
from landform.ela.design import Scale
from landform.ela.request import feature_names, resolve
from landform.errors import InputError
from landform.twin.records import Role

HELD_OUT = "ic"


@dataclass(frozen=True)
class Target:
    """Feature values, and how they were measured. `sampled` says that they come from one sample,
    and so carry its noise. `skipped` gives the reason for each feature that plays no part."""

    values: Mapping[str, float]
    roles: Mapping[str, Role]
    skipped: Mapping[str, str]
    scale: Scale
    options: Mapping[str, Mapping[str, Any]]
    maximize: bool
    sampled: bool

    def named(self, role: Role) -> list[str]:
        return [name for name, own in self.roles.items() if own == role]


def _follows_y_units(name: str) -> bool:
    patterns = "*.intercept", "*.coef.min", "*.coef.max", "*.fd_cov", "*.fitness_*", "*.cov_init"
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def as_target(given: Any) -> Target:
    """Check a `Features`, or a mapping from full name to value."""
    if not hasattr(given, "items") or not len(given):
        raise InputError(
            f"target needs a Features or a mapping from feature name to value: got {given!r:.200}"
        )
    sampled = isinstance(given, Features)
    scale, options = (given.scale, _options_of(given)) if sampled else ("xy", {})
    values: dict[str, float] = {}
    roles: dict[str, Role] = {}
    skipped = {}
    for name, value in given.items():
        request, *_ = resolve([name], options, tensors=False, function=True)
        group, (_, _, short) = request.group.name, name.partition(".")
        if short not in request.wanted:
            raise InputError(f"target needs the full name of each feature: got {name!r}")
        number = _number(name, value)
        if math.isnan(number):
            skipped[name] = "it is undefined in the target"
        elif request.group.cost:
            skipped[name] = "it takes runs of its own"
        elif group == "nbc_soft":
            skipped[name] = "it is not an exact feature; use nbc"
        else:
            values[name] = number
            has_slope = group in ("nbc", "disp") or "y" in (request.wanted[short].gradients or "")
            trained = has_slope and not (scale == "none" and _follows_y_units(name))
            roles[name] = (
                "held out" if group == HELD_OUT else "trained" if trained else "verified only"
            )
    if "trained" not in roles.values():
        causes = "".join(f" {name} is left out: {why}." for name, why in [*skipped.items()][:1])
        raise InputError(
            "target has no feature that can be trained; add some of ela_meta, ela_distr, nbc, "
            f"disp or fitness_distance.{causes}"
        )
    # In the catalogue's order, since another would round differently and so give another twin.
    roles = {name: roles[name] for name in feature_names(list(roles), options)}
    values = {name: values[name] for name in roles}
    return Target(
        values, roles, skipped, cast(Scale, scale), options, sampled and given.maximize, sampled
    )


def _options_of(features: Features) -> dict[str, dict[str, Any]]:
    """The options that were used, in the form in which they are given."""
    options: dict[str, dict[str, Any]] = {}
    for group, used in features.options.items():
        shared = GROUPS[group].shared
        for key, value in used.items():
            if value is not None:
                owner = shared.name if shared and key in shared.options else group
                options.setdefault(owner, {})[key] = value
    return options


def _number(name: str, value: Any) -> float:
    try:
        number = (
            math.nan if value is None else float(value.item() if hasattr(value, "item") else value)
        )
    except (TypeError, ValueError, RuntimeError):
        number = math.inf
    if math.isinf(number):
        raise InputError(f"target needs one finite number for {name}: got {value!r:.200}")
    return number
