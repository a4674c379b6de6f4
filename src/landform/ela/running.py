"""Share a budget among the groups that run the function, and run them one after another."""

from contextlib import ExitStack
from dataclasses import replace

from landform.arrays import Floats
from landform.ela.evaluate import evaluate
from landform.ela.probing.probe import Prober, RunTarget
from landform.ela.request import Request, costs
from landform.ela.result import Features
from landform.ela.sample import Call, Sample


def run_groups(
    found: Features,
    call: Call,
    y: Floats,
    requests: tuple[Request, ...],
    target: RunTarget,
    budget: int | None,
) -> Features:
    """`found` with these groups added. The cheapest goes first, and each gets at most an even
    share of what is left of the budget."""
    sample, most = Sample(call, y, 1), costs(requests, call.frame.n, call.frame.d)
    left = sum(most.values()) if budget is None else budget
    results, used, notes = {}, {}, list(found.notes)
    for place, request in enumerate(sorted(requests, key=lambda each: most[each.group.name])):
        name = request.group.name
        allowed = min(most[name], left // (len(requests) - place))
        with ExitStack() as stack:
            probe = Prober(target, sample, name, allowed, stack)
            results[name] = evaluate(replace(call, probe=probe), y, True, (request,), 1)
        left, used[name] = left - probe.used, probe.used
        notes += probe.notes
        if probe.failed:
            notes.append(
                f"{probe.failed:,} of the {probe.used:,} runs for {name} failed and were left out."
            )
    values, reasons = dict(found), dict(found.reasons)
    for name in most:
        values |= results[name][0]
        reasons |= results[name][1]
    evaluations = {name: used[name] for name in most}
    return replace(
        found, _values=values, _reasons=reasons, notes=tuple(notes), evaluations=evaluations
    )
