"""What the values of the objective show by themselves."""

from landform.analysis.baselines import Evidence
from landform.analysis.findings.finding import Finding
from landform.analysis.repeats import Noise
from landform.arrays import Floats
from landform.result import percent
from landform.surrogate.output_warp import moment


def extremes(evidence: Evidence, objective: str, y: Floats, maximize: bool) -> Finding | None:
    """`y` is the objective as the user gave it."""
    if count := int(evidence.placeholders.sum()):
        text = (
            f"{objective} is {y[evidence.placeholders][0]:g} at {count:,} of the points, far from "
            "every other value, and that dominates the inputs' shares. If it marks a failed run, "
            "empty those cells and use --missing drop or --missing worst."
        )
        return Finding("Extremes", "A value that may mean failure", text, {"points": count})
    skew = moment(y, 3)
    if "ela_distr.skewness" not in evidence.features or abs(skew) < 3:
        return None
    text = (
        f"A few points are far {'better' if (skew > 0) == maximize else 'worse'} than the rest "
        f"(skewness {skew:.1f}; symmetric values give 0). They dominate the inputs' shares."
    )
    if evidence.scale:
        text += f" The shape is therefore judged by the {evidence.scale} of {objective}."
    return Finding("Extremes", "A few extreme values", text, {"skewness": skew})


def repeatability(noise: Noise, objective: str) -> Finding:
    numbers = {"noise sd": noise.sd, "noise share": noise.share}
    if noise.sd == 0:
        return Finding(
            "Noise", "Repeats agree", f"All repeated runs gave the same {objective}.", numbers
        )
    text = (
        f"Runs at the same point differ with a standard deviation of {noise.sd:.3g}. That noise is "
        f"{percent(min(noise.share, 1))} of the variance of {objective} over all runs."
    )
    if noise.runs - noise.points < 5:
        return Finding(
            "Noise", "Repeats differ", f"{text} So few repeats give only a rough figure.", numbers
        )
    verdict = (
        "Noisy" if noise.share >= 0.2 else "Some noise" if noise.share >= 0.02 else "Little noise"
    )
    return Finding("Noise", verdict, text, numbers)
