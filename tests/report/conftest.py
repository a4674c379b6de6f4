"""A result of each kind that has a page, with all that strains one: long names that differ in their
middle, many inputs, 15 long options, and ranges that are narrow beside their size."""

import numpy as np
import pytest
from scipy.stats import norm

import landform as lf

NAMES = [
    f"front_suspension_wishbone_lower_arm_{n}_bushing_radial_stiffness_N_per_mm" for n in range(30)
]
ALLOYS = [f"Stainless steel {grade}, annealed and cold drawn" for grade in range(301, 316)]
STRESS = "peak_von_mises_stress_at_the_root_of_the_weld_under_fatigue_load_Pa"
LOW = 2.4e9


def bracket(x):
    first, second, last = (np.array([x[0], x[1], x[-2]], float) - LOW) / 1000
    return {STRESS: 101_325 + 4 * first + 3 * second + 12 * last + 0.3 * ALLOYS.index(x[-1])}


def space(count):
    return dict.fromkeys(NAMES[:count], (LOW, LOW + 1000)) | {"alloy": lf.Choice(ALLOYS)}


@pytest.fixture(scope="package")
def results(tmp_path_factory):
    box, laws = lf.BlackBox(bracket), dict.fromkeys(NAMES[:8], norm(LOW, 1))
    folder = tmp_path_factory.mktemp("study")
    (folder / "model.py").write_text("def f(x): return x[0] + x[1] ** 2")
    (folder / "bracket.toml").write_text(
        f"[inputs]\n{NAMES[0]} = [0, 1]\n{NAMES[1]} = [0, 1]\n[blackbox]\npython = 'model:f'\n"
        f"[outputs.{STRESS}]\nmaximize = true\nfails_above = 1.5"
    )
    return {
        "analysis": lf.analyze(box.sample(space(30), 140)),
        "boundary": lf.map_boundary(bracket, space(7), budget=30, threshold=101_339, above=True),
        "optimization": lf.optimize(bracket, space(12), budget=20, rng=7),
        "reliability": lf.failure_probability(lambda x: 3 + LOW - x[0], laws, budget=20),
        "twin": lf.synthesize(box.sample(space(3), 60), select="ela_meta"),
        "study": lf.study(folder / "bracket.toml", budget=24, twin=False),
    }


@pytest.fixture(scope="package")
def pages(results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    return {name: lf.write_report(each, folder / f"{name}.html") for name, each in results.items()}
