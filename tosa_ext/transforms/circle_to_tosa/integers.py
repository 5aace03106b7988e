"""Ops on bits and on shapes, and plain integers of any width as i32."""

from collections.abc import Iterator

import numpy as np
from xdsl.dialects.builtin import i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.transforms.builder import FIX_SHAPES
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.inexact import Inexactness
from tosa_ext.transforms.to_tosa.inexact import wide
from tosa_ext.transforms.to_tosa.shorthand import add, bounded, select, sub

PATTERNS = PatternSet()


def to_i32(build: Lowering, x: Operand) -> SSAValue:
    """The source's stored integers."""
    return add(build, build.cast(x.value, i32), x.offset) if x.offset else build.cast(x.value, i32)


def from_i32(build: Lowering, value: SSAValue) -> SSAValue:
    """The op's result, with the bits that its type has room for."""
    offset = build.result.offset
    return build.cast(sub(build, value, offset) if offset else value, build.result.element)


def sum_overflows(op: circle.CircleOp) -> Iterator[Inexactness]:
    """For an op that adds up some of its main operand's elements, or for `add_n` of all operands'."""

    def may_overflow(result: Array, *operands: Array) -> bool:
        terms = wide(np.stack(operands) if isinstance(op, circle.AddNOp) else operands[op.MAIN])
        return bool(terms.clip(0).sum() >= 2**31 or terms.clip(None, 0).sum() < -(2**31))

    if op.result_element() == i32:
        yield Inexactness("i32 overflow is undefined in TOSA", undefined=True, where=may_overflow)


@PATTERNS.add(circle.BitwiseXorOp)
def _bitwise_xor(op: circle.BitwiseXorOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    """A uint8 is held with its top bit flipped, and two such flips cancel."""
    value = build.elementwise(tosa.BitwiseXorOp, x.value, y.value)
    return build.elementwise(tosa.BitwiseXorOp, value, -x.offset) if x.offset else value


@PATTERNS.add(circle.RightShiftOp)
def _right_shift(op: circle.RightShiftOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    distance = bounded(build, to_i32(build, y), 0, 8 * x.dtype.itemsize - 1)
    return from_i32(build, build.elementwise(tosa.ArithmeticRightShiftOp, to_i32(build, x), distance, round=False))


@PATTERNS.add(circle.BitcastOp)
def _bitcast(op: circle.BitcastOp, build: Lowering, x: Operand) -> SSAValue:
    old, new = dtype_of(x.info.element), dtype_of(op.result_element())
    if old == new:
        return x.value
    require("f" not in (old.kind, new.kind), "TOSA cannot reach the bits of a float")
    require(old.itemsize <= 4, "TOSA has no i64")
    value, narrow = to_i32(build, x), 8 * min(old.itemsize, new.itemsize)
    places = np.arange(0, 8 * max(old.itemsize, new.itemsize), narrow, dtype=np.int32)
    if old.itemsize > new.itemsize:
        value = build.elementwise(tosa.LogicalRightShiftOp, build.reshape(value, (*x.dims, 1)), build.const(places))
    elif old.itemsize < new.itemsize:
        parts = build.elementwise(tosa.BitwiseAndOp, value, (1 << narrow) - 1)
        parts = build.elementwise(tosa.LogicalLeftShiftOp, parts, build.const(places))
        value = build.reshape(build.emit(tosa.ReduceSumOp, parts, axis=len(x.dims) - 1), build.result.dims)
    if build.result.offset:
        value = build.elementwise(tosa.BitwiseAndOp, value, 255)
    return from_i32(build, value)


@PATTERNS.add(circle.RankOp)
def _rank(op: circle.RankOp, build: Lowering, x: Operand) -> Array:
    """A known rank has been folded by now."""
    raise Error(f"TOSA cannot read a rank at run time; {FIX_SHAPES}")


@PATTERNS.add(circle.BroadcastArgsOp)
def _broadcast_args(op: circle.BroadcastArgsOp, build: Lowering, *shapes: Operand) -> SSAValue:
    length = build.result.size(0)
    padded = [build.pad(each.value, [(length - each.size(0), 0)], 1) for each in shapes if each.size(0)]
    return select(build, build.elementwise(tosa.EqualOp, padded[0], 1), padded[-1], padded[0])
