"""The terms of polynomial models, and products with their basis that never build it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.numerics.backend import Array, Backend
from landform.ela.numerics.statistics import Spread

# Of the factors (1, x, x²), how many powers of x are terms, and how many are multiplied in pairs.
_POWERS = {
    "lin_simple": (1, 0),
    "quad_simple": (2, 0),
    "lin_w_interact": (1, 1),
    "quad_w_interact": (2, 1),
    "quartic_w_interact": (2, 2),
}


class Terms(NamedTuple):
    """The first `plain` factors, then every product of two of the `paired` factors after the 1."""

    plain: int
    paired: int

    @property
    def size(self) -> int:
        return self.plain + self.paired * (self.paired - 1) // 2


@lru_cache(maxsize=256)
def terms_of(d: int, *models: str) -> Terms:
    """The fewest terms that hold all these models of d inputs."""
    plain, paired = map(max, zip(*(_POWERS[model] for model in models), strict=True))
    return Terms(1 + plain * d, paired * d)


@lru_cache(maxsize=64)
def places(model: Terms, among: Terms) -> Indices:
    """Where a model's terms are among those of a larger one."""
    products = np.flatnonzero(np.triu_indices(among.paired, 1)[1] < model.paired)
    return np.append(np.arange(model.plain), among.plain + products)


@lru_cache(maxsize=64)
def _triangle(terms: Terms) -> tuple[Indices, Indices, Array]:
    """Each product's cell in the flat square of pairs; each cell's term; which cells have one."""
    upper = np.triu(np.ones((terms.paired, terms.paired)), 1)
    cells, term_of = np.flatnonzero(upper), np.zeros(upper.size, np.intp)
    term_of[cells] = np.arange(terms.plain, terms.size)
    return cells, term_of.reshape(upper.shape), upper


def factors(backend: Backend, x: Spread, terms: Terms) -> Array:
    """1, x and, if the terms have it, x², for standardised x; one factor a row."""
    xp, (d, n) = backend.xp, x.z.shape
    standard = x.unit * (n - 1) ** 0.5
    squares = [standard * standard] if terms.plain > d + 1 else []
    return xp.concat([backend.array(np.ones((1, n))), standard, *squares])


def project(rows: Floats, terms: Terms, values: Floats) -> Floats:
    """The product of values, shape (m, n), with each term; `rows` are the factors."""
    plain = values @ rows[: terms.plain].T
    if terms.paired < 2:
        return plain
    paired = rows[1 : terms.paired + 1]
    square = ((values[:, None, :] * paired) @ paired.T).reshape(len(values), -1)
    return np.concatenate([plain, square.take(_triangle(terms)[0], axis=1)], axis=1)


def predict(backend: Backend, rows: Array, terms: Terms, coefficients: Array) -> Array:
    """The polynomials with these coefficients, shape (..., terms), at every point."""
    plain = coefficients[..., : terms.plain] @ rows[: terms.plain]
    if terms.paired < 2:
        return plain
    paired, (_, term_of, upper) = rows[1 : terms.paired + 1], _triangle(terms)
    square = backend.take(coefficients, term_of) * backend.array(upper)
    return plain + backend.xp.sum((square @ paired) * paired, axis=-2)
