"""Any result in a notebook, and on the user's Matplotlib axes."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from landform.errors import InputError
from landform.report.drawing import Picture
from landform.report.page import render


class View(NamedTuple):
    """The names of a result's functions in this package, which are imported only when needed.

    `picture` gives its main `Picture`, and `lines` what follows the summary, as (label, text).
    `summary` is for a result that has none of its own.
    """

    picture: str
    lines: str = "notebook:_notes"
    summary: str | None = None


_VIEWS = {
    "Analysis": View("analysis_plots:main", "analysis:answers"),
    "Atlas": View("landscape_plots:of_atlas", summary="analysis:atlas_summary"),
    "BoundaryMap": View("boundary_plots:main", "boundary:answers"),
    "FeatureTable": View("feature_plots:of_table", "features:failures", "features:table_summary"),
    "Features": View("feature_plots:of_features", "features:values", "features:summary"),
    "Feedback": View("feedback_plots:of_feedback", "feedback:stages", "feedback:summary"),
    "OptimizerRanking": View("twin_plots:of_optimizers"),
    "Optimum": View("optimization_plots:main", "optimization:overview"),
    "Reliability": View("reliability_plots:main", "reliability:overview"),
    "Runs": View("run_plots:of_runs"),
    "Sensitivity": View("ranking_plots:main"),
    "Steering": View("feedback_plots:of_steering", "feedback:ending"),
    "Study": View("notebook:_of_study", "study:lines", "study:heading"),
    "Surrogate": View("run_plots:of_surrogate"),
    "Table": View("run_plots:of_table", summary="analysis:table_summary"),
    "Twin": View("twin_plots:main", "twin:overview"),
    "Uncertainty": View(
        "feature_plots:of_uncertainty", "features:errors", "features:error_summary"
    ),
}


def plot(result: Any, axes: Any) -> Axes:
    if axes is not None and not isinstance(axes, Axes):
        raise InputError(f"ax must be one Matplotlib Axes: got {type(axes).__name__}")
    picture = main_picture(result)
    if axes is None:
        from matplotlib import pyplot

        size = picture.size[0] + 2, picture.size[1] + 1.5  # With room for the labels.
        axes = pyplot.subplots(figsize=size, layout="constrained")[1]
    picture.onto(axes)
    drawn: Axes = axes
    return drawn


def as_html(result: Any) -> str:
    view = _view(result)
    context: Mapping[str, Any] = {
        "summary": _call(view.summary, result) if view.summary else result.summary,
        "lines": _call(view.lines, result),
        "picture": main_picture(result),
    }
    return render("notebook.html", context)


def main_picture(result: Any) -> Picture:
    picture: Picture = _call(_view(result).picture, result)
    return picture


def _view(result: Any) -> View:
    return next(_VIEWS[each.__name__] for each in type(result).mro() if each.__name__ in _VIEWS)


def _call(name: str, result: Any) -> Any:
    return resolve_name(f"landform.report.{name}")(result)


def _notes(result: Any) -> list[tuple[str, str]]:
    return [("Note", note) for note in getattr(result, "notes", ())]


def _of_study(study: Any) -> Picture:
    return main_picture(study.combined or study.reliability or study.sensitivity or study.analysis)
