"""`landform steer`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from landform.cli.running import (
    AsJson,
    ProblemFile,
    RunOptions,
    echo_json,
    running,
    with_run_options,
)
from landform.errors import InputError

if TYPE_CHECKING:
    from landform.space import Space

Values = list[str] | None


@with_run_options
def steer(
    problem: ProblemFile,
    target: Annotated[
        list[str],
        Option(metavar="VALUE", help="The target value, or several as in gain=10,cutoff=2e3."),
    ],
    objective: Annotated[
        str | None,
        Option(metavar="NAME", help="The output that a single --target value applies to."),
    ] = None,
    start: Annotated[
        Values,
        Option(metavar="A=1,B=2", help="The starting point. Default: the middle of the bounds."),
    ] = None,
    tolerance: Annotated[
        Values,
        Option(metavar="VALUE", help="The largest acceptable error. Default: 0.1% of the target."),
    ] = None,
    budget: Annotated[
        int | None,
        Option(metavar="N", help="The maximum number of runs. Default: 20 per input, plus 40."),
    ] = None,
    seed: Annotated[
        int, Option(metavar="N", help="Has no effect, since steering is deterministic.")
    ] = 0,
    as_json: AsJson = False,
    *,
    run: RunOptions,
) -> None:
    """Find inputs that bring one or several outputs to their targets."""
    from landform import steering
    from landform.report.feedback import print_steering

    goal = _numbers("--target", target)
    with running(problem, run) as loaded:
        if objective and (isinstance(goal, dict) or len(goal) > 1):
            raise InputError("--objective goes with one plain --target value")
        found = steering.steer(
            loaded.blackbox,
            loaded.bounds,
            target={objective: goal[0]} if objective else goal,
            start=_start(start, loaded.bounds),
            tolerance=_numbers("--tolerance", tolerance),
            budget=budget,
        )
    if as_json:
        echo_json(found.to_dict())
    else:
        print_steering(found)


def _start(given: Values, space: "Space") -> Any:
    """As `_numbers`, except that a choice is given by its option."""
    items = [item.rpartition("=") for text in given or () for item in text.split(",")]
    choices = {space.labels[at] for at in space.choices}
    if not choices or not items:
        return _numbers("--start", given)
    if not any(name for name, _, _ in items):
        return [value for _, _, value in items]
    options = {name.strip(): value for name, _, value in items if name.strip() in choices}
    others = ["".join(item) for item in items if item[0].strip() not in choices]
    return (_numbers("--start", others) or {}) | options


def _numbers(option: str, given: Values) -> Any:
    """A list from "1,2", or a mapping from "a=1,b=2"."""
    if not given:
        return None
    items = [item.rpartition("=") for text in given for item in text.split(",")]
    try:
        values = [float(value) for _, _, value in items]
    except ValueError:
        values = []
    names = {name.strip() for name, _, _ in items}
    if not values or (names != {""} and ("" in names or len(names) < len(items))):
        raise InputError(f"{option} needs numbers, as in 2.5 or a=1,b=2.5: got {' '.join(given)!r}")
    if names == {""}:
        return values
    return {name.strip(): value for (name, _, _), value in zip(items, values, strict=True)}
