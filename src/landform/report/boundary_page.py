"""What the page of a boundary map shows."""

from functools import partial
from typing import Any

from landform.boundary import BoundaryMap
from landform.boundary.wording import share, whole
from landform.report import boundary_plots
from landform.report.boundary import compared, fails_when, overview, settings, title
from landform.report.ellipsoid import ellipsoid_of
from landform.report.header import Subject, subject_of


def subject(found: BoundaryMap) -> Subject:
    return subject_of(found.cube.space, limits=fails_when(found))


def context(found: BoundaryMap) -> dict[str, Any]:
    ellipsoid = ellipsoid_of(found)
    return {
        "subject": subject(found),
        "boundary": found,
        "overview": overview(found),
        "overall": boundary_plots.overall(found),
        "slices": boundary_plots.slices(found, ellipsoid),
        "ellipsoid": ellipsoid,
        "whole": whole(found.cube),
        "share": share,
        "title": title,
        "settings": partial(settings, found),
        "compared": partial(compared, found),
    }
