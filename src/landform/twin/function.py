"""`Twin`: the finished function, and its file. Neither needs Torch."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from landform.arrays import Floats, saved_array
from landform.files import PathLike
from landform.parallel import spans
from landform.result import result_dict
from landform.saved import Format, SavedSpace
from landform.space import Space
from landform.twin import model
from landform.twin.records import Optimum, Trace, Verification

_POINTS_AT_ONCE = 1024  # Tuned.
_BOX_KEYS = "inputs", "named", "bounds", "log_inputs"


@dataclass(frozen=True, eq=False)
class Surface:
    """offset + gain × the model, on a box. A negative gain makes higher values the better."""

    box: Space
    parameters: model.Parameters
    waves: model.Waves
    offset: float = 0.0
    gain: float = 1.0

    @cached_property
    def free(self) -> list[int]:
        return self.box.free

    @cached_property
    def _straight(self) -> tuple[Floats, Floats]:
        low, high = (self.box.straightened(end)[self.free] for end in (self.box.low, self.box.high))
        return low, 2 / (high - low)

    def on_cube(self, points: Floats) -> Floats:
        """The model's own values, where lower is better."""
        y = np.empty(len(points))
        for rows in spans(len(points), _POINTS_AT_ONCE):
            y[rows] = model.heights(self.parameters, points[rows], self.waves.at(points[rows]))
        return y

    def __call__(self, x: Floats) -> Floats:
        box, free, (low, stretch) = self.box, self.free, self._straight
        inside = np.minimum(np.maximum(x, box.low), box.high)
        straight = box.straightened(inside) if box.logs else inside
        y = self.on_cube((straight[:, free] - low) * stretch - 1)
        if (inside != x).any():
            # It worsens outside the box, so an optimizer that ignores bounds finds nothing there.
            y += np.abs((x - inside)[:, free] / (box.high - box.low)[free]).sum(axis=1)
        return self.offset + self.gain * y


@dataclass(frozen=True, eq=False, repr=False)
class Twin:
    """A cheap function with the landscape features of a target; see `synthesize`.

    It imitates structure and does not predict the original's values. Call it on one point, shape
    (d,), for a float, or on shape (m, d) for an array. Outside its bounds, it has the value of the
    nearest point inside, worsened in proportion to the distance.
    """

    surface: Surface
    objective: str
    optimum: Optimum
    report: Verification
    trace: Trace
    evaluations: int = 0  # The runs that its target was measured on.

    __name__ = "twin"  # ioh and others label a function by it.

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """A (low, high) pair for each of `inputs`."""
        return list(self.surface.box.values())

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.surface.box.labels

    @property
    def maximize(self) -> bool:
        return self.surface.gain < 0

    def __call__(self, x: Any) -> Any:
        points = self.surface.box.rows("x", x)
        return self.surface(points) if points.ndim == 2 else float(self.surface(points[None])[0])

    def __repr__(self) -> str:
        return f"Twin of {self.objective!r} with {len(self.inputs)} inputs. {self.report.summary}"

    @property
    def summary(self) -> str:
        return self.report.summary

    @property
    def notes(self) -> tuple[str, ...]:
        return self.report.notes

    def to_dict(self) -> dict[str, Any]:
        """What it is and how well it matches, as plain values for JSON."""
        box = self.surface.box.to_dict()
        return result_dict(
            self,
            **{key: box[key] for key in _BOX_KEYS},
            objective=self.objective,
            maximize=self.maximize,
            optimum=self.optimum,
            report=self.report.to_dict(),
        )

    def save(self, path: PathLike) -> Path:
        """Write it as JSON, with its report and trace. It replaces no file but a saved twin."""
        surface = self.surface
        saved = SavedTwin(
            SavedSpace.of(surface.box),
            dict(surface.parameters),
            surface.waves,
            surface.offset,
            surface.gain,
            self.objective,
            self.optimum,
            self.report,
            self.trace,
            self.evaluations,
        )
        return FORMAT.save(path, saved, **self.to_dict())

    @classmethod
    def load(cls, path: PathLike) -> "Twin":
        """Read what `save` wrote."""
        return FORMAT.load(path, _from_saved)


@dataclass(frozen=True)
class SavedTwin:
    space: SavedSpace
    parameters: dict[str, Floats]
    waves: model.Waves
    offset: float
    gain: float
    objective: str
    optimum: Optimum
    report: Verification
    trace: Trace
    evaluations: int


def _from_version_1(old: dict[str, Any]) -> dict[str, Any]:
    return old | {"space": {key: old[key] for key in _BOX_KEYS}, "evaluations": 0}


FORMAT = Format("twin", SavedTwin, 10**7, (), {1: _from_version_1})


def _from_saved(saved: SavedTwin) -> Twin:
    box, count, trace = saved.space.space(), len(model.BANDS) * model.WAVES_A_BAND, saved.trace
    d, steps = len(box.free), (len(trace.error), len(trace.names))
    sizes = {name: size for name, (size, _) in model.layout(d).items()}
    parameters = {name: saved_array(name, saved.parameters[name], sizes[name]) for name in sizes}
    saved_array("frequencies", saved.waves.frequencies, d, count)
    saved_array("phases", saved.waves.phases, count)
    saved_array("optimum", saved.optimum.x, len(box))
    error = saved_array("error", trace.error, *steps)
    trace = Trace(trace.names, error, saved_array("sensitivity", trace.sensitivity, *steps))
    surface = Surface(box, parameters, saved.waves, saved.offset, saved.gain)
    return Twin(surface, saved.objective, saved.optimum, saved.report, trace, saved.evaluations)
