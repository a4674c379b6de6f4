"""`optimize` beside other optimizers, on held-out problems. It takes about half an hour.

Words on the command line pick parts: continuous, mixed, batches, rough, explanations, outlook and
speed.
"""

import sys
import tempfile
import time
from functools import cache, partial
from itertools import product
from pathlib import Path

import ioh
import numpy as np

import landform as lf
from benchmarks import harness
from benchmarks.optimization import peers
from benchmarks.optimization.problems import DESIGNS, HELD_OUT, optimum

# Settings were tuned on instances 1 to 5 of BBOB, and on the designs in TUNING.
SUITES = (
    ("BBOB", 2, (8, 9, 10)),
    ("BBOB", 4, (8, 9, 10)),
    ("BBOB", 10, (8,)),
    ("MA-BBOB", 5, tuple(range(1, 25))),
)
SEEDS = range(3)
TARGETS = np.linspace(2, -8, 51)  # COCO's, as logarithms.


def problems(suite, d, instances):
    if suite == "MA-BBOB":
        return [ioh.problem.ManyAffine(instance, d) for instance in instances]
    return [ioh.get_problem(k, instance, d) for instance in instances for k in range(1, 25)]


def log_errors(values, problem, budget):
    """After each run, clipped at −8."""
    errors = np.minimum.accumulate(np.array(values) - problem.optimum.y)
    return np.log10(np.pad(errors, (0, budget - len(errors)), "edge").clip(1e-8)).tolist()


@peers.kept
def peer_errors(name, suite, d, instances):
    return [
        log_errors(peers.continuous(name, problem, d, 30 * d, seed), problem, 30 * d)
        for seed, problem in enumerate(problems(suite, d, instances))
    ]


@peers.kept
def peer_costs(sampler, name, seed):
    return peers.mixed(sampler, DESIGNS[name], 100, seed)


@peers.kept
def least_cost(name):
    return optimum(DESIGNS[name])


@cache
def own_errors(suite, d, instances, per_input=20, batch=1):
    errors = []
    for seed, problem in enumerate(problems(suite, d, instances)):
        found = lf.optimize(problem, problem.bounds, budget=per_input * d, batch=batch, rng=seed)
        errors.append(log_errors(found.runs.y[:, 0], problem, per_input * d))
    return np.array(errors)


def continuous():
    harness.header("Problems", "Optimizer", "Runs", "Mean log error", "Median", "Targets reached")
    for suite, d, instances in SUITES:
        rows = [("landform", k, own_errors(suite, d, instances)) for k in (10, 15, 20)]
        for name in peers.CONTINUOUS:
            # It is slow, so it gets one instance, with two inputs.
            if name != "Optuna GP":
                rows.append((name, 30, peer_errors(name, suite, d, instances)))
            elif suite == "BBOB" and d == 2:
                rows.append((name, 30, peer_errors(name, suite, d, instances[:1])))
        for name, k, errors in rows:
            last = np.array(errors)[:, k * d - 1]
            mean = f"{last.mean():.2f} ± {last.std() / len(last) ** 0.5:.2f}"
            reached = f"{(last[:, None] <= TARGETS).mean():.0%}"
            harness.row(
                f"{suite}, d = {d}", name, f"{k} d", mean, f"{np.median(last):.2f}", reached
            )


@cache
def own_design(name, seed, budget=50, batch=1):
    design = DESIGNS[name]
    options = {"limits": design.limits, "batch": batch, "rng": seed}
    return lf.optimize(design.outputs, design.space, budget=budget, **options)


def own_costs(name, seed, budget=50, batch=1):
    return np.nan_to_num(own_design(name, seed, budget, batch).progress, nan=np.inf)


def gap(costs, names, runs):
    """Over the least cost, clipped to between 0.1% and 1,000%, as a geometric mean."""
    gaps = [
        min(costs(name, seed)[:runs]) / least_cost(name) - 1 for name in names for seed in SEEDS
    ]
    return f"{np.exp(np.log(np.clip(gaps, 1e-3, 10)).mean()):.2%}"


def mixed():
    groups = {name: [name] for name in HELD_OUT} | {"All four": HELD_OUT, "truss": ["truss"]}
    harness.header("Optimizer", "Runs", *groups)
    contenders = [("landform", own_costs, (25, 50))] + [
        (f"Optuna {name}", partial(peer_costs, f"{name}Sampler"), (50, 100))
        for name in ("GP", "TPE")
    ]
    for label, costs, budgets in contenders:
        for runs in budgets:
            harness.row(label, runs, *(gap(costs, names, runs) for names in groups.values()))
    print(f"\nThe lightest truss has {least_cost('truss'):.2f} kg. After 50 runs:")
    for label, costs, _ in contenders:
        print(label, *(f"{min(costs('truss', seed)[:50]):.2f}" for seed in SEEDS))


def batches():
    harness.header("Problems", "Runs, one at a time", "Result", "Runs, in eights", "Result")
    single, eights = own_errors(*SUITES[1]), own_errors(*SUITES[1], 30, 8)
    for runs in (48, 80):
        more = runs * 3 // 2
        means = single[:, runs - 1].mean(), eights[:, more - 1].mean()
        harness.row("BBOB, d = 4", runs, f"{means[0]:.2f}", more, f"{means[1]:.2f}")
    for runs in (32, 48):
        more, in_eights = runs * 3 // 2, partial(own_costs, budget=72, batch=8)
        gaps = gap(own_costs, HELD_OUT, runs), gap(in_eights, HELD_OUT, more)
        harness.row("Designs", runs, gaps[0], more, gaps[1])


def rough(seeds=range(100, 110)):
    """A bowl in 4 inputs, whose values range from 1 to about 5."""
    bounds, centre = [(0, 1)] * 4, np.array([0.7, 0.3, 0.6, 0.45])

    def bowl(x):
        return 1 + np.square(x - centre) @ [4, 2, 1, 3] + (x[0] - 0.7) * (x[1] - 0.3)

    harness.header("Trouble, in 60 runs", "Median excess of the design", "Beside it")
    for label, is_crash, least in [
        ("38% of the box crashes, the optimum too", lambda x, _: x[0] > 0.62, 1.0248),
        ("25% of the box crashes, next to the optimum", lambda x, _: x[0] > 0.75, 1),
        ("20% of runs crash at random", lambda _, generator: generator.random() < 0.2, 1),
    ]:
        found = []
        for seed in seeds:
            crashes = partial(lambda g, test, x: test(x, g), np.random.default_rng(seed), is_crash)
            f = partial(lambda crashes, x: np.nan if crashes(x) else bowl(x), crashes)
            found.append(lf.optimize(f, bounds, budget=60, rng=seed))
        crashed = np.mean([len(each.runs.failed) / 60 for each in found])
        excess = np.median([each.y - least for each in found])
        harness.row(label, f"{excess:.1g}", f"{crashed:.0%} of runs crashed")
    for noise in (0.02, 0.2):
        rows = []
        for seed in seeds:
            f = partial(
                lambda g, s, x: bowl(x) + g.normal(0, s), np.random.default_rng(seed), noise
            )
            found = lf.optimize(f, bounds, budget=60, rng=seed)
            luckiest, own = found.runs.x[found.runs.y[:, 0].argmin()], bowl(found.x)
            rows.append(
                [own - 1, bowl(luckiest) - 1, found.y - own, found.runs.y.min() - bowl(luckiest)]
            )
        own, lucky, bias, lucky_bias = np.median(rows, axis=0)
        beside = f"The luckiest run: {lucky:.2g}. Bias of y: {bias:.1g}, against {lucky_bias:.1g}"
        harness.row(f"Noise of {noise}", f"{own:.2g}", beside)


def true_ends(design, found, name):
    """How far an input can really move, by a fine scan."""
    space, at = design.space, list(design.inputs).index(name)
    start, ends = space.rows("x", found.x), []
    for bound in (space.low[at], space.high[at]):
        codes = np.tile(start, (2001, 1))
        codes[:, at] = np.linspace(start[at], bound, len(codes))
        codes[:, space.whole] = codes[:, space.whole].round()
        values = np.array([design.f(*x) for x in space.decode(codes)])
        good = (values[:, 1:] < 1).all(axis=1) & (values[:, 0] <= 1.01 * found.y)
        ends.append(codes[np.append(good & space.allows(codes), False).argmin() - 1, at])
    return np.array(ends), space.high[at] - space.low[at]


def explanations():
    errors = []
    for name, seed in product(HELD_OUT, SEEDS):
        found = own_design(name, seed)
        for label, room in found.tolerances.items():
            ends, length = true_ends(DESIGNS[name], found, label)
            errors += list(np.abs(ends - room[:2]) / length)
    print(
        f"\nOf {len(errors)} ends of tolerances, within 0.1% and 1% of the input's range:", end=" "
    )
    print(*(f"{np.mean(np.array(errors) < share):.0%}" for share in (1e-3, 1e-2)))


def outlook():
    harness.header("`more_runs_help`", "Cases", "Twice the runs gained 0.1%")
    cases = []
    for name in HELD_OUT:
        early, late = own_design(name, 0), own_design(name, 0, 100)
        cases.append((early.more_runs_help, not early.feasible or late.y < 0.999 * early.y))
    for seed, problem in enumerate(problems("BBOB", 4, (11,))):
        early, late = (lf.optimize(problem, problem.bounds, budget=n, rng=seed) for n in (40, 80))
        cases.append((early.more_runs_help, early.y - late.y > 1e-3 * abs(early.y)))
    for said in (True, False):
        gained = [gain for helps, gain in cases if helps == said]
        harness.row(said, len(gained), sum(gained))


def speed():
    """Processor time, less the function's own, on a rotated ellipsoid and on Rastrigin's."""
    harness.header(
        "Inputs", "Limits", "Runs before", "Per run", "Starting from them, and the result"
    )
    for d, count, limited in [
        (10, 300, 0),
        (10, 300, 2),
        (10, 5000, 0),
        (50, 300, 0),
        (50, 5000, 0),
    ]:
        rows = []
        for problem in (ioh.get_problem(10, 8, d), ioh.get_problem(15, 8, d)):
            stamps = []

            def f(x, problem=problem, stamps=stamps):
                stamps.append(time.process_time())
                return {"y": problem(x), "size": x @ x / len(x), "wave": np.sin(x).mean()}

            folder = tempfile.TemporaryDirectory()
            journal = Path(folder.name) / "runs.journal"
            box = lf.BlackBox(f, outputs=["y", "size", "wave"], journal=journal, version="1")
            earlier = 0 if (d, count) == (10, 300) else count
            if earlier:
                box.sample(problem.bounds, earlier)
            limits = {"size": (None, 4), "wave": (0, None)} if limited else None
            start = time.process_time()
            lf.optimize(box, problem.bounds, budget=count + 30 - earlier, limits=limits)
            once = stamps[earlier] - start + time.process_time() - stamps[-1]
            rows.append([(stamps[-1] - stamps[-30]) / 29, once])
        each, once = np.max(rows, axis=0)
        harness.row(d, limited, f"{count:,}", harness.ms(each), f"{once:.1f} s")


if __name__ == "__main__":
    for part in (continuous, mixed, batches, rough, explanations, outlook, speed):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
