"""ela_curv: slopes and curvatures at the sample's points."""

from collections.abc import Collection

import numpy as np

from landform.arrays import Floats
from landform.ela.entries import Feature, Group, Option, number, whole_number
from landform.ela.numerics.statistics import norm
from landform.ela.probing.probe import Prober, by_running
from landform.ela.sample import Sample, Values
from landform.ela.summaries import Found, summarise, summary_features
from landform.parallel import spans

_STATISTICS = ("min", "lq", "mean", "med", "uq", "max", "sd")
_MEANINGS = {
    "grad_norm": "the gradient's length",
    "grad_scale": "the gradient's largest over smallest absolute coordinate",
    "hessian_cond": "the Hessian's largest over smallest absolute eigenvalue",
}
_MAX_INPUTS = 200  # A limit, set above real use.


def ela_curv(
    sample: Sample, wanted: Collection[str], *, points_an_input: int, step: float
) -> Values:
    """Curvature (Mersmann et al. 2011).

    At random rows, central differences over `step` and half of it are extrapolated to a step of 0.
    Near a bound the probes move inward together, so none leaves the box. A ratio has no value at a
    point where its smaller part is 0 to rounding, and `nas` is the share of such points and failed
    ones. A point takes 2d² + 2d + 1 runs, or 4d + 1 if `hessian_cond` is not selected.
    """
    d, curved = sample.frame.d, any(name.startswith("hessian") for name in wanted)

    def measure(probe: Prober) -> Found:
        if curved and d > _MAX_INPUTS:
            return dict.fromkeys(
                wanted, f"a Hessian in over {_MAX_INPUTS} inputs is past the limit"
            )
        axes = np.eye(d)
        first, second = np.triu_indices(d if curved else 0, 1)
        lines = np.concatenate([axes, axes[first] + axes[second]])
        stencil = np.concatenate([np.zeros((1, d)), *(lines * size for size in (1, -1, 0.5, -0.5))])
        count = probe.afford(min(points_an_input * d, sample.n), "points", each=len(stencil))
        points = probe.rows[sample.generator().permutation(sample.n)[:count]]
        parts = [
            _at(probe, points[rows], stencil, step)
            for rows in spans(count, max(1, (1 << 20) // stencil.size))
        ]
        found: dict[str, float | str] = {}
        for name, values in zip(_MEANINGS, np.concatenate(parts, axis=1), strict=True):
            usable = values[np.isfinite(values)]
            found |= summarise(f"{name}.{{}}", usable, _STATISTICS, "point at which it is defined")
            found[f"{name}.nas"] = 1 - len(usable) / count
        return found

    return by_running(sample, wanted, measure)


def _at(probe: Prober, points: Floats, stencil: Floats, step: float) -> Floats:
    """The three series, shape (3, points)."""
    (count, d), centres = points.shape, points.clip(step, 1 - step)
    values = probe((centres[:, None] + step * stencil).reshape(-1, d)).reshape(count, -1)
    noise = (probe.resolution + 2e-16 * np.abs(values).max(axis=1)) / probe.span + 1e-16
    rises = (values[:, 1:] - values[:, :1]) / probe.span
    ahead, behind, near_ahead, near_behind = np.split(rises, 4, axis=1)
    slopes = ((8 * (near_ahead - near_behind) - (ahead - behind)) / (6 * step))[:, :d]
    bends = (16 * (near_ahead + near_behind) - (ahead + behind)) / (3 * step**2)
    conditions = np.full(count, np.nan)
    if bends.shape[1] == d * (d + 1) // 2:
        hessians, (first, second) = np.eye(d) * bends[:, :d, None], np.triu_indices(d, 1)
        crossed = (bends[:, d:] - bends[:, first] - bends[:, second]) / 2
        hessians[:, first, second] = hessians[:, second, first] = crossed
        slopes = slopes + np.einsum("pij,pj->pi", np.nan_to_num(hessians), points - centres)
        known, stretch = np.isfinite(bends).all(axis=1), probe.widths.max() / probe.widths
        sizes = np.abs(np.linalg.eigvalsh(hessians[known]))
        regular = sizes.min(axis=1) > 25 * d**0.5 * noise[known] / step**2
        if np.ptp(stretch):
            sizes = np.abs(np.linalg.eigvalsh(hessians[known] * stretch * stretch[:, None]))
        conditions[known] = sizes.max(axis=1) / np.where(regular, sizes.min(axis=1), np.nan)
    else:
        slopes = slopes + bends * (points - centres)
    sloped, slopes = np.abs(slopes).min(axis=1) > 30 * noise / step, np.abs(slopes) / probe.widths
    return np.array(
        [
            norm(slopes) * (probe.span / probe.unit),
            slopes.max(axis=1) / np.where(sloped, slopes.min(axis=1), np.nan),
            conditions,
        ]
    )


GROUP = Group(
    "ela_curv",
    ela_curv,
    tuple(
        feature
        for name, meaning in _MEANINGS.items()
        for feature in (
            *summary_features(f"{name}.{{}}", _STATISTICS, meaning),
            Feature(f"{name}.nas", "Share of points at which that has no value."),
        )
    ),
    {
        "points_an_input": Option(100, "How many rows to use, per input.", whole_number(1)),
        "step": Option(
            0.001,
            "The larger step, as a share of each input's range.",
            number("from 1e-8 to 0.5", lambda value: 1e-8 <= value <= 0.5),
        ),
    },
    default=False,
    cost=lambda n, d, points_an_input, **_: min(points_an_input * d, n) * (2 * d * (d + 1) + 1),
)
