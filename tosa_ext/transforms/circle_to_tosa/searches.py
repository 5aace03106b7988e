"""Finding elements by their values."""

from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import f32, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.errors import Error
from tosa_ext.kernels import Array
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.ranking import top_k
from tosa_ext.transforms.to_tosa.shorthand import greater, sub

PATTERNS = PatternSet()


@PATTERNS.add(circle.TopKV2Op)
def _top_k(op: circle.TopKV2Op, build: Lowering, x: Operand, k: Operand) -> list[SSAValue]:
    values, indices = top_k(build, x.value, x.value, k.ints("k")[0], len(x.dims) - 1, nan_is_first=False)
    return [values, build.cast(indices, build.results[1].element)]


@PATTERNS.add(circle.UniqueOp, circle.WhereOp)
def _of_data_dependent_size(op: circle.CircleOp, build: Lowering, x: Operand) -> Sequence[Array]:
    if x.constant is None or (results := build.evaluate_on(op, [x.constant])) is None:
        raise Error("the size of its result depends on the data, and TOSA must know it ahead")
    return results


@PATTERNS.add(circle.BucketizeOp)
def _bucketize(op: circle.BucketizeOp, build: Lowering, x: Operand) -> SSAValue:
    # Nothing is below the boundary that is added, which only keeps the list from being empty.
    bounds = build.const(np.array([-np.inf, *op.boundaries], np.float32))
    is_below = greater(build, bounds, build.reshape(build.cast(x.value, f32), (None, 1)))
    above = build.emit(tosa.ReduceSumOp, build.cast(is_below, i32), axis=1)
    return build.reshape(sub(build, len(op.boundaries), above), x.dims)
