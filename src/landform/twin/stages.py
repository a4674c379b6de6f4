"""A twin as a feedback stage: from its parameters to its features."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from landform.arrays import Floats
from landform.errors import MissingExtraError
from landform.feedback import Stage
from landform.twin import model
from landform.twin.trials import RATIOS, Trial

try:
    import torch
except ImportError as error:
    raise MissingExtraError("torch") from error


class Bench(ABC):
    """A family of shapes at the points of one trial, with what is fixed there worked out once."""

    trial: Trial
    reach: Floats  # How far each parameter may be expected to move in training.

    @abstractmethod
    def heights(self, vector: Floats) -> Floats: ...

    @abstractmethod
    def with_slopes(self, vector: Floats) -> tuple[Floats, Floats]:
        """The heights without plateaus, and their slopes; shape (points, parameters)."""

    def offsets(self, y: Floats, names: Sequence[str]) -> Floats:
        """Exact features minus the target's. Where only the twin's is undefined, it is NaN."""
        wanted = self.trial.wanted(names)
        return np.where(np.isnan(wanted), 0.0, self.trial.measure(y, names) - wanted)


class SyntheticBench(Bench):
    def __init__(self, trial: Trial, waves: model.Waves) -> None:
        self.trial, self.waves, d = trial, waves.at(trial.points), trial.points.shape[1]
        self.reach = np.concatenate([np.full(*each) for each in model.layout(d).values()])

    def heights(self, vector: Floats) -> Floats:
        points = self.trial.points
        return model.heights(model.unpack(vector, points.shape[1]), points, self.waves)

    def with_slopes(self, vector: Floats) -> tuple[Floats, Floats]:
        n, d = self.trial.points.shape
        # With a copy of the parameters for each point, one backward pass gives every row.
        copies = {
            name: part.expand(n, -1).requires_grad_()
            for name, part in model.unpack(torch.from_numpy(vector.copy()), d).items()
        }
        points, waves = map(torch.from_numpy, (self.trial.points, self.waves))
        y = model.warped(torch, copies, model.terrain(torch, copies, points, waves))
        moves = torch.autograd.grad(y.sum(), list(copies.values()), materialize_grads=True)
        return y.detach().numpy(), torch.cat(moves, dim=1).numpy()


class Offsets(Stage):
    """How far each feature is from the target, in its unit, averaged over some benches.

    The values are exact and the slopes are soft, so the soft features' bias never reaches the
    error. Slopes cost ten times as much as values, and come from the first bench alone.
    """

    name = "features"

    def __init__(self, benches: Sequence[Bench], names: Sequence[str], units: Floats) -> None:
        self._benches, self._names, self._units = benches, names, units

    def forward(self, x: Floats) -> Floats:
        each = [bench.offsets(bench.heights(x), self._names) for bench in self._benches]
        mean: Floats = np.nan_to_num(each).mean(axis=0)  # An undefined feature gives no signal.
        return mean / self._units

    def jacobian(self, x: Floats, output: Floats) -> Floats:
        bench = self._benches[0]
        with torch.inference_mode(False), torch.enable_grad():
            y, moves = bench.with_slopes(x)
            jacobian = feature_slopes(bench.trial, torch.from_numpy(y), self._names) @ moves
        return jacobian / self._units[:, None]


def feature_slopes(trial: Trial, y: torch.Tensor, names: Sequence[str]) -> Floats:
    """How each straightened feature responds to each value of y; shape (features, n)."""
    slopes = _dispersion_slopes(trial, y.numpy(), [n for n in names if n.startswith("disp.")])
    soft = {name: name.replace("nbc.", "nbc_soft.") for name in names if name not in slopes}
    if soft:
        target, y = trial.target, y.clone().requires_grad_()
        found = trial.design.features(y, soft.values(), scale=target.scale, options=target.options)
        for name, stand_in in soft.items():
            value = found[stand_in].log() if name in RATIOS else found[stand_in]
            slopes[name] = torch.autograd.grad(value, y, retain_graph=True)[0].numpy()
    return np.nan_to_num([slopes[name] for name in names], posinf=0.0, neginf=0.0)


def _dispersion_slopes(trial: Trial, y: Floats, names: Sequence[str]) -> dict[str, Floats]:
    """`disp` moves only when a point crosses the quantile, so its slope is spread over the points
    near it: how fast each one leaves the best share, times how much it widens that share. Root
    mean squares stand in for means and medians."""
    if not names:
        return {}
    x = trial.points / 2 if trial.target.scale == "xy" else trial.x
    order, whole, by_percent = y.argsort(), np.sqrt(2 * x.var(axis=0).sum()), {}
    for percent in {name.rpartition("_")[2] for name in names}:
        kept = int(np.clip(len(y) * float(percent) / 100, 2, len(y) - 1))
        best, near = x[order[:kept]], order[kept // 2 : kept + kept // 2 + 1]
        reach = np.sqrt(((x[near] - best.mean(axis=0)) ** 2).sum(axis=1) + best.var(axis=0).sum())
        by_percent[percent] = slope = np.zeros(len(y))
        slope[near] = 2 * (reach.mean() - reach) / kept / (np.ptp(y[near]) or np.inf)
    return {
        name: by_percent[name.rpartition("_")[2]] / (whole if ".ratio_" in name else 1.0)
        for name in names
    }
