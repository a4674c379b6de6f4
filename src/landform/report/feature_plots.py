"""Pictures of features: one sample's, with or without their errors, and many samples'."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from landform.analysis.feature_rows import FeatureTable
from landform.analysis.uncertainty import Uncertainty
from landform.ela import Features
from landform.report.drawing import (
    BLUE,
    BLUES,
    GREY,
    INK,
    Picture,
    name_levels,
    name_rows,
    only_words,
    rows_size,
    symlog_axis,
)

_MOST_FEATURES = 30  # Tuned.
_WIDE = 10  # Tuned. Beyond this, a linear axis would press most features against 0.


def of_features(found: Features, errors: Mapping[str, float] | None = None) -> Picture:
    values = {name: np.atleast_1d(each) for name, each in found.to_pandas().items()}
    defined = {str(name): each for name, each in values.items() if np.isfinite(each).any()}
    if not defined:
        return only_words("No feature is defined.")
    count = min(len(defined), _MOST_FEATURES)
    text = f"The values of {count} features{', with their standard errors' if errors else ''}"
    return Picture(partial(_values, defined, errors), text, rows_size(count))


def of_uncertainty(found: Uncertainty) -> Picture:
    return of_features(found.features, found.error)


def _values(values: dict[str, Any], errors: Mapping[str, float] | None, axes: Any) -> None:
    names = _spread(list(values))
    axes.axvline(0, color=GREY, lw=0.8)
    for row, name in enumerate(names):
        axes.plot(values[name], np.full(len(values[name]), row), "o", color=BLUE, ms=4)
        if errors and np.isfinite(error := errors.get(name, np.nan)):
            axes.hlines(row, values[name] - error, values[name] + error, color=INK)
    name_rows(axes, names)
    if np.abs(axes.get_xlim()).max() > _WIDE:
        symlog_axis(axes, "x", 1)
    axes.grid(axis="y", alpha=0.3)
    axes.set_xlabel(f"Value{' ± standard error' if errors else ''}{_part(names, len(values))}")


def _spread(names: list[str]) -> list[str]:
    """As many as fit, from all the groups."""
    places = np.linspace(0, len(names) - 1, min(len(names), _MOST_FEATURES)).round()
    return [names[int(at)] for at in places]


def _part(shown: list[str], total: int) -> str:
    return f"\n({len(shown)} of {total} features)" if len(shown) < total else ""


def of_table(found: FeatureTable) -> Picture:
    if len(found.failed) == len(found.rows):
        return only_words("No sample was measured.")
    count = min(len(found.names), _MOST_FEATURES)
    text = f"How {len(found.rows):,} samples rank in each of {count} features"
    return Picture(partial(_ranks, found), text, (4.5, rows_size(count)[1]))


def _ranks(found: FeatureTable, axes: Any) -> None:
    names = _spread(list(found.names))
    ranks = found.to_pandas()[names].rank(pct=True).to_numpy(float).T
    shown = axes.imshow(100 * ranks, BLUES, aspect="auto", vmin=0, vmax=100, interpolation="none")
    axes.figure.colorbar(shown, ax=axes, label="Rank among the samples (%)")
    name_rows(axes, names)
    samples = [" ".join(row.labels.values()) or row.source for row in found.rows]
    name_levels(axes, "x", range(len(samples)), samples)
    axes.set_xlabel(f"Sample{_part(names, len(found.names))}")
