"""The search behind `steer`: Gauss-Newton steps in a trust region, with secant updates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.linalg import norm

from landform.arrays import Floats
from landform.blackbox.strategy import Steps, Stepwise
from landform.feedback.signal import Action, Feedback, error_unit, mixing, slopes_of, usual_rule
from landform.feedback.steering import Status
from landform.ranking.differences import STEP, next_level, unit_slopes
from landform.space import Choice, unit_design
from landform.steering.trust_region import best_step, moved

_FIRST_RADIUS = 0.5  # Tuned.
_SMALLEST_RADIUS = 1e-12  # Tuned.
_CRAWLING = 0.05  # Tuned. The first search ends after two rounds that each remove less error.
_WORTHWHILE = 0.005  # Tuned. The same for the later searches.
Ending = tuple[Status, str]


@dataclass
class TargetSearch:
    """`x` and `y` are the codes of the point that the search stands at, and all its outputs."""

    job: Stepwise[Any]
    columns: list[int]
    goals: Floats
    tolerance: Floats
    x: Floats
    y: Floats
    jacobian: Callable[[Floats], Floats] | None  # Of all outputs, where it is known without runs.
    steps: list[Feedback] = field(default_factory=list)
    _seen: list[tuple[Floats, Floats]] = field(default_factory=list)
    _slopes: Floats | None = None  # In the unit cube, as is the radius.
    _radius: float = _FIRST_RADIUS

    @property
    def closest(self) -> tuple[Floats, Floats]:
        """The point, and its steered outputs, that missed by the fewest tolerances."""
        return min(self._seen, key=lambda seen: self._miss(seen[1]))

    @property
    def _out_of_runs(self) -> Ending:
        return "budget", f"the budget of {self.job.budget} runs was not enough."

    def _miss(self, outputs: Floats) -> tuple[bool, float]:
        scale = error_unit(self.tolerance)
        return not self._meets(outputs), float(norm((self.goals - outputs) / scale))

    def run(self) -> Steps[Ending]:
        status, reason = yield from self._descend(_CRAWLING)
        if status in ("unreachable", "flat"):
            status, reason = yield from self._restart((status, reason))
        if status in ("unreachable", "flat") and self.job.space.discrete:
            status, reason = yield from self._other_levels((status, reason))
        if status == "reached":
            return status, "every output is within its tolerance."
        if status != "budget":
            self.steps[-1] = replace(self.steps[-1], action=Action("reject", reason))
        return status, reason

    def _restart(self, first: Ending) -> Steps[Ending]:
        """A local search can stick on a ridge or a lesser peak, so it gets one more start."""
        ending, was_flat = first, first[0] == "flat"
        x, y, slopes, radius = self.x, self.y, self._slopes, self._radius
        if (yield from self._start_elsewhere(differing=was_flat)):
            ending = yield from self._descend(_WORTHWHILE)
        first_was_closer = self._miss(y[self.columns]) <= self._miss(self.y[self.columns])
        if ending[0] != "reached" and first_was_closer:
            self.x, self.y, self._slopes, self._radius = x, y, slopes, radius
            if was_flat:
                ending = first
            elif radius > _SMALLEST_RADIUS:  # It was slow, but had not stopped.
                ending = yield from self._descend(_WORTHWHILE)
            else:
                ending = "unreachable", self._why_stuck()
        if ending[0] == "flat" and not was_flat:  # It is flat only where the search ended.
            return "unreachable", self._why_stuck()
        return ending

    def _start_elsewhere(self, *, differing: bool) -> Steps[bool]:
        """Move to the closest of a few spread points; with `differing`, of those off this level."""
        count = 2 * len(self.x) + 4
        if self.job.remaining < 2 * count:
            return False
        space = self.job.space
        runs = yield from self.job.run(space.from_unit(unit_design(space, count, "lhs", 0)))
        misses = [self._miss(y[self.columns]) for y in runs.y]
        same = differing & (runs.y == self.y)[:, self.columns].all(axis=1)
        if not (usable := np.flatnonzero(np.isfinite(runs.y[:, 0]) & ~same).tolist()):
            return False
        best = min(usable, key=misses.__getitem__)
        self._start_at(runs.codes[best], runs.y[best], "stuck, so start again from here")
        return True

    def _start_at(self, x: Floats, y: Floats, why: str) -> None:
        self.x, self.y, self._slopes, self._radius = x, y, None, _FIRST_RADIUS
        self._record(x, y)
        if self.steps[-1].action == "adjust":
            self.steps[-1] = replace(self.steps[-1], action=Action("adjust", why))

    def _other_levels(self, stuck: Ending) -> Steps[Ending]:
        """Slopes cannot lead to another option, or to an integer that is worse at first. So the
        levels beside the closest point are run, and the search goes on from each, best first."""
        space, waiting = self.job.space, list[tuple[Floats, Floats]]()
        tried = {self.closest[0][space.discrete].tobytes()}
        while self.job.remaining:
            new = [x for x in self._neighbours() if x[space.discrete].tobytes() not in tried]
            tried.update(x[space.discrete].tobytes() for x in new)
            if new:
                runs = yield from self.job.run(np.array(new[: self.job.remaining]))
                worked = np.isfinite(runs.y[:, 0])
                waiting += zip(runs.codes[worked], runs.y[worked], strict=True)
            if not waiting:
                return ("unreachable", self._why_stuck()) if len(tried) > 1 else stuck
            waiting.sort(key=lambda run: self._miss(run[1][self.columns]))
            self._start_at(*waiting.pop(0), "try another level")
            ending = yield from self._descend(_CRAWLING)
            if ending[0] in ("reached", "budget"):
                return ending
        return self._out_of_runs

    def _neighbours(self) -> Iterator[Floats]:
        space, x = self.job.space, self.closest[0]
        ends = [next_level(space, x, np.full(len(x), step)) for step in (-STEP, STEP)]
        for at in space.discrete:
            levels = range(space.levels[at]) if at in space.choices else [end[at] for end in ends]
            points = np.tile(x, (len(levels), 1))
            points[:, at] = levels
            yield from points[space.allows(points)]

    def _exact_slopes(self, x: Floats) -> Floats:
        assert self.jacobian
        space = self.job.space
        lengths = space.unit_lengths(x) * (space.levels == 0)
        return np.asarray(self.jacobian(x)[self.columns] * lengths)

    def _descend(self, worthwhile: float) -> Steps[Ending]:
        idle = 0
        while not self._meets(self.y[self.columns]):
            needs_slopes = self._slopes is None and not self.jacobian
            if self.job.remaining <= (len(self.x) if needs_slopes else 0):
                break
            step = float(np.clip(self._radius / 10, 1e-7, STEP))
            if self.jacobian:
                measured = self._exact_slopes(self.x)
            else:
                measured = yield from unit_slopes(
                    self.job, self.x, self.y, self.columns, central=False, widen=True, step=step
                )
            # What could not be measured keeps its last estimate.
            self._slopes = np.where(
                np.isnan(measured), 0.0 if self._slopes is None else self._slopes, measured
            )
            if not self.steps:
                self._record(self.x, self.y)
            if not self._slopes.any():
                why = (
                    "the runs next to it fail"
                    if np.isnan(measured).all()
                    else "no input has any effect"
                )
                return ("flat", f"it is flat around this point: {why}.")
            removed = yield from self._follow(self._slopes)
            idle = idle + 1 if removed < worthwhile else 0
            if idle == 2 or self._radius < _SMALLEST_RADIUS:
                return ("unreachable", self._why_stuck())
        if not self.steps:
            self._record(self.x, self.y)
        if self._meets(self.y[self.columns]):
            return "reached", ""
        return self._out_of_runs

    def _follow(self, slopes: Floats) -> Steps[float]:
        """Step until these sensitivities stop helping. Returns the share of the error removed."""
        space, lengths = self.job.space, norm(slopes, axis=1)
        # Each error counts as the distance that would remove it, so units play no part.
        weights = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
        first = size = norm(weights * (self.goals - self.y[self.columns]))
        # Each poor step costs a run, and measuring again costs one run per input.
        patience = 2 + len(self.x) // 4
        poor, fresh, has_moved = 0, True, False
        while (
            self.job.remaining
            and size
            and (poor < patience or not has_moved)
            and self._radius >= _SMALLEST_RADIUS
        ):
            error = self.goals - self.y[self.columns]
            step = best_step(
                space, weights[:, None] * slopes, weights * error, self.x, self._radius
            )
            promised = size - norm(weights * (error - slopes @ step))
            if promised <= 0 or (promised < 1e-4 * size and norm(step) < STEP):
                if not has_moved and not poor:
                    self._radius = 0.0  # Even fresh sensitivities offer nothing.
                break
            x = moved(space, self.x, step)
            runs = yield from self.job.run(x[None])
            if runs.failed:
                self.steps.append(
                    Feedback(x, failure=runs.failed[0].outcome.failure).judged(usual_rule)
                )
                self._radius = float(norm(step)) / 2
                continue
            y = runs.y[0]
            new_size = norm(weights * (self.goals - y[self.columns]))
            if new_size < 3 * size:  # A wild overshoot says little about the slopes here.
                surprise = (y - self.y)[self.columns] - slopes @ step
                # From an exact slope, a parabola's changes twice as much as its secant's.
                surprise *= 2 if fresh and new_size < size else 1
                self._slopes = slopes = slopes + np.outer(surprise, step / (step @ step))
                fresh = False
            if self.jacobian:
                self._slopes = slopes = self._exact_slopes(x if new_size < size else self.x)
            self._record(x, y)
            if self._meets(y[self.columns]):
                self.x, self.y = x, y
                return 1.0
            kept_promise = (size - new_size) / promised
            if kept_promise > 0.5:
                self._radius = max(self._radius, 2 * float(norm(step)))
            elif kept_promise < 0.05:
                self._radius = float(norm(step)) / 2
            poor = poor + 1 if new_size > 0.8 * size and kept_promise < 0.5 else 0
            if new_size < size:
                self.x, self.y, size, has_moved = x, y, new_size, True
        if self._radius and has_moved:
            self._radius = max(self._radius, min(float(size), 8 * self._radius, _FIRST_RADIUS))
        return float(1 - size / first) if first else 0.0

    def _meets(self, outputs: Floats) -> bool:
        return bool((np.abs(self.goals - outputs) <= self.tolerance).all())

    def _record(self, x: Floats, y: Floats) -> None:
        outputs = y[self.columns]
        step = Feedback(
            x,
            prediction=outputs,
            target=self.goals,
            error=self.goals - outputs,
            tolerance=self.tolerance,
        )
        if self._slopes is not None:
            jacobian = self.job.space.slopes_from_unit(self._slopes, x)
            step = replace(
                step,
                sensitivity=slopes_of(jacobian),
                input_sensitivity=jacobian,
                mixing=mixing(jacobian),
            )
        self.steps.append(step.judged(usual_rule))
        self._seen.append((x, outputs))

    def _why_stuck(self) -> str:
        space, (x, _) = self.job.space, self.closest
        ends = zip(space.labels, x, space.low, space.high, strict=True)
        pinned = [
            f"{name} at its {'lower' if at == low else 'upper'} bound"
            for name, at, low, high in ends
            if low < high and at in (low, high) and not isinstance(space[name], Choice)
        ]
        where = f", with {', '.join(pinned)}" if pinned else ""
        if any(step.failure for step in self.steps[-3:]):
            where += ", and the runs beyond it fail"
        return (
            f"the target looks unreachable: the search got no closer than this{where}. "
            "Wider bounds, a looser tolerance or another start may help."
        )
