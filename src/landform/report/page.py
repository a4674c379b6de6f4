"""A result as one self-contained HTML page."""

import os
import secrets
from pathlib import Path

from landform import __version__
from landform.ela.catalogue import GROUPS
from landform.errors import InputError
from landform.report.wording import figure, overview
from landform.study import Analysis
from landform.study.findings import UNKNOWN


def check_report_path(path: str | os.PathLike[str]) -> Path:
    """Refuse a path that cannot take a page, or whose name suggests that it holds other data."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in (".html", ".htm") or target.is_dir():
        raise InputError(f"the report needs a file name that ends in .html: got {str(path)!r}")
    if not target.parent.is_dir():
        raise InputError(f"the report's folder {str(target.parent)!r} does not exist")
    return target


def write_report(result: Analysis, path: str | os.PathLike[str]) -> Path:
    """Write a result as one HTML page that needs no network and runs no script. Returns its path.

    An existing page is replaced only once the new one is complete.

    >>> write_report(analyze("runs.csv"), "report.html")  # doctest: +SKIP
    """
    if not isinstance(result, Analysis):
        raise InputError(f"result must come from analyze(): got {type(result).__name__}")
    target = check_report_path(path)
    page = _render(result)
    partial = target.with_name(f".{secrets.token_hex(8)}.html")
    try:
        partial.write_text(page, encoding="utf-8", errors="replace")
        partial.replace(target)
    except OSError as error:
        raise InputError(f"cannot write the report {str(path)!r}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)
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
        meanings=meanings,
        unknown=UNKNOWN,
        version=__version__,
    )
