"""Casts: a float loses its fraction and saturates, and an integer loses its high bits."""

import numpy as np
from xdsl.dialects.builtin import ComplexType, f32, i1, i8, i32, i64
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.errors import require
from tosa_ext.transforms.circle_to_tosa.integers import to_i32
from tosa_ext.transforms.circle_to_tosa.spectra import complex_parts
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet, SourceTensor
from tosa_ext.transforms.to_tosa.functions import truncated
from tosa_ext.transforms.to_tosa.types import with_offset

PATTERNS = PatternSet()


@PATTERNS.add(circle.CastOp)
def _cast(op: circle.CastOp, build: Lowering, x: Operand) -> SSAValue:
    if isinstance(x.info.element, ComplexType):
        real = build.reshape(complex_parts(build, op.input)[0], x.dims)
        x = Operand(TensorInfo(x.dims, f32), x.types, build, real)
    value, result = x.value, build.result
    if x.element == result.element and x.offset == result.offset:
        return value
    if x.offset:
        value = to_i32(build, x)
    if x.dtype.kind == "f" and result.element == i1:
        return build.emit(tosa.LogicalNotOp, build.elementwise(tosa.EqualOp, value, 0))
    if x.dtype.kind == "f" and result.dtype.kind == "i":
        require(result.info.element != i64, "TOSA has no i64, and the result might not fit in an i32")
        value = build.cast(truncated(build, _saturated(build, build.cast(value, f32), result)), i32)
    if x.element == i1 and result.dtype.kind == "f":
        value = build.cast(value, i8)
    return with_offset(build, result, build.cast(value, result.element))


def _saturated(build: Lowering, value: SSAValue, result: SourceTensor) -> SSAValue:
    """The runtime casts NaN to the largest value."""
    bounds = np.iinfo(dtype_of(result.info.element))
    capped = build.elementwise(tosa.MinimumOp, value, bounds.max, nan_mode=tosa.NanMode.IGNORE)
    return build.elementwise(tosa.MaximumOp, capped, bounds.min)
