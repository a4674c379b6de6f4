"""`Explorer`: ask for points, run them however you like, and tell the answers."""

import zlib
from collections import deque
from collections.abc import Mapping
from itertools import compress
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from landform.arrays import Flags, Floats
from landform.blackbox.adaptive import MAX_BATCH
from landform.boundary import wording
from landform.boundary.active_learning import ActiveLearner
from landform.boundary.adherence.walker import Adherence, Walker
from landform.boundary.conclusion import accuracies, accuracy, conclude
from landform.boundary.ellipsoid import Axes, metric_of, unit_axes
from landform.boundary.halfspaces import Halfspaces
from landform.boundary.observations import Observations
from landform.boundary.result import BoundaryMap
from landform.boundary.search import GlobalSearch
from landform.boundary.warm_start import first_points
from landform.errors import InputError, check_choice, check_count
from landform.parallel import serial_products
from landform.plain import with_names
from landform.runs.limits import Limits
from landform.space import Bounds, Seed, as_space, check_seed
from landform.surrogate.crashes import fit_crashes
from landform.surrogate.cube import Cube

Method = Literal["auto", "adherence"] | Adherence
Previous = BoundaryMap | Halfspaces | None
MAX_RUNS = 50_000  # A limit, set above real use.


class Probe(NamedTuple):
    """A point to run. `x` is in your units, and `id` identifies it in `Explorer.tell`."""

    id: int
    x: Any


class Explorer:
    """The search of `map_boundary` as an ask/tell loop that you control. It takes the same options.

    You may report results in any order, and ask for more points while some are still running. The
    same calls give the same points, so you can resume a search by reporting its results again.

    Examples:
        >>> explorer = Explorer({"load": (0, 10)}, budget=12)
        >>> while probes := explorer.ask(2):
        ...     for probe in probes:
        ...         explorer.tell(probe.id, 7 - probe.x[0])
        >>> explorer.result().points.round(2).tolist()
        [[7.0]]
    """

    def __init__(
        self,
        bounds: Bounds,
        *,
        budget: int,
        threshold: float | tuple[float, float] | None = None,
        above: bool = False,
        limits: Any = None,
        method: Method = "auto",
        axes: Axes = None,
        previous: Previous = None,
        output: str = "y",
        rng: Seed = 0,
    ) -> None:
        self._cube = cube = Cube(as_space(bounds))
        if not isinstance(limits, Limits):
            limits = Limits.of(
                (), limits, threshold, above, str(output) if limits is None else None
            )
        self._limits: Limits = limits
        self._previous = previous if isinstance(previous, BoundaryMap) else None
        _check_limited("budget", budget, MAX_RUNS)
        check_seed(rng)
        if not isinstance(method, Adherence):
            check_choice("method", method, ("auto", "adherence"))
            self._adherence = Adherence() if method == "adherence" else None
        else:
            self._adherence = method
        if self._adherence:
            cube.check_plain("adherence")
        self._axes = None if axes is None else unit_axes(axes, cube)
        self._shape = np.eye(cube.d) if self._axes is None else metric_of(self._axes)
        self._opening = first_points(previous, cube)
        self._seed = int(np.random.default_rng(rng).integers(2**63))
        self.budget, self.asked = int(budget), 0

        self._count = self._added = 0
        self._uniform: set[int] = set()  # The rows that were drawn evenly and have an answer.
        self._unit, self._x = np.empty((0, cube.d)), np.empty((0, len(cube.space)))
        self._answers = np.empty((0, len(limits.rules)))
        self._pending, self._counted = np.empty(0, bool), np.empty(0, bool)
        self._queue: deque[int] = deque()  # Rows that are planned and not yet handed out.
        self._out: set[int] = set()
        self._answered = False
        self._guided: ActiveLearner | None = None
        self._walker: Walker | None = None

    @property
    def settings(self) -> str:
        """All that decides the probes apart from the answers; a journal knows the job by it."""
        arrays = (self._opening, np.empty(0) if self._axes is None else self._axes)
        digests = [zlib.crc32(each.astype(np.float32).tobytes()) for each in arrays]
        first, *others = self._limits.sides
        return repr((*first[:3], self._adherence, self._seed, *digests, *(o[:3] for o in others)))

    def add(self, points: Any, answers: Any, *, uniform: bool = False) -> None:
        """Learn from runs that were made elsewhere. They do not count toward the budget.

        Args:
            points: The inputs, with shape (m, d).
            answers: One result per point, as in `tell`.
            uniform: Whether the points were spread evenly over the input space. Such runs limit the
                size of a region that could have been missed.
        """
        x = np.atleast_2d(self._cube.space.rows("points", points))
        if hasattr(answers, "columns") and len(self._limits.rules) > 1:
            answers = [row for _, row in answers.iterrows()]
        elif len(self._limits.rules) == 1:
            answers = np.ravel(np.array(answers, object))
        self._cube.space.check_inside("points", x)
        if len(answers) != len(x):
            raise InputError(f"answers needs one for each point: got {len(answers)} for {len(x)}")
        self.adopt(x, answers, np.full(len(x), uniform), np.zeros(len(x), bool), counted=False)

    def adopt(
        self, x: Floats, answers: Any, uniform: Flags, pending: Flags, *, counted: bool
    ) -> range:
        """Runs that it did not ask for, as codes. The `pending` can be told by their ids."""
        _check_limited("the number of added runs", max(self._added + len(x), 1), 2 * MAX_RUNS)
        numbers = np.reshape(list(map(self._numbers, answers)), (len(x), len(self._limits.rules)))
        rows = self._append(self._cube.inward(x), x)
        self._answers[rows], self._pending[rows], self._counted[rows] = numbers, pending, counted
        self._out.update(compress(rows, pending))
        self._added += 0 if counted else len(x)
        self.asked += len(x) if counted else 0
        self._uniform.update(compress(rows, uniform & np.isfinite(numbers[:, 0])))
        return rows

    def ask(self, count: int = 1) -> list[Probe]:
        """Return `count` points to run, or fewer if the budget or a finite space is used up."""
        rows = self.ask_ids(count)
        return list(map(Probe, rows, self._cube.space.decode(self._x[rows])))

    def codes(self, ids: list[int]) -> Floats:
        """The points of some probes, with each choice as its option's position."""
        return self._x[ids]

    def ask_ids(self, count: int) -> list[int]:
        """As `ask`, without the points."""
        _check_limited("count", count, MAX_BATCH)
        wanted = min(count, self.budget - self.asked)
        while len(self._queue) < wanted:
            self._limits.check_meaning(self._answers[: self._count], final=False)
            # Several threads would round differently, and a resumed job would then go astray.
            with serial_products(2):
                unit = np.array(self._propose(count))
            if not len(unit):
                break
            self._queue.extend(self._append(unit, self._cube.outward(unit)))
        rows = [self._queue.popleft() for _ in range(min(wanted, len(self._queue)))]
        self._out.update(rows)
        self.asked += len(rows)
        return rows

    def tell(self, id: int, answer: Any) -> None:
        """Report the result of a point from `ask`.

        Args:
            id: The `id` of its probe.
            answer: A number, True for a failing case, or with `limits` the outputs by name. None,
                NaN or infinity marks a failed run.
        """
        if not isinstance(id, int | np.integer) or id not in self._out:
            raise InputError(f"id must be that of a probe that has not been told yet: got {id!r}")
        self._answers[id], self._pending[id] = self._numbers(answer), False
        self._out.remove(id)
        if np.isfinite(self._answers[id, 0]) and self.is_uniform(id):
            self._uniform.add(int(id))

    def is_uniform(self, id: int) -> bool:
        """Whether a probe was drawn evenly from the space, and not chosen by the model."""
        return bool(self._guided and self._guided.search.is_uniform(self._unit[id]))

    @property
    def mesh(self) -> Halfspaces | None:
        """With adherence, the boundary points so far. Unlike `result`, it fits no model."""
        mesh = self._walker.best_mesh if self._walker else None
        return mesh.refined().halfspaces(self._cube) if mesh else None

    def result(self) -> BoundaryMap:
        """Return the map from the results so far. This does not change the next points."""
        if not self._answered:
            raise InputError("there is no map, since no run has given an answer")
        # Runs from elsewhere may be sorted, and a model of the first half would then be unfair.
        added = np.random.default_rng(0).permutation(np.flatnonzero(~self._counted[: self._count]))
        order = np.r_[added, np.flatnonzero(self._counted[: self._count])]
        order, every = order[~self._pending[order]], self._observations()
        runs = every.where(order)
        ended, limits = np.sort(order), self._limits
        limits.check_meaning(self._answers[ended], final=True)
        mesh = self._walker.best_mesh if self._walker else None
        with serial_products(2):
            shape = metric_of(mesh.geometry.axes) if mesh else self._shape
            learned = self._guided.learned if self._guided else {}
            corners = self._guided.corners if self._guided else {}
            uniform = np.isin(np.arange(self._count), list(self._uniform))
            conclusions = [
                conclude(own, order, uniform, shape, learned.get(at), corners.get(at))
                for at, own in enumerate(every.by_limit)
            ]
            crashes = fit_crashes(every.x, every.crashed, every.answered)
            whole = accuracy(conclusions, crashes, runs, uniform[order])
            found = BoundaryMap(
                cube=self._cube,
                limits=limits,
                codes=self._x[ended],
                y=self._answers[ended],
                evaluations=int(self._counted[ended].sum()),
                uniform_runs=len(self._uniform),
                fields=tuple(each.field for each in conclusions),
                crash_zone=crashes.zone,
                accuracy=whole,
                accuracies=accuracies(conclusions, crashes, runs, uniform[order], limits)
                or (whole,),
                adherence=self._adherence,
                mesh=self.mesh,
                jump_axes=mesh.geometry.axes if mesh else None,
                notes=wording.notes(runs, limits, self._answers[ended], crashes, len(added)),
            )
            return found.compared(self._previous) if self._previous else found

    def _propose(self, count: int) -> list[Floats]:
        if not self._guided:
            # With earlier runs comes another stream, so that their points are not asked again.
            generator = np.random.default_rng([self._seed, self._count])
            self._guided = ActiveLearner(
                self._shape, GlobalSearch(self._cube, generator), generator
            )
            if self._adherence:
                self._walker = Walker(
                    self._adherence, self._cube, self._axes, self._guided, generator
                )
            if self.asked:  # Its first runs were chosen in another process.
                self._guided.resume(self._observations())
            elif len(self._opening):
                return list(self._opening)
        return (self._walker or self._guided).propose(self._observations(), count)

    def _observations(self) -> Observations:
        rows = slice(self._count)
        margins = self._limits.margins(self._answers[rows])
        return Observations(self._unit[rows], margins, self._pending[rows], self._cube)

    def _append(self, unit: Floats, x: Floats) -> range:
        rows = range(self._count, self._count + len(x))
        if rows.stop > len(self._x):
            self._unit, self._x, self._answers, self._pending, self._counted = (
                np.resize(each, (2 * rows.stop, *each.shape[1:]))
                for each in (self._unit, self._x, self._answers, self._pending, self._counted)
            )
        self._unit[rows], self._x[rows] = unit, x
        self._answers[rows], self._pending[rows], self._counted[rows] = np.nan, True, True
        self._count = rows.stop
        return rows

    def _numbers(self, answer: Any) -> list[float]:
        """One for each limited output. Unless all are finite, the run has failed."""
        names, answer = self._limits.outputs, with_names(answer)
        if isinstance(answer, Mapping):
            if not answer.keys() >= set(names):
                raise InputError(f"an answer needs {', '.join(names)}: got {list(answer)!r:.200}")
            answer = [answer[name] for name in names]
        elif answer is None or len(names) == 1 or (isinstance(answer, Real) and answer != answer):
            answer = [answer] * len(names)
        if not isinstance(answer, list | tuple | np.ndarray) or len(answer) != len(names):
            raise InputError(f"an answer needs {', '.join(names)}: got {answer!r:.200}")
        numbers = list(map(self._number, answer))
        return [np.nan] * len(names) if np.isnan(numbers).any() else numbers

    def _number(self, answer: Any) -> float:
        plain = answer.item() if getattr(answer, "size", None) == 1 else answer
        if plain is not None and not isinstance(plain, Real):
            raise InputError(f"an answer must be a number, a bool or None: got {answer!r:.200}")
        if plain is None or not np.isfinite(float(plain)):
            return np.nan
        is_verdict, limits = isinstance(plain, bool), self._limits
        if is_verdict and len(limits.rules) > 1:
            raise InputError(f"several limits need numbers, not verdicts: got {answer!r}")
        if self._answered and is_verdict != limits.verdicts:
            kind = "bools" if limits.verdicts else "numbers"
            raise InputError(f"the answers so far are {kind}: got {answer!r}")
        if not self._answered:
            rules = tuple(rule._replace(verdicts=is_verdict) for rule in limits.rules)
            self._answered, self._limits = True, Limits(rules)
        return float(plain)


def _check_limited(argument: str, value: int, most: int) -> None:
    check_count(argument, value, least=1)
    if value > most:
        raise InputError(f"{argument} is past the limit of {most:,}: got {value:,}")
