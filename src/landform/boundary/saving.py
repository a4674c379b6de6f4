"""A map as it is saved: its runs and its model. The findings are worked out again on loading."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Floats, saved_array
from landform.boundary.adherence.walker import Adherence
from landform.boundary.field import Field
from landform.boundary.halfspaces import Halfspaces
from landform.boundary.parts import Accuracy, Change
from landform.errors import check_count
from landform.runs.limits import FailureRule, Limits
from landform.saved import Format, SavedSpace
from landform.space.inputs import Label
from landform.surrogate.cube import Cube
from landform.surrogate.kernel import KernelExpansion
from landform.surrogate.pieces.model import Piecewise


class SavedMesh(NamedTuple):
    points: Floats
    normals: Floats
    metric: Floats


@dataclass(frozen=True)
class SavedMap:
    space: SavedSpace
    limits: tuple[FailureRule, ...]
    x: list[list[Label]]
    answers: list[list[float | None]]
    evaluations: int
    uniform_runs: int
    fields: tuple[Field, ...]
    crash_zone: KernelExpansion | None
    accuracy: Accuracy
    accuracies: tuple[Accuracy, ...]
    compared: Change | None
    adherence: Adherence | None
    mesh: SavedMesh | None
    jump_axes: Floats | None
    notes: tuple[str, ...]


def _from_version_1(old: dict[str, Any]) -> dict[str, Any]:
    """It had plain ranges among its other fields, and listed a kernel's weights in order."""
    names = "level", "plane", "quadric", "bowl", "smooth", "noise"
    for part in old["field"]["parts"]:
        part["kernel"]["weights"] = dict(zip(names, part["kernel"]["weights"], strict=True))
    space = {key: old[key] for key in ("inputs", "named", "bounds", "log_inputs")}
    return old | {"space": space}


def _from_version_2(old: dict[str, Any]) -> dict[str, Any]:
    """It had one output, with one model for both of its limits, and no model of the crashes."""
    sides = 1 if old["rule"].get("upper") is None else 2
    return old | {
        "limits": [old["rule"]],
        "answers": [[answer] for answer in old["answers"]],
        "fields": [old["field"]] * sides,
        "crash_zone": None,
        "accuracy": old["doubt"],
        "accuracies": [old["doubt"]],
        "compared": None,
    }


FORMAT = Format(
    "boundary map", SavedMap, 10**9, (".json",), {1: _from_version_1, 2: _from_version_2}
)


def checked_fields(saved: SavedMap) -> dict[str, Any]:
    """Those of a `BoundaryMap`."""
    cube = Cube(saved.space.space())
    d, codes = cube.d, np.atleast_2d(cube.space.rows("x", saved.x))
    cube.space.check_inside("x", codes)
    answers = np.array(saved.answers, np.float64).reshape(len(codes), len(saved.limits))
    if not np.isfinite(answers).any():
        raise ValueError("no run has an answer")
    check_count("evaluations", saved.evaluations, least=0)
    check_count("uniform_runs", saved.uniform_runs, least=0)
    limits = Limits(saved.limits)
    if len(saved.fields) != len(limits.sides) or len(saved.accuracies) != len(saved.limits):
        raise ValueError("it needs a model for each limit")
    for model in filter(None, [*saved.fields, saved.crash_zone]):
        _check_model(model, d)
    fields = vars(saved) | {"cube": cube, "codes": codes, "y": answers, "limits": limits}
    fields["change"] = fields.pop("compared")
    del fields["space"], fields["x"], fields["answers"]
    if saved.mesh:
        points = saved_array("mesh", saved.mesh.points, -1, d)
        normals = saved_array("mesh", saved.mesh.normals, len(points), d)
        fields["mesh"] = Halfspaces(
            cube, points, normals, saved_array("mesh", saved.mesh.metric, d, d)
        )
        fields["jump_axes"] = saved_array("jump_axes", saved.jump_axes, d, d)
    return fields


def _check_model(model: Field | KernelExpansion | Piecewise, d: int) -> None:
    if isinstance(model, Field):
        if not model.parts:
            raise ValueError("it has no model")
        for part in model.parts:
            _check_model(part, d)
        return
    saved_array("centre", model.kernel.centre, d)
    saved_array("metric", model.kernel.metric, d, d)
    shape = [len(saved_array("knots", model.knots, -1, d))]
    if isinstance(model, Piecewise):
        shape.append(len(model.groups))
        saved_array("metric", model.metric, d, d)
        saved_array("offsets", model.offsets, len(model.mirrored))
        # Its compiled code checks no index.
        is_whole = set(model.groups) == set(range(len(set(model.groups)) or 1))
        if len(model.mirrored) != len(model.groups) or not is_whole or not model.softness > 0:
            raise ValueError("its pieces do not fit together")
    saved_array("coefficients", model.coefficients, *shape)
    model.with_slopes(np.full((1, d), 0.5))  # Its other arrays must fit too.
