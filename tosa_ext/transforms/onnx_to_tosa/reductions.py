"""Reductions, running totals and rankings along axes."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import i1, i8, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import TensorOp, info_of
from tosa_ext.errors import require
from tosa_ext.shapes.axes import replaced, resolve_axis
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.conversion.values import known_size
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns, is_float, listed
from tosa_ext.transforms.to_tosa.functions import negated, square_root
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.reductions import integer_product
from tosa_ext.transforms.to_tosa.shorthand import add, greater, mul, select, sub

PATTERNS = OnnxPatterns()

_COUNTERPARTS: Mapping[str, type[TensorOp]] = {
    "ReduceMax": tosa.ReduceMaxOp,
    "ReduceMin": tosa.ReduceMinOp,
    "ReduceProd": tosa.ReduceProductOp,
    "ReduceSum": tosa.ReduceSumOp,
    "GlobalMaxPool": tosa.ReduceMaxOp,
}
_OF_BOOLEANS: Mapping[type[TensorOp], type[TensorOp]] = {
    tosa.ReduceMaxOp: tosa.ReduceAnyOp,
    tosa.ReduceMinOp: tosa.ReduceAllOp,
}


def reduced_axes(op: onnx.OnnxOp, operands: Sequence[Any]) -> list[int]:
    rank = len(operands[0].dims)
    if op.OP_TYPE.startswith("Global"):
        return list(range(2, rank))
    if axes := listed(op, "axes", operands):
        return sorted({resolve_axis(axis, rank) for axis in axes})
    return [] if op.noop_with_empty_axes else list(range(rank))


def reduced(build: Lowering, op_type: type[TensorOp], value: SSAValue, axes: Sequence[int]) -> SSAValue:
    """The axes stay, with a size of 1."""
    element = info_of(value).element
    for axis in reversed(axes):
        if op_type is tosa.ReduceProductOp and element == i32:
            value = integer_product(build, value, axis)
        else:
            value = build.emit(_OF_BOOLEANS.get(op_type, op_type) if element == i1 else op_type, value, axis=axis)
    return value


def mean(build: Lowering, value: SSAValue, axes: Sequence[int]) -> SSAValue:
    sums, sizes = reduced(build, tosa.ReduceSumOp, value, axes), [dims_of(value)[axis] for axis in axes]
    if info_of(value).element == i32:
        return build.elementwise(tosa.IntDivOp, sums, math.prod(known_size(dims_of(value), axis) for axis in axes))
    if None not in sizes:
        return mul(build, sums, 1 / math.prod(filter(None, sizes)))
    # TOSA cannot read a size, but it can add up as many ones.
    kept = [dim if axis in axes else 1 for axis, dim in enumerate(dims_of(value))]
    part = build.slice(value, [0] * len(kept), kept)
    ones = select(build, greater(build, part, part), part, 1)
    return mul(build, sums, build.emit(tosa.ReciprocalOp, reduced(build, tosa.ReduceSumOp, ones, axes)))


@PATTERNS.computes(" ".join(_COUNTERPARTS))
def _reduce(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> SSAValue:
    value = reduced(build, _COUNTERPARTS[op.OP_TYPE], operands[0].value, reduced_axes(op, operands))
    return build.reshape(value, build.result.dims)


@PATTERNS.computes("ReduceMean GlobalAveragePool")
def _mean(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> SSAValue:
    return build.reshape(mean(build, operands[0].value, reduced_axes(op, operands)), build.result.dims)


@PATTERNS.computes("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceSumSquare")
def _sum_of_terms(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> SSAValue:
    """Before version 18 they have no function body, and ReduceLogSumExp's needs f64."""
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


def _first_largest(build: Lowering, value: SSAValue, axis: int) -> SSAValue:
    """Its index, on an axis of size 1."""
    dims = dims_of(value)
    if info_of(value).element == i32:
        # TOSA's argmax takes no i32, so it looks for the first element that equals the largest.
        value = build.cast(build.elementwise(tosa.EqualOp, value, build.emit(tosa.ReduceMaxOp, value, axis=axis)), i8)
    return build.reshape(build.emit(tosa.ArgMaxOp, value, axis=axis, element=i32), replaced(dims, axis, 1))


def _in_reverse_order(build: Lowering, x: Operand) -> SSAValue:
    return negated(build, x.value) if is_float(x) else build.emit(tosa.BitwiseNotOp, x.value)


def _positions(build: Lowering, value: SSAValue, axis: int) -> SSAValue:
    size = known_size(dims := dims_of(value), axis)
    return build.const(np.arange(size, dtype=np.int32).reshape(replaced([1] * len(dims), axis, size)))


@PATTERNS.lowers("ArgMax ArgMin")
def _arg_extreme(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    axis = resolve_axis(op.axis, len(x.dims))
    value = x.value if op.OP_TYPE == "ArgMax" else _in_reverse_order(build, x)
    if op.select_last_index:
        index = sub(build, x.size(axis) - 1, _first_largest(build, build.emit(tosa.ReverseOp, value, axis=axis), axis))
    else:
        index = _first_largest(build, value, axis)
    return build.reshape(index, build.result.dims)


@PATTERNS.computes("Hardmax")
def _hardmax(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    value, axis = rows_of(op, build, x)
    hits = build.elementwise(tosa.EqualOp, _first_largest(build, value, axis), _positions(build, value, axis))
    return build.reshape(hits, x.dims)


def rows_of(op: onnx.OnnxOp, build: Lowering, x: Operand) -> tuple[SSAValue, int]:
    """Before version 13, Softmax and its kin take all axes from `axis` on as one."""
    axis = resolve_axis(op.axis, len(x.dims))
    if op.version >= 13 or set(x.dims[axis + 1 :]) <= {1}:
        return x.value, axis
    return build.reshape(x.value, (*x.dims[:axis], math.prod(map(x.size, range(axis, len(x.dims)))))), axis


@PATTERNS.computes("CumSum CumProd")
def _running(op: onnx.OnnxOp, build: Lowering, x: Operand, along: Operand) -> SSAValue:
    """Each round combines the values with those that lie twice as far back as in the round before."""
    axis = resolve_axis(along.ints("the axis")[0], len(x.dims))
    size, (combine, neutral) = x.size(axis), (add, 0) if op.OP_TYPE == "CumSum" else (mul, 1)

    def shifted(value: SSAValue, by: int) -> SSAValue:
        padded = build.pad(value, replaced([(0, 0)] * len(x.dims), axis, (0, by) if op.reverse else (by, 0)), neutral)
        return build.slice_axis(padded, axis, by if op.reverse else 0, size)

    value = shifted(x.value, 1) if op.exclusive else x.value
    for bit in range((size - 1).bit_length()):
        value = combine(build, value, shifted(value, 1 << bit))
    return value


_MOST_RANKED = 1024


@PATTERNS.computes("TopK")
def _top_k(op: onnx.OnnxOp, build: Lowering, x: Operand, given: Operand | None = None) -> list[SSAValue]:
    """TOSA cannot sort, so each round takes the best of what is left; of equal ones the first."""
    count, axis = op.k if given is None else given.ints("K")[0], resolve_axis(op.axis, len(x.dims))
    require(count <= _MOST_RANKED, f"TOSA cannot sort, and K is over {_MOST_RANKED}; cut the model before it with --to")
    keys = _in_reverse_order(build, x) if op.largest == 0 else x.value
    lowest, positions = -math.inf if is_float(x) else -(2**31), _positions(build, keys, axis)
    taken, indices = build.const(np.zeros([1] * len(x.dims), bool)), []
    for _ in range(count):
        best = build.emit(tosa.ReduceMaxOp, select(build, taken, lowest, keys), axis=axis)
        # NaN counts as the best: it is not less than anything.
        is_less = build.elementwise(tosa.LogicalOrOp, greater(build, best, keys), taken)
        if is_float(x):
            is_number = [build.elementwise(tosa.EqualOp, each, each) for each in (keys, best)]
            is_less = build.elementwise(tosa.LogicalOrOp, is_less, build.elementwise(tosa.LogicalXorOp, *is_number))
        indices.append(_first_largest(build, build.cast(build.emit(tosa.LogicalNotOp, is_less), i8), axis))
        taken = build.elementwise(tosa.LogicalOrOp, taken, build.elementwise(tosa.EqualOp, indices[-1], positions))
    found, last = build.concat(indices, axis), len(x.dims) - 1
    order = [*range(axis), *range(axis + 1, last + 1), axis]
    values = take(build, build.transpose(x.value, order), build.transpose(found, order), last, last)
    return [build.transpose(values, np.argsort(order).tolist()), found]
