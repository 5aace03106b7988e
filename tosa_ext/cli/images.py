"""Reading a PNG or JPEG file as a model's input.

A model does not say how it wants its pixels, so each step is logged.
"""

import logging
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from tosa_ext import limits
from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.dialects.base.elements import range_if_integer
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.errors import Error, quoted, require
from tosa_ext.kernels import Array
from tosa_ext.shapes import Dim, extent

if TYPE_CHECKING:
    from PIL.Image import Image

_LAYOUTS = {4: ("NHWC", "NCHW"), 3: ("HWC", "CHW"), 2: ("HW",)}
_MODES: dict[Dim, str] = {3: "RGB", 1: "L", 4: "RGBA", None: "RGB"}
"""Pillow's mode for each number of channels. The likeliest number is tried first."""


def read_image(stream: BinaryIO, name: str, info: TensorInfo, bounds: Sequence[float] | None) -> Array:
    """`bounds` are the values of black and of white: real ones, if the type is quantized."""
    layout, sizes = _layout(info)
    limits.TENSOR_BYTES.check(extent(info.shape) * dtype_of(info.element).itemsize)
    values, scaling = _values_of_pixels(info, bounds)
    image, steps = _decoded(stream, _MODES[sizes.get("C", 1)], sizes["W"], sizes["H"])
    # Where the input's sizes are dynamic, the image has chosen them.
    limits.TENSOR_BYTES.check(image.width * image.height * len(image.getbands()) * values.itemsize)
    pixels = np.atleast_3d(np.asarray(image))
    pixels = pixels.transpose(2, 0, 1) if layout.endswith("CHW") else pixels[..., 0] if layout == "HW" else pixels
    logging.getLogger("tosa_ext").warning(f"{quoted(name)}: {', '.join([*steps, f'laid out as {layout}'])}; {scaling}")
    array: Array = values[np.ascontiguousarray(pixels[None] if "N" in layout else pixels)]
    return array


def _layout(info: TensorInfo) -> tuple[str, dict[str, Dim]]:
    shape = (None,) * 4 if info.shape is None else info.shape
    layouts = [(layout, dict(zip(layout, shape, strict=True))) for layout in _LAYOUTS.get(len(shape), ())]
    for channels in _MODES:
        for layout, sizes in layouts:
            if sizes.get("C", 1) == channels and sizes.get("N") in (None, 1) and 0 not in shape:
                return layout, sizes
    raise Error(
        f"an image does not fit the input's type {info.type()}: "
        "it needs one image of 1, 3 or 4 channels, as NHWC, NCHW, HWC, CHW or HW"
    )


def _values_of_pixels(info: TensorInfo, bounds: Sequence[float] | None) -> tuple[Array, str]:
    """The value for each of the 256 levels, and that in words."""
    dtype, stored, quantization = dtype_of(info.element), range_if_integer(info.element), quantization_of(info.element)
    if stored is None:
        low, high = bounds or (0, 1)
        with np.errstate(over="ignore"):
            values = (low + np.arange(256) / 255 * (high - low)).astype(dtype)
        return values, f"pixels 0..255 become {low:g}..{high:g}{_advice(bounds)}"
    require(quantization is None or quantization.axis is None, "an image does not fit an input with per-axis scales")
    scale, zero = (quantization.scales[0], quantization.zero_points[0]) if quantization else (1, 0)
    if bounds is None:
        is_plain = dtype.itemsize == 1 or quantization is None
        require(is_plain and stored[1] >= 127, f"say what pixels become in {info.element} with --image-range LOW HIGH")
        exact = np.arange(256.0) - 128 * (dtype == np.int8)
    else:
        exact = np.rint((bounds[0] + np.arange(256) / 255 * (bounds[1] - bounds[0])) / scale) + zero
    values = exact.clip(*stored).astype(dtype)
    text = f"pixels 0..255 become {values[0]}..{values[-1]}"
    if quantization:
        text += f", which stand for {scale * (int(values[0]) - zero):.4g}..{scale * (int(values[-1]) - zero):.4g}"
    if clipped := np.count_nonzero(values != exact):
        text += f"; {clipped} of the 256 levels are clipped"
    return values, text + _advice(bounds)


def _advice(bounds: Sequence[float] | None) -> str:
    return "" if bounds else " (--image-range changes that)"


def _decoded(stream: BinaryIO, mode: str, width: Dim, height: Dim) -> tuple["Image", list[str]]:
    """The image in that mode and size, and the steps to it in words."""
    try:
        from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
    except ImportError:
        raise Error("reading an image needs Pillow: pip install 'tosa-ext[images]'") from None
    try:
        # Pillow warns of a huge image, and refuses only one of twice that size.
        with warnings.catch_warnings(action="ignore"):
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            image: Image.Image = Image.open(stream, formats=["PNG", "JPEG"])
            steps = [f"{image.width}x{image.height} {_mode_name(image.mode)}"]
            if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
                image = ImageOps.exif_transpose(image)
                steps.append("turned upright by its EXIF tag")
            if image.mode.startswith("I"):
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
                steps.append("cut to its upper 8 bits")
            if image.mode != mode:
                steps.append(f"converted to {_mode_name(mode)}")
            image = image.convert(mode)
            if (size := (width or image.width, height or image.height)) != image.size:
                image = image.resize(size, Image.Resampling.BILINEAR)
                steps.append(f"stretched to {size[0]}x{size[1]} by Pillow's bilinear filter")
    except MemoryError:
        raise Error("the image needs more memory than there is") from None
    except Exception as error:  # Pillow has no one class for a damaged file.
        reason = "it is damaged" if isinstance(error, UnidentifiedImageError) else error
        raise Error(f"cannot read the image: {reason}") from None
    return image, steps


def _mode_name(mode: str) -> str:
    return {"L": "grey", "1": "black and white", "P": "palette", "I;16": "16-bit grey"}.get(mode, mode)
