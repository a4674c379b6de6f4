import io

import numpy as np
import pytest
import torch
from rich.console import Console

import landform as lf
from landform.feedback import (
    Action,
    Activation,
    Dense,
    Function,
    Pipeline,
    TorchFunction,
    error_sensitivity,
)

HIDDEN = [[0.1, -0.2], [0.2, 0.1], [-0.1, 0.05], [0.05, 0.2]]
STAGES = {
    "hidden": Dense(HIDDEN, activation="sigmoid"),
    "output": Dense([0.3, -0.4], 0.1, "sigmoid"),
}
X = [1, 2, 4, 5]


def in_torch(x):
    return torch.sigmoid(torch.sigmoid(x @ x.new_tensor(HIDDEN)) @ x.new_tensor([0.3, -0.4]) + 0.1)


def test_the_worked_example():
    found = Pipeline(STAGES).run(X, target=1)
    values = np.concatenate([found.prediction, found.error, found.sensitivity, found.signal])
    assert values == pytest.approx([0.492144, 0.507856, 0.249938, 0.126932], abs=2e-6)
    assert error_sensitivity(0.492144, 1) == pytest.approx(values[1:], abs=2e-6)
    assert [(stage.name, len(stage.input), len(stage.output)) for stage in found.trace] == [
        ("hidden", 4, 2),
        ("output", 2, 1),
    ]
    text = io.StringIO()
    lf.report.print_feedback(found, Console(file=text, width=120))
    assert all(
        words in text.getvalue() for words in ("→ hidden", "0.12693", "adjust: the error is 0.508")
    )


@pytest.mark.parametrize(
    "stages",
    [
        STAGES,
        [TorchFunction(in_torch)],
        [lambda x: in_torch(torch.tensor(x)).item()],
        [Dense(HIDDEN), Activation("sigmoid"), STAGES["output"]],
    ],
)
def test_the_input_signal_is_minus_the_gradient_of_half_the_squared_error(stages):
    x = torch.tensor(X, dtype=torch.float64, requires_grad=True)
    ((1 - in_torch(x)) ** 2 / 2).backward()
    assert Pipeline(stages).run(X, target=1).input_signal == pytest.approx(
        -x.grad.numpy(), rel=1e-6
    )


@pytest.mark.parametrize("name", ["sigmoid", "tanh", "relu", "identity"])
def test_slopes_from_the_output(name):
    apply, x = Activation(name).forward, np.array([-2.0, 0.3, 1.5])
    expected = (apply(x + 1e-6) - apply(x - 1e-6)) / 2e-6
    assert error_sensitivity(apply(x), 0, name).sensitivity == pytest.approx(expected, abs=1e-8)


def test_a_module_keeps_its_weights_and_gradients():
    module = torch.nn.Linear(4, 2)
    found = Pipeline([TorchFunction(module)]).run(X, target=[0, 1])
    np.testing.assert_allclose(found.input_sensitivity, module.weight.detach())
    assert module.weight.grad is None


def test_differences_stay_inside_the_bounds():
    def root(x):
        assert 0 <= x[0] <= 1
        return x[0] ** 2

    assert Pipeline([Function(root, [(0, 1)])]).run([1]).input_sensitivity == pytest.approx(2)


@pytest.mark.parametrize(
    ("stage", "x", "action"),
    [
        (Activation("tanh"), 0, "accept"),
        (Activation("tanh"), 1, "adjust"),
        (lambda x: 1.0, 1, "reject"),
        (lambda x: 1 / 0, 1, "retry"),
        (lambda x: np.nan, 1, "retry"),
    ],
)
def test_actions(stage, x, action):
    found = Pipeline([stage]).run(x, target=0)
    assert (found.action, bool(found.action.reason)) == (action, True)


def test_a_saturated_output_has_no_signal():
    found = Pipeline([Activation("relu")]).run(-1, target=1)
    assert (found.error, found.signal, found.action) == (1, 0, "reject")


def test_the_evaluator_and_the_rule_can_be_replaced():
    pipeline = Pipeline(
        [Activation("identity")],
        evaluator=lambda prediction, target: np.log(target / prediction),
        rule=lambda found: (
            Action("accept", "within a factor e") if abs(found.error) < 1 else "reject"
        ),
    )
    assert [pipeline.run(x, target=10).action for x in (5, 1)] == ["accept", "reject"]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: Pipeline(STAGES).run([1, 2]), "'hidden' takes 4 values: got 2"),
        (lambda: Pipeline(STAGES).run(X, target=[1, 2]), "target needs 1 values"),
        (lambda: error_sensitivity(2.0, 1), "cannot come from a sigmoid"),
        (lambda: Activation("gelu"), "activation must be one of"),
    ],
)
def test_bad_input_is_named(misuse, message):
    with pytest.raises(lf.InputError, match=message):
        misuse()


def test_a_pass_keeps_its_target_and_a_signal_that_is_directed(capsys):
    found = Pipeline([lambda x: -3 * x[0] - 4 * x[1]]).run([1, 1], target=0)
    assert found.signal == pytest.approx([-21, -28])
    lf.report.print_feedback(found)
    labels = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert (found.target.tolist(), labels[2:5]) == ([0], ["prediction", "target", "error"])


@pytest.mark.parametrize("last", [[], [Dense([1.0], name="sum")]])
def test_a_saturated_stage_is_named(last):
    action = Pipeline([Dense([-20.0], activation="sigmoid", name="gate"), *last]).run(1, 1).action
    assert (action, "'gate' is saturated" in action.reason) == ("reject", True)


def test_the_signal_of_each_weight_is_minus_the_gradient():
    rng = np.random.default_rng(0)
    hidden = Dense(rng.normal(size=(3, 2)), [0.1, 0.2], "tanh")
    pipeline, x = Pipeline([hidden, Dense(rng.normal(size=(2, 2)), 0.3, "sigmoid")]), [1, 0.5, -1]
    signals = pipeline.weight_signals(pipeline.run(x, target=[1, 0]))
    for weights, signal in zip(pipeline.weights, signals, strict=True):
        before = np.square(pipeline(x) - [1, 0]).sum() / 2
        weights += (step := 1e-7 * rng.normal(size=weights.shape))
        change = np.square(pipeline(x) - [1, 0]).sum() / 2 - before
        assert change == pytest.approx(-np.vdot(signal, step), rel=1e-4)
