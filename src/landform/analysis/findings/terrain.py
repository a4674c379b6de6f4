"""Ruggedness, funnels and plateaus, from how points compare with their neighbours."""

import math

from landform.analysis.baselines import Evidence
from landform.analysis.findings.finding import UNKNOWN, Finding, cited, too_few
from landform.analysis.findings.shape import STRONG_TREND, trusted_fit
from landform.result import percent

_FEWEST_POINTS = 30  # Tuned.
_GOOD_FIT = 0.9  # Tuned. The R² from which a model is trusted to show the overall shape.


def ruggedness(evidence: Evidence, objective: str) -> Finding | None:
    if "ic.m0" not in evidence.features:
        return None
    if evidence.n < _FEWEST_POINTS:
        return too_few("Ruggedness", evidence, _FEWEST_POINTS)
    if evidence.turns is None:
        return Finding(
            "Ruggedness", UNKNOWN, f"Not measured: {evidence.features.reasons['ic.m0']}.", {}
        )
    m0, (smooth, shuffled) = evidence.features["ic.m0"], evidence.turns
    floor, ceiling = float(smooth.max()), float(shuffled.mean())
    sampling_error = 1 / math.sqrt(evidence.n)  # Two standard errors of a share near one half.
    best_fit = max(
        (fit.adj_r2 for m in evidence.fits if (fit := trusted_fit(evidence, m))), default=0.0
    )
    text = (
        f"On a walk from each point to a near one, {objective} turns between rising and falling at "
        f"{percent(m0)} of the steps. On the same walk, smooth functions turn at up to "
        f"about {percent(floor)} and pure noise at {percent(ceiling)}. "
    )
    model = evidence.model
    smooth_fit = model.quality if model and model.is_smooth else 0.0
    not_smooth, not_noise = m0 > floor + sampling_error / 2, m0 < ceiling - sampling_error
    if best_fit >= 0.99:
        rippled = not_smooth and best_fit < 1 - 1e-15
        verdict = "Small ripples or noise" if rippled else "Smooth at this spacing"
        text += (
            f"A quadratic explains {percent(best_fit)} of the variation, so the rest is small "
            f"beside the whole range of {objective}."
        )
    elif not_smooth and best_fit < 0.8 and smooth_fit >= _GOOD_FIT:
        verdict = "Broad waves"
        text += (
            f"Yet a smooth model predicts {percent(smooth_fit)} of the variation in runs "
            "that it has not seen, so the turns come from a few broad waves, and little is noise."
        )
    elif not_smooth and m0 > (floor + ceiling) / 2 and best_fit < 0.8:
        verdict = "Rugged or noisy"
        text += "Expect a search that follows local slopes to get stuck or be misled."
    elif not_smooth:
        verdict = "Somewhat rugged"
        text += "There are bumps, bends or noise on top of a larger shape."
    elif evidence.crowded:
        verdict = UNKNOWN
        text += "Most of the points crowd into one place, and say little about the rest."
    elif not_noise and (best_fit >= 0.8 or ceiling - floor > 0.1):
        verdict = "Smooth at this spacing"
        text += "Ripples that are small beside the change from point to point would not show."
    else:
        verdict = UNKNOWN
        text += "With points this far apart, that could be either."
    return Finding("Ruggedness", verdict, text, cited(evidence, "ic.m0", "ic.h_max"))


def funnels(evidence: Evidence, _: str) -> Finding | None:
    name = "disp.ratio_mean_10"
    if evidence.gathering is None or evidence.links is None:
        return None
    if evidence.n < 2 * _FEWEST_POINTS:
        return too_few("Funnels", evidence, 2 * _FEWEST_POINTS)
    (ratio, share), areas = evidence.gathering, evidence.areas
    numbers = cited(evidence, name, "nbc.nn_nb.sd_ratio", "fitness_distance.fd_correlation")
    if math.isnan(ratio):
        return Finding("Funnels", UNKNOWN, "The sample is too large to compare all pairs.", numbers)
    if not math.isclose(ratio, numbers.get(name, ratio)):
        del numbers[name]  # Ties made it a figure for other points.
    times = f"{ratio:.2f}" if ratio >= 0.01 else "under 0.01"
    text = f"The best {percent(share)} lie {times} times as far apart as points in general. "
    # Three standard errors of that ratio for rows picked at random from an even design.
    gathered = ratio < 1 - 3 * 0.5 / math.sqrt(share * evidence.n * evidence.d)
    if evidence.crowded:
        verdict = UNKNOWN
        text += "But the runs crowd around them, which reflects the search and not the function."
    elif areas is None:
        verdict = UNKNOWN
        text += "The points lie in separate clusters, so one funnel would look like several."
    elif areas.number > 1:
        verdict = "Several good areas"
        text += (
            f"The best {percent(areas.share)} form {areas.number} separate areas with worse points "
            "between them, so start a search in each."
        )
    elif evidence.model and (modelled := evidence.model.areas) and modelled.number > 1:
        verdict = "Several good areas"
        text += (
            f"The best model of the runs has ridges that split the best {percent(modelled.share)} "
            f"into {modelled.number} areas, so start a search in each."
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
    elif _model_has_one_area(evidence):
        verdict = "One main good area"
        text += (
            "They are spread out, as on a slope or along a valley, but a model that fits the runs "
            "well has no ridge between them."
        )
    elif (plane := trusted_fit(evidence, "lin_simple")) and plane.adj_r2 >= STRONG_TREND:
        verdict = UNKNOWN
        text += "The trend is strong, and the best points of a slope need not lie close together."
    else:
        verdict = "No single funnel seen"
        text += "They are not clearly grouped, which suggests many funnels, a long valley or noise."
    return Finding("Funnels", verdict, text, numbers)


def _model_has_one_area(evidence: Evidence) -> bool:
    model = evidence.model
    if model is None or model.areas is None:
        return False
    return model.is_smooth and model.quality >= _GOOD_FIT and model.areas.number == 1


def plateaus(evidence: Evidence, objective: str) -> Finding | None:
    flat, chance = evidence.flat_share, evidence.tied_share
    if flat is None:
        return None
    if evidence.n < _FEWEST_POINTS:
        return too_few("Plateaus", evidence, _FEWEST_POINTS)
    text = f"{percent(flat).capitalize()} of nearest neighbours have exactly the same {objective}"
    sampling_error = 3 * math.sqrt(2 * chance * (1 - chance) / evidence.n)
    if flat - chance > max(0.05 * (1 - chance), sampling_error) or chance > 0.5:
        verdict = "Flat areas"
        text += (
            f", against {percent(chance)} of any two points. Small changes there do nothing: a "
            "plateau, an input without effect, or coarse rounding."
        )
    elif _has_common_value(evidence):
        verdict = "Flat areas"
        text += (
            f", but one value occurs at {percent(evidence.commonest[0] / evidence.n)} of the "
            "points: a floor, a ceiling or a plateau."
        )
    elif flat >= 0.05:
        verdict = "No clear plateaus"
        text += f", too close to the {percent(chance)} of any two points to mean much."
    else:
        verdict, text = "No plateaus seen", f"{text}."
    return Finding("Plateaus", verdict, text, {"equal neighbours": flat})


def _has_common_value(evidence: Evidence) -> bool:
    """Rounding makes ties anywhere, so one lone tie counts if it is at a floor or a ceiling."""
    most, second = evidence.commonest
    is_lone_end = second == 1 and evidence.ties_at_end > 1
    return most >= 0.02 * evidence.n and (is_lone_end or most >= max(5, 4 * second))
