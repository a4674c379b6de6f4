"""Least-squares fits of several models to several objectives, and the gradient through them."""

from __future__ import annotations  # Otherwise each call builds those of its inner functions.

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.ela.geometry.frame import Frame
from landform.ela.geometry.least_squares import Solver
from landform.ela.numerics.polynomials import terms_of


class Fits(NamedTuple):
    """Of x and y as `Moments.unit` has them, with x then scaled to a standard deviation of 1."""

    unexplained: Floats  # (models, m): the residual sum of squares.
    coefficients: list[Floats]  # (m, terms), for each model whose coefficients were asked for.
    pull_back: Callable[[Floats, list[Floats], bool], tuple[Floats, Floats | None]]
    """From gradients in those two to the gradient in y and, if asked, in x."""


def fit(frame: Frame, solvers: dict[str, Solver], y: Floats, exact: Collection[str]) -> Fits:
    """Fit y, shape (m, n). The models in `exact` also give their coefficients."""
    among, (m, n) = terms_of(frame.d, *solvers), y.shape
    basis, order = frame.basis(among), list(solvers)
    places = {model: terms_of(frame.d, model).places(among) for model in solvers}
    projected, rough = basis.project(y), np.zeros((len(solvers), m, among.size))
    for index, (model, solver) in enumerate(solvers.items()):
        rough[index][:, places[model]] = solver.solve(projected[:, places[model]])
    residuals = y - basis.predict(rough.reshape(-1, among.size)).reshape(-1, m, n)
    # An error in the coefficients reaches the residuals' squares only squared. The coefficients
    # themselves take one step of refinement.
    coefficients = []
    for model in exact:
        index = order.index(model)
        step = solvers[model].solve(basis.project(residuals[index], places[model]))
        coefficients.append(rough[index][:, places[model]] + step)

    def pull_back(
        on_unexplained: Floats, on_coefficients: list[Floats], to_x: bool
    ) -> tuple[Floats, Floats | None]:
        # With B the basis and r the residuals, dc = (BBᵀ)⁻¹ (dB r + B (dy − dBᵀ c)). At a solution
        # the sum of squares does not move with c.
        on_y, duals = residuals * (2 * on_unexplained)[..., None], np.zeros(rough.shape)
        for model, gradient in zip(exact, on_coefficients, strict=True):
            duals[order.index(model)][:, places[model]] = solvers[model].solve(gradient)
        if exact:
            on_y += basis.predict(duals.reshape(-1, among.size)).reshape(on_y.shape)
        on_x = None
        if to_x:
            on_x = -basis.pull_back(rough.reshape(-1, among.size), on_y.reshape(-1, n))
            for index in map(order.index, exact):
                on_x += basis.pull_back(duals[index], residuals[index])
        return on_y.sum(axis=0), on_x

    return Fits(np.vecdot(residuals, residuals), coefficients, pull_back)
