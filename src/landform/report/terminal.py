"""An analysis as a terminal summary."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from landform.errors import printable
from landform.report.wording import figure, overview
from landform.study import Analysis


def _text(text: str, style: str = "") -> Text:
    """Column names stay text: neither Rich markup nor terminal escapes take effect."""
    return Text(printable(text), style, overflow="fold")


def print_analysis(analysis: Analysis, console: Console, *, every_feature: bool) -> None:
    """The columns used and the findings; with `every_feature`, each value too."""
    console.print(_text(analysis.table.source, "bold"))
    summary = Table.grid(padding=(0, 2))
    for label, text in overview(analysis):
        summary.add_row(_text(label, "bold"), _text(text))
    for finding in analysis.findings:
        numbers = ", ".join(f"{name} = {figure(v, 3)}" for name, v in finding.numbers.items())
        body = _text("")
        body.append(f"{finding.verdict}. ", "bold cyan").append(_text(finding.explanation))
        if numbers:
            body.append(f"\n{numbers}", "dim")
        summary.add_row()
        summary.add_row(_text(finding.topic, "bold"), body)
    summary.columns[0].no_wrap = True
    console.print(summary, "")

    features = analysis.features
    if every_feature:
        values = Table.grid(padding=(0, 2))
        values.add_column(no_wrap=True)
        for name, value in features.items():
            reason = f": {features.reasons[name]}" if name in features.reasons else ""
            values.add_row(_text(name), _text(figure(value, 6) + reason))
        console.print(values)
    else:
        undefined = f" ({len(features.reasons)} undefined)" if features.reasons else ""
        where = "--select '*', --json or --report FILE.html"
        console.print(_text(f"{len(features)} features{undefined}. See them with {where}.", "dim"))
