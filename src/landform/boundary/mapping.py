"""`map_boundary` and `map_problem`: an explorer, run on a black box and its journal."""

from dataclasses import replace
from typing import Any

import numpy as np

from landform.blackbox import Output, Problem, Runs, as_blackbox
from landform.blackbox.records import SPACE_FILLING, find_output
from landform.boundary.ellipsoid import Axes
from landform.boundary.explorer import MAX_BATCH, MAX_RUNS, Explorer, Method, Previous
from landform.boundary.result import BoundaryMap
from landform.errors import InputError, check_number
from landform.space import Bounds, Seed, as_box


def map_boundary(
    f: Any,
    bounds: Bounds,
    *,
    budget: int,
    threshold: float = 0.0,
    above: bool = False,
    method: Method = "auto",
    axes: Axes = None,
    batch: int | None = None,
    objective: str | int | None = None,
    previous: Previous = None,
    rng: Seed = 0,
) -> BoundaryMap:
    """Map the part of a box where f fails, from few runs.

    "auto" fits a Gaussian process in the metric of a learned ellipsoid, and runs where an answer
    removes the most doubt (Bect et al. 2012). "adherence" walks along the boundary in jumps that
    end on the ellipsoid. docs/boundary.md describes both.

    Args:
        f: A function or `BlackBox`. It returns True where it fails, or a number. A number that
            shrinks towards the threshold takes about a fifth of the runs that a bool does.
        budget: How many runs to make. Earlier ones in the journal are used too, and are free.
        threshold: A number fails at or below this; with `above`, at or above it.
        method: "auto", "adherence", or an `Adherence` with options.
        axes: The ellipsoid to start from: one semi-axis an input, a d × d matrix whose columns are
            the semi-axes, or the result of `sensitivity`. By default it is learned.
        batch: How many runs are chosen together, and so can be made in parallel.
        objective: Which output, by name or position; by default the first.
        previous: The map from before f changed, or a SEMBAS report. The search starts there.

    >>> found = map_boundary(lambda x: np.hypot(*x) - 1, [(-2, 2), (-2, 2)], budget=25)
    >>> found.contains([[0, 0.95], [0, 1.05]]).tolist(), round(16 * found.volume, 1)
    ([True, False], 3.1)
    """
    blackbox, outputs = as_blackbox(f), as_blackbox(f).outputs
    if batch is not None:
        check_number(
            "batch", batch, f"from 1 to {MAX_BATCH:,}", lambda n: 1 <= n <= MAX_BATCH and n % 1 == 0
        )
    objective = find_output(outputs, objective) if outputs else objective or 0
    explorer = Explorer(
        bounds,
        budget=budget,
        threshold=threshold,
        above=above,
        method=method,
        axes=axes,
        previous=previous,
        output=outputs[int(objective)].name if outputs else "y",
        rng=rng,
    )
    with blackbox.session(as_box(bounds), "boundary", budget) as session:
        # Another batch would ask for other points, so a job that is resumed keeps its first one.
        earlier, batch = session.begin(f"{explorer.settings} {objective}", int(batch or 0))
        _learn_from(explorer, earlier, objective)
        while probes := explorer.ask(batch or min(session.runner.next_batch(), MAX_BATCH)):
            runs = session.run(np.array([probe.x for probe in probes]))
            for probe, answer in zip(probes, _answers(runs, objective), strict=True):
                explorer.tell(probe.id, answer)
        _learn_from(explorer, session.left_over(), objective)
    return explorer.result()


def map_problem(
    problem: Problem,
    *,
    budget: int,
    objective: str | None = None,
    fails_below: float | None = None,
    fails_above: float | None = None,
    batch: int | None = None,
    **options: Any,
) -> BoundaryMap:
    """Map where an output of a problem file passes its limit, or where the answer is true.

    The output is `objective`, or the first with a limit. `fails_below` or `fails_above` replaces
    the file's limit. A lone output without one fails at or below 0. `options` are those of
    `map_boundary`; `batch` is by default as many runs as the black box can make at once.

    >>> map_problem(Problem.load("brake.toml"), budget=100)  # doctest: +SKIP
    """
    outputs = problem.outputs or (Output("y"),)
    limited = [output for output in outputs if output.has_limit]
    output = outputs[find_output(outputs, objective)] if objective else (limited or outputs)[0]
    if fails_below is not None and fails_above is not None:
        raise InputError("give fails_below or fails_above, not both")
    if fails_below is None and fails_above is None:
        fails_below, fails_above = output.fails_below, output.fails_above
    if fails_below is None and fails_above is None and len(outputs) > 1:
        raise InputError(
            f"{output.name} has no limit. Add fails_below or fails_above to "
            f"[outputs.{output.name}], or give --fails-below or --fails-above."
        )
    found = map_boundary(
        problem.blackbox,
        problem.bounds,
        budget=budget,
        threshold=(fails_below or 0.0) if fails_above is None else fails_above,
        above=fails_above is not None,
        objective=outputs.index(output),
        batch=batch,
        **options,
    )
    others = ", ".join(each.name for each in limited if each != output)
    note = f"The map is of {output.name} alone; --objective picks another limit: {others}."
    return replace(found, notes=(*found.notes, note)) if others and not objective else found


def _answers(runs: Runs, objective: str | int) -> list[Any]:
    return [
        run.outcome.values[runs.column(objective)] if run.outcome.values else None
        for run in runs.runs
    ]


def _learn_from(explorer: Explorer, runs: Runs, objective: str | int) -> None:
    """From all the runs, or an even selection of very many."""
    answers, step = np.array(_answers(runs, objective), object), len(runs) // MAX_RUNS + 1
    spread = np.array([run.purpose == SPACE_FILLING for run in runs.runs], bool)[::step]
    for uniform in (True, False):
        rows = spread == uniform
        explorer.add(runs.x[::step][rows], answers[::step][rows], uniform=uniform)
