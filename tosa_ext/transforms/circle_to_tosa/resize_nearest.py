"""resize_nearest_neighbor, which must pick the very pixels that the runtime picks."""

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext import limits
from tosa_ext.dialects import circle, tosa, tosa_ext
from tosa_ext.sampling.axis import MAX_NUMERATOR, join_axes
from tosa_ext.sampling.lowering import plan_nearest
from tosa_ext.sampling.plan import plan_table
from tosa_ext.sampling.shift import index_table
from tosa_ext.sampling.tflite import nearest_indices
from tosa_ext.sampling.tflite_line import exact_line, rounding
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.resize import emit_plans

PATTERNS = PatternSet()


@PATTERNS.add(circle.ResizeNearestNeighborOp)
def _resize_nearest(op: circle.ResizeNearestNeighborOp, build: Lowering, x: Operand, size: Operand) -> SSAValue:
    sizes, lengths = (x.size(1), x.size(2)), size.ints("the size")
    limits.RESIZE_SIDE.check(max(lengths))
    flags, mode = (op.align_corners, op.half_pixel_centers), rounding(op.align_corners)
    lines = [exact_line(*pair, *flags) for pair in zip(sizes, lengths, strict=True)]
    tables = [nearest_indices(*pair, *flags) for pair in zip(sizes, lengths, strict=True)]
    exact = [np.array_equal(tables[i], index_table(lines[i], sizes[i], mode)) for i in range(2)]
    if not all(exact):
        # Rounding errors in float32 make the runtime pick other pixels than any exact rounding mode does.
        plans = [
            plan_nearest(lines[i], mode, sizes[i], MAX_NUMERATOR, "yx"[i])
            if exact[i]
            else plan_table(tables[i], sizes[i])
            for i in range(2)
        ]
        return emit_plans(build, x.value, *plans)
    parameters = map(build.const_shape, join_axes(*lines))
    return build.emit(tosa_ext.ResizeOp, x.value, *parameters, mode=tosa.ResizeMode.NEAREST_NEIGHBOR, nearest_mode=mode)
