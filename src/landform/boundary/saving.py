"""A map as JSON. Loading takes the runs and the model, and derives the findings again."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from landform.boundary.adherence import Adherence
from landform.boundary.cube import Cube
from landform.boundary.field import Field
from landform.boundary.halfspaces import Halfspaces
from landform.boundary.rule import FailureRule
from landform.errors import check_count
from landform.files import PathLike, check_replaceable, load_json, save_json
from landform.runs import saved_array
from landform.space import Box
from landform.surrogate.kernel import Kernel, KernelExpansion, Weights

if TYPE_CHECKING:
    from landform.boundary.result import BoundaryMap

_KIND, _VERSION = "boundary map", 1
MAX_BYTES = 10**9


def plain(value: Any) -> Any:
    """Arrays as lists, named tuples as objects, and NaN as None."""
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), np.array(None), value).tolist()
    if isinstance(value, Kernel):  # A map's kernel has no warp, and no terms after the noise.
        centre, metric, weights = plain((value.centre, value.metric, value.weights[:6]))
        return {"centre": centre, "metric": metric, "weights": weights}
    if hasattr(value, "_asdict"):
        return {name: plain(each) for name, each in value._asdict().items()}
    return list(map(plain, value)) if isinstance(value, tuple) else value


def findings(found: "BoundaryMap") -> dict[str, Any]:
    margins = found.observations.y
    names = ("summary", "inputs", "rule", "evaluations", "volume", "volume_interval", "missed")
    names += ("regions", "axes", "pairs", "notes")  # type: ignore[assignment]
    return {name: plain(getattr(found, name)) for name in names} | {
        "method": "adherence" if found.adherence else "auto",
        "runs": len(margins),
        "failing_runs": int((margins <= 0).sum()),
        "unanswered_runs": int(np.isnan(margins).sum()),
    }


def check_map_path(path: PathLike) -> Path:
    return check_replaceable(path, _KIND, ".json")


def save(found: "BoundaryMap", path: PathLike) -> Path:
    target, box, mesh = check_map_path(path), found.cube.box, found.mesh
    names = ("points", "normals", "x", "answers", "uniform_runs", "field", "doubt", "jump_axes")
    fields = findings(found) | {name: plain(getattr(found, name)) for name in names}
    fields |= box.to_dict() | {
        "adherence": found.adherence and asdict(found.adherence),
        "mesh": mesh and plain((mesh.unit_points, mesh.unit_normals, mesh.metric)),
    }
    return save_json(target, _KIND, _VERSION, fields)


def load(path: PathLike) -> dict[str, Any]:
    """The fields of a `BoundaryMap`."""
    return load_json(path, _KIND, _VERSION, MAX_BYTES, _fields)


def _fields(saved: dict[str, Any]) -> dict[str, Any]:
    cube = Cube(Box.from_dict(saved))
    d, x = cube.d, saved_array("x", saved["x"], -1, len(cube.box.low))
    cube.box.check_inside("x", x)
    answers = np.array(saved["answers"], np.float64).reshape(len(x))
    if not np.isfinite(answers).any():
        raise ValueError("no run has an answer")
    for name in ("evaluations", "uniform_runs"):
        check_count(name, saved[name], least=0)
    if not saved["field"]["parts"]:
        raise ValueError("it has no model")
    fields = {
        "cube": cube,
        "rule": FailureRule(**saved["rule"]).checked(),
        "x": x,
        "answers": answers,
        "evaluations": saved["evaluations"],
        "uniform_runs": saved["uniform_runs"],
        "field": Field(
            tuple(_part(part, d) for part in saved["field"]["parts"]), bool(saved["field"]["union"])
        ),
        "doubt": tuple(saved_array("doubt", saved["doubt"], 2).tolist()),
        "adherence": saved["adherence"] and Adherence(**saved["adherence"]),
        "notes": tuple(map(str, saved["notes"])),
    }
    if saved["mesh"]:
        points, normals, metric = saved["mesh"]
        points = saved_array("mesh", points, -1, d)
        normals, metric = (
            saved_array("mesh", normals, len(points), d),
            saved_array("mesh", metric, d, d),
        )
        fields["mesh"] = Halfspaces(cube, points, normals, metric)
        fields["jump_axes"] = saved_array("jump_axes", saved["jump_axes"], d, d)
    return fields


def _part(saved: dict[str, Any], d: int) -> KernelExpansion:
    shapes = {"centre": (d,), "metric": (d, d), "weights": (6,)}
    centre, metric, weights = (
        saved_array(name, saved["kernel"][name], *shape) for name, shape in shapes.items()
    )
    kernel = Kernel(centre, metric, Weights(*weights.tolist()))
    knots = saved_array("knots", saved["knots"], -1, d)
    return KernelExpansion(
        kernel, knots, saved_array("coefficients", saved["coefficients"], len(knots))
    )
