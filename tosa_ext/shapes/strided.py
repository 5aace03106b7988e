"""Circle's strided slice, which means what numpy's slicing means."""

from dataclasses import dataclass

from tosa_ext.errors import Error, require
from tosa_ext.shapes.core import Dim, Dims

_TO_THE_END = 2**31 - 1
"""No dimension is larger, so some converters write this for an open end."""


@dataclass(frozen=True)
class AxisSlice:
    """What a slice does at one place: it keeps some of an axis, drops the axis for one element, or adds an axis."""

    axis: int | None
    """The input's axis; None for a new one."""
    picks: range | None
    """The indices that are read; None where they depend on something unknown."""
    dropped_by: int | None = None
    """If the axis is dropped, the entry of `begin` that holds its one index."""
    whole: bool = False
    """All of the axis is kept, in order, whatever its size."""


@dataclass(frozen=True)
class Masks:
    """Bit i of a mask is about entry i of begin, end and strides."""

    begin: int = 0
    end: int = 0
    ellipsis: int = 0
    new_axis: int = 0
    shrink: int = 0
    offset: bool = False
    """`end` counts from `begin`."""


def strided_cuts(dims: Dims, begin: Dims, end: Dims, strides: Dims, masks: Masks) -> list[AxisSlice]:
    entries = range(len(begin))
    ellipses = [entry for entry in entries if masks.ellipsis >> entry & 1]
    require(len(ellipses) <= 1, f"ellipsis_mask may have one bit set, got {masks.ellipsis}")
    sliced = sum(not (masks.ellipsis | masks.new_axis) >> entry & 1 for entry in entries)
    require(sliced <= len(dims), f"slices {sliced} axes, but the input has rank {len(dims)}")
    axes = iter(enumerate(dims))

    def whole_axes(count: int) -> list[AxisSlice]:
        kept = [next(axes) for _ in range(count)]
        return [AxisSlice(axis, None if dim is None else range(dim), whole=True) for axis, dim in kept]

    cuts = []
    for entry in entries:
        if entry in ellipses:
            cuts += whole_axes(len(dims) - sliced)
        elif masks.new_axis >> entry & 1:
            cuts.append(AxisSlice(None, range(1)))
        else:
            cuts.append(_cut(*next(axes), begin[entry], end[entry], strides[entry], masks, entry))
    return cuts if ellipses else cuts + whole_axes(len(dims) - sliced)


def strided_shape(cuts: list[AxisSlice]) -> Dims:
    return tuple(None if cut.picks is None else len(cut.picks) for cut in cuts if cut.dropped_by is None)


def as_slice(picks: range) -> slice:
    """For numpy, to which a stop of -1 would mean the last element."""
    return slice(picks.start, None if picks.stop < 0 else picks.stop, picks.step) if picks else slice(0)


def _cut(axis: int, dim: Dim, begin: Dim, end: Dim, stride: Dim, masks: Masks, entry: int) -> AxisSlice:
    require(stride != 0, f"strides must not be 0, as on axis {axis}")
    open_begin, open_end, shrink = (bool(mask >> entry & 1) for mask in (masks.begin, masks.end, masks.shrink))
    if dim is None or stride is None or (begin is None and not open_begin):
        whole = stride == 1 and (open_begin or begin == 0) and (open_end or (end or 0) >= _TO_THE_END)
        return AxisSlice(axis, None, entry) if shrink else AxisSlice(axis, None, whole=whole)
    start = slice(None if open_begin else begin, None, stride).indices(dim)[0]
    if shrink:
        index = start if open_begin or begin is None else begin
        if not -dim <= index < dim:
            raise Error(f"index {index} is outside axis {axis}, of size {dim}")
        return AxisSlice(axis, range(index % dim, index % dim + 1), dropped_by=entry)
    if end is None and not open_end:
        return AxisSlice(axis, None)
    stop = None if open_end or end is None else end + start if masks.offset else end
    picks = range(start, slice(None, stop, stride).indices(dim)[1], stride)
    return AxisSlice(axis, picks, whole=picks == range(dim))
