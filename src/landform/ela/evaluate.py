"""Run the requested groups over a few objectives at a time, and gather their values."""

from typing import Any

import numpy as np

from landform.ela.numerics.backend import NUMPY, Array
from landform.ela.request import Request
from landform.ela.sample import Call, Sample, Value
from landform.parallel import map_blocks, serial_products, spans

_VALUES_AT_ONCE = 1 << 18
"""Objectives are taken in chunks whose temporary arrays have about this many values."""
_WORTH_THREADS = 10_000  # Tuned.


def evaluate(
    call: Call, y: Array, single: bool, requests: tuple[Request, ...], workers: int
) -> tuple[dict[str, Any], dict[str, str]]:
    """The value of each requested feature, and the reason for each undefined one."""
    backend, (m, n) = call.backend, y.shape
    chunks = spans(m, max(1, _VALUES_AT_ONCE // (n * max(call.frame.d, 4))))
    workers = workers if m * n * call.frame.d > _WORTH_THREADS else 1
    side_by_side = workers if backend is NUMPY else 1  # Torch's modes belong to one thread.
    with serial_products(workers):
        # The first chunk fills the design's caches. Its groups overlap, so that one's serial
        # steps leave no worker idle. After that, whole chunks are shared out.
        first = Sample(call, y[chunks[0]] if chunks[1:] else y, workers)
        parts = [_run(first, requests, side_by_side)]
        parts += map_blocks(
            lambda rows: _run(Sample(call, y[rows], 1), requests, 1), chunks[1:], side_by_side
        )
    columns, reasons = [], {}
    for name, (_, column, undefined) in parts[0].items():
        if chunks[1:]:
            column = backend.xp.concat([part[name].values for part in parts])
        if causes := (undefined or chunks[1:]) and _causes(name, chunks, parts):
            lacking = np.isin(np.arange(m), list(causes))
            column = backend.xp.where(backend.array(lacking), np.nan, column)
            reasons[name] = causes[0] if single else _by_objective(causes)
        columns.append(column)
    values = dict(zip(parts[0], call.caller.results(columns, single=single), strict=True))
    return values, reasons


def _run(sample: Sample, requests: tuple[Request, ...], workers: int) -> dict[str, Value]:
    def compute(request: Request) -> dict[str, Value]:
        group, wanted, options = request
        with np.errstate(over="ignore", under="ignore"):
            computed = {value.name: value for value in group.compute(sample, wanted, **options)}
        return {f"{group.name}.{name}": computed[name] for name in wanted}

    found: dict[str, Value] = {}
    for values in map_blocks(compute, requests, workers):
        found |= values
    return found


def _causes(name: str, chunks: list[slice], parts: list[dict[str, Value]]) -> dict[int, str]:
    """The first reason for each objective that lacks a feature."""
    causes: dict[int, str] = {}
    for rows, part in zip(chunks, parts, strict=True):
        for objectives, reason in part[name].undefined:
            for objective in np.flatnonzero(objectives).tolist():
                causes.setdefault(rows.start + objective, reason)
    return causes


def _by_objective(causes: dict[int, str]) -> str:
    """As in "y is constant (objective 2, 5)"."""
    objectives: dict[str, list[str]] = {}
    for objective, reason in sorted(causes.items()):
        objectives.setdefault(reason, []).append(str(objective))
    return "; ".join(
        f"{reason} (objective {', '.join(which[:5])}{', ...' if which[5:] else ''})"
        for reason, which in objectives.items()
    )
