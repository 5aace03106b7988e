"""Resizing images."""

from tosa_ext.dialects import circle
from tosa_ext.interpreter.circle.base import KERNELS
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.bilinear import interpolate
from tosa_ext.kernels.resize import picking
from tosa_ext.numerics.circle import bilinear_neighbours
from tosa_ext.sampling.tflite import nearest_indices


@KERNELS.kernel(circle.ResizeNearestNeighborOp, staged=True)
def resize_nearest_neighbor(op: circle.ResizeNearestNeighborOp, image: ArrayType, size: Array) -> PreparedKernel:
    axes = zip(image.shape[1:3], size.tolist(), strict=True)
    return picking(image, *(nearest_indices(*axis, op.align_corners, op.half_pixel_centers) for axis in axes))


@KERNELS.kernel(circle.ResizeBilinearOp, staged=True)
def resize_bilinear(op: circle.ResizeBilinearOp, image: ArrayType, size: Array) -> PreparedKernel:
    rows, columns = (bilinear_neighbours(op, *axis) for axis in zip(image.shape[1:3], size.tolist(), strict=True))
    return lambda x: interpolate(x, rows, columns)
