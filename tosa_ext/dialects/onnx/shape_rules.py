"""The shape rules that replace the library's, where that one knows too little, checks too little, or is wrong.

A rule gets the op and a `TensorInfo` for each operand, and gives the sizes of the first result, or None for no rank.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

from xdsl.dialects.builtin import i32, i64

from tosa_ext import limits
from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.base.symbolic import sizes_of, terms_of
from tosa_ext.dialects.onnx import window_rules
from tosa_ext.dialects.onnx.einsum import einsum_labels
from tosa_ext.dialects.onnx.op import OnnxOp
from tosa_ext.dialects.onnx.resize import scaling_of
from tosa_ext.errors import Error, require
from tosa_ext.shapes import broadcast, format_shape
from tosa_ext.shapes.axes import resolve_axis
from tosa_ext.shapes.symbols import Size, as_dims, product, quotient

_Found: TypeAlias = Sequence[Size | None] | None


def _listed(info: TensorInfo, what: str, per_axis: int = 1) -> list[Any] | None:
    require(info.rank in (None, 1), f"{what} must be a list, got shape {format_shape(info.shape)}")
    limits.RANK.check(((info.shape or (0,))[0] or 0) // per_axis)
    if info.element not in (i32, i64):
        raise Error(f"{what} must be integers, got {info.type()}")
    terms = terms_of(info)
    return None if terms is None else list(terms)


def _least(sizes: Sequence[Size | None]) -> int:
    """The least known size other than 0, or 0 if there is none."""
    return min(filter(None, as_dims(sizes)), default=0)


def _reshape(op: OnnxOp, x: TensorInfo, shape: TensorInfo) -> _Found:
    if (target := _listed(shape, "shape")) is None:
        return None
    sizes, stated = sizes_of(x), format_shape(as_dims(target))
    require(target.count(-1) <= 1 and _least(target) >= -1, f"has the bad shape {stated}")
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
    require(_least(target or ()) >= 0, "the shape must have no negative size")
    return target


def _expand(op: OnnxOp, x: TensorInfo, shape: TensorInfo) -> _Found:
    return _broadcast_sizes(sizes_of(x), _filled(op, shape))


def _broadcast_sizes(sizes: _Found, target: _Found) -> _Found:
    if sizes is None or target is None:
        return None
    dims = broadcast(as_dims(sizes), as_dims(target)) or ()
    own, wanted = ((*[1] * (len(dims) - len(each)), *each) for each in (sizes, target))
    return [a if b in (1, a) else b if a == 1 else dim for a, b, dim in zip(own, wanted, dims, strict=True)]


def _resize(op: OnnxOp, *operands: TensorInfo | None) -> _Found:
    if scaling := scaling_of(op, operands):
        return scaling.lengths
    rank = operands[0].rank if operands[0] else None
    return None if rank is None else [None] * rank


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
    require(_least(result) >= 0, "its pads take off more than there is")
    return result


def _slice(op: OnnxOp, x: TensorInfo, *others: TensorInfo | None) -> _Found:
    """Given one unknown bound, the library forgets all sizes."""
    given = {key: op.argument(key, (x, *others)) for key in ("starts", "ends", "axes", "steps")}
    lists = {
        key: each if isinstance(each, tuple) else _listed(each, key, 2)
        for key, each in given.items()
        if each is not None
    }
    sizes, starts, ends = sizes_of(x), lists["starts"], lists["ends"]
    if sizes is None or starts is None or ends is None:
        return sizes and [None] * len(sizes)
    axes, steps = lists.get("axes", range(len(starts))), lists.get("steps", [1] * len(starts))
    if axes is None or steps is None or None in as_dims(axes):
        return [None] * len(sizes)
    require(len(starts) == len(ends) == len(axes) == len(steps), "starts, ends, axes and steps must have one length")
    axes = [resolve_axis(axis, len(sizes)) for axis in axes]
    require(len(set(axes)) == len(axes) and 0 not in steps, "must not slice an axis twice, or by a step of 0")
    sliced = dict(zip(axes, zip(starts, ends, steps, strict=True), strict=True))
    return [_sliced(size, *sliced[axis]) if axis in sliced else size for axis, size in enumerate(sizes)]


def _sliced(size: Size, start: Any, end: Any, step: Any) -> Size | None:
    if (start, step) == (0, 1) and end in (size, 2**31 - 1, 2**63 - 1):
        return size
    if not isinstance(size, int) or None in as_dims((start, end, step)):
        return None
    return len(range(size)[max(start, -size) : end : step])


def _same(op: OnnxOp, x: TensorInfo, *others: TensorInfo | None) -> _Found:
    return sizes_of(x)


def _broadcast(op: OnnxOp, a: TensorInfo, b: TensorInfo) -> _Found:
    return _broadcast_sizes(sizes_of(a), sizes_of(b))


def _tile(op: OnnxOp, x: TensorInfo, repeats: TensorInfo) -> _Found:
    sizes, counts = sizes_of(x), _listed(repeats, "repeats")
    if sizes is None or counts is None:
        return sizes and [None] * len(sizes)
    require(len(counts) == len(sizes), f"repeats must have {len(sizes)} entries, got {len(counts)}")
    require(_least(counts) >= 0, "repeats must not be negative")
    return [None if count is None else product((size, count)) for size, count in zip(sizes, counts, strict=True)]


def _compress(op: OnnxOp, x: TensorInfo, condition: TensorInfo) -> _Found:
    if op.axis is None or x.shape is None:
        return [None] if op.axis is None else None
    require(-len(x.shape) <= op.axis < len(x.shape), f"has no axis {op.axis} in shape {format_shape(x.shape)}")
    return [None if at == op.axis % len(x.shape) else dim for at, dim in enumerate(x.shape)]


def _einsum(op: OnnxOp, *operands: TensorInfo) -> _Found:
    """The library takes a label's size from its first input, though a size of 1 there is broadcast."""
    require(all(each.element == operands[0].element for each in operands), "its inputs must have one element type")
    shapes = [sizes for sizes in map(sizes_of, operands) if sizes is not None]
    if len(shapes) < len(operands):
        return None
    terms, output = einsum_labels(op.equation, list(map(len, shapes)))
    of_label: dict[str, Any] = {}
    for label, size in zip("".join(terms), chain(*shapes), strict=True):
        of_label[label] = _broadcast_sizes(of_label.get(label, [1]), [size])
    return [of_label[label][0] for label in output]


_FAMILIES: Mapping[str, Callable[..., _Found]] = {
    "Reshape": _reshape,
    "ConstantOfShape": _filled,
    "Expand": _expand,
    "Resize Upsample": _resize,
    "AveragePool LpPool MaxPool": window_rules.pool,
    "Conv ConvInteger QLinearConv": window_rules.convolution,
    "ConvTranspose": window_rules.transposed_convolution,
    "Dropout GroupNormalization MeanVarianceNormalization": _same,
    "GreaterOrEqual LessOrEqual": _broadcast,
    "Tile": _tile,
    "Pad": _pad,
    "Slice": _slice,
    "Compress": _compress,
    "Einsum": _einsum,
}
SHAPE_RULES = {name: rule for names, rule in _FAMILIES.items() for name in names.split()}
