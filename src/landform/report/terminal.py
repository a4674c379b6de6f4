"""An analysis as a terminal summary."""

from rich.console import Console, Group
from rich.table import Table

from landform.report.wording import (
    MATCHES_SHOWN,
    atlas_summary,
    figure,
    influence_summary,
    labelled,
    overview,
    plain,
    plus_minus,
)
from landform.studies.analysis import Analysis

_MOST_RANKED = 12


def print_analysis(
    analysis: Analysis,
    console: Console,
    *,
    every_feature: bool,
    atlas: bool = False,
    uncertainty: bool = False,
) -> None:
    """The columns used and the findings; with `every_feature`, each value too."""
    console.print(plain(analysis.table.source, "bold"))
    summary = labelled(overview(analysis))
    for finding in analysis.findings:
        numbers = ", ".join(f"{name} = {figure(v, 3)}" for name, v in finding.numbers.items())
        body = plain("")
        body.append(f"{finding.verdict}. ", "bold cyan").append(plain(finding.explanation))
        if numbers:
            body.append(f"\n{numbers}", "dim")
        summary.add_row()
        summary.add_row(plain(finding.topic, "bold"), body)
    if found := analysis.sensitivity:
        shares = Table.grid(padding=(0, 1))
        for name in found.ranking[:_MOST_RANKED]:
            share, (low, high) = found.total[name], found.total_interval[name]
            shares.add_row(
                plain(name),
                plain("█" * round(20 * share), "cyan"),
                plain(f"{share:.0%} ({low:.0%} to {high:.0%})"),
            )
        summary.add_row()
        summary.add_row(
            plain("What matters", "bold"), Group(shares, plain(influence_summary(found)))
        )
    if atlas:
        lines = [plain(atlas_summary(analysis.atlas))]
        for match in analysis.atlas.near[:MATCHES_SHOWN]:
            line = plain(f"f{match.function} {match.name}", "bold cyan")
            lines.append(plain("").append(line).append(f" ({match.distance:.1f}). {match.traits}"))
        summary.add_row()
        summary.add_row(plain("Known problems", "bold"), Group(*lines))
    console.print(summary, "")

    features = analysis.features
    if every_feature:
        values = Table.grid(padding=(0, 2))
        values.add_column(no_wrap=True)
        for name, value in features.items():
            reason = f": {features.reasons[name]}" if name in features.reasons else ""
            error = plus_minus(analysis.uncertainty.error.get(name)) if uncertainty else ""
            values.add_row(plain(name), plain(f"{figure(value, 6)}{reason} {error}".rstrip()))
        console.print(values)
    else:
        undefined = f" ({len(features.reasons)} undefined)" if features.reasons else ""
        where = "--select '*', --json or --report FILE.html"
        console.print(plain(f"{len(features)} features{undefined}. See them with {where}.", "dim"))
