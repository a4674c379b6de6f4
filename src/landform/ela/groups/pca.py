"""pca: how many directions hold the variance of the sample."""

from collections.abc import Collection

from landform.ela.entries import SHARE, Feature, Group, Option
from landform.ela.numerics.backend import Array
from landform.ela.sample import Sample, Value, Values

_MATRICES = {
    "cov_x": "covariance of x",
    "cor_x": "correlation of x",
    "cov_init": "covariance of x and y",
    "cor_init": "correlation of x and y",
}


def pca(sample: Sample, wanted: Collection[str], *, proportion: float) -> Values:
    """Principal components (Kerschke and Trautmann 2019).

    From the eigenvalues of the covariance or correlation matrix of x, or of x with y (`init`):
    `expl_var` is the fewest components that hold `proportion` of their sum, over the number of
    columns, and `expl_var_PC1` is the largest one's share.
    """
    xp, x = sample.xp, sample.x_spread
    inputs = sample.shared("correlations", lambda: x.unit @ x.unit.T)
    for matrix in _MATRICES:
        count, first = f"expl_var.{matrix}", f"expl_var_PC1.{matrix}"
        if count not in wanted and first not in wanted:
            continue
        entries, sd = sample.lift(inputs[None, ...]), sample.lift(x.sd[None, :])
        if matrix.endswith("init"):
            entries, sd = _with_objective(sample, sample.lift(x.unit), entries, sd)
        if matrix.startswith("cov"):
            sd = sd / sample.backend.array(sample.backend.host(sd).max(axis=1, keepdims=True))
            entries = entries * sd[:, :, None] * sd[:, None, :]
        variances = xp.linalg.eigvalsh(entries)
        shares = xp.flip(variances, axis=1) / xp.sum(variances, axis=1, keepdims=True)
        # The equal shares of a factorial design reach the proportion only to rounding.
        short = xp.cumulative_sum(shares, axis=1) < proportion - 1e-12
        needed = (xp.sum(xp.astype(short, shares.dtype), axis=1) + 1) / shares.shape[1]
        undefined = sample.constant_y if matrix == "cor_init" else ()
        yield Value(count, needed + sample.zeros, undefined)
        yield Value(first, shares[:, 0] + sample.zeros, undefined)


def _with_objective(
    sample: Sample, standard: Array, inputs: Array, x_sd: Array
) -> tuple[Array, Array]:
    """The correlation matrix and standard deviations of (x, y), for each objective."""
    xp, y, m, d = sample.xp, sample.y_spread, sample.m, sample.frame.d
    cross = y.unit @ standard.T
    upper = xp.concat([xp.broadcast_to(inputs, (m, d, d)), cross[:, :, None]], axis=2)
    lower = xp.concat([cross, sample.zeros[:, None] + 1], axis=1)
    x_sd = xp.broadcast_to(x_sd * sample.frame.unit, (m, d))
    sd = xp.concat([x_sd, (y.sd / sample.y_scale[1])[:, None]], axis=1)
    return xp.concat([upper, lower[:, None, :]], axis=1), sd


GROUP = Group(
    "pca",
    pca,
    tuple(
        Feature(f"expl_var.{matrix}", f"Share of components needed, from the {what}.", "")
        for matrix, what in _MATRICES.items()
    )
    + tuple(
        Feature(
            f"expl_var_PC1.{matrix}",
            f"The first component's share, from the {what}.",
            "xy" if matrix.endswith("init") else "x",
        )
        for matrix, what in _MATRICES.items()
    ),
    {"proportion": Option(0.9, "The share of the variance that `expl_var` must reach.", SHARE)},
)
