"""`Ops.measure` and `Ops.move` for many dense tensors in host memory, given by their addresses.

Wrapping each tensor as an array would take longer than stepping a small one. The caller vouches
that the tensors of one parameter have the same size and layout, and the type of `own`.
`own` holds a row of numbers for each parameter, and `shared` those common to all.
"""

from typing import Any

import numba
import numpy as np

from landform.arrays import Floats, Indices
from landform.jit import kernel, step, summing_kernel

SIZE, OPPONENT, GRADIENT, SECOND_MOMENT, MOMENTUM, WEIGHTS = range(6)
"""The rows of a table of addresses, one column per parameter. A kernel uses those it needs."""


def _as_pointer(context: Any, address: Any) -> Any:
    def generate(target: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], target.get_value_type(numba.types.voidptr))

    return numba.types.voidptr(address), generate


pointer = numba.extending.intrinsic(_as_pointer)


@kernel
def view(table: Indices, row: int, index: int, numbers: Floats) -> Any:
    return numba.carray(pointer(table[row, index]), table[SIZE, index], numbers.dtype)


@step
def _second_moment(old: float, gradient: float, beta: float, rest: float) -> float:
    return beta * old + rest * gradient * gradient


@step
def inverse_divisor(old: float, gradient: float, debias: float, shared: Floats) -> Any:
    """1 / P, from last step's second moment."""
    _, _, second_beta, second_rest, eps, _, _ = shared
    second = _second_moment(old, gradient, second_beta, second_rest)
    return np.reciprocal(np.sqrt(second) * debias + eps)


@summing_kernel
def measure(table: Indices, own: Floats, out: Floats, shared: Floats, preconditioned: bool) -> None:
    """g·g, o·o and g·o in float64; then, if `preconditioned`, the same of g / P and o / P."""
    for index in range(table.shape[1]):
        g, o = view(table, GRADIENT, index, own), view(table, OPPONENT, index, own)
        gg = oo = go = xx = yy = xy = 0.0
        if preconditioned:
            v, debias = view(table, SECOND_MOMENT, index, own), own[index, 4]
            for i in range(len(g)):
                a, b = np.float64(g[i]), np.float64(o[i])
                inverse = np.float64(inverse_divisor(v[i], g[i], debias, shared))
                x, y = a * inverse, b * inverse
                gg, oo, go = gg + a * a, oo + b * b, go + a * b
                xx, yy, xy = xx + x * x, yy + y * y, xy + x * y
        else:
            for i in range(len(g)):
                a, b = np.float64(g[i]), np.float64(o[i])
                gg, oo, go = gg + a * a, oo + b * b, go + a * b
        out[index, 0], out[index, 1], out[index, 2] = gg, oo, go
        out[index, 3], out[index, 4], out[index, 5] = xx, yy, xy


@step
def _move_one(
    tensors: tuple[Floats, ...],
    shared: Floats,
    own: Floats,
    same: bool,
    preconditioned: bool,
    lion: bool,
) -> None:
    m, g, v, o, w = tensors
    beta, rest, second_beta, second_rest, eps, kept, rate = shared
    from_gradient, from_opponent, from_momentum, from_update, debias = own
    for i in range(len(w)):
        gradient, old = g[i], m[i]
        update = from_gradient * gradient + from_opponent * (old if same else o[i])
        m[i] = momentum = beta * old + rest * update
        direction = from_momentum * momentum + from_update * update
        if preconditioned:
            v[i] = second = _second_moment(v[i], gradient, second_beta, second_rest)
            direction /= np.sqrt(second) * debias + eps
        by_sign = np.copysign(rate, direction) if direction != 0 else direction
        w[i] = kept * w[i] - (by_sign if lion else rate * direction)


@kernel
def move(table: Indices, own: Floats, shared: Floats, preconditioned: bool, lion: bool) -> None:
    # Backwards, since the tensors that were measured last are still in the processor's cache.
    for index in range(table.shape[1] - 1, -1, -1):
        m, g = view(table, MOMENTUM, index, own), view(table, GRADIENT, index, own)
        v, o = view(table, SECOND_MOMENT, index, own), view(table, OPPONENT, index, own)
        tensors = m, g, v, o, view(table, WEIGHTS, index, own)
        # Vector instructions need literal answers to whether o is m, and whether v is used.
        same = table[OPPONENT, index] == table[MOMENTUM, index]
        if same and preconditioned:
            _move_one(tensors, shared, own[index], True, True, lion)
        elif same:
            _move_one(tensors, shared, own[index], True, False, lion)
        elif preconditioned:
            _move_one(tensors, shared, own[index], False, True, lion)
        else:
            _move_one(tensors, shared, own[index], False, False, lion)
