"""How an input's values are spread: evenly, or evenly in their logarithm."""

import numpy as np

from landform.arrays import Floats
from landform.runs.tables.names import listed

_LEAST_RATIO = 8  # Tuned. Over a narrower range the two scales hardly differ.
_LOG_ODDS = 6  # By Markov's inequality, a uniform sample passes under once in e⁶ = 400 times.
_STARTUP_RUNS = 10  # Optuna's default number of random trials.
_STARTUP_RATIO = 100  # Tuned.
_LEVELS_OFF = 0.12  # Tuned. Of the range: how far from even steps a grid such as 1, 2, 5, 10 lies.
_SAMPLE_OFF = 1.63  # Kolmogorov's statistic at the 1% level.
FACTOR_LEVELS = 5  # A central composite design has five.


def is_logarithmic(values: Floats) -> bool:
    """Whether finite values, in the order of their runs, were sampled by their logarithm."""
    if not values.size or not 0 < values.min() <= values.max() / _LEAST_RATIO:
        return False
    distinct = np.unique(values)
    if len(distinct) < 3:
        return False
    off, linear_off = _off_even(np.log(distinct)), _off_even(distinct)
    if 2 * len(distinct) <= len(values) and off < min(_LEVELS_OFF, linear_off / 2):
        return True
    # An optimizer may crowd anywhere, but it starts with a sample of the whole range.
    first = np.exp(np.unique(np.log(values[:_STARTUP_RUNS]).round(1)))  # Near repeats count once.
    if _log_odds(first) > _LOG_ODDS and first[0] < first[-1] / _STARTUP_RATIO:
        return True
    starts_linear = _log_odds(first) < 0 and np.ptp(first) > np.ptp(distinct) / 2
    is_closer = off < linear_off / (3 if starts_linear else 1.5)  # Tuned.
    return is_closer and _log_odds(distinct) > _LOG_ODDS


def is_even(values: Floats) -> bool:
    """Whether values look chosen rather than measured: balanced levels, or a uniform sample."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(distinct) <= max(FACTOR_LEVELS, counts.sum() / 4):
        return bool(counts.size and 4 * counts.min() >= counts.max())
    scales = [distinct, np.log(distinct)] if distinct[0] > 0 else [distinct]
    return any(map(_is_uniform, scales))


def describe(logs: tuple[str, ...]) -> str:
    return f"Took {listed(logs)} on a log scale, on which the runs are spread more evenly."


def _log_odds(distinct: Floats) -> float:
    """The log-likelihood ratio of log-uniform to uniform, for the values between the two ends."""
    if len(distinct) < 3:
        return 0.0
    logs = np.log(distinct)
    with np.errstate(divide="ignore"):
        return float((np.log(np.ptp(distinct)) - np.log(np.ptp(logs)) - logs[1:-1]).sum())


def _is_uniform(distinct: Floats) -> bool:
    return bool(_off_even(distinct) * np.sqrt(len(distinct)) < _SAMPLE_OFF)


def _off_even(distinct: Floats) -> float:
    """The largest distance from equal steps, as a share of the range."""
    halves = distinct / 2
    unit = (halves - halves[0]) / (halves[-1] - halves[0] or 1.0)
    return float(np.abs(unit - np.linspace(0, 1, len(unit))).max())
