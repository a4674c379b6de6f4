"""SEMBAS's JSON report: failing points of the unit cube, with their outward normals."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from landform.arrays import saved_array
from landform.boundary.adherence.walker import Adherence
from landform.boundary.halfspaces import Halfspaces
from landform.boundary.result import BoundaryMap
from landform.boundary.saving import FORMAT
from landform.errors import InputError
from landform.files import PathLike, check_replaceable, read_json, write_text
from landform.space import Bounds, as_space
from landform.surrogate.cube import Cube, unit_vectors


def read_sembas(path: PathLike, bounds: Bounds | None = None) -> Halfspaces:
    """The boundary in a SEMBAS report. `bounds` are those that its unit cube stands for.

    >>> read_sembas("report.json").contains([[0.5, 0.5]])  # doctest: +SKIP
    """
    cube = None if bounds is None else Cube(as_space(bounds))
    if cube:
        cube.check_plain("SEMBAS's format")
    report = read_json(path, "a SEMBAS report", FORMAT.most_bytes)
    try:
        given = report["boundary_points"]
        d = len(cube.space) if cube else len(given[0])
        points = saved_array("boundary_points", given, -1, d)
        normals = saved_array("boundary_surface", report["boundary_surface"], len(points), d)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        wanted = f" of {len(cube.space)} inputs" if cube else ""
        raise InputError(f"{path} is not a SEMBAS report{wanted}: {cause}") from None
    whole = as_space([(0, 1)] * d)
    whole.check_inside(f"{path}, whose points belong in the unit cube,", points)
    cube = cube or Cube(whole)
    normals = unit_vectors(normals[:, cube.free])
    return Halfspaces(cube, points[:, cube.free], normals, np.eye(cube.d))


def check_sembas_path(path: PathLike) -> Path:
    return check_replaceable(path, "SEMBAS report", ".json", mark='"explorer_type"')


def write_sembas(found: BoundaryMap, path: PathLike) -> Path:
    """Write a map's boundary as a SEMBAS report, for tools that read those.

    >>> write_sembas(found, "report.json")  # doctest: +SKIP
    """
    if not isinstance(found, BoundaryMap):
        raise InputError(f"found must be a BoundaryMap: got {type(found).__name__}")
    found.cube.check_plain("SEMBAS's format")
    target, boundary = check_sembas_path(path), found.halfspaces
    points = boundary.unit_points
    # The format describes a mesh, so it is given the one that these points would make.
    gaps = np.sort(np.linalg.norm(points[:, None] - points, axis=2), axis=1)[:, 1:2]
    jump = float(np.median(gaps)) if gaps.size else 1.0
    report: dict[str, Any] = {
        "explorer_type": "landform",
        "adherer_type": "landform",
        "explorer_parameters": {"d": jump, "margin": 0.9 * jump},
        "adherer_parameters": {"delta_angle": Adherence().radians, "max_rotation": None},
        "b_count": len(points),
        "boundary_points": found.cube.padded(points).tolist(),
        "boundary_surface": found.cube.padded(boundary.unit_normals).tolist(),
        "notes": f"{found.summary} The unit cube stands for {dict(found.cube.space)}.",
    }
    write_text(target, json.dumps(report, allow_nan=False) + "\n")
    return target
