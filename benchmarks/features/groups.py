"""The cell groups and the groups that run the function, against pflacco.

The time inside the objective is left out. The first argument names the Python that has pflacco,
and any others the groups to time.
"""

import json
import subprocess
import sys

import numpy as np

import landform as lf
from benchmarks.features.groups_worker import GROUPS, SIZES, clock, settings
from benchmarks.harness import header, ms, rastrigin, row
from dev import environment

PATIENCE = 30
"""Seconds that pflacco is given, besides five to start."""
ON_CELLS = ("cm_angle", "cm_grad", "cm_conv", "limo", "gcm", "bt")
RESPELLED = {"shanon": "shannon", "sensitivy": "sensitivity"}


def ours(group, n, d):
    name = "cells" if group in ON_CELLS else group
    options = {name: settings(d)[name]} if name in settings(d) else None

    def work(x, y, f):
        return lf.features(x, y, group, bounds=(-5, 5), scale="none", options=options, f=f)

    work(*rastrigin(n, d, 99), lambda x: np.cos(2 * x).sum())  # Loads the kernels.
    return clock(work, n, d)


def lost(theirs, own):
    """The features that only pflacco defines."""
    for old, new in RESPELLED.items():
        theirs = [name.replace(old, new) for name in theirs]
    return [
        name for name in theirs if name not in own and "cost" not in name and "addit" not in name
    ]


def against_pflacco(python, groups):
    header(
        "Group", "(n, d)", "pflacco", "landform", "Ratio", "pflacco's runs", "Ours", "Values lost"
    )
    for size in SIZES:
        for group in groups:
            command = [python, "-m", "benchmarks.features.groups_worker", group, *map(str, size)]
            try:
                answer, over = (
                    json.loads(subprocess.check_output(command, timeout=PATIENCE + 5)),
                    "",
                )
            except subprocess.TimeoutExpired:
                answer, over = (PATIENCE, 0, []), "over "
            peer, peer_runs, theirs = answer
            spent, runs, own = ours(group, *size)
            counts = (f"{count:,.0f}" if count else "" for count in (peer_runs, runs))
            ratio = f"{over}{peer / spent:,.0f}×"
            row(
                f"`{group}`",
                size,
                over + ms(peer),
                ms(spent),
                ratio,
                *counts,
                len(lost(theirs, own)),
            )


def without_a_peer():
    header("Group", "(n, d)", "landform")
    for size in SIZES:
        for group in ("gcm", "bt", "ela_level.*mda*"):
            row(f"`{group}`", size, ms(ours(group, *size)[0]))


if __name__ == "__main__":
    python = sys.argv[1] if sys.argv[1:] else environment("pflacco", "pflacco==1.2.2") / "python"
    against_pflacco(python, sys.argv[2:] or GROUPS)
    if not sys.argv[2:]:
        without_a_peer()
