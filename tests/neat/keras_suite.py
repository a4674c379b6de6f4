"""Run by test_keras_front.py, once for each back end."""

import json
import re
from pathlib import Path

import keras
import numpy as np
import pytest
from neat_fronts import EVERYTHING, Contract
from samples import DATA

from landform.neat.keras import NEAT, DiagnosticsLogger

X = np.random.default_rng(0).normal(size=(64, 3)).astype("float32")
Y = X @ np.array([[1.0], [-2.0], [0.5]], "float32")


@pytest.fixture
def run():
    def drive(start, gradients, players=False, dtype="float32", **options):
        weights, path = keras.Variable(np.array(start, dtype), dtype=dtype), []
        optimizer = NEAT(players=players, **options)
        for gradient in gradients:
            optimizer.apply([keras.ops.convert_to_tensor(np.array(gradient, dtype))], [weights])
            path.append(weights.numpy().copy())
        return np.array(path), optimizer.diagnostic_snapshot()

    return drive


class TestContract(Contract):
    pass


def model(optimizer, *, traced=True):
    """A model that is only a reference need not be traced, which on TensorFlow takes seconds."""
    keras.utils.set_random_seed(0)
    made = keras.Sequential(
        [keras.Input((3,)), keras.layers.Dense(4, "tanh"), keras.layers.Dense(1)]
    )
    made.compile(optimizer(made) if callable(optimizer) else optimizer, "mse")
    if not traced and keras.backend.backend() == "tensorflow":
        made.run_eagerly = True
    return made


def fit(made, **arguments):
    return made.fit(X, Y, batch_size=8, shuffle=False, verbose=0, **arguments).history


def test_fit_learns_and_logs_each_epochs_diagnostics():
    made = model(NEAT(correction_warmup_steps=8))
    history = fit(made, epochs=12, callbacks=[DiagnosticsLogger()])
    assert history["loss"][-1] < 0.1 * history["loss"][0]
    assert (
        history["neat_correction_active_fraction"][0]
        == 0
        < history["neat_correction_active_fraction"][1]
    )
    assert (
        history["neat_mean_opponent_norm"][-1]
        == made.optimizer.diagnostic_snapshot()["mean_opponent_norm"]
    )


def test_a_schedule_sets_the_rate(run):
    schedule = keras.optimizers.schedules.ExponentialDecay(1.0, 1, 0.5)
    path, _ = run([0.0], [[1.0]] * 3, learning_rate=schedule, beta=0.0)
    assert path[:, 0] == pytest.approx([-1, -1.5, -1.75])


@pytest.mark.parametrize("decoupled", [True, False])
def test_exclusions_are_not_decayed(decoupled):
    kernel, bias, scale = (
        keras.Variable(np.ones(2, "float32"), name=n) for n in ("kernel", "bias", "scale")
    )
    optimizer = NEAT(1.0, beta=0.0, weight_decay=0.5, decouple_weight_decay=decoupled)
    optimizer.exclude_from_weight_decay(var_list=[scale], var_names=["bias"])
    optimizer.apply([keras.ops.zeros(2)] * 3, [kernel, bias, scale])
    assert [variable.numpy()[0] for variable in (kernel, bias, scale)] == [0.5, 1, 1]


def test_a_saved_model_resumes_exactly(tmp_path):
    def optimizer(made):
        schedule = keras.optimizers.schedules.CosineDecay(0.05, 40)
        found = NEAT(**EVERYTHING | {"learning_rate": schedule}, clipnorm=5.0)
        found.exclude_from_weight_decay(var_list=[made.layers[1].kernel], var_names=["bias"])
        return found

    original = model(optimizer)
    fit(original)
    original.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert fit(loaded) == fit(original)
    np.testing.assert_equal(loaded.get_weights(), original.get_weights())


def test_accumulated_gradients_step_as_one_large_batch():
    small, large = (
        model(NEAT(gradient_accumulation_steps=2, bias_correction=True)),
        model(NEAT(bias_correction=True), traced=False),
    )
    fit(small)
    large.fit(X, Y, batch_size=16, shuffle=False, verbose=0)
    np.testing.assert_allclose(small.get_weights()[0], large.get_weights()[0], atol=1e-5)


def test_loss_scaling_changes_nothing():
    scaled, plain = model(keras.optimizers.LossScaleOptimizer(NEAT())), model(NEAT(), traced=False)
    found, expected = (fit(made, callbacks=[DiagnosticsLogger()]) for made in (scaled, plain))
    assert found["neat_mean_opponent_norm"] == pytest.approx(
        expected["neat_mean_opponent_norm"], rel=1e-4
    )


def test_a_bad_gradient_sits_the_step_out(run):
    path, found = run([1.0, 1.0], [[1.0, np.nan], [1.0, 1.0]])
    assert (path.tolist(), found["skipped_fraction"]) == (
        [[1, 1], pytest.approx([0.99, 0.99])],
        0.5,
    )


def test_a_gradient_that_would_broadcast_is_refused(run):
    with pytest.raises(ValueError, match="needs shape"):
        run(np.ones(3), [np.ones((3, 1))])


def test_the_default_state_is_one_momentum():
    made = model(NEAT())
    made.optimizer.build(made.trainable_variables)
    shapes = [
        tuple(v.shape) for v in made.optimizer.variables if "diagnostics" not in v.name and v.ndim
    ]
    assert shapes == [tuple(v.shape) for v in made.trainable_variables]


def test_the_examples_of_the_manual(capsys):
    page = (Path(__file__).parents[2] / "docs" / "neat-keras.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    own = f"# {keras.backend.backend()}"
    exec("\n".join(b for b in blocks if not b.startswith("#") or b.lower().startswith(own)), {})
    assert capsys.readouterr().out.split() == ["True", "True"]


def test_weight_decay_can_be_changed_and_its_exclusions_cloned():
    kept, decayed = (keras.Variable(np.ones(1, "float32")) for _ in range(2))
    original = NEAT(1.0, weight_decay=0.1)
    original.exclude_from_weight_decay(var_list=[kept])
    clone = NEAT.from_config(original.get_config())
    clone.weight_decay = 0.5
    clone.apply([keras.ops.zeros(1)] * 2, [kept, decayed])
    assert (kept.numpy()[0], decayed.numpy()[0]) == (1, 0.5)


def test_new_exclusions_replace_those_of_a_clone():
    first, second = (keras.Variable(np.ones(1, "float32")) for _ in range(2))
    original = NEAT(1.0, weight_decay=0.5)
    original.exclude_from_weight_decay(var_list=[first])
    original.build([first, second])
    clone = NEAT.from_config(original.get_config())
    clone.exclude_from_weight_decay(var_list=[second])
    clone.apply([keras.ops.zeros(1)] * 2, [first, second])
    assert (first.numpy()[0], second.numpy()[0]) == (0.5, 1)


def test_a_model_of_commit_644350f_continues_to_the_same_weights():
    loaded = keras.saving.load_model(DATA / "neat_checkpoints" / "model.keras")
    loaded.jit_compile = keras.backend.backend() == "jax"  # Elsewhere that takes many seconds.
    fit(loaded)
    stored = json.loads((DATA / "neat_checkpoints" / "model_continued.json").read_text())
    for found, expected in zip(loaded.get_weights(), stored, strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-5)


def test_diagnostics_for_each_variable():
    steady, idle, turning = (keras.Variable(np.ones(2, "float32"), name=n) for n in "abc")
    optimizer = NEAT.from_config(NEAT(diagnostics_by_tensor=True).get_config())
    optimizer.build([steady, idle, turning])
    for sign in (1, -1):
        optimizer.apply([sign * keras.ops.ones(2), keras.ops.ones(2)], [turning, steady])
    found = {k: v["mean_conflict_ratio"] for k, v in optimizer.tensor_diagnostics().items()}
    assert found == pytest.approx({"a": 0, "c": 0.5})
    assert optimizer.diagnostic_snapshot()["mean_conflict_ratio"] == pytest.approx(0.25)
