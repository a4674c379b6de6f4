"""Rank a user's optimizers on a twin."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from landform.arrays import Floats
from landform.errors import InputError, check_count
from landform.result import Shown, result_dict
from landform.space import Seed, check_seed, sample
from landform.twin.records import Optimum, Trust, Verification
from landform.twin.surface import Surface

Optimizer = Callable[[Callable[[Any], Any], list[tuple[float, float]], int], object]

_CALLS_PER_INPUT = 200  # Tuned.
_LEAST_ERROR = 1e-8  # The final target of BBOB (Hansen et al. 2009).
_MEDIAN_POINTS = 2048  # Tuned.
_LEAST_REPEATS = 3  # Tuned.
_ENOUGH_REPEATS = 20  # Tuned.
_MOST_CALLS = 10**8  # A limit, set above real use.
_TAIL = 0.025  # Of a 95% interval.
_REASONS = {
    "high": "the runs resolve the original near its best, so expect nearly this order on it",
    "medium": "the runs do not resolve the original near its best, so try the first two or three",
    "low": "the twin knows too little of the original's optimum, so take this as a hint only",
}


class _SpentError(BaseException):
    """Not an `Exception`, which an optimizer may catch to go on after a failed run."""


@dataclass(frozen=True, eq=False, repr=False)
class OptimizerRanking(Shown):
    """The result of `Twin.rank_optimizers`. `losses` has each repeat's loss, by name, best first.

    The intervals cover the optimizers' luck on this twin. `trust` says how far the twin itself
    stands for the original: "high", "medium" or "low".
    """

    losses: dict[str, Floats]
    budget: int
    trust: Trust
    notes: tuple[str, ...] = ()

    @property
    def ranking(self) -> list[str]:
        return list(self.losses)

    @property
    def best(self) -> str:
        return self.ranking[0]

    @property
    def loss(self) -> dict[str, float]:
        """The mean over the repeats. Lower is better, and 1 is a factor of ten in the error."""
        return {name: float(each.mean()) for name, each in self.losses.items()}

    @property
    def interval(self) -> dict[str, tuple[float, float]]:
        """The 95% interval of each mean loss."""
        return {name: _interval(each) for name, each in self.losses.items()}

    @property
    def contenders(self) -> list[str]:
        """The best, and those whose intervals overlap with its interval."""
        ends = self.interval
        return [name for name, (low, _) in ends.items() if low <= ends[self.best][1]]

    @property
    def evaluations(self) -> int:
        """The calls of the twin."""
        return self.budget * sum(map(len, self.losses.values()))

    @property
    def summary(self) -> str:
        others = ", ".join(self.contenders[1:])
        close = f", but not clearly ahead of {others}" if others else ""
        return (
            f"{self.best} is best on the twin over {self.budget:,} calls"
            f"{close}. Trust is {self.trust}: {_REASONS[self.trust]}."
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        keys = "ranking", "loss", "interval", "contenders", "budget", "trust"
        return result_dict(self, **{key: getattr(self, key) for key in keys})

    def __repr__(self) -> str:
        width, loss = max(map(len, self.losses)), self.loss
        rows = [
            f"  {name:{width}} {loss[name]:6.2f}  {low:.2f} to {high:.2f}"
            for name, (low, high) in self.interval.items()
        ]
        return "\n".join([self.summary, f"  {'':{width}}   loss  95% interval", *rows, *self.notes])


def _interval(losses: Floats) -> tuple[float, float]:
    """Student's, but each end counts the most extreme repeat on its side twice. Losses are skewed
    by rare finds and rare failures, and the plain interval then covers too seldom."""
    from scipy.special import stdtrit

    n = len(losses)
    low, high = np.r_[losses, losses.min()], np.r_[losses, losses.max()]
    factor = stdtrit(n, 1 - _TAIL) / (n + 1) ** 0.5
    ends = low.mean() - factor * low.std(ddof=1), high.mean() + factor * high.std(ddof=1)
    return float(min(ends[0], losses.mean())), float(max(ends[1], losses.mean()))


def rank_optimizers(
    surface: Surface,
    optimum: Optimum,
    report: Verification,
    optimizers: Mapping[str, Optimizer],
    budget: int | None,
    repeats: int,
    rng: Seed,
) -> OptimizerRanking:
    """See `Twin.rank_optimizers`."""
    if not isinstance(optimizers, Mapping) or not optimizers:
        raise InputError(f"optimizers needs functions by name: got {optimizers!r:.200}")
    for name, optimizer in optimizers.items():
        if not isinstance(name, str) or not _takes_three(optimizer):
            raise InputError(
                f"optimizers needs a function of (f, bounds, seed) for each name: got "
                f"{name!r:.100}: {optimizer!r:.100}"
            )
    budget = _CALLS_PER_INPUT * len(surface.box.free) if budget is None else budget
    check_count("budget", budget, least=1)
    check_count("repeats", repeats, least=_LEAST_REPEATS)
    check_seed(rng)
    if budget * repeats * len(optimizers) > _MOST_CALLS:
        raise InputError(
            f"budget × repeats × optimizers is past the limit of {_MOST_CALLS:,} calls"
        )
    sign, seeds = np.sign(surface.gain), np.random.default_rng(rng).integers(2**63, size=repeats)
    histories = {
        name: np.array([_history(name, optimizer, surface, budget, seed) for seed in seeds])
        for name, optimizer in optimizers.items()
    }
    least = min(sign * optimum.y, *(each.min() for each in histories.values()))
    above = sign * surface(sample(surface.box, _MEDIAN_POINTS, rng=0)) - least
    scale = np.median(above) or above.max() or 1.0
    losses = {
        name: np.log10(((each - least) / scale).clip(_LEAST_ERROR, 1)).mean(axis=1)
        for name, each in histories.items()
    }
    ranked = dict(sorted(losses.items(), key=lambda item: item[1].mean()))
    notes = report.notes
    if repeats < _ENOUGH_REPEATS:
        notes += (f"With fewer than {_ENOUGH_REPEATS} repeats, the intervals may be too narrow.",)
    return OptimizerRanking(ranked, budget, report.trust, notes)


def _takes_three(optimizer: Any) -> bool:
    try:
        inspect.signature(optimizer).bind(None, None, None)
    except TypeError:
        return False
    except ValueError:  # A compiled function may not tell.
        return True
    return True


def _history(name: str, optimizer: Optimizer, surface: Surface, budget: int, seed: int) -> Floats:
    """The best value after each call, where lower is better."""
    values: list[float] = []
    sign, generator = np.sign(surface.gain), np.random.default_rng(seed)

    # Many optimizers refuse a range of no width, so they get only the inputs that vary.
    box, free = surface.box, list(surface.box.free)
    bounds = [ends for at, ends in enumerate(box.values()) if at in free]

    def f(x: Any) -> Any:
        if len(free) < len(box) and np.shape(x)[-1:] == (len(free),):
            varying, x = x, np.tile(box.low, (*np.shape(x)[:-1], 1))
            x[..., free] = varying
        points = surface.inputs.rows(x)
        y = sign * surface(np.atleast_2d(points))
        values.extend(y.tolist())
        if len(values) >= budget:
            raise _SpentError
        return y if points.ndim == 2 else float(y[0])

    with suppress(_SpentError):
        while len(values) < budget:
            before = len(values)
            optimizer(f, list(bounds), int(generator.integers(1, 2**31)))
            if len(values) == before:
                raise InputError(
                    f"the optimizer {name!r} returned without calling f in this process; it must "
                    "run the search when it is called with (f, bounds, seed)"
                )
    return np.minimum.accumulate(values[:budget])
