"""The values of one call, with how they were measured."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from landform.result import Shown

if TYPE_CHECKING:
    import pandas as pd

# Slopes and directions along an input, and cells across it.
_NEEDS_ORDER = re.compile(r"ela_meta\..*\.(coef\.|cond|intercept)|(pca|cm_\w+|limo|gcm|bt)\.")


@dataclass(frozen=True, eq=False, repr=False)
class Features(Mapping[str, Any], Shown):
    """A read-only mapping from full feature name to value.

    A value is a float, or an array of shape (m,) for m objectives; with tensors, a tensor of the
    same shape. An undefined value is NaN, and `reasons` says why. `n` and `d` count the rows and
    inputs that were used, and `notes` says what was left out. `evaluations` has the runs of the
    function that each group made.
    """

    _values: dict[str, Any]
    _reasons: dict[str, str]
    n: int
    d: int
    scale: str
    maximize: bool
    options: Mapping[str, Mapping[str, Any]]
    notes: tuple[str, ...]
    evaluations: Mapping[str, int] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    @property
    def reasons(self) -> Mapping[str, str]:
        """The cause of each undefined feature, by name."""
        return MappingProxyType(self._reasons)

    def to_pandas(self) -> "pd.Series[float] | pd.DataFrame":
        """A Series by name; for m objectives, a DataFrame with one row each.

        Its `attrs` hold the `scale`, `maximize` and `options` that the values depend on.
        """
        import pandas as pd

        plain = {name: _plain(value) for name, value in self.items()}
        table = pd.DataFrame(plain) if np.ndim(next(iter(plain.values()))) else pd.Series(plain)
        options = plain_options(self.options)
        table.attrs = {"scale": self.scale, "maximize": self.maximize, "options": options}
        return table

    def __repr__(self) -> str:
        width = max(map(len, self))
        lines = [f"Features(n={self.n}, d={self.d}, scale={self.scale!r})"]
        for name, value in self.items():
            text = np.array2string(
                np.asarray(_plain(value)), threshold=6, formatter={"all": "{:.6g}".format}
            )
            reason = f"  ({self._reasons[name]})" if name in self._reasons else ""
            lines.append(f"  {name:{width}}  {text}{reason}")
        if "nbc_soft" in self.options:
            lines.append(f"  {options_text({'nbc_soft': self.options['nbc_soft']})}")
        lines += [f"  {group} made {runs:,} runs." for group, runs in self.evaluations.items()]
        return "\n".join(lines + [f"  {note}" for note in self.notes])


def without_order(found: Features, names: Sequence[str]) -> Features:
    """With a reason in place of each feature that needs an order, if any choices are named."""
    lost = [name for name in found if names and _NEEDS_ORDER.match(name)]
    reason = f"it needs inputs with an order, and {', '.join(names[:1])} is a choice"
    values = dict(found) | {name: found[name] * np.nan for name in lost}
    return replace(
        found, _values=values, _reasons=dict(found.reasons) | dict.fromkeys(lost, reason)
    )


def plain_options(options: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """Options for JSON, which has no infinity: that is "inf"."""

    def plain(value: Any) -> Any:
        if isinstance(value, tuple):
            return list(value)
        return "inf" if value == np.inf else value

    return {group: {k: plain(v) for k, v in own.items()} for group, own in options.items()}


def options_text(options: Mapping[str, Mapping[str, Any]]) -> str:
    """Options in the form that `--option` takes, with spaces between them."""

    def text(value: Any) -> str:
        if isinstance(value, tuple):
            return ",".join(map(text, value))
        return value if isinstance(value, str) else json.dumps(value)

    return " ".join(
        f"{group}.{name}={text(value)}"
        for group, own in options.items()
        for name, value in own.items()
        if value is not None
    )


def _plain(value: Any) -> Any:
    return value if isinstance(value, float) else value.tolist()
