import numpy as np
import pytest
import torch
from neat_fronts import PLAYERS, by_definition

import landform as lf
from landform import neat


@pytest.mark.parametrize("players", [2, 3, 10, 40])
@pytest.mark.parametrize("factor", [1, 1e5, 1e25])
def test_long_gradients_with_a_dominant_player(players, factor, device):
    rng = np.random.default_rng(players)
    stack = rng.normal(size=(players, 7, 431)) + rng.normal(size=(players, 1, 1))
    stack[0] = -factor * stack[1:].mean(axis=0) + stack[0]
    expected = -by_definition(0, [stack], alpha=0.8, beta=0, learning_rate=1)
    single = stack.astype(np.float32)
    for found in (
        neat.aggregate(single, alpha=0.8),
        neat.aggregate(torch.tensor(single, device=device), alpha=0.8).cpu().numpy(),
    ):
        assert np.linalg.norm(found - expected) < 1e-5 * np.linalg.norm(expected)


def test_opponents_that_cancel_bring_no_correction():
    # The first two cancel, so only they are corrected: each by half of its opponent's direction.
    found = neat.aggregate([[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0]], alpha=1.0)
    assert found == pytest.approx([0, (1 + 0.5**0.5) / 3])


@pytest.mark.parametrize(
    ("stack", "options", "message"),
    [
        (PLAYERS[0], {"nesterov": True}, "needs an optimizer"),
        (np.ones((0, 3)), {}, "one gradient per player"),
        ([[1], [np.nan]], {}, "NaN"),
    ],
)
def test_bad_input_is_named(stack, options, message):
    with pytest.raises(lf.InputError, match=message):
        neat.aggregate(stack, **options)
