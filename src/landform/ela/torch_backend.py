"""The back end for Torch tensors. Arithmetic runs in float64 on their device."""

from collections.abc import Callable
from functools import reduce
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from landform.ela.backend import Array, Backend
from landform.errors import InputError, LandformError
from landform.runs import Floats, Indices

try:
    import array_api_compat.torch as compat
except ImportError as error:
    raise LandformError(
        'tensors need the torch extra: run pip install ".[torch]" in landform\'s folder'
    ) from error

# As for NumPy, the busiest functions skip their wrappers.
_TORCH_API = SimpleNamespace(**{name: getattr(compat, name) for name in dir(compat)})
_TORCH_API.sum, _TORCH_API.min, _TORCH_API.max = torch.sum, torch.amin, torch.amax
_TORCH_API.vecdot, _TORCH_API.where = torch.linalg.vecdot, torch.where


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
        # A tensor made in inference mode cannot join a graph later.
        self.key = (self.device, torch.is_inference_mode_enabled())
        self._tracked: dict[str, Array] = {}

    def enter(self, name: str, given: Any) -> Array | None:
        """x or y in float64 if a gradient in it is wanted, else None."""
        if not (
            isinstance(given, torch.Tensor) and given.requires_grad and torch.is_grad_enabled()
        ):
            return None
        # A copy, so that the caller may change the tensor in place before the backward pass.
        copy: Array = given.to(torch.float64, copy=True)
        self._tracked[name] = copy
        copy.register_hook(_refuse_second_derivatives)
        return copy

    def array(self, values: Any) -> Array:
        return torch.from_numpy(np.require(values, requirements=("C", "W"))).to(self.device)

    def host(self, values: Array) -> Any:
        return values.numpy(force=True)

    def constant(self, values: Array) -> Array:
        return values.detach()

    def root(self, values: Array, degree: float = 2.0) -> Array:
        zero = values == 0
        return (values + zero) ** (1 / degree) * ~zero

    def take(self, values: Array, indices: Any) -> Array:
        picked = values.index_select(-1, self.array(indices.ravel()))
        return picked if indices.ndim == 1 else picked.reshape(*values.shape[:-1], *indices.shape)

    def add_at(self, values: Array, indices: Indices, size: int) -> Array:
        return values.new_zeros(size).index_add(0, self.array(indices), values)

    def attach(self, value: Floats, source: Array, pull_back: Callable[[Floats], Floats]) -> Array:
        if not source.requires_grad:
            return self.array(value)
        return _GivenGradient.apply(  # type: ignore[no-untyped-call]
            source, self.array(value), lambda gradient: self.array(pull_back(self.host(gradient)))
        )

    def result(self, values: Array, gradients: str, *, single: bool) -> Any:
        for name, tensor in self._tracked.items():
            if name not in gradients or not values.requires_grad:
                values = values + tensor[:0].sum()  # Its gradient is 0, which is not "unused".
        return (values.reshape(()) if single else values).to(self.dtype)
