"""A twin in words, for the terminal and the page."""

from rich.console import Console
from rich.table import Table

from landform.report.wording import figure, labelled, plain, settings
from landform.twin.function import Twin

CAUTION = (
    "A twin imitates structure and does not predict points. Use it to choose or tune an "
    "optimizer, never to read off the original's values or best settings."
)


def overview(twin: Twin) -> list[tuple[str, str]]:
    """What it is and how it was checked, as (label, text)."""
    report, (point, value) = twin.report, twin.optimum
    box = twin.surface.box
    ranges = [
        f"{name} ({figure(low)} to {figure(high)}{', log scale' if at in box.logs else ''})"
        for at, (name, (low, high)) in enumerate(box.items())
    ]
    lines = [
        ("Result", report.summary),
        ("Checked", report.method),
        ("Objective", f"{twin.objective} ({'higher' if twin.maximize else 'lower'} is better)"),
        ("Inputs", ", ".join(ranges)),
        ("Twin's best", f"{figure(value, 6)} at {settings(zip(twin.inputs, point, strict=True))}"),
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
    console.print(plain(f"\n{CAUTION}", "dim"))
