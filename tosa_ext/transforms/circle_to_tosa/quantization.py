"""Quantizing and dequantizing."""

import numpy as np
from xdsl.dialects.builtin import f32, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.transforms.circle_to_tosa.gathers import take
from tosa_ext.transforms.circle_to_tosa.lowering import Lowered, Lowering, pattern
from tosa_ext.transforms.circle_to_tosa.operands import Operand
from tosa_ext.transforms.circle_to_tosa.scaling import rescale


@pattern(circle.DequantizeOp)
def _dequantize(op: circle.DequantizeOp, build: Lowering, x: Operand) -> SSAValue:
    return dequantized_value(build, x)


def dequantized_value(build: Lowering, x: Operand) -> SSAValue:
    if x.quant is None:
        return build.cast(x.value, f32)
    if x.constant is not None:
        return build.const(x.affine.dequantize(x.constant))
    scales, zeros = x.affine.along_axis(len(x.dims))
    steps = build.elementwise(
        tosa.SubOp, build.cast(x.value, f32), build.const(np.asarray(zeros - x.shift, np.float32))
    )
    return build.elementwise(tosa.MulOp, steps, build.const(scales))


@pattern(circle.QuantizeOp)
def _quantize(op: circle.QuantizeOp, build: Lowering, x: Operand) -> Lowered:
    result, target = build.result, build.result.affine
    if x.quant is None and x.constant is not None:
        return target.quantize(x.constant)
    require(target.axis is None, "only a constant can be quantized per axis")
    if x.quant is not None:
        zeros = x.zero_point, result.zero_point
        if (x.element, x.affine.scale, zeros[0]) == (result.element, target.scale, zeros[1]):
            return x.value
        return rescale(build, x.value, Multiplier.between(x.affine, target), result.element, zeros)
    require(result.element != i32, "floats can be quantized to 8 or 16 bits only")
    # TOSA has no division, and rounds a half to even. So estimate the step below, and compare with its upper end.
    low, high = target.range
    steps = build.elementwise(tosa.MulOp, x.value, 1 / float(target.scale))
    steps = build.emit(tosa.FloorOp, build.clamp(steps, low - target.zero, high - 1 - target.zero))
    below = build.elementwise(tosa.AddOp, build.cast(steps, i32), target.zero - low)
    past = build.elementwise(tosa.GreaterEqualOp, x.value, take(build, build.const(_thresholds(target)), below, 0))
    position = build.elementwise(tosa.AddOp, below, build.cast(past, i32))
    return build.cast(build.elementwise(tosa.AddOp, position, low - result.shift), result.element)


def _thresholds(target: Affine) -> Array:
    """For each stored value but the lowest, the least float that is quantized to it."""
    values = np.arange(target.range[0], target.range[1]) + 1
    middles = ((values - target.zero - 0.5) * float(target.scale)).astype(np.float32)
    nearby = (middles.view(np.int32)[:, None] + np.arange(-4, 5, dtype=np.int32)).view(np.float32)
    return np.asarray(nearby.min(1, initial=np.inf, where=target.quantize(nearby) >= values[:, None]))
