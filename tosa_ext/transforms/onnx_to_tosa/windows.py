"""Sliding windows, which in TOSA must cover the padded image exactly, and have two or three axes."""

from collections.abc import Sequence

from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx
from tosa_ext.dialects.onnx.windows import padded, stated_windows, with_overhang
from tosa_ext.errors import require
from tosa_ext.shapes import Dims
from tosa_ext.shapes.axes import inserted, replaced
from tosa_ext.shapes.windows import Window
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering
from tosa_ext.transforms.conversion.values import known_size
from tosa_ext.transforms.to_tosa.transposes import channels_first, channels_last

_ANY_LENGTH = 2**31


def windows_over(op: onnx.OnnxOp, dims: Dims, kernel: Sequence[int], overhang: bool = True) -> list[Window]:
    """The op's window on each spatial axis of a channels-first input.

    A size may be dynamic only if the stride is 1, since the padding is then the same for every size.
    """
    windows = []
    for axis, window in enumerate(stated_windows(op, kernel), 2):
        length = dims[axis] or _ANY_LENGTH if window.stride == 1 else known_size(dims, axis)
        own = padded(op, window, length)
        windows.append(with_overhang(op, own, length) if overhang else own)
    return windows


def as_image(build: Lowering, value: SSAValue) -> SSAValue:
    """The value with its channels last, and with a height of 1 if it has just one spatial axis."""
    value = channels_last(build, value)
    return build.reshape(value, inserted(dims_of(value), 1, 1)) if len(dims_of(value)) == 3 else value


def from_image(build: Lowering, image: SSAValue, rank: int) -> SSAValue:
    return channels_first(build, build.reshape(image, replaced(dims_of(image), 1)) if rank == 3 else image)


def image_windows(windows: Sequence[Window]) -> list[Window]:
    """The windows for the layout that `as_image` gives."""
    return [Window(1), *windows] if len(windows) == 1 else list(windows)


def fitted(build: Lowering, image: SSAValue, windows: Sequence[Window]) -> tuple[SSAValue, list[int]]:
    """The image without the rows and columns that no window reaches, and TOSA's `pad` for it."""
    sizes, pad = list(dims_of(image)), []
    for axis, window in enumerate(windows, 1):
        after = window.after
        if window.stride > 1:
            length = known_size(dims_of(image), axis)
            after -= window.travel(length) % window.stride
            require(length + after > 0, "every window lies in the padding, so it reads none of its input")
            sizes[axis] = length + min(after, 0)
        pad += [window.before, max(after, 0)]
    return build.slice(image, [0] * len(sizes), sizes), pad
