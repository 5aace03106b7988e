"""CAST and TABLE."""

from typing import Any

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.errors import require
from tosa_ext.interpreter.tosa.base import as_f32, elementwise_kernel, require_fits
from tosa_ext.kernels import Array


@elementwise_kernel(tosa.CastOp)
def cast(op: tosa.CastOp, x: Array) -> Array:
    dtype = dtype_of(op.result_element())
    if x.dtype.kind not in "biu":
        exact = as_f32(x)
        return _saturated(exact, dtype) if dtype.kind in "iu" else exact.astype(dtype, copy=False)
    if dtype.name == "bfloat16":
        # ml_dtypes goes by way of f32, and so would round twice. bf16 has 8 significant bits.
        fraction, exponent = np.frexp(x.astype(np.float64))
        x = np.ldexp(np.rint(fraction * 2**8), exponent - 8)
    return x.astype(dtype)


def _saturated(x: Array, dtype: np.dtype[Any]) -> Array:
    require(not np.isnan(x).any(), "input holds a NaN, which has no integer value")
    bounds, rounded = np.iinfo(dtype), np.rint(x)
    # The greatest integer may be no f32, but the power of two after it is.
    beyond = rounded >= float(bounds.max + 1)
    return np.where(beyond, dtype.type(bounds.max), np.maximum(rounded, float(bounds.min)).astype(dtype))


@elementwise_kernel(tosa.TableOp)
def table(op: tosa.TableOp, x: Array, entries: Array) -> Array:
    if x.itemsize == 1:
        return np.roll(entries, 128).take(x.view(np.uint8))
    wide, index = entries.astype(np.int32), (x >> 7) + 256
    slopes = np.diff(wide).take(index)
    require_fits("the step between two entries of the table", slopes, 16)
    interpolated: Array = (wide.take(index) << 7) + slopes * (x & 127)
    return interpolated
