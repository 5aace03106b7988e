"""Recipes for elementwise ops and reductions."""

import math

from xdsl.dialects.builtin import i1, i8, i16, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.lab.generate.draft import Draft, element_type, shape_of
from tosa_ext.lab.generate.numbers import FLOATS, FP8, INTEGERS, MOVABLE, Span, i48, is_integer, largest_finite
from tosa_ext.lab.generate.recipe import WITH_AXES, OpType, recipe

_LEAST, _GREATEST = -(2**31), 2**31 - 1
_NEGATABLE = Span(-_GREATEST, _GREATEST)


def _either_order(draft: Draft, x: SSAValue, y: SSAValue) -> tuple[SSAValue, SSAValue]:
    return (y, x) if draft.chance(0.3) else (x, y)


@recipe(tosa.ExpOp, tosa.LogOp, tosa.ReciprocalOp, tosa.RsqrtOp, on=FLOATS)
@recipe(tosa.CosOp, tosa.SinOp, tosa.ErfOp, tosa.SigmoidOp, tosa.TanhOp, on=FLOATS, weight=0.5)
@recipe(tosa.BitwiseNotOp, on=INTEGERS)
@recipe(tosa.ClzOp, on=[i32], weight=0.5)
@recipe(tosa.LogicalNotOp, on=[i1])
def unary(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    return draft.emit(op_type, x)


@recipe(tosa.IdentityOp, on=[*MOVABLE, i48], weight=0.5)
def identity(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    return draft.emit(op_type, x, span=draft.span(x))


@recipe(tosa.CeilOp, tosa.FloorOp, on=FLOATS)
def rounding(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    return draft.emit(op_type, x, span=Span(-math.inf, math.inf, draft.span(x).may_be_nan))


@recipe(tosa.AbsOp, on=[i32, *FLOATS])
def absolute(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    x = draft.within(x, _NEGATABLE) if element_type(x) == i32 else x
    return draft.emit(op_type, x, span=Span(0, draft.span(x).magnitude, draft.span(x).may_be_nan))


@recipe(tosa.NegateOp, on=[*INTEGERS, i8, *FLOATS], weight=2)
def negate(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    element, span = element_type(x), None
    if element == i32:
        x = draft.within(x, _NEGATABLE)
        span = Span(-draft.span(x).high, -draft.span(x).low)
    return draft.emit(op_type, x, draft.zero_point(element), draft.zero_point(element), span=span)


@recipe(tosa.ClampOp, on=[i8, i16, *FLOATS], weight=5)
def clamp(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    element = element_type(x)
    whole = Span.of_type(element)
    low, high = sorted(draft.number(element, Span(whole.low, whole.high)) for _ in range(2))
    ends = whole.low, whole.high
    if not is_integer(element) and draft.chance(0.4):
        ends = -largest_finite(element), largest_finite(element)
    bounds = draft.choice((low, high), (low, high), (low, max(low, ends[1])), (min(high, ends[0]), high), ends, ends)
    return draft.clamp(x, *bounds, **draft.nan_mode(x))


@recipe(tosa.AddOp, tosa.SubOp, on=[i32, i32, *FLOATS], weight=4)
def add_or_sub(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    a, b = _either_order(draft, x, draft.partner(x))
    if element_type(x) != i32:
        return draft.emit(op_type, a, b)
    if not draft.is_constant(b) or draft.span(b).high - draft.span(b).low >= 2**31:
        b = draft.within(b, Span(-(2**30), 2**30 - 1))
    term = draft.span(b) if op_type is tosa.AddOp else Span(-draft.span(b).high, -draft.span(b).low)
    a = draft.within(a, Span(_LEAST - term.low, _GREATEST - term.high))
    return draft.emit(op_type, a, b, span=Span(draft.span(a).low + term.low, draft.span(a).high + term.high))


@recipe(tosa.MulOp, on=[*INTEGERS, i32, *FLOATS], weight=7)
def mul(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    element, y, shift, span = element_type(x), draft.partner(x), 0, None
    if element == i32 and draft.chance(0.5):
        shift = draft.choice(1, 2, 8, 15, 30, 31, draft.random.randint(1, 62))
        if shift < 31 and draft.chance(0.3):
            y = draft.scalar(1 << shift, i32, len(shape_of(x)))
        most = ((_GREATEST - 1) << shift) // max(1, int(draft.span(y).magnitude))
        x = draft.within(x, Span(-most, most))
    elif is_integer(element) and (most := int(draft.span(x).magnitude * draft.span(y).magnitude)) <= _GREATEST:
        span = Span(-most, most)
    return draft.emit(op_type, *_either_order(draft, x, y), draft.scalar(shift, i8), span=span)


@recipe(tosa.IntDivOp, on=[i32], weight=2)
def intdiv(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    divisors = Span(1, _GREATEST) if draft.chance(0.7) else Span(_LEAST, -1)
    if draft.chance(0.2):
        x, y = draft.partner(x), draft.within(x, divisors)
    else:
        y = draft.partner(x, divisors)
    x = draft.within(x, _NEGATABLE) if draft.span(y).holds(-1) else x
    most = draft.span(x).magnitude
    return draft.emit(op_type, x, y, span=Span(-most, min(most, _GREATEST)))


@recipe(tosa.PowOp, on=FLOATS)
def power(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    bases, exponents = draft.choice((Span(0.125, 8), Span(-4, 4)), (Span(0, 8), Span(0.25, 4)))
    return draft.emit(op_type, draft.within(x, bases), draft.partner(x, exponents))


@recipe(tosa.MaximumOp, tosa.MinimumOp, on=[i32, *FLOATS], weight=2)
def extremum(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    y = draft.partner(x)
    span = Span.around([draft.span(x), draft.span(y)])
    return draft.emit(op_type, *_either_order(draft, x, y), span=span, **draft.nan_mode(x))


@recipe(tosa.BitwiseAndOp, tosa.BitwiseOrOp, tosa.BitwiseXorOp, on=INTEGERS)
@recipe(tosa.LogicalAndOp, tosa.LogicalOrOp, tosa.LogicalXorOp, on=[i1])
@recipe(tosa.EqualOp, tosa.GreaterOp, tosa.GreaterEqualOp, on=[i32, *FLOATS], weight=2)
def binary(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    return draft.emit(op_type, *_either_order(draft, x, x if draft.chance(0.15) else draft.partner(x)))


@recipe(tosa.ArithmeticRightShiftOp, tosa.LogicalLeftShiftOp, tosa.LogicalRightShiftOp, on=INTEGERS)
def shift_bits(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    amount = draft.partner(x, Span(0, int(Span.of_type(element_type(x)).high).bit_length()))
    if op_type is tosa.ArithmeticRightShiftOp:
        return draft.emit(op_type, x, amount, round=draft.chance(0.5))
    return draft.emit(op_type, x, amount)


@recipe(tosa.SelectOp, on=[i1, *INTEGERS, *FLOATS], weight=3)
def select(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    if element_type(x) == i1 and draft.chance(0.8):
        condition = x
        if isinstance(x.owner, tosa.EqualOp | tosa.GreaterOp | tosa.GreaterEqualOp) and draft.chance(0.5):
            # A choice between the compared values may be a minimum or a maximum.
            a, b = _either_order(draft, *x.owner.operands)
        else:
            a = draft.operand(draft.choice(i1, *INTEGERS, *FLOATS), shape_of(x), constant=0.2)
            b = draft.partner(a)
    else:
        b = x if draft.chance(0.15) else draft.operand(element_type(x), draft.choice(shape_of(x), _ones(x)))
        condition, (a, b) = draft.partner(x, element=i1), _either_order(draft, x, b)
    return draft.emit(op_type, condition, a, b, span=Span.around([draft.span(a), draft.span(b)]))


def _ones(x: SSAValue) -> tuple[int, ...]:
    return (1,) * len(shape_of(x))


@recipe(tosa.ReduceAllOp, tosa.ReduceAnyOp, on=[i1], ranks=WITH_AXES)
@recipe(tosa.ReduceProductOp, on=FLOATS, ranks=WITH_AXES)
@recipe(tosa.ReduceSumOp, on=[i32, *FLOATS], ranks=WITH_AXES, weight=2)
def reduction(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    axis = draft.random.randrange(len(shape_of(x)))
    if element_type(x) == i32 and (count := shape_of(x)[axis]) > 1:
        x = draft.within(x, Span(-(_GREATEST // count), _GREATEST // count))
    return draft.emit(op_type, x, axis=axis)


@recipe(tosa.ReduceMaxOp, tosa.ReduceMinOp, on=[*INTEGERS, *FLOATS], ranks=WITH_AXES, weight=1.5)
def reduce_extremum(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    axis = draft.random.randrange(len(shape_of(x)))
    return draft.emit(op_type, x, axis=axis, span=draft.span(x), **draft.nan_mode(x))


@recipe(tosa.ArgMaxOp, on=[i8, i16, *FLOATS, *FP8], ranks=WITH_AXES, weight=1.5)
def argmax(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    axis = draft.random.randrange(len(shape_of(x)))
    return draft.emit(op_type, x, axis=axis, element=i32, span=Span(0, shape_of(x)[axis] - 1), **draft.nan_mode(x))
