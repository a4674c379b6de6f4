"""An analysis in words, for the terminal and the page."""

from rich.console import Console, Group
from rich.table import Table

from landform.analysis.atlas import Atlas
from landform.analysis.landscape import Analysis
from landform.feedback import Sensitivity
from landform.ranking import anova
from landform.report.wording import figure, labelled, plain, plus_minus, settings
from landform.result import percent

MATCHES_SHOWN = 3  # Tuned.
_MOST_RANKED = 12  # Tuned.


def atlas_summary(atlas: Atlas) -> str:
    """Whether a known function is near, and how far that can be trusted."""
    if atlas.reason:
        return f"No comparison with the BBOB test functions. {atlas.reason}"
    nearest = atlas.matches[0]
    if not atlas.near:
        return (
            "None of the 24 BBOB test functions is near, so results on them may not carry over. "
            f"The least distant is f{nearest.function}, {nearest.name}, at {nearest.distance:.1f}, "
            "where a function's own variants lie within about 1."
        )
    return (
        "These BBOB test functions look most alike on the same points. A function's own variants "
        f"lie within a distance of about 1, and these points tell {percent(atlas.accuracy or 0)} "
        "of such variants apart."
    )


def influence_summary(found: Sensitivity) -> str:
    """How far a ranking can be trusted, or why there is none."""
    if found.reason:
        return " ".join(["No ranking.", found.reason, *found.notes])
    share = percent(found.quality or 0)
    basis = f"a model ({found.method}) that predicts {share} of the variation in unseen runs"
    if found.method == anova.METHOD:
        basis = f"an analysis of variance whose effects explain about {share} of it"
    meaning = "Each share is how much of the variation involves that input, alone or with others"
    return " ".join([f"{meaning}, by {basis}.", *found.notes])


def best_point(analysis: Analysis) -> str:
    point, value = analysis.best
    table = analysis.table
    if table.inactive:
        row = (table.codes == table.space.point("the best point", point)).all(axis=1).argmax()
        point = point | {name: "(inactive)" for name, gaps in table.inactive.items() if gaps[row]}
    return f"{table.objective} = {figure(value, 6)} at {settings(point.items())}"


def overview(analysis: Analysis) -> list[tuple[str, str]]:
    """Which columns were used as what, and the best point, as (label, text)."""
    table = analysis.table
    direction = "higher" if analysis.maximize else "lower"
    unused: dict[str, list[str]] = {}
    for name, why in table.unused.items():
        unused.setdefault(why, []).append(name)
    left_out = f"{table.rows - len(table.y):,} left out, " if table.rows > len(table.y) else ""
    lines = [
        ("Objective", f"{table.objective} ({direction} is better)"),
        (
            "Inputs",
            ", ".join(
                f"{name} (log scale)" if name in analysis.log_inputs else name
                for name in table.inputs
            ),
        ),
        ("Not used", "; ".join(f"{', '.join(names)} ({why})" for why, names in unused.items())),
        ("Runs", f"{table.rows:,} rows read, {left_out}{len(analysis.y):,} distinct points used"),
        (
            "Further runs",
            ", ".join(
                f"{runs:,} for {group}" for group, runs in analysis.features.evaluations.items()
            ),
        ),
        ("Best point", best_point(analysis)),
    ]
    return [line for line in lines if line[1]] + [("Note", note) for note in analysis.notes]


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
