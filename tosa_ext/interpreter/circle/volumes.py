"""Convolutions of volumes."""

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.interpreter.circle.base import KERNELS, activated
from tosa_ext.kernels import Array, ArrayType
from tosa_ext.kernels.convolution import Filter, convolution, transposed_convolution
from tosa_ext.numerics.circle import transposed_windows, windows_of


@KERNELS.kernel(circle.Conv3DOp)
def conv_3d(op: circle.Conv3DOp, x: Array, weights: Array, bias: Array | None = None) -> Array:
    filter = Filter(np.moveaxis(weights, 4, 0), windows_of(op, x.shape, weights.shape[:3]))
    sums = convolution(ArrayType.of(x), filter)(x)
    return activated(sums if bias is None else sums + bias.ravel(), op)


@KERNELS.kernel(circle.Conv3DTransposeOp)
def conv_3d_transpose(
    op: circle.Conv3DTransposeOp, shape: Array, weights: Array, x: Array, bias: Array | None = None
) -> Array:
    windows = transposed_windows(op, x.shape, weights.shape[:3], tuple(shape.tolist()))
    sums = transposed_convolution(ArrayType.of(x), Filter(np.moveaxis(weights, 3, 0), windows))(x)
    return activated(sums if bias is None else sums + bias.ravel(), op)
