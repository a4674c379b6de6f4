"""The back end for Torch tensors. Arithmetic runs in float64 on their device."""

from collections.abc import Callable
from functools import reduce
from types import SimpleNamespace
from typing import Any

import torch

from landform.arrays import Floats, Indices
from landform.ela.numerics.backend import Array, Backend
from landform.errors import InputError, LandformError, MissingExtraError

try:
    import array_api_compat.torch as compat
except ImportError as error:
    raise MissingExtraError("torch") from error

# As for NumPy, the busiest functions skip their wrappers.
_TORCH_API = SimpleNamespace(**{name: getattr(compat, name) for name in dir(compat)})
_TORCH_API.sum, _TORCH_API.min, _TORCH_API.max = torch.sum, torch.amin, torch.amax
_TORCH_API.mean, _TORCH_API.where, _TORCH_API.vecdot = torch.mean, torch.where, torch.linalg.vecdot


class _GivenGradient(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, _: Array, value: Array, pull_back: Callable[[Array], Array]) -> Array:
        context.pull_back = pull_back
        return value

    @staticmethod
    def backward(context: Any, gradient: Array) -> tuple[Array, None, None]:
        return context.pull_back(gradient), None, None


def _refuse_second_derivatives(_: Array) -> None:
    # Some steps treat as constant what only the first derivative does not depend on.
    if torch.is_grad_enabled():
        raise LandformError("features have first derivatives only: leave out create_graph=True")


class TorchBackend(Backend):
    """For one call on x and y, of which at least one is a tensor."""

    xp = _TORCH_API

    def __init__(self, x: Any, y: Any) -> None:
        tensors = [value for value in (x, y) if isinstance(value, torch.Tensor)]
        if tensors[0].device != tensors[-1].device:
            raise InputError(f"x and y must be on one device: got {x.device} and {y.device}")
        floating = [tensor.dtype for tensor in tensors if tensor.is_floating_point()]
        self.dtype = reduce(torch.promote_types, floating or [torch.get_default_dtype()])
        self.device = tensors[0].device
        self._on_host = self.device.type == "cpu"
        self._tracked: list[Array] = []

    def enter(self, given: Any) -> Array | None:
        """x or y in float64 if a gradient in it is wanted, else None."""
        if not (
            isinstance(given, torch.Tensor) and given.requires_grad and torch.is_grad_enabled()
        ):
            return None
        # A copy, so that the caller may change the tensor in place before the backward pass.
        copy: Array = given.to(torch.float64, copy=True)
        self._tracked.append(copy)
        return copy

    def array(self, values: Any) -> Array:
        if not (values.flags.c_contiguous and values.flags.writeable):
            values = values.copy()
        tensor = torch.from_numpy(values)
        return tensor if self._on_host else tensor.to(self.device)

    def host(self, values: Array) -> Any:
        return values.numpy(force=True)

    def norm(self, values: Array) -> Array:
        return torch.linalg.vector_norm(values, dim=-1)

    def minkowski(self, steps: Array, p: float) -> Array:
        return torch.linalg.vector_norm(steps.movedim(0, -1).contiguous(), p, dim=-1)

    def take(self, values: Array, indices: Any) -> Array:
        picked = values.index_select(-1, self.array(indices.ravel()))
        return picked if indices.ndim == 1 else picked.reshape(*values.shape[:-1], *indices.shape)

    def take_each(self, values: Array, indices: Indices) -> Array:
        return values.gather(1, self.array(indices))

    def add_at(self, values: Array, indices: Indices, size: int) -> Array:
        return values.new_zeros(size).index_add(0, self.array(indices), values)

    def attach(self, value: Floats, source: Array, pull_back: Callable[[Floats], Floats]) -> Array:
        if not getattr(source, "requires_grad", False):
            return self.array(value)
        return _GivenGradient.apply(  # type: ignore[no-untyped-call]
            source, self.array(value), lambda gradient: self.array(pull_back(self.host(gradient)))
        )

    def results(self, values: list[Array], *, single: bool) -> list[Any]:
        joined: Array = torch.cat(values) if single else torch.stack(values)
        if len(self._tracked) > joined.requires_grad:
            # Join every tracked input, so that asking for a gradient of 0 is not an error.
            joined = sum((tensor[:0].sum() for tensor in self._tracked), joined)
        if self._tracked:
            joined.register_hook(_refuse_second_derivatives)
        return list(joined.to(self.dtype).unbind())
