"""The ellipsoid that jumps end on, in the user's units and in the unit cube."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from landform.arrays import Floats
from landform.errors import InputError
from landform.plain import with_names
from landform.ranking import Sensitivity
from landform.surrogate.cube import Cube, lengths_of

Axes = Any
"""One semi-axis per input, in order or by name; a matrix whose columns are the semi-axes; or a
`Sensitivity`."""
_FLATTEST = 1e-9  # Tuned.
_MOST_STRETCH_BY_RANKING = 100  # Tuned.


def ellipsoid_jump(direction: Any, axes: Any) -> Floats:
    """Scale a direction so that the jump ends on an ellipsoid.

    For a direction v and semi-axes a, the jump is v / √Σ(vᵢ/aᵢ)². If the semi-axes are the columns
    of a matrix A, it is v / |A⁻¹v|. Unlike scaling each coordinate, this keeps the direction. The
    jump's length lies between the shortest and the longest semi-axis.

    Args:
        direction: One vector with shape (d,), or many with shape (m, d). Length does not matter.
        axes: One semi-axis per input, or a d × d matrix with the semi-axes as columns.

    Examples:
        >>> ellipsoid_jump([[1, 0], [5, 5]], [4, 3]).round(3).tolist()
        [[4.0, 0.0], [2.4, 2.4]]
    """
    v = _numbers("direction", direction)
    if v.ndim not in (1, 2) or not v.shape[-1] or not v.any(axis=-1).all():
        raise InputError(f"direction needs one vector or rows of them, none zero: got {v!r:.200}")
    matrix = _as_matrix(axes, v.shape[-1])
    _check_solid(matrix / (np.abs(matrix).max(axis=1, keepdims=True) + 1e-300), axes)
    to_ball = np.asarray(np.linalg.inv(matrix).T)
    return onto_ellipsoid(v / np.abs(v).max(axis=-1, keepdims=True), to_ball)


def onto_ellipsoid(v: Floats, to_ball: Floats) -> Floats:
    return np.asarray(v / lengths_of(v @ to_ball))


def unit_axes(axes: Axes, cube: Cube) -> Floats:
    """The user's axes as the principal semi-axes of the same ellipsoid in the cube."""
    labels = cube.space.labels
    if isinstance(axes, Sensitivity):
        if not axes.total:
            raise InputError(f"axes is a sensitivity without a ranking. {axes.reason}")
        # The output changes alike along each axis if its length is inverse to the input's effect.
        fixed = dict.fromkeys(set(labels) - {labels[at] for at in cube.free}, 0.0)
        effects = np.sqrt(np.maximum(_by_name(fixed | dict(axes.total), labels), 0))[cube.free]
        lengths = 1 / np.maximum(effects, effects.max() / _MOST_STRETCH_BY_RANKING)
        return principal(np.diag(lengths / lengths.max()))
    if not cube.numeric.all():
        raise InputError("a choice has no length, so axes can only be the result of sensitivity")
    axes = with_names(axes) if cube.space.names else axes
    given = _by_name(axes, labels) if isinstance(axes, Mapping) else axes
    matrix = _as_matrix(given, len(labels))[cube.free] / cube.lengths[:, None]
    _check_solid(matrix, axes)
    return principal(matrix)


def principal(axes: Floats) -> Floats:
    """The same ellipsoid by its perpendicular semi-axes, the longest first."""
    turn, lengths, _ = np.linalg.svd(axes, full_matrices=False)
    largest = turn[np.abs(turn).argmax(axis=0), np.arange(len(lengths))]
    return np.asarray(turn * np.sign(largest) * lengths)


def metric_of(axes: Floats) -> Floats:
    """The metric of the same shape, in which the middle one of the axes has length 1."""
    metric = np.linalg.inv(axes).T
    return np.asarray(metric / np.exp(np.median(np.log(np.linalg.svdvals(metric)))))


def _by_name(values: Mapping[str, Any], labels: tuple[str, ...]) -> Floats:
    if set(values) != set(labels):
        raise InputError(f"axes needs the inputs {labels}: got {tuple(values)}")
    return _numbers("axes", [values[name] for name in labels])


def _numbers(argument: str, given: Any) -> Floats:
    try:
        values = np.array(given, np.float64)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if not np.isfinite(values).all():
        raise InputError(f"{argument} needs finite numbers: got {given!r:.200}")
    return values


def _as_matrix(axes: Any, d: int) -> Floats:
    values = _numbers("axes", axes)
    if values.shape not in ((d,), (d, d)):
        raise InputError(
            f"axes needs {d} semi-axes or a {d} × {d} matrix: got shape {values.shape}"
        )
    if values.ndim == 1 and (values < 0).any():
        raise InputError(f"axes needs semi-axes above 0: got {values.tolist()}")
    return np.diag(values) if values.ndim == 1 else values


def _check_solid(matrix: Floats, given: Any) -> None:
    lengths = np.linalg.svdvals(matrix)
    if not lengths[-1] > _FLATTEST * lengths[0]:
        raise InputError(f"axes needs independent semi-axes, all above 0: got {given!r:.200}")
