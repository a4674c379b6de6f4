"""Guesses at the pieces, and small changes to them. `anneal` then fits and judges each."""

from typing import NamedTuple

import numpy as np

from landform.arrays import Flags, Floats, Indices
from landform.surrogate.kernel import Weights
from landform.surrogate.pieces.annealing import combine

KINDS = (  # Tuned. The pieces' kernel: flat ones, ever more bent ones, and steep flat ones.
    Weights(level=4.0, plane=16.0),
    Weights(level=4.0, plane=16.0, quadric=0.12, smooth=0.0075),
    Weights(level=4.0, plane=16.0, quadric=1.2, smooth=0.075),
    Weights(level=4.0, plane=16.0, quadric=12.0, smooth=0.75),
    Weights(level=100.0, plane=400.0),
)
_FIRST_NOISE = 0.3  # Tuned.
_WARM_NOISE = 0.1  # Tuned.
_SLOPE = 3.0  # Tuned.
_ALIGNED = 0.25  # Tuned. The share of the first guesses whose faces lie along the inputs.


class Sample(NamedTuple):
    """y has a mean square of 1, and is ±1 where it is not `exact`. `guide` is a number for all."""

    x: Floats
    y: Floats
    exact: Flags
    guide: Floats


class Guess(NamedTuple):
    """Pieces by their values f at the runs, as a model of sign × y."""

    sign: float
    f: Floats
    offsets: Floats
    groups: Indices
    mirrored: Flags
    kind: int = 0
    noise: float = _FIRST_NOISE

    def model(self) -> tuple[Floats, Floats, Floats]:
        return combine(self.f, self.offsets, self.groups, self.mirrored, self.noise)

    def only(self, kept: Flags) -> "Guess":
        return self._replace(
            f=np.ascontiguousarray(self.f[:, kept]),
            offsets=self.offsets[kept],
            groups=np.unique(self.groups[kept], return_inverse=True)[1],
            mirrored=self.mirrored[kept],
        )

    def joined(self, other: "Guess") -> "Guess":
        return self._replace(
            f=np.ascontiguousarray(np.c_[self.f, other.f]),
            offsets=np.r_[self.offsets, other.offsets],
            groups=np.r_[self.groups, other.groups],
            mirrored=np.r_[self.mirrored, other.mirrored],
        )


def first_guess(sample: Sample, generator: np.random.Generator) -> Guess:
    """A box or a wedge about the lowest runs, or one about each of two clusters of them."""
    x, is_box = sample.x, generator.random() < 0.5
    sign = 1.0 if generator.random() < (sample.y > 0).mean() * 0.6 + 0.3 else -1.0
    low = x[sign * sample.guide <= max(np.quantile(sign * sample.guide, 0.1), 0)]
    if generator.random() < 0.5 or len(low) < 4:
        return _about(x, low.mean(axis=0), sign, 0, generator, is_box=is_box)
    centres = generator.choice(low, 2, replace=False)
    for _ in range(3):
        nearest = np.linalg.norm(low[:, None] - centres, axis=2).argmin(axis=1)
        centres = np.array([np.r_[low[nearest == at], centres[[at]]].mean(axis=0) for at in (0, 1)])
    first = _about(x, centres[0], sign, 0, generator, is_box=is_box)
    return first.joined(_about(x, centres[1], sign, 1, generator, is_box=generator.random() < 0.6))


def _about(
    x: Floats,
    centre: Floats,
    sign: float,
    group: int,
    generator: np.random.Generator,
    *,
    is_box: bool,
) -> Guess:
    d = len(centre)
    count = min(d if is_box else generator.integers(1, d + 2), 8)
    axes = np.linalg.qr(generator.normal(size=(d, d)))[0]
    if generator.random() < _ALIGNED:
        axes = generator.permutation(np.diag(np.copysign(1, x.mean(axis=0) - centre)), axis=1)
    f = _SLOPE * (x - centre) @ np.c_[axes, -axes.sum(axis=1) / np.sqrt(d)][:, :count]
    mirrored, kind = np.full(count, is_box), int(generator.choice([0, 0, 0, 2]))
    return Guess(sign, f - 0.5 * ~mirrored, -1.0 * mirrored, np.full(count, group), mirrored, kind)


def changed(guess: Guess, sample: Sample, generator: np.random.Generator) -> Guess:
    moves, chances = zip(*_MOVES, strict=True)
    found: Guess = generator.choice(np.array(moves), p=chances)(guess, sample, generator)
    warm = _WARM_NOISE * np.exp(generator.normal())
    return found._replace(noise=min(max(2 * guess.noise, warm), 0.4))


def _errors(guess: Guess, sample: Sample) -> Floats:
    values, y = guess.model()[0], guess.sign * sample.y
    return np.where(sample.exact, y - values, -values * (y * values < 0))


def _add(guess: Guess, sample: Sample, generator: np.random.Generator) -> Guess:
    """A plane through a run that is missed, and its neighbours or those that are missed alike."""
    errors, d = _errors(guess, sample), sample.x.shape[1]
    weights = np.abs(errors) / (0.3 + np.abs(sample.guide)) + 1e-12
    row = generator.choice(len(errors), p=weights**2 / (weights @ weights))
    steps, y = sample.x - sample.x[row], guess.sign * sample.guide
    near = np.argsort(np.square(steps).sum(axis=1))
    if generator.random() < 0.5:
        near = near[(errors * np.sign(errors[row]) >= min(3 * guess.noise, abs(errors[row])))[near]]
    near = near[: d + 1 + generator.integers(4)]
    gram = steps[near].T @ steps[near] + 0.01 * np.eye(d)
    plane = y[row] + steps @ np.linalg.solve(gram, steps[near].T @ (y[near] - y[row]))
    group = guess.groups[np.abs(guess.model()[1][row]).argmax()]
    if errors[row] < 0 and generator.random() < 0.4:
        group = guess.groups.max() + 1
    mirrored = guess.mirrored[guess.groups == group].any() and generator.random() < 0.7
    offset = guess.offsets[guess.mirrored].mean() if mirrored else 0.0
    own = np.array([offset]), np.array([group]), np.array([mirrored])
    return guess.joined(Guess(guess.sign, plane[:, None] - offset, *own))


def _drop(guess: Guess, sample: Sample, generator: np.random.Generator) -> Guess:
    """Most likely a piece that decides few runs."""
    weights = 1 / np.square(1 + np.abs(guess.model()[1]).sum(axis=0))
    kept = np.arange(len(weights)) != generator.choice(len(weights), p=weights / weights.sum())
    return guess.only(kept) if kept.any() else guess


def _replace(guess: Guess, sample: Sample, generator: np.random.Generator) -> Guess:
    return _add(_drop(guess, sample, generator), sample, generator)


def _regroup(guess: Guess, sample: Sample, generator: np.random.Generator) -> Guess:
    """A whole new box or wedge about a run that is missed, perhaps in place of another."""
    kept = guess.groups != generator.integers(guess.groups.max() + 2)
    guess = guess.only(kept) if kept.any() else guess
    errors, y = guess.model()[0] - guess.sign * sample.guide, guess.sign * sample.guide
    weights = np.square(errors.clip(0)) * (y <= max(np.quantile(y, 0.2), 0)) + 1e-12
    centre = generator.choice(sample.x, 3, p=weights / weights.sum()).mean(axis=0)
    group, is_box = guess.groups.max() + 1, generator.random() < 0.5
    return guess.joined(_about(sample.x, centre, guess.sign, group, generator, is_box=is_box))


def _mirror(guess: Guess, sample: Sample, generator: np.random.Generator) -> Guess:
    """Give a piece a second face, or take the less used one away."""
    u = generator.integers(len(guess.groups))
    f, offsets, mirrored = guess.f.copy(), guess.offsets.copy(), guess.mirrored.copy()
    if mirrored[u]:
        f[:, u] = np.copysign(1, guess.model()[1][:, u].sum()) * f[:, u] + offsets[u]
        offsets[u] = 0
    else:
        offsets[u] = (guess.sign * sample.guide).min() - 0.2
        f[:, u] -= offsets[u]
    mirrored[u] = not mirrored[u]
    return guess._replace(f=f, offsets=offsets, mirrored=mirrored)


def _pair(guess: Guess, sample: Sample, generator: np.random.Generator) -> Guess:
    """Two pieces that face away from each other, as one that is mirrored."""
    f, offsets, mirrored = guess.f.copy(), guess.offsets.copy(), guess.mirrored.copy()
    centred = (f - f.mean(axis=0)) / (f.std(axis=0) + 1e-12)
    likeness = centred.T @ centred / len(f) + 0.1 * generator.normal(size=(f.shape[1],) * 2)
    likeness[(guess.groups[:, None] != guess.groups) | mirrored | mirrored[:, None]] = 1
    front, back = np.unravel_index(likeness.argmin(), likeness.shape)
    if likeness[front, back] > 0 or front == back:
        return _replace(guess, sample, generator)
    offsets[front], mirrored[front] = (f[:, front] + f[:, back]).mean() / 2, True
    f[:, front] = (f[:, front] - f[:, back]) / 2
    return guess._replace(f=f, offsets=offsets, mirrored=mirrored).only(
        np.arange(f.shape[1]) != back
    )


def _other_kind(guess: Guess, sample: Sample, generator: np.random.Generator) -> Guess:
    count = len(KINDS) if sample.exact.any() else len(KINDS) - 1  # Signs show no steepness.
    return guess._replace(kind=int(guess.kind + generator.integers(1, count)) % count)


def _shake(guess: Guess, sample: Sample, generator: np.random.Generator) -> Guess:
    tilts = 0.7 * generator.normal(size=(sample.x.shape[1], guess.f.shape[1]))
    return guess._replace(f=guess.f + (sample.x - sample.x.mean(axis=0)) @ tilts)


_MOVES = (  # Tuned.
    (_add, 0.22),
    (_drop, 0.14),
    (_replace, 0.17),
    (_regroup, 0.12),
    (_mirror, 0.12),
    (_pair, 0.07),
    (_other_kind, 0.08),
    (_shake, 0.08),
)
