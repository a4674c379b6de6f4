"""A twin in words, for the terminal and the page."""

import numpy as np
from rich.console import Console
from rich.table import Table

from landform.digits import among, figure, figures, within
from landform.labels import first_few
from landform.report.header import direction, ranges_of
from landform.report.wording import labelled, plain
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


def ranges(twin: Twin) -> dict[str, str]:
    inputs = twin.surface.inputs
    choices = {name: " or ".join(map(str, places)) for name, places in inputs.places.items()}
    plain_ranges = ranges_of(inputs.box)
    whole = {name: f"{plain_ranges[name]}, whole" for name in inputs.integers}
    return plain_ranges | whole | choices


def best_point(twin: Twin) -> dict[str, str]:
    box = twin.surface.box
    return {
        name: str(value) if name in twin.surface.inputs.places else within(value, width, 6)
        for (name, value), width in zip(twin.best.items(), box.high - box.low, strict=True)
    }


def overview(twin: Twin) -> list[tuple[str, str]]:
    """What it is and how it was checked, as (label, text)."""
    report, box = twin.report, twin.surface.box
    parts = report.agreement.parts if report.agreement else ()
    others = twin(box.from_unit(np.random.default_rng(0).random((32, len(box)))))
    value = among(twin.optimum.y, [twin.optimum.y, *others])
    where = first_few([f"{name} = {text}" for name, text in best_point(twin).items()])
    lines = [
        ("Twin's best", f"{value} at {where}"),
        ("Built from", f"{twin.evaluations:,} runs" if twin.evaluations else ""),
        ("Made of", "; ".join(_PARTS.get(part, part) for part in parts)),
        ("Matching", f"{report.counts}. {report.method}"),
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
            numbers = *figures([check.target, check.twin]), figure(check.gap, 2)
            off.add_row(*map(plain, (name, check.role, *numbers)))
    about = [
        ("Result", twin.summary),
        ("Objective", direction(twin.objective, twin.maximize)),
        ("Inputs", first_few([f"{name} ({text})" for name, text in ranges(twin).items()])),
    ]
    console.print(labelled(about + overview(twin)))
    if off.rows:
        console.print("", off)
    console.print(plain(f"\n{caution(twin)}", "dim"))
