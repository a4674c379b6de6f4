"""The last digit that a simulator gives, judged from its outputs."""

import numpy as np

from landform.arrays import Floats

_MOST_DIGITS = 15  # Those of a float.
_MOST_MULTIPLE = 50  # Tuned.
_EXACT = 1e-6  # Tuned. How near a whole number a multiple must be.


def resolution(y: Floats) -> float:
    """The coarsest grid that the finite outputs lie on; infinite if they are all the same.

    It is that of their printed digits, of single precision, or of their own differences.

    >>> resolution(np.array([1021.5, 1021.6, 998.72]))
    0.1
    """
    values = np.unique(y[np.isfinite(y)])
    if len(values) == 1:
        return np.inf
    size = float(np.abs(values).max())
    grids = [float(np.spacing(size)), _common_step(np.diff(values))]
    for digits in range(_MOST_DIGITS):
        if all(float(f"{value:.{digits}e}") == value for value in values):
            grids.append(10.0 ** (int(f"{size:e}".partition("e")[2]) - digits))
            break
    if size <= np.finfo(np.float32).max and (values.astype(np.float32) == values).all():
        grids.append(float(np.spacing(np.float32(size))))
    return max(grids)


def _common_step(gaps: Floats) -> float:
    """For outputs that were rounded and then converted."""
    ratios = gaps / gaps.min()
    if ratios.max() < 1 / _EXACT:
        for parts in range(1, _MOST_MULTIPLE + 1):
            if np.abs(parts * ratios - np.round(parts * ratios)).max() < _EXACT:
                return float(gaps.min() / parts)
    return 0.0
