"""Arrays, frames, lists and tensors as callers pass them, checked once at the entrance."""

import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from landform.arrays import Floats, Missing, Usable, check_size, usable_rows
from landform.errors import InputError
from landform.space import Bounds, Choice, Space, as_space


def is_tensor(value: Any) -> bool:
    """Without importing Torch: a caller who has a tensor has done that already."""
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _is_pandas(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, (pandas.DataFrame, pandas.Series))


@dataclass(frozen=True, eq=False)
class NamedPoints:
    """Finite points with their inputs' names. Importing pandas for that would slow a command."""

    x: Floats
    names: tuple[str, ...]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.x, dtype, copy=copy)


def column_names(x: Any) -> tuple[str, ...] | None:
    if isinstance(x, NamedPoints):
        return x.names
    return tuple(map(str, x.columns)) if _is_pandas(x) and x.ndim == 2 else None


def name_column(names: tuple[str, ...] | None, column: int) -> str:
    return f"column {names[column]!r}" if names else f"column {column}"


def as_numbers(argument: str, value: Any) -> tuple[Floats, float]:
    """The values as float64 on the host, and the relative precision that they came with."""
    if type(value) is np.ndarray and value.dtype == np.float64:
        return value, 2.0**-52
    if is_tensor(value):
        if value.is_complex():
            raise InputError(f"{argument} must hold real numbers: got {value.dtype}")
        epsilon = sys.modules["torch"].finfo(value.dtype).eps if value.is_floating_point() else 0.0
        return value.double().numpy(force=True), max(epsilon, 2.0**-52)
    if _is_pandas(value):
        value = _from_pandas(argument, value)
    try:
        array = np.asanyarray(value)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"got {array.dtype}")
        numbers = np.asarray(np.ma.filled(array.astype(np.float64, copy=False), np.nan))
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"{argument} must be an array of real numbers: {error}") from None
    return numbers, {"e": 2.0**-10, "f": 2.0**-23}.get(array.dtype.char, 2.0**-52)


def _from_pandas(argument: str, value: Any) -> Any:
    frame = value.to_frame(argument) if value.ndim == 1 else value
    frame = frame.infer_objects()
    for name, dtype in frame.dtypes.items():
        if dtype.kind not in "biuf":
            advice = ""
            if argument == "x":
                advice = ", or pass it to lf.features, which encodes categories"
            raise InputError(
                f"column {name!r} of {argument} holds {dtype}, not numbers; drop it{advice}"
            )
    single = any(dtype == np.float32 for dtype in frame.dtypes)
    exact = frame.to_numpy(np.float64, na_value=np.nan).reshape(value.shape)
    return (
        exact.astype(np.float32) if single and (exact.astype(np.float32) == exact).all() else exact
    )


def as_points(x: Any) -> tuple[Floats, float]:
    """x with shape (n, d), and its precision. A vector is one input."""
    points, epsilon = as_numbers("x", x)
    if points.ndim == 1:
        points = points[:, None]
    if points.ndim != 2 or len(points) < 2 or not points.shape[1]:
        raise InputError(f"x needs shape (n, d) with at least 2 rows: got shape {points.shape}")
    check_size(*points.shape)
    return points, epsilon


def as_objectives(y: Any, n: int) -> tuple[Floats, bool]:
    """y with shape (m, n), and whether it came as one objective."""
    values, _ = as_numbers("y", y)
    if not (values.flags.c_contiguous and values.flags.writeable):
        values = values.copy()  # Kernels would be compiled again for another kind of array.
    if values.shape in ((n,), (n, 1)):
        return values.reshape(1, n), True
    if values.ndim == 2 and values.shape[1] == n and len(values):
        return values, False
    arrived = len(values) if values.ndim == 1 else f"shape {values.shape}"
    hint = f"; m objectives go in shape (m, {n})" if values.ndim > 1 else ""
    raise InputError(f"y needs one value per row of x: got {arrived} for {n} rows{hint}")


def check_same_rows(x: Any, y: Any) -> None:
    """Rows are paired by position, so refuse pandas labels that say otherwise."""
    labelled = _is_pandas(x) and _is_pandas(y) and not x.index.equals(y.index)
    if labelled and len(x) == len(y) and set(x.index) == set(y.index):
        raise InputError(
            "x and y have the same row labels in different orders; pass y.loc[x.index] to pair "
            "them by label, or y.to_numpy() to pair them by position"
        )


def complete_rows(
    points: Floats, y: Floats, names: tuple[str, ...] | None, missing: Missing, maximize: bool
) -> Usable:
    """The policy for NaN and infinity, with cells named as a Python caller knows them."""

    def describe(row: int, column: int) -> str:
        if column == points.shape[1]:
            return f"row {row} of y is {y[row]}"
        return f"row {row}, {name_column(names, column)} of x is {points[row, column]}"

    return usable_rows(points, y, missing, maximize=maximize, describe=describe)


def check_finite(objectives: Floats, single: bool) -> None:
    """Refuse objectives with NaN, infinity, or a range that overflows."""
    if (
        float(np.maximum.reduce(objectives, None)) - float(np.minimum.reduce(objectives, None))
        < np.inf
    ):
        return
    bad = np.argwhere(~np.isfinite(objectives))
    if len(bad):
        objective, row = bad[0]
        if single:
            complete_rows(np.empty((objectives.size, 0)), objectives[0], None, "error", False)
        raise InputError(
            f"row {row} of objective {objective} in y is {objectives[objective, row]}, "
            "not a finite number"
        )
    raise InputError("y spans more than a float can hold; rescale it")


def settle_missing(
    x: Any, y: Any, missing: Missing, maximize: bool
) -> tuple[Any, Any, tuple[str, ...]]:
    """x and y without NaN or infinity, and a note of what that took."""
    points, _ = as_points(x)
    objectives, single = as_objectives(y, len(points))
    if not single:
        what = "a column of categories" if missing == "error" else f"missing={missing!r}"
        raise InputError(f"{what} takes one objective: got {len(objectives)}")
    rows, y_rows = complete_rows(points, objectives[0], column_names(x), missing, maximize)
    if len(rows) < len(points):
        note = f"Left out {len(points) - len(rows):,} of {len(points):,} rows for NaN or infinity."
    elif failed := np.count_nonzero(rows != y_rows):
        note = f"Gave the worst finite y to {failed:,} of {len(points):,} rows that had none."
    else:
        return x, y, ()
    x = x.iloc[rows] if _is_pandas(x) else (x if is_tensor(x) else np.asanyarray(x))[rows]
    return x, (y if is_tensor(y) else objectives[0])[y_rows], (note,)


def has_text(x: Any) -> bool:
    return _is_pandas(x) and x.ndim == 2 and any(kind.kind not in "biuf" for kind in x.dtypes)


def settle_categories(
    x: Any, y: Any, missing: Missing, maximize: bool
) -> tuple[Any, Any, list[str], tuple[str, ...]]:
    """A DataFrame with its categories as numbers, its y, those columns' names, and the notes."""
    from landform.runs.tables import categories

    levels, x = categories.frame_levels(x), x.copy()
    for position, (_, index) in levels.items():
        x.isetitem(position, index)
    x, y, notes = settle_missing(x, y, missing, maximize) if levels else (x, y, ())
    for position, (names, _) in levels.items():
        found = categories.Levels(names, x.iloc[:, position].to_numpy())
        values, places = categories.encode(found, as_objectives(y, len(x))[0][0])
        x.isetitem(position, values)
        notes += (categories.describe(str(x.columns[position]), places),)
    return x, y, [str(x.columns[position]) for position in levels], notes


def space_with_choices(bounds: Bounds | None) -> Space | None:
    kinds = bounds if isinstance(bounds, list) else ()
    if isinstance(bounds, Mapping):
        kinds = list(bounds.values())
    return as_space(bounds) if any(isinstance(kind, (Choice, str)) for kind in kinds) else None


def with_levels(x: Any, space: Space) -> Any:
    """Points of the space as a DataFrame, in which each choice is a category."""
    import pandas as pd

    codes = np.atleast_2d(space.rows("x", x))
    frame = pd.DataFrame(codes, columns=list(space.labels))
    for at, choice in space.choices.items():
        frame.isetitem(at, pd.Categorical([str(choice.labels[int(code)]) for code in codes[:, at]]))
    return frame


def without_choices(space: Space) -> dict[str, Any]:
    return {name: kind for name, kind in space.items() if not isinstance(kind, Choice)}


def with_categories(bounds: Bounds | None, inputs: Sequence[str], levelled: Collection[str]) -> Any:
    """Bounds for all the inputs, from those of the numbers. Categories run from 0 to 1."""
    if bounds is None or not levelled:
        return bounds
    numeric = [name for name in inputs if name not in levelled]
    if not isinstance(bounds, Mapping):
        pairs = as_space(bounds, len(numeric)).values() if numeric else ()
        bounds = dict(zip(numeric, pairs, strict=True))
    return {**bounds, **dict.fromkeys(levelled, (0.0, 1.0))}


def enclosing_space(bounds: Bounds, points: Floats, seen: Space) -> Space:
    """The bounds in the order of x's columns, after checking that they hold every row."""
    box = as_space(bounds, points.shape[1])
    if box.kinds and box.choices:
        raise InputError("a Design takes no choice; lf.features places its options by their mean y")
    # Numbered columns, as in DataFrame(array), have no names to match.
    if (
        box.names
        and seen.names
        and box.names != seen.names
        and not all(map(str.isdigit, seen.names))
    ):
        if set(box.names) != set(seen.names):
            raise InputError(f"bounds names {box.names}, but the columns of x are {seen.names}")
        box = Space({name: box[name] for name in seen.names}, require=box.require)
    if np.count_nonzero((seen.low < box.low) | (seen.high > box.high)):
        # A bound that was rounded along with x, say to float32, is still the bound.
        slack = 1e-7 * (np.abs(box.low) + np.abs(box.high))
        slack = np.nan_to_num(np.minimum(slack, 1e-4 * (box.high - box.low)), posinf=0)
        outside = np.argwhere((points < box.low - slack) | (points > box.high + slack))
        if len(outside):
            row, column = outside[0]
            raise InputError(
                f"row {row}, {name_column(seen.names or box.names, column)} of x is "
                f"{points[row, column]}, outside its bounds [{box.low[column]}, {box.high[column]}]"
            )
    return box
