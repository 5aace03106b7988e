"""The windows of a convolution or a pool, with `auto_pad`, `ceil_mode` and `output_shape` turned into padding."""

from collections.abc import Sequence

from tosa_ext.dialects.onnx.memo import remembered
from tosa_ext.dialects.onnx.op import OnnxOp
from tosa_ext.errors import Error, quoted, require
from tosa_ext.shapes.windows import Window


def stated_windows(op: OnnxOp, kernel: Sequence[int]) -> Sequence[Window]:
    """One for each axis of space, as the attributes have them. It raises `Error` if those do not fit together."""
    return remembered(op, ("windows", *kernel), lambda: _stated_windows(op, kernel))


def _stated_windows(op: OnnxOp, kernel: Sequence[int]) -> Sequence[Window]:
    rank = len(kernel)
    strides, dilations = op.strides or (1,) * rank, getattr(op, "dilations", None) or (1,) * rank
    pads = op.pads or (0,) * 2 * rank
    for key, values, count in ("strides", strides, rank), ("dilations", dilations, rank), ("pads", pads, 2 * rank):
        require(len(values) == count, f"{key} must have {count} entries, got {len(values)}")
    require(min(*kernel, *strides, *dilations, 1) > 0, "the kernel's sizes, strides and dilations must be positive")
    require(min(pads, default=0) >= 0, f"pads must not be negative, got {list(pads)}")
    require(max(*kernel, *strides, *dilations, *pads, 0) < 2**31, "has a window that is too large")
    if op.auto_pad not in ("NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"):
        raise Error(f"auto_pad must be NOTSET, VALID, SAME_UPPER or SAME_LOWER, got {quoted(op.auto_pad[:100])}")
    if op.auto_pad not in ("NOTSET", ""):
        pads = (0,) * 2 * rank
    return tuple(map(Window, kernel, strides, dilations, pads[:rank], pads[rank:]))


def padded(op: OnnxOp, window: Window, length: int) -> Window:
    """With the padding that `auto_pad` gives an axis of this length."""
    if not op.auto_pad.startswith("SAME"):
        return window
    same = window.padded_same(length)
    return same if op.auto_pad == "SAME_UPPER" else same._replace(before=same.after, after=same.before)


def with_overhang(op: OnnxOp, window: Window, length: int) -> Window:
    """A `padded` window with the further padding that a pool's `ceil_mode` adds, which no average counts.

    A window that would start after the input is left out.
    """
    if not getattr(op, "ceil_mode", 0):
        return window
    last = -(-window.travel(length) // window.stride)
    if last * window.stride >= length + window.before:
        last -= 1
    return window._replace(after=max(last * window.stride + window.extent - length - window.before, 0))


def windows_of(op: OnnxOp, space: Sequence[int], kernel: Sequence[int]) -> Sequence[Window]:
    """The windows of a convolution or a pool over axes of these lengths."""

    def windows() -> Sequence[Window]:
        pairs = zip(stated_windows(op, kernel), space, strict=True)
        return tuple(with_overhang(op, padded(op, window, length), length) for window, length in pairs)

    return remembered(op, ("padded windows", *space, *kernel), windows)


def averaged_spans(op: OnnxOp, space: Sequence[int]) -> list[tuple[int, int]]:
    """For each axis of an AveragePool, from where to where the elements under a window count towards its divisor."""
    if not op.count_include_pad:
        return [(0, length) for length in space]
    own = [
        padded(op, window, length) for window, length in zip(stated_windows(op, op.kernel_shape), space, strict=True)
    ]
    overhangs = any(
        whole.after > window.after for window, whole in zip(own, windows_of(op, space, op.kernel_shape), strict=True)
    )
    require(
        not overhangs or all(window.dilation == 1 for window in own),
        "with dilations, count_include_pad and a ceil_mode that passes the padding has no agreed result: "
        "ONNX's tests count what lies beyond it, and ONNX Runtime does not",
    )
    return [(-window.before, length + window.after) for window, length in zip(own, space, strict=True)]


def transposed_window(op: OnnxOp, window: Window, axis: int, length: int) -> Window:
    """A ConvTranspose's window on one axis of space. Its padding crops the output or, if negative, extends it."""
    extra = op.output_padding[axis] if op.output_padding else 0
    if op.output_shape or op.auto_pad.startswith("SAME"):
        wanted = op.output_shape[axis] if op.output_shape else length * window.stride
        total = (length - 1) * window.stride + window.extent + extra - wanted
        before = max(total, 0) // 2 if op.auto_pad == "SAME_UPPER" else max(total, 0) - max(total, 0) // 2
        window = window._replace(before=before, after=total - before)
    return window._replace(after=window.after - extra)


def transposed_windows(op: OnnxOp, space: Sequence[int], kernel: Sequence[int]) -> list[Window]:
    pairs = enumerate(zip(stated_windows(op, kernel), space, strict=True))
    return [transposed_window(op, window, axis, length) for axis, (window, length) in pairs]
