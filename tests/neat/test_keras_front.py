"""Keras fixes its back end on import, so each gets a process."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest


BACKENDS = ["torch", "jax", "tensorflow"]
# The other back ends are hidden: NEAT must not need them, and Keras would spend seconds on them.
START = "import sys, pytest; sys.modules.update(dict.fromkeys({})); sys.exit(pytest.main())"


@pytest.mark.parametrize("backend", BACKENDS)
def test_keras(backend):
    names = ["keras_suite.py"]
    if backend == "tensorflow":
        if not find_spec("tensorflow"):
            pytest.skip("TensorFlow has no build for this Python")
        names.append("keras_tensorflow.py")
    suites = [Path(__file__).with_name(name) for name in names]
    # Keras itself uses what NumPy has deprecated.
    options = ["-q", "--tb=short", "--noconftest", "-W", "ignore::DeprecationWarning"]
    others = [name for name in BACKENDS if name != backend]
    command = [sys.executable, "-c", START.format(others), *options, *suites]
    # These programs are tiny, so optimizing them would take far longer than running them.
    environment = os.environ | {"KERAS_BACKEND": backend, "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
