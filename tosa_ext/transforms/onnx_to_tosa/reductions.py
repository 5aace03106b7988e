"""Reductions, running totals and rankings along axes."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import TensorOp
from tosa_ext.errors import require
from tosa_ext.shapes.axes import resolve_axis
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns, is_float, listed
from tosa_ext.transforms.to_tosa.functions import negated, square_root
from tosa_ext.transforms.to_tosa.indices import positions_along
from tosa_ext.transforms.to_tosa.ranking import MOST_RANKED, first_largest, top_k
from tosa_ext.transforms.to_tosa.shorthand import add, greater, mul, select, sub
from tosa_ext.transforms.to_tosa.statistics import mean, reduced, running

PATTERNS = OnnxPatterns()

_COUNTERPARTS: Mapping[str, type[TensorOp]] = {
    "ReduceMax": tosa.ReduceMaxOp,
    "ReduceMin": tosa.ReduceMinOp,
    "ReduceProd": tosa.ReduceProductOp,
    "ReduceSum": tosa.ReduceSumOp,
    "GlobalMaxPool": tosa.ReduceMaxOp,
}


def reduced_axes(op: onnx.OnnxOp, operands: Sequence[Any]) -> list[int]:
    rank = len(operands[0].dims)
    if op.OP_TYPE.startswith("Global"):
        return list(range(2, rank))
    if axes := listed(op, "axes", operands):
        return sorted({resolve_axis(axis, rank) for axis in axes})
    return [] if op.noop_with_empty_axes else list(range(rank))


@PATTERNS.computes(" ".join(_COUNTERPARTS))
def _reduce(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> SSAValue:
    value = reduced(build, _COUNTERPARTS[op.OP_TYPE], operands[0].value, reduced_axes(op, operands))
    return build.reshape(value, build.result.dims)


@PATTERNS.computes("ReduceMean GlobalAveragePool")
def _mean(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> SSAValue:
    return build.reshape(mean(build, operands[0].value, reduced_axes(op, operands)), build.result.dims)


@PATTERNS.computes("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceSumSquare")
def _sum_of_terms(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> SSAValue:
    """These reductions need a pattern: before version 18 they have no function body, and ReduceLogSumExp's uses f64."""
    x, axes, kind = operands[0].value, reduced_axes(op, operands), op.OP_TYPE.removeprefix("Reduce")
    require(is_float(operands[0]) or kind in ("L1", "SumSquare"), "it is lowered for floats only; cast its input")
    if kind == "LogSumExp":
        largest = reduced(build, tosa.ReduceMaxOp, x, axes)
        largest = select(build, greater(build, math.inf, build.emit(tosa.AbsOp, largest)), largest, 0)
        total = reduced(build, tosa.ReduceSumOp, build.emit(tosa.ExpOp, sub(build, x, largest)), axes)
        return build.reshape(add(build, build.emit(tosa.LogOp, total), largest), build.result.dims)
    terms = build.emit(tosa.AbsOp, x) if kind == "L1" else x if kind == "LogSum" else mul(build, x, x)
    total = build.reshape(reduced(build, tosa.ReduceSumOp, terms, axes), build.result.dims)
    return square_root(build, total) if kind == "L2" else build.emit(tosa.LogOp, total) if kind == "LogSum" else total


def _in_reverse_order(build: Lowering, x: Operand) -> SSAValue:
    return negated(build, x.value) if is_float(x) else build.emit(tosa.BitwiseNotOp, x.value)


@PATTERNS.lowers("ArgMax ArgMin")
def _arg_extreme(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    axis = resolve_axis(op.axis, len(x.dims))
    value = x.value if op.OP_TYPE == "ArgMax" else _in_reverse_order(build, x)
    if op.select_last_index:
        index = sub(build, x.size(axis) - 1, first_largest(build, build.emit(tosa.ReverseOp, value, axis=axis), axis))
    else:
        index = first_largest(build, value, axis)
    return build.reshape(index, build.result.dims)


@PATTERNS.computes("Hardmax")
def _hardmax(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    value, axis = rows_of(op, build, x)
    hits = build.elementwise(
        tosa.EqualOp, first_largest(build, value, axis), positions_along(build, dims_of(value), axis)
    )
    return build.reshape(hits, x.dims)


def rows_of(op: onnx.OnnxOp, build: Lowering, x: Operand) -> tuple[SSAValue, int]:
    """The input, and the axis to normalize along.

    Before version 13, Softmax and similar ops take all axes from `axis` on as one.
    """
    axis = resolve_axis(op.axis, len(x.dims))
    if op.version >= 13 or set(x.dims[axis + 1 :]) <= {1}:
        return x.value, axis
    return build.reshape(x.value, (*x.dims[:axis], math.prod(map(x.size, range(axis, len(x.dims)))))), axis


@PATTERNS.computes("CumSum CumProd")
def _running(op: onnx.OnnxOp, build: Lowering, x: Operand, along: Operand) -> SSAValue:
    axis = resolve_axis(along.ints("the axis")[0], len(x.dims))
    return running(build, x.value, axis, bool(op.exclusive), bool(op.reverse), product=op.OP_TYPE == "CumProd")


@PATTERNS.computes("TopK")
def _top_k(op: onnx.OnnxOp, build: Lowering, x: Operand, given: Operand | None = None) -> list[SSAValue]:
    count, axis = op.k if given is None else given.ints("K")[0], resolve_axis(op.axis, len(x.dims))
    require(count <= MOST_RANKED, f"TOSA cannot sort, and K is over {MOST_RANKED}; cut the model before it with --to")
    keys = _in_reverse_order(build, x) if op.largest == 0 else x.value
    return top_k(build, x.value, keys, count, axis, nan_is_first=True)
