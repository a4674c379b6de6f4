"""The overall shape, from how much each polynomial explains, and what the surrogate adds."""

from scipy.special import fdtrc

from landform.analysis.baselines import Evidence, Fit, Modelled
from landform.analysis.findings.finding import UNKNOWN, Finding, cited, judged, too_few
from landform.ela.numerics.polynomials import terms_of
from landform.result import percent

_CHANCE = 0.01
"""A gain in fit counts only if noise would give it less often than this."""
_SPARE_POINTS = 5
"""A fit says nothing until it has this many more points than terms."""
_SOME = 0.03  # Tuned.
_STRONG = 0.2  # Tuned.
STRONG_TREND = 0.7  # Tuned. The adjusted R² of a plane.


def _r2(*models: str) -> list[str]:
    return [f"ela_meta.{model}.adj_r2" for model in models]


def trusted_fit(evidence: Evidence, model: str) -> Fit | None:
    fit = evidence.fits.get(model)
    return fit if fit and evidence.independent >= fit.rank + _SPARE_POINTS else None


def _no_fit(topic: str, evidence: Evidence, model: str) -> Finding:
    needed = terms_of(evidence.d, model).size + _SPARE_POINTS
    if evidence.n < needed:
        return too_few(topic, evidence, needed)
    if evidence.independent < needed:
        text = (
            f"This needs {needed:,} separate points, but the runs form {evidence.independent:,} "
            "groups that nearly coincide or share most of their inputs."
        )
        return Finding(topic, UNKNOWN, text, {})
    reason = evidence.features.reasons[_r2(model)[0]]
    return Finding(topic, UNKNOWN, f"The model was not fitted: {reason}.", {})


def _is_real_gain(small: Fit, large: Fit, evidence: Evidence) -> bool:
    """The F-test of nested least-squares models, in which a group of points counts once."""
    if large.adj_r2 - small.adj_r2 < 1e-9:
        return False
    before, after = ((1 - fit.adj_r2) * (evidence.n - fit.rank) for fit in (small, large))
    added, spare = large.rank - small.rank, evidence.independent - large.rank
    return bool(
        fdtrc(added, spare, (before - after) / added / max(after / spare, 1e-300)) < _CHANCE
    )


def trend(evidence: Evidence, objective: str) -> Finding | None:
    if _r2("lin_simple")[0] not in evidence.features:
        return None
    plane = trusted_fit(evidence, "lin_simple")
    if not plane:
        return _no_fit("Trend", evidence, "lin_simple")
    share = plane.adj_r2
    if not _is_real_gain(Fit(0.0, 1), plane, evidence):
        verdict = "No clear trend"
        advice = f"Chance could give that with {evidence.independent:,} separate points."
    elif share >= STRONG_TREND:
        verdict, advice = "Strong trend", "One steady direction is a good guide."
    elif share >= 0.3:
        verdict, advice = (
            "Moderate trend",
            "There is a useful direction, but it explains only part.",
        )
    else:
        verdict, advice = "Weak trend", "One steady direction is a poor guide."
    text = (
        f"Straight-line effects of the inputs explain {percent(share)} of the variation in "
        f"{judged(evidence, objective)}. {advice}"
    )
    return Finding("Trend", verdict, text, cited(evidence, *_r2("lin_simple")))


def _added_terms(
    evidence: Evidence, topic: str, models: tuple[str, str], step: str, meaning: str, blind: str
) -> Finding | None:
    """What a larger model adds to a smaller one."""
    if not all(name in evidence.features for name in _r2(*models)):
        return None
    small, large = (trusted_fit(evidence, model) for model in models)
    if not small or not large:
        return _no_fit(topic, evidence, models[1])
    if large.rank == small.rank:
        return Finding(topic, UNKNOWN, blind, {})
    gain = large.adj_r2 - small.adj_r2
    before, after = percent(small.adj_r2), percent(large.adj_r2)
    of_scale = f" on the scale of {evidence.scale}s" if evidence.scale else ""
    text = f"{step} takes the share explained{of_scale} from {before} to {after}"
    if _is_real_gain(small, large, evidence):
        verdict = f"{_size(gain)} {topic.lower()}"
        text += f". {meaning}" if gain >= _SOME else ", a real but small gain."
    elif large.adj_r2 >= 0.9 and gain < _SOME:
        verdict, text = f"No {topic.lower()} seen", f"{text}: no real gain, and little is left."
    else:
        verdict = f"No clear {topic.lower()}"
        text += f", which chance could give. The unexplained part may still hide {topic.lower()}."
    return Finding(topic, verdict, text, cited(evidence, *_r2(*models)))


def _size(share: float) -> str:
    return "Strong" if share >= _STRONG else "Some" if share >= _SOME else "Slight"


def _stands_out(share: float, model: Modelled) -> bool:
    """Whether a part of the model is too large to be a part of its error."""
    return share >= max(_SOME, (1 - model.quality) / 2)


def curvature(evidence: Evidence, objective: str) -> Finding | None:
    meaning = (
        f"Equal steps in an input do not change {judged(evidence, objective)} by equal amounts."
    )
    found = _added_terms(
        evidence,
        "Curvature",
        ("lin_simple", "quad_simple"),
        step="Letting each input's effect bend",
        meaning=meaning,
        blind="An input must be tried at three levels or more to show a bend.",
    )
    model, plane, bent = (
        evidence.model,
        *(trusted_fit(evidence, m) for m in ("lin_simple", "quad_simple")),
    )
    if not (model and plane and bent) or evidence.scale or bent.rank == plane.rank:
        return found
    # A parabola misses waves, steps and peaks.
    alone = model.quality * (1 - (model.joint_share or 0.0))
    if (model.joint_share is None and evidence.d > 1) or not _stands_out(
        alone - max(bent.adj_r2, 0), model
    ):
        return found
    gain = alone - max(plane.adj_r2, 0)
    text = (
        f"Letting each input's effect take any shape takes the share explained from "
        f"{percent(plane.adj_r2)} to {percent(alone)}. {meaning}"
    )
    return Finding("Curvature", f"{_size(gain)} curvature", text, {"share of bends": gain})


def interaction(evidence: Evidence, objective: str) -> Finding | None:
    if evidence.d == 1:
        return None
    model, meaning = evidence.model, f"What one input does to {objective} depends on another"
    if model and model.pair and model.joint_share is not None:
        share = model.joint_share * model.quality
        text = (
            f"In the best model of the runs, {percent(share)} of the variation comes from inputs "
            "that act together"
        )
        if _stands_out(share, model):
            text += f", above all {' and '.join(model.pair)}. {meaning}, so tune them together."
            return Finding(
                "Interaction", f"{_size(share)} interaction", text, {"joint share": share}
            )
    found = _added_terms(
        evidence,
        "Interaction",
        ("quad_simple", "quad_w_interact"),
        step="Letting pairs of inputs act together",
        meaning=f"{meaning}, so tune them together.",
        blind="The inputs do not vary freely enough here to tell joint effects from single ones.",
    )
    is_sure = model and model.joint_share is not None and model.quality >= 1 - 2 * _SOME
    if not found or not is_sure or found.verdict in ("No interaction seen", "Slight interaction"):
        return found
    if found.verdict == UNKNOWN and trusted_fit(evidence, "quad_w_interact"):
        return found  # The design cannot show one.
    return Finding("Interaction", "No interaction seen", f"{text}.", {"joint share": share})
