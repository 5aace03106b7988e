"""Reading elements by their indices."""

import math

import numpy as np
from xdsl.dialects.builtin import i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.errors import require
from tosa_ext.shapes import element_count
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.gather import take

PATTERNS = PatternSet()


@PATTERNS.add(circle.GatherOp)
def _gather(op: circle.GatherOp, build: Lowering, x: Operand, indices: Operand) -> SSAValue:
    batch_axes, axis = op.axes(len(x.dims), len(indices.dims))
    return take(build, x.value, indices.value, axis, batch_axes)


@PATTERNS.add(circle.GatherNdOp)
def _gather_nd(op: circle.GatherNdOp, build: Lowering, x: Operand, indices: Operand) -> SSAValue:
    depth, last = indices.size(-1), len(indices.dims) - 1
    require((element_count(x.dims[:depth]) or 0) < 2**31, "TOSA's indices have 32 bits, too few for this input")
    strides = np.array([math.prod(map(x.size, range(axis + 1, depth))) for axis in range(depth)], np.int32)
    if indices.constant is not None:
        positions = build.const(np.asarray(indices.constant @ strides, np.int32))
    else:
        terms = build.elementwise(tosa.MulOp, build.cast(indices.value, i32), build.const(strides))
        positions = build.reshape(build.emit(tosa.ReduceSumOp, terms, axis=last), indices.dims[:-1])
    return take(build, build.reshape(x.value, (element_count(x.dims[:depth]), *x.dims[depth:])), positions, 0)
