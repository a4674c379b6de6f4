"""How each input that matters acts, and the strongest pair."""

from functools import partial
from typing import Any

import numpy as np

from landform.analysis.effects import Effect, JointEffect
from landform.analysis.landscape import Analysis
from landform.report.drawing import BLUE, BLUES, SMALL, Picture, axis_label, log_axis, name_levels

_FEW_LEVELS = 6  # Tuned. So few are marked one by one.


def draw(analysis: Analysis) -> dict[str, Any]:
    """The effects share one vertical axis, so that their sizes can be compared."""
    effects, joint = analysis.effects, analysis.joint_effect
    ends = [end for effect in effects for end in (effect.low.min(), effect.high.max())]
    average = f"The average of {analysis.table.objective}"
    return {
        "effects": [
            Picture(
                partial(_effect, analysis, each, ends), f"{average} as {each.input} changes", SMALL
            )
            for each in effects
        ],
        "joint": joint
        and Picture(
            partial(_joint, analysis, joint), f"{average} over {' and '.join(joint.inputs)}"
        ),
    }


def _effect(analysis: Analysis, effect: Effect, ends: list[float], axes: Any) -> None:
    places = _places(effect.values)
    if effect.values.dtype.kind == "U":
        spread = [effect.mean - effect.low, effect.high - effect.mean]
        axes.errorbar(places, effect.mean, spread, fmt="o", color=BLUE, capsize=4)
        axes.set_xlim(-0.5, len(places) - 0.5)
    else:
        axes.fill_between(places, effect.low, effect.high, color=BLUE, alpha=0.2, lw=0)
        axes.plot(places, effect.mean, color=BLUE, marker="o" if len(places) <= _FEW_LEVELS else "")
    axes.update_datalim([(places[0], end) for end in ends])
    axes.autoscale_view(scalex=False)
    axes.set_ylabel(axis_label(analysis.table.objective, analysis.table.inputs))
    _name_axis(axes, "x", analysis, effect.input, effect.values)


def _joint(analysis: Analysis, joint: JointEffect, axes: Any) -> None:
    # The best values have the strongest colour, whichever the direction.
    colours = BLUES if analysis.maximize else BLUES.reversed()
    places = list(map(_places, joint.values))
    if min(map(len, places)) > _FEW_LEVELS and all(v.dtype.kind != "U" for v in joint.values):
        shown = axes.contourf(*places, joint.mean, 12, cmap=colours)
    else:
        edges = [
            _edges(at, name in analysis.log_inputs)
            for at, name in zip(places, joint.inputs, strict=True)
        ]
        shown = axes.pcolormesh(*edges, joint.mean, cmap=colours, rasterized=True)
    axes.figure.colorbar(
        shown, ax=axes, label=axis_label(analysis.table.objective, analysis.table.inputs)
    )
    for which, name, values in zip("xy", joint.inputs, joint.values, strict=True):
        _name_axis(axes, which, analysis, name, values)


def _edges(places: np.ndarray, is_log: bool) -> np.ndarray:
    line = np.log(places) if is_log else places
    middles = (line[1:] + line[:-1]) / 2
    edges = np.r_[2 * line[0] - middles[0], middles, 2 * line[-1] - middles[-1]]
    return np.asarray(np.exp(edges) if is_log else edges)


def _places(values: np.ndarray) -> np.ndarray:
    return np.arange(len(values)) if values.dtype.kind == "U" else values


def _name_axis(axes: Any, which: str, analysis: Analysis, name: str, values: np.ndarray) -> None:
    axes.set(**{f"{which}label": axis_label(name, analysis.table.inputs)})
    if values.dtype.kind == "U":
        name_levels(axes, which, _places(values), values)
    elif name in analysis.log_inputs:
        log_axis(axes, which)
    else:
        axes.locator_params(axis=which, nbins=5, integer=bool((values % 1 == 0).all()))
