"""Tensors give NumPy's values, and the gradients that the catalogue claims."""

import weakref

import numpy as np
import pytest
import torch
from samples import DESIGNS, assert_same, base, design, wavy_bowl

import landform as lf
from landform.ela.numerics import polynomials
from landform.ela.numerics.statistics import Spread

CATALOGUE = [info for info in lf.list_features() if "torch" in info.backends]
NAMES = [info.name for info in CATALOGUE]
X, Y = base()


def tracked(values, device="cpu", dtype=torch.float64):
    return torch.tensor(np.array(values), device=device, dtype=dtype, requires_grad=True)


@pytest.mark.parametrize("kind", DESIGNS)
@pytest.mark.parametrize("scale", ["xy", "y", "none"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_tensors_agree_with_arrays(kind, scale, dtype, device):
    points = design(kind, 300, 3)
    x, y = tracked(points, device, dtype), tracked(wavy_bowl(points), device, dtype)
    expected = lf.features(
        x.numpy(force=True), y.numpy(force=True), NAMES, scale=scale, maximize=True
    )
    for arguments in [(x, y), (x.detach(), y.detach()), (x.numpy(force=True), y)]:
        found = lf.features(*arguments, NAMES, scale=scale, maximize=True)
        assert {(v.shape, v.dtype, v.device) for v in found.values()} == {((), dtype, y.device)}
        assert_same(found.to_pandas(), expected, 1e-6)
        assert found.reasons == expected.reasons


@pytest.mark.parametrize("scale", ["xy", "none"])
def test_gradcheck_and_the_claims_of_the_catalogue(scale, device):
    points = design("uniform", 52, 2, seed=4)
    x, y = tracked(points, device), tracked(wavy_bowl(points), device)
    options = {"nbc_soft": {"temperature": 0.02}}

    def measure(x, y):
        return torch.stack(list(lf.features(x, y, NAMES, scale=scale, options=options).values()))

    assert measure(x, y).isfinite().all()
    assert torch.autograd.gradcheck(
        measure, (x, y), eps=1e-7, atol=1e-6, rtol=1e-5, nondet_tol=1e-10
    )
    found = lf.features(x, y, NAMES, scale=scale, options=options)
    for info in CATALOGUE:
        in_x, in_y = torch.autograd.grad(found[info.name], (x, y), retain_graph=True)
        claims = info.differentiable_x, info.differentiable_y
        assert (bool(in_x.abs().max() > 1e-9), bool(in_y.abs().max() > 1e-9)) == claims, info.name


@pytest.mark.parametrize("p", [1, 3, np.inf])
def test_gradcheck_with_other_metrics_bounds_and_several_blocks(p, device):
    points = design("uniform", 300, 2)
    options = {group: {"minkowski_p": p} for group in ("nbc", "disp", "fitness_distance")}

    def measure(x):
        found = lf.features(x, wavy_bowl(points), list(options), bounds=(-6, 6), options=options)
        return torch.stack(list(found.values()))

    assert torch.autograd.gradcheck(
        measure, tracked(points, device), eps=1e-8, fast_mode=True, nondet_tol=1e-10
    )


def test_gradcheck_of_fits_with_repeated_and_two_level_inputs():
    points = design("repeated", 45, 2)
    levels = torch.tensor(np.arange(45) % 2.0)[:, None]

    def measure(x, y):
        found = lf.features(torch.cat([x, levels], dim=1), y, ["*adj_r2", "*coef*x"], scale="y")
        return torch.stack(list(found.values()))

    y = wavy_bowl(points) + np.random.default_rng(0).normal(size=45)
    assert torch.autograd.gradcheck(measure, (tracked(points), tracked(y)))


def test_a_batch_has_the_values_and_gradients_of_its_rows(device):
    x, batch = tracked(X, device), tracked([Y, np.ones(200), np.sin(Y)], device)
    found = lf.Design(x).features(batch, NAMES)
    for row in range(3):
        alone = lf.features(x, batch[row], NAMES)
        assert_same(found.to_pandas().loc[row], dict(alone.to_pandas()))
        totals = (
            sum(v[row].nan_to_num() for v in found.values()),
            sum(v.nan_to_num() for v in alone.values()),
        )
        torch.testing.assert_close(
            *(torch.autograd.grad(t, (x, batch), retain_graph=True) for t in totals)
        )


@pytest.mark.parametrize("kind", ["uniform", "repeated", "grid"])
@pytest.mark.parametrize("scale", ["xy", "none"])
@pytest.mark.parametrize(
    "change",
    [
        lambda y: y * 1e200,
        lambda y: y * 1e-200,
        lambda y: 10.0 ** np.interp(y, (y.min(), y.max()), (-200, 200)),
        lambda y: np.floor(y / 20),
        lambda y: 0 * y,
    ],
)
def test_every_gradient_is_finite(kind, scale, change, device):
    points = design(kind, 120, 3)
    x, y = tracked(points, device), tracked(change(wavy_bowl(points)), device)
    found = lf.features(x, y, NAMES, scale=scale)
    assert {name for name in found if not found[name].isfinite()} == set(found.reasons)
    values = torch.stack(list(found.values()))  # So each gradient passes through every feature.
    for name, value in zip(found, values, strict=True):
        assert all(
            g.isfinite().all() for g in torch.autograd.grad(value, (x, y), retain_graph=True)
        ), name


def test_a_design_outlives_backward_passes_modes_and_changes_in_place():
    x = tracked(X)
    points = lf.Design(x)
    with torch.inference_mode():
        points.features(torch.tensor(Y), NAMES)
        lf.Design(X).features(torch.tensor(Y), NAMES)
    gradients = []
    for _ in range(2):
        y = tracked(Y)
        total = sum(points.features(y, NAMES).values())
        with torch.no_grad():
            x += torch.rand_like(x)
            y *= -1
        gradients.append(torch.autograd.grad(total, (x, y)))
    torch.testing.assert_close(*gradients)


def test_rows_and_columns_that_are_left_out_get_no_gradient():
    x, y = tracked(np.c_[X, np.ones(200)]), tracked(np.r_[np.nan, Y[1:]])
    sum(lf.features(x, y, missing="drop").values()).backward()
    assert not any(part.any() for part in (x.grad[0], x.grad[:, 3], y.grad[0]))
    assert x.grad[1:, :3].all()


def test_the_default_for_tensors_is_what_has_a_torch_form():
    found = lf.features(X, torch.tensor(Y))
    assert list(found) == [info.name for info in CATALOGUE if info.default]
    assert list(lf.features(X, torch.tensor(Y), "ela_distr")) == [
        "ela_distr.skewness",
        "ela_distr.kurtosis",
    ]


@pytest.mark.parametrize(
    "select", ["ic", "ic.*", ["nbc", "ela_level"], "ela_distr.number_of_peaks"]
)
def test_a_feature_without_a_torch_form_is_refused(select):
    with pytest.raises(lf.InputError, match="has no Torch form"):
        lf.features(torch.tensor(X), Y, select)


def test_second_derivatives_are_refused():
    y = tracked(Y)
    with pytest.raises(lf.LandformError, match="first derivatives only"):
        torch.autograd.grad(sum(lf.features(X, y).values()), y, create_graph=True)


def test_gradcheck_of_the_quartic_and_of_a_basis_that_comes_in_blocks(monkeypatch):
    monkeypatch.setattr(polynomials, "_KEPT_CELLS", 0)
    monkeypatch.setattr(polynomials, "_BLOCK_CELLS", 0)

    def measure(x, y):
        return torch.stack(list(lf.features(x, y, ["ela_meta", "*quartic*"]).values()))

    assert torch.autograd.gradcheck(measure, (tracked(X), tracked(Y)), fast_mode=True)


def test_a_graph_does_not_keep_itself_alive(monkeypatch):
    made, attach = [], Spread.attached
    monkeypatch.setattr(Spread, "attached", lambda *a: made.append(weakref.ref(a[2])) or attach(*a))
    lf.features(tracked(X), tracked(Y), NAMES)
    assert made
    assert all(moments() is None for moments in made)
