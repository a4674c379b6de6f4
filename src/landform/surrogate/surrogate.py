"""`Surrogate`: one model of a set of runs, in the user's names and units."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from landform.arrays import Floats, Indices
from landform.errors import InputError
from landform.files import PathLike
from landform.result import Shown, result_dict
from landform.saved import Format, SavedSpace
from landform.space import Bounds, Space
from landform.surrogate.forms import Fitter
from landform.surrogate.model import Model
from landform.surrogate.selection import THOROUGH, Effort, Validation, fit_and_validate


@dataclass(frozen=True)
class SavedSurrogate:
    space: SavedSpace
    span: SavedSpace
    objective: str
    evaluations: int
    notes: tuple[str, ...]
    model: Model


_FORMAT = Format("surrogate", SavedSurrogate, 10**9)


@dataclass(frozen=True, eq=False, repr=False)
class Surrogate(Shown):
    """A cheap model that predicts one output, and says how sure it is. Make it with `fit`.

    It is whichever of a Gaussian process, polynomial chaos and extra trees best predicts runs that
    it has not seen; docs/surrogate.md has the method. `evaluations` counts the runs behind it.

    >>> from landform import sample
    >>> x = sample([(0, 2), (1, 3)], 30, rng=0)
    >>> model = Surrogate.fit(np.c_[x, np.exp(x[:, 0]) / x[:, 1]])
    >>> round(model.predict([1, 2]), 3), model.quality > 0.999
    (1.359, True)
    """

    space: Space
    objective: str
    evaluations: int
    notes: tuple[str, ...]
    _model: Model
    _span: Space  # The ranges that the model's unit cube stands for.

    @staticmethod
    def fit(
        runs: Any, *, bounds: Bounds | None = None, objective: str | None = None, **reading: Any
    ) -> "Surrogate":
        """Fit it to whatever `analyze` takes. Of a journal, every run that worked is used.

        Args:
            bounds: The inputs' kinds and scales, where a table does not say them.
            objective: The output to predict; by default a journal's first or a table's last.
            reading: The options of `read_table`.
        """
        from landform.blackbox.sources import load_table

        if objective is not None:
            reading["objective"] = objective
        table = load_table(runs, reading, bounds=bounds, every_run=True)
        return fit_surrogate(table.space, table.codes, table.y, table.objective, notes=table.notes)[
            0
        ]

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.space.labels

    @property
    def form(self) -> str:
        """Either "Gaussian process", "polynomials" or "extra trees"."""
        return self._model.form

    @property
    def quality(self) -> float:
        """1 − Σ(y − ŷ)² / Σ(y − ȳ)², where each ŷ comes from a fit without that run."""
        return self._model.quality

    @property
    def summary(self) -> str:
        explained = min(max(self.quality, 0), 0.999 if self.quality < 1 else 1)
        return (
            f"A model ({self.form}) of {self.objective} from {self.evaluations:,} runs. It "
            f"predicts {explained:.1%} of the variation in runs that it was not fitted to."
        )

    def __repr__(self) -> str:
        return "\n  ".join([f"Surrogate: {self.summary}", *self.notes])

    def predict(self, x: Any) -> Any:
        """The output at one point, or at each row of an array or of a frame, by name."""
        unit, is_one = self._unit(x)
        values = self._model.predict(unit)
        return float(values[0]) if is_one else values

    def interval(self, x: Any) -> tuple[Any, Any]:
        """The low and the high ends between which 95% of new runs fall, noise included.

        They are infinite at an option that no run had, or off the one value that an input had.
        """
        unit, is_one = self._unit(x)
        low, high = self._model.interval(unit)
        is_unseen = self._model.encoding.is_unseen(unit)
        low[is_unseen], high[is_unseen] = -np.inf, np.inf
        return (float(low[0]), float(high[0])) if is_one else (low, high)

    def at_codes(self, codes: Floats) -> Floats:
        return self._model.predict(self._span.to_unit(codes))

    def encoded(self, codes: Floats) -> Floats:
        """The columns that its regressor sees."""
        return self._model.encoding(self._span.to_unit(codes))

    @property
    def column_inputs(self) -> Indices:
        """For each of those columns, the input that it comes from."""
        return self._model.encoding.inputs

    def _unit(self, x: Any) -> tuple[Floats, bool]:
        codes = self.space.rows("x", x)
        if not np.isfinite(codes).all() or (codes[..., self._span.logs] <= 0).any():
            raise InputError("x needs finite numbers, which are above 0 on a log scale")
        return self._span.to_unit(np.atleast_2d(codes)), codes.ndim == 1

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return result_dict(
            self, inputs=self.inputs, objective=self.objective, form=self.form, quality=self.quality
        )

    def save(self, path: PathLike) -> Path:
        """Write it as JSON. It replaces no file but a saved surrogate."""
        spaces = SavedSpace.of(self.space), SavedSpace.of(self._span)
        saved = SavedSurrogate(*spaces, self.objective, self.evaluations, self.notes, self._model)
        return _FORMAT.save(path, saved, summary=self.summary)

    @staticmethod
    def load(path: PathLike) -> "Surrogate":
        """Read what `save` wrote."""
        return _FORMAT.load(path, _from_saved)


Fitted = tuple[Surrogate, Validation]
"""A surrogate, with the folds that measured its quality."""


def _from_saved(saved: SavedSurrogate) -> Surrogate:
    space, span = saved.space.space(), saved.span.space()
    if len(space) != len(span) or not np.array_equal(span.levels, saved.model.encoding.levels):
        raise ValueError("its model is not of its inputs")
    middle = np.full((1, len(space)), 0.5)
    saved.model.interval(middle)  # Its arrays must fit together.
    saved.model.encoding.is_unseen(middle)
    return Surrogate(space, saved.objective, saved.evaluations, saved.notes, saved.model, span)


def fit_surrogate(
    space: Space,
    codes: Floats,
    y: Floats,
    objective: str,
    effort: Effort = THOROUGH,
    notes: tuple[str, ...] = (),
    fitter: Fitter | None = None,
) -> Fitted:
    if len(y) < 2:
        raise InputError(f"a model needs two runs or more that worked: got {len(y)}")
    # The runs' own ranges, since a function is smooth in an input and not in its probability.
    low, high = codes.min(axis=0), codes.max(axis=0)
    span = Space.box(low, high, space.names, space.logs)
    for at in space.choices:
        low[at], high[at] = space.low[at], space.high[at]
    span.kinds = dict(space.choices)
    is_positive = (low > 0) & ~np.isin(np.arange(len(space)), [*space.logs, *space.choices])
    ratios = np.divide(high, low, out=np.zeros(len(space)), where=is_positive)
    fit = fit_and_validate(
        span.to_unit(codes), y, levels=space.levels, ratios=ratios, effort=effort, fitter=fitter
    )
    return Surrogate(space, objective, len(y), notes, fit.model, span), fit
