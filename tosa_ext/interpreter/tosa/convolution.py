"""The convolutions and MATMUL. Floats of every width are summed in f32, which is within each accumulator's bound."""

import math
from collections.abc import Callable

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.tosa.convolution import ConvolutionOp
from tosa_ext.interpreter.tosa.base import KERNELS, require_fits
from tosa_ext.kernels import Array, Form, Stage
from tosa_ext.kernels.convolution import Filter, convolution, transposed_convolution
from tosa_ext.kernels.depthwise import depthwise_convolution
from tosa_ext.kernels.matmul import magnitude, matmul
from tosa_ext.kernels.store import Store

Sum = Callable[[Array, Array, int, int], Array]
"""Sums of products, from the values, the weights and their two zero points."""


@KERNELS.kernel(tosa.Conv2DOp, tosa.Conv3DOp, staged=True)
def conv(op: ConvolutionOp, image: Form, weights: Array, *rest: Array) -> Stage:
    return _biased(op, convolution, tuple(range(1, weights.ndim)), image, weights, *rest)


@KERNELS.kernel(tosa.TransposeConv2DOp, staged=True)
def transpose_conv2d(op: ConvolutionOp, image: Form, *rest: Array) -> Stage:
    return _biased(op, transposed_convolution, (1, 2, 3), image, *rest)


@KERNELS.kernel(tosa.DepthwiseConv2DOp, staged=True)
def depthwise_conv2d(op: ConvolutionOp, image: Form, weights: Array, *rest: Array) -> Stage:
    return _biased(op, depthwise_convolution, (0, 1), image, weights.reshape(*weights.shape[:2], -1), *rest)


@KERNELS.kernel(tosa.MatMulOp)
def matrix_product(op: tosa.MatMulOp, a: Array, b: Array, a_zp: Array, b_zp: Array) -> Array:
    return _accumulated(matmul, (1,), a, b, a_zp, b_zp).astype(dtype_of(op.result_element()), copy=False)


def _biased(
    op: ConvolutionOp,
    prepare: Callable[[Form, Filter, Store | None], Stage],
    axes: tuple[int, ...],
    form: Form,
    weights: Array,
    bias: Array,
    input_zp: Array,
    weight_zp: Array,
) -> Stage:
    """`axes` are those of the weights that a sum runs over; the window's come first."""
    windows = op.windows([weights.shape[axis] for axis in axes[: len(form.shape) - 2]])
    if form.dtype.kind != "i":
        store = Store.biased(bias.astype(np.float32, copy=False), bias.dtype)
        stage = prepare(Form(form.shape, np.dtype(np.float32)), Filter(weights, windows), store)
        return lambda image: stage(image.astype(np.float32, copy=False))
    if _greatest_sum(axes, form, weights, input_zp, weight_zp) + magnitude(bias) < 2**31:
        return prepare(
            form, Filter(weights, windows, input_zp.item(), weight_zp.item()), Store.biased(bias, bias.dtype)
        )

    def add_up(values: Array, weights: Array, zero: int, weight_zero: int) -> Array:
        return prepare(Form.of(values), Filter(weights, windows, zero, weight_zero), None)(values)

    def checked(image: Array) -> Array:
        totals: Array = _accumulated(add_up, axes, image, weights, input_zp, weight_zp) + bias.astype(np.int64)
        require_fits("the sum plus the bias", totals, _accumulator_bits(image))
        return totals.astype(bias.dtype, copy=False)

    return checked


def _accumulator_bits(values: Array) -> int:
    return 32 if values.itemsize == 1 else 48


def _greatest_sum(axes: tuple[int, ...], values: Array | Form, weights: Array, zero: Array, weight_zero: Array) -> int:
    terms = math.prod(weights.shape[axis] for axis in axes)
    return terms * magnitude(values, zero.item()) * magnitude(weights, weight_zero.item())


def _accumulated(
    add_up: Sum, axes: tuple[int, ...], values: Array, weights: Array, zero: Array, weight_zero: Array
) -> Array:
    if values.dtype.kind != "i":
        return add_up(values.astype(np.float32, copy=False), weights, 0, 0)
    bits = _accumulator_bits(values)
    if _greatest_sum(axes, values, weights, zero, weight_zero) >= 2 ** (bits - 1):
        _check_partial_sums(add_up, axes, values.astype(np.int32) - zero, weights.astype(np.int32) - weight_zero, bits)
    return add_up(values, weights, zero.item(), weight_zero.item())


def _check_partial_sums(add_up: Sum, axes: tuple[int, ...], values: Array, weights: Array, bits: int) -> None:
    """The spec adds the products in order, and no partial sum may overflow.

    A run of terms is safe if all its positive products can be added, and all its negative ones; any other is halved.
    """
    order_shape = [size if axis in axes else 1 for axis, size in enumerate(weights.shape)]
    order = np.arange(math.prod(order_shape)).reshape(order_shape)

    def sum_through(start: int, stop: int, before: Array) -> Array:
        run = weights * ((start <= order) & (order < stop))
        total = add_up(values, run, 0, 0).astype(np.int64)
        after: Array = before + total
        require_fits("the accumulator", after, bits)
        positive = (add_up(np.abs(values), np.abs(run), 0, 0) + total) // 2
        if (before + positive).max() >= 2 ** (bits - 1) or (after - positive).min() < -(2 ** (bits - 1)):
            middle = (start + stop) // 2
            sum_through(middle, stop, sum_through(start, middle, before))
        return after

    sum_through(0, order.size, np.zeros((), np.int64))
