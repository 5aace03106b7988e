"""Functions of floats that TOSA has no op for."""

import itertools
import math

import numpy as np
from xdsl.dialects.builtin import IntegerType, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.errors import require
from tosa_ext.kernels.activations import GELU_CUBIC, GELU_SLOPE
from tosa_ext.transforms.builder import Builder, dims_of
from tosa_ext.transforms.to_tosa.shorthand import add, mul, select, sub

MOST_MULTIPLIED = 64
"""The largest float exponent that becomes multiplications, each of which adds a rounding error."""

_ALL_WHOLE = 2.0**23
"""Every float32 from here on is a whole number."""


def negated(build: Builder, x: SSAValue) -> SSAValue:
    zero = build.zero_point(0, info_of(x).element)
    return build.emit(tosa.NegateOp, x, zero, zero)


def square_root(build: Builder, x: SSAValue) -> SSAValue:
    """Unlike `tosa.pow`, this is defined for negative numbers and infinity."""
    return build.emit(tosa.ReciprocalOp, build.emit(tosa.RsqrtOp, x))


def where_negative(build: Builder, x: SSAValue, below: SSAValue | float, otherwise: SSAValue) -> SSAValue:
    return build.elementwise(tosa.SelectOp, build.elementwise(tosa.GreaterOp, 0, x), below, otherwise)


def sign(build: Builder, x: SSAValue) -> SSAValue:
    positive = build.elementwise(tosa.GreaterOp, x, 0)
    # What is left is a zero or NaN. ABS takes the sign off -0, but would be undefined for the least integer.
    rest = x if isinstance(info_of(x).element, IntegerType) else build.emit(tosa.AbsOp, x)
    return where_negative(build, x, -1, build.elementwise(tosa.SelectOp, positive, 1, rest))


def rounded(build: Builder, x: SSAValue) -> SSAValue:
    """A half goes to the even neighbour."""
    small = build.elementwise(tosa.GreaterOp, _ALL_WHOLE, build.emit(tosa.AbsOp, x))
    whole = build.cast(build.elementwise(tosa.SelectOp, small, x, 0), i32)
    return build.elementwise(tosa.SelectOp, small, build.cast(whole, info_of(x).element), x)


def elu(build: Builder, x: SSAValue) -> SSAValue:
    # exp(x) - 1 would cancel near 0; with t = tanh(x / 2) it is 2t / (1 - t).
    half = build.emit(tosa.TanhOp, mul(build, x, 0.5))
    inverse = build.emit(tosa.ReciprocalOp, sub(build, 1, half))
    return where_negative(build, x, mul(build, add(build, half, half), inverse), x)


def hard_swish(build: Builder, x: SSAValue) -> SSAValue:
    return mul(build, mul(build, x, build.clamp(add(build, x, 3), 0, 6)), 1 / 6)


def gelu(build: Builder, x: SSAValue, approximate: bool) -> SSAValue:
    if approximate:
        cubic = add(build, x, mul(build, mul(build, mul(build, x, GELU_CUBIC), x), x))
        gate = build.emit(tosa.TanhOp, mul(build, cubic, GELU_SLOPE))
    else:
        gate = build.emit(tosa.ErfOp, mul(build, x, math.sqrt(0.5)))
    return mul(build, mul(build, x, 0.5), add(build, gate, 1))


def truncated(build: Builder, value: SSAValue) -> SSAValue:
    """TOSA's cast would round to the nearest."""
    negative = build.elementwise(tosa.GreaterOp, 0, value)
    return build.elementwise(tosa.SelectOp, negative, build.emit(tosa.CeilOp, value), build.emit(tosa.FloorOp, value))


def whole_power(build: Builder, x: SSAValue, exponent: int) -> SSAValue:
    if exponent < 2:
        return x if exponent else build.elementwise(tosa.SelectOp, build.elementwise(tosa.GreaterOp, x, x), x, 1)
    root = whole_power(build, x, exponent // 2)
    square = build.elementwise(tosa.MulOp, root, root)
    return build.elementwise(tosa.MulOp, square, x) if exponent % 2 else square


def real_power(build: Builder, x: SSAValue, y: SSAValue) -> SSAValue:
    """`tosa.pow` is undefined for a negative base, for 0 to the power of 0, and for infinities."""

    def equal(a: SSAValue, b: SSAValue | float) -> SSAValue:
        return build.elementwise(tosa.EqualOp, a, b)

    def if_whole(value: SSAValue, then: SSAValue, otherwise: SSAValue) -> SSAValue:
        return select(build, equal(value, build.emit(tosa.FloorOp, value)), then, otherwise)

    base = build.emit(tosa.AbsOp, x)
    size = build.emit(tosa.ExpOp, mul(build, build.emit(tosa.LogOp, base), y))
    inverse = build.emit(tosa.ReciprocalOp, x)  # It shows the sign of -0.
    of_odd = where_negative(build, add(build, x, inverse), negated(build, size), size)
    of_fraction = where_negative(build, x, select(build, equal(base, math.inf), size, math.nan), size)
    signed = if_whole(y, if_whole(mul(build, y, 0.5), size, of_odd), of_fraction)
    is_one = equal(select(build, equal(build.emit(tosa.AbsOp, y), math.inf), base, x), 1)
    return select(build, build.elementwise(tosa.LogicalOrOp, is_one, equal(y, 0)), 1, signed)


def quotient(build: Builder, x: SSAValue, y: SSAValue) -> SSAValue:
    """Of floats. TOSA has no division, so this may be 2 units off in the last place."""
    if (divisor := info_of(y).value) is None:
        return build.elementwise(tosa.MulOp, x, build.emit(tosa.ReciprocalOp, y))
    with np.errstate(all="ignore"):
        return build.elementwise(tosa.MulOp, x, build.const(np.asarray(1 / divisor)))


def careful_quotient(build: Builder, x: SSAValue, y: SSAValue) -> SSAValue:
    """Of f32, corrected by the exact remainder, so that whole and half quotients come out as such."""

    def halves(value: SSAValue) -> tuple[SSAValue, SSAValue]:
        """Two terms of 12 bits, whose products are exact (Veltkamp's splitting)."""
        raised = build.elementwise(tosa.MulOp, value, 2**12 + 1)
        high = build.elementwise(tosa.SubOp, raised, build.elementwise(tosa.SubOp, raised, value))
        return high, build.elementwise(tosa.SubOp, value, high)

    estimate, remainder = quotient(build, x, y), x
    for a, b in itertools.product(halves(estimate), halves(y)):
        remainder = build.elementwise(tosa.SubOp, remainder, build.elementwise(tosa.MulOp, a, b))
    correction = quotient(build, remainder, y)
    is_finite = build.elementwise(tosa.GreaterOp, math.inf, build.emit(tosa.AbsOp, correction))
    return build.elementwise(tosa.SelectOp, is_finite, build.elementwise(tosa.AddOp, estimate, correction), estimate)


def power(build: Builder, x: SSAValue, y: SSAValue) -> SSAValue:
    """A small whole exponent becomes multiplications, as any must for integers."""
    constant = info_of(y).value
    exponent = constant.item() if constant is not None and constant.size == 1 else math.nan
    if info_of(x).element == i32:
        require(exponent >= 0, "an integer's exponent must be one constant, and not negative")
    elif not (abs(exponent) <= MOST_MULTIPLIED and exponent == int(exponent)):
        return real_power(build, x, y)
    base = build.with_rank(x, max(len(dims_of(x)), len(dims_of(y))))
    return whole_power(build, build.emit(tosa.ReciprocalOp, base) if exponent < 0 else base, abs(int(exponent)))


def was_rounded_up(build: Builder, remainder: SSAValue, divisor: SSAValue) -> SSAValue:
    """A truncated quotient was rounded up where a remainder is left whose sign is not the divisor's."""
    above, below = build.elementwise(tosa.GreaterOp, remainder, 0), build.elementwise(tosa.GreaterOp, 0, remainder)
    return where_negative(build, divisor, above, below)
