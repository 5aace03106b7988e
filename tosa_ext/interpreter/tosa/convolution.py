"""The convolutions and MATMUL. Floats are summed in f32, which is within each accumulator's bound, and f64 in f64."""

import math
from collections.abc import Callable
from functools import reduce
from itertools import product

import numpy as np
from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.base.elements import integer_range
from tosa_ext.dialects.tosa.convolution import ConvolutionOp
from tosa_ext.dialects.tosa.type_rows import integer_width
from tosa_ext.interpreter.tosa.base import (
    fitted,
    is_integer,
    require_fits,
    rounded_once,
    typed_kernel,
    widened_for,
    working_float,
)
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.convolution import Filter, convolution, transposed_convolution
from tosa_ext.kernels.depthwise import depthwise_convolution
from tosa_ext.kernels.matmul import magnitude, matmul
from tosa_ext.kernels.sum_writer import SumWriter

_DIGIT_BITS = 15

Sum = Callable[[Array, Array, int, int], Array]
"""Sums of products, from the values, the weights and their two zero points."""


@typed_kernel(tosa.Conv2DOp, tosa.Conv3DOp, staged=True)
def conv(op: ConvolutionOp, image: ArrayType, weights: Array, *rest: Array) -> PreparedKernel:
    return _biased(op, convolution, tuple(range(1, weights.ndim)), image, weights, *rest)


@typed_kernel(tosa.TransposeConv2DOp, staged=True)
def transpose_conv2d(op: ConvolutionOp, image: ArrayType, *rest: Array) -> PreparedKernel:
    return _biased(op, transposed_convolution, (1, 2, 3), image, *rest)


@typed_kernel(tosa.DepthwiseConv2DOp, staged=True)
def depthwise_conv2d(op: ConvolutionOp, image: ArrayType, weights: Array, *rest: Array) -> PreparedKernel:
    return _biased(op, depthwise_convolution, (0, 1), image, weights.reshape(*weights.shape[:2], -1), *rest)


@typed_kernel(tosa.MatMulOp)
def matrix_product(op: tosa.MatMulOp, a: Array, b: Array, a_zp: Array, b_zp: Array) -> Array:
    element = op.result_element()
    if not is_integer(a):
        work = working_float(a.dtype, b.dtype, dtype_of(element))
        return rounded_once(matmul(a.astype(work, copy=False), b.astype(work, copy=False)), dtype_of(element))
    accumulator = element if (integer_width(element) or 0) >= 32 else i32
    sums = _accumulated(matmul, (1,), a, b, a_zp.item(), b_zp.item(), accumulator)
    return sums.astype(dtype_of(element), copy=False) if accumulator is element else fitted("the sum", sums, element)


def _biased(
    op: ConvolutionOp,
    prepare: Callable[[ArrayType, Filter, SumWriter | None], PreparedKernel],
    axes: tuple[int, ...],
    image_type: ArrayType,
    weights: Array,
    bias: Array,
    input_zp: Array,
    weight_zp: Array,
) -> PreparedKernel:
    """`axes` are those of the weights that a sum runs over; the window's come first."""
    windows = op.windows([weights.shape[axis] for axis in axes[: len(image_type.shape) - 2]])
    if not is_integer(weights):
        work = working_float(image_type.dtype, weights.dtype, bias.dtype)
        writer = SumWriter.biased(bias.astype(work, copy=False), bias.dtype)
        convolve = prepare(ArrayType(image_type.shape, work), Filter(weights, windows), writer)
        return lambda image: convolve(image.astype(work, copy=False))
    zero, weight_zero, element = input_zp.item(), weight_zp.item(), op.result_element()
    fits = _greatest_sum(axes, image_type, weights, zero, weight_zero) + magnitude(bias) < 2**31
    if fits and op.acc_type == op.row_types()[2] and _is_narrow(image_type, weights):
        return prepare(image_type, Filter(weights, windows, zero, weight_zero), SumWriter.biased(bias, bias.dtype))

    def add_up(values: Array, weights: Array, zero: int, weight_zero: int) -> Array:
        return prepare(ArrayType.of(values), Filter(weights, windows, zero, weight_zero), None)(values)

    def checked(image: Array) -> Array:
        sums = _accumulated(add_up, axes, image, weights, zero, weight_zero, op.acc_type)
        bound = 2**47 + magnitude(bias)
        totals = widened_for(sums, bound) + widened_for(bias, bound)
        require_fits("the sum plus the bias", totals, op.acc_type)
        return fitted("the sum plus the bias", totals, element)

    return checked


def _is_narrow(*factors: Array | ArrayType) -> bool:
    """Whether the shared kernels take these integers as they are."""
    return all(each.dtype.itemsize <= 2 for each in factors)


def _greatest_sum(axes: tuple[int, ...], values: Array | ArrayType, weights: Array, zero: int, weight_zero: int) -> int:
    terms = math.prod(weights.shape[axis] for axis in axes)
    return terms * magnitude(values, zero) * magnitude(weights, weight_zero)


def _accumulated(
    add_up: Sum,
    axes: tuple[int, ...],
    values: Array,
    weights: Array,
    zero: int,
    weight_zero: int,
    accumulator: Attribute,
) -> Array:
    """Exact sums of integers, which the accumulator holds at every step."""
    greatest = _greatest_sum(axes, values, weights, zero, weight_zero)
    low, high = integer_range(accumulator)
    is_safe = greatest <= min(-low, high)
    if is_safe and _is_narrow(values, weights):
        return add_up(values, weights, zero, weight_zero)
    bound = max(4 * greatest, magnitude(values, zero), magnitude(weights, weight_zero))

    def exact(some: Array, others: Array) -> Array:
        """BLAS is exact on short digits, so it multiplies digit by digit."""
        pairs = product(enumerate(_digits(some)), enumerate(_digits(others)))
        terms = (widened_for(add_up(a, b, 0, 0), bound) << _DIGIT_BITS * (i + j) for (i, a), (j, b) in pairs)
        return reduce(np.add, terms)

    values, weights = widened_for(values, bound) - zero, widened_for(weights, bound) - weight_zero
    return exact(values, weights) if is_safe else _checked_sums(exact, axes, values, weights, accumulator)


def _digits(integers: Array) -> list[Array]:
    """From the lowest up, each with its number's sign."""
    signs, sizes = np.sign(integers), np.abs(integers)
    places = range(0, max(int(sizes.max()).bit_length(), 1), _DIGIT_BITS)
    return [(signs * ((sizes >> place) & (2**_DIGIT_BITS - 1))).astype(np.int16) for place in places]


def _checked_sums(
    add_up: Callable[[Array, Array], Array],
    axes: tuple[int, ...],
    values: Array,
    weights: Array,
    accumulator: Attribute,
) -> Array:
    """The spec adds the products in order, and no partial sum may overflow.

    A run of terms is safe if all its positive products can be added, and all its negative ones; any other is halved.
    """
    order_shape = [size if axis in axes else 1 for axis, size in enumerate(weights.shape)]
    order, (low, high) = np.arange(math.prod(order_shape)).reshape(order_shape), integer_range(accumulator)

    def sum_through(start: int, stop: int, before: Array | int) -> Array:
        run = weights * ((start <= order) & (order < stop))
        total = add_up(values, run)
        after: Array = before + total
        require_fits("the accumulator", after, accumulator)
        positive = (add_up(np.abs(values), np.abs(run)) + total) // 2
        if int((before + positive).max()) > high or int((after - positive).min()) < low:
            middle = (start + stop) // 2
            sum_through(middle, stop, sum_through(start, middle, before))
        return after

    return sum_through(0, order.size, 0)
