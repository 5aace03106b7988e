"""Reductions along axes."""

import math
from collections.abc import Mapping

from xdsl.dialects.builtin import i32
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import TensorOp
from tosa_ext.errors import require
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.kernels.quantized.sums import mean_multiplier
from tosa_ext.numerics.circle import LARGEST_FLOAT
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.reductions import integer_product
from tosa_ext.transforms.to_tosa.scaling import centered, stored

PATTERNS = PatternSet()

_COUNTERPARTS: Mapping[type[Operation], type[TensorOp]] = {
    circle.MeanOp: tosa.ReduceSumOp,
    circle.ReduceAllOp: tosa.ReduceAllOp,
    circle.ReduceAnyOp: tosa.ReduceAnyOp,
    circle.ReduceMaxOp: tosa.ReduceMaxOp,
    circle.ReduceMinOp: tosa.ReduceMinOp,
    circle.ReduceProdOp: tosa.ReduceProductOp,
    circle.SumOp: tosa.ReduceSumOp,
}
_RESULT_BOUNDS: Mapping[type[Operation], tuple[float, float]] = {
    circle.ReduceMaxOp: (-LARGEST_FLOAT, math.inf),
    circle.ReduceMinOp: (-math.inf, LARGEST_FLOAT),
}
"""The runtime starts its search for an extreme from a finite float."""


def _axes(op: circle.ReductionOp, x: Operand, axes: Operand) -> tuple[int, ...]:
    return op.reduced_axes(axes.ints("the axes"), len(x.dims))


def _reduced(op: circle.ReductionOp, build: Lowering, value: SSAValue, axes: tuple[int, ...]) -> SSAValue:
    for axis in axes:
        if isinstance(op, circle.ReduceProdOp) and build.result.element == i32:
            value = integer_product(build, value, axis)
        else:
            value = build.emit(_COUNTERPARTS[op.ORIGINAL], value, axis=axis)
    return value if op.keep_dims else build.reshape(value, build.result.dims)


@PATTERNS.add(*(op_type for op_type, reducer in _COUNTERPARTS.items() if reducer is not tosa.ReduceSumOp))
def _reduce(op: circle.ReductionOp, build: Lowering, x: Operand, axes: Operand) -> SSAValue:
    value = _reduced(op, build, x.value, _axes(op, x, axes))
    return (
        build.clamp(value, *_RESULT_BOUNDS[op.ORIGINAL])
        if x.dtype.kind == "f" and op.ORIGINAL in _RESULT_BOUNDS
        else value
    )


@PATTERNS.add(circle.SumOp)
def _sum(op: circle.SumOp, build: Lowering, x: Operand, axes: Operand) -> SSAValue:
    sums = _reduced(op, build, centered(build, x) if x.quant else x.value, _axes(op, x, axes))
    return stored(build, sums, Multiplier.between(x.affine, build.result.affine)) if x.quant else sums


@PATTERNS.add(circle.MeanOp)
def _mean(op: circle.MeanOp, build: Lowering, x: Operand, axes: Operand) -> SSAValue:
    count = math.prod(map(x.size, _axes(op, x, axes)))
    require(count, "TOSA has no empty tensors")
    sums = _reduced(op, build, centered(build, x) if x.quant else x.value, _axes(op, x, axes))
    if x.quant:
        return stored(build, sums, mean_multiplier(x.affine, build.result.affine, count))
    if x.element == i32:
        return build.elementwise(tosa.IntDivOp, sums, count)
    return build.elementwise(tosa.MulOp, sums, 1 / count)
