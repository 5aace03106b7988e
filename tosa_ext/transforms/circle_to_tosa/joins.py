"""Joining tensors along an axis, and taking them apart."""

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.circle.numerics import Pointwise, affine_of, float_bounds, stored_bounds
from tosa_ext.errors import require
from tosa_ext.kernels.quantized.unary import concatenated
from tosa_ext.shapes.axes import inserted
from tosa_ext.transforms.circle_to_tosa.lowering import Lowered, Lowering, pattern
from tosa_ext.transforms.circle_to_tosa.operands import Operand


@pattern(circle.ConcatenationOp)
def _concatenation(op: circle.ConcatenationOp, build: Lowering, *inputs: Operand) -> SSAValue:
    axis = op.axis % len(build.result.dims)
    parts = [
        _rescaled(build, x, value, op.output) for x, value in zip(inputs, op.inputs, strict=True) if x.dims[axis] != 0
    ]
    joined, activation = build.concat(parts or [inputs[0].value], axis), op.fused_activation_function
    return joined if activation == "NONE" else activated(build, joined, activation, op.output)


def activated(build: Lowering, value: SSAValue, activation: str, result: SSAValue) -> SSAValue:
    if activation == "TANH":
        return build.emit(tosa.TanhOp, value)
    if build.result.dtype.kind == "f":
        return build.clamp(value, *float_bounds(activation))
    return build.clamp(value, *(bound - build.result.shift for bound in stored_bounds(activation, affine_of(result))))


def _rescaled(build: Lowering, x: Operand, source: SSAValue, target: SSAValue) -> SSAValue:
    if affine_of(source) == affine_of(target):
        return x.value
    require(x.kind == "qu8", "only uint8 inputs may differ from the result in scale or zero point")
    function = Pointwise(concatenated, affine_of(source), affine_of(target))
    return build.table(x.value, build.result.lowered(function(x.byte_values())))


@pattern(circle.PackOp)
def _pack(op: circle.PackOp, build: Lowering, *inputs: Operand) -> SSAValue:
    axis = op.axis % len(build.result.dims)
    return build.concat([build.reshape(x.value, inserted(x.dims, axis, 1)) for x in inputs], axis)


@pattern(circle.UnpackOp)
def _unpack(op: circle.UnpackOp, build: Lowering, x: Operand) -> list[SSAValue]:
    parts = enumerate(build.results)
    return [build.reshape(build.slice_axis(x.value, op.axis, index, 1), part.dims) for index, part in parts]


@pattern(circle.SplitOp)
def _split(op: circle.SplittingOp, build: Lowering, axis: Operand, x: Operand) -> list[Lowered]:
    (position,), start = axis.ints("the axis"), 0
    parts: list[Lowered] = []
    for part in build.results:
        if size := part.size(position):
            parts.append(build.slice_axis(x.value, position, start, size))
        else:
            parts.append(np.empty(part.sizes(), dtype_of(part.info.element)))
        start += size
    return parts


@pattern(circle.SplitVOp)
def _split_v(op: circle.SplitVOp, build: Lowering, x: Operand, sizes: Operand, axis: Operand) -> list[Lowered]:
    sizes.known("the sizes")
    return _split(op, build, axis, x)
