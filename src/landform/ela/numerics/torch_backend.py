"""The back end for Torch tensors. Arithmetic runs in float64 on their device."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch.nn.functional import embedding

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
_NONE = np.empty(0, np.int64)


class _GivenGradient(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, given: tuple[Backend, tuple[Floats, ...], PullBack], *_: Array
    ) -> tuple[Array, ...]:
        context.given, backend, values = given, given[0], given[1]
        context.set_materialize_grads(False)
        return tuple(map(backend.array, values))

    @staticmethod
    @np.errstate(all="ignore")
    def backward(context: Any, *gradients: Array) -> tuple[Array | None, ...]:
        if torch.is_grad_enabled():
            raise LandformError("features have first derivatives only: leave out create_graph=True")
        backend, values, pull_back = context.given
        on_values = [
            np.zeros(value.shape) if gradient is None else backend.host(gradient)
            for value, gradient in zip(values, gradients, strict=True)
        ]
        on_sources = zip((None, *pull_back(*on_values)), context.needs_input_grad, strict=True)
        return tuple([backend.array(each) if needed else None for each, needed in on_sources])


class TorchBackend(Backend):
    """For one call, where x is a tensor or None, and x or y is a tensor."""

    xp = _TORCH_API

    def __init__(self, x: Any, y: Any) -> None:
        first, last = (x if x is not None else y), (y if isinstance(y, torch.Tensor) else x)
        self.device = first.device
        if last.device != self.device:
            raise InputError(f"x and y must be on one device: got {x.device} and {y.device}")
        self.dtype = torch.promote_types(first.dtype, last.dtype)
        if not self.dtype.is_floating_point:
            self.dtype = torch.get_default_dtype()
        self._on_host = first.is_cpu
        self.tracked: dict[str, Array] = {}
        """x and y in float64, each if a gradient in it is wanted."""
        if torch.is_grad_enabled():
            if x is not None and x.requires_grad:
                self.tracked["x"] = x.double()
            if last is y and y.requires_grad:
                # A copy, so that the caller may change y in place before the backward pass.
                self.tracked["y"] = y.clone() if y.dtype == torch.float64 else y.double()

    def array(self, values: Any) -> Array:
        if not values.flags.carray:  # Contiguous and writable.
            values = values.copy()
        tensor = torch.from_numpy(values)
        return tensor if self._on_host else tensor.to(self.device)

    def host(self, values: Array) -> Any:
        return values.numpy(force=True)

    def lengths(self, points: Array, start: Indices, end: Indices, p: float) -> Array:
        """Minkowski distances between points, with a gradient of 0 at 0."""
        steps = embedding(self.array(end), points) - embedding(self.array(start), points)
        return torch.linalg.vector_norm(steps, p, -1)

    def take_each(self, values: Array, indices: Indices) -> Array:
        return values.gather(1, self.array(indices))

    def attach(
        self, values: tuple[Floats, ...], sources: tuple[Array, ...], pull_back: PullBack
    ) -> tuple[Array, ...]:
        if not any(getattr(source, "requires_grad", False) for source in sources):
            return tuple(map(self.array, values))
        return _GivenGradient.apply((self, values, pull_back), *sources)  # type: ignore[no-any-return, no-untyped-call]

    def results(self, values: list[Array], reached: str, *, single: bool) -> list[Any]:
        if self.tracked:
            # Join the other tracked inputs too, so that asking for a gradient of 0 is not an error.
            apart = [each for name, each in self.tracked.items() if name not in reached]
            joined = torch.cat(values + [each.take(self.array(_NONE)) for each in apart])
        else:  # The arithmetic ran in NumPy.
            joined = self.array(np.concatenate(values))
        if joined.dtype != self.dtype:
            joined = joined.to(self.dtype)
        return list(joined.unbind() if single else joined.view(len(values), -1).unbind())
