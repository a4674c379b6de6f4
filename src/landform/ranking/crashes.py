"""The inputs that tell the runs which failed from those which worked."""

from dataclasses import replace

import numpy as np

from landform.arrays import Floats
from landform.digits import within
from landform.ranking.result import Sensitivity
from landform.space import Space

_FALSE_ALARMS = 0.01  # By convention. The chance that random failures get any input named.


def with_crashes(found: Sensitivity, space: Space, worked: Floats, crashed: Floats) -> Sensitivity:
    """The ranking, with a note on each input behind the `crashed` runs. Both arrays hold codes."""
    crashed = crashed[np.isfinite(crashed).all(axis=1)]
    if not len(crashed) or not len(worked):
        return found
    varying = np.flatnonzero(np.ptp(np.r_[worked, crashed], axis=0)).tolist()
    notes = {}
    for at in varying:
        test = _by_option if at in space.choices else _by_value
        chance, where = test(space, at, worked[:, at], crashed[:, at])
        if chance * len(varying) < _FALSE_ALARMS:
            notes[space.labels[at]] = where
    return naming(found, notes)


def naming(found: Sensitivity, places: dict[str, str]) -> Sensitivity:
    """For inputs by name, with where they fail. A failed run could have had any output, so nothing
    limits such an input's share from above."""
    notes = tuple(
        f"{name} decides whether a run fails: {where}. So it matters, whatever its share in the "
        "runs that worked."
        for name, where in places.items()
    )
    intervals = {
        name: (low, 1.0 if name in places else high)
        for name, (low, high) in found.total_interval.items()
    }
    return replace(
        found, total_interval=intervals, crash_inputs=tuple(places), notes=(*notes, *found.notes)
    )


def _by_value(space: Space, at: int, worked: Floats, crashed: Floats) -> tuple[float, str]:
    """The p-value of Kolmogorov and Smirnov's test, and the side of its cut on which more fail."""
    from scipy.stats import ks_2samp

    values = np.unique(np.r_[worked, crashed])
    below = np.array([np.sort(each).searchsorted(values, "right") for each in (crashed, worked)])
    gaps = below[0] / len(crashed) - below[1] / len(worked)
    cut = np.abs(gaps).argmax()
    width = float(values[-1] - values[0])
    if gaps[cut] > 0:
        side, counts = f"up to {within(values[cut], width, 6)}", below[:, cut]
    else:
        first = values[min(cut + 1, len(values) - 1)]
        side, counts = (
            f"from {within(first, width, 6)} up",
            [len(crashed), len(worked)] - below[:, cut],
        )
    where = _rates(side, counts[0], counts[1], worked, crashed)
    return float(ks_2samp(worked, crashed).pvalue), where


def _by_option(space: Space, at: int, worked: Floats, crashed: Floats) -> tuple[float, str]:
    """The least p-value of Fisher's exact test on an option, times their number."""
    from scipy.stats import hypergeom

    labels = space.choices[at].labels
    failed, fine = (
        np.bincount(each.astype(np.intp), minlength=len(labels)) for each in (crashed, worked)
    )
    chances = hypergeom.sf(failed - 1, len(worked) + len(crashed), len(crashed), failed + fine)
    worst = chances.argmin()
    where = _rates(f"with {labels[worst]}", failed[worst], fine[worst], worked, crashed)
    return float(chances[worst] * len(labels)), where


def _rates(side: str, failed: int, fine: int, worked: Floats, crashed: Floats) -> str:
    others = len(worked) + len(crashed) - failed - fine
    return (
        f"{side}, {failed:,} of {failed + fine:,} runs failed, against {len(crashed) - failed:,} "
        f"of the other {others:,}"
    )
