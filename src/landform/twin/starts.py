"""Random landscapes to start from: round or narrow, smooth or rugged, tilted, skewed or stepped."""

from typing import Any

import numpy as np

from landform.arrays import Floats
from landform.twin import model

OFF = -60.0
"""The log size of a band that is not used. Even a tiny fast ripple would make false optima."""


def _sometimes(generator: np.random.Generator, chance: float, value: Any) -> Any:
    return value * (generator.random() < chance)


def draw_start(points: Floats, waves: Floats, generator: np.random.Generator) -> Floats:
    """The parameters of one landscape, whose terrain is standardised on these points."""
    d, normal, uniform = points.shape[1], generator.normal, generator.uniform
    rotation = np.linalg.qr(normal(size=(d, d)))[0] if generator.random() < 0.7 else np.eye(d)
    drawn = {
        "centre": np.arctanh(uniform(-0.8, 0.8, d)),
        "axes": rotation.ravel(),
        "stretch": _sometimes(generator, 0.85, uniform(0, 1.75)) * normal(size=d),
        "lean": _sometimes(generator, 0.4, normal(0, 0.7, d)),
        "bend": _sometimes(generator, 0.25, normal(0, 1, d)),
        "power": np.log(2) + _sometimes(generator, 0.6, normal(0.1, 0.5)),
        "bowl": _sometimes(generator, 0.12, uniform(-7, 0)),
        "slope": _sometimes(generator, 0.2, normal(0, 1, d) / d**0.5),
        "steepness": _sometimes(generator, 0.4, normal(0, 0.6)) * np.arange(len(model.KNOTS) + 1),
        "warp": _sometimes(generator, 0.3, normal(0, 0.2)),
    }
    vector = np.zeros(sum(size for size, _ in model.layout(d).values()))
    named = model.unpack(vector, d)
    for name, value in drawn.items():
        named[name][:] = value
    _draw_texture(named, generator, chance=0.7)
    _standardise(named, points, waves)
    return vector


def retextured(
    vector: Floats, count: int, points: Floats, waves: Floats, generator: np.random.Generator
) -> list[Floats]:
    """The same large shape and warp under other ripples or plateaus; the first has neither."""
    d = points.shape[1]
    named = model.unpack(vector, d)
    t = (model.terrain(np, named, points, waves) - named["level"]) * np.exp(named["gain"])
    copies = [vector.copy() for _ in range(count)]
    for at, copy in enumerate(copies):
        named = model.unpack(copy, d)
        _draw_texture(named, generator, chance=float(at > 0))
        _standardise(named, points, waves, t.mean(), t.std())
    return copies


def _draw_texture(named: model.Parameters, generator: np.random.Generator, chance: float) -> None:
    """Ripples, or now and then plateaus, whose step is in standard deviations of the terrain."""
    named["bands"][:], named["terrace"][:] = OFF, 0.0
    kind, uniform = generator.random(), generator.uniform
    if kind < chance * 6 / 7:
        peak, width = uniform(0, len(model.BANDS)), uniform(0.6, 2.5)
        sizes = uniform(-4, 1.5) - ((np.arange(len(model.BANDS)) - peak) / width) ** 2 / 2
        named["bands"][:] = np.where(sizes > -6, sizes, OFF)
        named["growth"][:] = generator.normal(0, 1.2)
    elif kind < chance:
        named["terrace"][:] = 10 ** uniform(-1.7, 0)


def _standardise(
    named: model.Parameters, points: Floats, waves: Floats, mean: float = 0.0, sd: float = 1.0
) -> None:
    """Give the terrain this mean and deviation, as the warp sees it."""
    values = model.terrain(np, named, points, waves)
    stretch = sd / values.std()
    named["level"][:], named["gain"][:] = values.mean() - mean / stretch, np.log(stretch)
    named["terrace"][:] *= values.std()


def is_textured(vector: Floats, d: int) -> bool:
    """Whether it has ripples or plateaus. Both change what an optimizer can do."""
    named = model.unpack(vector, d)
    return bool(named["bands"].max() > OFF / 2 or named["terrace"][0])
