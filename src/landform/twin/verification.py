"""The finished twin's exact features against the target's, in units of sampling noise."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from landform.arrays import Floats
from landform.twin.records import TOLERANCE, Check
from landform.twin.target import Target
from landform.twin.trials import RATIOS, Trial

DESIGNS = 30  # Tuned.
_LEAST_NOISE = 0.01
"""As a share of the feature's spread. A plane's R² has no noise, and 0.999 should match it."""


def verify(
    twin: Callable[[Floats], Floats],
    target: Target,
    spread: Mapping[str, float],
    draws: Sequence[Callable[[], Trial]],
    whole: Trial | None,
) -> dict[str, Check]:
    """Noise is the standard deviation of the twin's features over trials of the first draw, or of
    the next for a feature that those are too small for. Its values are their medians, or those on
    the `whole` design when the trials are its halves."""
    names = list(target.values)
    values = deviations = np.full(len(names), np.nan)
    for draw in draws:
        if (unknown := np.isnan(deviations)).any():
            trials = (draw() for _ in range(DESIGNS))
            found = np.array([trial.measure(twin(trial.x), names) for trial in trials])
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", RuntimeWarning)  # Some are undefined on them all.
                values = np.where(unknown, np.nanmedian(found, axis=0), values)
                deviations = np.where(unknown, np.nanstd(found, axis=0, ddof=1), deviations)
    values = whole.measure(twin(whole.x), names) if whole else values
    checks = {}
    for name, value, deviation in zip(names, values.tolist(), deviations.tolist(), strict=True):
        role, wanted = target.roles[name], target.values[name]
        noise = float(np.fmax(deviation, _LEAST_NOISE * spread[name]))
        shown = [value, value - TOLERANCE * noise, value + TOLERANCE * noise]
        gap = (value - (math.log(max(wanted, 1)) if name in RATIOS else wanted)) / noise
        if name in RATIOS:
            shown = np.exp(np.clip(shown, 0, 700)).tolist()
        measured = [*shown, gap] if np.isfinite([*shown, gap]).all() else []
        checks[name] = Check(role, wanted, *measured)
    return checks
