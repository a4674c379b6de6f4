import copy

import numpy as np
import pytest
from neat_fronts import CASES, EVERYTHING, GRADIENTS, START, STORED, Contract

import landform as lf
from landform import neat


@pytest.fixture
def run():
    def drive(start, gradients, players=False, dtype="float32", **options):
        config, path = neat.Config(**options), [np.array(start, dtype)]
        state = neat.init(path[0], config)
        for gradient in gradients:
            advance = neat.player_step if players else neat.step
            weights, state, _ = advance(path[-1], np.array(gradient, dtype), state, config)
            assert weights.dtype == dtype
            path.append(weights)
        return np.array(path[1:]), neat.diagnostic_snapshot(state)

    return drive


class TestContract(Contract):
    pass


@pytest.mark.parametrize("name", ["default", "combined", "sparse", "player_batch_mean_sum"])
def test_the_diagnostics_of_each_step(name):
    case = CASES[name]
    given, config = STORED["inputs"][case["input"]], neat.Config(**case["options"])
    weights, state = given["param"], neat.init(given["param"], config)
    advance = neat.player_step if case["mode"] == "player" else neat.step
    for gradient, step in zip(given["gradients"], case["steps"], strict=True):
        weights, state, found = advance(weights, gradient, state, config)
        expected = {
            k: v
            for k, v in step["diagnostics"].items()
            if k != "gradient_noise" or config.adaptive_alpha
        }
        assert {key: found[key] for key in expected} == pytest.approx(expected, abs=2e-5)
    assert neat.diagnostic_snapshot(neat.reset_diagnostics(state))["mean_opponent_norm"] == 0


def test_no_argument_changes_and_none_is_kept():
    config = neat.Config(
        **EVERYTHING | {"gradient_centralization": False, "decouple_weight_decay": True}
    )
    weights, gradient = START.copy(), GRADIENTS[0].copy()
    state = neat.init(weights, config)
    before = copy.deepcopy(state)
    _, after, _ = neat.step(weights, gradient, state, config)
    np.testing.assert_equal((weights, gradient, state), (START, GRADIENTS[0], before))
    gradient[:] = 0
    np.testing.assert_equal(after.slots["previous_gradient"], GRADIENTS[0])


def test_float64_keeps_its_digits_and_its_range(run):
    path, _ = run([1.0], [[1e-12]], dtype="float64")
    assert path[0, 0] == 1 - 1e-14
    assert run([1.0], [[1e200], [-1e200]], dtype="float64")[1]["mean_conflict_ratio"] == 0.5


def test_the_default_state_is_one_momentum():
    assert [
        slot.nbytes for slot in neat.init(np.zeros(10, "float32"), neat.Config()).slots.values()
    ] == [40]


@pytest.mark.parametrize(
    ("gradient", "message"),
    [
        (np.ones((3, 1)), r"needs shape \(3,\)"),
        ([1, np.nan, 1], "NaN"),
        ([1, np.inf, 1], "NaN"),
        ([1j, 0, 0], "real"),
    ],
)
def test_a_bad_gradient_is_refused(gradient, message):
    config = neat.Config()
    with pytest.raises(lf.InputError, match=message):
        neat.step(np.ones(3), gradient, neat.init(np.ones(3), config), config)
    with pytest.raises(lf.InputError, match=message.split(" ")[0]):
        neat.player_step(np.ones(3), [gradient] * 2, neat.init(np.ones(3), config), config)


@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_a_single_weight_and_none(run, shape):
    path, _ = run(np.ones(shape), [np.ones(shape)])
    np.testing.assert_allclose(path[0], np.full(shape, 0.99))
