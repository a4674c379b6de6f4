"""One surrogate of all of a study's runs, for its ranking, its findings and its twin."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from landform.arrays import is_rounding_only
from landform.ranking.from_runs import FEWEST_RUNS
from landform.ranking.modelled import fit_runs
from landform.runs import History, Runs
from landform.runs.tables import Table
from landform.runs.tables.objective import as_table
from landform.surrogate.selection import FINE, QUICK
from landform.surrogate.surrogate import Fitted

_MOST_FINE = 1000  # Tuned. A fit that is good enough for a twin would then delay the answers.


class SharedModel(NamedTuple):
    """One output. The runs of a search would distort features and averages, so those come from the
    runs that are spread evenly. `whole` begins with these, and the surrogate is `fitted` to all of
    it. If the even runs are too few or all alike, both tables have every run, and it is None."""

    even: Table
    whole: Table
    fitted: Fitted | None = None

    @property
    def is_fine(self) -> bool:
        """Whether the fit is good enough for a twin."""
        return len(self.whole.y) <= _MOST_FINE


def shared_model(history: History, output: str | None, source: str) -> SharedModel:
    spread = history.space_filling(of_any_job=True)
    taken = {run.id for run in spread.runs}
    searched = [run for run in history.known().runs if run.id not in taken]
    searched.sort(key=lambda run: (run.purpose, run.job, run.place))

    def table_of(runs: Runs) -> Table:
        return as_table(replace(runs, source=source), None, None, output, "drop")

    whole = table_of(Runs.of(history.space, history.outputs, [*spread.runs, *searched]))
    count = np.isfinite(spread.y[:, spread.column(output)]).sum() if len(spread) else 0
    if not FEWEST_RUNS <= count < len(whole.y) or is_rounding_only(whole.y[:count]):
        return SharedModel(whole, whole)
    # A choice's options have the same places in both tables.
    even = replace(
        table_of(spread), x=whole.x[:count], categories=whole.categories, notes=whole.notes
    )
    model = SharedModel(even, whole)
    runs = whole.space, whole.codes, whole.y, whole.objective
    return model._replace(fitted=fit_runs(*runs, FINE if model.is_fine else QUICK))
