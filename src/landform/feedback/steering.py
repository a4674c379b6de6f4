"""`Steering`: the passes by which `steer` brought outputs to their targets."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from landform.arrays import Floats
from landform.feedback.signal import Feedback, error_unit
from landform.result import Shown, result_dict
from landform.space import Space

Status = Literal["reached", "unreachable", "flat", "budget"]


@dataclass(frozen=True, eq=False)
class Steering(Shown):
    """The result of `steer`.

    Attributes:
        x: The closest point that was found.
        outputs: The values there of the outputs that have targets.
        target: Their targets.
        status: "reached", "unreachable", "flat" or "budget".
        reason: Why the search ended, as a sentence.
        steps: One `Feedback` per step.
        evaluations: The number of runs.
        names: The names of the outputs that have targets.
        box: The input space.
    """

    x: Any
    outputs: Floats
    target: Floats
    status: Status
    reason: str
    steps: tuple[Feedback, ...]
    evaluations: int
    names: tuple[str, ...]
    box: Space
    notes: tuple[str, ...] = ()

    @property
    def converged(self) -> bool:
        return self.status == "reached"

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.box.labels

    @property
    def summary(self) -> str:
        verdict = "Reached" if self.converged else "Not reached"
        return f"{verdict} after {self.evaluations:,} runs: {self.reason}"

    def named(self, x: Any) -> dict[str, Any]:
        """A point by its inputs' names, in plain values."""
        return self.box.by_name(self.box.rows("x", x))

    def pulls(self, step: Feedback) -> list[tuple[str, float]]:
        """Return how strongly a step's signal pulls each input, as (name, pull), strongest first.

        A pull is measured in the input's range and the outputs' tolerances. Inputs with little or
        no pull are left out.
        """
        if step.error is None or step.tolerance is None or step.input_sensitivity is None:
            return []
        unit = error_unit(step.tolerance)
        pulls = (
            (step.error / unit / unit)
            @ step.input_sensitivity
            * self.box.unit_lengths(self.box.rows("x", step.input))
        )
        order = np.argsort(-np.abs(pulls), kind="stable")
        return [
            (self.inputs[at], float(pulls[at]))
            for at in order
            if abs(pulls[at]) > 0.01 * abs(pulls[order[0]])
        ]

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""

        def named(names: tuple[str, ...], values: Floats | None) -> dict[str, float] | None:
            return None if values is None else dict(zip(names, values.tolist(), strict=True))

        steps = [
            {
                "x": self.named(step.input),
                "outputs": named(self.names, step.prediction),
                "error": named(self.names, step.error),
                "input_signal": named(self.inputs, step.input_signal),
                "action": step.action,
                "reason": step.action.reason if step.action else None,
            }
            for step in self.steps
        ]
        return result_dict(
            self,
            converged=self.converged,
            status=self.status,
            reason=self.reason,
            x=self.named(self.x),
            outputs=named(self.names, self.outputs),
            target=named(self.names, self.target),
            steps=steps,
        )

    def __repr__(self) -> str:
        return f"Steering({self.status} after {self.evaluations} runs, x={self.x})"
