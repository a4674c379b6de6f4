"""The kinds of input, beyond a plain range."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Floats, check_flag
from landform.errors import InputError, check_number

MAX_LEVELS = 1_000  # A limit, set above real use.
_LARGEST_INTEGER = 2**50  # Floats hold these exactly, and the halves between them.
_TAIL = 1e-12  # The least share of a distribution that lies beyond a value.
_QUANTILES = 2_000  # Of a distribution that SciPy does not know by name, when it is saved.
Label = str | int | float | bool | None


class LogScale(NamedTuple):
    """A range that is sampled and searched on a logarithmic scale.

    Examples:
        >>> from landform import sample
        >>> sample([LogScale(1, 1000)], 3, rng=0).max() > 100
        np.True_
    """

    low: float
    high: float


@dataclass(frozen=True)
class Integer:
    """The whole numbers from `low` to `high`, both included. The function gets an `int`.

    With `log=True`, they are sampled on a logarithmic scale.

    Examples:
        >>> from landform import sample
        >>> sorted(sample({"bays": Integer(4, 6)}, 3, rng=0)[:, 0])
        [4, 5, 6]
    """

    low: int
    high: int
    log: bool = False

    def __post_init__(self) -> None:
        for end in (self.low, self.high):
            wanted = "that is whole and under 1e15 in size"
            check_number("each end of an Integer", end, wanted, _is_whole)
        check_flag("log", self.log)


def _is_whole(value: float) -> bool:
    return abs(value) < _LARGEST_INTEGER and value % 1 == 0


@dataclass(frozen=True, init=False)
class Choice:
    """An input that takes one of several unordered options. The function gets the option itself.

    Examples:
        >>> from landform import sample
        >>> sorted(sample({"alloy": Choice(["steel", "brass"])}, 4, rng=0)[:, 0])
        ['brass', 'brass', 'steel', 'steel']
    """

    options: tuple[Any, ...]

    def __init__(self, options: Iterable[Any]) -> None:
        if isinstance(options, str | bytes) or not isinstance(options, Iterable):
            raise InputError(f"a Choice needs a list of options: got {options!r:.200}")
        if isinstance(options, set | frozenset):
            options = sorted(options, key=repr)  # A set's own order differs between processes.
        listed = tuple(each.item() if isinstance(each, np.generic) else each for each in options)
        if not 1 <= len(listed) <= MAX_LEVELS:
            raise InputError(f"a Choice needs 1 to {MAX_LEVELS:,} options: got {len(listed):,}")
        object.__setattr__(self, "options", listed)
        twice = [label for label, count in Counter(self.labels).items() if count > 1]
        if twice:
            raise InputError(f"a Choice has the option {twice[0]!r} twice")

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """The options as files hold them: text and numbers as they are, other objects by name."""
        labels = list(map(_label, self.options))
        alike = Counter(labels)
        return tuple(
            label if label is option or alike[label] == 1 else f"{label} #{at + 1}"
            for at, (label, option) in enumerate(zip(labels, self.options, strict=True))
        )

    def level(self, value: Any) -> int | None:
        """Which option this is, also as a table or a spreadsheet spells it; None if none."""
        if id(value) in self._by_identity:
            return self._by_identity[id(value)]
        label = _label(value.item() if isinstance(value, np.generic) else value)
        return self.levels.get(label, self._by_spelling.get(_spelling(label)))

    @cached_property
    def _by_identity(self) -> dict[int, int]:
        return {id(option): at for at, option in enumerate(self.options)}

    @cached_property
    def levels(self) -> dict[Label, int]:
        """Which option each label is, exactly as it is spelled."""
        return {label: at for at, label in enumerate(self.labels)}

    @cached_property
    def _by_spelling(self) -> dict[Any, int]:
        spellings = list(map(_spelling, self.labels))
        return {each: at for at, each in enumerate(spellings) if spellings.count(each) == 1}

    def __reduce__(self) -> Any:
        return Choice, (self.options,)  # Identities do not survive a copy.


def _label(option: Any) -> Label:
    if option is None or type(option) in (str, int, bool):
        return option  # type: ignore[no-any-return]
    if type(option) is float:
        return option if math.isfinite(option) else str(option)
    return str(getattr(option, "__name__", None) or re.sub(r" at 0x\w+", "", str(option)))


def _spelling(label: Label) -> Any:
    text = str(label).strip().removeprefix("'").casefold()
    with suppress(ValueError):
        return float({"true": "1", "false": "0"}.get(text, text))
    return text


@dataclass(frozen=True)
class Distributed:
    """A frozen SciPy distribution, cut off at `low` and `high`."""

    law: Any
    low: float = -math.inf
    high: float = math.inf

    def __post_init__(self) -> None:
        with np.errstate(all="ignore"):
            middle = np.asarray(self.quantile(np.float64(0.5)))
        if middle.ndim or not np.isfinite(middle) or not self._mass[1] > _TAIL:
            raise InputError(
                "a distribution needs valid parameters, each one number, and some of its "
                "probability within its bounds"
            )

    @property
    def is_discrete(self) -> bool:
        return hasattr(getattr(self.law, "dist", self.law), "xk") or self._has_steps

    @cached_property
    def _has_steps(self) -> bool:
        return hasattr(self.law, "pmf") and bool(np.all(self.law.pmf(self.law.median()) > 0))

    @cached_property
    def ends(self) -> tuple[float, float]:
        low, high = self.law.support()
        return max(float(low), self.low), min(float(high), self.high)

    @cached_property
    def _mass(self) -> tuple[Any, Any]:
        """The probability below `low`, and that from there to `high`."""
        below = self.law.cdf(np.nextafter(self.low, -np.inf))
        return below, self.law.cdf(self.high) - below

    def quantile(self, unit: Any) -> Floats:
        below, mass = self._mass
        inverse = getattr(self.law, "ppf", None) or self.law.icdf
        x = inverse(below + mass * np.clip(unit, _TAIL, 1 - _TAIL))
        return np.asarray(np.clip(x, self.low, self.high), np.float64)

    def share_below(self, x: Floats) -> Floats:
        """A discrete value lies in the middle of its own probability."""
        below, mass = self._mass
        own = self.law.pmf(x) / 2 if self.is_discrete else 0.0
        return np.asarray(np.clip((self.law.cdf(x) - own - below) / mass, 0, 1))

    def to_dict(self) -> dict[str, Any]:
        import scipy.stats

        low, high = (end if math.isfinite(end) else None for end in (self.low, self.high))
        family = getattr(self.law, "dist", None)
        name = getattr(family, "name", None)
        if name and type(getattr(scipy.stats, name, None)) is type(family):
            arguments = [float(each) for each in self.law.args]
            keywords = {key: float(each) for key, each in self.law.kwds.items()}
            return {"law": name, "args": arguments, "kwds": keywords, "low": low, "high": high}
        # Any other is kept as its quantiles.
        values = self.quantile(np.linspace(0, 1, _QUANTILES + 1))
        name = "discrete" if self.is_discrete else "continuous"
        return {"law": name, "args": values.tolist(), "kwds": {}, "low": None, "high": None}

    @staticmethod
    def from_dict(saved: Mapping[str, Any]) -> "Distributed":
        import scipy.stats

        name, arguments = saved["law"], saved["args"]
        if name in ("discrete", "continuous"):
            values, counts = np.unique(arguments, return_counts=True)
            if name == "discrete":
                return Distributed(scipy.stats.rv_discrete(values=(values, counts / counts.sum())))
            return Distributed(scipy.stats.rv_histogram((counts[1:], values), density=False))
        family = getattr(scipy.stats, name, None)
        if not isinstance(family, scipy.stats.rv_continuous | scipy.stats.rv_discrete):
            raise InputError(f"SciPy has no distribution {name!r}")
        low = -math.inf if saved["low"] is None else saved["low"]
        high = math.inf if saved["high"] is None else saved["high"]
        return Distributed(family(*arguments, **saved["kwds"]), low, high)


Kind = Integer | Choice | Distributed


def read_input(given: Any) -> tuple[float, float, Kind | None]:
    """The ends of an input's range, in which a choice counts its options from 0, and its kind."""
    if isinstance(given, str | bool):
        given = Choice([given])
    if isinstance(given, Choice):
        return 0, len(given.options) - 1, given
    if isinstance(given, Integer):
        return given.low, given.high, given
    if hasattr(given, "cdf") or isinstance(given, Distributed):
        try:
            kind = given if isinstance(given, Distributed) else Distributed(given)
        except (AttributeError, TypeError):
            raise InputError("needs a frozen distribution of one variable, as norm(0, 1)") from None
        return *kind.ends, kind
    with suppress(OverflowError, TypeError, ValueError):
        low, high = (given, given) if isinstance(given, Real) else given
        if not isinstance(given, set | Mapping):
            return float(low), float(high), None
    raise InputError(
        "needs a (low, high) pair, a number, an Integer, a Choice or a distribution: got "
        f"{given!r:.200}"
    )
