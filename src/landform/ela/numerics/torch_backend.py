"""The back end for Torch tensors. Arithmetic runs in float64 on their device."""

from functools import reduce
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from landform.arrays import Floats, Indices
from landform.ela.numerics.backend import Array, Backend, PullBack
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
    def forward(
        context: Any, given: tuple[Backend, tuple[Floats, ...], PullBack], *_: Array
    ) -> tuple[Array, ...]:
        backend, values, _ = context.given = given
        context.set_materialize_grads(False)
        return tuple(map(backend.array, values))

    @staticmethod
    def backward(context: Any, *gradients: Array) -> tuple[Array | None, ...]:
        if torch.is_grad_enabled():
            raise LandformError("features have first derivatives only: leave out create_graph=True")
        backend, values, pull_back = context.given
        on_values = [
            np.zeros(value.shape) if gradient is None else backend.host(gradient)
            for value, gradient in zip(values, gradients, strict=True)
        ]
        with np.errstate(all="ignore"):
            on_sources = pull_back(*on_values)
        return None, *(
            backend.array(gradient) if needed else None
            for gradient, needed in zip(on_sources, context.needs_input_grad[1:], strict=True)
        )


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

    def track(self, given: Any, *, copy: bool) -> Array | None:
        """x or y in float64 if a gradient in it is wanted, else None."""
        if not (
            isinstance(given, torch.Tensor) and given.requires_grad and torch.is_grad_enabled()
        ):
            return None
        tracked: Array = given.to(torch.float64, copy=copy)
        self._tracked.append(tracked)
        return tracked

    def array(self, values: Any) -> Array:
        if not (values.flags.c_contiguous and values.flags.writeable):
            values = values.copy()
        tensor = torch.from_numpy(values)
        return tensor if self._on_host else tensor.to(self.device)

    def host(self, values: Array) -> Any:
        return values.numpy(force=True)

    def lengths(self, columns: Array, start: Indices, end: Indices, p: float) -> Array:
        """Minkowski distances between points, with a gradient of 0 at 0."""
        points = columns.T
        return torch.linalg.vector_norm(points[self.array(end)] - points[self.array(start)], p, -1)

    def take(self, values: Array, indices: Any) -> Array:
        picked = values.index_select(-1, self.array(indices.ravel()))
        return picked if indices.ndim == 1 else picked.reshape(*values.shape[:-1], *indices.shape)

    def take_each(self, values: Array, indices: Indices) -> Array:
        return values.gather(1, self.array(indices))

    def attach(
        self, values: tuple[Floats, ...], sources: tuple[Array, ...], pull_back: PullBack
    ) -> tuple[Array, ...]:
        if not any(getattr(source, "requires_grad", False) for source in sources):
            return tuple(map(self.array, values))
        return _GivenGradient.apply((self, values, pull_back), *sources)  # type: ignore[no-any-return, no-untyped-call]

    def results(self, values: list[Array], *, single: bool) -> list[Any]:
        if not self._tracked:  # Then the arithmetic ran in NumPy.
            joined = self.array(np.concatenate(values))
        else:
            if len(self._tracked) > any(value.requires_grad for value in values):
                # Join every tracked input, so that asking for a gradient of 0 is not an error.
                values = values + [tensor.flatten()[:0] for tensor in self._tracked]
            joined = torch.cat(values)
        joined = joined.to(self.dtype)
        return list(joined.unbind() if single else joined.view(-1, len(values[0])).unbind())
