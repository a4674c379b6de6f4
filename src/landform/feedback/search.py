"""The search behind `steer`: Gauss-Newton steps in a trust region, with secant updates."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.linalg import norm

from landform.blackbox import Session
from landform.feedback.differences import STEP, unit_slopes
from landform.feedback.signal import Action, Feedback, error_unit, slopes_of, usual_rule
from landform.runs import Floats
from landform.space import sample

Status = Literal["reached", "unreachable", "flat", "budget"]
_FIRST_RADIUS, _SMALLEST_RADIUS = 0.5, 1e-12
_CRAWLING, _WORTHWHILE = 0.05, 0.005
"""Two rounds that each remove less than these shares of the error end the first search, or any."""


@dataclass
class Search:
    """`x` and `y` are the point that the search stands at, and all its outputs."""

    session: Session
    columns: list[int]
    goals: Floats
    tolerance: Floats
    x: Floats
    y: Floats
    steps: list[Feedback] = field(default_factory=list)
    _seen: list[tuple[Floats, Floats]] = field(default_factory=list)
    _slopes: Floats | None = None  # In the unit cube, as is the radius.
    _radius: float = _FIRST_RADIUS

    @property
    def closest(self) -> tuple[Floats, Floats]:
        """The point, and its steered outputs, that missed by the fewest tolerances."""
        return min(self._seen, key=lambda seen: self._miss(seen[1]))

    def _miss(self, outputs: Floats) -> tuple[bool, float]:
        scale = error_unit(self.tolerance)
        return not self._meets(outputs), float(norm((self.goals - outputs) / scale))

    def run(self) -> tuple[Status, str]:
        status, reason = self._descend(_CRAWLING)
        # A local search can stick on a ridge or a lesser peak, so it gets one more start.
        if status in ("unreachable", "flat"):
            flat = (status, reason) if status == "flat" else None
            first, crawling = (
                (self.x, self.y, self._slopes, self._radius),
                self._radius > _SMALLEST_RADIUS,
            )
            if self._start_elsewhere(differing=bool(flat)):
                status, reason = self._descend(_WORTHWHILE)
            stuck_here = self._miss(first[1][self.columns]) <= self._miss(self.y[self.columns])
            if status != "reached" and stuck_here:
                self.x, self.y, self._slopes, self._radius = first
                stuck = flat or ("unreachable", self._why_stuck())
                status, reason = self._descend(_WORTHWHILE) if crawling and not flat else stuck
            if status == "flat" and not flat:  # Only where the search ended.
                status, reason = "unreachable", self._why_stuck()
        if status == "reached":
            return status, "every output is within its tolerance."
        if status != "budget":
            self.steps[-1] = replace(self.steps[-1], action=Action("reject", reason))
        return status, reason

    def _start_elsewhere(self, *, differing: bool) -> bool:
        """Move to the closest of a few spread points; with `differing`, of those off this level."""
        count = 2 * len(self.x) + 4
        if self.session.remaining < 2 * count:
            return False
        runs = self.session.run(sample(self.session.box.bounds, count, rng=0))
        misses = [self._miss(y[self.columns]) for y in runs.y]
        same = differing & (runs.y == self.y)[:, self.columns].all(axis=1)
        if not (usable := np.flatnonzero(np.isfinite(runs.y[:, 0]) & ~same).tolist()):
            return False
        best = min(usable, key=misses.__getitem__)
        self.x, self.y, self._slopes, self._radius = runs.x[best], runs.y[best], None, _FIRST_RADIUS
        self._record(self.x, self.y)
        if self.steps[-1].action == "adjust":
            self.steps[-1] = replace(
                self.steps[-1], action=Action("adjust", "stuck, so start again from here")
            )
        return True

    def _descend(self, worthwhile: float) -> tuple[Status, str]:
        d, idle = len(self.x), 0
        while not self._meets(self.y[self.columns]) and self.session.remaining > d * (
            self._slopes is None
        ):
            step = float(np.clip(self._radius / 10, 1e-7, STEP))
            measured = unit_slopes(
                self.session, self.x, self.y, self.columns, central=False, widen=True, step=step
            )
            # What could not be measured keeps its last estimate.
            self._slopes = np.where(
                np.isnan(measured), 0.0 if self._slopes is None else self._slopes, measured
            )
            if not self.steps:
                self._record(self.x, self.y)
            if not self._slopes.any():
                why = (
                    "the runs beside it fail"
                    if np.isnan(measured).all()
                    else "no input has any effect"
                )
                return ("flat", f"it is flat around this point: {why}.")
            idle = idle + 1 if self._follow(self._slopes) < worthwhile else 0
            if idle == 2 or self._radius < _SMALLEST_RADIUS:
                return ("unreachable", self._why_stuck())
        if not self.steps:
            self._record(self.x, self.y)
        if self._meets(self.y[self.columns]):
            return "reached", ""
        return "budget", f"the budget of {self.session.progress.budget} runs was not enough."

    def _follow(self, slopes: Floats) -> float:
        """Step until these sensitivities stop helping. Returns the share of the error removed."""
        box, lengths = self.session.box, norm(slopes, axis=1)
        # Each error counts as the distance that would remove it, so units play no part.
        weights = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
        first = size = norm(weights * (self.goals - self.y[self.columns]))
        # Each poor step costs a run, and measuring again costs d of them.
        fresh = True
        patience, poor, moved = 2 + len(self.x) // 4, 0, False
        while (
            self.session.remaining
            and size
            and (poor < patience or not moved)
            and self._radius >= _SMALLEST_RADIUS
        ):
            unit, error = box.to_unit(self.x), self.goals - self.y[self.columns]
            step = _bounded_step(weights[:, None] * slopes, weights * error, unit, self._radius)
            promised = size - norm(weights * (error - slopes @ step))
            if promised <= 0 or (promised < 1e-4 * size and norm(step) < STEP):
                if not moved and not poor:
                    self._radius = 0.0  # Even fresh sensitivities offer nothing.
                break
            x = np.where(step == 0, self.x, box.from_unit(unit + step))
            runs = self.session.run(x[None])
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
                self.x, self.y, size, moved = x, y, new_size, True
        if self._radius and moved:
            self._radius = max(self._radius, min(float(size), 8 * self._radius, _FIRST_RADIUS))
        return float(1 - size / first) if first else 0.0

    def _meets(self, outputs: Floats) -> bool:
        return bool((np.abs(self.goals - outputs) <= self.tolerance).all())

    def _record(self, x: Floats, y: Floats) -> None:
        outputs = y[self.columns]
        step = Feedback(x, prediction=outputs, error=self.goals - outputs, tolerance=self.tolerance)
        if self._slopes is not None:
            jacobian = self.session.box.slopes_from_unit(self._slopes, x)
            step = replace(step, sensitivity=slopes_of(jacobian), input_sensitivity=jacobian)
        self.steps.append(step.judged(usual_rule))
        self._seen.append((x, outputs))

    def _why_stuck(self) -> str:
        box, (x, _) = self.session.box, self.closest
        ends = zip(box.labels, x, box.low, box.high, strict=True)
        pinned = [
            f"{name} at its {'lower' if at == low else 'upper'} bound"
            for name, at, low, high in ends
            if low < high and at in (low, high)
        ]
        where = f", with {', '.join(pinned)}" if pinned else ""
        if any(step.failure for step in self.steps[-3:]):
            where += ", and the runs beyond it fail"
        return (
            f"the target looks unreachable: the search got no closer than this{where}. "
            "Wider bounds, a looser tolerance or another start may help."
        )


def _bounded_step(slopes: Floats, error: Floats, unit: Floats, radius: float) -> Floats:
    """The step in the cube, at most `radius` long, that leaves the least error (Moré 1978)."""
    from scipy.optimize import lsq_linear

    def damped(damping: float) -> Floats:
        rows, wanted = np.vstack([slopes, damping * np.eye(len(unit))]), np.append(error, 0 * unit)
        size = norm(error)  # The solver's tolerances are absolute.
        step: Floats = (
            size
            * lsq_linear(rows, wanted / size, (-unit / size, (1 - unit) / size), method="bvls").x
        )
        return step

    low, high = 1e-7, float(np.sqrt(norm(slopes.T @ error) / radius)) + 1e-7
    step = damped(low)
    if norm(step) <= radius:
        return step
    for _ in range(40):
        middle = (low * high) ** 0.5
        step = damped(middle)
        if 0.9 * radius <= norm(step) <= radius:
            break
        low, high = (middle, high) if norm(step) > radius else (low, middle)
    return step
