"""From a table of runs to its features and what they indicate."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from landform.ela import Design, Features
from landform.ela.design import Scale
from landform.ela.request import Options, Select, resolve
from landform.errors import InputError, check_count
from landform.feedback import Sensitivity
from landform.feedback.influence import of_runs
from landform.runs import Floats
from landform.space import Bounds, Box, Seed
from landform.study.evidence import Evidence, gather
from landform.study.findings import Finding, interpret
from landform.study.repeats import Noise, average_repeats
from landform.study.sources import load
from landform.tables import Table

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Analysis:
    """The result of `analyze`. `x` and `y` are the distinct points and their mean objective."""

    table: Table
    maximize: bool
    x: Floats
    y: Floats
    features: Features
    findings: tuple[Finding, ...]
    noise: Noise | None
    notes: tuple[str, ...]
    evidence: Evidence
    sensitivity: Sensitivity | None  # None where features were selected.
    log_inputs: tuple[str, ...]

    @property
    def best(self) -> tuple[dict[str, float], float]:
        """The inputs of the best point, and its objective."""
        row = np.argmax(self.y) if self.maximize else np.argmin(self.y)
        return dict(zip(self.table.inputs, self.x[row].tolist(), strict=True)), float(self.y[row])

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON; an undefined feature is None."""
        point, value = self.best
        return {
            "format_version": FORMAT_VERSION,
            "source": self.table.source,
            "rows": self.table.rows,
            "points": len(self.y),
            "inputs": list(self.table.inputs),
            "objective": self.table.objective,
            "unused": dict(self.table.unused),
            "maximize": self.maximize,
            "scale": self.features.scale,
            "notes": list(self.notes),
            "best": {"inputs": point, "objective": value},
            "noise": self.noise and asdict(self.noise),
            "findings": [asdict(finding) for finding in self.findings],
            "sensitivity": self.sensitivity and self.sensitivity.to_dict(),
            "features": {name: None if math.isnan(v) else v for name, v in self.features.items()},
            "reasons": dict(self.features.reasons),
        }

    def __repr__(self) -> str:
        lines = [f"Analysis of {self.table.objective!r} at {len(self.y):,} points"]
        return "\n".join(lines + [f"  {each.topic}: {each.verdict}" for each in self.findings])


def analyze(
    table: Any,
    *,
    maximize: bool | None = None,
    select: Select = None,
    scale: Scale = "xy",
    bounds: Bounds | None = None,
    options: Options = None,
    workers: int = 1,
    n: int | None = None,
    rng: Seed = 0,
    **reading: Any,
) -> Analysis:
    """Read a table of runs, average repeated points, measure its features and say what they mean.

    `table` is a path, DataFrame or array, read with `reading` (`objective`, `inputs`, `missing`,
    `sheet`, `decimal`) as in `read_table`; a table that has been read; a journal, whose
    space-filling runs are used; or a problem, which is first run at `n` points chosen by `rng`
    (50 an input, and at least 100). The other arguments are those of `features`. Findings always
    rest on the unit cube and default options; their rules are in docs/analyze.md.

    >>> x = np.random.default_rng(0).uniform(-5, 5, (200, 2))
    >>> found = analyze(np.c_[x, (x**2).sum(axis=1)])
    >>> [finding.verdict for finding in found.findings[:3]]
    ['No clear trend', 'Strong curvature', 'No interaction seen']
    """
    import pandas as pd

    resolve(select, options, tensors=False)  # A misspelt name must not cost any runs.
    check_count("workers", workers, least=1)
    table, own_bounds, maximize = load(table, maximize, n, rng, reading)
    bounds = own_bounds if bounds is None else bounds
    if len(table.failed):
        # The table may have been read for the other direction.
        y, finished = table.y.copy(), np.delete(table.y, table.failed)
        y[table.failed] = finished.min() if maximize else finished.max()
        table = replace(table, y=y)
    if (table.x == table.x[0]).all():
        raise InputError(f"{table.source} needs runs at two different points or more: it has one")

    x, y, noise = average_repeats(table.x, table.y)
    design = Design(pd.DataFrame(x, columns=list(table.inputs)), bounds=bounds)
    features = design.features(
        y, select, maximize=maximize, scale=scale, options=options, workers=workers
    )
    standard = features
    if scale != "xy" or options:
        groups = list(features.options)
        standard = design.features(y, groups, maximize=maximize, workers=workers)
    evidence = gather(design, -y if maximize else y, standard, workers)
    notes = [*table.notes, *design.notes]
    if len(table.failed):
        notes.append("Failed runs all tie for worst, so they can look like a plateau or a cliff.")
    if noise:
        notes.append(
            f"Averaged {noise.runs:,} runs at {noise.points:,} repeated "
            f"point{'s' * (noise.points > 1)}, which leaves {len(y):,} distinct points."
        )
    if evidence.crowded:
        notes.append(
            "The runs crowd around the best points, as an optimizer's do. The features describe "
            "that area more than the whole range; a space-filling design gives a fairer picture."
        )
    plane = evidence.fits.get("lin_simple")
    if plane and plane.rank <= design.d < design.n - 1:
        notes.append(
            "Some inputs are an exact linear combination of others, so their separate effects "
            "cannot be told apart."
        )
    findings = interpret(evidence, noise, table.objective, y)
    box = design.box or Box(x.min(axis=0), x.max(axis=0), table.inputs)
    ranking = None
    if select is None:
        ranking = of_runs(
            table.inputs, box.straightened(table.x), table.y, np.random.default_rng(0)
        )
    logs = tuple(table.inputs[at] for at in box.logs)
    return Analysis(
        table, maximize, x, y, features, findings, noise, tuple(notes), evidence, ranking, logs
    )
