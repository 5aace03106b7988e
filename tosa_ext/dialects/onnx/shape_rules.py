"""The shape rules that replace the library's, where that one knows too little, checks too little, or is wrong.

A rule gets the op and a `TensorInfo` for each operand, and gives the sizes of the first result, or None for no rank.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from xdsl.dialects.builtin import i32, i64

from tosa_ext import limits
from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.base.symbolic import sizes_of, terms_of
from tosa_ext.dialects.onnx.op import OnnxOp
from tosa_ext.dialects.onnx.resize import scaling_of
from tosa_ext.dialects.onnx.windows import padded, stated_windows, transposed_window, with_overhang
from tosa_ext.errors import Error, require
from tosa_ext.shapes import broadcast, format_shape, meet_dims, static
from tosa_ext.shapes.axes import resolve_axis
from tosa_ext.shapes.symbols import Size, Symbolic, as_dims, as_sizes, product, quotient
from tosa_ext.shapes.windows import Window

_Found: TypeAlias = Sequence[Size | None] | None


def _listed(info: TensorInfo, what: str, per_axis: int = 1) -> list[Any] | None:
    require(info.rank in (None, 1), f"{what} must be a list, got shape {format_shape(info.shape)}")
    limits.RANK.check(((info.shape or (0,))[0] or 0) // per_axis)
    require(info.element in (i32, i64), f"{what} must be integers, got {info.type()}")
    terms = terms_of(info)
    return None if terms is None else list(terms)


def _reshape(op: OnnxOp, x: TensorInfo, shape: TensorInfo) -> _Found:
    if (target := _listed(shape, "shape")) is None:
        return None
    sizes, stated = sizes_of(x), format_shape(as_dims(target))
    require(
        target.count(-1) <= 1 and min(filter(None, as_dims(target)), default=0) >= -1, f"has the bad shape {stated}"
    )
    for at, entry in enumerate(target):
        if entry == 0 and not op.allowzero:
            require(sizes is None or at < len(sizes), f"copies axis {at}, which shape {format_shape(x.shape)} lacks")
            target[at] = None if sizes is None else sizes[at]
    if sizes is None or None in target:
        return [None if entry == -1 else entry for entry in target]
    count, rest = product(sizes), product(entry for entry in target if entry != -1)
    missing = quotient(count, rest)
    if isinstance(count, int) and isinstance(rest, int):
        fits = missing is not None if -1 in target else count == rest
        require(fits, f"cannot give shape {stated} to the {count} elements of shape {format_shape(x.shape)}")
    return [missing if entry == -1 else entry for entry in target]


def _filled(op: OnnxOp, shape: TensorInfo) -> _Found:
    target = _listed(shape, "the shape")
    require(min(filter(None, as_dims(target or ())), default=0) >= 0, "the shape must have no negative size")
    return target


def _expand(op: OnnxOp, x: TensorInfo, shape: TensorInfo) -> _Found:
    sizes, target = sizes_of(x), _filled(op, shape)
    if sizes is None or target is None:
        return None
    dims = broadcast(x.shape, as_dims(target)) or ()
    own, wanted = ((*[1] * (len(dims) - len(each)), *each) for each in (sizes, target))
    return [a if b in (1, a) else b if a == 1 else dim for a, b, dim in zip(own, wanted, dims, strict=True)]


def _resize(op: OnnxOp, *operands: TensorInfo | None) -> _Found:
    if scaling := scaling_of(op, operands):
        return scaling.lengths
    rank = operands[0].rank if operands[0] else None
    return None if rank is None else [None] * rank


def _slid(op: OnnxOp, window: Window, size: Size) -> Size | None:
    if isinstance(size, Symbolic):
        keeps = op.auto_pad.startswith("SAME") or window.travel(1) == 0
        return size if keeps and window.stride == 1 else None
    window = with_overhang(op, padded(op, window, size), size)
    require(
        window.travel(size) >= 0 or not size, f"has a window of {window.extent}, which does not fit a size of {size}"
    )
    return window.output_length(size)


def _pool(op: OnnxOp, x: TensorInfo) -> _Found:
    windows = stated_windows(op, op.kernel_shape)
    require(windows, "kernel_shape must not be empty")
    sizes = sizes_of(x) or as_sizes(x.dims(len(windows) + 2))
    x.dims(len(windows) + 2)
    return [*sizes[:2], *(_slid(op, window, size) for window, size in zip(windows, sizes[2:], strict=True))]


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


def _convolution(op: OnnxOp, *operands: Any) -> _Found:
    x = operands[0]
    weights = op.argument("W", operands) or op.argument("w", operands)
    if (kernel := _kernel(op, x, weights)) is None:
        return None if x.rank is None else [None] * x.rank
    (batch, channels, *space), (outputs, inputs, *_) = (each.dims(len(kernel) + 2) for each in (x, weights))
    meet_dims("the channels of the input and of the weights", channels, inputs and inputs * op.group)
    require((outputs or 0) % op.group == 0, f"cannot divide {outputs} output channels into {op.group} groups")
    _check_bias(op.argument("B", operands), outputs)
    sizes = sizes_of(x) or as_sizes((batch, channels, *space))
    return [sizes[0], outputs, *(_slid(op, *pair) for pair in zip(stated_windows(op, kernel), sizes[2:], strict=True))]


def _transposed_convolution(op: OnnxOp, x: TensorInfo, weights: TensorInfo, bias: TensorInfo | None = None) -> _Found:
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


def _pad(op: OnnxOp, x: TensorInfo, *others: TensorInfo | None) -> _Found:
    if (sizes := sizes_of(x)) is None:
        return None
    pads, axes = (op.argument(key, (x, *others)) for key in ("pads", "axes"))
    pads = pads if isinstance(pads, tuple) else _listed(pads, "pads", 2)
    axes = range(len(sizes)) if axes is None else _listed(axes, "axes")
    if pads is None or axes is None or None in as_dims(axes):
        return [None] * len(sizes)
    require(len(pads) == 2 * len(axes), f"pads must have {2 * len(axes)} entries, got {len(pads)}")
    result: list[Size | None] = list(sizes)
    for axis, before, after in zip(axes, pads, pads[len(axes) :], strict=False):
        parts: tuple[Any, ...] = (sizes[resolve_axis(axis, len(sizes))], before, after)
        if (before, after) != (0, 0):
            result[axis] = sum(parts) if None not in as_dims(parts) else None
    require(min(filter(None, as_dims(result)), default=0) >= 0, "its pads take off more than there is")
    return result


def _same(op: OnnxOp, x: TensorInfo, *others: TensorInfo | None) -> _Found:
    return sizes_of(x)


def _broadcast(op: OnnxOp, a: TensorInfo, b: TensorInfo) -> _Found:
    return broadcast(a.shape, b.shape)


def _compress(op: OnnxOp, x: TensorInfo, condition: TensorInfo) -> _Found:
    if op.axis is None or x.shape is None:
        return [None] if op.axis is None else None
    require(-len(x.shape) <= op.axis < len(x.shape), f"has no axis {op.axis} in shape {format_shape(x.shape)}")
    return [None if at == op.axis % len(x.shape) else dim for at, dim in enumerate(x.shape)]


_FAMILIES: Mapping[str, Callable[..., _Found]] = {
    "Reshape": _reshape,
    "ConstantOfShape": _filled,
    "Expand": _expand,
    "Resize Upsample": _resize,
    "AveragePool LpPool MaxPool": _pool,
    "Conv ConvInteger QLinearConv": _convolution,
    "ConvTranspose": _transposed_convolution,
    "Dropout GroupNormalization MeanVarianceNormalization": _same,
    "GreaterOrEqual LessOrEqual": _broadcast,
    "Pad": _pad,
    "Compress": _compress,
}
SHAPE_RULES = {name: rule for names, rule in _FAMILIES.items() for name in names.split()}
