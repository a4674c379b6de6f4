"""Terminal views of a feedback pass, a steering run and a set of runs."""

from collections import Counter

import numpy as np
from rich.console import Console
from rich.table import Table

from landform.arrays import Floats
from landform.feedback import Feedback, Steering
from landform.report.wording import figure, plain
from landform.runs import Runs

_SHOWN = 8  # Tuned.


def _vector(values: Floats, names: tuple[str, ...] | None = None, digits: int = 6) -> str:
    figures = [figure(value, digits) for value in values.ravel()[:_SHOWN].tolist()]
    if names and len(names) > 1:
        figures = [f"{name} = {text}" for name, text in zip(names, figures, strict=False)]
    return ", ".join(figures) + (f", ... ({values.size} values)" if values.size > _SHOWN else "")


def print_feedback(feedback: Feedback, console: Console | None = None) -> None:
    """Each stage of one pass, then its error, sensitivity, signal and action."""
    view = Table.grid(padding=(0, 2))
    view.add_row(plain("input", "bold"), plain(_vector(feedback.input)))
    for stage in feedback.trace:
        view.add_row(
            plain(f"→ {stage.name}"),
            plain(_vector(stage.output)),
            plain(f"{1e3 * stage.seconds:.3g} ms", "dim"),
        )
    for name in ("prediction", "target", "error", "sensitivity", "signal", "input_signal"):
        if (values := getattr(feedback, name)) is not None:
            view.add_row(plain(name.replace("_", " "), "bold"), plain(_vector(values)))
    if feedback.action:
        view.add_row(plain("action", "bold"), plain(f"{feedback.action}: {feedback.action.reason}"))
    (console or Console()).print(view)


def print_steering(steering: Steering, console: Console | None = None) -> None:
    """One line a step, then how it ended and the best point."""
    console, steps = console or Console(), Table(box=None, pad_edge=False)
    for title in ("Step", ", ".join(steering.names), "Error", "Action", "The signal says"):
        steps.add_column(plain(title), overflow="fold")
    for number, step in enumerate(steering.steps):
        values = [
            "" if v is None else _vector(v, digits=d)
            for v, d in [(step.prediction, 6), (step.error, 2)]
        ]
        steps.add_row(
            *map(
                plain,
                [str(number), *values, step.action or "", step.failure or _advice(steering, step)],
            )
        )
    console.print(steps, "")
    console.print(plain(steering.summary, "bold"))
    ending = Table.grid(padding=(0, 2))
    for name, value in steering.named(steering.x).items():
        ending.add_row(plain(name), plain(figure(value, 10)))
    for name, value, goal in zip(steering.names, steering.outputs, steering.target, strict=True):
        ending.add_row(plain(f"→ {name}"), plain(f"{figure(value, 6)} (target {figure(goal, 6)})"))
    console.print(ending)


def _advice(steering: Steering, step: Feedback) -> str:
    if step.action != "adjust":
        return ""
    if step.input_sensitivity is None and step is not steering.steps[0]:
        return "a new start"
    return ", ".join(
        f"{'raise' if pull > 0 else 'lower'} {name}" for name, pull in steering.pulls(step)[:3]
    )


def print_runs(runs: Runs, console: Console | None = None) -> None:
    """How many runs worked, the range of each output, and the causes of failure."""
    console, failed = console or Console(), runs.failed
    console.print(plain(runs.summary))
    for output, values in zip(runs.outputs, runs.y.T, strict=True):
        values = values[np.isfinite(values)]
        if runs.verdicts:
            console.print(plain(f"  {output.name} is true in {values.sum():,.0f} of them"))
        elif len(values):
            console.print(
                plain(
                    f"  {output.name} from {figure(values.min(), 6)} to {figure(values.max(), 6)}"
                )
            )
    for cause, count in Counter(run.outcome.failure for run in failed).most_common(5):
        console.print(plain(f"  {count:,} failed: {cause}"))
