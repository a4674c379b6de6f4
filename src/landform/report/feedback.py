"""Terminal views of a feedback pass, a steering run and a set of runs."""

from collections import Counter

import numpy as np
from rich.console import Console
from rich.table import Table

from landform.digits import beside, exact, span
from landform.feedback import Feedback, Steering
from landform.report.wording import labelled, plain, vector
from landform.runs import Runs


def summary(feedback: Feedback) -> str:
    if feedback.action:
        return f"{feedback.action}: {feedback.action.reason}"
    return feedback.failure or "One pass, with no target to judge it by."


def stages(feedback: Feedback) -> list[tuple[str, str]]:
    """The values from the input to the signal, as (label, text)."""
    traced = [(f"→ {stage.name}", vector(stage.output)) for stage in feedback.trace]
    return [("input", vector(feedback.input)), *traced, *_verdict(feedback)]


def _verdict(feedback: Feedback) -> list[tuple[str, str]]:
    return [
        (name.replace("_", " "), vector(values))
        for name in ("prediction", "target", "error", "sensitivity", "signal", "input_signal")
        if (values := getattr(feedback, name)) is not None
    ]


def print_feedback(feedback: Feedback, console: Console | None = None) -> None:
    """Each stage of one pass, then its error, sensitivity, signal and action."""
    view = Table.grid(padding=(0, 2))
    view.add_row(plain("input", "bold"), plain(vector(feedback.input)))
    for stage in feedback.trace:
        view.add_row(
            plain(f"→ {stage.name}"),
            plain(vector(stage.output)),
            plain(f"{1e3 * stage.seconds:.3g} ms", "dim"),
        )
    for name, text in _verdict(feedback):
        view.add_row(plain(name, "bold"), plain(text))
    if feedback.action:
        view.add_row(plain("action", "bold"), plain(summary(feedback)))
    (console or Console()).print(view)


def ending(steering: Steering) -> list[tuple[str, str]]:
    """The best point and its outputs, as (label, text)."""
    lines = list(steering.box.shown(steering.box.rows("x", steering.x), 10).items())
    for name, value, goal in zip(steering.names, steering.outputs, steering.target, strict=True):
        lines.append((f"→ {name}", f"{beside(value, [goal], 6)} (target {exact(goal)})"))
    return lines


def print_steering(steering: Steering, console: Console | None = None) -> None:
    """One line a step, then how it ended and the best point."""
    console, steps = console or Console(), Table(box=None, pad_edge=False)
    for title in ("Step", ", ".join(steering.names), "Error", "Action", "The signal says"):
        steps.add_column(plain(title), overflow="fold")
    for number, step in enumerate(steering.steps):
        values = [
            "" if v is None else vector(v, d) for v, d in [(step.prediction, 6), (step.error, 2)]
        ]
        steps.add_row(
            *map(
                plain,
                [str(number), *values, step.action or "", step.failure or _advice(steering, step)],
            )
        )
    console.print(steps, "")
    console.print(plain(steering.summary, "bold"))
    console.print(labelled(ending(steering)))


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
            console.print(plain(f"  {output.name} from {span(values.min(), values.max(), 6)}"))
    for cause, count in Counter(run.outcome.failure for run in failed).most_common(5):
        console.print(plain(f"  {count:,} failed: {cause}"))
