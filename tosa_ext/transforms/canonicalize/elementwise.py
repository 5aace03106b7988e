"""Rules for elementwise ops, clamps and casts."""

import math
from collections.abc import Mapping
from functools import reduce

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, f16, f32, i1, i8, i16, i32
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import TensorOp, dtype_of, info_of, storage_of
from tosa_ext.dialects.base.elements import integer_range
from tosa_ext.dialects.base.simplify import is_splat_of
from tosa_ext.dialects.tosa.type_rows import ElementKind, element_kind, integer_width
from tosa_ext.kernels.floats import float_info
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.canonicalize.rule import Example, RuleSet, TrialBuilder

RULES = RuleSet()


def _is_float(value: SSAValue) -> bool:
    return element_kind(info_of(value).element) not in ElementKind.BITS


_ABSORBING_VALUE: Mapping[type[TensorOp], int] = {
    tosa.MulOp: 0,
    tosa.BitwiseAndOp: 0,
    tosa.LogicalAndOp: 0,
    tosa.LogicalOrOp: 1,
    tosa.IntDivOp: 0,
}


@RULES.rule(
    *_ABSORBING_VALUE,
    examples=[
        Example((4,), i32, lambda b, x: b.elementwise(tosa.MulOp, x, 0)),
        Example((4,), i32, lambda b, x: b.elementwise(tosa.IntDivOp, 0, x)),
        Example((4,), i1, lambda b, x: b.elementwise(tosa.LogicalOrOp, x, True)),
    ],
)
def one_operand_decides(op: tosa.TosaOp, build: TrialBuilder) -> SSAValue | None:
    """Integer `x * 0`, `x & 0` and `0 / x`, `x and false` and `x or true` are constants. A float `x * 0.0` is not."""
    number, operands = _ABSORBING_VALUE[op.ORIGINAL], op.operands[: 1 if isinstance(op, tosa.IntDivOp) else 2]
    decides = any(is_splat_of(value, number) for value in operands)
    return build.splat(number) if decides and not _is_float(op.results[0]) else None


_RESULT_FOR_EQUAL_OPERANDS: Mapping[type[TensorOp], int | None] = {
    **dict.fromkeys((tosa.SubOp, tosa.BitwiseXorOp, tosa.LogicalXorOp, tosa.GreaterOp), 0),
    **dict.fromkeys((tosa.EqualOp, tosa.GreaterEqualOp), 1),
    **dict.fromkeys((tosa.BitwiseAndOp, tosa.BitwiseOrOp, tosa.LogicalAndOp, tosa.LogicalOrOp), None),
}
"""The result where both inputs are one value; None if it is that value."""


@RULES.rule(
    *_RESULT_FOR_EQUAL_OPERANDS,
    examples=[
        Example((4,), i32, lambda b, x: b.emit(tosa.EqualOp, x, x)),
        Example((4,), i8, lambda b, x: b.emit(tosa.BitwiseOrOp, x, x)),
    ],
)
def same_operand_twice(op: tosa.TosaOp, build: TrialBuilder) -> SSAValue | None:
    """An integer or boolean is compared or combined with itself. A float stays, since it may be NaN."""
    a, b = op.operands
    if a is not b or _is_float(a):
        return None
    number = _RESULT_FOR_EQUAL_OPERANDS[op.ORIGINAL]
    return a if number is None else build.splat(number)


@RULES.rule(tosa.ArgMaxOp, examples=[Example((3, 1), f32, lambda b, x: b.emit(tosa.ArgMaxOp, x, axis=1, element=i32))])
def argmax_of_one(op: tosa.ArgMaxOp, build: TrialBuilder) -> SSAValue | None:
    """The index along an axis of size 1 is 0."""
    return build.splat(0) if _has_one_term(op) else None


def _summed(build: Builder, x: SSAValue, *axes: int) -> SSAValue:
    return reduce(lambda value, axis: build.emit(tosa.ReduceSumOp, value, axis=axis), axes, x)


@RULES.rule(tosa.ReduceSumOp, examples=[Example((1, 2), f32, lambda b, x: _summed(b, x, 0, 1))])
def sum_of_one_beside_sum(op: tosa.ReduceSumOp, build: TrialBuilder) -> SSAValue | None:
    """A sum of one float only turns -0.0 into 0.0, so it is dropped next to another sum, which does that too."""
    first = build.producer(op.input, tosa.ReduceSumOp)
    if first is None:
        return None
    if _has_one_term(op):
        return op.input
    return build.rebuilt(first.input) if _has_one_term(first) else None


def _has_one_term(op: tosa.ReduceSumOp | tosa.ArgMaxOp) -> bool:
    shape = info_of(op.input).shape
    return shape is not None and shape[op.axis] == 1


def _negated(build: Builder, x: SSAValue) -> SSAValue:
    zero = build.zero_point(0, info_of(x).element)
    return build.emit(tosa.NegateOp, x, zero, zero)


@RULES.rule(
    tosa.NegateOp,
    tosa.BitwiseNotOp,
    tosa.LogicalNotOp,
    tosa.ReverseOp,
    examples=[
        Example((4,), i32, lambda b, x: _negated(b, _negated(b, x))),
        Example((4,), i8, lambda b, x: b.emit(tosa.ReverseOp, b.emit(tosa.ReverseOp, x, axis=0), axis=0)),
    ],
)
def undone_by_itself(op: tosa.TosaOp, build: TrialBuilder) -> SSAValue | None:
    """Two negations, inversions or reversals cancel. Negations of i8 and i16 do not, since they saturate."""
    first = build.producer(op.operands[0], op.ORIGINAL)
    if first is None or first.properties != op.properties:
        return None
    saturates = isinstance(op, tosa.NegateOp) and (integer_width(op.result_element()) or 32) < 32
    return None if saturates else first.operands[0]


@RULES.rule(
    tosa.AbsOp,
    tosa.CeilOp,
    tosa.FloorOp,
    examples=[Example((4,), f32, lambda b, x: b.emit(tosa.AbsOp, b.emit(tosa.AbsOp, x)))],
)
def once_is_enough(op: tosa.TosaOp, build: TrialBuilder) -> SSAValue | None:
    """A second `abs`, `ceil` or `floor` is dropped."""
    return op.operands[0] if build.producer(op.operands[0], op.ORIGINAL) else None


@RULES.rule(
    tosa.SelectOp,
    examples=[Example((4,), i1, lambda b, c, x, y: b.emit(tosa.SelectOp, b.emit(tosa.LogicalNotOp, c), x, y))],
)
def select_by_negation(op: tosa.SelectOp, build: TrialBuilder) -> SSAValue | None:
    """A `select` by a negated condition swaps its choices."""
    negation = build.producer(op.input1, tosa.LogicalNotOp)
    return build.rebuilt(negation.input1, op.input3, op.input2) if negation else None


def _clamped(x: float, low: float, high: float, nan_mode: tosa.NanMode) -> float:
    """The spec's rule, which also says which zero wins."""
    if x != x and nan_mode == tosa.NanMode.PROPAGATE:
        return x
    raised = x if x >= low else low
    return raised if raised < high else high


@RULES.rule(
    tosa.ClampOp,
    examples=[
        Example((4,), f32, lambda b, x: b.clamp(b.clamp(x, 0, math.inf), -1, 6)),
        Example((4,), i8, lambda b, x: b.clamp(b.clamp(x, -5, 5), 10, 20)),
    ],
)
def merge_clamps(op: tosa.ClampOp, build: TrialBuilder) -> SSAValue | None:
    """Two clamps become one, if one treats NaN and both zeros as they do."""
    first = build.producer(op.input1, tosa.ClampOp)
    if first is None or info_of(first.input1).element != op.result_element():
        return None

    def after_both(x: float) -> float:
        for each in first, op:
            x = _clamped(x, each.min_val, each.max_val, each.nan_mode)
        return x

    stored, nan_mode = storage_of(op.result_element()), op.nan_mode
    low, high = after_both(-math.inf), after_both(math.inf)
    if not _is_float(op.output):
        return build.rebuilt(
            first.input1, min_val=IntegerAttr(int(low), stored), max_val=IntegerAttr(int(high), stored)
        )
    if first.nan_mode == tosa.NanMode.IGNORE:
        nan_mode = first.nan_mode
    if any(repr(after_both(x)) != repr(_clamped(x, low, high, nan_mode)) for x in (math.nan, 0.0, -0.0, -math.inf)):
        return None
    return build.rebuilt(
        first.input1, min_val=FloatAttr(low, stored), max_val=FloatAttr(high, stored), nan_mode=nan_mode
    )


def _holds_all(wide: Attribute, narrow: Attribute) -> bool:
    """Whether a cast to `wide` keeps every value."""
    if element_kind(wide) in ElementKind.BITS:
        if element_kind(narrow) not in ElementKind.BITS:
            return False
        (least, most), (low, high) = integer_range(wide), integer_range(narrow)
        return least <= low and high <= most
    room = float_info(dtype_of(wide))
    if element_kind(narrow) in ElementKind.BITS:
        return bool(max(map(abs, integer_range(narrow))) <= 2 ** (room.nmant + 1))
    needed = float_info(dtype_of(narrow))
    return bool(needed.nmant <= room.nmant and needed.maxexp <= room.maxexp and needed.minexp >= room.minexp)


@RULES.rule(
    tosa.CastOp,
    examples=[
        Example((4,), i8, lambda b, x: b.cast(b.cast(x, i32), f32)),
        Example((4,), f16, lambda b, x: b.cast(b.cast(x, f32), f16)),
        Example((4,), i32, lambda b, x: b.cast(b.cast(x, i16), i8)),
    ],
)
def merge_casts(op: tosa.CastOp, build: TrialBuilder) -> SSAValue | None:
    """Two casts become one or none, if the first loses nothing that the second keeps."""
    first = build.producer(op.input, tosa.CastOp)
    if first is None or first.input_unsigned or op.input_unsigned:
        return None
    source, middle, target = elements = [info_of(value).element for value in (first.input, op.input, op.output)]
    if any(each != storage_of(each) or element_kind(each) == ElementKind.OTHER for each in elements):
        return None
    kinds = list(map(element_kind, elements))
    if all(kind in ElementKind.INTEGER for kind in kinds):
        exact = _holds_all(middle, source) or (integer_width(target) or 0) <= (integer_width(middle) or 0)
    else:
        # From a float, a cast to an integer saturates; from an integer, it keeps the low bits.
        now_truncates = kinds[0] in ElementKind.BITS and kinds[2] in ElementKind.INTEGER
        exact = _holds_all(middle, source) and (not now_truncates or _holds_all(target, source))
    if not exact:
        return None
    return first.input if first.input.type == op.output.type else build.rebuilt(first.input)
