"""Casts: a float loses its fraction and saturates, and an integer loses its high bits."""

import numpy as np
from xdsl.dialects.builtin import f32, i1, i8, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.errors import require
from tosa_ext.transforms.circle_to_tosa.edges import flipped
from tosa_ext.transforms.circle_to_tosa.lowering import Lowering, pattern
from tosa_ext.transforms.circle_to_tosa.operands import Operand, Tensor


@pattern(circle.CastOp)
def _cast(op: circle.CastOp, build: Lowering, x: Operand) -> SSAValue:
    value, result = x.value, build.result
    if x.element == result.element and x.shift == result.shift:
        return value
    if x.shift:
        value = build.elementwise(tosa.AddOp, build.cast(value, i32), x.shift)
    if x.dtype.kind == "f" and result.element == i1:
        return build.emit(tosa.LogicalNotOp, build.elementwise(tosa.EqualOp, value, 0))
    if x.dtype.kind == "f" and result.dtype.kind == "i":
        require(result.kind != "i64", "TOSA has no i64, and the result might not fit in an i32")
        value = build.cast(_truncated(build, _saturated(build, build.cast(value, f32), result)), i32)
    if x.element == i1 and result.dtype.kind == "f":
        value = build.cast(value, i8)
    return flipped(build, result, build.cast(value, result.element))


def _saturated(build: Lowering, value: SSAValue, result: Tensor) -> SSAValue:
    """To the runtime, NaN is too large."""
    bounds = np.iinfo(dtype_of(result.info.element))
    capped = build.elementwise(tosa.MinimumOp, value, bounds.max, nan_mode=tosa.NanMode.IGNORE)
    return build.elementwise(tosa.MaximumOp, capped, bounds.min)


def _truncated(build: Lowering, value: SSAValue) -> SSAValue:
    """TOSA's cast would round to the nearest."""
    negative = build.elementwise(tosa.GreaterOp, 0, value)
    return build.elementwise(tosa.SelectOp, negative, build.emit(tosa.CeilOp, value), build.emit(tosa.FloorOp, value))
