"""32-bit fixed-point numbers in i32, with the same results as `kernels/quantized/fixed_point.py`."""

from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.kernels.quantized.fixed_point import INT32_MAX, RECIPROCAL_GUESS, RECIPROCAL_STEPS
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.to_tosa.shorthand import add, mul, sub


def high_mul(build: Builder, a: SSAValue, b: SSAValue | int) -> SSAValue:
    """The product of two fixed-point numbers; a half goes up."""
    return build.elementwise(tosa.MulOp, a, b, shift=31)


def shifted(build: Builder, x: SSAValue, bits: SSAValue | int, round: bool = False) -> SSAValue:
    """Divides by a power of two, rounding down. With `round` it goes to the nearest, and a half goes up."""
    return build.elementwise(tosa.ArithmeticRightShiftOp, x, bits, round=round)


def rounding_shift(build: Builder, x: SSAValue, bits: SSAValue | int) -> SSAValue:
    """Divides by a power of two; a half goes away from zero."""
    return shifted(build, add(build, x, shifted(build, x, 31)), bits, round=True)


def doubled(build: Builder, x: SSAValue) -> SSAValue:
    """Twice a number that is not negative, saturating."""
    return add(build, x, build.elementwise(tosa.MinimumOp, x, sub(build, INT32_MAX, x)))


def normalized(build: Builder, x: SSAValue) -> tuple[SSAValue, SSAValue]:
    """A positive number shifted up to the sign bit, and its leading zeros."""
    zeros = build.emit(tosa.ClzOp, x)
    return build.elementwise(tosa.LogicalLeftShiftOp, x, sub(build, zeros, 1)), zeros


def reciprocal(build: Builder, x: SSAValue) -> SSAValue:
    """Half the reciprocal of a Q0 number from 1/2 to 1, by Newton's method."""
    first, gradient = RECIPROCAL_GUESS
    estimate = add(build, high_mul(build, x, gradient), first)
    for _ in range(RECIPROCAL_STEPS):
        error = sub(build, 1 << 29, high_mul(build, x, estimate))
        estimate = add(build, estimate, mul(build, high_mul(build, estimate, error), 4))
    return doubled(build, estimate)
