"""Kernels work wherever landform is installed."""

import os
import subprocess
import sys
from types import FunctionType

import numba
import numpy as np
import pytest
from numba.core import caching

from landform.jit import kernel


def test_a_kernel_runs_where_no_folder_can_hold_its_cache(monkeypatch):
    def refuse(self):
        raise PermissionError("read-only file system")

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)

    @kernel
    def total(values):
        return values.sum()

    assert total(np.arange(4.0)) == 6
    assert total.stats.cache_path is None


def first(values):
    return values[0]


@pytest.fixture
def compile_first(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return lambda: kernel(FunctionType(first.__code__, globals()))


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_made_again(compile_first, tmp_path, pattern):
    compile_first()(np.ones(1))
    (damaged,) = tmp_path.rglob(pattern)
    damaged.write_bytes(b"")
    assert compile_first()(np.ones(1)) == 1
    again = compile_first()
    assert (again(np.ones(1)), len(again.stats.cache_hits)) == (1, 1)


def test_a_kernel_runs_when_its_cache_cannot_be_written(compile_first, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "save", refuse)
    assert compile_first()(np.ones(1)) == 1


def test_features_are_the_same_without_compiling():
    code = "import landform as lf; x = lf.sample([(0, 1)] * 2, 60, rng=0); "
    code += "found = list(lf.features(x, (x * x).sum(axis=1)).values())"
    done = subprocess.run(
        [sys.executable, "-c", f"{code}; print(*found)"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    exec(code, names := {})
    assert done.stderr == ""
    np.testing.assert_allclose(list(map(float, done.stdout.split())), names["found"], 1e-7, 1e-9)
