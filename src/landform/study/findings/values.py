"""What the values of the objective show by themselves."""

from landform.study.evidence import Evidence
from landform.study.findings.finding import Finding, cited, percent
from landform.study.repeats import Noise


def extremes(evidence: Evidence, objective: str) -> Finding | None:
    numbers = cited(evidence, "ela_distr.skewness")
    skewness = numbers.get("ela_distr.skewness", 0.0)
    if abs(skewness) < 3:
        return None
    text = (
        f"A few points are far {'worse' if skewness > 0 else 'better'} than the rest (skewness "
        f"{skewness:.1f}; symmetric values give 0). They dominate the shares explained above. If "
        f"they are real, try analysing the logarithm of {objective} too."
    )
    return Finding("Extremes", "A few extreme values", text, numbers)


def repeatability(noise: Noise, objective: str) -> Finding:
    numbers = {"noise sd": noise.sd, "noise share": noise.share}
    if noise.sd == 0:
        return Finding(
            "Noise", "Repeats agree", f"All repeated runs gave the same {objective}.", numbers
        )
    text = (
        f"Runs at the same point differ with a standard deviation of {noise.sd:.3g}, which is "
        f"{percent(min(noise.share, 1))} of the variation in {objective} over all runs."
    )
    if noise.runs - noise.points < 5:
        return Finding(
            "Noise", "Repeats differ", f"{text} So few repeats give only a rough figure.", numbers
        )
    verdict = (
        "Noisy" if noise.share >= 0.2 else "Some noise" if noise.share >= 0.02 else "Little noise"
    )
    return Finding("Noise", verdict, text, numbers)
