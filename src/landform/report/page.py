"""A result as one self-contained HTML page."""

import os
from pathlib import Path

from landform import __version__
from landform.ela.catalogue import GROUPS
from landform.errors import InputError
from landform.files import check_output, write_text
from landform.report.wording import figure, influence_summary, overview
from landform.study import Analysis
from landform.study.findings import UNKNOWN


def check_report_path(path: str | os.PathLike[str]) -> Path:
    return check_output(path, "the report", ".html", ".htm")


def write_report(result: Analysis, path: str | os.PathLike[str]) -> Path:
    """Write a result as one HTML page that needs no network and runs no script. Returns its path.

    An existing page is replaced only once the new one is complete.

    >>> write_report(analyze("runs.csv"), "report.html")  # doctest: +SKIP
    """
    if not isinstance(result, Analysis):
        raise InputError(f"result must come from analyze(): got {type(result).__name__}")
    target = check_report_path(path)
    write_text(target, _render(result))
    return target


def _render(analysis: Analysis) -> str:
    # Imported here so that a terminal summary does not wait for them.
    import jinja2

    from landform.report import plots

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("landform.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["figure"] = figure
    meanings = {
        f"{group}.{feature.name}": feature.meaning.replace("`", "")
        for group, options in analysis.features.options.items()
        for feature in GROUPS[group].listed(options)
    }
    return environment.get_template("analysis.html").render(
        analysis=analysis,
        objective=analysis.table.objective,
        overview=overview(analysis),
        plots=plots.draw(analysis),
        influence=analysis.sensitivity and influence_summary(analysis.sensitivity),
        meanings=meanings,
        unknown=UNKNOWN,
        version=__version__,
    )
