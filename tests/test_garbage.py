"""A dropped module's weights are freed, though the collector alone would take its time."""

import gc
import weakref

import numpy as np
import pytest

import tosa_ext
from tosa_ext.dialects.base import DenseAttr


@pytest.mark.parametrize("is_enabled", [True, False])
def test_a_dropped_module_goes_before_the_next_is_made(is_enabled):
    module = tosa_ext.parse("")
    module.attributes["weights"] = DenseAttr.of(np.arange(5_000_000))
    dropped, threshold = weakref.ref(module), gc.get_threshold()
    (gc.enable if is_enabled else gc.disable)()
    try:
        del module
        tosa_ext.parse("")
        assert (dropped() is None, gc.isenabled(), gc.get_threshold()) == (is_enabled, is_enabled, threshold)
    finally:
        gc.enable()
