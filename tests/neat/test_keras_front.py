"""Keras fixes its back end on import, so each gets a process."""

import os
import subprocess
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import pytest

# Keras imports TensorFlow wherever it is installed, which takes seconds.
WITHOUT_TENSORFLOW = "import sys, pytest; sys.modules['tensorflow'] = None; sys.exit(pytest.main())"


@pytest.mark.parametrize("backend", ["torch", "jax", "tensorflow"])
def test_keras(backend):
    names = ["keras_suite.py"]
    if backend == "tensorflow":
        if not find_spec("tensorflow"):
            pytest.skip("TensorFlow has no build for this Python")
        names.append("keras_tensorflow.py")
    suites = [Path(__file__).with_name(name) for name in names]
    # Keras itself uses what NumPy has deprecated.
    options = ["-q", "--tb=short", "--noconftest", "-W", "ignore::DeprecationWarning"]
    start = ["-m", "pytest"] if backend == "tensorflow" else ["-c", WITHOUT_TENSORFLOW]
    command = [sys.executable, *start, *options, *suites]
    # These programs are tiny, so optimizing them would take far longer than running them.
    environment = os.environ | {"KERAS_BACKEND": backend, "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    if version("jaxlib").startswith("0.10."):  # XLA aborts on a flag that it does not know.
        environment["XLA_FLAGS"] = "--xla_cpu_use_fusion_emitters=false"  # It halves compiling.
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
