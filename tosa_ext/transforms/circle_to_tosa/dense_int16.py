"""A fully connected layer of int16, exactly as the runtime scales it: the sum times a float64, rounded twice.

TOSA scales an i48 by 15 bits only, and has no other op on that type. So the input's two bytes are multiplied apart,
which gives the sum in two i32, and that is multiplied by all 53 bits of the scale in digits of 14 bits.
"""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
from xdsl.dialects.builtin import i8, i16, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.kernels.matmul import magnitude
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.to_tosa.fixed_point import shifted
from tosa_ext.transforms.to_tosa.functions import where_negative
from tosa_ext.transforms.to_tosa.products import ConvolutionWeights
from tosa_ext.transforms.to_tosa.scaling import int32
from tosa_ext.transforms.to_tosa.shorthand import add, bounded, mul, select, sub

_DIGIT = 14
"""Four products of two such digits, and a carry, fit in an i32."""
_SATURATED = 2**16
"""A result of this size is out of range, whatever the zero point."""
_SMALLEST_SCALE = 2.0**-41
"""With a smaller one, no sum that we take comes to half a step."""


def int16_layer(
    build: Lowering,
    x: Operand,
    weights: Operand,
    bias: Operand | None,
    scales: Array,
    product: Callable[[SSAValue, ConvolutionWeights], SSAValue],
) -> SSAValue:
    """The stored results. `product` gives the sums for an i8 tensor that has the shape of `x`."""
    offsets = (
        np.zeros(1, np.int64) if bias is None else bias.known("the bias of 16-bit inputs").ravel().astype(np.int64)
    )
    require(weights.element == i8, "TOSA has no convolution with 16-bit weights")
    require(x.zero_point == 0, "16-bit types must have a zero point of 0")
    reach = 128 * weights.size(1) if weights.constant is None else np.abs(weights.constant, dtype=int).sum(1).max()
    require(reach < 2**22, "the sizes of an int16 layer's weights must add up to less than 2^22 for each unit")
    require(magnitude(offsets) < 2**38, "the bias of an int16 layer must fit in 39 bits")
    zero, wide = build.zero_point(0, i8), build.cast(x.value, i32)
    high = ConvolutionWeights(weights.value, int32(build, offsets >> 8), zero, zero, i32)
    low = high._replace(bias=int32(build, offsets & 255), zero=build.zero_point(-128, i8))
    low_sums = product(build.cast(sub(build, _low_bits(build, wide, 8), 128), i8), low)
    upper = add(build, product(build.cast(shifted(build, wide, 8), i8), high), shifted(build, low_sums, 8))
    lower = _low_bits(build, low_sums, 8)
    # The sum is 256 * upper + lower. Halves go away from zero, so its size is what is scaled.
    lower = where_negative(build, upper, sub(build, 256, lower), lower)
    size = where_negative(build, upper, sub(build, -1, upper), upper)
    size = _scaled(build, size, lower, np.where(scales < _SMALLEST_SCALE, 0, scales.clip(None, _SATURATED)))
    value = add(build, where_negative(build, upper, sub(build, 0, size), size), build.result.zero_point)
    return build.cast(bounded(build, value, -(2**15), 2**15 - 1), i16)


def _low_bits(build: Lowering, value: SSAValue, bits: int) -> SSAValue:
    return build.elementwise(tosa.BitwiseAndOp, value, (1 << bits) - 1)


def _digits_of_sum(build: Lowering, upper: SSAValue, lower: SSAValue, scales: Array) -> list[SSAValue]:
    """Of `upper + lower / 256`, the lowest first. A sum far out of range is replaced by one that just saturates."""
    most = np.ceil(_SATURATED / 256 / np.maximum(scales, _SMALLEST_SCALE)).clip(None, 2**31 - 1)
    rest = build.elementwise(tosa.MinimumOp, upper, int32(build, most))
    digits = [mul(build, lower, 1 << _DIGIT - 8)]
    for _ in range((int(most.max()).bit_length() - 1) // _DIGIT):
        digits.append(_low_bits(build, rest, _DIGIT))
        rest = shifted(build, rest, _DIGIT)
    return [*digits, rest]


def _scaled(build: Lowering, upper: SSAValue, lower: SSAValue, scales: Array) -> SSAValue:
    """`round(float64((256 * upper + lower) * scales))`, for parts that are not negative."""
    ratios = [float(256 * scale).as_integer_ratio() for scale in scales]
    places = max(3, *(-(-(denominator.bit_length() - 1) // _DIGIT) for _, denominator in ratios))
    factors = [(numerator << _DIGIT * places) // denominator for numerator, denominator in ratios]
    # Column `places + 1` holds the units; the half that rounds them is in the one before.
    columns: list[list[SSAValue]] = [[] for _ in range(places + 3)]
    digits = _digits_of_sum(build, upper, lower, scales)
    for position in range(places + 2):
        factor = np.array([each >> _DIGIT * position & (1 << _DIGIT) - 1 for each in factors])
        for offset, digit in enumerate(digits[: len(columns) - position] if factor.any() else ()):
            columns[position + offset].append(mul(build, digit, int32(build, factor)))
    columns[places].append(build.scalar(1 << _DIGIT - 1, upper))
    total, fraction = partial(reduce, partial(add, build)), []
    for position in range(places + 1):
        fraction.append(total(columns[position] or [build.scalar(0, upper)]))
        columns[position + 1].append(shifted(build, fraction[-1], _DIGIT))
    # The result has under 28 bits, so no column after these two is needed.
    whole = total([*columns[places + 1], *(mul(build, term, 1 << _DIGIT) for term in columns[places + 2])])
    return add(build, whole, build.cast(_rounds_to_half(build, whole, fraction[-4:]), i32))


def _rounds_to_half(build: Lowering, whole: SSAValue, fraction: list[SSAValue]) -> SSAValue:
    """Whether a product just below `whole + 0.5` becomes that in float64, and so is rounded up after all.

    `fraction` holds four digits after the point of the product plus 0.5, the lowest first and each with its carry.
    """
    low, high = (
        add(build, _low_bits(build, first, _DIGIT), mul(build, _low_bits(build, second, _DIGIT), 1 << _DIGIT))
        for first, second in (fraction[:2], fraction[2:])
    )
    # Half of a float64's last place, in units of 2^-56.
    leading_zeros = build.emit(tosa.ClzOp, build.elementwise(tosa.MaximumOp, whole, 1))
    reach = build.elementwise(tosa.LogicalLeftShiftOp, 8, sub(build, 31, leading_zeros))
    reach = select(build, build.elementwise(tosa.EqualOp, whole, 0), 2, reach)
    is_near = build.elementwise(tosa.GreaterEqualOp, reach, sub(build, 1 << 2 * _DIGIT, low))
    return build.elementwise(tosa.LogicalAndOp, is_near, build.elementwise(tosa.EqualOp, high, (1 << 2 * _DIGIT) - 1))
