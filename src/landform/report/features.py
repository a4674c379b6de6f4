"""Features in words, for a notebook."""

import numpy as np

from landform.analysis.feature_rows import FeatureTable
from landform.analysis.uncertainty import Uncertainty
from landform.ela import Features
from landform.report.wording import figure, plus_minus, vector


def summary(found: Features) -> str:
    undefined = f", of which {len(found.reasons)} are undefined" if found.reasons else ""
    counts = f"{len(found)} features of {found.n:,} points in {found.d} inputs{undefined}."
    return " ".join([counts, *found.notes])


def values(found: Features) -> list[tuple[str, str]]:
    lines = []
    for name, value in found.to_pandas().items():
        reason = f" ({found.reasons[str(name)]})" if name in found.reasons else ""
        lines.append((str(name), vector(np.atleast_1d(value)) + reason))
    return lines


def error_summary(found: Uncertainty) -> str:
    return f"Each value ± its standard error. {summary(found.features)}"


def errors(found: Uncertainty) -> list[tuple[str, str]]:
    return [
        (name, f"{figure(value)} {plus_minus(found.error.get(name))}")
        for name, value in found.features.items()
    ]


def table_summary(found: FeatureTable) -> str:
    failed = f", of which {len(found.failed):,} could not be measured" if found.failed else ""
    return f"{len(found.names)} features of {len(found.rows):,} samples{failed}."


def failures(found: FeatureTable) -> list[tuple[str, str]]:
    return [(row.source, str(row.error)) for row in found.failed]
