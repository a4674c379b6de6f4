"""`Ops.grams` and `Ops.weighted` for many stacks in host memory, in the manner of `fused.py`.

A stack takes the opponent's row of the table. Its players lie one after another.
"""

from typing import Any

import numba
import numpy as np

from landform.arrays import Floats, Indices
from landform.jit import kernel, summing_kernel
from landform.neat.kernels.fused import (
    GRADIENT,
    OPPONENT,
    SECOND_MOMENT,
    SIZE,
    inverse_divisor,
    pointer,
    view,
)
from landform.neat.kernels.gram import COLUMNS, add_products

_SHORT = 1 << 15  # Tuned: a stack of so many values fits in the cache.


@kernel
def _stack(table: Indices, index: int, p: int, numbers: Floats) -> Any:
    return numba.carray(pointer(table[OPPONENT, index]), (p, table[SIZE, index]), numbers.dtype)


@kernel
def _add_preconditioned(
    rows: Floats, g: Floats, v: Floats, debias: float, shared: Floats, gram: Floats
) -> None:
    p, n = rows.shape
    for first in range(0, n, COLUMNS):
        count = min(COLUMNS, n - first)
        inverse, block = np.empty(count, rows.dtype), np.empty((p, count), rows.dtype)
        g_part, v_part = g[first:], v[first:]
        for i in range(count):
            inverse[i] = inverse_divisor(v_part[i], g_part[i], debias, shared)
        for player in range(p):
            given, divided = rows[player, first:], block[player]
            for i in range(count):
                divided[i] = given[i] * inverse[i]
        add_products(block, gram)


@summing_kernel
def _read_in_order(values: Floats) -> Any:
    """Bring values into the cache. The processor fetches ahead of one stream, not of short rows."""
    total = values.dtype.type(0)
    for i in range(len(values)):
        total += values[i]
    return total


@kernel
def grams(
    table: Indices, own: Floats, out: Floats, zero: Any, shared: Floats, preconditioned: bool
) -> None:
    """Each stack's Gram matrix, of the players over P if `preconditioned`, and who is all zeros."""
    p = out.shape[1]
    lower = np.empty((p + 1, p + 2))
    for index in range(table.shape[1]):
        rows = _stack(table, index, p, own)
        lower[:] = 0
        if rows.size <= _SHORT:
            out[index, 0, 0] = _read_in_order(rows.reshape(-1))  # Stored, or it would be dropped.
        if preconditioned:
            g, v = view(table, GRADIENT, index, own), view(table, SECOND_MOMENT, index, own)
            _add_preconditioned(rows, g, v, own[index, 4], shared, lower)
        else:
            add_products(rows, lower)
        for i in range(p):
            zero[index, i] = lower[i, i] == 0 and not rows[i].any()
            for j in range(i + 1):
                out[index, i, j] = out[index, j, i] = lower[i, j]


@kernel
def weighted(table: Indices, weights: Floats) -> None:
    """Write each stack's weighted sum to the gradient's row of the table."""
    p = weights.shape[1]
    for index in range(table.shape[1] - 1, -1, -1):  # The last are still in the cache.
        rows, out = _stack(table, index, p, weights), view(table, GRADIENT, index, weights)
        for first in range(0, len(out), COLUMNS):
            total = out[first : first + COLUMNS]
            total[:] = 0
            for player in range(0, p - 1, 2):  # Two at a time halves the stores.
                a, b = weights[index, player], weights[index, player + 1]
                x, y = rows[player, first:], rows[player + 1, first:]
                for i in range(len(total)):
                    total[i] = total[i] + a * x[i] + b * y[i]
            if p % 2:
                a, x = weights[index, p - 1], rows[p - 1, first:]
                for i in range(len(total)):
                    total[i] += a * x[i]
