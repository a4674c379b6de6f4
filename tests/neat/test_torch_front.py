import copy
import io

import numpy as np
import pytest
import torch
from neat_fronts import EVERYTHING, Contract

import landform as lf
from landform import neat
from landform.neat.torch import NEAT


@pytest.fixture(params=[True, False], ids=["fused", "plain"])
def fused(request):
    return request.param


@pytest.fixture
def run(device, fused):
    def drive(start, gradients, players=False, dtype="float32", **options):
        def tensor(values, first=0):
            made = torch.tensor(np.array(values), dtype=getattr(torch, dtype), device=device)
            return made.movedim(-1, first) if made.ndim == np.ndim(start) + first else made

        weights = torch.nn.Parameter(tensor(start).contiguous())
        optimizer, path = NEAT([weights], fused=fused, **options), []
        for gradient in gradients:
            if players:
                optimizer.step(players={weights: tensor(gradient, 1)})
            else:
                weights.grad = tensor(gradient)
                optimizer.step()
            path.append(weights.movedim(0, -1).tolist())
        return np.array(path), optimizer.diagnostic_snapshot()

    return drive


class TestContract(Contract):
    pass


def network(device="cpu", dtype=torch.float32):
    torch.manual_seed(0)
    layers = torch.nn.Conv2d(2, 3, 2), torch.nn.Tanh(), torch.nn.Flatten(), torch.nn.Linear(12, 2)
    return torch.nn.Sequential(*layers).to(device, dtype)


def losses(model, seed):
    """Two tasks that pull against each other."""
    like = model[0].weight
    images = torch.randn(8, 2, 3, 3, generator=torch.Generator().manual_seed(seed))
    out = model(images.to(like.device, like.dtype)).float()
    return torch.stack([(out - 1).square().mean(), (out + seed % 3).square().mean()])


def train(model, optimizer, seeds, scheduler=None):
    for seed in seeds:
        optimizer.zero_grad()
        losses(model, seed).mean().backward()
        optimizer.step()
        if scheduler:
            scheduler.step()
    return flat(model)


def flat(model):
    return torch.cat([p.detach().flatten() for p in model.parameters()])


@pytest.mark.parametrize("adam", [False, True])
def test_without_the_correction_it_is_sgd_or_adamw(adam, device, fused):
    ours, theirs = network(device), network(device)
    options = (
        {"adaptive_preconditioning": True, "bias_correction": True, "weight_decay": 0.1}
        if adam
        else {}
    )
    peer = (
        torch.optim.AdamW(theirs.parameters(), 0.02, weight_decay=0.1)
        if adam
        else torch.optim.SGD(theirs.parameters(), 0.002, 0.9)
    )
    found = train(
        ours, NEAT(ours.parameters(), 0.02, nce_mode="off", fused=fused, **options), range(20)
    )
    torch.testing.assert_close(found, train(theirs, peer, range(20)), atol=2e-6, rtol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16, torch.float64])
@pytest.mark.parametrize("how", ["checkpoint", "deepcopy"])
def test_resuming_is_exact(dtype, how, device):
    model = network(device, dtype)
    groups = [{"params": model[0].parameters(), "alpha": 0.9}, {"params": model[3].parameters()}]
    optimizer = NEAT(groups, **EVERYTHING)
    train(model, optimizer, range(4))
    if how == "deepcopy":
        twin, resumed = copy.deepcopy((model, optimizer))
    else:
        twin, file = copy.deepcopy(model), io.BytesIO()
        torch.save(optimizer.state_dict(), file)
        resumed = NEAT([{"params": twin[k].parameters()} for k in (0, 3)])
        resumed.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    assert torch.equal(train(twin, resumed, range(4, 9)), train(model, optimizer, range(4, 9)))


def test_a_foreign_or_newer_checkpoint_is_refused():
    model = network()
    optimizer = NEAT(model.parameters())
    with pytest.raises(lf.InputError, match="not a checkpoint of NEAT"):
        optimizer.load_state_dict(torch.optim.SGD(model.parameters()).state_dict())
    with pytest.raises(lf.InputError, match="newer"):
        optimizer.load_state_dict(optimizer.state_dict() | {"format_version": 99})


def test_each_group_has_its_own_options_and_default_rate():
    a, b, c = (torch.nn.Parameter(torch.zeros(2)) for _ in range(3))
    optimizer = NEAT([{"params": [a]}, {"params": [b], "update_mode": "lion", "name": "head"}])
    optimizer.add_param_group({"params": [c], "lr": 0.0})
    a.grad, b.grad, c.grad = torch.ones(3, 2)
    optimizer.step()
    assert [p[0].item() for p in (a, b, c)] == pytest.approx([-0.01, -1e-4, 0])
    with pytest.raises(lf.InputError, match="Did you mean 'beta'"):
        NEAT([{"params": [a], "betas": (0.9, 0.99)}])


def test_one_cycle_moves_the_rate_and_beta():
    weights = torch.nn.Parameter(torch.zeros(()))
    optimizer = NEAT([weights])
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=1.0, total_steps=10)
    expected = momentum = 0.0
    for _ in range(9):
        group, weights.grad = optimizer.param_groups[0], torch.ones(())
        momentum = group["momentum"] * momentum + 1 - group["momentum"]
        expected -= group["lr"] * momentum
        optimizer.step()
        scheduler.step()
    assert weights.item() == pytest.approx(expected)


def test_a_closure_is_evaluated_and_its_loss_returned():
    ours, plain = network(), network()

    def closure():
        loss = losses(ours, 0).mean()
        loss.backward()
        return loss

    assert NEAT(ours.parameters()).step(closure) == losses(plain, 0).mean()
    assert torch.equal(flat(ours), train(plain, NEAT(plain.parameters()), [0]))


@pytest.mark.parametrize("options", [{}, EVERYTHING, {"opponent_source": "blended"}])
@pytest.mark.parametrize("switch_at", [0, 3])
def test_channels_last_gives_the_same_weights(options, switch_at, device):
    ours, plain = network(device, torch.float64), network(device, torch.float64)
    optimizer = NEAT(ours.parameters(), **options)
    train(ours, optimizer, range(switch_at))
    ours.to(memory_format=torch.channels_last)
    expected = train(plain, NEAT(plain.parameters(), **options), range(6))
    torch.testing.assert_close(train(ours, optimizer, range(switch_at, 6)), expected)


def test_strided_expanded_sparse_empty_and_unused_tensors():
    storage = torch.zeros(4, 6)
    strided, embedding = torch.nn.Parameter(storage[:, ::2]), torch.nn.Embedding(3, 2, sparse=True)
    empty, unused = torch.nn.Parameter(torch.zeros(0)), torch.nn.Parameter(torch.zeros(2))
    before = embedding.weight.detach().clone()
    embedding(torch.tensor([1])).sum().backward()
    strided.grad, empty.grad = torch.ones(()).expand(4, 3), torch.zeros(0)
    optimizer = NEAT([strided, embedding.weight, empty, unused], lr=10)
    optimizer.step()
    assert storage.tolist() == [pytest.approx([-1, 0] * 3)] * 4
    assert (before - embedding.weight).sum(dim=1).tolist() == pytest.approx([0, 2, 0])
    assert unused not in optimizer.state


def test_autograd_notices_that_the_weights_moved():
    model = network()
    loss = losses(model, 0).sum()
    loss.backward(retain_graph=True)
    NEAT(model.parameters()).step()
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_threads_change_no_weight(monkeypatch):
    monkeypatch.setattr("landform.neat.torch.memory._VALUES_A_THREAD", 1)
    found = []
    for threads in (1, 3, 16):
        monkeypatch.setattr(torch, "get_num_threads", lambda count=threads: count)
        model = network()
        found.append(train(model, NEAT(model.parameters(), **EVERYTHING), range(4)).tolist())
    assert found[0] == found[1] == found[2]


def test_the_default_state_is_four_bytes_a_parameter():
    model = network()
    optimizer = NEAT(model.parameters())
    train(model, optimizer, [0])
    tensors = [
        v for state in optimizer.state.values() for v in state.values() if torch.is_tensor(v)
    ]
    assert sum(tensor.nbytes for tensor in tensors) == 4 * len(flat(model))


@pytest.mark.parametrize("spoil", ["gradient", "option"])
def test_an_error_in_the_last_group_comes_before_any_change(spoil):
    model = network()
    optimizer = NEAT([{"params": model[k].parameters()} for k in (0, 3)])
    before = train(model, optimizer, [0])
    if spoil == "gradient":
        model[3].bias.grad[0] = torch.nan
    else:
        optimizer.param_groups[1]["alpha"] = -1
    with pytest.raises(lf.InputError):
        optimizer.step()
    assert torch.equal(flat(model), before)


def test_on_a_device_a_bad_gradient_sits_the_step_out(device):
    good, bad = (torch.nn.Parameter(torch.ones(3, device=device)) for _ in range(2))
    optimizer = NEAT([good, bad], fused=False, **EVERYTHING)
    good.grad, bad.grad = torch.tensor([[1, 1, 1], [1, torch.inf, 1]], device=device)
    optimizer.step()
    assert (good < 1).all() & (bad == 1).all()
    assert all(v.isfinite().all() for v in optimizer.state[bad].values() if torch.is_tensor(v))
    assert optimizer.diagnostic_snapshot()["skipped_fraction"] == 0.5


@pytest.mark.parametrize("players", [False, True])
def test_a_step_never_reads_a_value_from_the_device(players):
    weights = torch.nn.Parameter(torch.empty(4, 3, device="meta"))  # Reading one would raise.
    optimizer, weights.grad = NEAT([weights], **EVERYTHING), torch.empty_like(weights)
    optimizer.step(players={weights: weights.new_empty(2, 4, 3)} if players else None)
    assert optimizer.state[weights]["step"] == 1


def test_complex_parameters_are_refused():
    with pytest.raises(lf.InputError, match="real floating-point"):
        NEAT([torch.nn.Parameter(torch.ones(2, dtype=torch.complex64))])


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_float64_beyond_the_range_of_its_squares(run, size):
    assert run([1.0], [[size], [-size]], dtype="float64")[1]["mean_conflict_ratio"] == 0.5


@pytest.mark.parametrize("vectorize", [False, True])
def test_player_step_differentiates_each_loss(vectorize, device):
    ours, by_hand = network(device), network(device)
    head = torch.nn.Parameter(torch.ones((), device=device))
    optimizer, other = (
        NEAT([*ours.parameters(), head], alpha=1),
        NEAT(by_hand.parameters(), alpha=1),
    )
    for seed in range(4):
        first, second = losses(ours, seed)
        optimizer.player_step([first + head, second], vectorize=vectorize)
        rows = [
            torch.autograd.grad(losses(by_hand, seed)[k], list(by_hand.parameters()))
            for k in range(2)
        ]
        other.step(
            players={p: torch.stack(g) for p, *g in zip(by_hand.parameters(), *rows, strict=True)}
        )
    torch.testing.assert_close(flat(ours), flat(by_hand))
    assert head.item() == pytest.approx(1 - 0.05 * sum(1 - 0.9**t for t in range(1, 5)))
    assert other.diagnostic_snapshot()["correction_active_fraction"] > 0.3


@pytest.mark.parametrize("players", [False, True])
def test_a_grad_scaler_unscales_and_skips_overflow(players, device):
    ours, plain = network(device), network(device)
    optimizer, other = NEAT(ours.parameters()), NEAT(plain.parameters())
    scaler = torch.amp.GradScaler(device, init_scale=1024)
    for seed, factor in [(0, 1), (1, torch.inf), (2, 1)]:
        if players:
            optimizer.player_step(losses(ours, seed) * factor, scaler=scaler)
        else:
            optimizer.zero_grad()
            scaler.scale(losses(ours, seed).mean() * factor).backward()
            scaler.step(optimizer)
        scaler.update()
    for seed in (0, 2):
        other.player_step(losses(plain, seed)) if players else train(plain, other, [seed])
    torch.testing.assert_close(flat(ours), flat(plain))
    assert scaler.get_scale() == 512


@pytest.mark.parametrize("players", [False, True])
def test_autocast_does_not_reach_into_a_step(players, device, fused):
    found, rows = [], torch.tensor([[1.001, 2, 3], [-1, 0, -2.003]], device=device)
    for enabled in (False, True):
        weights = torch.nn.Parameter(torch.zeros(3, device=device))
        optimizer = NEAT([weights], fused=fused)
        for row in rows:
            weights.grad = row
            with torch.autocast(device, torch.bfloat16, enabled):
                optimizer.step(players={weights: rows} if players else None)
        found.append(weights.tolist())
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda p: NEAT([p]).step(players={p.detach(): torch.ones(3, 2)}), "own parameters"),
        (lambda p: NEAT([p]).step(players={"weight": torch.ones(3, 2)}), "own parameters"),
        (lambda p: NEAT([p]).player_step([p.sum(), 0.5]), "one number for each player"),
        (lambda p: NEAT([p]).player_step(p.sum()), "one number for each player"),
        (lambda p: NEAT([p]).player_step(p.detach()), "no loss depends"),
        (lambda p: NEAT([p], momentum=0.9), "Did you mean 'beta'"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(lf.InputError, match=message):
        misuse(torch.nn.Parameter(torch.ones(2)))


def test_a_task_without_a_gradient_is_a_silent_player():
    weights = torch.nn.Parameter(torch.zeros(2))
    NEAT([weights]).player_step({"busy": weights.sum(), "idle": torch.zeros(())})
    assert weights.tolist() == pytest.approx([-0.005] * 2)


def test_preconditioning_cannot_start_late():
    model = network()
    optimizer = NEAT(model.parameters())
    train(model, optimizer, [0])
    optimizer.param_groups[0]["adaptive_preconditioning"] = True
    with pytest.raises(lf.InputError, match="cannot be switched on"):
        optimizer.step()


@pytest.mark.parametrize(
    "options", [{}, EVERYTHING, {"opponent_source": "blended", "prune_threshold": 0.1}]
)
def test_packed_tensors_of_many_sizes_step_as_the_fused_ones(options, device):
    found = []
    for fused in (True, False):
        torch.manual_seed(0)
        shapes, place = [(), (2048,), (3, 2049), (5,), (70, 100)], "cpu" if fused else device
        parameters = [torch.nn.Parameter(torch.randn(shape).double().to(place)) for shape in shapes]
        optimizer = NEAT(parameters, fused=fused, **options)
        for step in range(7):
            for index, parameter in enumerate(parameters):
                gradient = torch.randn(parameter.shape).double() + (-1) ** step
                parameter.grad = None if step == index else gradient.to(place) * 10.0**index
            optimizer.step()
        found.append(([p.detach().cpu() for p in parameters], optimizer.diagnostic_snapshot()))
    torch.testing.assert_close(*found)


def test_diagnostics_for_each_tensor(fused):
    steady, idle, late, turning = (torch.zeros(2) for _ in range(4))
    for names, groups in [
        ([0, 2, 3], [{"params": [steady, idle, late]}, {"params": [turning]}]),
        (["a", "c", "d"], zip("abcd", (steady, idle, late, turning), strict=True)),
    ]:
        optimizer = NEAT(groups, fused=fused)
        for step in range(4):
            steady.grad, turning.grad = torch.ones(2), torch.ones(2) * (-1) ** step
            late.grad = turning.grad if step > 1 else None
            optimizer.step()
        found = {k: v["mean_conflict_ratio"] for k, v in optimizer.tensor_diagnostics().items()}
        assert found == pytest.approx(dict(zip(names, [0, 1 / 2, 2 / 4], strict=True)))
        assert optimizer.diagnostic_snapshot()["mean_conflict_ratio"] == pytest.approx(3 / 10)


@pytest.mark.parametrize("options", [{}, EVERYTHING])
@pytest.mark.parametrize("players", [2, 7, 40])
def test_players_on_many_tensors_step_as_each_would_alone(options, players, fused):
    rng, config = np.random.default_rng(players), neat.Config(output_axis=0, **options)
    arrays = [rng.normal(size=shape) for shape in [(), (3, 2049), (5,), (2, 3, 2, 2), (4,)]]
    parameters = [torch.tensor(array) for array in arrays]
    parameters[3] = parameters[3].to(memory_format=torch.channels_last)
    optimizer, states = (
        NEAT(parameters, fused=fused, **options),
        [neat.init(a, config) for a in arrays],
    )
    for _ in range(3):
        stacks = [rng.normal(size=(players, *array.shape)) for array in arrays]
        stacks[1][0], stacks[2] = 0, stacks[2] * 1e-20  # An idle player, and squares near zero.
        optimizer.step(players=dict(zip(parameters, map(torch.tensor, stacks), strict=True)))
        steps = map(neat.player_step, arrays, stacks, states, [config] * len(arrays))
        arrays, states, _ = zip(*steps, strict=True)
    torch.testing.assert_close(parameters, list(map(torch.tensor, arrays)))
