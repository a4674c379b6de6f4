"""`map_boundary` and `map_problem`: an explorer, run on a black box and its journal."""

from collections.abc import Mapping
from typing import Any

from landform.blackbox import Problem, as_blackbox
from landform.blackbox.adaptive import check_batch
from landform.boundary.ellipsoid import Axes
from landform.boundary.explorer import Method, Previous
from landform.boundary.result import BoundaryMap
from landform.boundary.strategy import BoundarySearch
from landform.origin import recorded
from landform.runs.limits import limit_of
from landform.space import Bounds, Seed, as_space


@recorded
def map_boundary(
    f: Any,
    bounds: Bounds,
    *,
    budget: int,
    threshold: float | tuple[float, float] | None = None,
    above: bool = False,
    limits: Mapping[str, tuple[float | None, float | None]] | None = None,
    method: Method = "auto",
    axes: Axes = None,
    batch: int | None = None,
    objective: str | int | None = None,
    previous: Previous = None,
    rng: Seed = 0,
) -> BoundaryMap:
    """Map the part of a space where f fails, from few runs.

    "auto" fits a Gaussian process in the metric of a learned ellipsoid, and runs where an answer
    removes the most uncertainty (Bect et al. 2012). "adherence" walks along the boundary in jumps
    that end on the ellipsoid. docs/boundary.md describes both.

    Args:
        f: A function or `BlackBox`. It returns True where it fails, or a number. A number that
            shrinks towards the threshold takes about a fifth of the runs that a bool does.
        budget: How many runs to make. Earlier ones in the journal are used too, and are free.
            With 0, the map is made from those alone.
        threshold: A number fails at or below this; with `above`, at or above it. A pair is the
            range within which it passes. It is 0, unless the black box's outputs declare limits.
        limits: The passing range of each output, by name, with None for an open end. A case fails
            if any is outside or on an end, and also where runs crash.
        method: "auto", "adherence", or an `Adherence` with options.
        axes: The ellipsoid to start from: one semi-axis an input, a d × d matrix whose columns are
            the semi-axes, or the result of `sensitivity`. By default it is learned.
        batch: How many runs are chosen together, and so can be made in parallel. By default,
            as many as the black box can make at once.
        objective: The one output to map, by name or position.
        previous: The map from before f changed, or a SEMBAS report. The search starts there.

    >>> import numpy as np
    >>> found = map_boundary(lambda x: np.hypot(*x) - 1, [(-2, 2), (-2, 2)], budget=25)
    >>> found.contains([[0, 0.95], [0, 1.05]]).tolist(), round(16 * found.volume, 1)
    ([True, False], 3.1)
    """
    blackbox = as_blackbox(f)
    check_batch(batch)
    search = BoundarySearch(
        as_space(bounds),
        blackbox.outputs,
        budget,
        objective=objective,
        batch=int(batch or 0),
        threshold=threshold,
        above=above,
        limits=limits,
        method=method,
        axes=axes,
        previous=previous,
        rng=rng,
    )
    return blackbox.drive(search)


@recorded
def map_problem(
    problem: Problem,
    *,
    budget: int,
    objective: str | None = None,
    fails_below: float | None = None,
    fails_above: float | None = None,
    batch: int | None = None,
    rng: Seed = 0,
    **options: Any,
) -> BoundaryMap:
    """Map where a problem breaks any limit of its file, or where the answer is true.

    `objective` picks one output. `fails_below` and `fails_above` replace the limits of that one, or
    of the first with a limit. A lone output without one fails at or below 0. `options` are those of
    `map_boundary`; `batch` is by default as many runs as the black box can make at once.

    >>> map_problem(Problem.load("brake.toml"), budget=100)  # doctest: +SKIP
    """
    limit = limit_of(
        problem.outputs, objective, fails_below, fails_above, options.pop("limits", None)
    )
    return map_boundary(
        problem.blackbox, problem.bounds, budget=budget, batch=batch, rng=rng, **limit, **options
    )
