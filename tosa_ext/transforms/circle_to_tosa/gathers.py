"""Reading elements by their indices."""

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle
from tosa_ext.shapes import element_count
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.indices import row_positions

PATTERNS = PatternSet()


@PATTERNS.add(circle.GatherOp)
def _gather(op: circle.GatherOp, build: Lowering, x: Operand, indices: Operand) -> SSAValue:
    batch_axes, axis = op.axes(len(x.dims), len(indices.dims))
    return take(build, x.value, indices.value, axis, batch_axes)


@PATTERNS.add(circle.GatherNdOp)
def _gather_nd(op: circle.GatherNdOp, build: Lowering, x: Operand, indices: Operand) -> SSAValue:
    depth = indices.size(-1)
    positions = (
        row_positions(build, indices.value, x.dims[:depth])
        if depth
        else build.const(np.zeros(indices.sizes()[:-1], np.int32))
    )
    return take(build, build.reshape(x.value, (element_count(x.dims[:depth]), *x.dims[depth:])), positions, 0)
