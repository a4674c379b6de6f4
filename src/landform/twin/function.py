"""`Twin`: the finished function, and its file. Neither needs Torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from landform.arrays import saved_array
from landform.files import PathLike
from landform.origin import loaded
from landform.result import Shown, result_dict
from landform.saved import Format, SavedSpace
from landform.space import Seed
from landform.space.inputs import Label
from landform.twin import exporting, model
from landform.twin.landscape import Landscape
from landform.twin.optimizers import Optimizer, OptimizerRanking, rank_optimizers
from landform.twin.records import Optimum, Trace, Verification
from landform.twin.surface import Inputs, Surface

_BOX_KEYS = "inputs", "named", "bounds", "log_inputs"


@dataclass(frozen=True, eq=False, repr=False)
class Twin(Shown):
    """A cheap function that stands in for another; see `synthesize`.

    A twin of runs agrees with them. A twin of features has only the same kind of landscape. Call
    it on one point, shape (d,), for a float, or on shape (m, d) for an array. Outside its bounds,
    it has the value of the nearest point inside, worsened in proportion to the distance.
    """

    surface: Surface
    objective: str
    optimum: Optimum
    report: Verification
    trace: Trace
    evaluations: int = 0  # The runs behind it.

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

    @property
    def best(self) -> dict[str, Any]:
        """`optimum.x` by name, with integers and the options of choices."""
        return self.surface.inputs.by_name(self.optimum.x)

    def __call__(self, x: Any) -> Any:
        points = self.surface.inputs.rows(x)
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
            best=self.best,
            report=self.report.to_dict(),
        )

    def rank_optimizers(
        self,
        optimizers: Mapping[str, Optimizer],
        *,
        budget: int | None = None,
        repeats: int = 30,
        rng: Seed = 0,
    ) -> OptimizerRanking:
        """Run each optimizer on the twin, and rank them by their loss, with 95% intervals.

        The loss is log₁₀((best so far − optimum) / (median − optimum)), cut to [−8, 0] and averaged
        over the calls: the area under the convergence curve. The median is that over the box.

        Args:
            optimizers: By name, a function of (f, bounds, seed) that minimises f. It is stopped
                when the budget is spent, and restarted with another seed if it ends sooner.
            budget: The calls of f in each repeat; by default 200 per input.
            repeats: How often each optimizer spends that budget.

        >>> from scipy.optimize import direct
        >>> from landform import sample, synthesize
        >>> def blind(f, bounds, seed):
        ...     f(sample(bounds, 100, method="random", rng=seed))
        >>> twin = synthesize(lambda x: (x[0] - 0.3) ** 2, [(0, 1)], n=40, select="ela_meta")
        >>> optimizers = {"blind": blind, "DIRECT": lambda f, bounds, seed: direct(f, bounds)}
        >>> twin.rank_optimizers(optimizers, budget=100, repeats=5).ranking
        ['DIRECT', 'blind']
        """
        return rank_optimizers(
            self.surface, self.optimum, self.report, optimizers, budget, repeats, rng
        )

    def to_ioh(self, name: str = "twin") -> Any:
        """A problem of ioh, with the twin's bounds, direction and optimum."""
        return exporting.as_ioh(self.surface, self.optimum, name)

    def export(self, path: PathLike) -> Path:
        """Write a Python file that needs only NumPy, with `twin(x)`, `BOUNDS` and `OPTIMUM_X`.

        It replaces no file but an exported twin.
        """
        return exporting.write_module(
            path, self.surface, self.objective, self.optimum, self.summary
        )

    def save(self, path: PathLike) -> Path:
        """Write it as JSON, with its report and trace. It replaces no file but a saved twin."""
        surface = self.surface
        saved = SavedTwin(
            SavedSpace.of(surface.box),
            surface.inputs.integers,
            {name: [*places.items()] for name, places in surface.inputs.places.items()},
            surface.shape if isinstance(surface.shape, model.Synthetic) else None,
            surface.shape if isinstance(surface.shape, Landscape) else None,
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
        return loaded(FORMAT.load(path, _from_saved), path)


@dataclass(frozen=True)
class SavedTwin:
    space: SavedSpace
    integers: tuple[str, ...]
    places: Mapping[str, list[tuple[Label, float]]]
    synthetic: model.Synthetic | None  # It has one of these two shapes.
    landscape: Landscape | None
    offset: float
    gain: float
    objective: str
    optimum: Optimum
    report: Verification
    trace: Trace
    evaluations: int


def _from_version_1(old: dict[str, Any]) -> dict[str, Any]:
    return old | {"space": {key: old[key] for key in _BOX_KEYS}, "evaluations": 0}


def _from_version_2(old: dict[str, Any]) -> dict[str, Any]:
    shape = {"parameters": old["parameters"], "waves": old["waves"]}
    return old | {"integers": [], "places": {}, "synthetic": shape, "landscape": None}


FORMAT = Format("twin", SavedTwin, 10**8, (), {1: _from_version_1, 2: _from_version_2})


def _from_saved(saved: SavedTwin) -> Twin:
    box, shape, trace = saved.space.space(), saved.landscape or saved.synthetic, saved.trace
    if shape is None:
        raise ValueError("it has no shape")
    d, steps = len(box.free), (len(trace.error), len(trace.names))
    if not {*saved.integers, *saved.places} <= set(box) or not all(saved.places.values()):
        raise ValueError("its integers and choices are not among its inputs")
    if isinstance(shape, Landscape):
        shape.trend(np.zeros((2, d)))  # Its arrays must fit together.
    else:
        count = len(model.BANDS) * model.WAVES_A_BAND
        for name, (size, _) in model.layout(d).items():
            saved_array(name, shape.parameters[name], size)
        saved_array("frequencies", shape.waves.frequencies, d, count)
        saved_array("phases", shape.waves.phases, count)
    error = saved_array("error", trace.error, *steps)
    trace = Trace(trace.names, error, saved_array("sensitivity", trace.sensitivity, *steps))
    places = {name: dict(pairs) for name, pairs in saved.places.items()}
    surface = Surface(Inputs(box, saved.integers, places), shape, saved.offset, saved.gain)
    saved_array(
        "its best value", surface(saved_array("optimum", saved.optimum.x, len(box))[None]), 1
    )
    return Twin(surface, saved.objective, saved.optimum, saved.report, trace, saved.evaluations)
