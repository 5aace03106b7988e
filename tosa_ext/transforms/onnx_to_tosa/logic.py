"""Comparisons and selection."""

import math
from collections.abc import Mapping

import numpy as np
from xdsl.dialects.builtin import i1, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import TensorOp
from tosa_ext.errors import require
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.onnx_to_tosa.gathers import from_the_end
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns, is_float, widened
from tosa_ext.transforms.to_tosa.functions import truncated
from tosa_ext.transforms.to_tosa.indices import one_hot
from tosa_ext.transforms.to_tosa.shorthand import greater, select

PATTERNS = OnnxPatterns()

_COMPARISONS: Mapping[str, type[TensorOp]] = {
    "Equal": tosa.EqualOp,
    "Greater": tosa.GreaterOp,
    "GreaterOrEqual": tosa.GreaterEqualOp,
    "Less": tosa.GreaterOp,
    "LessOrEqual": tosa.GreaterEqualOp,
}


@PATTERNS.computes(" ".join(_COMPARISONS), keeps_f16=True)
def _compare(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> SSAValue:
    sides = [build.cast(x.value, i32) if x.element == i1 else x.value for x in operands]
    return build.elementwise(_COMPARISONS[op.OP_TYPE], *(sides[::-1] if op.OP_TYPE.startswith("Less") else sides))


@PATTERNS.computes("IsNaN", keeps_f16=True)
def _is_nan(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    return build.emit(tosa.LogicalNotOp, build.elementwise(tosa.EqualOp, x.value, x.value))


@PATTERNS.computes("IsInf", keeps_f16=True)
def _is_inf(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    if op.detect_negative and op.detect_positive:
        return build.elementwise(tosa.EqualOp, build.emit(tosa.AbsOp, x.value), math.inf)
    if op.detect_negative or op.detect_positive:
        return build.elementwise(tosa.EqualOp, x.value, math.inf if op.detect_positive else -math.inf)
    return greater(build, x.value, x.value)


@PATTERNS.lowers("Where")
def _where(op: onnx.OnnxOp, build: Lowering, condition: Operand, x: Operand, y: Operand) -> SSAValue:
    return select(build, condition.value, x.value, y.value)


@PATTERNS.lowers("Trilu")
def _trilu(op: onnx.OnnxOp, build: Lowering, x: Operand, k: Operand | None = None) -> SSAValue:
    rows, columns = (np.arange(x.size(axis), dtype=np.int32) for axis in (-2, -1))
    diagonals = build.const(columns - rows[:, None])
    if k is None or k.constant is not None:
        first: SSAValue | int = 0 if k is None else min(max(k.ints("k")[0], -len(rows)), len(columns))
    else:
        first = build.reshape(k.value, ())
    kept = build.elementwise(tosa.GreaterEqualOp, *((diagonals, first) if op.upper else (first, diagonals)))
    return select(build, kept, x.value, -x.offset)


@PATTERNS.lowers("EyeLike")
def _eye_like(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    return build.const(build.result.lowered(np.eye(x.size(0), x.size(1), op.k, np.uint8)))


@PATTERNS.lowers("OneHot")
def _one_hot(op: onnx.OnnxOp, build: Lowering, indices: Operand, depth: Operand, values: Operand) -> SSAValue:
    count, rank = int(depth.known("depth").item()), len(indices.dims) + 1
    require(count > 0, f"depth must be positive, got {count}")
    axis, index = op.axis % rank, widened(indices, build).value
    index = build.cast(truncated(build, index), i32) if is_float(indices) else index
    index = from_the_end(build, index, count)
    return select(
        build, one_hot(build, index, count, axis), *(build.slice_axis(values.value, 0, at, 1) for at in (1, 0))
    )
