"""Pictures of a feedback pass and of a steering run."""

from functools import partial
from typing import Any

import numpy as np

from landform.arrays import Floats
from landform.feedback import Feedback, Steering
from landform.labels import short_labels
from landform.report.drawing import (
    BLUE,
    GREY,
    TICK,
    Picture,
    legend,
    line_style,
    only_words,
    symlog_axis,
)

_MOST_OUTPUTS = 6  # Tuned.


def of_feedback(found: Feedback) -> Picture:
    if (signal := found.input_signal) is not None:
        text = "The signal at each input: raise those above 0, and lower those below"
        return Picture(partial(_bars, signal, "Input", "Signal (above 0: raise it)"), text)
    if found.prediction is None:
        return only_words(f"No prediction: {found.failure}")
    return Picture(partial(_bars, found.prediction, "Output", "Prediction"), "Each prediction")


def _bars(values: Floats, across: str, up: str, axes: Any) -> None:
    axes.bar(np.arange(1, values.size + 1), values.ravel(), color=BLUE)
    axes.axhline(0, color=GREY, lw=0.8)
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.set(xlabel=across, ylabel=up)


def of_steering(found: Steering) -> Picture:
    text = f"The distance of {', '.join(found.names)} from the target at each step"
    return Picture(partial(_errors, found), text)


def _errors(found: Steering, axes: Any) -> None:
    failed = np.full(len(found.names), np.nan)
    errors = np.abs([failed if step.error is None else step.error for step in found.steps])
    errors, names = errors.reshape(-1, len(failed)), short_labels(found.names, TICK)
    lines = []
    for rank, at in enumerate(np.argsort(-errors[:1].sum(axis=0))[:_MOST_OUTPUTS]):
        lines += axes.plot(errors[:, at], marker=".", label=names[at], **line_style(rank))
    if (errors > 0).any():
        symlog_axis(axes, "y", max(errors[errors > 0].min(), 1e-12 * np.nanmax(errors)))
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    part = f" (the {len(lines)} outputs that began furthest off)" if names[len(lines) :] else ""
    axes.set(xlabel=f"Step{part}", ylabel="Distance from the target", ylim=(0, None))
    legend(axes, lines)
