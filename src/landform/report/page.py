"""A result as one self-contained HTML page."""

from importlib import import_module
from pathlib import Path

from landform import __version__
from landform.errors import InputError
from landform.files import PathLike, check_output, write_text
from landform.report.wording import figure

# Each kind of result has templates/NAME.html, filled by `context` in NAME_page.py.
_PAGES = {
    "Analysis": "analysis",
    "BoundaryMap": "boundary",
    "Optimum": "optimization",
    "Reliability": "reliability",
    "Study": "study",
    "Twin": "twin",
}


def check_report_path(path: PathLike) -> Path:
    return check_output(path, "the report", ".html", ".htm")


def write_report(result: object, path: PathLike) -> Path:
    """Write a result as one HTML page that needs no network and runs no script. Returns its path.

    An existing page is replaced only once the new one is complete.

    >>> write_report(analyze("runs.csv"), "report.html")  # doctest: +SKIP
    """
    import jinja2  # Like the pages' own modules, here so that a terminal summary does not wait.
    from markupsafe import Markup

    kind = type(result)
    if kind.__name__ not in _PAGES or not kind.__module__.startswith("landform."):
        raise InputError(f"result must be one of {', '.join(_PAGES)}: got {kind.__name__}")
    target, page = check_report_path(path), _PAGES[kind.__name__]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("landform.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["figure"] = figure
    environment.globals["sections"] = lambda name, context: Markup(
        environment.get_template(f"{name}_sections.html").render(context)
    )
    context = import_module(f"landform.report.{page}_page").context(result)
    write_text(
        target, environment.get_template(f"{page}.html").render(context, version=__version__)
    )
    return target
