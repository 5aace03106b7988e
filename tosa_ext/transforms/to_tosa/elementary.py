"""Elementary functions of f32 that TOSA lacks, in forms that neither cancel near 0 nor overflow early."""

import math
from functools import partial

from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.to_tosa.functions import negated, quotient, square_root, where_negative
from tosa_ext.transforms.to_tosa.shorthand import add, greater, mul, select, sub

_HUGE = 2.0**20
"""From this size on, adding 1 to a number's square does not change it in f32."""
_ARCTAN_TERMS = 6
"""Enough for the series below tan(pi / 16)."""


def _above(build: Builder, x: SSAValue, bound: float, then: SSAValue, otherwise: SSAValue) -> SSAValue:
    return select(build, greater(build, x, bound), then, otherwise)


def _with_sign_of(build: Builder, x: SSAValue, size: SSAValue) -> SSAValue:
    return where_negative(build, x, negated(build, size), size)


def _hypotenuse(build: Builder, x: SSAValue) -> SSAValue:
    """sqrt(1 + x^2)."""
    return square_root(build, add(build, mul(build, x, x), 1))


def expm1(build: Builder, x: SSAValue) -> SSAValue:
    half = build.emit(tosa.TanhOp, mul(build, x, 0.5))
    small = quotient(build, add(build, half, half), sub(build, 1, half))
    return _above(build, x, 1, sub(build, build.emit(tosa.ExpOp, x), 1), small)


def log1p(build: Builder, x: SSAValue) -> SSAValue:
    """The logarithm of the rounded sum, plus what the rounding lost."""
    total = add(build, x, 1)
    logarithm = build.emit(tosa.LogOp, total)
    lost = quotient(build, sub(build, x, sub(build, total, 1)), total)
    return _above(build, build.emit(tosa.AbsOp, x), 0.75, logarithm, add(build, logarithm, lost))


def softplus(build: Builder, x: SSAValue) -> SSAValue:
    tail = log1p(build, build.emit(tosa.ExpOp, negated(build, build.emit(tosa.AbsOp, x))))
    return add(build, build.clamp(x, 0, math.inf), tail)


def tan(build: Builder, x: SSAValue) -> SSAValue:
    return quotient(build, build.emit(tosa.SinOp, x), build.emit(tosa.CosOp, x))


def cosh(build: Builder, x: SSAValue) -> SSAValue:
    roots = (build.emit(tosa.ExpOp, mul(build, x, factor)) for factor in (0.5, -0.5))
    return add(build, *(mul(build, mul(build, root, 0.5), root) for root in roots))


def sinh(build: Builder, x: SSAValue) -> SSAValue:
    return mul(build, build.emit(tosa.TanhOp, x), cosh(build, x))


def _log_of_double(build: Builder, x: SSAValue) -> SSAValue:
    return add(build, build.emit(tosa.LogOp, x), math.log(2))


def arcsinh(build: Builder, x: SSAValue) -> SSAValue:
    size = build.emit(tosa.AbsOp, x)
    excess = quotient(build, mul(build, x, x), add(build, _hypotenuse(build, x), 1))
    small = log1p(build, add(build, size, excess))
    return _with_sign_of(build, x, _above(build, size, _HUGE, _log_of_double(build, size), small))


def arccosh(build: Builder, x: SSAValue) -> SSAValue:
    root, less = partial(square_root, build), sub(build, x, 1)
    small = log1p(build, add(build, less, mul(build, root(less), root(add(build, x, 1)))))
    return _above(build, x, _HUGE, _log_of_double(build, x), small)


def arctanh(build: Builder, x: SSAValue) -> SSAValue:
    return mul(build, sub(build, log1p(build, x), log1p(build, negated(build, x))), 0.5)


def arctan(build: Builder, x: SSAValue) -> SSAValue:
    """Brought below 1, and then to a quarter of the angle, where the series is short."""
    size = build.emit(tosa.AbsOp, x)
    small = _above(build, size, 1, build.emit(tosa.ReciprocalOp, size), size)
    for _ in range(2):
        small = quotient(build, small, add(build, _hypotenuse(build, small), 1))
    square, series = mul(build, small, small), build.scalar(4 / (2 * _ARCTAN_TERMS - 1), x)
    for term in reversed(range(_ARCTAN_TERMS - 1)):
        series = sub(build, 4 / (2 * term + 1), mul(build, square, series))
    angle = mul(build, small, series)
    return _with_sign_of(build, x, _above(build, size, 1, sub(build, math.pi / 2, angle), angle))


def arcsin(build: Builder, x: SSAValue) -> SSAValue:
    return arctan(build, mul(build, x, build.emit(tosa.RsqrtOp, mul(build, sub(build, 1, x), add(build, 1, x)))))


def arccos(build: Builder, x: SSAValue) -> SSAValue:
    return mul(build, arctan(build, square_root(build, quotient(build, sub(build, 1, x), add(build, 1, x)))), 2)


def arctan2(build: Builder, y: SSAValue, x: SSAValue) -> SSAValue:
    """The angle in the first octant, mirrored into its own."""

    def if_signed(value: SSAValue, then: SSAValue, otherwise: SSAValue) -> SSAValue:
        """The reciprocal tells -0 from 0."""
        return where_negative(build, add(build, value, build.emit(tosa.ReciprocalOp, value)), then, otherwise)

    height, width = (build.emit(tosa.AbsOp, each) for each in (y, x))
    small, large = (build.elementwise(op_type, height, width) for op_type in (tosa.MinimumOp, tosa.MaximumOp))
    # This keeps the divisor's reciprocal among the normal floats.
    scale = _above(build, large, 2.0**64, build.scalar(2.0**-32, x), build.scalar(2.0**32, x))
    ratio = quotient(build, mul(build, small, scale), mul(build, large, scale))
    of_equals = _above(build, large, 0, build.scalar(1, x), large)
    angle = arctan(build, select(build, build.elementwise(tosa.EqualOp, small, large), of_equals, ratio))
    angle = select(build, greater(build, height, width), sub(build, math.pi / 2, angle), angle)
    angle = if_signed(x, sub(build, math.pi, angle), angle)
    return if_signed(y, mul(build, angle, -1), angle)
