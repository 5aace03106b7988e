"""Emitting the legal TOSA that carries out a plan for each axis of an NHWC image."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from xdsl.dialects.builtin import bf16
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import TensorInfo
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.sampling.axis import IDENTITY, MAX_BF16_NUMERATOR, MAX_NUMERATOR, Axis, join_axes, side_faults
from tosa_ext.sampling.plan import AxisPlan, Chain, plan_table
from tosa_ext.shapes import Dim, Dims, element_count
from tosa_ext.transforms.builder import Builder

_HEIGHT, _WIDTH = 1, 2
_UNCHANGED = Chain(None, ())


def max_numerator(element: Attribute) -> int:
    return MAX_BF16_NUMERATOR if element == bf16 else MAX_NUMERATOR


def emit_resize(
    build: Builder, image: SSAValue, y: Axis, x: Axis, mode: tosa.ResizeMode, element: Attribute | None = None
) -> SSAValue:
    parameters = [build.const_shape(values) for values in join_axes(y, x)]
    return build.emit(tosa.ResizeOp, image, *parameters, mode=mode, element=element)


def emit_tables(build: Builder, image: SSAValue, rows: Array, columns: Array) -> SSAValue:
    info, plans = TensorInfo.of_type(image.type), []
    for table, size in zip((rows, columns), info.dims(4)[1:3], strict=True):
        if size is None:
            raise Error("needs a static height and width; fix them with --input-shape")
        if table.dtype.kind not in "iu" or (np.diff(table, prepend=0, append=size - 1) < 0).any():
            raise ValueError(f"indices must be integers in [0, {size}) that never fall, got {table}")
        plans.append(plan_table(table, size, max_numerator(info.element)))
    return emit_plans(build, image, *plans)


def emit_plans(build: Builder, image: SSAValue, y: AxisPlan, x: AxisPlan) -> SSAValue:
    """The picked pixels; `image` itself if both plans leave it as it is."""
    # If only one axis changes, the other needs no resize of its own.
    if _only_copies(y) != _only_copies(x):
        y, x = (AxisPlan((_UNCHANGED,)) if _only_copies(plan) else plan for plan in (y, x))
    sides = _dims(image)[_HEIGHT : _WIDTH + 1]
    lengths = [plan.length(side) for plan, side in zip((y, x), sides, strict=True)]
    if len(y.pieces) == len(x.pieces) == 1 and not any(side_faults(*sides, *lengths)):
        return _emit_chains(build, image, y.pieces[0], x.pieces[0])
    steps = [(_HEIGHT, y), (_WIDTH, x)]
    # The axis that shrinks more goes first, so that the middle result is the smaller one.
    if (lengths[1] or 1) * (sides[0] or 1) < (lengths[0] or 1) * (sides[1] or 1):
        steps.reverse()
    for axis, plan in steps:
        image = _emit_axis(build, image, axis, plan)
    return image


def _only_copies(plan: AxisPlan) -> bool:
    match plan.pieces:
        case (Chain(None, (axis,)),):
            return axis.picks_in_place()
    return False


def _dims(image: SSAValue) -> Dims:
    return TensorInfo.of_type(image.type).dims(4)


def _emit_chains(build: Builder, image: SSAValue, y: Chain, x: Chain) -> SSAValue:
    """Both axes share the slice and each resize."""
    if y.window or x.window:
        start, size = [0] * 4, list(_dims(image))
        for axis, window in ((_HEIGHT, y.window), (_WIDTH, x.window)):
            if window:
                start[axis], size[axis] = window.start, len(window)
        image = build.slice(image, start, size)
    for along_y, along_x in zip_longest(y.resizes, x.resizes, fillvalue=IDENTITY):
        image = emit_resize(build, image, along_y, along_x, tosa.ResizeMode.NEAREST_NEIGHBOR)
    return image


def _emit_axis(build: Builder, image: SSAValue, axis: int, plan: AxisPlan) -> SSAValue:
    dims = _dims(image)
    if plan.table is not None:
        return _emit_gather(build, image, axis, plan.table)
    if any(side_faults(dims[_HEIGHT + _WIDTH - axis])) and any(chain.resizes for chain in plan.pieces):
        # Even an axis that a resize leaves alone has a limit, so it moves into the batch or the channels.
        folded = (element_count(dims[:axis]), dims[axis], 1, element_count(dims[axis + 1 :]))
        picked = _emit_axis(build, _reshape(build, image, folded), _HEIGHT, plan)
        return _reshape(build, picked, (*dims[:axis], plan.length(dims[axis]), *dims[axis + 1 :]))
    pairs = [(chain, _UNCHANGED) if axis == _HEIGHT else (_UNCHANGED, chain) for chain in plan.pieces]
    return build.concat([_emit_chains(build, image, *pair) for pair in pairs], axis)


def _emit_gather(build: Builder, image: SSAValue, axis: int, table: Array) -> SSAValue:
    """GATHER wants a row of indices for each batch, so the axis goes to the front and one row serves."""
    dims = _dims(image)
    order = [0, 1, 2, 3] if element_count(dims[:axis]) == 1 else [axis, *(other for other in range(4) if other != axis)]
    others = dims[:axis] + dims[axis + 1 :]
    rows = _reshape(build, build.transpose(image, order), (1, dims[axis], element_count(others)))
    picked = build.emit(tosa.GatherOp, rows, build.const(table.astype(np.int32)[None]))
    restored = _reshape(build, picked, [len(table) if source == axis else dims[source] for source in order])
    return build.transpose(restored, np.argsort(order).tolist())


def _reshape(build: Builder, value: SSAValue, shape: Sequence[Dim]) -> SSAValue:
    require(
        shape.count(None) <= 1,
        "needs a reshape here, and TOSA's can leave only one dimension dynamic; fix the others with --input-shape",
    )
    return build.reshape(value, shape)
