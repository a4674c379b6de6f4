"""One way to drive each of NEAT's fronts, and the behaviour that all of them must share.

Keras fixes its back end on import, so its tests run this suite in a process for each.
"""

import json

import numpy as np
import pytest
from samples import DATA

STORED = json.loads((DATA / "neat.json").read_text())
CASES = {case["name"]: case for case in STORED["cases"]}
RNG = np.random.default_rng(0)
START, GRADIENTS = RNG.normal(size=(4, 3)), RNG.normal(size=(8, 4, 3))
PLAYERS = RNG.normal(size=(8, 5, 4, 3))
EVERYTHING = {
    **dict.fromkeys(["adaptive_preconditioning", "bias_correction", "nesterov"], True),
    **dict.fromkeys(["adaptive_alpha", "adaptive_correction", "gradient_centralization"], True),
    **{"weight_decay": 0.1, "decouple_weight_decay": False, "sparsity_l1": 0.01, "lookahead_k": 3},
    "learning_rate": 0.05,
}


def by_definition(start, stacks, alpha, beta, learning_rate):
    """Player mode with its defaults, one player at a time, in float64."""
    weights, momentum = np.array(start, float), 0.0
    for stack in np.array(stacks, float):
        update = stack.mean(axis=0)
        for i, g in enumerate(stack):
            o = np.delete(stack, i, axis=0).mean(axis=0)
            g_size, o_size = np.linalg.norm(g), np.linalg.norm(o)
            k = max(0, -np.vdot(g, o) / g_size / o_size)
            update = update + min(alpha * k * k, 1) * g_size / o_size * o / len(stack)
        momentum = beta * momentum + (1 - beta) * update
        weights = weights - learning_rate * momentum
    return weights


class Contract:
    """`run(start, gradients, players=False, dtype="float32", **options)` returns the weights after
    each step and the averaged diagnostics. Arrays have their output axis last."""

    @pytest.mark.parametrize("name", CASES)
    def test_stored_trajectories(self, run, name):
        case = CASES[name]
        given, players = STORED["inputs"][case["input"]], case["mode"] == "player"
        path, found = run(given["param"], given["gradients"], players=players, **case["options"])
        np.testing.assert_allclose(
            path, [step["param"] for step in case["steps"]], atol=1e-5, rtol=0
        )
        stored = {
            key: np.mean([step["diagnostics"][key] for step in case["steps"]])
            for key in case["steps"][0]["diagnostics"]
        }
        if players:
            expected = {
                "mean_correction_ratio": stored["mean_correction_ratio"],
                "mean_conflict_ratio": stored["mean_player_conflict"],
            }
        else:
            keys = (
                "conflict_ratio",
                "correction_ratio",
                "update_alignment",
                "opponent_norm",
                "effective_alpha",
                "gradient_noise",
            )
            expected = {f"mean_{key}": stored[key] for key in keys if f"mean_{key}" in found}
            expected["correction_active_fraction"] = stored["correction_active"]
        if "off" in name or "correction_warmup_steps" in case["options"]:
            del expected["mean_conflict_ratio"]
        assert {key: found[key] for key in expected} == pytest.approx(expected, abs=2e-5)

    @pytest.mark.parametrize("size", [1e-25, 3e-4, 1e-3, 1, 1e20, 1e30])
    @pytest.mark.parametrize("players", [False, True])
    def test_a_reversal_is_corrected_by_alpha_at_any_scale(self, run, size, players):
        g = GRADIENTS[0] * size
        path, found = run(START, [[g, -g / 2]] * 2 if players else [g, -g], players=players)
        assert np.isfinite(path).all()
        assert found["mean_correction_ratio"] == pytest.approx(0.25 if players else 0.125, rel=1e-5)

    def test_an_opponent_that_has_decayed_to_nothing_is_none(self, run):
        path, _ = run(START, [GRADIENTS[0] * 1e-36, GRADIENTS[0] * -1e6], learning_rate=1e-6)
        np.testing.assert_allclose(path[-1], START + 0.1 * GRADIENTS[0], atol=1e-6)

    @pytest.mark.parametrize(
        "options", [{}, {"adaptive_preconditioning": True}, {"update_mode": "lion"}]
    )
    def test_coupled_decay_is_part_of_the_gradient(self, run, options):
        path, _ = run(START, GRADIENTS, weight_decay=0.5, decouple_weight_decay=False, **options)
        expected, _ = run(START, GRADIENTS + 0.5 * np.r_[[START], path[:-1]], **options)
        np.testing.assert_allclose(path, expected, atol=1e-6)

    def test_centralization_leaves_a_single_input_alone(self, run):
        arguments = START[:1], GRADIENTS[:, :1]
        np.testing.assert_array_equal(
            run(*arguments, gradient_centralization=True)[0], run(*arguments)[0]
        )

    def test_one_player_is_a_step_without_correction(self, run):
        path, _ = run(START, GRADIENTS[:, None], players=True, **EVERYTHING)
        np.testing.assert_allclose(
            path, run(START, GRADIENTS, nce_mode="off", **EVERYTHING)[0], atol=1e-5
        )

    @pytest.mark.parametrize("reduction", ["mean", "sum"])
    def test_uncorrected_players_are_their_reduced_gradient(self, run, reduction):
        options = EVERYTHING | {"nce_mode": "off", "player_reduction": reduction}
        expected, _ = run(START, getattr(PLAYERS, reduction)(axis=1), **options)
        np.testing.assert_allclose(
            run(START, PLAYERS, players=True, **options)[0], expected, atol=1e-5
        )

    def test_player_order_does_not_matter(self, run):
        paths = [
            run(START, stacks, players=True, **EVERYTHING)[0]
            for stacks in (PLAYERS, PLAYERS[:, ::-1].copy())
        ]
        np.testing.assert_allclose(*paths, atol=2e-6)

    def test_players_are_measured_with_the_shared_preconditioner(self, run):
        options = {"players": True, "adaptive_preconditioning": True, "bias_correction": True}
        _, found = run(START, PLAYERS[:1], **options)
        _, expected = run(START, PLAYERS[:1] / np.abs(PLAYERS[0].mean(axis=0)), players=True)
        assert found["mean_conflict_ratio"] == pytest.approx(
            expected["mean_conflict_ratio"], rel=1e-4
        )

    def test_the_clip_bounds_the_preconditioned_correction_and_not_the_raw_one(self, run):
        options = {"adaptive_preconditioning": True, "beta": 0.5, "learning_rate": 1.0}
        # The entries differ in scale, and only the small one turns round.
        gradients = np.array([[1e3, 1e-3], [0, -1e-3]])
        path, found = run([0.0, 0.0], gradients, alpha=50.0, nce_clip_ratio=0.1, **options)
        g, last = gradients[1], gradients[0] / 2
        divisor = np.sqrt(0.999e-3 * gradients[0] ** 2 + 1e-3 * g**2) + 1e-8
        correction = 2 * (path[0] - path[1]) * divisor - last - g
        size = np.linalg.norm
        assert size(correction / divisor) / size(g / divisor) == pytest.approx(0.1, rel=1e-3)
        raw = size(correction) / size(g)
        assert 2 * found["mean_correction_ratio"] == pytest.approx(raw, rel=1e-3)
        assert raw > 1e4

    @pytest.mark.parametrize("factor", [1, 1e5, 1e8])
    def test_a_dominant_player_keeps_its_opponent(self, run, factor):
        stacks = PLAYERS * np.array([factor, 1, 1, 1, 1])[:, None, None]
        options = {"alpha": 1.0, "beta": 0.5, "learning_rate": 1 / factor}
        path, _ = run(START, stacks, players=True, **options)
        np.testing.assert_allclose(path[-1], by_definition(START, stacks, **options), atol=3e-6)

    @pytest.mark.parametrize("options", [{"nce_mode": "off"}, {"correction_warmup_steps": 9}])
    def test_conflict_is_reported_without_a_correction(self, run, options):
        _, found = run(START, [GRADIENTS[0], -GRADIENTS[0]], **options)
        assert (found["mean_conflict_ratio"], found["correction_active_fraction"]) == pytest.approx(
            (0.5, 0)
        )
        assert found["mean_opponent_norm"] == pytest.approx(0.1 * np.linalg.norm(GRADIENTS[0]) / 2)

    def test_half_precision_weights_follow_single_precision(self, run):
        options = {"adaptive_preconditioning": True, "bias_correction": True, "learning_rate": 0.05}
        gradients = (GRADIENTS * 1e-3).astype(np.float16)
        path, _ = run(START, gradients, dtype="float16", **options)
        np.testing.assert_allclose(path, run(START, gradients, **options)[0], atol=5e-3)

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"learning_rate": np.nan}, "learning_rate must be a number"),
            ({"alpha": np.nan}, "alpha must be a number"),
            ({"beta": 1}, "from 0 to below 1"),
            ({"lookahead_k": 2.5}, "lookahead_k must be a whole number"),
            ({"nesterov": "false"}, "must be True or False"),
            ({"nce_mode": "project"}, "must be one of"),
            ({"native": "auto"}, "no option 'native'"),
            ({"adaptive_alpha_min": 2}, "adaptive_alpha_max must be at least"),
            ({"gradient_centralization": True, "output_axis": 2}, "output_axis is 2"),
            ({"players": True, "opponent_source": "blended"}, "no meaning with players"),
        ],
    )
    def test_bad_options_are_named(self, run, options, message):
        with pytest.raises(ValueError, match=message):
            run(START, PLAYERS if "players" in options else GRADIENTS, **options)

    @pytest.mark.parametrize("shape", [(0, 4, 3), (4, 3), (2, 4, 1)])
    def test_players_of_the_wrong_shape_are_refused(self, run, shape):
        with pytest.raises(ValueError, match="needs shape"):
            run(START, [np.ones(shape)], players=True)
