"""What the page of a study shows: its lessons, then the pages of its parts."""

from typing import Any

from landform.analysis.study import Study
from landform.report import analysis_page, boundary_page, twin_page
from landform.report.study import lessons, spending


def context(found: Study) -> dict[str, Any]:
    return {
        "subject": analysis_page.subject(found.analysis),
        "study": found,
        "spending": spending(found),
        "lessons": lessons(found),
        "parts": {
            "landscape": analysis_page.context(found.analysis),
            "boundary": found.combined and boundary_page.context(found.combined),
            "twin": found.twin and twin_page.context(found.twin),
        },
    }
