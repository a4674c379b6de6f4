"""The Gram matrix of a few long rows, where BLAS spends its time rearranging them."""

import numpy as np

from landform.arrays import Floats
from landform.jit import summing_kernel

COLUMNS = 2048  # Tuned: a block of every row stays in the cache.
MOST_ROWS = 32  # Tuned: BLAS is quicker beyond.


@summing_kernel
def add_products(rows: Floats, gram: Floats) -> None:
    """The lower triangle, two rows by three at a time, so that each load serves several sums."""
    p, n = rows.shape
    for first in range(0, n, COLUMNS):
        last = min(first + COLUMNS, n)
        for i in range(0, p, 2):
            a, b = rows[i, first:last], rows[min(i + 1, p - 1), first:last]
            for j in range(0, min(i + 2, p), 3):
                x, y = rows[j, first:last], rows[min(j + 1, p - 1), first:last]
                z = rows[min(j + 2, p - 1), first:last]
                ax = ay = az = bx = by = bz = rows.dtype.type(0)
                for k in range(len(a)):
                    ax, ay, az = ax + a[k] * x[k], ay + a[k] * y[k], az + a[k] * z[k]
                    bx, by, bz = bx + b[k] * x[k], by + b[k] * y[k], bz + b[k] * z[k]
                for column, (with_a, with_b) in enumerate(((ax, bx), (ay, by), (az, bz))):
                    gram[i, j + column] += with_a
                    gram[i + 1, j + column] += with_b


def gram(rows: Floats) -> Floats:
    """rows @ rows.T."""
    p, n = rows.shape
    if p > MOST_ROWS or n < COLUMNS or not rows.flags.c_contiguous or rows.itemsize > 8:
        return rows @ rows.T
    padded = np.zeros((p + 1, p + 2))
    add_products(rows, padded)
    lower, index = padded[:p, :p], np.arange(p)
    return np.where(index[:, None] >= index, lower, lower.T)
