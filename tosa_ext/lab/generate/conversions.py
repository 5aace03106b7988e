"""Recipes for CAST, RESCALE and TABLE."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from xdsl.dialects.builtin import bf16, f16, f32, i1, i8, i16, i32
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.lab.generate.block_maker import BlockMaker, shape_of
from tosa_ext.lab.generate.numbers import FLOATS, FP8, INTEGERS, MOVABLE, ValueRange, i48, is_integer
from tosa_ext.lab.generate.recipe import OpType, recipe
from tosa_ext.lab.queries import element_type

CAST_TARGETS: Mapping[Attribute, Sequence[Attribute]] = {
    i1: INTEGERS,
    **{source: [each for each in (i1, *INTEGERS, *FLOATS) if each != source] for source in INTEGERS},
    f32: [*INTEGERS, f16, bf16, *FP8],
    f16: [*INTEGERS, f32, f32, *FP8],
    bf16: [*INTEGERS, f32, f32, *FP8],
    **dict.fromkeys(FP8, FLOATS),
}


def cast_to(maker: BlockMaker, x: SSAValue, target: Attribute) -> SSAValue:
    if is_integer(target) and maker.span(x).may_be_nan:
        # A NaN has no integer value.
        x = maker.within(
            x, maker.choice(ValueRange(-math.inf, 2.0**15), ValueRange(-(2.0**15), math.inf), ValueRange(-256, 256))
        )
    known, span = maker.span(x), None
    if target in FLOATS:
        span = ValueRange(-math.inf, math.inf, known.may_be_nan)
    elif is_integer(element_type(x)) and is_integer(target) and known.is_within(ValueRange.of_type(target)):
        span = known
    return maker.emit(tosa.CastOp, x, element=target, span=span)


@recipe(tosa.CastOp, on=[*MOVABLE, *INTEGERS, f32], weight=8)
def cast(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    targets = CAST_TARGETS[element_type(x)]
    if isinstance(x.owner, tosa.CastOp) and maker.chance(0.5):
        return cast_to(maker, x, element_type(x.owner.input))
    return cast_to(maker, x, maker.choice(*targets))


@recipe(tosa.RescaleOp, on=[*INTEGERS, i32, i48], weight=4)
def rescale(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    source, target = element_type(x), maker.choice(*INTEGERS, i8)
    target = source if source != i48 and maker.chance(0.3) else target
    scale32, per_channel = source != i48 and maker.chance(0.8), bool(shape_of(x)) and maker.chance(0.25)
    unsigned = maker.choice("input", "output", None, None, None) if {source, target} <= {i8, i16} else None
    # With a zero point or read as unsigned, a narrow input takes one more bit.
    bits = int(maker.span(x).magnitude).bit_length() if source in (i32, i48) else 8 * dtype_of(source).itemsize
    point, channels = 30 if scale32 else 14, shape_of(x)[-1] if per_channel else 1
    least_shift = min(bits + 1, point) if scale32 else max(2, bits + 15 - 30)
    if maker.chance(0.3):
        scales = [(1 << point, point + maker.choice(0, 0, 0, 1, -1))] * channels
    else:
        # Mostly such that the results neither vanish nor saturate.
        fitting = point + max(0, bits - 8 * dtype_of(target).itemsize)
        multipliers = (maker.random.randrange(1 << point, 2 << point) for _ in range(channels))
        scales = [(maker.choice(each, each, 1 << point), fitting + maker.random.randint(-6, 4)) for each in multipliers]
    shifts = [min(max(shift, least_shift), 62) for _, shift in scales]
    if scale32 and source == i32:
        x = maker.within(x, ValueRange(-(2 ** (min(shifts) - 1)), 2 ** (min(shifts) - 1) - 1))
    modes = [tosa.RoundingMode.SINGLE_ROUND] * 4 + [tosa.RoundingMode.DOUBLE_ROUND] * 4 * scale32

    def zero_point(element: Attribute, side: str) -> SSAValue:
        is_offset = element == i16 and unsigned == side and maker.chance(0.5)
        return maker.scalar(-32768, i16) if is_offset else maker.zero_point(element)

    multiplier_type = i32 if scale32 else i16
    return maker.emit(
        op_type,
        x,
        maker.constant(np.array([multiplier for multiplier, _ in scales], dtype_of(multiplier_type)), multiplier_type),
        maker.constant(np.array(shifts, np.int8), i8),
        zero_point(source, "input"),
        zero_point(target, "output"),
        element=target,
        scale32=scale32,
        rounding_mode=maker.choice(*modes, tosa.RoundingMode.INEXACT_ROUND),
        per_channel=per_channel,
        input_unsigned=unsigned == "input",
        output_unsigned=unsigned == "output",
    )


@recipe(tosa.TableOp, on=[i8, i8, i16], weight=1.5)
def table(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    element = element_type(x)
    # The step between two entries must fit in 16 bits.
    ramp = np.arange(-128, 128) if element == i8 else np.arange(-256, 257) * 63
    shuffled = np.array(maker.random.sample(ramp.tolist(), len(ramp)))
    entries = maker.choice(ramp, ramp[::-1], ramp.clip(0), np.full_like(ramp, shuffled[0]), shuffled, shuffled)
    values = maker.constant(entries.astype(dtype_of(element)), element)
    return maker.emit(op_type, x, values, element=i8 if element == i8 else i32)
