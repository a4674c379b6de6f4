"""Turn `select` and `options` into the features to compute, or say what is wrong with them."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, NamedTuple

from landform.ela.catalogue import GROUPS, OPTIONS, default_options
from landform.ela.entries import Feature, Group
from landform.errors import InputError, check_count, did_you_mean

Select = str | Iterable[str] | None
Options = Mapping[str, Mapping[str, Any]] | None


class Request(NamedTuple):
    """The wanted features of one group, by their names within it."""

    group: Group
    wanted: Mapping[str, Feature]
    options: Mapping[str, Any]
    gradients: str = ""  # Has "x" and "y" if a wanted feature has a gradient in them.


def feature_costs(select: Select, *, n: int, d: int, options: Options = None) -> dict[str, int]:
    """The most runs of the function that each selected group makes, on n rows of d inputs.

    Local searches usually end long before their limit. A `budget` lowers any of these.

    >>> feature_costs(["nbc", "ela_conv", "gradient"], n=500, d=2)
    {'ela_conv': 1000, 'gradient': 200}
    """
    check_count("n", n, least=2)
    check_count("d", d, least=1)
    return costs(resolve(select, options, tensors=False, function=True), int(n), int(d))


def feature_names(select: Select, options: Options) -> tuple[str, ...]:
    """The full names that a sample gives."""
    requests = resolve(select, options, tensors=False)
    return tuple(f"{group.name}.{name}" for group, wanted, *_ in requests for name in wanted)


def options_of(requests: Iterable[Request]) -> dict[str, dict[str, Any]]:
    """Each group's options, defaults included."""
    return {request.group.name: dict(request.options) for request in requests}


def costs(requests: Iterable[Request], n: int, d: int) -> dict[str, int]:
    return {
        group.name: group.cost(n, d, **options) for group, _, options, _ in requests if group.cost
    }


def resolve(
    select: Select, options: Options, *, tensors: bool, function: bool = False
) -> tuple[Request, ...]:
    """The groups to run, in catalogue order. `function` says whether there is one to run."""
    patterns: tuple[Any, ...] | None = None
    if select is not None:
        several = not isinstance(select, str) and isinstance(select, Iterable)
        patterns = tuple(select) if several else (select,)
        if not patterns or not all(isinstance(pattern, str) for pattern in patterns):
            raise InputError(
                f"select needs a group, a full name, a glob or a list of them: got {select!r}"
            )
    return _resolve(patterns, () if options is None else _check_options(options), tensors, function)


def _check_options(options: Options) -> tuple[tuple[str, str, Any], ...]:
    if not isinstance(options, Mapping):
        raise InputError(f"options must map group names to their options: got {options!r}")
    checked = []
    for name, given in options.items():
        if name not in OPTIONS:
            raise InputError(
                f"options names no group: got {name!r}.{did_you_mean(name, OPTIONS)} "
                f"The groups are {', '.join(OPTIONS)}."
            )
        if not isinstance(given, Mapping):
            raise InputError(f"options[{name!r}] must map option names to values: got {given!r}")
        known = OPTIONS[name]
        for key, value in given.items():
            if key not in known:
                raise InputError(
                    f"{name} has no option {key!r}.{did_you_mean(key, known)} "
                    f"Its options are: {', '.join(known) or 'none'}."
                )
            checked.append((name, key, known[key].check(f"the {name} option {key}", value)))
    return tuple(checked)


@lru_cache(maxsize=256)
def _resolve(
    patterns: tuple[str, ...] | None,
    given: tuple[tuple[str, str, Any], ...],
    tensors: bool,
    function: bool,
) -> tuple[Request, ...]:
    options = {name: default_options(group) for name, group in GROUPS.items()}
    # A group's own setting wins over a shared one.
    for name, key, value in sorted(given, key=lambda setting: setting[0] in GROUPS):
        for group in GROUPS.values():
            if name in (group.name, group.shared and group.shared.name):
                options[group.name][key] = value
    listed = {
        f"{name}.{feature.name}": feature
        for name, group in GROUPS.items()
        for feature in group.listed(options[name])
    }
    usable = {name for name, each in listed.items() if not tensors or each.gradients is not None}
    chosen: set[str] = set()
    for pattern in patterns or [name for name, group in GROUPS.items() if group.default]:
        matches = _matches(pattern, listed)
        if patterns and usable.isdisjoint(matches):
            raise InputError(
                f"{pattern!r} has no Torch form. Pass NumPy arrays for it, as in "
                "y.detach().cpu().numpy(); list_features() gives each feature's back ends."
            )
        if not function:
            matches = [name for name in matches if not GROUPS[name.partition(".")[0]].cost]
        if not matches:
            raise InputError(
                f"{pattern!r} runs the function, and a sample is not enough. Pass it as f to "
                "lf.features, or give landform analyze a problem file and --budget."
            )
        chosen |= usable.intersection(matches)
    requests = []
    for name, group in GROUPS.items():
        wanted = {f.name: f for f in group.listed(options[name]) if f"{name}.{f.name}" in chosen}
        if wanted:
            gradients = "".join(feature.gradients or "" for feature in wanted.values())
            requests.append(Request(group, wanted, options[name], gradients))
    return tuple(requests)


def _matches(pattern: str, listed: Mapping[str, Feature]) -> list[str]:
    if pattern in listed:
        return [pattern]
    glob = f"{pattern}.*" if pattern in GROUPS else pattern
    matches = [name for name in listed if fnmatchcase(name, glob)]
    if not matches:
        raise InputError(
            f"select matches no feature: got {pattern!r}."
            f"{did_you_mean(pattern, [*GROUPS, *listed])} The groups are {', '.join(GROUPS)}."
        )
    return [name for name in matches if not listed[name].on_request] or matches
