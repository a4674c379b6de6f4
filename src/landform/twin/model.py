"""The shape of a twin of features, on the cube [−1, 1]^d, written once for NumPy and for Torch.

Saved twins hold only its parameters, so a change to the formula needs a new format version.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Floats

BANDS = np.geomspace(1.5, 300, 8)
"""The middle frequency of each band of waves, in radians per half of a range."""
WAVES_PER_BAND = 16  # Tuned.
FREE_WAVES = 2 * WAVES_PER_BAND
"""The slowest waves are trained one by one; the others only band by band."""
KNOTS = np.array([-2.0, -1.3, -0.7, 0.0, 0.9, 2.0])
"""Where the warp may change its slope, in standard deviations of the terrain."""
_ROUNDING = 0.003
"""Keeps the bottom of the bowl quadratic, since a sample cannot show a sharp tip."""
_MEMBERS = np.eye(len(BANDS)).repeat(WAVES_PER_BAND, axis=0)

Array = Any
Parameters = Mapping[str, Array]


class Waves(NamedTuple):
    """cos(point @ frequencies + phases), slowest band first. Training leaves them as drawn."""

    frequencies: Floats
    phases: Floats

    def at(self, points: Floats) -> Floats:
        """The free waves, then the sum of each band."""
        each = np.cos(points @ self.frequencies + self.phases) * (2 / WAVES_PER_BAND) ** 0.5
        return np.concatenate([each[:, :FREE_WAVES], each @ _MEMBERS], axis=1)


def draw_waves(d: int, generator: np.random.Generator) -> Waves:
    count = len(_MEMBERS)
    directions = generator.normal(size=(d, count))
    sizes = BANDS.repeat(WAVES_PER_BAND) * 2 ** generator.uniform(-0.5, 0.5, count)
    frequencies = directions * sizes / np.linalg.norm(directions, axis=0)
    return Waves(frequencies, generator.uniform(0, 2 * np.pi, count))


def layout(d: int) -> dict[str, tuple[int, float]]:
    """Each parameter's size, and how far it may be expected to move in training."""
    return {
        "centre": (d, 0.4),
        "axes": (d * d, 0.4 / d**0.5),
        "stretch": (d, 0.6),
        "lean": (d, 0.2),
        "bend": (d, 0.2),
        "power": (1, 0.4),
        "bowl": (1, 0.7),
        "slope": (d, 0.1 / d**0.5),
        "free_waves": (FREE_WAVES, 0.02),
        "bands": (len(BANDS), 0.7),
        "growth": (1, 0.3),
        "level": (1, 0.1),
        "gain": (1, 0.1),
        "steepness": (len(KNOTS) + 1, 0.4),
        "warp": (1, 0.1),
        "terrace": (1, 0.0),
    }


def unpack(vector: Array, d: int) -> dict[str, Array]:
    """The parameters by name, as views of one vector."""
    named, start = {}, 0
    for name, (size, _) in layout(d).items():
        named[name], start = vector[start : start + size], start + size
    return named


def terrain(xp: Any, parameters: Parameters, points: Array, waves: Array) -> Array:
    """A bowl, a slope, slow waves, and ripples whose size may grow with the bowl.

    Each parameter has one axis, or a row for each point.
    """
    p, d = parameters, points.shape[1]
    centre = xp.tanh(p["centre"])
    axes, offsets = p["axes"].reshape(*centre.shape, d), points - centre
    z = offsets @ axes if axes.ndim == 2 else (offsets[:, :, None] * axes).sum(1)
    z = z + p["bend"] * (z @ xp.asarray(np.eye(d, k=1))) ** 2  # Valleys curve.
    z = z * xp.exp(p["stretch"] + p["lean"] * xp.sign(z))  # One wall may be the steeper.
    usual = (xp.exp(2 * p["stretch"]) * (1 / 3 + centre**2)).sum(-1)
    square = ((z * z).sum(-1) / usual)[:, None]
    power, bowl, sizes = xp.exp(p["power"]), xp.exp(p["bowl"]), xp.exp(p["bands"])
    growth = ((square + 1e-200) ** (power * (1 + xp.tanh(p["growth"])) / 4))[:, 0]
    ripples = (waves[:, FREE_WAVES:] * sizes).sum(-1) * growth
    slow = (points * p["slope"]).sum(-1) + (waves[:, :FREE_WAVES] * p["free_waves"]).sum(-1)
    total = (bowl * xp.expm1(power / 2 * xp.log(square + _ROUNDING)) / power)[:, 0] + slow + ripples
    return total / xp.sqrt((bowl**2).sum(-1) + (p["slope"] ** 2).sum(-1) + (sizes**2).sum(-1))


def warped(xp: Any, parameters: Parameters, values: Array) -> Array:
    """A smooth rising function: its own slope between each two knots, then expm1(kt) / k.

    It shapes the distribution of the values, and leaves their order as it is.
    """
    p = parameters
    t = (values[:, None] - p["level"]) * xp.exp(p["gain"])
    slopes, past = xp.exp(p["steepness"]), t - xp.asarray(KNOTS)
    ramps = (past + xp.sqrt(past * past + 0.04)) / 2
    t = (t * slopes[..., :1])[:, 0] + (ramps * (slopes[..., 1:] - slopes[..., :-1])).sum(-1)
    k = p["warp"][..., 0]
    k = k + 1e-6 * (abs(k) < 1e-7)
    return xp.expm1(xp.clip(k * t / slopes.mean(-1), -60, 60)) / k


def terraced(parameters: Parameters, values: Floats) -> Floats:
    """The terrain cut into plateaus, if it has any. Slopes are taken without them."""
    step = parameters["terrace"]
    stepped: Floats = np.round(values / step) * step if step[0] else values
    return stepped


def heights(parameters: Parameters, points: Floats, waves: Floats) -> Floats:
    """The twin's values, before they get the user's units. Lower is better."""
    y: Floats = warped(np, parameters, terraced(parameters, terrain(np, parameters, points, waves)))
    return y


@dataclass(frozen=True, eq=False)
class Synthetic:
    """The finished shape."""

    parameters: dict[str, Floats]
    waves: Waves

    def __call__(self, points: Floats) -> Floats:
        return heights(self.parameters, points, self.waves.at(points))
