"""How often pure noise gets a trend, curvature or interaction, each of which is tested at 1%."""

import argparse

import numpy as np
import pandas as pd

import landform as lf

NOISES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "lognormal": lambda rng, n: rng.lognormal(0, 1.5, n),
    "Cauchy": lambda rng, n: rng.standard_cauchy(n),
    "one in five": lambda rng, n: np.r_[0, 1, rng.random(n - 2) < 0.2],
}
TOPICS = ("Trend", "Curvature", "Interaction")


def claims(noise, has_choices, seed):
    rng = np.random.default_rng(seed)
    n = rng.choice([60, 120, 300])
    table = pd.DataFrame(rng.random((n, 3)), columns=["a", "b", "c"])
    if has_choices:
        table["kind"] = rng.choice(list("pqrstu"), n)
    analysis = lf.analyze(
        table.assign(y=noise(rng, n)),
        inputs=list(table),
        objective="y",
        categorical=list(table)[3:],
        select="ela_meta",
    )
    verdicts = {finding.topic: finding.verdict for finding in analysis.findings}
    return [not verdicts[topic].startswith(("No ", "Cannot")) for topic in TOPICS]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=2000)
    count = parser.parse_args().tables
    print("| Noise | Choices |", " | ".join(TOPICS), "|\n|---|---|---|---|---|")
    for at, (name, noise) in enumerate(NOISES.items()):
        for has_choices in (False, True):
            rates = np.mean([claims(noise, has_choices, [at, k]) for k in range(count)], axis=0)
            print(
                f"| {name} | {has_choices} |",
                " | ".join(f"{r:.1%}" for r in rates),
                "|",
                flush=True,
            )
