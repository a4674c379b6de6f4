"""A map as JSON. Loading takes the runs and the model, and derives the findings again."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from landform.boundary.adherence import Adherence
from landform.boundary.cube import Cube
from landform.boundary.halfspaces import Halfspaces
from landform.boundary.kernel import Field, Kernel, Part
from landform.boundary.rule import Rule
from landform.errors import check_count
from landform.files import PathLike, check_output, load_json, save_json
from landform.runs import Floats
from landform.space import LogScale, as_box

if TYPE_CHECKING:
    from landform.boundary.result import BoundaryMap

_KIND, _VERSION = "boundary map", 1
MAX_BYTES = 10**9


def plain(value: Any) -> Any:
    """Arrays as lists, named tuples as objects, and NaN as None."""
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), np.array(None), value).tolist()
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


def save(found: "BoundaryMap", path: PathLike) -> Path:
    target, box, mesh = check_output(path, "the map", ".json"), found.cube.box, found.mesh
    names = ("points", "normals", "x", "answers", "uniform_runs", "field", "doubt", "jump_axes")
    fields = findings(found) | {name: plain(getattr(found, name)) for name in names}
    fields |= {
        "bounds": np.c_[box.low, box.high].tolist(),
        "named": bool(box.names),
        "log_inputs": box.logs,
        "adherence": found.adherence and asdict(found.adherence),
        "mesh": mesh and plain((mesh.unit_points, mesh.unit_normals, mesh.metric)),
    }
    return save_json(target, _KIND, _VERSION, fields)


def load(path: PathLike) -> dict[str, Any]:
    """The fields of a `BoundaryMap`."""
    return load_json(path, _KIND, _VERSION, MAX_BYTES, _fields)


def array(name: str, given: Any, *shape: int) -> Floats:
    """Finite numbers of the given shape, where −1 is any length."""
    values = np.array(given, np.float64)
    if not values.size and shape[0] < 1:
        return values.reshape(0, *shape[1:])
    if values.shape != (len(values) if shape[0] < 0 else shape[0], *shape[1:]):
        raise ValueError(f"{name} has the shape {values.shape}")
    if not (np.abs(values) < np.inf).all():
        raise ValueError(f"{name} holds something other than finite numbers")
    return values


def _fields(saved: dict[str, Any]) -> dict[str, Any]:
    pairs = [
        LogScale(*ends) if at in saved["log_inputs"] else ends
        for at, ends in enumerate(saved["bounds"])
    ]
    cube = Cube(as_box(dict(zip(saved["inputs"], pairs, strict=True)) if saved["named"] else pairs))
    d, x = cube.d, array("x", saved["x"], -1, len(pairs))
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
        "rule": Rule(**saved["rule"]).checked(),
        "x": x,
        "answers": answers,
        "evaluations": saved["evaluations"],
        "uniform_runs": saved["uniform_runs"],
        "field": Field(
            tuple(_part(part, d) for part in saved["field"]["parts"]), bool(saved["field"]["union"])
        ),
        "doubt": tuple(array("doubt", saved["doubt"], 2).tolist()),
        "adherence": saved["adherence"] and Adherence(**saved["adherence"]),
        "notes": tuple(map(str, saved["notes"])),
    }
    if saved["mesh"]:
        points, normals, metric = saved["mesh"]
        points = array("mesh", points, -1, d)
        normals, metric = array("mesh", normals, len(points), d), array("mesh", metric, d, d)
        fields["mesh"] = Halfspaces(cube, points, normals, metric)
        fields["jump_axes"] = array("jump_axes", saved["jump_axes"], d, d)
    return fields


def _part(saved: dict[str, Any], d: int) -> Part:
    shapes = {"centre": (d,), "metric": (d, d), "weights": (6,)}
    kernel = Kernel(*(array(name, saved["kernel"][name], *shape) for name, shape in shapes.items()))
    knots = array("knots", saved["knots"], -1, d)
    return Part(kernel, knots, array("coefficients", saved["coefficients"], len(knots)))
