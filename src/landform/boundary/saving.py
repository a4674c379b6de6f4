"""A map as it is saved: its runs and its model. The findings are worked out again on loading."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Floats, saved_array
from landform.boundary.adherence.walker import Adherence
from landform.boundary.field import Field
from landform.boundary.halfspaces import Halfspaces
from landform.errors import check_count
from landform.runs.limits import FailureRule
from landform.saved import Format, SavedSpace
from landform.space.inputs import Label
from landform.surrogate.cube import Cube


class SavedMesh(NamedTuple):
    points: Floats
    normals: Floats
    metric: Floats


@dataclass(frozen=True)
class SavedMap:
    space: SavedSpace
    rule: FailureRule
    x: list[list[Label]]
    answers: list[float | None]
    evaluations: int
    uniform_runs: int
    field: Field
    doubt: tuple[float, float]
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


FORMAT = Format("boundary map", SavedMap, 10**9, (".json",), {1: _from_version_1})


def checked_fields(saved: SavedMap) -> dict[str, Any]:
    """Those of a `BoundaryMap`."""
    cube = Cube(saved.space.space())
    d, codes = cube.d, np.atleast_2d(cube.space.rows("x", saved.x))
    cube.space.check_inside("x", codes)
    answers = np.array(saved.answers, np.float64).reshape(len(codes))
    if not np.isfinite(answers).any():
        raise ValueError("no run has an answer")
    check_count("evaluations", saved.evaluations, least=0)
    check_count("uniform_runs", saved.uniform_runs, least=0)
    if not saved.field.parts:
        raise ValueError("it has no model")
    for kernel, knots, coefficients in saved.field.parts:
        saved_array("centre", kernel.centre, d)
        saved_array("metric", kernel.metric, d, d)
        saved_array("coefficients", coefficients, len(saved_array("knots", knots, -1, d)))
    saved.field.with_slopes(np.full((1, d), 0.5))  # Its other arrays must fit too.
    fields = vars(saved) | {"cube": cube, "codes": codes, "answers": answers}
    del fields["space"], fields["x"]
    if saved.mesh:
        points = saved_array("mesh", saved.mesh.points, -1, d)
        normals = saved_array("mesh", saved.mesh.normals, len(points), d)
        fields["mesh"] = Halfspaces(
            cube, points, normals, saved_array("mesh", saved.mesh.metric, d, d)
        )
        fields["jump_axes"] = saved_array("jump_axes", saved.jump_axes, d, d)
    return fields
