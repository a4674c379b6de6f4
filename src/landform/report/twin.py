"""A twin in words, for the terminal and the page."""

from rich.console import Console
from rich.table import Table

from landform.report.wording import figure, labelled, plain, settings
from landform.twin.function import Twin

_PARTS = {
    "polynomial": "a polynomial through the runs",
    "Gaussian process": "a Gaussian process through the runs",
    "basin": "one basin near the optimum",
    "texture": "a texture for what the runs do not resolve",
    "plateaus": "plateaus",
}


def caution(twin: Twin) -> str:
    if twin.report.agreement is None:
        return (
            "A twin of features imitates structure and does not predict points. Never read the "
            "original's values or best settings from it."
        )
    if twin.report.agreement.resolved:
        return "The twin's values and best point are predictions. Confirm them with a real run."
    return (
        "The twin follows the runs in the large, but its small valleys need not be real, and its "
        "best point may be one of them. For predictions with intervals, use a Surrogate."
    )


def overview(twin: Twin) -> list[tuple[str, str]]:
    """What it is and how it was checked, as (label, text)."""
    report, inputs = twin.report, twin.surface.inputs
    parts = report.agreement.parts if report.agreement else ()
    ranges = []
    for at, (name, (low, high)) in enumerate(inputs.box.items()):
        ends = f"{figure(low)} to {figure(high)}{', log scale' if at in inputs.box.logs else ''}"
        ends = ends if low < high else figure(low)
        ranges.append(f"{name} ({', '.join(map(str, inputs.places.get(name, [ends])))})")
    lines = [
        ("Result", report.summary),
        ("Built from", f"{twin.evaluations:,} runs" if twin.evaluations else ""),
        ("Made of", "; ".join(_PARTS.get(part, part) for part in parts)),
        ("Matching", f"{report.counts}. {report.method}"),
        ("Objective", f"{twin.objective} ({'higher' if twin.maximize else 'lower'} is better)"),
        ("Inputs", ", ".join(ranges)),
        ("Twin's best", f"{figure(twin.optimum.y, 6)} at {settings(twin.best.items())}"),
        ("Left out", "; ".join(f"{name} ({why})" for name, why in report.skipped.items())),
    ]
    return [line for line in lines if line[1]] + [("Note", note) for note in report.notes]


def print_twin(twin: Twin, console: Console) -> None:
    """The overview, and each feature that does not match."""
    off = Table(box=None, pad_edge=False)
    off.add_column("Not matched", no_wrap=True)
    for heading in ("Role", "Target", "Twin", "Gap / noise"):
        off.add_column(heading)
    for name, check in twin.report.features.items():
        if not check.matches:
            numbers = figure(check.target), figure(check.twin), figure(check.gap, 2)
            off.add_row(*map(plain, (name, check.role, *numbers)))
    console.print(labelled(overview(twin)))
    if off.rows:
        console.print("", off)
    console.print(plain(f"\n{caution(twin)}", "dim"))
