"""What the features indicate, in plain words, and no more than the sample supports."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from scipy.special import fdtrc

from landform.ela.polynomials import terms_of
from landform.study.evidence import Evidence, Fit
from landform.study.repeats import Noise

UNKNOWN = "Cannot tell"
_CHANCE = 0.01
"""A gain in fit counts only if noise would give it less often than this."""
_SPARE_POINTS = 5
"""A fit says nothing until it has this many more points than terms."""
_FEWEST_POINTS = 30
"""For statements about neighbours."""


@dataclass(frozen=True)
class Finding:
    """A short `verdict` on a `topic`, its `explanation`, and the `numbers` behind it by name."""

    topic: str
    verdict: str
    explanation: str
    numbers: Mapping[str, float]


def interpret(evidence: Evidence, noise: Noise | None, objective: str) -> tuple[Finding, ...]:
    """One finding for each topic whose features were selected."""
    if evidence.tied_share == 1:
        text = (
            f"{objective} has the same value at all {evidence.n:,} points, so it has no shape here."
        )
        found: list[Finding | None] = [Finding("Plateaus", "Completely flat", text, {})]
    else:
        topics = (_trend, _curvature, _interaction, _ruggedness, _funnels, _plateaus, _extremes)
        found = [topic(evidence, objective) for topic in topics]
    return tuple(finding for finding in [*found, noise and _noise(noise, objective)] if finding)


def _percent(share: float) -> str:
    """Never "100%" or "0%" for a share that is only close to it."""
    if 0.995 <= share < 1 - 1e-9:
        return "over 99%"
    return "under 1%" if 1e-9 < share <= 0.005 else f"{max(share, 0):.0%}"


def _numbers(evidence: Evidence, *names: str) -> dict[str, float]:
    values = {name: evidence.features.get(name, math.nan) for name in names}
    return {name: value for name, value in values.items() if math.isfinite(value)}


def _r2(*models: str) -> list[str]:
    return [f"ela_meta.{model}.adj_r2" for model in models]


def _fit(evidence: Evidence, model: str) -> Fit | None:
    fit = evidence.fits.get(model)
    return fit if fit and evidence.n >= fit.rank + _SPARE_POINTS else None


def _too_few(topic: str, evidence: Evidence, needed: int) -> Finding:
    text = f"This needs at least {needed:,} distinct points, and there are {evidence.n:,}."
    return Finding(topic, UNKNOWN, text, {})


def _no_fit(topic: str, evidence: Evidence, model: str) -> Finding:
    needed = terms_of([model], evidence.d).size + _SPARE_POINTS
    if evidence.n < needed:
        return _too_few(topic, evidence, needed)
    reason = evidence.features.reasons[_r2(model)[0]]
    return Finding(topic, UNKNOWN, f"The model was not fitted: {reason}.", {})


def _is_real_gain(small: Fit, large: Fit, n: int) -> bool:
    """The F-test of nested least-squares models."""
    if large.adj_r2 - small.adj_r2 < 1e-9:
        return False
    before, after = ((1 - fit.adj_r2) * (n - fit.rank) for fit in (small, large))
    added, spare = large.rank - small.rank, n - large.rank
    return bool(
        fdtrc(added, spare, (before - after) / added / max(after / spare, 1e-300)) < _CHANCE
    )


def _trend(evidence: Evidence, objective: str) -> Finding | None:
    if _r2("lin_simple")[0] not in evidence.features:
        return None
    plane = _fit(evidence, "lin_simple")
    if not plane:
        return _no_fit("Trend", evidence, "lin_simple")
    share = plane.adj_r2
    text = f"Straight-line effects of the inputs explain {_percent(share)} of the variation in {objective}"
    if not _is_real_gain(Fit(0.0, 1), plane, evidence.n):
        verdict, text = (
            "No clear trend",
            f"{text}, which chance could give with {evidence.n:,} points.",
        )
    elif share >= 0.7:
        verdict, text = (
            "Strong trend",
            f"{text}. Moving in one steady direction gets you most of the way.",
        )
    elif share >= 0.3:
        verdict, text = (
            "Moderate trend",
            f"{text}. There is a useful direction, but much else goes on.",
        )
    else:
        verdict, text = "Weak trend", f"{text}. One steady direction is a poor guide."
    return Finding("Trend", verdict, text, _numbers(evidence, *_r2("lin_simple")))


def _added_terms(
    evidence: Evidence, topic: str, models: tuple[str, str], step: str, meaning: str, blind: str
) -> Finding | None:
    """What a larger model adds to a smaller one."""
    if not all(name in evidence.features for name in _r2(*models)):
        return None
    small, large = (_fit(evidence, model) for model in models)
    if not small or not large:
        return _no_fit(topic, evidence, models[1])
    if large.rank == small.rank:
        return Finding(topic, UNKNOWN, blind, {})
    gain = large.adj_r2 - small.adj_r2
    text = f"{step} takes the share explained from {_percent(small.adj_r2)} to {_percent(large.adj_r2)}"
    if _is_real_gain(small, large, evidence.n):
        size = "Strong" if gain >= 0.2 else "Some" if gain >= 0.03 else "Slight"
        verdict = f"{size} {topic.lower()}"
        text += f". {meaning}" if gain >= 0.03 else ", a real but small gain."
    elif large.adj_r2 >= 0.9 and gain < 0.03:
        verdict, text = f"No {topic.lower()} seen", f"{text}: no real gain, and little is left."
    else:
        verdict = f"No clear {topic.lower()}"
        text += f", which chance could give. The unexplained part may still hide {topic.lower()}."
    return Finding(topic, verdict, text, _numbers(evidence, *_r2(*models)))


def _curvature(evidence: Evidence, objective: str) -> Finding | None:
    return _added_terms(
        evidence,
        "Curvature",
        ("lin_simple", "quad_simple"),
        step="Letting each input's effect bend",
        meaning=f"Equal steps in an input do not change {objective} by equal amounts.",
        blind="An input must be tried at three levels or more to show a bend.",
    )


def _interaction(evidence: Evidence, objective: str) -> Finding | None:
    if evidence.d == 1:
        return None
    return _added_terms(
        evidence,
        "Interaction",
        ("quad_simple", "quad_w_interact"),
        step="Letting pairs of inputs act together",
        meaning=f"What one input does to {objective} depends on another, so tune them together.",
        blind="These points do not vary the inputs freely enough to tell joint effects from single ones.",
    )


def _ruggedness(evidence: Evidence, objective: str) -> Finding | None:
    if "ic.m0" not in evidence.features:
        return None
    if evidence.n < _FEWEST_POINTS:
        return _too_few("Ruggedness", evidence, _FEWEST_POINTS)
    if evidence.turns is None:
        return Finding(
            "Ruggedness", UNKNOWN, f"Not measured: {evidence.features.reasons['ic.m0']}.", {}
        )
    m0, (smooth, shuffled) = evidence.features["ic.m0"], evidence.turns
    floor, ceiling = float(smooth.max()), float(shuffled.mean())
    doubt = 1 / math.sqrt(evidence.n)  # Two standard errors of a share near one half.
    best_fit = max((fit.adj_r2 for m in evidence.fits if (fit := _fit(evidence, m))), default=0.0)
    text = (
        f"On a walk from each point to a near one, {objective} turns between rising and falling at "
        f"{_percent(m0)} of the steps. On the same walk, smooth functions turn at up to {_percent(floor)} "
        f"and pure noise at {_percent(ceiling)}. "
    )
    not_smooth, not_noise = m0 > floor + doubt / 2, m0 < ceiling - doubt
    if best_fit >= 0.99:
        verdict = "Smooth at this spacing"
        text += (
            f"A quadratic explains {_percent(best_fit)} of the variation, so any ripples are small."
        )
    elif not_smooth and m0 > (floor + ceiling) / 2 and best_fit < 0.8:
        verdict = "Rugged or noisy"
        text += "Expect a search that follows local slopes to get stuck or be misled."
    elif not_smooth:
        verdict = "Somewhat rugged"
        text += "There are bumps, bends or noise on top of a larger shape."
    elif not_noise and (best_fit >= 0.8 or ceiling - floor > 0.1):
        verdict = "Smooth at this spacing"
        text += "Ripples that are small beside the change from point to point would not show."
    else:
        verdict = UNKNOWN
        text += "With points this far apart, that could be either."
    return Finding("Ruggedness", verdict, text, _numbers(evidence, "ic.m0", "ic.h_max"))


def _funnels(evidence: Evidence, _: str) -> Finding | None:
    name = "disp.ratio_mean_10"
    if name not in evidence.features or evidence.links is None:
        return None
    if evidence.n < 2 * _FEWEST_POINTS:
        return _too_few("Funnels", evidence, 2 * _FEWEST_POINTS)
    ratio, areas = evidence.features[name], evidence.areas
    numbers = _numbers(evidence, name, "nbc.nn_nb.sd_ratio", "fitness_distance.fd_correlation")
    if math.isnan(ratio):
        return Finding(
            "Funnels", UNKNOWN, f"Not measured: {evidence.features.reasons[name]}.", numbers
        )
    text = f"The best 10% of the points are {ratio:.2f} times as far apart as points in general. "
    # Three standard errors of that ratio for rows picked at random from an even design.
    gathered = ratio < 1 - 3 * 0.5 / math.sqrt(0.1 * evidence.n * evidence.d)
    if areas is None:
        verdict = UNKNOWN
        text += "The points lie in separate clusters, so one funnel would look like several."
    elif areas.count > 1:
        verdict = "Several good areas"
        text += (
            f"The best {100 * areas.level:g}% form {areas.count} separate areas with worse points "
            "between them, so start a search in each."
        )
    elif gathered and not areas.resolved:
        verdict = "Good points gather"
        text += (
            "So there is a region to aim for, but too few points to tell one funnel from several."
        )
    elif gathered:
        verdict = "One main good area"
        text += (
            "They show no split into separate areas, which fits one main funnel (a basin that "
            "leads down to the best values). A narrow one could still lie between the points."
        )
    else:
        verdict = "No single funnel seen"
        text += "They do not clearly gather. Many funnels, a long valley, a plateau or noise all do that."
    return Finding("Funnels", verdict, text, numbers)


def _plateaus(evidence: Evidence, objective: str) -> Finding | None:
    flat, chance = evidence.flat_share, evidence.tied_share
    if flat is None:
        return None
    if evidence.n < _FEWEST_POINTS:
        return _too_few("Plateaus", evidence, _FEWEST_POINTS)
    text = f"{_percent(flat).capitalize()} of the points have exactly the same {objective} as their nearest neighbour"
    beyond_chance = flat - chance > max(
        0.05 * (1 - chance), 3 * math.sqrt(2 * chance * (1 - chance) / evidence.n)
    )
    if beyond_chance or chance > 0.5:
        verdict = "Flat areas"
        text += (
            f", against {_percent(chance)} of any two points. Small changes there do nothing: a "
            "plateau, an input without effect, or coarse rounding."
        )
    elif flat >= 0.05:
        verdict, text = (
            "No clear plateaus",
            f"{text}, and {_percent(chance)} of any two points tie.",
        )
    else:
        verdict, text = "No plateaus seen", f"{text}."
    return Finding("Plateaus", verdict, text, {"equal to nearest neighbour": flat})


def _extremes(evidence: Evidence, objective: str) -> Finding | None:
    numbers = _numbers(evidence, "ela_distr.skewness")
    skewness = numbers.get("ela_distr.skewness", 0.0)
    if abs(skewness) < 3:
        return None
    text = (
        f"A few points are far {'worse' if skewness > 0 else 'better'} than the rest (skewness "
        f"{skewness:.1f}; symmetric values give 0). They dominate the shares explained above. If "
        f"they are real, try analysing the logarithm of {objective} too."
    )
    return Finding("Extremes", "A few extreme values", text, numbers)


def _noise(noise: Noise, objective: str) -> Finding:
    numbers = {"noise sd": noise.sd, "noise share": noise.share}
    if noise.sd == 0:
        return Finding(
            "Noise", "Repeats agree", f"All repeated runs gave the same {objective}.", numbers
        )
    text = (
        f"Runs at the same point differ with a standard deviation of {noise.sd:.3g}, which is "
        f"{_percent(min(noise.share, 1))} of the variation in {objective} over all runs."
    )
    if noise.runs - noise.points < _SPARE_POINTS:
        return Finding(
            "Noise", "Repeats differ", f"{text} So few repeats give only a rough figure.", numbers
        )
    verdict = (
        "Noisy" if noise.share >= 0.2 else "Some noise" if noise.share >= 0.02 else "Little noise"
    )
    return Finding("Noise", verdict, text, numbers)
