"""NEAT as a Keras 3 optimizer, and a callback that logs its diagnostics."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from landform.errors import InputError, MissingExtraError

try:
    import keras
except ImportError as error:
    if error.name != "keras":
        raise  # Keras is there, but not the back end that it is set to.
    raise MissingExtraError("keras") from error

from landform.neat import diagnostics
from landform.neat.config import AVERAGES, Config
from landform.neat.ops import Batch, Ops
from landform.neat.rule import Array
from landform.neat.stepping import begin, check_shape, prepare

FORMAT_VERSION = 1
_KERAS_OPTIONS = {
    "name",
    "clipnorm",
    "clipvalue",
    "global_clipnorm",
    "loss_scale_factor",
    "use_ema",
    "ema_momentum",
    "ema_overwrite_frequency",
    "gradient_accumulation_steps",
}


class _TracedOps(Ops):
    """Everything in `keras.ops`, so that it can be compiled."""

    xp = scalars = keras.ops
    eager = False

    def gather(self, values: Sequence[Array]) -> Array:
        return keras.ops.stack(list(values))

    def factor(self, value: Array, like: Array) -> Array:
        return value

    def gram(self, rows: Array) -> Array:
        return rows @ keras.ops.transpose(rows)

    def dot(self, a: Array, b: Array) -> Array:
        return keras.ops.sum(a * b)


@keras.saving.register_keras_serializable(package="landform")
class NEAT(keras.optimizers.Optimizer):  # type: ignore[misc]
    """A momentum optimizer that adds a bounded correction when a gradient opposes the momentum.

    The manual's page on NEAT has the whole rule. A variable whose gradient holds NaN or infinity is
    skipped in that step, and counted in `skipped_fraction`.

    Args:
        learning_rate: A number or a schedule. The default is 0.1, or 1e-3 with
            `adaptive_preconditioning`, or 1e-4 with `update_mode="lion"`.
        players: Whether each gradient given to `apply` is a stack, with one entry per player.
        diagnostics_by_tensor: Whether to keep what `tensor_diagnostics` needs.
        **options: Those of `landform.neat.Config`, and those that every Keras optimizer takes.

    Examples:
        model.compile(optimizer=NEAT(learning_rate=0.1), loss="mse")
    """

    def __init__(
        self,
        learning_rate: Any = None,
        *,
        players: bool = False,
        diagnostics_by_tensor: bool = False,
        **options: Any,
    ) -> None:
        common = {name: options.pop(name) for name in _KERAS_OPTIONS & options.keys()}
        if options.get("weight_decay") is None:  # That is how Keras says 0.
            options["weight_decay"] = 0.0
        config = Config(learning_rate=None if callable(learning_rate) else learning_rate, **options)
        if players:
            config.check_for_players()
            for name in ("gradient_accumulation_steps", "clipnorm", "global_clipnorm"):
                if common.get(name):
                    raise InputError(
                        f"{name} cannot be used with players; apply it to each yourself"
                    )
        common["weight_decay"] = config.weight_decay  # Where callbacks expect to change it.
        super().__init__(
            learning_rate if callable(learning_rate) else config.learning_rate, **common
        )
        self._rule, self._players, self._by_tensor = config, players, diagnostics_by_tensor
        self._excluded_names: list[str] = []
        self._excluded_paths: list[str] = []
        self._excluded: list[int] = []

    def _apply_weight_decay(self, variables: Any) -> None:
        """The rule does that itself."""

    def exclude_from_weight_decay(self, var_list: Any = None, var_names: Any = None) -> None:
        """As in Keras, but the exclusions are saved with the optimizer."""
        super().exclude_from_weight_decay(var_list, var_names)
        self._excluded = []  # Those of a configuration that this optimizer was cloned from.
        self._excluded_names = list(var_names or ())
        # A plain TensorFlow variable has no path, and its name need not be its own.
        self._excluded_paths = [each.path for each in var_list or () if hasattr(each, "path")]

    def build(self, variables: Any) -> None:
        if self.built:
            return
        super().build(variables)
        self._excluded = [
            index
            for index, variable in enumerate(variables)
            if index in self._excluded
            or _name(variable) in self._excluded_paths
            or not self._use_weight_decay(variable)
        ]
        self._slots = {
            name: [
                self.add_variable(
                    () if name in AVERAGES else tuple(variable.shape),
                    dtype=_wide(variable.dtype),
                    name=f"{re.sub('[/:]', '_', _name(variable))}_{name}",
                )
                for variable in variables
            ]
            for name in self._rule.slots
        }
        columns = (len(variables),) if self._by_tensor else ()
        self._totals = self.add_variable(
            (diagnostics.SIZE, *columns), dtype="float32", name="diagnostics"
        )

    def _backend_update_step(self, grads: Any, variables: Any, learning_rate: Any) -> None:
        if _has_replicas():
            # Keras sums the replicas' gradients, and calls `update_step` for each copy.
            super()._backend_update_step(grads, variables, learning_rate)
        else:
            self._step_together(grads, variables, learning_rate)

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        self._step_together([gradient], [variable], learning_rate)

    def _step_together(self, grads: Any, variables: Any, learning_rate: Any) -> None:
        """Many variables at once, so that the decisions are made once and not once each."""
        batches: dict[tuple[str, bool, Any], list[tuple[Any, Any]]] = {}
        for given, variable in zip(grads, variables, strict=True):
            gradient = _dense(given, variable, stacked=self._players)
            shape = tuple(gradient.shape)
            check_shape(_name(variable), tuple(variable.shape), shape, stacked=self._players)
            excluded = self._get_variable_index(variable) in self._excluded
            if 0 not in shape:
                count = shape[0] if self._players else None
                key = _wide(variable.dtype), excluded, count
                batches.setdefault(key, []).append((gradient, variable))
        with np.errstate(all="ignore"):
            for (dtype, excluded, _), pairs in batches.items():
                config = replace(
                    self._rule, weight_decay=0.0 if excluded else self.weight_decay or 0.0
                )
                self._step(config, pairs, keras.ops.cast(learning_rate, dtype), dtype)

    def _step(self, config: Config, pairs: list[tuple[Any, Any]], rate: Any, dtype: str) -> None:
        cast = keras.ops.cast
        variables = [variable for _, variable in pairs]
        indices = [self._get_variable_index(variable) for variable in variables]
        held = {name: [every[index] for index in indices] for name, every in self._slots.items()}
        weights = [cast(variable, dtype) for variable in variables]
        slots = {name: [cast(slot, dtype) for slot in own] for name, own in held.items()}
        t = cast(self.iterations + 1, dtype)
        if "slow_weights" in slots:  # Weights may be loaded between building and the first step.
            slow = zip(weights, slots["slow_weights"], strict=True)
            slots["slow_weights"] = [keras.ops.where(t == 1, w, z) for w, z in slow]
        ops, gradients = _ops(weights), [cast(gradient, dtype) for gradient, _ in pairs]
        gradients = prepare(ops.xp, config, weights, gradients, stacked=self._players)
        batch = Batch(weights, gradients, slots, keras.ops.broadcast_to(t, (len(weights),)), rate)
        pending = begin(ops, config, batch, stacked=self._players)
        moved = pending.finish()
        written = [(held[name], values) for name, values in moved.slots.items()]
        for targets, values in [(variables, moved.weights), *written]:
            for target, value in zip(targets, values, strict=True):
                self.assign(target, cast(value, target.dtype))
        totals = cast(diagnostics.totals(ops, pending), "float32")
        if self._by_tensor:
            owners = keras.ops.one_hot(indices, self._totals.shape[1], dtype="float32")
            self.assign_add(self._totals, keras.ops.matmul(totals, owners))
        else:
            self.assign_add(self._totals, keras.ops.sum(totals, axis=1))

    def diagnostic_snapshot(self) -> dict[str, float]:
        """The diagnostics averaged over variables and steps since `reset_diagnostics`."""
        totals = self._totals.numpy() if self.built else np.zeros(diagnostics.SIZE)
        return diagnostics.snapshot(totals.reshape(diagnostics.SIZE, -1).sum(axis=1))

    def tensor_diagnostics(self) -> dict[str | int, dict[str, float]]:
        """The diagnostics of each variable that has had a gradient, by path or position."""
        if not self._by_tensor:
            raise InputError("tensor_diagnostics needs NEAT(diagnostics_by_tensor=True)")
        if not self.built:
            return {}
        paths = [getattr(variable, "path", None) for variable in self._trainable_variables]
        names = [path if path and paths.count(path) == 1 else k for k, path in enumerate(paths)]
        columns = zip(names, self._totals.numpy().T, strict=True)
        return {name: diagnostics.snapshot(column) for name, column in columns if column.any()}

    def reset_diagnostics(self) -> None:
        if self.built:
            self._totals.assign(keras.ops.zeros(self._totals.shape, "float32"))

    def get_config(self) -> dict[str, Any]:
        options = {
            name: value
            for name, value in asdict(self._rule).items()
            if name not in ("learning_rate", "weight_decay")
        }
        own = {
            "players": self._players,
            "diagnostics_by_tensor": self._by_tensor,
            "format_version": FORMAT_VERSION,
        }
        # Paths serve until it is built; positions also survive the renaming of layers.
        exclusions = {
            "names": [*self._excluded_names],
            "paths": [*self._excluded_paths],
            "positions": [*self._excluded],
        }
        return {**super().get_config(), **options, **own, "decay_exclusions": exclusions}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> "NEAT":
        config = dict(config)
        if config.pop("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise InputError("this optimizer was saved by a newer landform; upgrade to load it")
        exclusions = config.pop("decay_exclusions", {"names": [], "paths": [], "positions": []})
        optimizer: NEAT = super().from_config(config, custom_objects)
        optimizer.exclude_from_weight_decay(var_names=exclusions["names"])
        optimizer._excluded = list(exclusions["positions"])
        optimizer._excluded_paths = list(exclusions["paths"])
        return optimizer


class DiagnosticsLogger(keras.callbacks.Callback):  # type: ignore[misc]
    """Adds each epoch's mean diagnostics to the logs, as "neat_mean_conflict_ratio" and so on.

    List it before the callbacks that should see them, such as `CSVLogger`.
    """

    def _optimizer(self) -> NEAT:
        # Mixed precision wraps the optimizer.
        optimizer = getattr(self.model.optimizer, "inner_optimizer", self.model.optimizer)
        if not isinstance(optimizer, NEAT):
            raise InputError(f"DiagnosticsLogger needs NEAT: got {type(optimizer).__name__}")
        return optimizer

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._optimizer().reset_diagnostics()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        found = self._optimizer().diagnostic_snapshot()
        logs.update({f"neat_{name}": value for name, value in found.items()})


def _name(variable: Any) -> str:
    return str(getattr(variable, "path", variable.name))


def _wide(dtype: Any) -> str:
    return "float64" if keras.backend.standardize_dtype(dtype) == "float64" else "float32"


def _dense(gradient: Any, variable: Any, *, stacked: bool) -> Any:
    """Momentum moves every weight, so nothing is wasted on a sparse gradient."""
    dense = keras.ops.convert_to_tensor(gradient, sparse=False)
    if keras.backend.backend() == "torch":
        return dense.to_dense()
    if keras.backend.backend() != "tensorflow":
        return dense
    import tensorflow as tf

    dense = tf.convert_to_tensor(dense)  # Keras leaves IndexedSlices as they are.
    if dense.shape.is_fully_defined():
        return dense
    # While tracing, a gradient may not know its shape.
    players = dense.shape[:1] if stacked else tf.TensorShape([])
    return tf.ensure_shape(dense, players.concatenate(variable.shape))


def _has_replicas() -> bool:
    if keras.backend.backend() != "tensorflow":
        return False
    import tensorflow as tf

    return bool(tf.distribute.has_strategy())


def _ops(weights: list[Array]) -> Ops:
    if keras.backend.backend() != "torch":
        return _TracedOps()
    from landform.neat.torch.batches import ops_for

    return ops_for(weights, fused=False)  # Torch's own functions cost far less than keras.ops.
