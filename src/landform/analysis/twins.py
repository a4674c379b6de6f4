"""`synthesize`: a twin of runs, of a function or of bare features."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np

from landform.analysis.repeats import average_repeats
from landform.analysis.shared_model import SharedModel
from landform.arrays import Missing, check_flag
from landform.blackbox import BlackBox, Problem
from landform.blackbox.box import as_blackbox, direction_of
from landform.blackbox.problem import is_problem_file
from landform.blackbox.sampling import Sampling
from landform.blackbox.sources import default_runs, load_table
from landform.blackbox.strategy import Stepwise
from landform.ela import Design, Features
from landform.ela.arguments import NamedPoints
from landform.ela.request import Select, feature_names, resolve
from landform.errors import InputError, check_choice, check_count, check_number
from landform.files import has_suffix, read_json
from landform.origin import recorded
from landform.space import Bounds, Seed, Space, as_seed, as_space, check_seed
from landform.twin import searches
from landform.twin.function import Twin
from landform.twin.searches import Searched
from landform.twin.surface import Inputs
from landform.twin.target import Target, as_target

if TYPE_CHECKING:
    from landform.runs.tables import Table
    from landform.twin.synthesis import Original

POINTS_PER_INPUT = 250  # Tuned.
_ALPHA = 0.25  # Tuned.
_ENOUGH_POINTS = 4_000
"""Of more runs a subsample is used, since the time grows faster than their number."""


@recorded
def synthesize(
    target: Any,
    bounds: Bounds | None = None,
    *,
    n: int | None = None,
    spread: Mapping[str, float] | None = None,
    select: Select = None,
    maximize: bool | None = None,
    players: bool = True,
    alpha: float = _ALPHA,
    rng: Seed = 0,
    **reading: Any,
) -> Twin:
    """Build a twin: a cheap function that stands in for another. This needs the `torch` extra.

    A twin of runs is their `Surrogate`, plus a rough texture if its errors call for one. A twin of
    features is a synthetic landscape that has those features (after Prager et al. 2023).

    Training uses error × sensitivity. The exact features give the error e, and the soft features
    give the sensitivity J. Feature i proposes the move eᵢ · [(J Jᵀ + λ²)⁻¹ J]ᵢ, and NEAT combines
    the proposals. The twin is then verified, and `Twin.summary` says what it is good for.

    Args:
        target: A table or journal; a problem, function or `BlackBox`, which is run first; or
            features, as a `Features`, a mapping from feature name to value, or a JSON file.
        bounds: The inputs and their ranges. For runs, the default comes from the runs.
        n: For a problem or function, how many runs to make. For features, the number of points on
            which they were measured; the default is that of the `Features`, or 250 per input.
        spread: By feature name, the unit in which its error is measured. The default is the
            feature's range over the BBOB functions.
        select: For runs, which features to match. By default, the default groups.
        maximize: Whether higher is better. A `Features`, problem or journal already says so.
        players: Whether each feature is a NEAT player. If not, NEAT steps on their sum.
        alpha: The strength of NEAT's correction. 0 turns it off.
        rng: A seed or NumPy generator. Different seeds give different twins of the same target.
        **reading: For runs, the options of `read_table`.

    Examples:
        >>> target = {"ela_meta.quad_simple.adj_r2": 0.5, "ela_distr.skewness": 1.0}
        >>> twin = synthesize(target, [(-5, 5)] * 2, n=100)
        >>> twin.report.reached, twin(np.zeros((3, 2))).shape
        (True, (3,))
    """
    # This imports Torch. If it is missing, the user must hear of it before any run is spent.
    from landform.twin import synthesis
    from landform.twin.descent import NeatOptions

    check_seed(rng)
    check_flag("players", players)
    check_number("alpha", alpha, "that is finite and not negative", lambda a: 0 <= a < math.inf)
    if n != 0 and n is not None:
        check_count("n", n, least=synthesis.LEAST_POINTS)
    units = _checked_spread(spread)
    if has_suffix(target, ".json"):
        target, own_bounds, own_n = _read_target(Path(target))
        bounds, n = own_bounds if bounds is None else bounds, n or own_n
    original = None
    if isinstance(target, Mapping) or getattr(target, "ndim", 0) == 1:
        misplaced = [*reading] if select is None else [*reading, "select"]
        if misplaced:
            raise InputError(
                f"{misplaced[0]} is for runs; this target is already a set of features"
            )
        wanted, box, n = _of_features(target, bounds, n, maximize)
        synthesis.check_inputs(box)
        _check_points(n)
    else:
        resolve([*units] or None, None, tensors=False, function=True)  # Before any run is spent.
        wanted, original = _of_runs(target, bounds, n, select, maximize, rng, reading)
    if others := [name for name in units if name not in wanted.values]:
        resolve(others, wanted.options, tensors=False, function=True)  # Refuses a misspelt one.
    units = {name: unit for name, unit in units.items() if name not in others}
    if original:
        return synthesis.of_runs(wanted, original, units, NeatOptions(players, alpha), rng)
    return synthesis.of_features(wanted, box, n or 0, units, NeatOptions(players, alpha), rng)


def _check_points(n: int) -> None:
    from landform.twin.synthesis import LEAST_POINTS, MAX_POINTS

    if not LEAST_POINTS <= n <= MAX_POINTS:
        raise InputError(
            f"a twin needs features of {LEAST_POINTS} to {MAX_POINTS:,} distinct points: got {n:,}"
        )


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
        raise InputError("a twin of features needs bounds: one (low, high) pair per input")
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
    return target, box, n or (given.n if known else POINTS_PER_INPUT * d)


def _of_runs(
    source: Any,
    bounds: Bounds | None,
    n: int | None,
    select: Select,
    maximize: bool | None,
    rng: Seed,
    reading: dict[str, Any],
) -> tuple[Target, "Original"]:

    resolve(select, None, tensors=False)  # A poor choice of features must not cost any runs.
    as_target(dict.fromkeys(feature_names(select, None), 0.0))
    if maximize is not None:
        check_flag("maximize", maximize)
    maximize = direction_of(source, maximize)
    source = Problem.load(source, run=n != 0) if is_problem_file(source) else source
    table, live = _sampled(source, bounds, n, maximize, rng, reading)
    target, original = _original(table, select, rng)
    if not live:
        return target, original
    steps = partial(
        searches.search, table=original.table, inputs=original.inputs, seed=as_seed(rng)
    )
    needs = live.blackbox.needs(reading.get("objective"))
    searched = live.blackbox.drive(Stepwise(steps, live.space, "twin", live.budget, needs))
    failed = f", of which {searched.failed:,} failed" if searched.failed else ""
    note = f"Scans and local searches took {searched.runs:,} of the runs{failed}."
    return target, original._replace(
        searched=searched,
        evaluations=original.evaluations + searched.runs,
        notes=(*original.notes, note),
    )


def twin_of(model: SharedModel, rng: Seed) -> Twin:
    """On a study's surrogate. It has the features of the runs that are spread evenly."""
    from landform.twin import synthesis
    from landform.twin.descent import NeatOptions

    even, whole = model.even, model.whole
    if not model.fitted or len(np.unique(even.x, axis=0)) < synthesis.LEAST_POINTS:
        return synthesis.of_runs(*_original(whole, None, rng), {}, NeatOptions(True, _ALPHA), rng)
    target, original = _original(even, None, rng)
    points, y = original.inputs.cube.to_cube(whole.x[len(even.y) :]), whole.y[len(even.y) :]
    original = original._replace(
        searched=original.searched._replace(points=points, y=y),
        runs=whole,
        evaluations=whole.rows,
        fitted=model.fitted if model.is_fine else None,
    )
    return synthesis.of_runs(target, original, {}, NeatOptions(True, _ALPHA), rng)


def _original(table: "Table", select: Select, rng: Seed) -> tuple[Target, "Original"]:
    from landform.twin import synthesis

    x, y, noise = average_repeats(table.x, table.y)
    notes, evaluations = list(table.notes), table.rows
    if noise:
        notes.append(
            f"Averaged {noise.runs:,} runs at {noise.points:,} repeated points. They show noise "
            f"with a standard deviation of {noise.sd:.3g}, of which the twin keeps "
            "only what is left in their means."
        )
    error = noise.sd * (len(x) / len(table.x)) ** 0.5 if noise else 0.0
    if len(x) > (most := max(_ENOUGH_POINTS, POINTS_PER_INPUT * x.shape[1])):
        notes.append(f"Used a random {most:,} of the {len(x):,} points.")
        rows = np.random.default_rng(rng).permutation(len(x))[:most]
        x, y = x[rows], y[rows]
    if y.min() == y.max():
        raise InputError(f"{table.objective} is {y[0]:g} in every run, so it has no landscape")
    inputs, runs, table = _inputs_of(table), table, replace(table, x=x, y=y)
    synthesis.check_inputs(inputs.box)
    _check_points(len(x))
    design = Design(NamedPoints(x, table.inputs), bounds=inputs.box)
    target = as_target(design.features(y, select, maximize=table.maximize))
    searched = Searched.nothing(len(inputs.box.free))
    if table.crashed is not None and len(table.crashed):
        notes.append(
            "The twin never fails: it extrapolates where runs did. To keep optimizers away from "
            'there, count failed runs as the worst value (missing="worst").'
        )
    all_notes = (*notes, *design.notes)
    return target, synthesis.Original(table, runs, inputs, searched, error, evaluations, all_notes)


class _Live(NamedTuple):
    """A function that can still be run, and the budget that its sample has left."""

    blackbox: BlackBox
    space: Space
    budget: int


def _sampled(
    source: Any,
    bounds: Bounds | None,
    n: int | None,
    maximize: bool | None,
    rng: Seed,
    reading: dict[str, Any],
) -> tuple["Table", _Live | None]:
    """The source's runs. A problem or a function is run first, on most of the budget."""
    from landform.twin.synthesis import LEAST_POINTS, check_inputs

    if isinstance(source, Problem):
        blackbox, space, can_run = source.blackbox, source.bounds, source.can_run
    elif callable(source):
        if bounds is None:
            raise InputError("a twin of a function needs bounds: one (low, high) pair per input")
        if others := sorted(reading.keys() - {"objective", "missing"}):
            raise InputError(f"{others[0]} is for tables; this target is a function")
        if n is not None:
            check_count("n", n, least=LEAST_POINTS)
        blackbox, space, can_run, bounds = as_blackbox(source), as_space(bounds), True, None
    else:
        return load_table(source, reading, bounds=bounds, maximize=maximize, n=n, rng=rng), None
    check_inputs(space if bounds is None else as_space(bounds))
    check_choice("missing", reading.get("missing") or "drop", get_args(Missing))
    needs = blackbox.needs(reading.get("objective"))
    if n is None:
        n = default_runs(len(space)) if can_run else 0
    can_search = n >= searches.LEAST_BUDGET and set(space.free) - set(space.discrete)
    kept = int(searches.SHARE * n) if can_search and bounds is None else 0
    n -= kept
    if not isinstance(source, Problem):
        source, n = blackbox.drive(Sampling(space, n, rng=rng, needs=needs)), None
    table = load_table(source, reading, bounds=bounds, maximize=maximize, n=n, rng=rng)
    return table, _Live(blackbox, space, kept) if kept else None


def _inputs_of(table: "Table") -> Inputs:
    space = table.space
    box = table.ranges or Space.box(table.x.min(axis=0), table.x.max(axis=0), table.inputs)
    numbers = [at for at in space.discrete if at not in space.choices]
    integers = tuple(space.labels[at] for at in numbers if not (table.x[:, at] % 1).any())
    places = {}
    for name, by_text in table.categories.items():
        choice = space[name]
        places[name] = {choice.labels[choice.level(text)]: at for text, at in by_text.items()}
    return Inputs(box, integers, places)
