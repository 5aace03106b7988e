"""CAST and TABLE."""

import numpy as np
from xdsl.dialects.builtin import i16
from xdsl.ir import Attribute

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.base.elements import integer_range
from tosa_ext.errors import require
from tosa_ext.interpreter.tosa.base import (
    as_working_float,
    elementwise_kernel,
    require_fits,
    rounded_once,
    unsigned_bits,
    wrapped,
)
from tosa_ext.kernels import Array


@elementwise_kernel(tosa.CastOp)
def cast(op: tosa.CastOp, x: Array) -> Array:
    element = op.result_element()
    dtype = dtype_of(element)
    if x.dtype.kind not in "biu":
        exact = as_working_float(x)
        return _saturated(exact, element) if dtype.kind in "iu" else rounded_once(exact, dtype)
    if op.reads_as_unsigned():
        x = unsigned_bits(x, op.row_types()[0])
    if dtype.kind in "biu":
        return wrapped(x, element)
    # numpy rounds once, but ml_dtypes goes by way of f32.
    return x.astype(dtype) if issubclass(dtype.type, np.floating) else rounded_once(_as_f64(x), dtype)


def _as_f64(x: Array) -> Array:
    """The integers in f64, with the last bit set if any is lost, so that they round to a narrow float as before."""
    if x.itemsize == 8:
        low = x & 2047
        x = np.where(np.abs(x.astype(np.float64)) < 2.0**53, x, (x - low) | (np.minimum(low, 1) << 11))
    return x.astype(np.float64)


def _saturated(x: Array, element: Attribute) -> Array:
    require(not np.isnan(x).any(), "input holds a NaN, which has no integer value")
    (low, high), dtype, rounded = integer_range(element), dtype_of(element), np.rint(x)
    # The greatest integer may be no float, but the power of two after it is.
    return np.where(rounded >= float(high + 1), dtype.type(high), np.maximum(rounded, float(low)).astype(dtype))


@elementwise_kernel(tosa.TableOp)
def table(op: tosa.TableOp, x: Array, entries: Array) -> Array:
    if x.itemsize == 1:
        return np.roll(entries, 128).take(x.view(np.uint8))
    wide, index = entries.astype(np.int32), (x >> 7) + 256
    slopes = np.diff(wide).take(index)
    require_fits("the step between two entries of the table", slopes, i16)
    interpolated: Array = (wide.take(index) << 7) + slopes * (x & 127)
    return interpolated
