"""Run by test_keras_front.py on TensorFlow, which it gives two devices before any test."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from neat_fronts import EVERYTHING, GRADIENTS, PLAYERS, START, by_definition

from landform.neat.keras import NEAT

tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})  # It is slow.
MIRRORED = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
ROWS = np.array([0, 0, 0, 1, 2, 2, 0, 1])


@pytest.mark.parametrize("options", [{"use_ema": True, "beta": 0.3}, EVERYTHING])
def test_replicas_with_sparse_gradients_give_the_dense_weights_of_one(options):
    def fitted(strategy, x, first, layer, *, traced=True):
        with strategy.scope():
            made = keras.Sequential([first, layer()])
            made.set_weights([START])
            made.compile(NEAT(**options | {"learning_rate": 3.0}), "mse", run_eagerly=not traced)
        made.fit(x, GRADIENTS[:, 0], batch_size=4, epochs=3, shuffle=False, verbose=0)
        copies = strategy.experimental_local_results(made.weights[0].value)
        return [each.numpy() for each in copies], made.optimizer.diagnostic_snapshot()

    alone, one_hot = tf.distribute.get_strategy(), np.eye(4, dtype="float32")[ROWS]
    (expected,), means = fitted(
        alone,
        one_hot,
        keras.Input((4,)),
        lambda: keras.layers.Dense(3, use_bias=False),
        traced=False,
    )
    assert means["correction_active_fraction"] > 0
    for strategy in (alone, MIRRORED):
        found = fitted(
            strategy, ROWS, keras.Input((), dtype="int32"), lambda: keras.layers.Embedding(4, 3)
        )
        np.testing.assert_allclose(found[0], [expected] * strategy.num_replicas_in_sync, atol=1e-5)
        assert found[1] == pytest.approx(means, abs=1e-5)


def test_the_replicas_players_are_summed_before_they_are_corrected():
    options = {"alpha": 1.0, "beta": 0.5, "learning_rate": 0.1}
    with MIRRORED.scope():
        weights, optimizer = tf.Variable(START), NEAT(players=True, **options)
        optimizer.build([weights])

    def apply():
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group
        optimizer.apply([tf.gather(PLAYERS, replica)], [weights])

    tf.function(lambda: MIRRORED.run(apply))()
    np.testing.assert_allclose(weights, by_definition(START, [PLAYERS[:2].sum(axis=0)], **options))


@pytest.mark.parametrize("traced", [False, True])
def test_plain_variables_and_every_form_of_gradient_step_as_under_sgd(traced):
    def step(optimizer, variables, shape):
        slices = tf.IndexedSlices(tf.ones((3, 2)), tf.constant([0, 2, 2]), shape)
        optimizer.apply_gradients(
            zip([slices, tf.ones(shape), tf.ones(shape)], variables, strict=True)
        )

    found = []
    for make, options in ((NEAT, {"beta": 0.0, "nce_mode": "off"}), (keras.optimizers.SGD, {})):
        variables = [tf.Variable(tf.zeros((3, 2))) for _ in range(2)] + [
            tf.Variable(tf.ones((3, 2)))
        ]
        optimizer = make(0.5, weight_decay=0.1, **options)
        optimizer.exclude_from_weight_decay(var_list=variables[:1])
        for _ in range(2):  # A traced function knows neither the shape's values nor the gradients'.
            (tf.function(step) if traced else step)(optimizer, variables, tf.constant([3, 2]))
        found.append([variable.numpy() for variable in variables])
    np.testing.assert_allclose(*found, atol=1e-6)
