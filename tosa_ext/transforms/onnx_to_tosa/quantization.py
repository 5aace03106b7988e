"""Between floats and quantized values, and the operators that take quantized values themselves."""

from collections.abc import Callable

import numpy as np
from xdsl.dialects.builtin import f32, i8, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.errors import require
from tosa_ext.shapes import element_count
from tosa_ext.shapes.axes import replaced, resolve_axis
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering, Operand, SourceTensor
from tosa_ext.transforms.onnx_to_tosa.convolutions import convolved
from tosa_ext.transforms.onnx_to_tosa.integer_path import requantized
from tosa_ext.transforms.onnx_to_tosa.matmul import product
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns, narrowed, widened
from tosa_ext.transforms.onnx_to_tosa.quantized_pairs import in_integers
from tosa_ext.transforms.onnx_to_tosa.windows import from_image
from tosa_ext.transforms.to_tosa.functions import careful_quotient, negated
from tosa_ext.transforms.to_tosa.layout import picked
from tosa_ext.transforms.to_tosa.shorthand import add, mul, select, sub
from tosa_ext.transforms.to_tosa.statistics import reduced

PATTERNS = OnnxPatterns()

_FLOAT = 1
"""ONNX's number for f32."""


def _spread(op: onnx.OnnxOp, build: Lowering, x: Operand, parameter: Operand) -> SSAValue:
    """A scale or a zero point, in 32 bits, to broadcast with the input."""
    value = widened(parameter, build).value
    if element_count(parameter.dims) == 1:
        return build.reshape(value, ())
    require(op.axis is not None, "before version 13 it has one scale and one zero point")
    axis = resolve_axis(op.axis, len(x.dims))
    if op.block_size:
        blocks = np.arange(x.size(axis)) // op.block_size
        fits = op.block_size > 0 and parameter.dims == replaced(x.dims, axis, blocks[-1] + 1)
        require(fits, "the scale and the zero point must have an entry for each block")
        return picked(build, value, axis, blocks)
    require(len(parameter.dims) == 1, "the scale and the zero point must have one entry, or one for each index")
    return build.reshape(value, replaced([1] * len(x.dims), axis, parameter.dims[0]))


@PATTERNS.lowers("DequantizeLinear")
def _dequantize(op: onnx.OnnxOp, build: Lowering, x: Operand, scale: Operand, zero: Operand | None = None) -> SSAValue:
    require(x.dtype.kind == "i", f"TOSA has no type for {x.info.element}")
    steps = widened(x, build).value
    steps = steps if zero is None else sub(build, steps, _spread(op, build, x, zero))
    return narrowed(build, mul(build, build.cast(steps, f32), _spread(op, build, x, scale)), build.result)


def _stored(build: Lowering, steps: SSAValue, zero: SSAValue | None, result: SourceTensor) -> SSAValue:
    """Floats rounded to the even neighbour, moved by the zero point, and saturated."""
    require(result.dtype.name in ("int8", "int16"), "floats can be quantized to 8 or 16 bits only")
    whole = build.cast(build.clamp(steps, -(2**17), 2**17), i32)
    whole = whole if zero is None else add(build, whole, zero)
    whole = sub(build, whole, result.offset) if result.offset else whole
    bounds = np.iinfo(result.dtype)
    saturated = build.elementwise(tosa.MinimumOp, build.elementwise(tosa.MaximumOp, whole, bounds.min), bounds.max)
    return build.cast(saturated, result.element)


@PATTERNS.lowers("QuantizeLinear")
def _quantize(op: onnx.OnnxOp, build: Lowering, x: Operand, scale: Operand, zero: Operand | None = None) -> SSAValue:
    require(op.precision in (None, 0, _FLOAT), "only a division in the scale's type or in f32 is supported")
    require(scale.dtype.kind != "i", "the scale must be a float")
    if (value := in_integers(op, build)) is not None:
        return value
    precision = f32 if op.precision else scale.element
    dividend = build.cast(build.cast(x.value, precision), f32)
    steps = careful_quotient(build, dividend, _spread(op, build, x, scale))
    steps = build.cast(build.cast(steps, precision), f32)
    return _stored(build, steps, _spread(op, build, x, zero) if zero else None, build.result)


@PATTERNS.lowers("DynamicQuantizeLinear")
def _dynamic_quantize(op: onnx.OnnxOp, build: Lowering, x: Operand) -> list[SSAValue]:
    axes = range(len(x.dims))
    low = build.clamp(build.reshape(reduced(build, tosa.ReduceMinOp, x.value, axes), ()), -np.inf, 0)
    high = build.clamp(build.reshape(reduced(build, tosa.ReduceMaxOp, x.value, axes), ()), 0, np.inf)
    span = sub(build, high, low)
    span = select(build, build.elementwise(tosa.EqualOp, span, 0), 255, span)
    scale = careful_quotient(build, span, build.scalar(255, span))
    zero = _stored(build, careful_quotient(build, negated(build, low), scale), None, build.results[2])
    whole_zero = add(build, build.cast(zero, i32), build.results[2].offset)
    return [_stored(build, careful_quotient(build, x.value, scale), whole_zero, build.result), scale, zero]


_Product = Callable[[SSAValue, SSAValue, tuple[int, int]], SSAValue]


def _centered_sums(
    build: Lowering, multiply: _Product, factors: tuple[Operand, Operand], zeros: list[SSAValue | int]
) -> SSAValue:
    """The sums of products, with the zero points taken off.

    TOSA takes only a single constant as a zero point, so any other is applied through a further product with a tensor
    of ones.
    """
    (a, b), (left, right) = (x.value for x in factors), zeros
    fixed = left if isinstance(left, int) else 0, right if isinstance(right, int) else 0

    def without_right(first: SSAValue, zero: int) -> SSAValue:
        sums = multiply(first, b, (zero, fixed[1]))
        if isinstance(right, int):
            return sums
        return sub(build, sums, mul(build, multiply(first, _ones(build, b), (zero, 0)), right))

    sums = without_right(a, fixed[0])
    return sums if isinstance(left, int) else sub(build, sums, mul(build, without_right(_ones(build, a), 0), left))


def _ones(build: Lowering, like: SSAValue) -> SSAValue:
    known = info_of(like).value
    return build.clamp(like, 1, 1) if known is None else build.const(np.broadcast_to(np.int8(1), known.shape))


def _zero(build: Lowering, x: Operand, zero: Operand | None) -> SSAValue | int:
    """The zero point of the i8 that holds `x`. It is a Python number if it is a single constant."""
    require(x.element == i8, f"TOSA has no type for {x.info.element}")
    if zero is None:
        return -x.offset
    if zero.constant is not None and np.unique(zero.constant).size == 1:
        return int(zero.constant.flat[0]) - x.offset
    return build.cast(zero.value, i32)


def _for_rows(build: Lowering, value: SSAValue) -> SSAValue:
    """Reshape a left factor's scales or zero points so that each applies to one row."""
    dims = dims_of(value)
    return build.reshape(value, () if element_count(dims) == 1 else (*dims, 1) if len(dims) == 1 else dims)


def _for_columns(build: Lowering, value: SSAValue) -> SSAValue:
    return build.reshape(value, ()) if element_count(dims_of(value)) == 1 else value


def _integer_sums(
    op: onnx.OnnxOp, build: Lowering, a: Operand, b: Operand, a_zero: Operand | None, b_zero: Operand | None
) -> SSAValue:
    """The i32 sums of a quantized product or convolution. A convolution's sums have their channels last."""
    is_conv = "Conv" in op.OP_TYPE
    for x, zero in (a, a_zero), (b, b_zero):
        is_one = zero is None or element_count(zero.dims) == 1
        fits = x is b if is_conv else min(len(a.dims), len(b.dims)) > 1
        require(is_one or fits, "has a zero point of the wrong shape")

    def multiply(first: SSAValue, second: SSAValue, zeros: tuple[int, int]) -> SSAValue:
        return convolved(op, build, first, second, None, zeros) if is_conv else product(build, first, second, zeros)

    left, right = _zero(build, a, a_zero), _zero(build, b, b_zero)
    left = left if isinstance(left, int) else _for_rows(build, left)
    right = right if isinstance(right, int) else _for_columns(build, right)
    return _centered_sums(build, multiply, (a, b), [left, right])


@PATTERNS.lowers("ConvInteger MatMulInteger")
def _integer_product(
    op: onnx.OnnxOp, build: Lowering, a: Operand, b: Operand, left: Operand | None = None, right: Operand | None = None
) -> SSAValue:
    sums = _integer_sums(op, build, a, b, left, right)
    return from_image(build, sums, len(a.dims)) if "Conv" in op.OP_TYPE else sums


@PATTERNS.lowers("QLinearConv QLinearMatMul")
def _quantized_product(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> SSAValue:
    a, a_scale, a_zero, b, b_scale, b_zero, scale, zero, *bias = operands
    is_conv, sums = "Conv" in op.OP_TYPE, _integer_sums(op, build, a, b, a_zero, b_zero)
    require(not is_conv or element_count(a_scale.dims) == 1, "the input must have one scale")
    sums = add(build, sums, bias[0].value) if bias and bias[0] else sums
    scales = [widened(x, build) for x in (a_scale, b_scale, scale)]
    left, right, result = (x.constant for x in scales)
    if (
        left is None
        or right is None
        or result is None
        or zero.constant is None
        or not (left.size == result.size == zero.constant.size == 1 and right.ndim <= 1)
    ):
        both = mul(build, _for_rows(build, scales[0].value), _for_columns(build, scales[1].value))
        steps = mul(build, build.cast(sums, f32), careful_quotient(build, both, _for_rows(build, scales[2].value)))
        value = _stored(build, steps, _for_rows(build, widened(zero, build).value), build.result)
    else:
        with np.errstate(all="ignore"):
            multiplier = left.ravel() * right.ravel() / result.ravel()
        value = requantized(build, sums, multiplier, zero.constant.item() - zero.offset)
    return from_image(build, value, len(a.dims)) if is_conv else value
