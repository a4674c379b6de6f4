"""Run the requested groups over a few objectives at a time, and gather their values."""

from functools import partial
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
    if not requests:
        return {}, {}
    m, n = y.shape
    chunks = spans(m, max(1, _VALUES_AT_ONCE // (n * max(call.frame.d, 4))))
    if workers > 1 and m * n * call.frame.d > _WORTH_THREADS:
        with serial_products(workers):
            parts = _run_chunks(call, y, chunks, requests, workers)
    else:
        parts = _run_chunks(call, y, chunks, requests, 1)
    backend, columns, reasons, several = call.backend, [], {}, len(chunks) > 1
    for name, (_, column, undefined) in parts[0].items():
        if several:
            column = backend.xp.concat([part[name].values for part in parts])
        if causes := (undefined or several) and _causes(name, chunks, parts):
            lacking = np.bincount(list(causes), minlength=m) > 0
            column = backend.xp.where(backend.array(lacking), np.nan, column)
            reasons[name] = causes[0] if single else _by_objective(causes)
        columns.append(column)
    reached = "" if reasons else "".join([request.gradients for request in requests])
    values = call.caller.results(columns, reached, single=single)
    return dict(zip(parts[0], values, strict=True)), reasons


def _run_chunks(
    call: Call, y: Array, chunks: list[slice], requests: tuple[Request, ...], workers: int
) -> list[dict[str, Value]]:
    """The first chunk fills the design's caches. Its groups overlap, so that the serial steps of
    one leave no worker idle. After that, whole chunks are shared out."""
    side_by_side = workers if call.backend is NUMPY else 1  # Torch's modes belong to one thread.
    if len(chunks) == 1:
        return [_run(Sample(call, y, workers), requests, side_by_side)]
    first = _run(Sample(call, y[chunks[0]], workers), requests, side_by_side)
    return [
        first,
        *map_blocks(
            lambda rows: _run(Sample(call, y[rows], 1), requests, 1), chunks[1:], side_by_side
        ),
    ]


def _run(sample: Sample, requests: tuple[Request, ...], workers: int) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for values in map_blocks(partial(_compute, sample), requests, workers):
        found |= values
    return found


@np.errstate(over="ignore", under="ignore")
def _compute(sample: Sample, request: Request) -> dict[str, Value]:
    group, wanted, options, _ = request
    computed = {value.name: value for value in group.compute(sample, wanted, **options)}
    return {f"{group.name}.{name}": computed[name] for name in wanted}


def _causes(name: str, chunks: list[slice], parts: list[dict[str, Value]]) -> dict[int, str]:
    """The first reason for each objective that lacks a feature."""
    causes: dict[int, str] = {}
    for rows, part in zip(chunks, parts, strict=True):
        for objectives, reason in part[name].undefined:
            for objective in objectives.nonzero()[0].tolist():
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
