"""The plots that place a landscape: among known functions, and as basins on a grid."""

import math
from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps

from landform.analysis.atlas import Atlas
from landform.analysis.landscape import Analysis
from landform.arrays import Floats
from landform.ela.cells.markov_chain import CellMap, barrier_tree, cell_map, likeliest
from landform.ela.summaries import UndefinedError
from landform.report.analysis import MATCHES_SHOWN, atlas_summary
from landform.report.drawing import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    Picture,
    axis_label,
    legend,
    log_axis,
    name_levels,
    only_words,
)

_MOST_LETTERS = 26


def of_atlas(atlas: Atlas) -> Picture:
    if not atlas.matches:
        return only_words(atlas_summary(atlas))
    text = f"The distance from each of the 24 BBOB functions. {atlas.matches[0].name} is nearest"
    return Picture(partial(_atlas, atlas), text, (3.4, 5.0))


def _atlas(atlas: Atlas, axes: Any) -> None:
    distances = np.array([match.distance for match in atlas.matches])
    rows = np.arange(len(distances))
    colours = np.where(rows < len(atlas.near[:MATCHES_SHOWN]), ORANGE, GREY)
    axes.axvspan(0, 1, color=BLUE, alpha=0.3, lw=0, label="like its own variants")
    axes.axvspan(1, atlas.limit, color=BLUE, alpha=0.12, lw=0, label="near")
    axes.hlines(rows, 0, distances, colours, lw=1)
    axes.scatter(distances, rows, 24, colours, zorder=3)
    axes.set_yticks(rows, [f"{match.name}  f{match.function}" for match in atlas.matches], size=8)
    axes.set(xlabel="Distance from this problem", xlim=(0, None), ylim=(len(rows) - 0.3, -0.7))
    legend(axes)


def basin_images(analysis: Analysis) -> dict[str, Any] | None:
    """For two inputs: the basins of the cells' best values, and their barrier tree."""
    design = analysis.design
    if design.d != 2 or design.n < 30 or analysis.y.min() == analysis.y.max():
        return None
    sample = design.sample(-analysis.y if analysis.maximize else analysis.y)
    blocks = tuple(map(_blocks_along, sample.frame.columns))
    each = iter(blocks)
    try:
        found = cell_map(
            sample, tuple(next(each) if varies else 1 for varies in sample.call.varying), "min"
        )
    except UndefinedError:
        return None
    # Plateaus are lettered and coloured from the best one down.
    lows = found.values[found.attractors[np.unique(found.plateau_of, return_index=True)[1]]]
    ranks = np.argsort(np.argsort(lows, kind="stable")).tolist()
    letters = [chr(ord("A") + rank) if rank < _MOST_LETTERS else "" for rank in ranks]
    colours = colormaps["tab10"](np.minimum(ranks, 7))
    return {
        "blocks": blocks,
        "count": len(lows),
        "cells": Picture(
            partial(_cells, analysis, found, letters, colours),
            "Basins on a grid of cells",
            (5.0, 4.4),
        ),
        "tree": Picture(partial(_tree, analysis, found, letters, colours), "Barrier tree"),
    }


def _blocks_along(unit: Floats) -> int:
    """About five points a cell, but no empty strip between an input's levels to act as a wall."""
    blocks = min(max(round(math.sqrt(len(unit) / 5)), 3), 14)
    while (
        np.diff(np.unique((unit * blocks + 1e-9).astype(int).clip(0, blocks - 1))).max(initial=1)
        > 1
    ):
        blocks -= 1
    return blocks


def _cells(analysis: Analysis, found: CellMap, letters: list[str], colours: Any, axes: Any) -> None:
    varying = np.flatnonzero(np.ptp(analysis.x, axis=0)).tolist()
    box, blocks, endings = analysis.box.part(varying), np.array(found.cells.blocks), found.endings
    paint = np.zeros((*blocks[::-1], 4))
    transient, attractors = found.places[found.transient], found.places[found.attractors]
    shades = colours[likeliest(endings)]
    shades[:, 3] = np.where((endings > 0).sum(axis=1) == 1, 0.5, 0.2)
    paint[transient[:, 1], transient[:, 0]] = shades
    paint[attractors[:, 1], attractors[:, 0]] = colours[found.plateau_of]
    edges = [box.part([k]).from_unit(np.linspace([0], [1], blocks[k] + 1))[:, 0] for k in (0, 1)]
    axes.pcolormesh(*edges, paint, edgecolor="white", lw=0.5, rasterized=True)
    toward = found.entries @ attractors - transient
    toward /= np.maximum(np.linalg.norm(toward, axis=1, keepdims=True), 1e-9)
    on_axes = {"transform": axes.transAxes}
    if len(transient):
        centres = ((transient + 0.5) / blocks).T
        axes.quiver(
            *centres, *toward.T, pivot="mid", scale=2 * blocks.max(), width=0.004, **on_axes
        )
    for place, plateau in zip((attractors + 0.5) / blocks, found.plateau_of, strict=True):
        axes.text(
            *place,
            letters[plateau],
            color=INK,
            bbox={"boxstyle": "circle,pad=0.15", "fc": "white", "lw": 0},
            weight="bold",
            ha="center",
            va="center",
            **on_axes,
        )
    for which, column in zip("xy", varying, strict=True):
        axes.set(
            **{f"{which}label": axis_label(analysis.table.inputs[column], analysis.table.inputs)}
        )
        if column in analysis.box.logs:
            log_axis(axes, which)
        if places := analysis.table.categories.get(analysis.table.inputs[column]):
            name_levels(axes, which, places.values(), places)


def _tree(analysis: Analysis, found: CellMap, letters: list[str], colours: Any, axes: Any) -> None:
    cells, parents = barrier_tree(found)
    heights = -found.values[cells] if analysis.maximize else found.values[cells]
    below: list[list[int]] = [[leaf] for leaf in range(len(letters))]
    for node in range(len(letters), len(cells)):
        below.append([leaf for child in np.flatnonzero(parents == node) for leaf in below[child]])
    slots = np.argsort([leaf for root in np.flatnonzero(parents < 0) for leaf in below[root]])
    across = [slots[leaves].mean() for leaves in below]
    for node in np.flatnonzero(parents >= 0).tolist():
        parent = parents[node]
        corner = across[node], heights[parent]
        path = (across[node], heights[node]), corner, (across[parent], heights[parent])
        axes.plot(*zip(*path, strict=True), color=GREY, lw=1.2)
    axes.scatter(slots, heights[: len(letters)], 60, colours, zorder=3, clip_on=False)
    axes.set_xticks(slots, letters)
    axes.set(
        xlim=(-0.7, len(letters) - 0.3),
        ylabel=axis_label(analysis.table.objective, analysis.table.inputs),
    )
    axes.set_xlabel("Basin")
