"""Joining tensors along an axis, and taking them apart."""

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import dtype_of
from tosa_ext.errors import require
from tosa_ext.kernels.quantized.unary import Pointwise, concatenated
from tosa_ext.shapes.axes import inserted
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.conversion import Lowered, Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.lookups import looked_up

PATTERNS = PatternSet()


@PATTERNS.add(circle.ConcatenationOp)
def _concatenation(op: circle.ConcatenationOp, build: Lowering, *inputs: Operand) -> SSAValue:
    axis = op.axis % len(build.result.dims)
    parts = [_rescaled(build, x) for x in inputs if x.dims[axis] != 0]
    joined, activation = build.concat(parts or [inputs[0].value], axis), op.fused_activation_function
    return joined if activation == "NONE" else activated(build, joined, activation)


def _rescaled(build: Lowering, x: Operand) -> SSAValue:
    if x.affine == build.result.affine:
        return x.value
    require(
        circle.kind_of(x.info.element) == "qu8", "only uint8 inputs may differ from the result in scale or zero point"
    )
    return looked_up(build, x, Pointwise(concatenated, x.affine, build.result.affine))


@PATTERNS.add(circle.PackOp)
def _pack(op: circle.PackOp, build: Lowering, *inputs: Operand) -> SSAValue:
    axis = op.axis % len(build.result.dims)
    return build.concat([build.reshape(x.value, inserted(x.dims, axis, 1)) for x in inputs], axis)


@PATTERNS.add(circle.UnpackOp)
def _unpack(op: circle.UnpackOp, build: Lowering, x: Operand) -> list[SSAValue]:
    parts = enumerate(build.results)
    return [build.reshape(build.slice_axis(x.value, op.axis, index, 1), part.dims) for index, part in parts]


@PATTERNS.add(circle.SplitOp)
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


@PATTERNS.add(circle.SplitVOp)
def _split_v(op: circle.SplitVOp, build: Lowering, x: Operand, sizes: Operand, axis: Operand) -> list[Lowered]:
    sizes.known("the sizes")
    return _split(op, build, axis, x)
