"""Kernels work wherever landform is installed."""

import numpy as np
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
