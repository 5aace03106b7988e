"""Repeating, mirroring and striding, of which TOSA has only the parts."""

from collections.abc import Sequence

from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.shapes import element_count
from tosa_ext.shapes.axes import replaced
from tosa_ext.transforms.builder import Builder, dims_of


def tiled(build: Builder, value: SSAValue, multiples: Sequence[int]) -> SSAValue:
    return value if set(multiples) <= {1} else build.emit(tosa.TileOp, value, build.const_shape(multiples))


def mirrored(build: Builder, value: SSAValue, axis: int, start: int, size: int) -> SSAValue:
    part = build.slice_axis(value, axis, start, size)
    return part if size == 1 else build.emit(tosa.ReverseOp, part, axis=axis)


def stepped(build: Builder, value: SSAValue, axis: int, picks: range) -> SSAValue:
    """From a block that begins and ends with a pick: fold the axis into rows of one step, and keep their heads."""
    dims, step = dims_of(value), abs(picks.step)
    if step > 1:
        value = build.pad(value, replaced([(0, 0)] * len(dims), axis, (0, step - 1)), 0)
        rows = build.reshape(value, (element_count(dims[:axis]), len(picks), step, element_count(dims[axis + 1 :])))
        value = build.reshape(build.slice_axis(rows, 2, 0, 1), replaced(dims, axis, len(picks)))
    return build.emit(tosa.ReverseOp, value, axis=axis) if picks.step < 0 else value
