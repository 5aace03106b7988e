"""Recipes for elementwise ops and reductions."""

import math

from xdsl.dialects.builtin import i1, i8, i16, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.lab.generate.block_maker import BlockMaker, shape_of
from tosa_ext.lab.generate.numbers import FLOATS, FP8, INTEGERS, MOVABLE, ValueRange, i48, is_integer, largest_finite
from tosa_ext.lab.generate.recipe import WITH_AXES, OpType, recipe
from tosa_ext.lab.queries import element_type

_LEAST, _GREATEST = -(2**31), 2**31 - 1
_NEGATABLE = ValueRange(-_GREATEST, _GREATEST)


def _either_order(maker: BlockMaker, x: SSAValue, y: SSAValue) -> tuple[SSAValue, SSAValue]:
    return (y, x) if maker.chance(0.3) else (x, y)


@recipe(tosa.ExpOp, tosa.LogOp, tosa.ReciprocalOp, tosa.RsqrtOp, on=FLOATS)
@recipe(tosa.CosOp, tosa.SinOp, tosa.ErfOp, tosa.SigmoidOp, tosa.TanhOp, on=FLOATS, weight=0.5)
@recipe(tosa.BitwiseNotOp, on=INTEGERS)
@recipe(tosa.ClzOp, on=[i32], weight=0.5)
@recipe(tosa.LogicalNotOp, on=[i1])
def unary(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    return maker.emit(op_type, x)


@recipe(tosa.IdentityOp, on=[*MOVABLE, i48], weight=0.5)
def identity(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    return maker.emit(op_type, x, span=maker.span(x))


@recipe(tosa.CeilOp, tosa.FloorOp, on=FLOATS)
def rounding(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    return maker.emit(op_type, x, span=ValueRange(-math.inf, math.inf, maker.span(x).may_be_nan))


@recipe(tosa.AbsOp, on=[i32, *FLOATS])
def absolute(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    x = maker.within(x, _NEGATABLE) if element_type(x) == i32 else x
    return maker.emit(op_type, x, span=ValueRange(0, maker.span(x).magnitude, maker.span(x).may_be_nan))


@recipe(tosa.NegateOp, on=[*INTEGERS, i8, *FLOATS], weight=2)
def negate(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    element, span = element_type(x), None
    if element == i32:
        x = maker.within(x, _NEGATABLE)
        span = ValueRange(-maker.span(x).high, -maker.span(x).low)
    return maker.emit(op_type, x, maker.zero_point(element), maker.zero_point(element), span=span)


@recipe(tosa.ClampOp, on=[i8, i16, *FLOATS], weight=5)
def clamp(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    element = element_type(x)
    whole = ValueRange.of_type(element)
    low, high = sorted(maker.number(element, ValueRange(whole.low, whole.high)) for _ in range(2))
    ends = whole.low, whole.high
    if not is_integer(element) and maker.chance(0.4):
        ends = -largest_finite(element), largest_finite(element)
    bounds = maker.choice((low, high), (low, high), (low, max(low, ends[1])), (min(high, ends[0]), high), ends, ends)
    return maker.clamp(x, *bounds, **maker.nan_mode(x))


@recipe(tosa.AddOp, tosa.SubOp, on=[i32, i32, *FLOATS], weight=4)
def add_or_sub(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    a, b = _either_order(maker, x, maker.partner(x))
    if element_type(x) != i32:
        return maker.emit(op_type, a, b)
    if not maker.is_constant(b) or maker.span(b).high - maker.span(b).low >= 2**31:
        b = maker.within(b, ValueRange(-(2**30), 2**30 - 1))
    term = maker.span(b) if op_type is tosa.AddOp else ValueRange(-maker.span(b).high, -maker.span(b).low)
    a = maker.within(a, ValueRange(_LEAST - term.low, _GREATEST - term.high))
    return maker.emit(op_type, a, b, span=ValueRange(maker.span(a).low + term.low, maker.span(a).high + term.high))


@recipe(tosa.MulOp, on=[*INTEGERS, i32, *FLOATS], weight=7)
def mul(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    element, y, shift, span = element_type(x), maker.partner(x), 0, None
    if element == i32 and maker.chance(0.5):
        shift = maker.choice(1, 2, 8, 15, 30, 31, maker.random.randint(1, 62))
        if shift < 31 and maker.chance(0.3):
            y = maker.scalar(1 << shift, i32, len(shape_of(x)))
        most = ((_GREATEST - 1) << shift) // max(1, int(maker.span(y).magnitude))
        x = maker.within(x, ValueRange(-most, most))
    elif is_integer(element) and (most := int(maker.span(x).magnitude * maker.span(y).magnitude)) <= _GREATEST:
        span = ValueRange(-most, most)
    return maker.emit(op_type, *_either_order(maker, x, y), maker.scalar(shift, i8), span=span)


@recipe(tosa.IntDivOp, on=[i32], weight=2)
def intdiv(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    divisors = ValueRange(1, _GREATEST) if maker.chance(0.7) else ValueRange(_LEAST, -1)
    if maker.chance(0.2):
        x, y = maker.partner(x), maker.within(x, divisors)
    else:
        y = maker.partner(x, divisors)
    x = maker.within(x, _NEGATABLE) if maker.span(y).holds(-1) else x
    most = maker.span(x).magnitude
    return maker.emit(op_type, x, y, span=ValueRange(-most, min(most, _GREATEST)))


@recipe(tosa.PowOp, on=FLOATS)
def power(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    bases, exponents = maker.choice((ValueRange(0.125, 8), ValueRange(-4, 4)), (ValueRange(0, 8), ValueRange(0.25, 4)))
    return maker.emit(op_type, maker.within(x, bases), maker.partner(x, exponents))


@recipe(tosa.MaximumOp, tosa.MinimumOp, on=[i32, *FLOATS], weight=2)
def extremum(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    y = maker.partner(x)
    span = ValueRange.around([maker.span(x), maker.span(y)])
    return maker.emit(op_type, *_either_order(maker, x, y), span=span, **maker.nan_mode(x))


@recipe(tosa.BitwiseAndOp, tosa.BitwiseOrOp, tosa.BitwiseXorOp, on=INTEGERS)
@recipe(tosa.LogicalAndOp, tosa.LogicalOrOp, tosa.LogicalXorOp, on=[i1])
@recipe(tosa.EqualOp, tosa.GreaterOp, tosa.GreaterEqualOp, on=[i32, *FLOATS], weight=2)
def binary(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    return maker.emit(op_type, *_either_order(maker, x, x if maker.chance(0.15) else maker.partner(x)))


@recipe(tosa.ArithmeticRightShiftOp, tosa.LogicalLeftShiftOp, tosa.LogicalRightShiftOp, on=INTEGERS)
def shift_bits(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    amount = maker.partner(x, ValueRange(0, int(ValueRange.of_type(element_type(x)).high).bit_length()))
    if op_type is tosa.ArithmeticRightShiftOp:
        return maker.emit(op_type, x, amount, round=maker.chance(0.5))
    return maker.emit(op_type, x, amount)


@recipe(tosa.SelectOp, on=[i1, *INTEGERS, *FLOATS], weight=3)
def select(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    if element_type(x) == i1 and maker.chance(0.8):
        condition = x
        if isinstance(x.owner, tosa.EqualOp | tosa.GreaterOp | tosa.GreaterEqualOp) and maker.chance(0.5):
            # A choice between the compared values may be a minimum or a maximum.
            a, b = _either_order(maker, *x.owner.operands)
        else:
            a = maker.operand(maker.choice(i1, *INTEGERS, *FLOATS), shape_of(x), constant=0.2)
            b = maker.partner(a)
    else:
        b = x if maker.chance(0.15) else maker.operand(element_type(x), maker.choice(shape_of(x), _ones(x)))
        condition, (a, b) = maker.partner(x, element=i1), _either_order(maker, x, b)
    return maker.emit(op_type, condition, a, b, span=ValueRange.around([maker.span(a), maker.span(b)]))


def _ones(x: SSAValue) -> tuple[int, ...]:
    return (1,) * len(shape_of(x))


@recipe(tosa.ReduceAllOp, tosa.ReduceAnyOp, on=[i1], ranks=WITH_AXES)
@recipe(tosa.ReduceProductOp, on=FLOATS, ranks=WITH_AXES)
@recipe(tosa.ReduceSumOp, on=[i32, *FLOATS], ranks=WITH_AXES, weight=2)
def reduction(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    axis = maker.random.randrange(len(shape_of(x)))
    if element_type(x) == i32 and (count := shape_of(x)[axis]) > 1:
        x = maker.within(x, ValueRange(-(_GREATEST // count), _GREATEST // count))
    return maker.emit(op_type, x, axis=axis)


@recipe(tosa.ReduceMaxOp, tosa.ReduceMinOp, on=[*INTEGERS, *FLOATS], ranks=WITH_AXES, weight=1.5)
def reduce_extremum(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    axis = maker.random.randrange(len(shape_of(x)))
    return maker.emit(op_type, x, axis=axis, span=maker.span(x), **maker.nan_mode(x))


@recipe(tosa.ArgMaxOp, on=[i8, i16, *FLOATS, *FP8], ranks=WITH_AXES, weight=1.5)
def argmax(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    axis = maker.random.randrange(len(shape_of(x)))
    return maker.emit(
        op_type, x, axis=axis, element=i32, span=ValueRange(0, shape_of(x)[axis] - 1), **maker.nan_mode(x)
    )
