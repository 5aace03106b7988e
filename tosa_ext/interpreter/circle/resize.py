"""Resizing images."""


from tosa_ext.dialects import circle
from tosa_ext.dialects.circle.numerics import bilinear_neighbours
from tosa_ext.interpreter.circle.base import KERNELS
from tosa_ext.kernels import Array
from tosa_ext.kernels.bilinear import interpolate
from tosa_ext.kernels.resize import pick_pixels
from tosa_ext.sampling.tflite import nearest_indices


@KERNELS.kernel(circle.ResizeNearestNeighborOp)
def resize_nearest_neighbor(op: circle.ResizeNearestNeighborOp, x: Array, size: Array) -> Array:
    axes = zip(x.shape[1:3], size.tolist(), strict=True)
    return pick_pixels(x, *(nearest_indices(*axis, op.align_corners, op.half_pixel_centers) for axis in axes))


@KERNELS.kernel(circle.ResizeBilinearOp)
def resize_bilinear(op: circle.ResizeBilinearOp, x: Array, size: Array) -> Array:
    return interpolate(x, *(bilinear_neighbours(op, *axis) for axis in zip(x.shape[1:3], size.tolist(), strict=True)))
