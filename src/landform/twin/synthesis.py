"""From a checked target to a verified twin."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.errors import InputError
from landform.runs.tables import Table
from landform.space import Seed, Space
from landform.surrogate.surrogate import Fitted
from landform.twin import model, trials, verification
from landform.twin.descent import Rule
from landform.twin.fitting import fit_smooth
from landform.twin.function import Twin
from landform.twin.landscape import Landscape
from landform.twin.optimum import lowest_point
from landform.twin.records import Agreement, Check, Optimum, Trace, Verification
from landform.twin.sample import Sample
from landform.twin.searches import Searched
from landform.twin.surface import Inputs, Surface
from landform.twin.target import Target
from landform.twin.texture import Scans, find_terraces, find_texture
from landform.twin.texture_training import train_texture
from landform.twin.training import DESIGNS, train
from landform.twin.trials import Trial

MAX_INPUTS = 50  # A limit, set above real use.
MAX_POINTS = 20_000  # A limit, set above real use.
LEAST_POINTS = 20  # Tuned.
_OPTIMUM_SAMPLE = 15_000  # Tuned. A twin of runs costs more per point, and has good hints.
_FAR = 3.0  # Tuned. In distances between neighbouring runs.
_WIDE = 0.25  # Tuned. In the same distances. Plateaus this wide explain the errors by themselves.
_HINTS = 3  # Tuned.


class Original(NamedTuple):
    """What a twin of runs stands for. The table has distinct points, whose means still have an
    error of `noise`; `evaluations` counts all the runs behind it. A surrogate of them may be
    `fitted` already."""

    table: Table
    inputs: Inputs
    searched: Searched
    noise: float
    evaluations: int
    notes: tuple[str, ...]
    fitted: Fitted | None = None


def check_inputs(box: Space) -> None:
    if not 1 <= (d := len(box.free)) <= MAX_INPUTS:
        raise InputError(f"a twin needs from 1 to {MAX_INPUTS} inputs that vary: got {d}")


def of_features(
    target: Target, box: Space, n: int, spread: Mapping[str, float], rule: Rule, rng: Seed
) -> Twin:
    """Train a synthetic shape on designs of n points."""
    varying, generator = box.part(box.free), np.random.default_rng(rng)
    draw = partial(trials.fresh, target, varying, n, "lhs", generator)
    training = [draw() for _ in range(DESIGNS)]
    spread = trials.spreads(training[0], spread)
    vector, waves, trace = train(training, spread, rule, generator)
    shape = model.Synthetic(model.unpack(vector, len(varying)), waves)
    offset, gain = _units_of(target, Surface(Inputs(varying), shape), training)
    sign = -1 if target.maximize else 1
    surface = Surface(Inputs(box), shape, sign * offset, sign * gain)
    checks = verification.verify(surface.varying, target, spread, [draw], None)
    report = Verification(checks, dict(target.skipped), _on_fresh("lhs", n), ())
    centre = np.tanh(shape.parameters["centre"])[None]
    best = lowest_point(surface.formula.on_cube, centre, generator)
    return Twin(surface, "y", _optimum(surface, best), report, trace)


def of_runs(
    target: Target, original: Original, spread: Mapping[str, float], rule: Rule, rng: Seed
) -> Twin:
    """The runs' surrogate, with a basin, plateaus and a trained texture where they call for one."""
    table, inputs, found = original.table, original.inputs, original.searched
    generator, free = np.random.default_rng(rng), inputs.box.free
    sign = -1 if target.maximize else 1
    offset = sign * float(np.min(sign * np.r_[table.y, found.y]))
    above = sign * (table.y - offset)
    gain = sign * float(np.median(above[above > 0]))
    sample = Sample(inputs.cube.to_cube(table.x), (table.y - offset) / gain)
    searched = Sample(found.points, (found.y - offset) / gain)
    scans = Scans(found.scan_points, (found.scan_y - offset) / gain)
    smooth = fit_smooth(table, inputs, sample, searched, offset, gain, original.fitted)

    designs = trials.like_runs(
        target, inputs.box.part(free), table.x[:, free], sign * table.y, generator
    )
    spread = trials.spreads(designs.own, spread)
    hints = np.r_[(sample + searched).best_points(_HINTS), smooth.lowest[None]]
    terraces = find_terraces(sample, table.y, scans, smooth.lowest, generator)
    shape = replace(smooth.landscape, terraces=terraces)
    trace = Trace.of(target.named("trained"), [])
    noise, predicted = original.noise / abs(gain), smooth.predicted
    texture = find_texture(sample, smooth, scans, hints[0], noise, generator)
    if texture and not (terraces and terraces.width > _WIDE * sample.spacing):
        shape = replace(shape, texture=texture)
        # The features cannot see a faint texture, and would put the noise of repeats back.
        if not smooth.is_fine and not noise:
            shape, trace = train_texture(shape, texture, designs, sample, spread, rule)
    if shape.texture:
        predicted = shape.texture.added(predicted, shape.texture.waves(sample.points))
    surface = Surface(inputs, shape, offset, gain)

    checks, method = _verified(surface, designs, spread)
    best = lowest_point(surface.formula.on_cube, hints, generator, _OPTIMUM_SAMPLE)
    notes, is_resolved = original.notes, smooth.is_fine and not shape.texture
    gaps = (sample + searched).points - inputs.cube.rounded(best[None])
    if np.linalg.norm(gaps, axis=1).min() > _FAR * sample.spacing:
        notes += ("No run is near the twin's best point, so that is an extrapolation.",)
        is_resolved = False
    correlation = _rank_correlation(predicted, sample.heights)
    agreement = Agreement(correlation, len(sample) / len(free), is_resolved, _parts(shape))
    report = Verification(checks, dict(target.skipped), method, notes, agreement)
    optimum = _optimum(surface, best)
    return Twin(surface, table.objective, optimum, report, trace, original.evaluations)


def _verified(
    surface: Surface, designs: trials.Designs, spread: Mapping[str, float]
) -> tuple[dict[str, Check], str]:
    """On fresh designs, or on the runs' own where fresh ones are unlike it."""
    own, n = designs.own, len(designs.own.x)
    if designs.method:
        checks = verification.verify(surface.varying, own.target, spread, [designs.fresh], None)
        return checks, _on_fresh(designs.method, n)
    # A statistic varies between halves of a sample as much as between samples.
    draws: list[Callable[[], Trial]] = [partial(designs.subsample, 0.5), designs.fresh]
    return verification.verify(surface.varying, own.target, spread, draws, own), (
        f"Measured on the runs' own {n:,} points, which the twin was also fitted to, because they "
        f"are not evenly spread. The noise is that of {verification.DESIGNS} random halves."
    )


def _on_fresh(kind: str, n: int) -> str:
    designs = "Sobol designs" if kind == "sobol" else "Latin hypercubes"
    return f"Measured on {verification.DESIGNS} fresh {designs} of {n:,} points."


def _rank_correlation(one: Floats, other: Floats) -> float:
    from scipy.stats import spearmanr

    return float(spearmanr(one, other).statistic) if np.ptp(one) else 0.0


def _parts(shape: Landscape) -> tuple[str, ...]:
    form = "polynomial" if shape.trend.form.kind == "polynomial" else "Gaussian process"
    others = {"basin": shape.basin, "texture": shape.texture, "plateaus": shape.terraces}
    return form, *(name for name, part in others.items() if part)


def _optimum(surface: Surface, point: Floats) -> Optimum:
    x = surface.inputs.from_cube(point[None])
    return Optimum(x[0], float(surface(x)[0]))


def _units_of(target: Target, bare: Surface, training: list[Trial]) -> tuple[float, float]:
    """Values of about 0 to 1, unless unscaled features give away the original's units."""
    heights = np.array([bare(trial.x) for trial in training])
    gain = float(1 / (np.ptp(heights) or 1.0))
    offset = -gain * float(heights.min())
    if target.scale != "none":
        return offset, gain

    def both(name: str) -> tuple[float, float]:
        each = [
            t.measure(offset + gain * y, [name]) for t, y in zip(training, heights, strict=True)
        ]
        return target.values[name], float(np.median(each))

    sizes = "ela_meta.lin_simple.coef.max", "fitness_distance.fitness_std"
    for wanted, found in map(both, [name for name in sizes if name in target.values]):
        if wanted > 0 and found > 0:
            offset, gain = offset * wanted / found, gain * wanted / found
            break
    levels = "fitness_distance.fitness_mean", "ela_meta.lin_simple.intercept"
    for wanted, found in map(both, [name for name in levels if name in target.values]):
        if np.isfinite(found):
            return offset + wanted - found, gain
    return offset, gain
