"""The Torch optimizer's sums of diagnostics, for each parameter."""

from typing import Any

import numpy as np
import torch

from landform.neat import diagnostics


class Records:
    """A matrix for each group and device, with a column per parameter. It stays on its device."""

    def __init__(self) -> None:
        self._sums: dict[tuple[int, int, Any], Any] = {}

    def add(self, group: int, size: int, places: list[int], totals: Any) -> None:
        """Add one step's columns, for the parameters at these places in a group of this size."""
        key = group, size, totals.device  # NumPy's is a string, so its sums are kept apart.
        if len(places) < size:
            on_host = isinstance(totals, np.ndarray)
            columns = torch.from_numpy(totals) if on_host else totals
            index = torch.tensor(places, device="cpu").to(columns.device, non_blocking=True)
            columns = columns.new_zeros((diagnostics.SIZE, size)).index_copy_(1, index, columns)
            totals = columns.numpy() if on_host else columns
        self._sums[key] = self._sums.get(key, 0) + totals

    def by_place(self) -> dict[tuple[int, int], Any]:
        """The sums by group and place, for the parameters that have any."""
        found: dict[tuple[int, int], Any] = {}
        for (group, _, _), sums in self._sums.items():
            for place, column in enumerate(np.array(sums.T.tolist())):
                if column.any():
                    found[group, place] = found.get((group, place), 0) + column
        return found
