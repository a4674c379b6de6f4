"""What the page of a study shows: its answers, then the sections of its parts."""

from dataclasses import replace
from typing import Any

from landform.analysis.study import Study
from landform.origin import command_text
from landform.report import (
    analysis_page,
    boundary_page,
    optimization_page,
    reliability_page,
    twin_page,
)
from landform.report.header import direction
from landform.report.study import answers, further, sharpening, spending


def context(found: Study) -> dict[str, Any]:
    analysis, optimum = found.analysis, found.optimum
    subject = analysis_page.subject(analysis)
    if optimum:
        subject = subject._replace(objective=direction(optimum.objective, optimum.maximize))
    if not found.rankings:  # The map ranks the inputs of a verdict.
        analysis = replace(analysis, sensitivity=None)
    return {
        "subject": subject,
        "study": found,
        "spending": spending(found),
        "answers": answers(found),
        "sharpening": sharpening(found),
        "command_text": command_text,
        "further": further(found),
        "parts": {
            "reliability": found.reliability and reliability_page.context(found.reliability),
            "boundary": found.combined and boundary_page.context(found.combined),
            "design": optimum and optimization_page.context(optimum),
            "landscape": analysis_page.context(analysis, with_runs=False),
            "twin": found.twin and twin_page.context(found.twin),
        },
    }
