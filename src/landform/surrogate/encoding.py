"""From points of the unit cube to the columns that a model sees."""

from dataclasses import dataclass

import numpy as np

from landform.arrays import Flags, Floats, Indices


def one_hot(unit: Floats, levels: Indices) -> Floats:
    """Each choice as one column per level, so that no level lies between two others.

    `levels[j]` is 0 for a number, which stays as it is. It is k for a choice of k levels, whose
    coordinate is (level + 0.5) / k. Column c comes from input `column_inputs(levels)[c]`.

    >>> one_hot(np.array([[0.3, 0.5], [0.9, 5 / 6]]), np.array([0, 3])).tolist()
    [[0.3, 0.0, 1.0, 0.0], [0.9, 0.0, 0.0, 1.0]]
    """
    inputs = column_inputs(levels)
    counts, x = levels[inputs], unit[:, inputs]
    own_level = np.arange(len(inputs)) - np.searchsorted(inputs, inputs)
    return np.where(counts > 0, np.clip(np.floor(x * counts), 0, counts - 1) == own_level, x)


def column_inputs(levels: Indices) -> Indices:
    """For each column of `one_hot`, the input that it comes from."""
    return np.repeat(np.arange(len(levels)), np.maximum(levels, 1))


@dataclass(frozen=True, eq=False)
class Encoding:
    """Those `columns` of `one_hot` that vary in the runs, and the `constants` of the others."""

    levels: Indices
    columns: Indices
    constants: Floats

    @staticmethod
    def of(unit: Floats, y: Floats, levels: Indices) -> "Encoding":
        """Levels are put in the order of their runs, so that their own order plays no part."""
        x, inputs = one_hot(unit, levels), column_inputs(levels)
        ranks = np.unique(np.c_[y, unit[:, levels == 0]], axis=0, return_inverse=True)[1].ravel()

        def place(column: int) -> tuple[int, list[int]]:
            is_choice = levels[inputs[column]] > 0
            return inputs[column], np.sort(ranks[x[:, column] > 0]).tolist() if is_choice else []

        columns = sorted(np.flatnonzero(np.ptp(x, axis=0)).tolist(), key=place)
        return Encoding(levels, np.array(columns, np.intp), x[0, np.ptp(x, axis=0) == 0])

    @property
    def inputs(self) -> Indices:
        return column_inputs(self.levels)[self.columns]

    def is_unseen(self, unit: Floats) -> Flags:
        """Which points differ from the runs in a column that was left out."""
        others = np.delete(one_hot(unit, self.levels), self.columns, axis=1)
        return np.asarray(~np.isclose(others, self.constants, rtol=0, atol=1e-12).all(axis=1))

    def __call__(self, unit: Floats) -> Floats:
        every = one_hot(unit, self.levels) if self.levels.any() else unit
        return np.ascontiguousarray(every[:, self.columns])
