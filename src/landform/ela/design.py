"""The two ways in: `features` for one sample, and `Design` for many on the same points."""

import math
import operator
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np

from landform.arrays import Missing, check_flag
from landform.ela import arguments
from landform.ela.evaluate import evaluate
from landform.ela.geometry.frame import Frame
from landform.ela.groups.nbc_soft import RANK_TEMPERATURE, TEMPERATURE
from landform.ela.numerics.backend import NUMPY
from landform.ela.probing.probe import RunTarget
from landform.ela.request import Options, Select, options_of, resolve
from landform.ela.result import Features, without_order
from landform.ela.running import run_groups
from landform.ela.sample import Call, Sample
from landform.ela.soft_weights import SoftWeights, weigh
from landform.errors import InputError, check_choice, check_count
from landform.space import Bounds, Seed, Space, check_seed

Scale = Literal["xy", "y", "none"]
_SCALES = get_args(Scale)


class Design:
    """Points at which objectives are measured, with the work that depends on the points alone.

    Neighbours, the tour, regression bases and pair distances are found on first use and serve
    every later objective. It keeps its own copy of x. `x` and `bounds` are as in `features`.

    >>> x = np.random.default_rng(0).uniform(-5, 5, (200, 2))
    >>> plane, bowl = x[:, 0] + x[:, 1], (x**2).sum(axis=1)
    >>> Design(x).features([plane, bowl], "ela_meta")["ela_meta.lin_simple.adj_r2"] > 0.9
    array([ True, False])
    """

    def __init__(self, x: Any, *, bounds: Bounds | None = None) -> None:
        points, self._epsilon = arguments.as_points(x)
        names = arguments.column_names(x)
        columns = points.T.copy()
        seen = Space.box(np.minimum.reduce(columns, 1), np.maximum.reduce(columns, 1), names)
        spans = list(map(operator.sub, seen.high.tolist(), seen.low.tolist()))
        if not all(map(math.isfinite, spans)):
            arguments.complete_rows(points, np.zeros(len(points)), names, "error", False)
            raise InputError("x spans more than a float can hold; rescale it")
        self._space = None if bounds is None else arguments.enclosing_space(bounds, points, seen)
        box = None if self._space is None else self._space.ranges(points)
        self.box = box  # Of all the columns of x, where bounds were given.
        if not any(spans):
            raise InputError(f"x needs at least two different points: all {len(points)} are equal")
        self._varies, self._all_seen = tuple(map(bool, spans)), seen
        self.notes: tuple[str, ...] = ()
        if not all(spans):
            names = names or (box.names if box else None)
            self.notes = tuple(
                f"Left out {arguments.name_column(names, column)} of x, "
                f"which is {seen.low[column]:g} in every row."
                for column, span in enumerate(spans)
                if not span
            )
            varying = [column for column, span in enumerate(spans) if span]
            columns, seen, box = columns[varying], seen.part(varying), box and box.part(varying)
        self.d, self.n = columns.shape
        self._columns, self._seen, self._box = columns, seen, box
        self._tensor = (
            (x.clone() if x.requires_grad else x.detach()) if arguments.is_tensor(x) else None
        )
        self._frames: dict[bool, Frame] = {}

    def __repr__(self) -> str:
        return f"Design(n={self.n}, d={self.d})"

    def features(
        self,
        y: Any,
        select: Select = None,
        *,
        maximize: bool = False,
        scale: Scale = "xy",
        options: Options = None,
        f: Any = None,
        budget: int | None = None,
        objective: str | int | None = None,
        rng: Seed = 0,
        workers: int = 1,
    ) -> Features:
        """Features of y, shape (n,), or of m objectives, shape (m, n). See `features`."""
        check_count("workers", workers, least=1)
        check_seed(rng)
        call, objectives, single = self._call(y, maximize, scale, rng)
        tensors = call.caller is not NUMPY
        requests = resolve(select, options, tensors=tensors, function=f is not None)
        running = tuple(request for request in requests if request.group.cost)
        if budget is not None:
            check_count("budget", budget, least=1)
        if running and not single:
            raise InputError(f"f goes with one objective: got {len(objectives)}")
        target = self._target(f, objective, scale) if running else None
        sampled = requests[: len(requests) - len(running)]
        values, reasons = evaluate(call, objectives, single, sampled, workers)
        notes, runs = (*self.notes, *call.notes), {}
        if target:
            ran = run_groups(call, objectives, running, target, budget)
            values, reasons = values | ran.values, reasons | ran.reasons
            notes, runs = (*notes, *ran.notes), ran.evaluations
        used = options_of(requests)
        return Features(values, reasons, self.n, self.d, scale, bool(maximize), used, notes, runs)

    def soft_weights(
        self,
        y: Any,
        *,
        temperature: float = TEMPERATURE,
        rank_temperature: float = RANK_TEMPERATURE,
        maximize: bool = False,
        scale: Scale = "xy",
    ) -> SoftWeights:
        """The weights wᵢⱼ and qᵢ of `nbc_soft` for one objective; docs/features.md defines them.

        >>> found = Design([0.0, 1.0, 3.0]).soft_weights([5, 2, 9])
        >>> found.start.tolist(), found.end.tolist(), found.no_better.round(6).tolist()
        ([0, 2], [1, 1], [0.0, 1.0, 0.0])
        """
        given = {"temperature": temperature, "rank_temperature": rank_temperature}
        (request,) = resolve("nbc_soft", {"nbc_soft": given}, tensors=False)
        call, objectives, single = self._call(y, maximize, scale, 0)
        if not single:
            raise InputError(f"soft_weights takes one objective: got {len(objectives)}")
        return weigh(Sample(call, objectives, 1), **request.options)

    def sample(self, y: Any, workers: int = 1) -> Sample:
        """y on the unit cube, as a feature group sees it; for landform's own packages."""
        call, objectives, _ = self._call(y, False, "xy", 0)
        return Sample(call, objectives, workers)

    def _target(self, f: Any, objective: str | int | None, scale: Scale) -> RunTarget:
        """A constant column keeps its value, and only the unit cube follows a log scale."""
        seen = self._all_seen
        box = seen if self.box is None else self.box
        space = box if self._space is None else self._space
        if space.kinds or space.require:
            discrete = [space.labels[at] for at in space.discrete if self._varies[at]]
            if discrete or space.require:
                why = f"{discrete[0]} is not continuous" if discrete else "there is a constraint"
                raise InputError(
                    f"the groups that run f need continuous inputs in a box, and {why}"
                )
        low, high = box.low, box.high
        if not all(self._varies):
            low = np.where(self._varies, low, seen.low.clip(low, high))
            high = np.where(self._varies, high, low)
        covered = Space.box(low.copy(), high.copy(), None, box.logs if scale == "xy" else ())
        return RunTarget.of(f, objective, space, covered)

    def _call(self, y: Any, maximize: bool, scale: Scale, rng: Seed) -> tuple[Call, Any, bool]:
        check_choice("scale", scale, _SCALES)
        check_flag("maximize", maximize)
        objectives, single = arguments.as_objectives(y, self.n)
        arguments.check_finite(objectives, single)
        cube = scale == "xy"
        frame = self._frames.get(cube) or self._frames.setdefault(
            cube, Frame(self._columns, self._seen, self._box, self._epsilon, cube)
        )
        backend = caller = NUMPY
        tracked_x = None
        if self._tensor is not None or arguments.is_tensor(y):
            from landform.ela.numerics.torch_backend import TorchBackend

            caller = TorchBackend(self._tensor, y)
            tracked_x, tracked_y = caller.tracked.get("x"), caller.tracked.get("y")
            if tracked_y is not None:
                backend, objectives = caller, tracked_y.reshape(objectives.shape)
            elif tracked_x is not None:
                backend, objectives = caller, caller.array(objectives.copy())
        call = Call(
            frame, backend, caller, tracked_x, scale != "none", rng, {}, {}, maximize, self._varies
        )
        return call, -objectives if maximize else objectives, single


def features(
    x: Any,
    y: Any,
    select: Select = None,
    *,
    bounds: Bounds | None = None,
    maximize: bool = False,
    scale: Scale = "xy",
    options: Options = None,
    missing: Missing = "error",
    f: Any = None,
    budget: int | None = None,
    objective: str | int | None = None,
    rng: Seed = 0,
    workers: int = 1,
) -> Features:
    """Measure the landscape of a sample (Mersmann et al. 2011; Kerschke and Trautmann 2019).

    Each group's formula and source are in docs/features.md, which is made from the catalogue.

    If x or y is a Torch tensor, the values are tensors on its device, attached to its graph.

    Args:
        x: Shape (n, d): an array, tensor, DataFrame or nested list. Constant columns are left out.
            A DataFrame's categories are placed from 0 to 1 by their mean y, and need no bounds.
            So is a `Choice` of `bounds`, and features that need an order are then undefined.
        y: Shape (n,), or (m, n) for m objectives on the same points.
        select: A group, a full name, a glob, or a list of them. Nothing else is computed.
        bounds: A (low, high) pair per input, one pair for all, or a mapping from name to pair.
        maximize: Whether larger y is better. If so, the features are those of -y.
        scale: "xy" maps x to the unit cube (by `bounds`, else by its range) and y to [0, 1], so
            that units do not matter. "y" scales y only, as orivex does; "none" is as pflacco.
        options: By group, as in `{"disp": {"quantiles": [0.1]}}`.
        missing: For NaN or infinity: "error", "drop" the row, or count such a y as the "worst".
        f: The function that gave y, or a `BlackBox`, for the groups that run it. It is called
            inside `bounds`, or else inside the range of x. `feature_costs` says how often.
        budget: The most runs of f, by all those groups together. They shrink to fit it.
        objective: Which of f's outputs is y, by name or position; by default the first.
        rng: A seed or generator for the groups that draw random numbers. No default group does.
        workers: Threads for the large steps.

    >>> x = np.random.default_rng(0).uniform(-5, 5, (200, 3))
    >>> found = features(x, ((x - 1) ** 2).sum(axis=1), ["ela_meta", "nbc"])
    >>> round(found["ela_meta.quad_simple.adj_r2"], 6)
    1.0
    """
    arguments.check_same_rows(x, y)
    notes: tuple[str, ...] = ()
    space = arguments.space_with_choices(bounds)
    if space:
        x, bounds = arguments.with_levels(x, space), arguments.without_choices(space)
    if arguments.has_text(x):
        x, y, levelled, notes = arguments.settle_categories(x, y, missing, maximize)
        if levelled and f is not None:
            raise InputError(f"f cannot be run between the levels of {levelled[0]!r}")
        bounds = arguments.with_categories(bounds, list(map(str, x.columns)), levelled)
    if missing != "error":
        x, y, more = arguments.settle_missing(x, y, missing, maximize)
        notes += more
    found = Design(x, bounds=bounds).features(
        y,
        select,
        maximize=maximize,
        scale=scale,
        options=options,
        f=f,
        budget=budget,
        objective=objective,
        rng=rng,
        workers=workers,
    )
    found = without_order(found, space.unordered) if space else found
    return replace(found, notes=notes + found.notes) if notes else found
