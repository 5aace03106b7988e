"""The shape rules of convolutions and pools, on the terms of `shape_rules`."""

from collections.abc import Sequence
from typing import Any

from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.base.symbolic import sizes_of
from tosa_ext.dialects.onnx.op import OnnxOp
from tosa_ext.dialects.onnx.windows import padded, stated_windows, transposed_window, windows_of, with_overhang
from tosa_ext.errors import Error, require
from tosa_ext.shapes import format_shape, meet_dims, static
from tosa_ext.shapes.symbols import Size, SymbolicSize, as_sizes
from tosa_ext.shapes.windows import Window


def _slid(op: OnnxOp, kernel: Sequence[int], space: Sequence[Size]) -> list[Size | None]:
    """The number of windows along each axis of space."""
    known = [size for size in space if isinstance(size, int)]
    if len(known) == len(space):  # The kernel asks for the same windows, and finds them remembered.
        return list(map(_window_count, windows_of(op, known, kernel), known))
    return [_slid_along(op, *pair) for pair in zip(stated_windows(op, kernel), space, strict=True)]


def _slid_along(op: OnnxOp, window: Window, size: Size) -> Size | None:
    if isinstance(size, SymbolicSize):
        keeps = op.auto_pad.startswith("SAME") or window.travel(1) == 0
        return size if keeps and window.stride == 1 else None
    return _window_count(with_overhang(op, padded(op, window, size), size), size)


def _window_count(window: Window, size: int) -> int:
    if size and window.travel(size) < 0:
        raise Error(f"has a window of {window.extent}, which does not fit a size of {size}")
    return window.output_length(size)


def pool(op: OnnxOp, x: TensorInfo) -> Sequence[Size | None] | None:
    windows = stated_windows(op, op.kernel_shape)
    require(windows, "kernel_shape must not be empty")
    dims = x.dims(len(windows) + 2)
    sizes = sizes_of(x) or as_sizes(dims)
    return [*sizes[:2], *_slid(op, op.kernel_shape, sizes[2:])]


def _kernel(op: OnnxOp, x: TensorInfo, weights: TensorInfo) -> tuple[int, ...] | None:
    require(op.group > 0, f"group must be positive, got {op.group}")
    rank = meet_dims("the ranks of the input and the weights", x.rank, weights.rank)
    require(rank is None or rank > 2, f"the input must have a rank of 3 or more, got {rank}")
    kernel = static(weights.shape and weights.shape[2:])
    if op.kernel_shape:
        require(rank in (None, len(op.kernel_shape) + 2), f"kernel_shape does not fit an input of rank {rank}")
        require(
            kernel in (None, op.kernel_shape),
            f"kernel_shape does not fit weights of shape {format_shape(weights.shape)}",
        )
    return kernel or op.kernel_shape or None


def _check_bias(bias: TensorInfo | None, channels: int | None) -> None:
    if bias is not None:
        meet_dims("the bias's length and the number of output channels", *bias.dims(1, "the bias"), channels)


def convolution(op: OnnxOp, *operands: Any) -> Sequence[Size | None] | None:
    x = operands[0]
    weights = op.argument("W", operands) or op.argument("w", operands)
    if (kernel := _kernel(op, x, weights)) is None:
        return None if x.rank is None else [None] * x.rank
    (batch, channels, *space), (outputs, inputs, *_) = (each.dims(len(kernel) + 2) for each in (x, weights))
    meet_dims("the channels of the input and of the weights", channels, inputs and inputs * op.group)
    require((outputs or 0) % op.group == 0, f"cannot divide {outputs} output channels into {op.group} groups")
    _check_bias(op.argument("B", operands), outputs)
    sizes = sizes_of(x) or as_sizes((batch, channels, *space))
    return [sizes[0], outputs, *_slid(op, kernel, sizes[2:])]


def transposed_convolution(
    op: OnnxOp, x: TensorInfo, weights: TensorInfo, bias: TensorInfo | None = None
) -> Sequence[Size | None] | None:
    if (kernel := _kernel(op, x, weights)) is None:
        return None if x.rank is None else [None] * x.rank
    (_, channels, *space), (inputs, outputs, *_) = (each.dims(len(kernel) + 2) for each in (x, weights))
    channels = meet_dims("the channels of the input and of the weights", channels, inputs)
    require((channels or 0) % op.group == 0, f"cannot divide {channels} input channels into {op.group} groups")
    _check_bias(bias, outputs := outputs and outputs * op.group)
    for key in ("output_padding", "output_shape"):
        values = getattr(op, key)
        require(not values or (len(values) == len(kernel) and min(values) >= 0), f"{key} must have {len(kernel)} sizes")
    lengths = [
        (op.output_shape[axis] if op.output_shape else None)
        if size is None
        else transposed_window(op, window, axis, size).transposed_length(size)
        for axis, (window, size) in enumerate(zip(stated_windows(op, kernel), space, strict=True))
    ]
    if any(length is not None and length < 1 for length in lengths):
        raise Error(f"its pads leave no output, but sizes of {lengths}")
    return [(sizes_of(x) or (None,))[0], outputs, *lengths]
