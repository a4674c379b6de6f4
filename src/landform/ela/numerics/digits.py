"""How precise a function's answers are, judging by the digits that they have."""

from typing import NamedTuple

import numpy as np

from landform.arrays import Floats

_FULL = 13  # Tuned.
_LOOKED_AT = 16  # Tuned.


class Digits(NamedTuple):
    """The most significant digits in any value so far, and whether all were single precision."""

    most: int = 0
    single: bool = True

    def after(self, values: Floats) -> "Digits":
        if self.most >= _FULL and not self.single:
            return self
        some = values[:: max(1, len(values) // _LOOKED_AT)]
        some = some[np.isfinite(some)]
        counts = (
            len(repr(abs(v)).partition("e")[0].replace(".", "").strip("0")) for v in some.tolist()
        )
        single = self.single and bool((some.clip(-1e38, 1e38).astype(np.float32) == some).all())
        return Digits(max(self.most, max(counts, default=0)), single)

    @property
    def rounding(self) -> float:
        """The relative error beyond a float's own. Under four digits are more likely exact."""
        if self.most >= _FULL:
            return 2.0**-24 * self.single
        return 10.0 ** (1 - self.most) / 2 if self.most >= 4 else 0.0
