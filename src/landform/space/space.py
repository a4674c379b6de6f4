"""`Space`: the inputs of a function, and the constraints and correlations that join them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from landform.arrays import Flags, Floats, check_size
from landform.errors import InputError, check_number, did_you_mean
from landform.plain import with_names
from landform.space import copula
from landform.space.constraints import Constraint
from landform.space.coordinates import Coordinates, as_objects
from landform.space.inputs import Choice, Distributed, Integer, LogScale, read_input

Bounds = Any
"""A `Space`, or what makes one: a list of inputs, or a mapping by name."""
LEAST_SHARE = 1e-4
"""Constraints must allow this share of the space, since designs are found by rejection."""
_TRIED = 2**12  # Points in each round of the estimate of that share.
_ENOUGH_HITS = 20  # Tuned.
_USUAL_TAIL = 1e-4  # What lies beyond the usual range of a distribution, on each side.


class Space(Coordinates):
    """The inputs of a function, with any constraints and correlations. Pass it as `bounds`.

    Args:
        inputs: A mapping from each name to a `(low, high)` pair, a `LogScale`, an `Integer`, a
            `Choice`, a frozen SciPy distribution or a fixed value.
        require: Constraints that every point must meet, as text such as "wall < bolts".
        correlation: Pearson's correlation for pairs of names. It applies before the constraints.

    Examples:
        >>> from landform import sample
        >>> space = Space({"wall": (1, 9), "bolts": Integer(2, 8)}, require=["wall < bolts"])
        >>> all(wall < bolts for wall, bolts in sample(space, 100))
        True
    """

    require: tuple[str, ...] = ()
    correlation: Mapping[tuple[str, str], float] = {}

    def __init__(
        self,
        inputs: Any,
        *,
        require: str | Iterable[str] = (),
        correlation: Mapping[tuple[str, str], float] | None = None,
    ) -> None:
        given = _listed(inputs)
        check_size(1, len(given))
        named = inputs.names if isinstance(inputs, Space) else isinstance(inputs, Mapping)
        self.names = tuple(map(str, inputs)) if named else None
        ends, kinds, logs = [], {}, []
        for at, each in enumerate(given):
            try:
                low, high, kind = read_input(each)
            except InputError as error:
                raise InputError(f"bounds of input {self._which(at)}: {error}") from None
            ends.append((low, high))
            if kind:
                kinds[at] = kind
            if isinstance(each, LogScale) or (isinstance(each, Integer) and each.log):
                logs.append(at)
        self.low, self.high = np.array(ends, np.float64).T
        self.kinds, self.logs = kinds, tuple(logs)
        self._fixed_ints = tuple(at for at, each in enumerate(given) if isinstance(each, Integral))
        self._check_ranges()
        if isinstance(inputs, Space):
            self.require, self.correlation = inputs.require, inputs.correlation
        self._join(require, {} if correlation is None else correlation)

    @classmethod
    def box(
        cls, low: Floats, high: Floats, names: tuple[str, ...] | None, logs: tuple[int, ...] = ()
    ) -> "Space":
        """Plain ranges, unchecked."""
        space = object.__new__(cls)
        space.low, space.high, space.names, space.logs = low, high, names, logs
        return space

    def _join(self, require: Any, correlation: Any) -> None:
        is_list = isinstance(require, Iterable) and not isinstance(require, str)
        self.require += tuple(require) if is_list else (require,)
        if not isinstance(correlation, Mapping):
            raise InputError(f"correlation must map pairs of names to numbers: got {correlation!r}")
        self.correlation = {**self.correlation, **correlation}
        if self.correlation:
            _ = self.normal_factor
        if self.require:
            self._check_room()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Space):
            return self.to_dict() | {"named": None} == other.to_dict() | {"named": None}
        return not self.require and not self.correlation and dict(self) == other

    def __repr__(self) -> str:
        joined = {"require": list(self.require), "correlation": self.correlation}
        shown = "".join(f", {name}={value}" for name, value in joined.items() if value)
        return f"Space({dict(self)}{shown})"

    def part(self, inputs: list[int]) -> "Space":
        """Some of the inputs, in the given order, without what joins them."""
        names = self.names and tuple(self.names[position] for position in inputs)
        logs = tuple(new for new, old in enumerate(inputs) if old in self.logs)
        space = Space.box(self.low[inputs], self.high[inputs], names, logs)
        space.kinds = {new: self.kinds[old] for new, old in enumerate(inputs) if old in self.kinds}
        return space

    def ranges(self, seen: Floats | None = None) -> "Space":
        """The plain box around it: for a distribution, its usual range and any points `seen`."""
        if not self.kinds and not self.require:
            return self
        low, high = self.low.copy(), self.high.copy()
        for at, kind in self.distributed.items():
            usual = kind.quantile(np.array([_USUAL_TAIL, 1 - _USUAL_TAIL]))
            values = usual if seen is None else np.r_[usual, seen[:, at]].clip(*kind.ends)
            low[at], high[at] = values.min(), values.max()
        return Space.box(low, high, self.names, self.logs)

    def to_normal(self, x: Floats) -> Floats:
        """Codes as independent standard normal variables (Nataf's transformation)."""
        return self._independent(_normal(self.to_unit(x)))

    def from_normal(self, z: Floats) -> Floats:
        """The reverse of `to_normal`."""
        from scipy.special import ndtr

        return self.from_unit(ndtr(z @ self.normal_factor.T))

    def _independent(self, z: Floats) -> Floats:
        return np.asarray(z @ np.linalg.inv(self.normal_factor).T)

    def correlate(self, unit: Floats) -> Floats:
        """Uniform points of the unit cube, moved so that they have the inputs' correlations."""
        if not self.correlation:
            return unit
        from scipy.special import ndtr

        return np.asarray(ndtr(_normal(unit) @ self.normal_factor.T))

    def density(self, unit: Floats) -> Floats:
        """How much likelier than uniform the correlations make each point of the unit cube."""
        if not self.correlation:
            return np.ones(len(unit))
        z = _normal(unit)
        exponent = (z * z - self._independent(z) ** 2).sum(axis=1) / 2
        return np.asarray(np.exp(exponent) / self.normal_factor.diagonal().prod())

    @cached_property
    def normal_factor(self) -> Floats:
        """L, such that the inputs' own normal variables are L times independent ones."""
        wanted = {}
        for pair, value in self.correlation.items():
            if not isinstance(pair, tuple) or len(set(pair)) != 2:
                raise InputError(f"each key of correlation needs two names: got {pair!r}")
            for name in pair:
                at = self._positions.get(name)
                if at not in self.free or at in self.choices:
                    raise InputError(
                        f"a correlation needs numbers that vary, and {name!r} is not one."
                        + (did_you_mean(name, self.labels) if at is None else "")
                    )
            check_number(f"the correlation of {pair}", value, "from -1 to 1", lambda r: abs(r) <= 1)
            if self.correlation.get(pair[::-1], value) != value:
                raise InputError(f"the correlation of {pair} is given twice")
            wanted[self._positions[pair[0]], self._positions[pair[1]]] = float(value)

        def marginal(at: int) -> copula.Marginal:
            return lambda unit: self.part([at]).from_unit(unit[..., None])[..., 0]

        return copula.normal_factor(wanted, marginal, list(self.labels))

    @cached_property
    def _constraints(self) -> list[Constraint]:
        choices = {name: self.choices.get(at) for at, name in enumerate(self.labels)}
        return [Constraint(text, choices) for text in self.require]

    @cached_property
    def joined(self) -> list[int]:
        """The positions of the inputs that a constraint or a correlation names."""
        groups = [*(each.inputs for each in self._constraints), *self.correlation]
        return sorted({self._positions[name] for group in groups for name in group})

    def _holds(self, constraint: Constraint, x: Floats) -> Flags:
        return constraint.holds(self._columns(constraint, x), len(x))

    def _columns(self, constraint: Constraint, x: Floats) -> dict[str, Any]:
        columns = {}
        for name in constraint.inputs:
            at = self._positions[name]
            columns[name] = x[:, at]
            if at in self.choices:
                labels = self.choices[at].labels
                numeric = all(type(label) in (int, float) for label in labels)
                columns[name] = np.array(labels, float if numeric else object)[x[:, at].astype(int)]
        return columns

    def slacks(self, x: Floats) -> Floats:
        """For rows of codes, a column for each plain inequality: positive where it holds."""
        found = [
            s for each in self._constraints for s in each.slacks(self._columns(each, x), len(x))
        ]
        return np.array(found).reshape(len(found), len(x)).T

    def allows(self, x: Floats) -> Flags:
        """Whether each row of codes meets the constraints."""
        allowed = np.ones(len(x), bool)
        for constraint in self._constraints:
            allowed &= self._holds(constraint, x)
        return allowed

    def _check_room(self) -> None:
        generator, constraints = np.random.default_rng(0), self._constraints
        alone, together, tried = np.zeros(len(constraints), int), 0, 0
        joined = self.part(self.joined)
        x = np.zeros((_TRIED, len(self)))
        while together < _ENOUGH_HITS and tried < _ENOUGH_HITS / LEAST_SHARE:
            if self.correlation:
                x = self.from_normal(generator.normal(size=x.shape))
            else:
                x[:, self.joined] = joined.from_unit(generator.random((_TRIED, len(joined))))
            held = np.array([self._holds(constraint, x) for constraint in constraints])
            alone, together = alone + held.sum(axis=1), together + int(held.all(axis=0).sum())
            tried += _TRIED
        if together < _ENOUGH_HITS:
            rare = [text for text, n in zip(self.require, alone, strict=True) if n < _ENOUGH_HITS]
            named = " and ".join(map(repr, rare[:1] or self.require))
            raise InputError(
                f"{named} hold{'s' if rare else ' together'} at {together:,} of {tried:,} points "
                f"that were tried, and the constraints must allow {LEAST_SHARE:.2%} of the space. "
                "Narrow the bounds, or let the function work one input out from the others."
            )

    def contains(self, x: Floats) -> Flags:
        """Whether each row of codes is a point of the space."""
        inside = np.asarray(self._within(x).all(axis=1))
        if self.require:
            inside[inside] = self.allows(x[inside])
        return inside

    def check_inside(self, argument: str, points: Floats) -> None:
        if self.contains(points).all():
            return
        outside = np.argwhere(~self._within(points))
        if len(outside):
            row, at = outside[0]
            value, low, high = points[row, at], self.low[at], self.high[at]
            why = "which it cannot take" if low <= value <= high else "outside its bounds"
            raise InputError(f"{argument} has {self.labels[at]} = {value}, {why} [{low}, {high}]")
        broken = next(each for each in self._constraints if not self._holds(each, points).all())
        where = self.describe(points[self._holds(broken, points).argmin()])
        raise InputError(f"{argument} breaks the constraint {broken.text!r}, at {where}")

    def point(self, argument: str, given: Any) -> Floats:
        """The codes of one point of the space, from a sequence or from values by name."""
        given = with_names(given) if self.names else given
        if isinstance(given, Mapping) and set(given) != set(self.labels):
            raise InputError(f"{argument} needs the inputs {self.labels}: got {tuple(given)}")
        if not isinstance(given, Mapping) and not self.choices:
            given = as_vector(argument, given)
        if not isinstance(given, Mapping) and len(np.atleast_1d(as_objects(given))) != len(self):
            raise InputError(
                f"{argument} needs {len(self)} values, one per input: got {given!r:.200}"
            )
        x = self.rows(argument, given)
        if x.size != len(self):
            raise InputError(f"{argument} needs one point: got {len(x)}")
        self.check_inside(argument, x.reshape(1, -1))
        return x.ravel()

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        ends = np.c_[self.low, self.high]
        return {
            "inputs": list(self.labels),
            "named": bool(self.names),
            "bounds": np.where(np.isfinite(ends), ends, np.array(None)).tolist(),
            "log_inputs": [self.labels[at] for at in self.logs],
            "integers": [self.labels[at] for at in self.whole if at not in self.choices],
            "choices": {self.labels[at]: list(each.labels) for at, each in self.choices.items()},
            "distributions": {self.labels[at]: k.to_dict() for at, k in self.distributed.items()},
            "require": list(self.require),
            "correlation": [[*pair, float(value)] for pair, value in self.correlation.items()],
        }

    @staticmethod
    def from_dict(saved: Mapping[str, Any]) -> "Space":
        """The reverse of `to_dict`, except that options which were objects come back as text."""
        inputs: dict[str, Any] = {}
        for name, ends in zip(saved["inputs"], saved["bounds"], strict=True):
            is_log = name in saved["log_inputs"]
            if name in saved.get("choices", ()):
                inputs[name] = Choice(saved["choices"][name])
            elif name in saved.get("distributions", ()):
                inputs[name] = Distributed.from_dict(saved["distributions"][name])
            elif name in saved.get("integers", ()):
                inputs[name] = Integer(int(ends[0]), int(ends[1]), is_log)
            else:
                inputs[name] = LogScale(*ends) if is_log else ends
        return Space(
            inputs if saved["named"] else list(inputs.values()),
            require=saved.get("require", ()),
            correlation={(one, other): r for one, other, r in saved.get("correlation", ())},
        )


def _normal(unit: Floats) -> Floats:
    from scipy.special import ndtri

    return np.asarray(ndtri(np.clip(unit, 1e-16, 1 - 1e-16)))


def _listed(inputs: Any) -> list[Any]:
    if isinstance(inputs, Mapping):
        listed = [inputs[name] for name in inputs]
    elif hasattr(inputs, "lb") and hasattr(inputs, "ub"):  # SciPy's bounds, or ioh's.
        pairs = np.stack(np.broadcast_arrays(np.atleast_1d(inputs.lb), inputs.ub), axis=1).tolist()
        is_whole = type(inputs).__name__ == "IntegerBounds"
        listed = [Integer(*pair) if is_whole else pair for pair in pairs]
    else:
        rows = np.asarray(inputs) if hasattr(inputs, "shape") else inputs
        listed = list(rows) if np.iterable(rows) and not isinstance(rows, str) else []
        # A lone pair, or a list of lows, would be taken for inputs that are all fixed.
        listed = [] if all(map(np.isscalar, listed)) else listed
    if not listed:
        raise InputError(f"bounds needs one (low, high) pair per input: got {inputs!r:.200}")
    return listed


def as_vector(argument: str, given: Any) -> Floats:
    """A copy of one finite number or several, with one axis."""
    try:
        vector = np.array(given, np.float64, ndmin=1)
    except (OverflowError, TypeError, ValueError):
        vector = np.empty(0)
    if vector.ndim != 1 or not vector.size or not np.isfinite(vector).all():
        raise InputError(f"{argument} needs a finite number or a list of them: got {given!r:.200}")
    return vector


def _is_plain_range(given: Any) -> bool:
    if type(given) not in (tuple, list) or len(given) != 2:
        return False
    low, high = given
    return type(low) in (int, float) and type(high) in (int, float) and -1e300 < low <= high < 1e300


def as_space(bounds: Bounds, inputs: int | None = None) -> Space:
    """Check `bounds`. Where the number of inputs is known, one pair may stand for all of them."""
    if inputs and _is_plain_range(bounds):
        bounds = [bounds] * inputs
    if type(bounds) is list and len(bounds) == inputs and all(map(_is_plain_range, bounds)):
        # The commonest form needs none of `Space`'s reading, which a quick job would notice.
        ends = np.array(bounds, np.float64)
        return Space.box(ends[:, 0], ends[:, 1], None)
    is_pair = isinstance(bounds, Sequence | np.ndarray) and len(bounds) == 2
    if inputs and is_pair and all(map(np.isscalar, bounds)):
        one = Space([bounds])
        logs = tuple(range(inputs)) if one.logs else ()
        return Space.box(one.low.repeat(inputs), one.high.repeat(inputs), None, logs)
    space = bounds if isinstance(bounds, Space) else Space(bounds)
    if inputs and len(space) != inputs:
        raise InputError(f"bounds needs one pair per column of x: got {len(space)} for {inputs}")
    return space
