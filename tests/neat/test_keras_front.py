"""Keras fixes its back end on import, so each gets a process."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest


@pytest.mark.parametrize("backend", ["torch", "jax", "tensorflow"])
def test_keras(backend):
    names = ["keras_suite.py"]
    if backend == "tensorflow":
        if not find_spec("tensorflow"):
            pytest.skip("TensorFlow has no build for this Python")
        names.append("keras_tensorflow.py")
    suites = [Path(__file__).with_name(name) for name in names]
    # Keras itself uses what NumPy has deprecated.
    options = ["-q", "--tb=short", "-W", "ignore::DeprecationWarning"]
    command = [sys.executable, "-m", "pytest", *options, *suites]
    environment = os.environ | {"KERAS_BACKEND": backend}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
