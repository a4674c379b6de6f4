"""Named, bounded inputs, and space-filling designs in their box."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from landform.errors import InputError, check_choice, check_count
from landform.runs import Floats, check_size

Bounds = Any
"""(low, high) pairs, one an input, or a mapping from input name to such a pair."""
Seed = int | np.random.Generator | None
Method = Literal["lhs", "sobol", "random"]


@dataclass(frozen=True, eq=False)
class Box:
    """The range of each input. `names` is None when the inputs were given by position."""

    low: Floats
    high: Floats
    names: tuple[str, ...] | None

    def part(self, inputs: list[int]) -> "Box":
        """The box of some of the inputs, in the given order."""
        names = self.names and tuple(self.names[position] for position in inputs)
        return Box(self.low[inputs], self.high[inputs], names)


def as_box(bounds: Bounds, inputs: int | None = None) -> Box:
    """Check `bounds`. Where the number of inputs is known, one pair may stand for all of them."""
    named = isinstance(bounds, Mapping)
    try:
        pairs = np.array(list(bounds.values()) if named else bounds, dtype=np.float64)
    except (TypeError, ValueError):
        pairs = np.empty(0)
    if pairs.shape == (2,) and inputs and not named:
        pairs = pairs[None].repeat(inputs, axis=0)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise InputError(f"bounds needs one (low, high) pair an input: got {bounds!r:.200}")
    if inputs and len(pairs) != inputs:
        raise InputError(f"bounds needs one pair per column of x: got {len(pairs)} for {inputs}")
    names = tuple(map(str, bounds)) if named else None
    for position, (low, high) in enumerate(pairs.tolist()):
        if not 0 <= high - low < np.inf:
            which = repr(names[position]) if names else position
            raise InputError(
                f"bounds of input {which} must be finite, with low before high: got {low, high}"
            )
    return Box(pairs[:, 0], pairs[:, 1], names)


def check_seed(rng: Seed) -> None:
    """Refuse anything that is neither a seed nor a generator."""
    if rng is not None and not isinstance(rng, np.random.Generator):
        check_count("rng, when it is not a numpy.random.Generator,", rng, least=0)


def sample(bounds: Bounds, n: int, *, method: Method = "lhs", rng: Seed = None) -> Floats:
    """Spread n points over a box. Returns shape (n, d), columns in the order of `bounds`.

    "lhs" is a Latin hypercube (McKay, Beckman and Conover 1979): each input has one point in each
    of n equal intervals. "sobol" is a scrambled Sobol sequence, best balanced when n is a power of
    two. "random" is uniform. The same `rng` seed gives the same points; without one, each call
    draws afresh.

    >>> x = sample({"speed": (10, 40), "gap": (5, 100)}, 3, rng=1)
    >>> x.shape, sorted((x[:, 0] // 10).tolist())
    ((3, 2), [1.0, 2.0, 3.0])
    """
    from scipy.stats import qmc  # Slow to import, and nothing else here needs it.

    box = as_box(bounds)
    check_count("n", n, least=1)
    check_choice("method", method, get_args(Method))
    check_seed(rng)
    d = len(box.low)
    check_size(n, d)
    generator = np.random.default_rng(rng)
    if method == "random":
        unit = generator.random((n, d))
    else:
        engine = qmc.Sobol if method == "sobol" else qmc.LatinHypercube
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The balance properties")
            unit = engine(d, rng=generator).random(n)
    return np.minimum(box.low + unit * (box.high - box.low), box.high)
