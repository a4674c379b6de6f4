"""Keras fixes its back end on import, so each gets a process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("backend", ["torch", "jax"])
def test_keras(backend):
    suite = Path(__file__).with_name("keras_suite.py")
    # Keras itself uses what NumPy has deprecated.
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--tb=short",
        "-W",
        "ignore::DeprecationWarning",
        suite,
    ]
    environment = os.environ | {"KERAS_BACKEND": backend}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
