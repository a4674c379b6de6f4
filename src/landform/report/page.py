"""A result as one self-contained HTML page."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from landform.digits import figure
from landform.errors import InputError, printable
from landform.files import PathLike, check_output, write_text
from landform.labels import MOST_NAMED, first_few
from landform.origin import without_secrets
from landform.report.wording import MOST_RANKED
from landform.result import percent

if TYPE_CHECKING:
    import jinja2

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


def write_report(result: Any, path: PathLike, *, command: Sequence[str] | None = None) -> Path:
    """Write a result as one HTML page that needs no network and runs no script. Returns its path.

    An existing page is replaced only once the new one is complete. The page names the call that
    made the result, or else `command`: a program's words, such as `sys.argv`.

    >>> write_report(analyze("runs.csv"), "report.html")  # doctest: +SKIP
    """
    from landform.report.header import facts

    kind = type(result)
    if kind.__name__ not in _PAGES or not kind.__module__.startswith("landform."):
        raise InputError(f"result must be one of {', '.join(_PAGES)}: got {kind.__name__}")
    is_words = isinstance(command, list | tuple) and all(isinstance(w, str) for w in command)
    if command is not None and not is_words:
        raise InputError(f"command must be a list of words: got {type(command).__name__}")
    target, page = check_report_path(path), _PAGES[kind.__name__]
    context = import_module(f"landform.report.{page}_page").context(result)
    write_text(target, render(f"{page}.html", context | {"facts": facts(result.origin, command)}))
    return target


def render(template: str, context: Mapping[str, Any]) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> "jinja2.Environment":
    import jinja2  # Like the pages' own modules, here so that a terminal summary does not wait.

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("landform.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_fit_to_hand_on,
    )
    environment.filters |= {"figure": figure, "first_few": first_few, "percent": percent}
    environment.tests["numeral"] = lambda text: bool(re.fullmatch(r"[-+\d.e%]{1,24}", text))
    environment.globals |= {
        "sections": _sections,
        "MOST_NAMED": MOST_NAMED,
        "MOST_RANKED": MOST_RANKED,
    }
    return environment


def _fit_to_hand_on(value: Any) -> Any:
    """Every text passes here, including what a failed run printed."""
    is_text = isinstance(value, str) and not hasattr(value, "__html__")
    return printable(without_secrets(value)) if is_text else value


def _sections(page: str, context: Mapping[str, Any]) -> str:
    """Another page's sections, to go below an h2: each heading is one level lower."""
    from markupsafe import Markup

    html = render(f"{page}_sections.html", context)
    return Markup(re.sub(r"(</?h)([2-5])\b", lambda tag: f"{tag[1]}{int(tag[2]) + 1}", html))
