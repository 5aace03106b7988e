"""Scaling integers. `DOUBLE_ROUND` rounds exactly as `Multiplier.times` does."""

import numpy as np
from xdsl.dialects.builtin import IntegerType, i8, i32
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.dialects.tosa.conversion import RoundingMode
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.conversion import Lowering, Operand

I48 = IntegerType(48)
ONE = Multiplier.of(1.0)

_SHIFTS = range(2, 63)


def rescale(
    build: Builder,
    value: SSAValue,
    multiplier: Multiplier,
    element: Attribute = i32,
    zeros: tuple[int, int] = (0, 0),
    round_twice: bool = True,
    unsigned: tuple[bool, bool] = (False, False),
) -> SSAValue:
    """From one zero point to another, saturating. An i48 is scaled as `Multiplier.times_wide` does it.

    `unsigned` tells whether the input's and the result's bytes are read so; their zero points are then too.
    """
    source = info_of(value).element
    # Only an i8 can have a zero point in TOSA.
    if zeros[0] and source != i8:
        value, source, zeros = build.elementwise(tosa.SubOp, build.cast(value, i32), zeros[0]), i32, (0, zeros[1])
    if zeros[1] and element != i8:
        scaled = rescale(build, value, multiplier, i32, (zeros[0], 0), round_twice)
        return rescale(build, build.elementwise(tosa.AddOp, scaled, zeros[1]), ONE, element)
    wide = source == I48
    mantissa = multiplier.short_mantissa().astype(np.int16) if wide else multiplier.mantissa.astype(np.int32)
    shift = np.where(mantissa == 0, _SHIFTS[-1], (15 if wide else 31) - multiplier.exponent)
    require(shift.min() in _SHIFTS, "the scales give a multiplier that is too large for TOSA's rescale")
    twice = round_twice and not wide and shift.max() > 31
    return build.emit(
        tosa.RescaleOp,
        value,
        build.const(mantissa.reshape(-1)),
        build.const(shift.astype(np.int8).reshape(-1)),
        build.zero_point(zeros[0], source),
        build.zero_point(zeros[1], element),
        element=element,
        scale32=not wide,
        rounding_mode=RoundingMode.DOUBLE_ROUND if twice else RoundingMode.SINGLE_ROUND,
        per_channel=mantissa.size > 1,
        input_unsigned=unsigned[0],
        output_unsigned=unsigned[1],
    )


def stored(build: Lowering, value: SSAValue, multiplier: Multiplier = ONE, round_twice: bool = True) -> SSAValue:
    """A centered value, scaled into the type of the op's result."""
    return rescale(build, value, multiplier, build.result.element, (0, build.result.zero_point), round_twice)


def centered(build: Builder, x: Operand, headroom: int = 0, multiplier: Multiplier = ONE) -> SSAValue:
    """As i32: `x` less its zero point, raised by `headroom` bits, and then scaled."""
    if x.constant is not None:
        values = x.lowered(x.constant).astype(np.int64) - x.zero_point
        return build.const(np.asarray(multiplier.times(values << headroom), np.int32))
    if x.element == i8 and multiplier.exponent >= 0:
        return rescale(build, x.value, multiplier.shifted(headroom), zeros=(x.zero_point, 0))
    if x.element == i8:
        raised = rescale(build, x.value, ONE.shifted(headroom), zeros=(x.zero_point, 0))
    else:
        # A rescale by 2^headroom would take too few bits of input.
        raised = rescale(build, x.value, ONE, zeros=(x.zero_point, 0))
        raised = build.elementwise(tosa.MulOp, raised, 1 << headroom) if headroom else raised
    return raised if multiplier is ONE else rescale(build, raised, multiplier)


def halves_away(bits: int) -> Multiplier:
    """With one rounding, it divides values below 2^29 by `2**bits` so that a half goes away from zero."""
    return Multiplier(np.array((1 << 30) + 1), np.array(1 - bits))


def int32(build: Builder, array: Array) -> SSAValue:
    return build.const(np.asarray(array, np.int32))
