"""Share a budget among the groups that run the function, and run them one after another."""

from typing import NamedTuple

from landform.arrays import Floats
from landform.ela.evaluate import evaluate
from landform.ela.probing.probe import Prober, RunTarget
from landform.ela.request import Request, costs
from landform.ela.sample import Call, Sample


class Ran(NamedTuple):
    values: dict[str, float]
    reasons: dict[str, str]
    notes: list[str]
    evaluations: dict[str, int]


def run_groups(
    call: Call, y: Floats, requests: tuple[Request, ...], target: RunTarget, budget: int | None
) -> Ran:
    """The cheapest group goes first, and each gets at most an even share of what is left of the
    budget."""
    sample, most = Sample(call, y, 1), costs(requests, call.frame.n, call.frame.d)
    left = sum(most.values()) if budget is None else budget
    ran, results = Ran({}, {}, [], dict.fromkeys(most, 0)), {}
    for place, request in enumerate(sorted(requests, key=lambda each: most[each.group.name])):
        name = request.group.name
        probe = Prober(target, sample, name, min(most[name], left // (len(requests) - place)))
        with probe.sessions:
            results[name] = evaluate(call._replace(probe=probe), y, True, (request,), 1)
        left, ran.evaluations[name] = left - probe.used, probe.used
        ran.notes.extend(probe.notes)
        if probe.failed:
            ran.notes.append(
                f"{probe.failed:,} of the {probe.used:,} runs for {name} failed and were left out."
            )
    for name in most:
        ran.values.update(results[name][0])
        ran.reasons.update(results[name][1])
    return ran
