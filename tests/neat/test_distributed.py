"""Two real processes, which meet through a file and talk over gloo."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

REFUSALS = {
    "FSDP2, player_step": "needs whole gradients",
    "FSDP2, backward": "needs whole gradients",
    "FSDP2, below the model": "needs whole gradients",
    "FSDP2, NaN in one shard": "holds NaN",
    "DDP, other players": "the same players",
    "DDP, static, checkpointed": "use_reentrant=False",
    "DDP, Join": "cannot run in Join",
    "FSDP": "use fully_shard",
}


def test_two_processes_give_the_weights_of_one_or_refuse(tmp_path):
    script = Path(__file__).with_name("two_processes.py")
    ranks = [subprocess.Popen([sys.executable, script, str(rank), tmp_path]) for rank in (0, 1)]
    try:
        assert [rank.wait(timeout=300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    for rank in (0, 1):
        results = json.loads((tmp_path / f"{rank}.json").read_text())
        for name, message in REFUSALS.items():
            found = results.pop(name)
            assert message in found and "Traceback" not in found, name
        for name, result in results.items():
            assert not isinstance(result, str), f"{name}: {result}"
            assert result[0] == pytest.approx(result[1], rel=1e-9, abs=1e-9), name
