"""Run the requested groups over a few objectives at a time, and gather their values."""

from typing import Any

import numpy as np

from landform.ela.backend import NUMPY, Array
from landform.ela.parallel import map_blocks, spans
from landform.ela.request import Request
from landform.ela.sample import Call, Sample, Value

_VALUES_AT_ONCE = 1 << 16
"""Objectives are taken in chunks of this many values, which stay in the processor's cache."""


def evaluate(
    call: Call, y: Array, single: bool, requests: tuple[Request, ...], workers: int
) -> tuple[dict[str, Any], dict[str, str]]:
    """The value of each requested feature, and the reason for each undefined one."""
    backend, (m, n) = call.backend, y.shape
    chunks = spans(m, max(1, _VALUES_AT_ONCE // n))
    # The first chunk fills the design's caches with all the workers; the rest share them.
    parts = [_run(Sample(call, y if len(chunks) == 1 else y[chunks[0]], workers), requests)]
    parts += map_blocks(
        lambda rows: _run(Sample(call, y[rows], 1), requests),
        chunks[1:],
        workers if backend is NUMPY else 1,  # Torch has its own threads.
    )
    values, reasons = {}, {}
    for name, first in parts[0].items():
        joined = backend.xp.concat([p[name].values for p in parts]) if chunks[1:] else first.values
        causes: dict[int, str] = {}
        for rows, part in zip(chunks, parts, strict=True):
            for objectives, reason in part[name].undefined:
                for objective in np.flatnonzero(objectives).tolist():
                    causes.setdefault(rows.start + objective, reason)
        if causes:
            undefined = np.isin(np.arange(m), list(causes))
            joined = backend.xp.where(backend.array(undefined), np.nan, joined)
            reasons[name] = causes[0] if single else _by_objective(causes)
        values[name] = backend.result(joined, single=single)
    return values, reasons


def _run(sample: Sample, requests: tuple[Request, ...]) -> dict[str, Value]:
    found = {}
    with np.errstate(over="ignore", under="ignore"):
        for group, wanted, options in requests:
            computed = {value.name: value for value in group.compute(sample, wanted, **options)}
            found.update({f"{group.name}.{name}": computed[name] for name in wanted})
    return found


def _by_objective(causes: dict[int, str]) -> str:
    """As in "y is constant (objective 2, 5)"."""
    objectives: dict[str, list[str]] = {}
    for objective, reason in sorted(causes.items()):
        objectives.setdefault(reason, []).append(str(objective))
    return "; ".join(
        f"{reason} (objective {', '.join(which[:5])}{', ...' if which[5:] else ''})"
        for reason, which in objectives.items()
    )
