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
    """The probability that f fails when its inputs follow their distributions, from few runs.

    p = ∫ 1[g(u) ≤ 0] φ(u) du, over standard normal space. Gaussian processes stand in for each
    margin g, and each run goes where it tells the most about p (Bect et al. 2012). It stops once
    the interval is within `tolerance` and a search has found no other way to fail.

    Args:
        f: A function or `BlackBox`. It returns a number, numbers by name, or True where it fails.
        bounds: Distributions, which a `Space` may correlate. A plain range is uniform.
        budget: The most runs to make. Earlier ones in the journal are used too, and are free.
            With 0, the result comes from those alone.
        threshold: A number fails at or below this; with `above`, at or above it. A pair is the
            range within which it passes. By default, the limits that f's outputs declare, or 0.
        limits: The passing range of each output, by name, with None for an open end. A case fails
            if it breaks any.
        objective: The one output to look at, by name or position.
        tolerance: How far each end of the interval may lie from the estimate, as a share of it.
            With 0, the whole budget is spent.
        batch: How many runs are chosen together, and so can be made in parallel. By default,
            as many as the black box can make at once.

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
