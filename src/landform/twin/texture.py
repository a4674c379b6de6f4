"""What a twin of runs adds to its trend: only the roughness and plateaus that the runs demand."""

from itertools import product
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.twin.fitting import Smooth
from landform.twin.landscape import Terraces, Texture
from landform.twin.sample import Sample
from landform.twin.searches import SCAN_STEPS

SKEWS = np.linspace(-0.8, 1.2, 21)  # Tuned.
_GROWTHS = np.geomspace(0.01, 300, 19)  # Tuned.
_CEILINGS = np.geomspace(0.3, 30, 5)  # Tuned.
_QUANTILES = (0.005, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9)  # Tuned. The low ones decide an optimum.
_DRAWS = 4000  # Tuned.
_LEAST_FREQUENCY = 30.0  # Tuned. In radians per half-box.
_FIRST_BAND = 0.7  # Tuned. In radians per distance between neighbouring runs.
_BANDS = 3.0 ** np.arange(4)  # Tuned.
_FALL = 0.6  # Tuned. The bands' sizes fall with this power of their frequency.
_SLOW_SHARE = 0.5  # Tuned. Of the errors, where the function is smooth between its runs.
_NOISE_FREQUENCY = 1e9  # Above any finite-difference step's.
_ROUGH_RATIO = 2.5  # Tuned. By which the curvature grows from one step of a scan to the next.
_LEAST_OWN = 0.1  # Tuned. The share of a rough step's variance that is its own band's.
_MEDIAN_BEND = 1.65  # The median of |a − 2b + c| for standard normal a, b and c.
_ROUNDING = 1e-7  # Tuned. As a share of the best runs' spread.
_CELL_STEPS = 4.0  # Tuned. A plateau is so many times as wide as a step that mostly stays on it.
_LEAST_TIES = 3  # Tuned.
_PRINTED_DIGITS = 7  # Tuned. Ties among values with fewer are put down to printing.


class Scans(NamedTuple):
    """Triples of points in a line, and their heights; see `Searched`."""

    points: Floats
    heights: Floats

    def bends(self, heights: Floats) -> Floats:
        """At each step, the median size of the second difference over the complete scans."""
        complete = heights[np.isfinite(self.heights).all(axis=(1, 2))]
        return np.asarray(np.median(abs(complete @ [1, -2, 1]), axis=0))

    @property
    def are_usable(self) -> bool:
        return bool(np.isfinite(self.heights).all(axis=(1, 2)).sum() >= 2)


class _Spectrum(NamedTuple):
    frequencies: Floats
    sizes: Floats


def find_terraces(
    sample: Sample, y: Floats, scans: Scans, centre: Floats, generator: np.random.Generator
) -> Terraces | None:
    """Plateaus as wide as the scans show, or as the ties among the sample's values y imply."""
    (n, d), width = sample.points.shape, 0.0
    counts = np.unique(y, return_counts=True)[1][1:-1]  # An end may be a cut-off.
    # A grid has ties by symmetry, or through an input that plays no part.
    is_continuous = min(len(np.unique(column)) for column in sample.points.T) > n / 2
    is_printed = all(float(f"{value:.{_PRINTED_DIGITS}g}") == value for value in y.tolist())
    if is_continuous and not is_printed and (counts > 1).sum() >= _LEAST_TIES:
        cells = n * (n - 1) / (counts * (counts - 1)).sum()
        width = 2 * cells ** (-1 / d)
    elif scans.are_usable:
        # One flat region, such as a margin that stops at 0, is no sign of steps elsewhere.
        middles = scans.heights[:, 0, 1]
        is_step = (middles > sample.heights.min()) & (np.ptp(scans.heights[:, 0], axis=1) > 0)
        ties = (scans.heights[is_step][..., ::2] == middles[is_step, None, None]).sum(axis=(0, 2))
        width = _CELL_STEPS * SCAN_STEPS[ties >= max(is_step.sum(), 1)].max(initial=0)
    return Terraces(centre, _rotation(d, generator), float(width)) if width else None


def find_texture(
    sample: Sample,
    smooth: Smooth,
    scans: Scans,
    best: Floats,
    noise: float,
    generator: np.random.Generator,
) -> Texture | None:
    """One with the size, growth and skew of the errors, less the `noise` that repeats show.

    Its bands share d orthogonal directions. So it is bounded and has many nearly equal minima,
    where a sum of many random waves has a few freak ones. They all have a trough at the centre of
    a basin, or at the `best` run of a smooth function.
    """
    share = max(1 - (noise / (smooth.error or 1)) ** 2, 0) ** 0.5
    spectrum = _scanned(sample, smooth, scans) if scans.are_usable else None
    # On a grid, a smooth surrogate errs where whole lines are held out, and not at the runs.
    is_smooth = smooth.is_fine or not (smooth.is_white or sample.is_scattered)
    if spectrum is None and (is_smooth or not share):
        return None
    if spectrum is None and smooth.is_white and not scans.are_usable:
        first = max(_LEAST_FREQUENCY, _FIRST_BAND / sample.spacing)
        spectrum = _Spectrum(first * _BANDS, _BANDS**-_FALL)
    elif spectrum is None:
        spectrum, share = _Spectrum(np.array([1 / sample.spacing]), np.ones(1)), share * _SLOW_SHARE
    d, basin = len(best), smooth.landscape.basin
    lengths = spectrum.frequencies.repeat(d)
    lengths *= 2 ** generator.uniform(-0.5, 0.5, len(lengths))
    frequencies = np.tile(_rotation(d, generator), len(spectrum.sizes)) * lengths
    weights = spectrum.sizes.repeat(d) * (2 / d) ** 0.5 / np.linalg.norm(spectrum.sizes)
    bottom = float(smooth.landscape.smooth(smooth.lowest[None])[0])
    phases = np.pi - (smooth.lowest if basin else best) @ frequencies
    if smooth.is_white and not basin:
        phases = generator.uniform(0, 2 * np.pi, len(phases))
    texture = Texture(frequencies, phases, weights, 1.0, 0.0, 1.0, 0.0, bottom)
    if smooth.is_fine:  # Only the scans have seen it.
        return texture._replace(size=float(np.linalg.norm(spectrum.sizes)))
    texture = _like_errors(texture, sample, smooth.predicted, generator)
    return texture._replace(size=share * texture.size)


def _rotation(d: int, generator: np.random.Generator) -> Floats:
    return np.linalg.qr(generator.normal(size=(d, d)))[0]


def _scanned(sample: Sample, smooth: Smooth, scans: Scans) -> _Spectrum | None:
    """The scales at which the errors bend more sharply than at the scale above, and than the trend.

    On a smooth function, second differences shrink with the square of the step.
    """
    d = sample.points.shape[1]
    trend = smooth.landscape.smooth(scans.points.reshape(-1, d)).reshape(scans.heights.shape)
    bends = scans.bends(scans.heights - trend)
    own_bends = scans.bends(scans.heights)
    curvatures = own_bends / SCAN_STEPS**2
    is_rough = np.r_[False, curvatures[1:] > _ROUGH_RATIO * curvatures[:-1]]
    is_rough &= (bends > scans.bends(trend)) & (own_bends > _ROUNDING * sample.spread)
    if not is_rough.any():
        return None
    # Each step sees its own band and all finer ones.
    squares = np.maximum(bends**2 - np.r_[bends[1:], 0] ** 2, _LEAST_OWN * bends**2)
    sizes = np.sqrt(squares) / _MEDIAN_BEND
    frequencies = np.r_[2 * d**0.5 / SCAN_STEPS[:-1], _NOISE_FREQUENCY]
    used = is_rough.copy()
    if not smooth.is_fine:
        used[: is_rough.argmax()] = True
    return _Spectrum(frequencies[used], sizes[used])


def _like_errors(
    texture: Texture, sample: Sample, predicted: Floats, generator: np.random.Generator
) -> Texture:
    """The likeliest growth, and the quantiles of the errors in the better half of the runs."""
    errors, h = sample.heights - predicted, np.maximum(predicted - texture.bottom, 0)
    growths, ceilings = np.array([*product(_GROWTHS, _CEILINGS)]).T
    scales = 1 + growths[:, None] * h / (1 + h / ceilings[:, None])
    sizes = np.mean(abs(errors / scales), axis=1) + 1e-300  # Laplace's law forgives outliers.
    best = int(np.argmin(np.log(sizes) + np.log(scales).mean(axis=1)))
    wanted = np.quantile((errors / scales[best])[predicted <= np.median(predicted)], _QUANTILES)
    waves = np.cos(generator.uniform(0, 2 * np.pi, (_DRAWS, len(texture.phases))))
    drawn = [texture._replace(skew=skew).added(np.zeros(_DRAWS), waves) for skew in SKEWS]
    shapes = np.quantile(drawn, _QUANTILES, axis=1).T
    fits = shapes @ wanted / np.linalg.norm(shapes, axis=1)
    size = fits.max() / np.linalg.norm(shapes[fits.argmax()])
    return texture._replace(
        size=float(max(size, 0)),
        growth=float(growths[best]),
        ceiling=float(ceilings[best]),
        skew=float(SKEWS[fits.argmax()]),
    )
