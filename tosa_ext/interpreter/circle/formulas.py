"""Elementwise formulas, running sums, and the Fourier transform."""

from functools import reduce

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.interpreter.circle.base import KERNELS
from tosa_ext.kernels import Array
from tosa_ext.kernels.floats import quieted
from tosa_ext.kernels.quantized.fake import nudged_levels


@KERNELS.kernel(circle.AddNOp)
def add_n(op: circle.AddNOp, *inputs: Array) -> Array:
    """Each partial sum saturates, as that of `add` does."""
    bounds = np.finfo(np.float32) if inputs[0].dtype.kind == "f" else np.iinfo(np.int32)
    return reduce(lambda total, x: np.clip(total + x, bounds.min, bounds.max), inputs)


@KERNELS.kernel(circle.Atan2Op)
def atan2(op: circle.Atan2Op, y: Array, x: Array) -> Array:
    return np.asarray(np.arctan2(y.astype(np.float64), x.astype(np.float64))).astype(x.dtype)


@KERNELS.kernel(circle.FakeQuantOp)
def fake_quant(op: circle.FakeQuantOp, x: Array) -> Array:
    low, high, step = nudged_levels(op.min, op.max, op.num_bits, op.narrow_range)
    steps = (np.fmin(np.fmax(quieted(x), low), high) - low) * (1 / step)
    return np.asarray(np.floor(steps.astype(np.float64) + 0.5).astype(x.dtype) * step + low)


@KERNELS.kernel(circle.RopeOp)
def rope(op: circle.RopeOp, x: Array, *tables: Array) -> Array:
    sines, cosines = (table.ravel()[: x.shape[-1]] for table in tables)
    first, second = np.split(x, 2, -1)
    return np.asarray(x * cosines + np.concatenate([-second, first], -1) * sines)


@KERNELS.kernel(circle.CumsumOp)
def cumsum(op: circle.CumsumOp, x: Array, axis: Array) -> Array:
    result = np.zeros(x.shape, x.dtype)
    terms, sums = (np.moveaxis(each, axis.item(), 0)[:: -1 if op.reverse else 1] for each in (x, result))
    if op.exclusive:
        terms, sums = terms[:-1], sums[1:]
    np.cumsum(terms, 0, x.dtype, sums)
    return result


@KERNELS.kernel(circle.Rfft2dOp)
def rfft2d(op: circle.Rfft2dOp, x: Array, fft_length: Array) -> Array:
    return np.fft.rfft2(x.astype(np.float64), fft_length.tolist(), (-2, -1)).astype(np.complex64)


@KERNELS.kernel(circle.RealOp, circle.ImagOp, circle.ComplexAbsOp)
def of_complex(op: circle.OfComplexOp, x: Array) -> Array:
    return np.abs(x) if isinstance(op, circle.ComplexAbsOp) else x.real if isinstance(op, circle.RealOp) else x.imag
