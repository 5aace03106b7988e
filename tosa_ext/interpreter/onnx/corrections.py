"""Operators that the library computes wrongly in some version or case."""

import math
from typing import Any

import numpy as np
from onnx import helper

from tosa_ext.dialects import onnx
from tosa_ext.dialects.base.elements import range_if_integer
from tosa_ext.dialects.onnx.op import is_present
from tosa_ext.dialects.onnx.operators import IS_RANDOM
from tosa_ext.errors import require
from tosa_ext.interpreter.onnx.base import KERNELS, library_kernel, widened
from tosa_ext.kernels import Array
from tosa_ext.kernels.powers import powers

_SUMMING = """Einsum Gemm GlobalAveragePool InstanceNormalization LpNormalization LRN MatMul Mean
    MeanVarianceNormalization ReduceL1 ReduceL2 ReduceLogSum ReduceMean ReduceProd ReduceSum
    ReduceSumSquare""".split()  # noqa: SIM905


@KERNELS.kernel(*(onnx.OPERATORS[name] for name in _SUMMING))
def in_float32(op: onnx.OnnxOp, *operands: Array | None) -> Any:
    """The library adds narrow floats in their own type, in which a sum soon stops growing, or overflows."""
    return library_kernel(op, *(None if each is None else widened(each) for each in operands))


@KERNELS.kernel(onnx.ReduceLogSumExpOp)
def log_sum_exp(op: onnx.OnnxOp, x: Array, *axes: Array | None) -> Any:
    """The library takes no scalar."""
    return in_float32(op, x, *axes) if x.ndim else x


@KERNELS.kernel(onnx.SoftsignOp)
def softsign(op: onnx.OnnxOp, x: Array) -> Any:
    """The library takes no scalar."""
    return library_kernel(op, np.atleast_1d(x)).reshape(x.shape)


@KERNELS.kernel(onnx.LeakyReluOp, onnx.PReluOp)
def leaky(op: onnx.OnnxOp, x: Array, slope: Array | None = None) -> Array:
    """The library multiplies a zero by the slope too, which can change its sign or make it NaN."""
    if slope is not None:
        pairs = zip(slope.shape[::-1], x.shape[::-1], strict=False)
        fits = slope.ndim <= x.ndim and all(own in (1, size) for own, size in pairs)
        require(fits, "the slope must broadcast to the input's shape")
    values, factor = widened(x), op.alpha if slope is None else widened(slope)
    products = values * factor
    # With such a slope the larger value is the right one, and `maximum` is several times as fast as `where`.
    is_gentle = x.dtype.kind != "i" and np.all((factor > 0) & (factor <= 1))
    result = np.maximum(products, values) if is_gentle else np.where(values < 0, products, values)
    return np.asarray(result).astype(x.dtype, copy=False)


@KERNELS.kernel(onnx.SoftmaxOp, onnx.LogSoftmaxOp, onnx.HardmaxOp)
def softmax(op: onnx.OnnxOp, x: Array) -> Any:
    """Before version 13 they work on all axes from `axis` on, which the library does not know."""
    if op.version >= 13:
        return in_float32(op, x)
    rows = widened(x).reshape(math.prod(x.shape[: op.axis]), math.prod(x.shape[op.axis :]))
    return library_kernel(op, rows, axis=1).reshape(x.shape)


@KERNELS.kernel(onnx.DivOp, onnx.ModOp)
def division(op: onnx.OnnxOp, a: Array, b: Array) -> Any:
    """The library gives 0 for an integer that is divided by 0."""
    require(b.dtype.kind not in "iu" or not a.size or b.all(), "divides an integer by zero")
    return library_kernel(op, a, b)


@KERNELS.kernel(onnx.PowOp)
def power(op: onnx.OnnxOp, x: Array, y: Array) -> Any:
    """The library takes a square root for an exponent of one half, which is wrong for -0 and for minus infinity."""
    if x.dtype.kind in "iu" or y.dtype.kind in "iu":
        return library_kernel(op, x, y)
    return np.asarray(powers(widened(x), widened(y))).astype(x.dtype, copy=False)


@KERNELS.kernel(onnx.DropoutOp)
def dropout(op: onnx.OnnxOp, x: Array, ratio: Array | None = None, training: Array | None = None) -> Any:
    require(
        training is None or not training.any() or (ratio is not None and not ratio.any()), f"in training {IS_RANDOM}"
    )
    if len(op.results) == 1:
        return x
    return [x, np.ones(x.shape, x.dtype if op.version < 10 else bool) if is_present(op.results[1]) else None]


@KERNELS.kernel(onnx.ScatterOp)
def scatter(op: onnx.OnnxOp, *operands: Array) -> Any:
    """The library knows it by its new name only."""
    return library_kernel(op, *operands, op_type="ScatterElements")


@KERNELS.kernel(onnx.RoiAlignOp)
def roi_align(op: onnx.OnnxOp, *operands: Array) -> Any:
    """The library gives version 10 the coordinates that are the default from 16 on."""
    mode = op.coordinate_transformation_mode or "output_half_pixel"
    return library_kernel(op, *operands, coordinate_transformation_mode=mode)


@KERNELS.kernel(onnx.CumSumOp, onnx.CumProdOp)
def cumulative(op: onnx.OnnxOp, x: Array, axis: Array) -> Any:
    """Exporters write the axis as a list of one, too."""
    return in_float32(op, x, axis.squeeze())


@KERNELS.kernel(onnx.OneHotOp)
def one_hot(op: onnx.OnnxOp, indices: Array, depth: Array, values: Array) -> Any:
    """The library does not make integers of the indices and the depth, and takes no depth in a list."""
    return library_kernel(op, indices.astype(np.int64), depth.astype(np.int64).squeeze(), values)


@KERNELS.kernel(onnx.ErfOp)
def erf(op: onnx.OnnxOp, x: Array) -> Array:
    """The library rounds a float64 to float32 on the way."""
    return np.fromiter(map(math.erf, widened(x).ravel().tolist()), np.float64, x.size).reshape(x.shape).astype(x.dtype)


@KERNELS.kernel(onnx.OptionalOp)
def optional(op: onnx.OnnxOp, value: Any = None) -> Any:
    """An optional is its value, or None. The library's kernels disagree on whether it is a list."""
    return value


@KERNELS.kernel(onnx.OptionalHasElementOp)
def has_element(op: onnx.OnnxOp, value: Any = None) -> Array:
    return np.array(value is not None)


@KERNELS.kernel(onnx.OptionalGetElementOp)
def get_element(op: onnx.OnnxOp, value: Any) -> Any:
    require(value is not None, "is given an optional that is empty")
    return value


@KERNELS.kernel(onnx.QuantizeLinearOp)
def quantize(op: onnx.OnnxOp, x: Array, scale: Array, *zero: Any) -> Any:
    """The library rounds to an int32 before it saturates, so a huge quotient or NaN would wrap around."""
    require(scale.size == 1 or op.axis is not None, "before version 13 it has one scale and one zero point")
    result = library_kernel(op, x, scale, *zero)
    if (bounds := range_if_integer(op.result_element())) is None:
        return result
    if scale.size == 1:
        scale = scale.reshape(())
    elif op.block_size:
        scale = scale.take(np.arange(x.shape[op.axis]) // op.block_size, op.axis, mode="clip")
    else:
        scale = scale.reshape(-1, *[1] * (x.ndim - 1 - op.axis % x.ndim))
    precision = helper.tensor_dtype_to_np_dtype(op.precision) if op.precision else np.result_type(x, scale)
    steps = widened(np.asarray(x.astype(precision) / scale.astype(precision)))
    least, greatest = map(result.dtype.type, bounds[:2])
    return np.where(np.abs(steps) < 2**20, result, np.where(steps > 0, greatest, least))
