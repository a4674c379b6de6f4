"""The types of array, the limits on their size, and the policy for missing values."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from landform.errors import InputError, check_choice


class _FromList(NamedTuple):
    """Tells pydantic how to read an array of a saved file, without importing it here."""

    dtype: type

    def __get_pydantic_core_schema__(self, *_: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(self._read)

    def _read(self, given: Any) -> Any:
        values = np.array(given)
        if (
            not isinstance(given, list)
            or values.dtype.kind not in "if"
            or not np.isfinite(values).all()
        ):
            raise ValueError("it holds something other than finite numbers")
        return values.astype(self.dtype)


Floats = Annotated[NDArray[np.float64], _FromList(np.float64)]
Indices = Annotated[NDArray[np.intp], _FromList(np.intp)]
Flags = NDArray[np.bool_]
Missing = Literal["error", "drop", "worst"]

MAX_ROWS = 1_000_000  # A limit, set above real use.
MAX_INPUTS = 1_000  # A limit, set above real use.
MAX_CELLS = 50_000_000  # A limit, set above real use.
_ROUNDING = 1e-13  # Tuned. Some hundred steps of a float.


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False: got {value!r}")


def check_size(rows: int, inputs: int) -> None:
    """Refuse a sample past the stated limits, before any work is spent on it."""
    if rows > MAX_ROWS or inputs > MAX_INPUTS or rows * inputs > MAX_CELLS:
        raise InputError(
            f"{rows:,} rows of {inputs:,} inputs is past the limit of {MAX_ROWS:,} rows, "
            f"{MAX_INPUTS:,} inputs and {MAX_CELLS:,} cells; use fewer rows or inputs"
        )


def saved_array(name: str, given: Any, *shape: int) -> Floats:
    """From a saved file: finite numbers of the given shape, where −1 is any length."""
    values = np.array(given, np.float64)
    if not values.size and shape[0] < 1:
        return values.reshape(0, *shape[1:])
    if values.shape != (len(values) if shape[0] < 0 else shape[0], *shape[1:]):
        raise ValueError(f"{name} has the shape {values.shape}")
    if not (np.abs(values) < np.inf).all():
        raise ValueError(f"{name} holds something other than finite numbers")
    return values


class Usable(NamedTuple):
    """The complete sample is `x[rows]` and `y[y_rows]`; they differ where a run failed."""

    rows: Indices
    y_rows: Indices


def usable_rows(
    x: Floats, y: Floats, missing: Missing, *, maximize: bool, describe: Callable[[int, int], str]
) -> Usable:
    """Apply the one policy for cells that are NaN or infinite.

    "error" refuses them, "drop" leaves their rows out, and "worst" gives a run without a finite
    objective the worst finite one. `describe(row, column)` names a cell and what it holds, in the
    caller's terms; the objective is column d.
    """
    check_choice("missing", missing, get_args(Missing))
    has_inputs, has_objective = np.isfinite(x).all(axis=1), np.isfinite(y)
    complete = has_inputs & has_objective
    refused = np.flatnonzero(~(has_inputs if missing == "worst" else complete))
    if missing != "drop" and refused.size:
        row = int(refused[0])
        column = int(np.argmin(np.isfinite(np.append(x[row], y[row]))))
        count = f" ({refused.size:,} rows have such a cell)" if refused.size > 1 else ""
        advice = "Leave such rows out with --missing drop (missing='drop' in Python)"
        if has_inputs.all():
            advice += ", or count a failed run as the worst with --missing worst"
        raise InputError(f"{describe(row, column)}, not a finite number{count}. {advice}.")
    rows = np.flatnonzero(complete)
    if not rows.size:
        raise InputError("no row has a finite number in every column")
    if missing != "worst":
        return Usable(rows, rows)
    worst = rows[np.argmin(y[rows]) if maximize else np.argmax(y[rows])]
    every = np.arange(len(y))
    return Usable(every, np.where(has_objective, every, worst))


def is_rounding_only(y: Floats) -> bool:
    """Whether finite values are all the same, apart from the last digits of their arithmetic."""
    low, high = float(y.min()), float(y.max())
    return high / 2 - low / 2 <= _ROUNDING / 2 * max(abs(low), abs(high))
