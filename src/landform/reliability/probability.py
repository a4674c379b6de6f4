"""`failure_probability`: the search, run on a black box and its journal."""

from collections.abc import Mapping
from typing import Any

from landform.blackbox import as_blackbox
from landform.origin import recorded
from landform.reliability.result import Reliability
from landform.reliability.strategy import ReliabilitySearch
from landform.space import Bounds, Seed, as_space


@recorded
def failure_probability(
    f: Any,
    bounds: Bounds,
    *,
    budget: int,
    threshold: float | tuple[float, float] | None = None,
    above: bool = False,
    limits: Mapping[str, tuple[float | None, float | None]] | None = None,
    objective: str | int | None = None,
    tolerance: float = 0.1,
    batch: int | None = None,
    rng: Seed = 0,
) -> Reliability:
    """Estimate the probability that a function fails when its inputs follow distributions.

    The probability is p = ∫ 1[g(u) ≤ 0] φ(u) du, where g is the margin and φ the standard normal
    density. Gaussian processes model each margin, and each new run goes where it most reduces the
    uncertainty of p (Bect et al. 2012). The job stops once the interval is within `tolerance` and a
    search has found no other way to fail.

    Args:
        f: A function or `BlackBox`. It returns a number, numbers by name, or True for a failing
            case.
        bounds: The inputs' distributions, which a `Space` may correlate. A plain range is uniform.
        budget: The most runs to make. Runs that other jobs left in the journal are used too, and
            do not count. With 0, the result comes from the journal alone.
        threshold: A result at or below this value fails. A pair gives the range that passes. The
            default is the limits that the black box declares, or else 0.
        above: If true, a result at or above the threshold fails instead.
        limits: The passing range of each output by name, with None for an open end. A case fails
            if it breaks any of them.
        objective: The name or position of one output, to consider only that one.
        tolerance: How far each end of the interval may be from the estimate, as a share of the
            estimate. With 0, the whole budget is spent.
        batch: How many runs are chosen together, so that they can be made in parallel. The default
            is as many as the black box can make at once.
        rng: A seed or NumPy generator.

    Examples:
        >>> from scipy.stats import norm
        >>> inputs = {"strength": norm(100, 8), "load": norm(60, 6)}
        >>> found = failure_probability(lambda x: x[0] - x[1], inputs, budget=50)
        >>> found.converged, round(found.reliability_index, 1), found.design_points.round().tolist()
        (True, 4.0, [[74.0, 74.0]])
    """
    blackbox = as_blackbox(f)
    search = ReliabilitySearch(
        as_space(bounds),
        blackbox.outputs,
        budget,
        threshold=threshold,
        above=above,
        limits=limits,
        objective=objective,
        tolerance=tolerance,
        batch=batch,
        rng=rng,
    )
    return blackbox.drive(search)
