"""Between floats and quantized values."""

import numpy as np
from xdsl.dialects.builtin import f32, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.conversion import Operand, SourceTensor
from tosa_ext.transforms.to_tosa.gather import take


def dequantized_value(build: Builder, x: Operand) -> SSAValue:
    if x.quant is None:
        return build.cast(x.value, f32)
    if x.constant is not None:
        return build.const(x.affine.dequantize(x.constant))
    scales, zeros = x.affine.along_axis(len(x.dims))
    steps = build.elementwise(
        tosa.SubOp, build.cast(x.value, f32), build.const(np.asarray(zeros - x.offset, np.float32))
    )
    return build.elementwise(tosa.MulOp, steps, build.const(scales))


def quantized_value(build: Builder, x: SSAValue, result: SourceTensor) -> SSAValue:
    """Floats, rounded exactly as `Affine.quantize` rounds them."""
    target = result.affine
    require(result.element != i32, "floats can be quantized to 8 or 16 bits only")
    # TOSA has no division, and rounds a half to even. So estimate the step below, and compare with its upper end.
    low, high = target.range
    steps = build.elementwise(tosa.MulOp, x, 1 / float(target.scale))
    steps = build.emit(tosa.FloorOp, build.clamp(steps, low - target.zero, high - 1 - target.zero))
    below = build.elementwise(tosa.AddOp, build.cast(steps, i32), target.zero - low)
    past = build.elementwise(tosa.GreaterEqualOp, x, take(build, build.const(_thresholds(target)), below, 0))
    position = build.elementwise(tosa.AddOp, below, build.cast(past, i32))
    return build.cast(build.elementwise(tosa.AddOp, position, low - result.offset), result.element)


def _thresholds(target: Affine) -> Array:
    """For each stored value but the lowest, the least float that is quantized to it."""
    values = np.arange(target.range[0], target.range[1]) + 1
    middles = ((values - target.zero - 0.5) * float(target.scale)).astype(np.float32)
    nearby = (middles.view(np.int32)[:, None] + np.arange(-4, 5, dtype=np.int32)).view(np.float32)
    return np.asarray(nearby.min(1, initial=np.inf, where=target.quantize(nearby) >= values[:, None]))
