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
    """Map the inputs for which a function fails, using few runs.

    The default method fits a Gaussian process with a learned distance metric. Each new run goes
    where its result removes the most uncertainty about the boundary (Bect et al. 2012).

    Args:
        f: A function or `BlackBox`. It returns a number, numbers by name, or True for a failing
            case. A number that shrinks towards the threshold needs far fewer runs than a bool.
        bounds: The inputs and their ranges, or a `Space`.
        budget: How many runs to make. Runs that other jobs left in the journal are used too, and
            do not count. With 0, the map is made from the journal alone.
        threshold: A result at or below this value fails. A pair gives the range that passes. The
            default is the limits that the black box declares, or else 0.
        above: If true, a result at or above the threshold fails instead.
        limits: The passing range of each output by name, with None for an open end. A case fails
            if any output is outside its range or on one of its ends.
        method: "auto", "adherence" to walk along the boundary, or an `Adherence` with options.
        axes: The ellipsoid to start from: one semi-axis per input, a d × d matrix whose columns are
            the semi-axes, or the result of `sensitivity`. By default it is learned.
        batch: How many runs are chosen together, so that they can be made in parallel. The default
            is as many as the black box can make at once.
        objective: The name or position of one output, to map only that one.
        previous: A map or SEMBAS report from before `f` changed. The search starts from it.
        rng: A seed or NumPy generator.

    Returns:
        The map. A zone in which runs keep crashing counts as failing.

    Examples:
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
    """Map where a problem breaks any limit in its problem file, as `landform boundary` does.

    Args:
        problem: The loaded problem. If its only output has no limit, it fails at or below 0.
        budget: How many runs to make.
        objective: The name of one output, to map only that one.
        fails_below: Replaces the limits of `objective`, or of the first output that has a limit.
        fails_above: The same, for an upper limit.
        batch: How many runs are chosen together.
        rng: A seed or NumPy generator.
        **options: Further arguments of `map_boundary`.

    Examples:
        >>> map_problem(Problem.load("brake.toml"), budget=100)  # doctest: +SKIP
    """
    limit = limit_of(
        problem.outputs, objective, fails_below, fails_above, options.pop("limits", None)
    )
    return map_boundary(
        problem.blackbox, problem.bounds, budget=budget, batch=batch, rng=rng, **limit, **options
    )
