"""The passes on Torch tensors in host memory, compiled."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from landform import quick_numpy
from landform.errors import InputError
from landform.neat.config import Config
from landform.neat.kernels import fused
from landform.neat.ops import Batch, Moved, Ops
from landform.neat.rule import Array, Correction, Pair, Schedule
from landform.neat.torch.device import DeviceOps
from landform.parallel import map_blocks

_VALUES_A_THREAD = 500_000
_NUMPY_TYPES = {torch.float32: np.float32, torch.float64: np.float64}


class HostOps(DeviceOps):
    """Decisions in NumPy, which is quicker on a few numbers, and the heavy passes compiled.

    Weights and state are changed in place where their layout allows. A parameter's tensors must
    have one shape and one type, float32 or float64.
    """

    scalars = quick_numpy.xp
    eager = True

    packed = Ops.packed

    def counts(self, steps: list[int], like: Array) -> Array:
        return np.array(steps, np.float64)

    def gather(self, values: Sequence[Array]) -> Array:
        return np.array(
            [v if isinstance(v, np.ndarray) else v.tolist() for v in values], np.float64
        )

    def factor(self, value: Array, like: Array) -> Array:
        return torch.from_numpy(np.array(value, _NUMPY_TYPES[like.dtype]))

    def scatter(self, vector: Array, old: list[Array]) -> list[Array]:
        for tensor, value in zip(old, vector.tolist(), strict=True):
            tensor.fill_(value)
        return old

    def blend(self, old: list[Array], new: list[Array], decay: float) -> list[Array]:
        torch._foreach_lerp_(old, new, 1 - decay)
        return old

    def gram(self, rows: Array) -> Array:
        return Ops.gram(self, rows.numpy(force=True))

    def compare(self, firsts: Sequence[Array], seconds: Sequence[Array]) -> Pair:
        ones = np.ones(len(firsts))
        batch = Batch([], list(firsts), {}, ones, 0.0)
        return self.measure(_PLAIN, batch, list(seconds), Schedule(ones, ones, ones))[0]

    def measure(
        self, config: Config, batch: Batch, opponents: list[Array], plan: Schedule
    ) -> tuple[Pair, Pair]:
        both = config.adaptive_preconditioning and config.precondition_nce
        read = [opponents, batch.gradients, *([batch.slots["second_moment"]] if both else [])]
        dots, numbers = (
            np.empty((len(opponents), 6)),
            _numbers(config, batch, Correction(batch.t, batch.t), plan, 1.0),
        )
        _run(fused.measure, _laid_out(read), *numbers, lambda part: (both, dots[part]))
        if opponents[0].dtype == torch.float64 and not (
            np.isfinite(dots).all() and dots[:, 0].min() > 1e-280
        ):
            return _Rescaling().measure(config, batch, opponents, plan)
        raw = self.pair(*dots.T[:3])
        return raw, self.pair(*dots.T[3:]) if both else raw

    def move(
        self,
        config: Config,
        batch: Batch,
        opponents: list[Array],
        correction: Correction,
        plan: Schedule,
        kept: Array,
    ) -> Moved:
        momenta, flags = (
            batch.slots["momentum"],
            (config.adaptive_preconditioning, config.update_mode == "lion"),
        )
        second = batch.slots.get("second_moment", momenta)
        tensors = _laid_out([momenta, batch.gradients, second, opponents, batch.weights])
        torch.autograd.graph.increment_version(tensors[4])
        _run(fused.move, tensors, *_numbers(config, batch, correction, plan, kept), lambda _: flags)
        slots = {"momentum": tensors[0]} | ({"second_moment": tensors[2]} if flags[0] else {})
        return Moved(tensors[4], slots, [])


class _Rescaling(HostOps):
    """For float64 values whose squares overflow or vanish."""

    compare, measure = Ops.compare, Ops.measure


_PLAIN = Config()


def wide(dtype: torch.dtype) -> torch.dtype:
    """The type in which a step is worked out and its state is kept."""
    return dtype if dtype == torch.float64 else torch.float32


def ops_for(tensor: Array, *, fuse: bool) -> DeviceOps:
    is_plain = tensor.is_cpu and type(tensor.data) is torch.Tensor
    return HostOps() if fuse and is_plain else DeviceOps()


def _numbers(
    config: Config, batch: Batch, correction: Correction, plan: Schedule, kept: float
) -> tuple[Array, Array]:
    """The kernels' `shared` and `own`."""
    dtype = _NUMPY_TYPES[batch.gradients[0].dtype]
    betas = config.beta, 1 - config.beta, config.second_moment_beta, 1 - config.second_moment_beta
    columns = [1 + correction.own, correction.other, *plan[:2], np.sqrt(plan.debias)]
    return np.array([*betas, config.eps, kept, batch.rate], dtype), np.array(
        columns, dtype
    ).T.copy()


def _laid_out(roles: list[list[Array]]) -> list[list[Array]]:
    """The kernels walk memory in order, so a parameter's tensors must be dense and laid out alike.

    Those that are not are copied.
    """
    is_contiguous = torch.Tensor.is_contiguous
    distinct = {id(role): role for role in roles}
    if all(all(map(is_contiguous, role)) for role in distinct.values()):
        return roles
    # Without memory, this gives the tensor's own strides if it is dense, else dense ones.
    strides = [torch.empty_like(tensor, device="meta").stride() for tensor in roles[0]]
    for key, role in distinct.items():
        distinct[key] = [
            tensor
            if tensor.stride() == stride
            else tensor.new_empty_strided(tensor.shape, stride).copy_(tensor)
            for tensor, stride in zip(role, strides, strict=True)
        ]
    return [distinct[id(role)] for role in roles]


def _run(
    kernel: Callable[..., None],
    roles: list[list[Array]],
    shared: Array,
    own: Array,
    more: Callable[[slice], tuple[Any, ...]],
) -> None:
    """A kernel over lists of tensors, on as many threads as Torch is set to use."""
    table = np.empty((1 + len(roles), len(own)), np.intp)
    rows: dict[int, int] = {}
    table[0] = sizes = list(map(torch.Tensor.numel, roles[0]))
    for row, role in enumerate(roles, start=1):
        first = rows.setdefault(id(role), row)
        table[row] = list(map(torch.Tensor.data_ptr, role)) if first == row else table[first]
    if not table.all():
        raise InputError("a tensor has no memory of its own; give NEAT fused=False")
    threads = min(torch.get_num_threads(), sum(sizes) // _VALUES_A_THREAD)
    if threads < 2:
        kernel(table, shared, own, *more(slice(None)))
        return
    ends = table[0].cumsum()
    cuts = [0, *(ends.searchsorted(ends[-1] * k / threads) for k in range(1, threads)), len(ends)]
    parts = [slice(*cuts[k : k + 2]) for k in range(threads)]
    map_blocks(
        lambda part: kernel(table[:, part].copy(), shared, own[part], *more(part)), parts, threads
    )
