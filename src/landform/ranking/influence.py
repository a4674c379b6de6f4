"""`sensitivity`: which inputs matter, at a point, over a space, or in a table."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from landform.blackbox import as_blackbox
from landform.blackbox.sources import load_table
from landform.blackbox.strategy import Stepwise
from landform.errors import InputError, check_count
from landform.ranking.from_runs import of_table
from landform.ranking.local import at_point
from landform.ranking.result import Sensitivity
from landform.ranking.variance import over_space
from landform.space import Bounds, Seed, as_space, check_seed

_RUNS_PER_INPUT = 100  # Tuned.


def sensitivity(
    f: Any,
    bounds: Bounds | None = None,
    *,
    at: Any = None,
    budget: int | None = None,
    objective: str | int | None = None,
    rng: Seed = 0,
    **reading: Any,
) -> Sensitivity:
    """Rank the inputs of a function, or of a table of its runs, by how much they matter.

    Over the whole input space, the shares are Sobol's (2001) indices. The first-order index is
    Var(E[y | xᵢ]) / Var(y), and the total index is E[Var(y | all inputs but xᵢ)] / Var(y). At a
    single point, each input's share is proportional to (slope × range)².

    Args:
        f: A function or `BlackBox`, or a table or journal of runs.
        bounds: The inputs and their ranges, or a `Space`. A function needs them.
        at: A point, as a list or by name, to rank the inputs there only.
        budget: The most runs to make, by default 100 per input. Evenly spread runs that are already
            in the journal count toward it. At a point, 2 per input plus 2 are usually enough.
        objective: The name or position of the output. The default is the first.
        rng: A seed or NumPy generator.
        reading: For a table, the options of `read_table`, such as `inputs`.

    Examples:
        >>> found = sensitivity(lambda x: x[0] + 2 * x[1], {"a": (0, 1), "b": (0, 1)})
        >>> found.ranking, round(found.total["b"], 3)
        (['b', 'a'], 0.8)
    """
    check_seed(rng)
    # A stream of its own, so that its points are not those of a design with the same seed.
    seed = int(np.random.default_rng(rng).integers(2**63))
    if bounds is None or not callable(f):
        return _of_source(f, bounds, at, budget, objective, reading)
    if reading:
        raise InputError(f"{next(iter(reading))} is not an option for a function")
    space, blackbox = as_space(bounds), as_blackbox(f)
    d, options = len(space), int(np.maximum(space.levels - 1, 0).sum())
    budget = _RUNS_PER_INPUT * d + options if budget is None else budget
    if at is None:
        check_count("budget", budget, least=max(10, 3 * d))
        steps = partial(over_space, objective=objective, seed=seed)
    else:
        check_count("budget", budget, least=d + options + 1)
        steps = partial(at_point, x=space.point("at", at), objective=objective)
    job: Stepwise[Sensitivity] = Stepwise(
        steps, space, "sensitivity", budget, blackbox.needs(objective)
    )
    job.settings = str(seed)
    found = blackbox.drive(job)
    notes = found.notes
    if job.failed:
        notes = (f"{job.failed:,} of {job.spent:,} runs failed and were left out.", *notes)
    return replace(found, evaluations=job.spent, notes=notes)


def _of_source(
    source: Any,
    bounds: Bounds | None,
    at: Any,
    budget: int | None,
    objective: Any,
    reading: dict[str, Any],
) -> Sensitivity:
    if callable(source):
        raise InputError("a function needs its bounds")
    if at is not None or budget:
        raise InputError("at and budget need a function and its bounds, not a table")
    if objective is not None:
        reading = reading | {"objective": objective}
    table = load_table(source, reading, bounds=bounds, n=0)
    return of_table(table)[0]
