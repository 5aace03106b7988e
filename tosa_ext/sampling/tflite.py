"""Where TFLite's resizes sample. They work in float32, and so now and then depart from the exact line."""

import numpy as np

from tosa_ext.kernels import Array

_HALF = np.float32(0.5)


def spans(size: int, length: int, align_corners: bool) -> tuple[int, int]:
    """The distances in the input and in the output that a resize from `size` to `length` maps to each other."""
    return (size - 1, length - 1) if align_corners and length > 1 else (size, length)


def _scaled(size: int, length: int, align_corners: bool, half_pixel_centers: bool) -> Array:
    source, target = map(np.float32, spans(size, length, align_corners))
    positions = np.arange(length).astype(np.float32)
    scaled: Array = (positions + _HALF if half_pixel_centers else positions) * (source / target)
    return scaled


def nearest_indices(size: int, length: int, align_corners: bool, half_pixel_centers: bool) -> Array:
    """For each of `length` output positions, the pixel out of `size` that a nearest resize picks."""
    scaled = _scaled(size, length, align_corners, half_pixel_centers).astype(np.float64)
    return np.minimum((scaled + 0.5 if align_corners else scaled).astype(np.intp), size - 1)


def bilinear_points(size: int, length: int, align_corners: bool, half_pixel_centers: bool) -> Array:
    """For each output position, the float32 coordinate in the input at which a bilinear resize samples."""
    scaled = _scaled(size, length, align_corners, half_pixel_centers)
    return scaled - _HALF if half_pixel_centers else scaled


FIXED_POINT_UNIT = 1 << 10


def fixed_point_line(size: int, length: int, align_corners: bool, half_pixel_centers: bool) -> tuple[int, int]:
    """The step and the start of a signed integer bilinear resize's samples, in `FIXED_POINT_UNIT`s to a pixel."""
    source, target = spans(size, length, align_corners)
    step = (FIXED_POINT_UNIT * source + target // 2) // target
    return step, step // 2 - FIXED_POINT_UNIT // 2 if half_pixel_centers else 0
