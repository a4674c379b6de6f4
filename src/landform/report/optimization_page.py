"""What the page of a best design shows."""

from typing import Any

from landform.optimization import Optimum
from landform.report import optimization_plots
from landform.report.header import Subject, direction, subject_of
from landform.report.optimization import input_rows, overview
from landform.runs.limits import FailureRule


def subject(found: Optimum) -> Subject:
    rules = [FailureRule(each.limit, each.is_upper, each.output) for each in found.limits]
    objective = direction(found.objective, found.maximize)
    return subject_of(found.runs.space, objective, " or ".join(map(str, rules)))


def context(found: Optimum) -> dict[str, Any]:
    return {
        "subject": subject(found),
        "optimum": found,
        "overview": overview(found),
        "inputs": input_rows(found),
        "progress": optimization_plots.main(found),
        "gap": optimization_plots.gap(found),
    }
