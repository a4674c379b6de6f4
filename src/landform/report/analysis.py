"""An analysis in words, for the terminal and the page."""

from rich.console import Console, Group
from rich.table import Table

from landform.analysis.atlas import Atlas
from landform.analysis.landscape import Analysis
from landform.digits import among, figure
from landform.feedback import Sensitivity
from landform.labels import MOST_NAMED, first_few
from landform.ranking import anova
from landform.report.header import direction
from landform.report.wording import MOST_RANKED, labelled, plain, plus_minus
from landform.result import percent
from landform.runs import tables

MATCHES_SHOWN = 3  # Tuned.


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


def the_rest(found: Sensitivity) -> str:
    """The inputs that a ranking has no room for."""
    if not (others := found.ranking[MOST_RANKED:]):
        return ""
    share = percent(max(found.total[others[0]], 1e-6))
    return f"Of the other {len(others)} inputs, the largest share is {share}."


def table_summary(table: tables.Table) -> str:
    return f"{len(table.y):,} runs of {table.objective} over {first_few(table.inputs)}."


def best_settings(analysis: Analysis) -> dict[str, str]:
    """The inputs of the best point, as text."""
    table, row = analysis.table, analysis.best_runs[0]
    inactive = {name: "(inactive)" for name, gaps in table.inactive.items() if gaps[row]}
    return table.space.shown(table.codes[row]) | inactive


def best_point(analysis: Analysis) -> str:
    """Of many inputs, only those that matter most are named."""
    table, point = analysis.table, best_settings(analysis)
    names = list(point)
    if len(names) > MOST_NAMED + 1 and analysis.sensitivity:
        shares = analysis.sensitivity.total
        names.sort(key=lambda name: -shares.get(name, 0))
    sides = table.limits.sides if table.limits else ()
    limits = [side.threshold for side in sides if side.output == table.objective]
    value = among(analysis.best[1], [analysis.y.min(), analysis.y.max()], limits)
    if (runs := len(analysis.best_runs)) > 1:
        value += f" (the mean of {runs:,} runs)"
    where = first_few([f"{name} = {point[name]}" for name in names])
    text = f"{table.objective} = {value} at {where}"
    if analysis.best_passes is False:
        return f"No point passes the limits. Without them, the best is {text}"
    return f"{text}. It is the best that passes the limits" if analysis.best_passes else text


def answers(analysis: Analysis) -> list[tuple[str, str]]:
    """What matters and the best point, as (label, text)."""
    ranked = [("What matters", analysis.sensitivity.summary)] if analysis.sensitivity else []
    return [*ranked, ("Best point", best_point(analysis))]


def overview(analysis: Analysis) -> list[tuple[str, str]]:
    """The best point, and which columns were used as what, as (label, text)."""
    table, logs = analysis.table, analysis.log_inputs
    inputs = [f"{name} (log scale)" if name in logs else name for name in table.inputs]
    return [
        ("Objective", direction(table.objective, analysis.maximize)),
        *([("Fails when", str(table.limits))] if table.limits else []),
        ("Best point", best_point(analysis)),
        ("Inputs", ", ".join(inputs)),
        *small_print(analysis),
    ]


def small_print(analysis: Analysis) -> list[tuple[str, str]]:
    """What was used and what was not, as (label, text)."""
    table = analysis.table
    unused: dict[str, list[str]] = {}
    for name, why in table.unused.items():
        if not table.limits or name not in table.limits.outputs:
            unused.setdefault(why, []).append(name)
    left_out = f"{table.rows - len(table.y):,} left out, " if table.rows > len(table.y) else ""
    lines = [
        ("Not used", "; ".join(f"{', '.join(names)} ({why})" for why, names in unused.items())),
        ("Runs", f"{table.rows:,} rows read, {left_out}{len(analysis.y):,} distinct points used"),
        (
            "Further runs",
            ", ".join(
                f"{runs:,} for {group}" for group, runs in analysis.features.evaluations.items()
            ),
        ),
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
        for name in found.ranking[:MOST_RANKED]:
            share, (low, high) = found.total[name], found.total_interval[name]
            shares.add_row(
                plain(name),
                plain("█" * round(20 * share), "cyan"),
                plain(f"{share:.0%} ({low:.0%} to {high:.0%})"),
            )
        words = plain(f"{the_rest(found)} {influence_summary(found)}".strip())
        summary.add_row()
        summary.add_row(plain("What matters", "bold"), Group(shares, words))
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
