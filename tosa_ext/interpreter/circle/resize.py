"""Resizing images."""

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.interpreter.circle.base import KERNELS
from tosa_ext.kernels import Array
from tosa_ext.kernels.bilinear import Neighbours, interpolate
from tosa_ext.kernels.resize import pick_pixels
from tosa_ext.sampling.tflite import FIXED_POINT_UNIT, bilinear_points, fixed_point_line, nearest_indices


@KERNELS.kernel(circle.ResizeNearestNeighborOp)
def resize_nearest_neighbor(op: circle.ResizeNearestNeighborOp, x: Array, size: Array) -> Array:
    axes = zip(x.shape[1:3], size.tolist(), strict=True)
    return pick_pixels(x, *(nearest_indices(*axis, op.align_corners, op.half_pixel_centers) for axis in axes))


@KERNELS.kernel(circle.ResizeBilinearOp)
def resize_bilinear(op: circle.ResizeBilinearOp, x: Array, size: Array) -> Array:
    def neighbours(size: int, length: int) -> Neighbours:
        if x.dtype.kind != "i":
            return Neighbours.around(bilinear_points(size, length, op.align_corners, op.half_pixel_centers), size)
        step, start = fixed_point_line(size, length, op.align_corners, op.half_pixel_centers)
        found = Neighbours.around(np.arange(length) * step + start, size, FIXED_POINT_UNIT)
        return found._replace(weight=found.weight.astype(np.int32)) if x.itemsize == 1 else found

    return interpolate(x, *map(neighbours, x.shape[1:3], size.tolist()))
