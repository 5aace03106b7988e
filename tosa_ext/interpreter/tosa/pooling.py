"""AVG_POOL2D, MAX_POOL2D and ARGMAX."""

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.tosa.base import NanMode
from tosa_ext.errors import require
from tosa_ext.interpreter.tosa.base import KERNELS, require_fits
from tosa_ext.interpreter.tosa.scaling import Scale
from tosa_ext.kernels import Array
from tosa_ext.kernels.pooling import window_counts, window_max, window_sum


def _comparable(x: Array) -> Array:
    """numpy is slow on narrow floats, and f32 holds them all."""
    return x if x.dtype.kind == "i" else x.astype(np.float32, copy=False)


@KERNELS.kernel(tosa.AvgPool2dOp)
def avg_pool2d(op: tosa.AvgPool2dOp, image: Array, input_zp: Array, output_zp: Array) -> Array:
    windows = op.windows()
    counts = window_counts(image.shape, windows)
    if image.dtype.kind != "i":
        means: Array = window_sum(_comparable(image), windows, np.float32) / counts.astype(np.float32)
        return means.astype(image.dtype, copy=False)
    sums = window_sum(image, windows, np.int64) - counts * input_zp.item()
    require_fits("the sum of a window", sums, 32)
    # The spec's `reciprocal_scale`: 2**bits is the least power of two that is no less than the count.
    bits = np.frexp(counts - 1)[1].astype(np.int64)
    scaled = Scale(((2**30 + 1) << bits) // counts, 30 + bits).apply_32(sums.astype(np.int32))
    bounds = np.iinfo(image.dtype)
    return np.asarray((scaled + output_zp).clip(bounds.min, bounds.max), image.dtype)


@KERNELS.kernel(tosa.MaxPool2dOp)
def max_pool2d(op: tosa.MaxPool2dOp, image: Array) -> Array:
    return window_max(_comparable(image), op.windows(), op.nan_mode == NanMode.IGNORE).astype(image.dtype, copy=False)


@KERNELS.kernel(tosa.ArgMaxOp)
def argmax(op: tosa.ArgMaxOp, x: Array) -> Array:
    x, dtype = _comparable(x), dtype_of(op.result_element())
    require(x.shape[op.axis] - 1 <= np.iinfo(dtype).max, "an index along the axis can overflow the result")
    if op.nan_mode == NanMode.IGNORE:
        x = x == np.fmax.reduce(x, op.axis, keepdims=True)
    return np.asarray(x.argmax(op.axis), dtype)
