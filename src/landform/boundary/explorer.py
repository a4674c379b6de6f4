"""`Explorer`: ask for points, run them however you like, and tell the answers."""

import zlib
from collections import deque
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from landform.boundary import wording
from landform.boundary.active_learning import ActiveLearner
from landform.boundary.adherence import Adherence, Walker
from landform.boundary.cube import Cube
from landform.boundary.ellipsoid import Axes, metric_of, unit_axes
from landform.boundary.field import Field
from landform.boundary.halfspaces import Halfspaces
from landform.boundary.learner import conclude
from landform.boundary.observations import Observations
from landform.boundary.result import BoundaryMap
from landform.boundary.rule import FailureRule
from landform.boundary.search import GlobalSearch
from landform.boundary.warm_start import first_points
from landform.errors import InputError, check_choice, check_count
from landform.parallel import serial_products
from landform.runs import Floats
from landform.space import Bounds, Seed, as_box, check_seed

Method = Literal["auto", "adherence"] | Adherence
Previous = BoundaryMap | Halfspaces | None
MAX_RUNS, MAX_BATCH = 50_000, 1_000


class Probe(NamedTuple):
    """A point to run, in the user's units."""

    id: int
    x: Floats


class Explorer:
    """`map_boundary` with the loop in your hands; the arguments are the same.

    Probes may be told in any order, and more may be asked for while some are still running. The
    same calls give the same probes, so a job is resumed by telling its answers again.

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
        threshold: float = 0.0,
        above: bool = False,
        method: Method = "auto",
        axes: Axes = None,
        previous: Previous = None,
        output: str = "y",
        rng: Seed = 0,
    ) -> None:
        self._cube = cube = Cube(as_box(bounds))
        self._rule = FailureRule(threshold, above, output).checked()
        _check_limited("budget", budget, MAX_RUNS)
        check_seed(rng)
        if not isinstance(method, Adherence):
            check_choice("method", method, ("auto", "adherence"))
            self._adherence = Adherence() if method == "adherence" else None
        else:
            self._adherence = method
        self._axes = None if axes is None else unit_axes(axes, cube)
        self._shape = np.eye(cube.d) if self._axes is None else metric_of(self._axes)
        self._opening = first_points(previous, cube)
        self._seed = int(np.random.default_rng(rng).integers(2**63))
        self.budget, self.asked = int(budget), 0

        self._count = self._added = self._uniform = 0
        self._unit, self._x = np.empty((0, cube.d)), np.empty((0, len(cube.box.low)))
        self._answers, self._pending = np.empty(0), np.empty(0, bool)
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
        return repr((*self._rule[:3], self._adherence, self._seed, *digests))

    def add(self, points: Any, answers: Any, *, uniform: bool = False) -> None:
        """Learn from runs made elsewhere, shape (m, d), which do not count toward the budget.

        Say that they are `uniform` over the box, and they tighten the bound on what was missed.
        """
        x, answers = (
            np.atleast_2d(self._cube.box.rows("points", points)),
            np.ravel(np.array(answers, object)),
        )
        self._cube.box.check_inside("points", x)
        if len(answers) != len(x):
            raise InputError(f"answers needs one for each point: got {len(answers)} for {len(x)}")
        _check_limited("the number of added runs", max(self._added + len(x), 1), 2 * MAX_RUNS)
        numbers = np.array([self._number(answer) for answer in answers])
        rows = self._append(self._cube.inward(x), x)
        self._answers[rows], self._pending[rows] = numbers, False
        self._added += len(x)
        self._uniform += uniform * int(np.isfinite(numbers).sum())

    def ask(self, count: int = 1) -> list[Probe]:
        """So many probes, or what is left of the budget."""
        _check_limited("count", count, MAX_BATCH)
        wanted = min(count, self.budget - self.asked)
        while len(self._queue) < wanted:
            self._rule.check_meaning(self._answers[: self._count], final=False)
            # Several threads would round differently, and a resumed job would then go astray.
            with serial_products(2):
                unit = np.array(self._propose(count))
            self._queue.extend(self._append(unit, self._cube.outward(unit)))
        rows = [self._queue.popleft() for _ in range(wanted)]
        self._out.update(rows)
        self.asked += wanted
        return [Probe(row, self._x[row].copy()) for row in rows]

    def tell(self, id: int, answer: float | bool | None) -> None:
        """A probe's number or verdict (True: it fails). None, NaN or infinity is a failed run."""
        if not isinstance(id, int | np.integer) or id not in self._out:
            raise InputError(f"id must be that of a probe that has not been told yet: got {id!r}")
        self._answers[id], self._pending[id] = self._number(answer), False
        self._out.remove(id)
        assert self._guided
        if np.isfinite(self._answers[id]) and self._guided.search.is_uniform(self._unit[id]):
            self._uniform += 1

    def result(self) -> BoundaryMap:
        """The map from the answers so far. It does not change what is asked next."""
        if not self._answered:
            raise InputError("there is no map, since no run has given an answer")
        every, ended = self._observations(), np.flatnonzero(~self._pending[: self._count])
        answers, runs = self._answers[ended], Observations.ended(every.x[ended], every.y[ended])
        self._rule.check_meaning(answers, final=True)
        mesh = self._walker.best_mesh if self._walker else None
        with serial_products(2):
            shape = metric_of(mesh.geometry.axes) if mesh else self._shape
            learned = conclude(every, shape, self._guided.learned if self._guided else None)
            mostly_fails = bool(runs.votes.lead.sum() < 0)
            return BoundaryMap(
                cube=self._cube,
                rule=self._rule,
                x=self._x[ended],
                answers=answers,
                evaluations=len(ended) - self._added,
                uniform_runs=self._uniform,
                field=learned.field if learned else Field.constant(len(shape), fails=mostly_fails),
                doubt=learned.misclassified_volumes(runs) if learned else (0.0, 0.0),
                adherence=self._adherence,
                mesh=mesh.refined().halfspaces(self._cube) if mesh else None,
                jump_axes=mesh.geometry.axes if mesh else None,
                notes=wording.notes(runs, self._rule, answers, self._added),
            )

    def _propose(self, count: int) -> list[Floats]:
        if not self._guided:
            # With earlier runs comes another stream, so that their points are not asked again.
            generator = np.random.default_rng([self._seed, self._added])
            self._guided = ActiveLearner(
                self._shape, GlobalSearch(self._cube.d, generator), generator
            )
            if self._adherence:
                self._walker = Walker(
                    self._adherence, self._cube, self._axes, self._guided, generator
                )
            if len(self._opening):
                return list(self._opening)
        return (self._walker or self._guided).propose(self._observations(), count)

    def _observations(self) -> Observations:
        rows = slice(self._count)
        margins = self._rule.margins(self._answers[rows])
        return Observations(self._unit[rows], margins, self._pending[rows])

    def _append(self, unit: Floats, x: Floats) -> range:
        rows = range(self._count, self._count + len(x))
        if rows.stop > len(self._x):
            self._unit, self._x, self._answers, self._pending = (
                np.resize(each, (2 * rows.stop, *each.shape[1:]))
                for each in (self._unit, self._x, self._answers, self._pending)
            )
        self._unit[rows], self._x[rows] = unit, x
        self._answers[rows], self._pending[rows] = np.nan, True
        self._count = rows.stop
        return rows

    def _number(self, answer: Any) -> float:
        plain = answer.item() if getattr(answer, "size", None) == 1 else answer
        if plain is not None and not isinstance(plain, Real):
            raise InputError(f"an answer must be a number, a bool or None: got {answer!r:.200}")
        if plain is None or not np.isfinite(float(plain)):
            return np.nan
        if self._answered and isinstance(plain, bool) != self._rule.verdicts:
            kind = "bools" if self._rule.verdicts else "numbers"
            raise InputError(f"the answers so far are {kind}: got {answer!r}")
        self._answered, self._rule = True, self._rule._replace(verdicts=isinstance(plain, bool))
        return float(plain)


def _check_limited(argument: str, value: int, most: int) -> None:
    check_count(argument, value, least=1)
    if value > most:
        raise InputError(f"{argument} is past the limit of {most:,}: got {value:,}")
