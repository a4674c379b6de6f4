"""Directions, small spaces and narrow ranges."""

import ioh

import landform as lf


def test_an_ioh_problem_says_which_way_is_better():
    one_max = ioh.get_problem(1, 1, 3, ioh.ProblemClass.PBO)
    found = lf.optimize(one_max, {name: lf.Integer(0, 1) for name in "abc"}, budget=8)
    assert (found.maximize, found.y) == (True, 3)


def test_one_unlucky_crash_does_not_lose_the_best_of_a_few_designs():
    tried = set()

    def f(x):
        if x[0] == 1 and not tried:
            tried.add(1)
            raise RuntimeError("the licence server is busy")
        return float(x[0])

    found = lf.optimize(f, {"n": lf.Integer(1, 5)}, budget=30)
    assert (found.y, found.evaluations) == (1, 6)


def test_a_narrow_range_is_printed_with_enough_digits():
    found = lf.optimize(
        lambda x: 1 + (x[0] - 2400000.7) ** 2, {"hz": (2.4e6, 2.4e6 + 1)}, budget=10
    )
    assert float(found.summary.rpartition("= ")[2].rstrip(".")) == found.x[0]
