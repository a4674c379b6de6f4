"""`synthesize`: a twin of runs, of a problem or of bare features."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from landform.analysis.repeats import average_repeats
from landform.arrays import check_flag
from landform.blackbox import Problem
from landform.blackbox.problem import is_problem_file
from landform.blackbox.sources import load_table
from landform.ela import Design, Features
from landform.ela.request import Select, resolve
from landform.errors import InputError, check_count, check_number
from landform.files import has_suffix, read_json
from landform.space import Bounds, Seed, Space, as_space, check_seed
from landform.twin.function import Twin
from landform.twin.target import Target, as_target

POINTS_AN_INPUT = 250  # Tuned.
_ENOUGH_POINTS = 4_000
"""Of more runs a subsample is used, since the time grows faster than their number."""


def synthesize(
    target: Any,
    bounds: Bounds | None = None,
    *,
    n: int | None = None,
    spread: Mapping[str, float] | None = None,
    select: Select = None,
    maximize: bool | None = None,
    players: bool = True,
    alpha: float = 0.25,
    rng: Seed = 0,
    **reading: Any,
) -> Twin:
    """Build a cheap function whose landscape features match a target (after Prager et al. 2023).

    At each step the exact features give the error e and the soft ones the sensitivity J. Feature i
    proposes the move eᵢ · [(J Jᵀ + λ²)⁻¹ J]ᵢ, and NEAT steps on the proposals. The result is then
    verified; `Twin.report` says whether the target was reached. It needs the `torch` extra.

    Args:
        target: A `Features`; a mapping from exact feature name to value, or a JSON file of one; or
            what `analyze` takes: a table, a journal, or a problem, which is run first.
        bounds: The twin's box. Runs bring their own, or else their range is taken.
        n: How many points the features were measured on: by default those of the `Features`, else
            250 an input. For a problem, how many runs to make.
        spread: By name, the unit in which a feature's error counts; by default its range over BBOB.
        select: For runs, which of their features to match; by default the default groups.
        maximize: Whether higher is better. A `Features`, a problem and a journal know.
        players: Whether each feature is a NEAT player. If not, NEAT steps on their sum.
        alpha: The strength of NEAT's correction; 0 turns it off.
        rng: Different seeds give different twins of one target.
        reading: For runs, the options of `read_table`.

    >>> target = {"ela_meta.quad_simple.adj_r2": 0.5, "ela_distr.skewness": 1.0}
    >>> twin = synthesize(target, [(-5, 5)] * 2, n=100)
    >>> twin.report.reached, twin(np.zeros((3, 2))).shape
    (True, (3,))
    """
    # This imports Torch. If it is missing, the user must hear of it before any run is spent.
    from landform.twin import synthesis
    from landform.twin.descent import Rule

    check_seed(rng)
    check_flag("players", players)
    check_number("alpha", alpha, "that is finite and not negative", lambda a: 0 <= a < math.inf)
    if n != 0 and n is not None:
        check_count("n", n, least=synthesis.LEAST_POINTS)
    units = _checked_spread(spread)
    if has_suffix(target, ".json"):
        target, own_bounds, own_n = _read_target(Path(target))
        bounds, n = own_bounds if bounds is None else bounds, n or own_n
    if isinstance(target, Mapping) or getattr(target, "ndim", 0) == 1:
        misplaced = [*reading] if select is None else [*reading, "select"]
        if misplaced:
            raise InputError(
                f"{misplaced[0]} is for runs; this target is already a set of features"
            )
        wanted, box, n = _of_features(target, bounds, n, maximize)
        original = synthesis.Original()
    else:
        wanted, box, original = _of_runs(target, bounds, n, select, maximize, rng, reading)
        n = len(original.x)
    synthesis.check_inputs(box)
    if not synthesis.LEAST_POINTS <= n <= synthesis.MAX_POINTS:
        raise InputError(
            f"a twin needs features of {synthesis.LEAST_POINTS} to {synthesis.MAX_POINTS:,} "
            f"distinct points: got {n:,}"
        )
    if others := [name for name in units if name not in wanted.values]:
        resolve(others, wanted.options, tensors=False, function=True)  # Refuses a misspelt one.
    units = {name: unit for name, unit in units.items() if name not in others}
    return synthesis.build(wanted, box, n, original, units, Rule(players, alpha), rng)


def _checked_spread(spread: Any) -> dict[str, float]:
    if spread is None:
        return {}
    if not hasattr(spread, "items"):
        raise InputError(f"spread must map feature names to numbers: got {spread!r:.200}")
    for name, unit in spread.items():
        check_number(f"the spread of {name}", unit, "above 0", lambda value: 0 < value < math.inf)
    return {name: float(unit) for name, unit in spread.items()}


def _read_target(path: Path) -> tuple[Mapping[str, Any], Any, int | None]:
    fields = read_json(path, "a target in JSON", 10**7)
    if not isinstance(fields, dict) or not isinstance(fields.get("features"), dict):
        raise InputError(f'{path} needs an object with "features" and "bounds"')
    if unknown := sorted(fields.keys() - {"features", "bounds", "n"}):
        raise InputError(
            f'{path} has the key {unknown[0]!r}; a target has "features", "bounds" and "n"'
        )
    if "n" in fields:
        check_count(f"n in {path}", fields["n"], least=1)
    return fields["features"], fields.get("bounds"), fields.get("n")


def _of_features(
    given: Any, bounds: Bounds | None, n: int | None, maximize: bool | None
) -> tuple[Target, Space, int]:
    target, known = as_target(given), isinstance(given, Features)
    if bounds is None:
        raise InputError("a twin of features needs bounds: one (low, high) pair an input")
    one_pair = known and not isinstance(bounds, Mapping) and np.shape(bounds) == (2,)
    box = as_space(bounds, given.d if one_pair else None)
    if box.choices:
        raise InputError("a twin of features takes no choice; give it runs instead")
    box = box.ranges()
    d = len(box.free)
    if known and given.d != d:
        raise InputError(f"the target has {given.d} inputs that vary, but bounds has {d}")
    if maximize is not None:
        check_flag("maximize", maximize)
        if known and maximize != given.maximize:
            raise InputError(f"the target was measured with maximize={given.maximize}")
        target = replace(target, maximize=bool(maximize))
    return target, box, n or (given.n if known else POINTS_AN_INPUT * d)


def _of_runs(
    source: Any,
    bounds: Bounds | None,
    n: int | None,
    select: Select,
    maximize: bool | None,
    rng: Seed,
    reading: dict[str, Any],
) -> tuple[Target, Space, Any]:
    from landform.twin import synthesis

    resolve(select, None, tensors=False)  # A misspelt name must not cost any runs.
    source = Problem.load(source) if is_problem_file(source) else source
    if isinstance(source, Problem):
        synthesis.check_inputs(as_space(source.bounds if bounds is None else bounds))
    table = load_table(source, reading, bounds=bounds, maximize=maximize, n=n, rng=rng)
    x, y, noise = average_repeats(table.x, table.y)
    notes = list(table.notes)
    if noise:
        notes.append(
            f"Averaged {noise.runs:,} runs at {noise.points:,} repeated points. They show noise "
            f"with a standard deviation of {noise.sd:.3g}, which the twin does not add."
        )
    if len(x) > (most := max(_ENOUGH_POINTS, POINTS_AN_INPUT * x.shape[1])):
        notes.append(f"Used a random {most:,} of the {len(x):,} points.")
        rows = np.random.default_rng(rng).permutation(len(x))[:most]
        x, y = x[rows], y[rows]
    if y.min() == y.max():
        raise InputError(f"{table.objective} is {y[0]:g} in every run, so it has no landscape")
    design = Design(replace(table, x=x).named_x(), bounds=table.ranges)
    for name, places in table.categories.items():
        levels = ", ".join(f"{level} at {place:.4g}" for level, place in places.items())
        notes.append(f"The twin takes {name} as a number: {levels}.")
    box = table.ranges or Space.box(x.min(axis=0), x.max(axis=0), table.inputs)
    features = design.features(y, select, maximize=table.maximize)
    return (
        as_target(features),
        box,
        synthesis.Original(table.objective, x, y, (*notes, *design.notes)),
    )
