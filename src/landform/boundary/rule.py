"""What counts as failing."""

import math
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Floats, check_flag
from landform.errors import InputError, check_number

_RUNS_TO_SUSPECT_LABELS = 12  # Tuned.


class FailureRule(NamedTuple):
    """A number fails at or below the threshold, or with `above` at or above it."""

    threshold: float = 0.0
    above: bool = False
    output: str = "y"
    verdicts: bool = False  # The black box answers true or false itself, kept as 1 or 0.
    upper: float | None = None  # A second limit, at or above which a number fails too.

    def __str__(self) -> str:
        if self.verdicts:
            return "the answer is true"
        upper = "" if self.upper is None else f" or ≥ {self.upper:.10g}"
        return f"{self.output} {'≥' if self.above else '≤'} {self.threshold:.10g}{upper}"

    @staticmethod
    def of(threshold: Any, above: bool, output: str) -> "FailureRule":
        """`threshold` is a number, or the pair between which a case passes."""
        is_pair = isinstance(threshold, tuple | list) and len(threshold) == 2
        for limit in threshold if is_pair else [threshold]:
            check_number("threshold", limit, "that is finite", math.isfinite)
        check_flag("above", above)
        if not is_pair:
            return FailureRule(float(threshold), bool(above), str(output))
        if above or not threshold[0] < threshold[1]:
            raise InputError(
                f"two thresholds need the lower first, and no `above`: got {threshold}"
            )
        return FailureRule(float(threshold[0]), False, str(output), upper=float(threshold[1]))

    def margins(self, answers: Floats) -> Floats:
        """At or below 0 where it fails. They are halved, so that no difference overflows."""
        if self.verdicts:
            return 1 - 2 * answers
        margins = (answers / 2 - self.threshold / 2) * (-1 if self.above else 1)
        return margins if self.upper is None else np.minimum(margins, self.upper / 2 - answers / 2)

    def may_be_labels(self, answers: Floats) -> bool:
        """Whether these numbers may be labels, of which this rule does not say which one fails."""
        if self.verdicts or 0 < self.threshold < 1 or (self.above and self.threshold == 1):
            return False
        return bool(np.isin(answers[~np.isnan(answers)], (0, 1)).all())

    def check_meaning(self, answers: Floats, *, final: bool) -> None:
        """Refuse numbers that have only been 0 and 1, once that can hardly be chance."""
        enough = final or np.count_nonzero(~np.isnan(answers)) >= _RUNS_TO_SUSPECT_LABELS
        if enough and 0 in answers and 1 in answers and self.may_be_labels(answers):
            raise InputError(
                f"{self.output} has only been 0 or 1, which does not say which of them fails. "
                "Return a bool (a command prints true or false), where true means that it fails. "
                "Or, if 1 fails, give threshold=0.5, above=True (fails_above = 0.5 in a problem "
                "file); if 0 fails, threshold=0.5 (fails_below = 0.5)."
            )
