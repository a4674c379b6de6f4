"""Run by test_distributed.py, once for each of two ranks: `two_processes.py RANK FOLDER`.

Each case returns what it found and what one process finds on all the data, or raises.
"""

import copy
import datetime
import gc
import json
import sys
import traceback
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.algorithms import Join
from torch.distributed.checkpoint import state_dict as checkpoints
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from torch.nn.parallel import DistributedDataParallel as DDP
from torch.utils.checkpoint import checkpoint

import landform as lf
from landform.neat.torch import NEAT, backward

EVERYTHING = {
    **dict.fromkeys(["adaptive_preconditioning", "bias_correction", "adaptive_alpha"], True),
    **dict.fromkeys(["adaptive_correction", "gradient_centralization"], True),
    **{"weight_decay": 0.1, "decouple_weight_decay": False, "lookahead_k": 3, "lr": 0.05},
}
X = torch.randn(16, 4, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
Y = torch.stack([X.sum(dim=1), X[:, 0] - 3 * X[:, 1:].sum(dim=1)], dim=1)


class Tasks(nn.Module):
    """A trunk and two heads. Its sizes are odd, and a head has too few rows for two shards."""

    def __init__(self, reentrant=False):
        super().__init__()
        torch.manual_seed(0)
        self.trunk = nn.Sequential(nn.Linear(4, 5), nn.Tanh(), nn.Linear(5, 3))
        self.heads, self.reentrant = nn.ModuleList(nn.Linear(3, 1) for _ in range(2)), reentrant
        self.double()

    def forward(self, x):
        if self.reentrant:
            shared = checkpoint(self.trunk, x.clone().requires_grad_(), use_reentrant=True)
        else:
            shared = self.trunk(x)
        return [head(shared)[:, 0] for head in self.heads]


class Branching(Tasks):
    """The first rank's rows take one branch, and no row takes the other."""

    def __init__(self):
        super().__init__()
        self.taken, self.never = nn.Linear(4, 1).double(), nn.Linear(4, 1).double()

    def forward(self, x):
        first, second = super().forward(x)
        chosen = torch.isin(x[:, 0], X[::2, 0])
        return [first + chosen * self.taken(x)[:, 0] if chosen.any() else first, second]


def one_branch():
    model = Branching()
    model.never.requires_grad_(False)
    return model


class Embedded(Tasks):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(5, 4, sparse=True).double()

    def forward(self, x):
        return super().forward(x + self.table((x[:, 0] > 0).long() + 2 * (x[:, 1] > 0)))


def mine():
    return slice(dist.get_rank(), None, 2)


def losses(model, rows):
    return [(out - y).square().mean() for out, y in zip(model(X[rows]), Y[rows].T, strict=True)]


def flat(model):
    whole = [p.full_tensor() if isinstance(p, DTensor) else p for p in model.parameters()]
    return torch.cat([p.detach().flatten() for p in whole]).tolist()


def by_sum(model, optimizer, rows):
    optimizer.zero_grad()
    sum(losses(model, rows)).backward()
    optimizer.step()


def by_player_step(model, optimizer, rows, **options):
    optimizer.player_step(losses(model, rows), **options)


def by_stacks(model, optimizer, rows):
    parameters = list(model.parameters())
    found = [
        torch.autograd.grad(loss, parameters, retain_graph=True, materialize_grads=True)
        for loss in losses(model, rows)
    ]
    optimizer.step(players={p: torch.stack(g) for p, *g in zip(parameters, *found, strict=True)})


def by_backward(model, optimizer, rows, part=lambda model: model):
    optimizer.zero_grad()
    backward(losses(model, rows), part(getattr(model, "module", model)), alpha=1.0)
    optimizer.step()


def by_name(model, optimizer, rows):
    """The ranks list the tasks in different orders."""
    pairs = list(zip("ab", losses(model, rows), strict=True))
    optimizer.player_step(dict(pairs[:: -1 if rows.start else 1]))


def by_accumulating(model, optimizer, rows):
    optimizer.zero_grad()
    with getattr(model, "no_sync", nullcontext)():
        sum(losses(model, range(8)[rows])).backward()
        backward(losses(model, range(8)[rows]), model, alpha=1.0)
    backward(losses(model, range(8, 16)[rows]), model, alpha=1.0)
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()


def compare(wrap, step, make=Tasks, **options):
    found = []
    for model, rows in ((wrap(make()), mine()), (make(), slice(None))):
        optimizer = NEAT(model.parameters(), **{"alpha": 1.0, "lr": 0.3} | options)
        for _ in range(5):  # Past the first lookahead.
            step(model, optimizer, rows)
        found.append([*flat(model), optimizer.diagnostic_snapshot()["mean_conflict_ratio"]])
    return found


def sharded(model, shape=(2,)):
    mesh = init_device_mesh("cpu", shape, mesh_dim_names=("copies", "shards")[-len(shape) :])
    fully_shard(model.trunk, mesh=mesh)
    return fully_shard(model, mesh=mesh)


def placed(placement, partial_gradient, size=1.0, **options):
    """A parameter as tensor parallelism leaves it."""
    mesh, found = init_device_mesh("cpu", (2,)), []
    start, *gradients = X.view(4, 4, 4)[:, :3, :3]
    for spread in (True, False):
        weights = nn.Parameter(distribute_tensor(start, mesh, [placement]) if spread else +start)
        optimizer = NEAT([weights], **options)
        for gradient in gradients:
            gradient = size * gradient
            if spread and partial_gradient:
                gradient = DTensor.from_local(gradient * (3 - 5 * mine().start), mesh, [Partial()])
            elif spread:
                gradient = distribute_tensor(gradient, mesh, [placement])
            weights.grad = gradient
            optimizer.step()
        found.append(flat(nn.ParameterList([weights])))
    return found


def resumed_from_shards():
    """One process goes on from the checkpoint of two, and the two from their own."""
    model, again, whole = sharded(Tasks()), sharded(Tasks()), Tasks()
    optimizer = NEAT(model.parameters(), **EVERYTHING)
    for _ in range(4):
        by_sum(model, optimizer, mine())
    found = []
    for other, rows, full in ((again, mine(), False), (whole, slice(None), True)):
        options = checkpoints.StateDictOptions(full_state_dict=full)
        weights, state = checkpoints.get_state_dict(model, optimizer, options=options)
        resumed = NEAT(other.parameters(), **EVERYTHING)
        checkpoints.set_state_dict(
            other, resumed, model_state_dict=weights, optim_state_dict=copy.deepcopy(state)
        )
        for _ in range(4):
            by_sum(other, resumed, rows)
        found += flat(other)
    for _ in range(4):
        by_sum(model, optimizer, mine())
    return found, 2 * flat(model)


def refused(attempt, model):
    """The message, provided that nothing moved."""
    before = flat(model)
    try:
        attempt(model, NEAT(model.parameters()), mine())
    except lf.InputError as error:
        getattr(model, "reshard", lambda: None)()
        return str(error) if flat(model) == before else "it moved"
    return "it was accepted"


def sharded_trunk():
    model = Tasks()
    fully_shard(model.trunk, mesh=init_device_mesh("cpu", (2,)), reshard_after_forward=True)
    return model


def on_heads(model, optimizer, rows):
    backward(losses(model, rows), model.heads)


def spoilt_shard(model, optimizer, rows):
    sum(losses(model, rows)).backward()
    if rows.start:
        model.trunk[0].weight.grad.to_local()[0] = torch.nan
    optimizer.step()


def uneven(model, optimizer, rows):
    optimizer.player_step(losses(model, rows)[rows.start :])


def joined(model, optimizer, rows):
    with Join([model]):
        by_player_step(model, optimizer, rows)


def apart(wrap):
    """Models that share no wrapper are each their own: the first rank even steps more often."""
    found = []
    for model in (wrap(Tasks()), Tasks()):
        optimizer = NEAT(model.parameters())
        for _ in range(3 - dist.get_rank()):
            by_player_step(model, optimizer, mine())
        found.append(flat(model))
    return found


def alone(model):
    return DDP(model, process_group=dist.new_subgroups(1)[0])


UNUSED, STATIC = partial(DDP, find_unused_parameters=True), partial(DDP, static_graph=True)
VIEWS = partial(DDP, gradient_as_bucket_view=True)
CHECKPOINTED = partial(Tasks, reentrant=True)
EQUAL = {
    "DDP, step": lambda: compare(DDP, by_sum),
    "DDP, player_step": lambda: compare(DDP, by_player_step),
    "DDP, player_step, every option": lambda: compare(DDP, by_player_step, **EVERYTHING),
    "DDP, vectorized": lambda: compare(DDP, partial(by_player_step, vectorize=True)),
    "DDP, given stacks": lambda: compare(DDP, by_stacks),
    "DDP, named players": lambda: compare(DDP, by_name),
    "DDP, a copied wrapper": lambda: compare(lambda m: copy.deepcopy(DDP(m)), by_player_step),
    "DDP, backward": lambda: compare(DDP, by_backward),
    "DDP, backward on the trunk": lambda: compare(
        DDP, partial(by_backward, part=lambda m: m.trunk)
    ),
    "DDP, bucket views": lambda: compare(VIEWS, by_backward),
    "DDP, accumulated and clipped": lambda: compare(DDP, by_accumulating),
    "DDP, unused, backward": lambda: compare(UNUSED, by_backward, Branching, weight_decay=0.1),
    "DDP, unused, player_step": lambda: compare(UNUSED, by_player_step, Branching),
    "DDP, unused, accumulated": lambda: compare(UNUSED, by_accumulating, Branching),
    "DDP, a branch of one rank": lambda: compare(DDP, by_backward, one_branch),
    "DDP, static, backward": lambda: compare(STATIC, by_backward),
    "DDP, static, player_step": lambda: compare(STATIC, by_player_step),
    "DDP, static, bucket views": lambda: compare(
        partial(STATIC, gradient_as_bucket_view=True), by_backward
    ),
    "DDP, checkpointed, backward": lambda: compare(DDP, by_backward, CHECKPOINTED),
    "DDP, checkpointed, player_step": lambda: compare(DDP, by_player_step, CHECKPOINTED),
    "DDP, checkpointed, accumulated": lambda: compare(DDP, by_accumulating, CHECKPOINTED),
    "DDP, checkpointed, bucket views": lambda: compare(VIEWS, by_accumulating, CHECKPOINTED),
    "DDP, sparse": lambda: compare(DDP, by_backward, Embedded),
    "DDP, a group of one": lambda: apart(alone),
    "no wrapper": lambda: apart(lambda same: same),
    "FSDP2": lambda: compare(sharded, by_sum),
    "FSDP2, plain": lambda: compare(sharded, by_sum, fused=False),
    "FSDP2, every option": lambda: compare(sharded, by_sum, **EVERYTHING),
    "FSDP2, every option, plain": lambda: compare(sharded, by_sum, fused=False, **EVERYTHING),
    "FSDP2, centralized across": lambda: compare(sharded, by_sum, output_axis=1, **EVERYTHING),
    "FSDP2, copies": lambda: compare(partial(sharded, shape=(2, 1)), by_sum),
    "FSDP2, resumed": resumed_from_shards,
    "columns": lambda: placed(Shard(1), False, **EVERYTHING),
    "partial sums": lambda: placed(Replicate(), True, **EVERYTHING),
    "squares that overflow": lambda: placed(Shard(0), False, 1e200, lr=1e-200, alpha=1.0),
}
REFUSED = {
    "FSDP2, player_step": lambda: refused(by_player_step, sharded(Tasks())),
    "FSDP2, backward": lambda: refused(on_heads, sharded(Tasks())),
    "FSDP2, below the model": lambda: refused(on_heads, sharded_trunk()),
    "FSDP2, NaN in one shard": lambda: refused(spoilt_shard, sharded(Tasks())),
    "DDP, other players": lambda: refused(uneven, DDP(Tasks())),
    "DDP, static, checkpointed": lambda: refused(by_backward, STATIC(CHECKPOINTED())),
    "DDP, Join": lambda: refused(joined, DDP(Tasks())),
    "FSDP": lambda: refused(
        lambda *_: NEAT(FullyShardedDataParallel(Tasks(), device_id=X.device).parameters()), Tasks()
    ),
}


def outcome(case):
    try:
        return case()
    except Exception:
        return traceback.format_exc()


if __name__ == "__main__":
    rank, folder = int(sys.argv[1]), Path(sys.argv[2])
    torch.set_num_threads(1)
    gc.freeze()  # Each new model is searched for, which is quicker without Torch's own objects.
    dist.init_process_group(
        "gloo", (folder / "meeting").as_uri(), datetime.timedelta(seconds=60), 2, rank
    )
    results = {name: outcome(case) for name, case in (EQUAL | REFUSED).items()}
    (folder / f"{rank}.json").write_text(json.dumps(results))
    dist.barrier()
    dist.destroy_process_group()
