"""What Torch asks of its own optimizers, and every kind of tensor that it may hand to one."""

import copy
import gc
import json
import weakref

import pytest
import torch
from neat_fronts import EVERYTHING, GRADIENTS, PLAYERS
from samples import DATA
from torch import nn
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils._python_dispatch import TorchDispatchMode

import landform as lf
from landform.neat.torch import NEAT

VALUES = torch.tensor(GRADIENTS, dtype=torch.float32)
STORED = json.loads((DATA / "neat_checkpoints" / "torch.json").read_text())


@pytest.fixture(params=[True, False], ids=["fused", "plain"])
def fused(request):
    return request.param


def stepped(dtype=torch.float32, **options):
    weights = nn.Parameter(VALUES[0].to(dtype, copy=True))
    optimizer, weights.grad = NEAT([weights], **options), VALUES[1].to(dtype, copy=True)
    optimizer.step()
    return weights, optimizer


class Tagged(torch.Tensor):
    """A subclass that sees every function, and has memory of its own."""


KINDS = {
    "negated": lambda t: torch._neg_view(-t),
    "negated with gaps": lambda t: torch.complex(t, -t).conj().imag,
    "transposed": lambda t: t.T.contiguous().T,
    "offset": lambda t: torch.cat([t, t])[len(t) :],
    "with gaps": lambda t: t.repeat_interleave(2, dim=1)[:, ::2],
    "subclass": lambda t: t.clone().as_subclass(Tagged),
    "wrapper": lambda t: TwoTensor(t.clone(), t.clone()),
}
GRADIENT_KINDS = {
    "sparse": torch.Tensor.to_sparse,
    "uncoalesced": lambda t: (t / 2).to_sparse(1) + (t / 2).to_sparse(1),
}
ROLES = [(kind, role) for kind in KINDS for role in ("weights", "gradient", "state")]
ROLES = [each for each in ROLES if each[0] != "wrapper"] + [("wrapper", "weights")]


@pytest.mark.parametrize("options", [{"alpha": 1.0}, EVERYTHING], ids=["default", "everything"])
@pytest.mark.parametrize(("kind", "role"), ROLES + [(kind, "gradient") for kind in GRADIENT_KINDS])
def test_every_kind_of_tensor_steps_by_its_values(kind, role, options, fused):
    found = []
    for make in ((KINDS | GRADIENT_KINDS)[kind], torch.clone):
        # The odd one comes second, behind a parameter that gives nothing away.
        first, weights = VALUES[0].clone(), (make if role == "weights" else torch.clone)(VALUES[0])
        optimizer = NEAT([first, weights], fused=fused, **options)
        for gradient in VALUES[1:]:
            first.grad = gradient
            weights.grad = make(gradient) if role == "gradient" or kind == "wrapper" else gradient
            optimizer.step()
            state = optimizer.state[weights]
            if role == "state":
                state["momentum"] = make(state["momentum"].clone())
        found.append([first.tolist(), getattr(weights, "b", weights).resolve_neg().tolist()])
    torch.testing.assert_close(*map(torch.tensor, found))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "wrapper"] + ["sparse"])
def test_every_kind_of_stack_steps_by_its_values(kind, fused):
    found = []
    for make in ((KINDS | GRADIENT_KINDS)[kind], torch.clone):
        weights = torch.zeros(3)
        optimizer = NEAT([weights], fused=fused, **EVERYTHING)
        for stack in VALUES:
            optimizer.step(players={weights: make(stack)})
        found.append(weights)
    torch.testing.assert_close(*found)


def test_a_zero_tensor_without_memory_is_a_gradient_of_zeros(fused):
    weights, optimizer = stepped(fused=fused)
    weights.grad = torch._efficientzerotensor(weights.shape)
    optimizer.step()
    torch.testing.assert_close(weights.data, VALUES[0] - 0.01 * 1.9 * VALUES[1])


def test_freed_memory_is_never_read():
    weights, optimizer = stepped()
    weights.grad.untyped_storage().resize_(0)
    with pytest.raises(lf.InputError, match="freed"):
        optimizer.step()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_parameters_that_share_memory_both_move_it(dtype, fused):
    memory = torch.zeros(3, dtype=dtype)
    a, b = nn.Parameter(memory), nn.Parameter(memory)
    a.grad, b.grad = torch.ones_like(a), 2 * torch.ones_like(b)
    NEAT([a, b], 1.0, beta=0.0, fused=fused).step()
    assert memory.tolist() == [-3] * 3


def test_a_gradient_may_be_the_weights_themselves(fused):
    weights = nn.Parameter(torch.ones(3))
    optimizer = NEAT([weights], opponent_source="previous_gradient", fused=fused)
    weights.grad = weights.data
    optimizer.step()
    assert optimizer.state[weights]["previous_gradient"].tolist() == [1] * 3


def test_no_step_changes_a_gradient_or_moves_on_zeros(fused):
    weights, _ = stepped(fused=fused, **EVERYTHING)
    assert torch.equal(weights.grad, VALUES[1])
    weights = nn.Parameter(VALUES[0].clone())
    optimizer = NEAT([weights], adaptive_preconditioning=True, fused=fused)
    for gradient in (None, torch.zeros(4, 3)):
        weights.grad = gradient
        optimizer.step()
        assert torch.equal(weights, VALUES[0])


def test_loading_hooks_act_as_for_sgd():
    def repair(optimizer, state_dict):
        changed = copy.deepcopy(state_dict)
        changed["param_groups"] = changed.pop("renamed")
        changed["state"][0]["momentum"] += 1e-3
        return changed

    def double(optimizer):
        optimizer.state[weights]["momentum"] *= 2

    weights, optimizer = stepped(torch.bfloat16)
    momentum, saved = optimizer.state[weights]["momentum"].clone(), optimizer.state_dict()
    saved["renamed"] = saved.pop("param_groups")
    optimizer.register_load_state_dict_pre_hook(repair)
    optimizer.register_load_state_dict_post_hook(double, prepend=True)
    for _ in range(2):
        optimizer.load_state_dict(saved)
        assert torch.equal(optimizer.state[weights]["momentum"], 2 * (momentum + 1e-3))


def test_a_saving_hook_has_the_last_word():
    _, optimizer = stepped()
    optimizer.register_state_dict_post_hook(lambda _, saved: {"keys": sorted(saved)})
    assert optimizer.state_dict() == {"keys": ["format_version", "param_groups", "state"]}


def test_step_hooks_run_once_a_step_of_either_kind():
    (weights, optimizer), calls = stepped(), []
    optimizer.register_step_pre_hook(lambda *_: calls.append("before"))
    optimizer.register_step_post_hook(lambda *_: calls.append("after"))
    optimizer.step()
    optimizer.player_step(weights.sum(dim=0))
    assert calls == ["before", "after"] * 2


def test_loading_keeps_foreign_state_and_shares_no_memory():
    (weights, optimizer), (other, resumed) = stepped(), stepped()
    optimizer.state[weights]["label"] = 7
    saved = optimizer.state_dict()
    before = copy.deepcopy(saved["state"][0]["momentum"])
    resumed.load_state_dict(saved)
    resumed.step()
    assert resumed.state[other]["label"] == 7
    assert torch.equal(saved["state"][0]["momentum"], before)


def test_a_checkpoint_that_does_not_fit_changes_nothing():
    weights, optimizer = stepped()
    saved = copy.deepcopy(optimizer.state_dict())
    saved["state"][0] |= {"momentum": torch.zeros(3), "step": 7}
    with pytest.raises(lf.InputError, match="has shape"):
        optimizer.load_state_dict(saved)
    assert optimizer.state[weights]["step"] == 1


@pytest.mark.parametrize("name", STORED)
def test_a_checkpoint_of_commit_644350f_continues_to_the_same_weights(name, fused):
    case = STORED[name]
    dtype, saved = getattr(torch, case["dtype"]), case["state_dict"]
    state = {k: v if k == "step" else torch.tensor(v) for k, v in saved["state"]["0"].items()}
    weights = torch.tensor(case["weights"], dtype=dtype)
    optimizer = NEAT([weights], fused=fused)
    optimizer.load_state_dict(saved | {"state": {0: state}})
    for gradient, stack in zip(GRADIENTS[4:], PLAYERS[4:], strict=True):
        weights.grad = torch.tensor(gradient, dtype=dtype)
        players = {weights: torch.tensor(stack, dtype=dtype)}
        optimizer.step(players=players if name == "players" else None)
    torch.testing.assert_close(weights.float(), torch.tensor(case["continued"]), atol=1e-6, rtol=0)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda p: NEAT(p), TypeError, "should be an iterable"),
        (lambda p: NEAT([]), ValueError, "empty parameter list"),
        (lambda p: NEAT([{"params": p}] * 2), ValueError, "more than one parameter group"),
        (lambda p: NEAT([p], torch.ones(2)), ValueError, "Tensor lr must be 1-element"),
        (lambda p: NEAT([("name", p), p + 0]), ValueError, "with/without names"),
        (lambda p: NEAT([p]).add_param_group([p]), TypeError, "must be a dict"),
        (lambda p: NEAT([{"params": p, "maximize": True}]), ValueError, "negate the loss"),
        (lambda p: NEAT([p.to_sparse()]), ValueError, "got torch.sparse_coo"),
    ],
)
def test_bad_arguments_raise_what_torch_raises(make, error, message):
    with pytest.raises(error, match=message):
        make(torch.ones(2))


def test_a_tensor_is_a_rate(fused):
    assert torch.equal(*(stepped(lr=lr, fused=fused)[0] for lr in (0.5, torch.tensor([0.5]))))


def test_a_rate_on_the_device_is_never_read():
    weights = torch.empty(3, device="meta")  # Reading a value would raise.
    optimizer, weights.grad = NEAT([weights], torch.empty((), device="meta")), weights.clone()
    optimizer.step()
    assert optimizer.state[weights]["step"] == 1


def test_a_compiled_step_is_the_same_step():
    (weights, optimizer), (plain, other) = stepped(), stepped()
    torch.compile(lambda: optimizer.step(), backend="eager")()
    other.step()
    assert torch.equal(weights, plain)


def test_steps_go_on_after_inference_mode(fused):
    (weights, optimizer), (plain, other) = (stepped(fused=fused) for _ in range(2))
    optimizer = copy.deepcopy(optimizer)
    (weights,) = optimizer.param_groups[0]["params"]
    weights.grad = plain.grad
    for inside in (True, False):
        with torch.inference_mode(inside):
            optimizer.step()
        other.step()
    assert torch.equal(weights, plain)


def test_an_optimizer_is_freed_without_the_garbage_collector(fused):
    stepped(fused=fused)  # Torch's imports on first use keep their callers' frames.
    gc.disable()
    try:
        reference = weakref.ref(stepped(fused=fused)[1])
        assert reference() is None
    finally:
        gc.enable()


class Counted(TorchDispatchMode):
    """The operations dispatched inside."""

    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.names.append(operation.__name__)
        return operation(*args, **(kwargs or {}))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("options", [{}, {"adaptive_preconditioning": True, "weight_decay": 0.1}])
def test_the_plain_steps_operations_do_not_grow_with_the_tensors(dtype, options):
    counts = []
    for make, size in ((NEAT, 2), (NEAT, 200), (torch.optim.AdamW, 200)):
        parameters = [torch.ones(k % 7 + 1, 3, dtype=dtype) for k in range(size)]
        for parameter in parameters:
            parameter.grad = torch.ones_like(parameter)
        optimizer = make(
            parameters, **options | {"fused": False} if make is NEAT else {"foreach": True}
        )
        optimizer.step()
        with Counted() as counted:
            optimizer.step()
        counts.append(len(counted.names))
    assert counts[0] == counts[1] < counts[2]
