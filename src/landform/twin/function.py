"""`Twin`: the finished function, and its file. Neither needs Torch."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from landform.files import PathLike, check_replaceable, load_json, save_json
from landform.parallel import spans
from landform.runs import Floats, saved_array
from landform.space import Box
from landform.twin import model
from landform.twin.records import Check, Optimum, Trace, Verification

FORMAT_VERSION = 1
_MAX_BYTES = 10**7
_POINTS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Surface:
    """offset + gain × the model, on a box. A negative gain makes higher values the better."""

    box: Box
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

    __name__ = "twin"  # ioh and others label a function by it.

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """A (low, high) pair for each of `inputs`."""
        return list(self.surface.box.bounds.values())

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

    def to_dict(self) -> dict[str, Any]:
        """What it is and how well it matches, as plain values for JSON."""
        return self.surface.box.to_dict() | {
            "objective": self.objective,
            "maximize": self.maximize,
            "optimum": {"x": self.optimum.x.tolist(), "y": self.optimum.y},
            "report": self.report.to_dict(),
        }

    def save(self, path: PathLike) -> Path:
        """Write it as JSON, with its report and trace. It replaces no file but a saved twin."""
        surface = self.surface
        arrays = {
            "parameters": surface.parameters,
            "waves": surface.waves._asdict(),
            "trace": asdict(self.trace),
        }
        plain = {
            part: {name: np.asarray(values).tolist() for name, values in named.items()}
            for part, named in arrays.items()
        }
        contents = self.to_dict() | {"offset": surface.offset, "gain": surface.gain} | plain
        return save_json(check_replaceable(path, "twin"), "twin", FORMAT_VERSION, contents)

    @classmethod
    def load(cls, path: PathLike) -> "Twin":
        """Read what `save` wrote."""
        return load_json(path, "twin", FORMAT_VERSION, _MAX_BYTES, _from_saved)


def _from_saved(saved: dict[str, Any]) -> Twin:
    box, count = Box.from_dict(saved), len(model.BANDS) * model.WAVES_A_BAND
    d, report, trace = len(box.free), saved["report"], saved["trace"]

    def arrays(part: str, **shapes: tuple[int, ...]) -> dict[str, Floats]:
        return {name: saved_array(name, saved[part][name], *shapes[name]) for name in shapes}

    surface = Surface(
        box,
        arrays("parameters", **{name: (size,) for name, (size, _) in model.layout(d).items()}),
        model.Waves(**arrays("waves", frequencies=(d, count), phases=(count,))),
        *saved_array("its scale", [saved["offset"], saved["gain"]], 2).tolist(),
    )
    checks = {name: Check(**check) for name, check in report["features"].items()}
    steps = len(trace["error"]), len(trace["names"])
    return Twin(
        surface,
        str(saved["objective"]),
        Optimum(arrays("optimum", x=box.low.shape)["x"], float(saved["optimum"]["y"])),
        Verification(
            checks, dict(report["skipped"]), str(report["method"]), tuple(report["notes"])
        ),
        Trace(tuple(trace["names"]), **arrays("trace", error=steps, sensitivity=steps)),
    )
