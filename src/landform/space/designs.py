"""Points that fill a space."""

import warnings
from collections.abc import Callable
from typing import Literal, get_args

import numpy as np

from landform.arrays import Floats, check_size
from landform.errors import InputError, check_choice, check_count
from landform.space.space import Bounds, Space, as_space

Seed = int | np.random.Generator | None
Method = Literal["lhs", "sobol", "random"]
_MOST_TRIED = 2 * 10**7  # Points, in the search for those that the constraints allow.
_CELLS_PER_ROUND = 2**21  # Tuned.


def check_seed(rng: Seed) -> None:
    """Refuse anything that is neither a seed nor a generator."""
    if rng is not None and not isinstance(rng, np.random.Generator):
        check_count("rng, when it is not a numpy.random.Generator,", rng, least=0)


def as_seed(rng: Seed) -> int:
    """A whole number that stands for it. SciPy would ignore the state of a generator."""
    check_seed(rng)
    if rng is None or isinstance(rng, np.random.Generator):
        return int(np.random.default_rng(rng).integers(2**63))
    return int(rng)


def sample(bounds: Bounds, n: int, *, method: Method = "lhs", rng: Seed = None) -> np.ndarray:
    """Spread n points over the input space. Points that break a constraint are skipped.

    Args:
        bounds: The inputs and their ranges.
        n: The number of points.
        method: "lhs" is a Latin hypercube (McKay, Beckman and Conover 1979): each input has one
            point in each of n equally likely intervals, and the values of an integer or a choice
            are used equally often. "sobol" is a scrambled Sobol sequence, which is most even when
            n is a power of two. "random" draws independent points.
        rng: A seed or a NumPy generator. Without one, each call gives different points.

    Returns:
        An array of shape (n, d), with columns in the order of `bounds`. If any input is an
        `Integer` or a `Choice`, it is an array of objects: floats, ints and the options themselves.

    Examples:
        >>> x = sample({"speed": (10, 40), "gap": (5, 100)}, 3, rng=1)
        >>> x.shape, sorted((x[:, 0] // 10).tolist())
        ((3, 2), [1.0, 2.0, 3.0])
    """
    space = as_space(bounds)
    points: np.ndarray = space.decode(space.from_unit(unit_design(space, n, method, rng)))
    return points


def unit_design(space: Space, n: int, method: Method, rng: Seed) -> Floats:
    """The points of `sample`, in the unit cube."""
    check_count("n", n, least=1)
    check_choice("method", method, get_args(Method))
    check_seed(rng)
    check_size(n, len(space))
    draw = _source(space, method, rng)
    unit = draw(n)
    if not space.require:
        return space.correlate(unit)
    # Only the inputs that are joined are drawn again, so that the others stay balanced.
    kept, drawn, found, tried = [], unit, 0, n
    while True:
        drawn = space.correlate(drawn)
        kept.append(drawn[space.allows(space.from_unit(drawn))][:, space.joined])
        found += len(kept[-1])
        if found >= n:
            unit[:, space.joined] = np.concatenate(kept)[:n]
            return unit
        if tried > _MOST_TRIED or (found > 100 and n * tried / found > 2 * _MOST_TRIED):
            raise InputError(
                f"the constraints allow about {found / tried:.2%} of the space, which is too "
                f"little for {n:,} points; narrow the bounds"
            )
        drawn = draw(min(max(tried, 64), max(_CELLS_PER_ROUND // len(space), 1)))
        tried += len(drawn)


def sobol_points(n: int, d: int, rng: Seed) -> Floats:
    """As `unit_design`, for coordinates that are not a user's inputs, and so have no limit."""
    return _source(Space.box(np.zeros(d), np.ones(d), None), "sobol", rng)(n)


def _source(space: Space, method: Method, rng: Seed) -> Callable[[int], Floats]:
    d = len(space)
    generator = np.random.default_rng(rng if method == "random" else as_seed(rng))
    if method == "random":
        return lambda count: generator.random((count, d))
    from scipy.stats import qmc  # Slow to import, and nothing else here needs it.

    engine = (qmc.Sobol if method == "sobol" else qmc.LatinHypercube)(d, rng=generator)

    def draw(count: int) -> Floats:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The balance properties")
            unit: Floats = engine.random(count)
        if method == "lhs" and space.discrete:
            # One offset for all intervals, since an interval may reach over two levels.
            offsets = generator.random(len(space.discrete))
            unit[:, space.discrete] = (np.floor(unit[:, space.discrete] * count) + offsets) / count
        return unit

    return draw
