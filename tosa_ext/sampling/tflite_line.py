"""The line and the rounding mode that TFLite's nearest resize follows, where float32 does not get in its way."""

from tosa_ext.sampling.axis import Axis
from tosa_ext.sampling.modes import NearestMode
from tosa_ext.sampling.tflite import spans


def exact_line(size: int, length: int, align_corners: bool, half_pixel_centers: bool) -> Axis:
    """Output `o` samples at `(o + half) * scale`. TFLite does not take the half off again, since it floors."""
    inputs, outputs = spans(size, length, align_corners)
    if size == 1:
        return Axis.between(1, length, length, 1, 0)
    return Axis.between(size, length, 2 * outputs, 2 * inputs, inputs if half_pixel_centers else 0).reduced()


def rounding(align_corners: bool) -> NearestMode:
    return NearestMode.ROUND_PREFER_CEIL if align_corners else NearestMode.FLOOR
