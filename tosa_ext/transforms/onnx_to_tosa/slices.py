"""Cutting, joining and padding along axes."""

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.base.symbolic import sizes_of, terms_of
from tosa_ext.errors import quoted, require
from tosa_ext.shapes.axes import resolve_axis
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowered, Lowering, Operand
from tosa_ext.transforms.conversion.values import known_size
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns, listed
from tosa_ext.transforms.to_tosa.layout import picked, sliced
from tosa_ext.transforms.to_tosa.shorthand import select

PATTERNS = OnnxPatterns()

_TO_THE_END = 2**31 - 1


@PATTERNS.lowers("Concat")
def _concat(op: onnx.OnnxOp, build: Lowering, *inputs: Operand) -> SSAValue:
    axis = op.axis % len(build.result.dims)
    return build.concat([x.value for x in [x for x in inputs if 0 not in x.dims] or inputs], axis)


@PATTERNS.lowers("Split")
def _split(op: onnx.OnnxOp, build: Lowering, x: Operand, split: Operand | None = None) -> list[Lowered]:
    axis, start = resolve_axis(op.axis, len(x.dims)), 0
    if split is not None:
        split.known("split")
    parts: list[Lowered] = []
    for part in build.results:
        if size := part.size(axis):
            parts.append(build.slice_axis(x.value, axis, start, size))
        else:
            parts.append(np.empty([dim or 0 for dim in part.dims], dtype_of(x.info.element)))
        start += size
    return parts


@PATTERNS.lowers("Slice")
def _slice(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> SSAValue:
    x, starts = operands[0], listed(op, "starts", operands) or []
    axes = listed(op, "axes", operands) or range(len(starts))
    axes = [resolve_axis(axis, len(x.dims)) for axis in axes]
    steps = listed(op, "steps", operands) or [1] * len(starts)
    ends = _ends(op, x, axes, operands)
    require(len(set(axes)) == len(axes) == len(starts) == len(ends) == len(steps), "its lists do not fit together")
    require(0 not in steps, "a step must not be 0")
    value = x.value
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        if x.dims[axis] is None and start >= 0 and end >= _TO_THE_END and step == 1:
            value = build.slice_axis(value, axis, start, None)
            continue
        size = x.size(axis)
        # Unlike Python, ONNX moves a start that lies before the axis onto it, even to go backward.
        picks = range(size)[max(start, -size) : end : step]
        require(picks, "TOSA has no empty tensors")
        value = sliced(build, value, axis, picks)
    return value


def _ends(op: onnx.OnnxOp, x: Operand, axes: list[int], operands: tuple[Operand, ...]) -> list[int]:
    """The slice's ends. An end that equals its axis's own dynamic size means "to the end" too."""
    given, sizes = op.argument("ends", operands), sizes_of(x.info) or ()
    if isinstance(given, Operand) and given.constant is None and (terms := terms_of(given.info)) is not None:
        ends = [_TO_THE_END if term == sizes[axis] else term for term, axis in zip(terms.flat, axes, strict=False)]
        if all(isinstance(end, int) for end in ends):
            return ends
    return listed(op, "ends", operands) or []


@PATTERNS.lowers("Pad")
def _pad(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> SSAValue:
    x, pads = operands[0], listed(op, "pads", operands) or []
    modes = ("constant", "reflect", "edge", "wrap")
    require(op.mode in modes, f"mode must be one of {', '.join(modes)}, got {quoted(op.mode[:100])}")
    axes = listed(op, "axes", operands) or range(len(x.dims))
    require(len(pads) == 2 * len(axes), f"pads must have {2 * len(axes)} entries, got {len(pads)}")
    value, amounts = x.value, [(0, 0)] * len(x.dims)
    for given, before, after in zip(axes, pads, pads[len(axes) :], strict=False):
        axis = resolve_axis(given, len(x.dims))
        if min(before, after) < 0:
            kept = range(max(-before, 0), x.size(axis) + min(after, 0))
            require(kept, "TOSA has no empty tensors, and the negative pads leave nothing")
            value = sliced(build, value, axis, kept)
        amounts[axis] = max(before, 0), max(after, 0)
    if op.mode == "constant":
        return _filled(build, value, amounts, x, op.value if op.version < 11 else (*operands, None)[2])
    for axis, (before, after) in enumerate(amounts):
        if before or after:
            size = known_size(dims_of(value), axis)
            indices = np.pad(np.arange(size), (before, after), op.mode)
            head, tail = (
                [picked(build, value, axis, side)] if side.size else []
                for side in (indices[:before], indices[before + size :])
            )
            value = build.concat([*head, value, *tail], axis)
    return value


def _filled(
    build: Lowering, value: SSAValue, amounts: list[tuple[int, int]], x: Operand, fill: Operand | float | None
) -> SSAValue:
    if not isinstance(fill, Operand) or 0 in fill.dims:
        return build.pad(value, amounts, fill if isinstance(fill, float) else -x.offset)
    if fill.constant is not None:
        return build.pad(value, amounts, fill.lowered(fill.constant).item())
    sizes = [known_size(dims_of(value), axis) if any(pair) else 1 for axis, pair in enumerate(amounts)]
    inside = build.pad(build.const(np.broadcast_to(np.True_, sizes)), amounts, False)
    return select(build, inside, build.pad(value, amounts), build.reshape(fill.value, ()))
