"""Named, bounded inputs, and space-filling designs in their box."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from landform.errors import InputError, check_choice, check_count
from landform.plain import with_names
from landform.runs import Floats, check_size

Bounds = Any
"""(low, high) pairs, one an input, or a mapping from input name to such a pair."""
Seed = int | np.random.Generator | None
Method = Literal["lhs", "sobol", "random"]


class LogScale(NamedTuple):
    """Bounds for an input that is spread, stepped and scaled by its logarithm.

    >>> sample([LogScale(1, 1000)], 3, rng=0).max() > 100
    np.True_
    """

    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Box:
    """The range of each input. `names` is None when the inputs were given by position."""

    low: Floats
    high: Floats
    names: tuple[str, ...] | None
    logs: tuple[int, ...] = ()  # The positions of the log-scaled inputs.

    @property
    def labels(self) -> tuple[str, ...]:
        return self.names or tuple(f"x{position + 1}" for position in range(len(self.low)))

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        pairs = enumerate(zip(self.labels, self.low.tolist(), self.high.tolist(), strict=True))
        return {
            name: LogScale(*ends) if at in self.logs else (ends[0], ends[1])
            for at, (name, *ends) in pairs
        }

    @property
    def free(self) -> list[int]:
        """The inputs that their bounds do not fix."""
        return [int(at) for at in np.flatnonzero(self.high > self.low)]

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return {
            "inputs": list(self.labels),
            "named": bool(self.names),
            "bounds": np.c_[self.low, self.high].tolist(),
            "log_inputs": [self.labels[at] for at in self.logs],
        }

    @staticmethod
    def from_dict(saved: Mapping[str, Any]) -> "Box":
        bounds = {
            name: LogScale(*ends) if name in saved["log_inputs"] else ends
            for name, ends in zip(saved["inputs"], saved["bounds"], strict=True)
        }
        return as_box(bounds if saved["named"] else list(bounds.values()))

    def part(self, inputs: list[int]) -> "Box":
        """The box of some of the inputs, in the given order."""
        names = self.names and tuple(self.names[position] for position in inputs)
        logs = tuple(new for new, old in enumerate(inputs) if old in self.logs)
        return Box(self.low[inputs], self.high[inputs], names, logs)

    def straightened(self, x: Floats) -> Floats:
        """Points with each log-scaled input replaced by its logarithm."""
        straight = np.array(x, np.float64)
        straight[..., self.logs] = np.log(straight[..., self.logs])
        return straight

    def to_unit(self, x: Floats) -> Floats:
        """Points of the box as points of the unit cube. A fixed input is at 0."""
        low, high = self.straightened(self.low), self.straightened(self.high)
        return (self.straightened(x) - low) / np.where(high > low, high - low, 1.0)

    def from_unit(self, unit: Floats) -> Floats:
        """Points of the unit cube as points of the box, never outside it by rounding."""
        low, high = self.straightened(self.low), self.straightened(self.high)
        x = low + unit * (high - low)
        x[..., self.logs] = np.exp(x[..., self.logs])
        return np.where(
            unit <= 0, self.low, np.where(unit >= 1, self.high, x.clip(self.low, self.high))
        )

    def unit_lengths(self, x: Floats) -> Floats:
        """How far each input moves at x for a step of 1 in the unit cube."""
        lengths = self.straightened(self.high) - self.straightened(self.low)
        lengths[..., self.logs] *= x[..., self.logs]
        return lengths

    def slopes_from_unit(self, slopes: Floats, x: Floats) -> Floats:
        """Slopes at x in the unit cube, as slopes in the inputs' own units."""
        lengths = self.unit_lengths(x)
        return slopes / np.where(lengths > 0, lengths, 1.0)

    def point(self, argument: str, given: Any) -> Floats:
        """One point inside the box, from a sequence or a mapping by name."""
        given = with_names(given) if self.names else given
        if isinstance(given, Mapping):
            if set(given) != set(self.labels):
                raise InputError(f"{argument} needs the inputs {self.labels}: got {tuple(given)}")
            given = [given[name] for name in self.labels]
        x = as_vector(argument, given)
        if x.shape != self.low.shape:
            raise InputError(f"{argument} needs {len(self.low)} values, one an input: got {len(x)}")
        self.check_inside(argument, x[None])
        return x

    def rows(self, argument: str, given: Any) -> Floats:
        """One point or rows of them, anywhere. A frame's columns or a mapping go by name."""
        try:
            if hasattr(given, "keys") and self.names:
                given = np.stack([np.asarray(given[name]) for name in self.names], axis=-1)
            x = np.asarray(given, np.float64)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{argument} needs numbers for the inputs {self.labels}: {error}"
            ) from None
        if x.ndim not in (1, 2) or x.shape[-1] != len(self.low):
            raise InputError(f"{argument} needs shape (m, {len(self.low)}): got {x.shape}")
        if np.isnan(x).any():
            row, at = np.argwhere(np.isnan(np.atleast_2d(x)))[0]
            raise InputError(f"{argument} has {self.labels[at]} = nan in row {row}")
        return x

    def check_inside(self, argument: str, points: Floats) -> None:
        for row, at in np.argwhere(~((self.low <= points) & (points <= self.high))):
            raise InputError(
                f"{argument} has {self.labels[at]} = {points[row, at]}, outside its bounds "
                f"[{self.low[at]}, {self.high[at]}]"
            )


def as_vector(argument: str, given: Any) -> Floats:
    """A copy of one finite number or several, with one axis."""
    try:
        vector = np.array(given, np.float64, ndmin=1)
    except (OverflowError, TypeError, ValueError):
        vector = np.empty(0)
    if vector.ndim != 1 or not vector.size or not np.isfinite(vector).all():
        raise InputError(f"{argument} needs a finite number or a list of them: got {given!r:.200}")
    return vector


def as_box(bounds: Bounds, inputs: int | None = None) -> Box:
    """Check `bounds`. Where the number of inputs is known, one pair may stand for all of them."""
    named = isinstance(bounds, Mapping)
    try:
        pairs = np.array(list(bounds.values()) if named else bounds, dtype=np.float64)
    except (OverflowError, TypeError, ValueError):
        pairs = np.empty(0)
    if pairs.shape == (2,) and inputs and not named:
        pairs = pairs[None].repeat(inputs, axis=0)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise InputError(f"bounds needs one (low, high) pair an input: got {bounds!r:.200}")
    if inputs and len(pairs) != inputs:
        raise InputError(f"bounds needs one pair per column of x: got {len(pairs)} for {inputs}")
    names = tuple(map(str, bounds)) if named else None
    given = (
        [bounds] * len(pairs)
        if isinstance(bounds, LogScale)
        else bounds.values()
        if named
        else bounds
    )
    logs = tuple(position for position, pair in enumerate(given) if isinstance(pair, LogScale))
    for position, (low, high) in enumerate(pairs.tolist()):
        which = repr(names[position]) if names else position
        if position in logs and not low > 0:
            raise InputError(f"bounds of input {which} must be above 0 for a log scale: got {low}")
        if not 0 <= high - low < np.inf:
            raise InputError(
                f"bounds of input {which} must be finite, with low before high: got {low, high}"
            )
    return Box(pairs[:, 0], pairs[:, 1], names, logs)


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
    if isinstance(rng, np.random.Generator) and method != "random":
        rng = int(rng.integers(2**63))  # SciPy would use its first seed and ignore its state.
    generator = np.random.default_rng(rng)
    if method == "random":
        unit = generator.random((n, d))
    else:
        engine = qmc.Sobol if method == "sobol" else qmc.LatinHypercube
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The balance properties")
            unit = engine(d, rng=generator).random(n)
    return box.from_unit(unit)
