"""IOHprofiler's logs, read by iohinspector. Each run is one sample."""

import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from landform.arrays import Missing
from landform.errors import InputError, MissingExtraError
from landform.files import has_suffix, read_json
from landform.runs.tables.grid import reading_as
from landform.runs.tables.groups import Part
from landform.runs.tables.table import Table, naming, read_table

_MAX_INDEX_BYTES = 200_000_000  # A limit, set above real use.


def is_log(source: object) -> bool:
    return has_suffix(source, ".json")


def split_log(path: Any, missing: Missing | None = None) -> tuple[list[Part], bool]:
    """The runs that a JSON index lists, and whether their function is maximised."""
    try:
        from iohinspector import Dataset
    except ImportError as error:
        raise MissingExtraError("iohprofiler") from error
    path, parts = Path(path).expanduser(), []
    index = read_json(path, "an IOHprofiler index", _MAX_INDEX_BYTES)
    with naming(path.name), reading_as("an IOHprofiler index"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # Not its DataManager, which passes a log's attributes to eval.
        log = Dataset.from_dict(index, str(path))
        maximize = bool(log.function.maximization)
        for scenario in log.scenarios:
            runs = _runs(scenario)
            for run in scenario.runs:
                labels = {
                    "algorithm": log.algorithm.name,
                    "function": log.function.id,
                    "dimension": scenario.dimension,
                    "instance": run.instance,
                    "run": run.id,
                }
                # A run starts at each first evaluation, so one that is lost would
                # put the later runs under the wrong labels.
                rows = runs.get((run.id,)) if len(runs) == len(scenario.runs) else None
                size = int(scenario.dimension), int(run.evals)
                read = partial(_read, path.name, rows, *size, missing, maximize)
                parts.append(Part({name: str(value) for name, value in labels.items()}, read))
    return parts, maximize


def _runs(scenario: Any) -> Any:
    """Its rows by run. The library's `load` drops any row with an infinite or unset value."""
    scan = scenario.scan_ioh(scenario.extract_header(is_coco=False))
    rows = scan.drop_nulls("evaluations").collect()
    ids = (rows["evaluations"] == 1).cum_sum()
    return rows.with_columns(run_id=ids).filter(ids > 0).partition_by("run_id", as_dict=True)


def _read(
    source: str, rows: Any, d: int, made: int, missing: Missing | None, maximize: bool
) -> Table:
    import pandas as pd

    inputs = [f"x{axis}" for axis in range(d)]
    with naming(source):
        if rows is None:
            raise InputError("its data file does not hold the runs that it lists")
        if not set(inputs) <= set(rows.columns):
            raise InputError("it has no points; log them with store_positions=True")
        if len(rows) < made:
            raise InputError(
                f"it holds {len(rows):,} of this run's {made:,} evaluations. Improvements alone "
                "are not a sample; log with triggers=[ioh.logger.trigger.ALWAYS]"
            )
    frame = pd.DataFrame({name: rows[name].to_numpy() for name in [*inputs, "raw_y"]})
    policy = missing or "drop"
    table = read_table(frame, objective="raw_y", inputs=inputs, missing=policy, maximize=maximize)
    return replace(table, source=source)
