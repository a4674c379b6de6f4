"""`backward` and `player_step`: every gradient arrives, or it is an error."""

import copy

import numpy as np
import pytest
import torch
from neat_fronts import by_definition
from torch import nn
from torch.utils.checkpoint import checkpoint

import landform as lf
from landform.neat.torch import NEAT, backward

X = torch.randn(16, 4, generator=torch.Generator().manual_seed(0))


@pytest.fixture
def model():
    torch.manual_seed(0)
    trunk = nn.Sequential(nn.Linear(4, 5), nn.Tanh(), nn.Linear(5, 3))
    return nn.ModuleDict({"trunk": trunk, "heads": nn.ModuleList(nn.Linear(3, 1) for _ in "abc")})


def losses(model, x=X, through=lambda trunk, x: trunk(x)):
    shared = through(model.trunk, x)
    return [(head(shared) - 3 * (k - 1)).square().mean() for k, head in enumerate(model.heads)]


def expected(model, found, alpha=0.25):
    """The corrected gradients by the definition. Where one task alone has any, there is no k."""
    each = []
    for p in model.parameters():
        rows = [
            torch.autograd.grad(loss, p, retain_graph=True, materialize_grads=True)
            for loss in found
        ]
        stack = np.array([row.to_dense().numpy() for (row,) in rows])
        several = sum(row.any() for row in stack) > 1
        each.append(-by_definition(0, [stack], alpha, 0, 1) if several else stack.mean(axis=0))
    return [torch.tensor(gradient, dtype=torch.float32) for gradient in each]


def grads(model):
    return [p.grad for p in model.parameters()]


class Reversible(torch.autograd.Function):
    """Hides a module's parameters from the graph, as a checkpoint does."""

    @staticmethod
    def forward(ctx, trunk, x):
        ctx.trunk, ctx.x = trunk, x.detach()
        return trunk(x)

    @staticmethod
    def backward(ctx, gradient):
        with torch.enable_grad():
            ctx.trunk(ctx.x).backward(gradient)
        return None, None


def shared_with_a_checkpoint(trunk, x):
    return (trunk(x) + checkpoint(trunk, x, use_reentrant=True)) / 2


TRUNKS = {
    "plain": lambda trunk, x: trunk(x),
    "checkpoint": lambda trunk, x: checkpoint(trunk, x, use_reentrant=False),
    "reentrant": lambda trunk, x: checkpoint(trunk, x, use_reentrant=True),
    "shared": shared_with_a_checkpoint,
    "custom": Reversible.apply,
}


@pytest.mark.parametrize("trunk", TRUNKS)
@pytest.mark.parametrize("vectorize", [False, True])
def test_the_corrected_gradient_reaches_the_trunk_and_every_head(model, trunk, vectorize):
    wanted, stepped = expected(model, losses(model), alpha=1.0), copy.deepcopy(model)
    x = X.clone().requires_grad_()
    backward(losses(model, x, TRUNKS[trunk]), model, alpha=1.0, vectorize=vectorize)
    torch.testing.assert_close(grads(model), wanted)
    optimizer = NEAT(stepped.parameters(), 1.0, alpha=1.0, beta=0.0)
    optimizer.player_step(losses(stepped, x, TRUNKS[trunk]), vectorize=vectorize)
    moves = [p - q for p, q in zip(model.parameters(), stepped.parameters(), strict=True)]
    torch.testing.assert_close(moves, wanted)
    assert optimizer.diagnostic_snapshot()["mean_correction_ratio"] > 0.01


@pytest.mark.parametrize("trunk", ["plain", "reentrant"])
@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_all_else_gets_the_gradient_of_the_reduced_loss(model, trunk, reduction):
    x, outside = X.clone().requires_grad_(), [*model.trunk.parameters()]
    total = getattr(torch.stack(losses(model, x)), reduction)()
    wanted = torch.autograd.grad(total, [x, *outside])
    backward(losses(model, x, TRUNKS[trunk]), model.heads.parameters(), player_reduction=reduction)
    torch.testing.assert_close([x.grad, *grads(model.trunk)], list(wanted))


@pytest.mark.parametrize("trunk", ["plain", "reentrant"])
def test_gradients_accumulate_and_hooks_act_once(model, trunk):
    halves = [expected(model, losses(model, x)) for x in X.split(8)]
    wanted, heard = [a + b for a, b in zip(*halves, strict=True)], []
    weight = model.trunk[0].weight
    weight.register_hook(lambda gradient: 2 * gradient)
    weight.register_post_accumulate_grad_hook(lambda p: heard.append(p.grad.clone()))
    for x in X.split(8):
        backward(losses(model, x.clone().requires_grad_(), TRUNKS[trunk]), model)
    torch.testing.assert_close(grads(model), [2 * wanted[0], *wanted[1:]])
    torch.testing.assert_close(heard, [2 * halves[0][0], 2 * wanted[0]])


def test_scaling_clipping_and_another_optimizer(model):
    plain, scaler = copy.deepcopy(model), torch.amp.GradScaler("cpu", init_scale=1024)
    optimizer, other = (torch.optim.AdamW(each.parameters()) for each in (model, plain))
    for factor in (torch.inf, 1):
        optimizer.zero_grad()
        found = losses(model)
        backward(scaler.scale([found[0] * factor, *found[1:]]), model)
        scaler.unscale_(optimizer)
        nn.utils.clip_grad_norm_(model.parameters(), 0.1)
        scaler.step(optimizer)
        scaler.update()
    for p, gradient in zip(plain.parameters(), expected(plain, losses(plain)), strict=True):
        p.grad = gradient
    nn.utils.clip_grad_norm_(plain.parameters(), 0.1)
    other.step()
    torch.testing.assert_close(
        (grads(model), model.state_dict()), (grads(plain), plain.state_dict())
    )
    assert scaler.get_scale() == 512


def test_a_sparse_gradient_stays_sparse():
    table = nn.Embedding(5, 2, sparse=True)
    found = [table(torch.tensor([0, 1, 1])).sum(), -table(torch.tensor([1, 3])).exp().sum()]
    wanted = expected(table, found)
    backward(found, table)
    torch.testing.assert_close([table.weight.grad.to_dense()], wanted)
    assert table.weight.grad.coalesce().indices().tolist() == [[0, 1, 3]]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64])
def test_gradients_have_their_parameters_type_and_layout(dtype):
    layer = nn.Conv2d(2, 3, 2).to(dtype, memory_format=torch.channels_last)
    layer.unused, layer.empty = nn.Parameter(torch.ones(2)), nn.Parameter(torch.ones(0))
    layer.bias.requires_grad_(False)
    out = layer(X.view(2, 2, 4, 4).to(dtype)).sum() + layer.empty.sum()
    (whole,) = torch.autograd.grad(out, layer.weight, retain_graph=True)
    backward({"up": out, "down": -2 * out, "idle": torch.zeros(())}, layer, alpha=0.5)
    torch.testing.assert_close(layer.weight.grad, whole * (0.5 - 1) / 3)
    assert layer.weight.grad.stride() == layer.weight.stride()
    assert (layer.bias.grad, layer.unused.grad, layer.empty.grad.shape) == (None, None, (0,))


def test_player_step_refuses_a_parameter_that_it_does_not_hold(model):
    optimizer, before = NEAT(model.trunk.parameters()), copy.deepcopy(model.state_dict())
    found = losses(model)
    with pytest.raises(lf.InputError, match=r"does not hold.*backward"):
        optimizer.player_step(found)
    torch.testing.assert_close(model.state_dict(), before)
    backward(found, model)  # The graph is still whole.
    model.heads.requires_grad_(False)
    optimizer.player_step(losses(model))
    assert not torch.equal(model.trunk[0].weight, before["trunk.0.weight"])


def test_player_step_replaces_zero_grad(model):
    clean = copy.deepcopy(model)
    sum(losses(model)).backward()
    for each in (model, clean):
        NEAT(each.parameters()).player_step(losses(each))
    torch.testing.assert_close(model.state_dict(), clean.state_dict())
    assert set(grads(model)) == {None}


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda m: backward(sum(losses(m)), m), "one number for each player"),
        (lambda m: backward([], m), "one number for each player"),
        (lambda m: backward(3.0, m), "one number for each player"),
        (lambda m: backward(losses(m), nn.Linear(1, 1)), "the right model"),
        (lambda m: backward(losses(m), NEAT(m.parameters())), "a module or its parameters"),
        (lambda m: backward(losses(m), [p + 0 for p in m.parameters()]), "or its parameters"),
        (lambda m: backward(losses(m), m, nesterov=True), "needs an optimizer"),
        (lambda m: backward(losses(m), m, alpha=-1), "alpha must be"),
    ],
)
def test_misuse_is_named_and_leaves_no_gradient(model, misuse, message):
    with pytest.raises(lf.InputError, match=message):
        misuse(model)
    assert set(grads(model)) == {None}
