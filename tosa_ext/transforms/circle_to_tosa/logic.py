"""Comparisons, logic, selection, and the index of an extreme."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from xdsl.dialects.builtin import i1, i8, i32
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import TensorOp
from tosa_ext.kernels.quantized.binary import comparable
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.ranking import argmax

PATTERNS = PatternSet()


class _Comparison(NamedTuple):
    op_type: type[TensorOp]
    swapped: bool = False
    negated: bool = False


_COMPARISONS: Mapping[type[Operation], _Comparison] = {
    circle.EqualOp: _Comparison(tosa.EqualOp),
    circle.NotEqualOp: _Comparison(tosa.EqualOp, negated=True),
    circle.GreaterOp: _Comparison(tosa.GreaterOp),
    circle.GreaterEqualOp: _Comparison(tosa.GreaterEqualOp),
    circle.LessOp: _Comparison(tosa.GreaterOp, swapped=True),
    circle.LessEqualOp: _Comparison(tosa.GreaterEqualOp, swapped=True),
}
_LOGIC: Mapping[type[Operation], type[TensorOp]] = {
    circle.LogicalAndOp: tosa.LogicalAndOp,
    circle.LogicalOrOp: tosa.LogicalOrOp,
    circle.LogicalNotOp: tosa.LogicalNotOp,
}


@PATTERNS.add(*_COMPARISONS)
def _compare(op: circle.ComparisonOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    op_type, swapped, negated = _COMPARISONS[op.ORIGINAL]
    sides = [_comparable(op, build, x), _comparable(op, build, y)]
    result = build.elementwise(op_type, *(sides[::-1] if swapped else sides))
    return build.emit(tosa.LogicalNotOp, result) if negated else result


def _comparable(op: circle.ComparisonOp, build: Lowering, x: Operand) -> SSAValue:
    """TOSA compares floats and i32. A quantized value is looked up, since the runtime rounds it first."""
    if not op.reads_scales():
        return x.value if x.dtype.kind == "f" else build.cast(x.value, i32)
    low, high = x.affine.range
    table = comparable(np.arange(low, high + 1), x.affine).astype(np.int32)
    return take(build, build.const(table), build.elementwise(tosa.AddOp, build.cast(x.value, i32), len(table) // 2), 0)


@PATTERNS.add(*_LOGIC)
def _logic(op: circle.CircleOp, build: Lowering, *operands: Operand) -> SSAValue:
    return build.elementwise(_LOGIC[op.ORIGINAL], *(operand.value for operand in operands))


@PATTERNS.add(circle.SelectV2Op)
def _select_v2(op: circle.SelectV2Op, build: Lowering, *operands: Operand) -> SSAValue:
    return build.elementwise(tosa.SelectOp, *(operand.value for operand in operands))


@PATTERNS.add(circle.SelectOp)
def _select(op: circle.SelectOp, build: Lowering, condition: Operand, x: Operand, y: Operand) -> SSAValue:
    chooser, rank = condition.value, len(x.dims)
    if len(condition.dims) != rank:
        chooser = build.reshape(chooser, (*condition.dims, *[1] * rank)[:rank])
    return build.elementwise(tosa.SelectOp, chooser, x.value, y.value)


@PATTERNS.add(circle.ArgMaxOp, circle.ArgMinOp)
def _arg_extreme(op: circle.ArgExtremeOp, build: Lowering, x: Operand, axis: Operand) -> SSAValue:
    position = axis.ints("the axis")[0] % len(x.dims)
    value, is_float = build.cast(x.value, i8) if x.element == i1 else x.value, x.dtype.kind == "f"
    if isinstance(op, circle.ArgMinOp):
        value = build.elementwise(tosa.SubOp, 0, value) if is_float else build.emit(tosa.BitwiseNotOp, value)
    return argmax(build, value, position, tosa.NanMode.IGNORE if is_float else tosa.NanMode.PROPAGATE)
