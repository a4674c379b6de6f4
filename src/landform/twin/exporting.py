"""A twin for other programs: a problem of ioh, or a Python file that needs only NumPy."""

import importlib
import inspect
import re
import textwrap
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from landform.errors import InputError
from landform.files import PathLike, check_replaceable, write_text
from landform.twin import formula, landscape, model, trend
from landform.twin.records import Optimum
from landform.twin.surface import Surface

_MARK = "A twin, exported by landform"
_HEAD = f'''"""{_MARK} in format version 1. It needs only NumPy.

Call `twin(x)` on one point, shape (d,), or on shape (m, d), in the order of INPUTS. A choice is the
nearest of its numbers in PLACES. Lower is better unless MAXIMIZE.
"""

import numpy as np

Floats = Indices = np.ndarray
'''
_TAIL = '''

def twin(x):
    """A float for one point, and an array for rows of them."""
    x = np.asarray(x, np.float64)
    if x.ndim not in (1, 2) or x.shape[-1] != len(INPUTS) or np.isnan(x).any():
        raise ValueError(f"x needs numbers in the shape (m, {len(INPUTS)}): got {x.shape}")
    return _FORMULA(x) if x.ndim == 2 else float(_FORMULA(x[None])[0])
'''
_WIDTH = 100


def check_path(path: PathLike) -> Path:
    """Refuse a path that cannot be written, or that holds another file."""
    return check_replaceable(path, "exported twin", ".py", mark=_MARK)


def write_module(
    path: PathLike, surface: Surface, objective: str, optimum: Optimum, summary: str
) -> Path:
    """The code is the very source that the twin runs, so the two give the same values."""
    target, box = check_path(path), surface.box
    modules = [model] if isinstance(surface.shape, model.Synthetic) else [trend, landscape]
    code = [
        re.sub(r"(?m)^from landform.*\n", "", inspect.getsource(module))
        for module in [formula, *modules]
    ]
    facts = {
        "OBJECTIVE": objective,
        "MAXIMIZE": surface.gain < 0,
        "INPUTS": box.labels,
        "BOUNDS": list(zip(box.low.tolist(), box.high.tolist(), strict=True)),
        "PLACES": surface.inputs.places,
        "OPTIMUM_X": optimum.x,
        "OPTIMUM_Y": optimum.y,
        "SUMMARY": summary,
    }
    lines = "".join(f"{name} = {_literal(value)}\n" for name, value in facts.items())
    parts = [_HEAD, lines, *code, f"\n_FORMULA = {_literal(surface.formula)}\n{_TAIL}"]
    write_text(target, "\n".join(parts))
    return target


def _literal(value: Any) -> str:
    """Code that makes the value again. Text is escaped, so a name can never become code."""
    if isinstance(value, np.ndarray):
        numbers = "\n".join(textwrap.wrap(repr(value.ravel().tolist()), _WIDTH))
        return f"np.array({numbers}, {value.dtype.name!r}).reshape({value.shape})"
    if is_dataclass(value) or hasattr(value, "_fields"):
        names = [each.name for each in fields(value)] if is_dataclass(value) else value._fields
        given = "".join(f"\n{name}={_literal(getattr(value, name))}," for name in names)
        return f"{type(value).__name__}({textwrap.indent(given, '    ')}\n)"
    if isinstance(value, Mapping):
        pairs = (f"{_literal(key)}: {_literal(each)}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, tuple):
        return f"({''.join(f'{_literal(each)}, ' for each in value)})"
    return ascii(value.item() if isinstance(value, np.generic) else value)


def as_ioh(surface: Surface, optimum: Optimum, name: str) -> Any:
    ioh: Any = importlib.import_module("ioh")  # Its type stubs are incomplete.

    if not isinstance(name, str) or not re.fullmatch(r"[\w-]+", name, re.ASCII):
        raise InputError(
            f"name goes into ioh's file names, so use letters, digits, _ and -: got {name!r}"
        )

    class Problem(ioh.problem.RealSingleObjective):  # type: ignore[misc]
        def evaluate(self, x: Any) -> float:
            return float(surface(np.array([x], np.float64))[0])

    box = surface.box
    problem = Problem(
        name,
        n_variables=len(box),
        instance=1,
        is_minimization=surface.gain > 0,
        optimum=ioh.RealSolution(optimum.x.tolist(), optimum.y),
    )
    # Its constructor would give every input the bounds of the first.
    problem.bounds.lb, problem.bounds.ub = box.low.copy(), box.high.copy()
    return problem
