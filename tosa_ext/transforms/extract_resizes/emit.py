"""The function for one node: NHWC resizes of up to two axes each, between changes of layout."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.dialects import builtin, func
from xdsl.ir import Attribute, Block, Region, SSAValue

from tosa_ext.dialects import tosa, tosa_ext
from tosa_ext.dialects.base import name_location, tensor_type
from tosa_ext.dialects.functions import name_attributes
from tosa_ext.sampling.axis import IDENTITY, Axis, join_axes
from tosa_ext.shapes import Dim, element_count
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.extract_resizes.plan import UINT8, Resize


def resized(block: Block, value: SSAValue, resize: Resize) -> SSAValue:
    """Add the ops that compute the resize of `value` to the block."""
    build = Builder.at_end(block, builtin.UnknownLoc())
    if resize.element == UINT8:
        value = _recentered(build, value, builtin.i8)
    value = (_by_transposing if len(resize.shape) == 4 else _by_reshaping)(build, value, resize)
    return _recentered(build, value, UINT8) if resize.element == UINT8 else value


def resize_function(name: str, resize: Resize, node: str | None, input: str, output: str) -> func.FuncOp:
    """A function of one resize. `node`, `input` and `output` are the names that the model has for those."""
    block = Block(arg_types=[tensor_type(resize.shape, resize.element)])
    value = resized(block, block.args[0], resize)
    block.add_op(func.ReturnOp(value))
    function = func.FuncOp(
        name,
        ([block.args[0].type], [value.type]),
        Region(block),
        arg_attrs=name_attributes([input] if input else []),
        res_attrs=name_attributes([output] if output else []),
    )
    for op in function.walk() if node is not None else ():
        op.location = name_location(node or "")
    return function


def _changed(resize: Resize) -> list[int]:
    """The axes whose size changes. If there is none, it is the last axis, so that the node still gives a resize."""
    return [at for at, axis in enumerate(resize.axes) if axis != IDENTITY] or [len(resize.axes) - 1]


def _by_transposing(build: Builder, value: SSAValue, resize: Resize) -> SSAValue:
    """For rank 4, where any of the sizes may be dynamic."""
    changed = _changed(resize)
    while changed:
        now, changed = changed[-2:], changed[:-2]
        # A lone axis goes with its neighbour, in the middle if it can: that needs no transpose.
        pair = now if len(now) == 2 else {0: [0, 1], 1: [1, 2], 2: [1, 2], 3: [2, 3]}[now[0]]
        batch, channels = (at for at in range(4) if at not in pair)
        order = [batch, *pair, channels]
        y, x = (resize.axes[at] if at in now else IDENTITY for at in pair)
        value = _image_resized(build, build.transpose(value, order), resize, y, x)
        value = build.transpose(value, [order.index(at) for at in range(4)])
    return value


def _by_reshaping(build: Builder, value: SSAValue, resize: Resize) -> SSAValue:
    """For ranks other than 4.

    Two neighbouring axes are resized at a time, with all earlier axes as the batch and all later ones as the channels.
    """
    changed, before, after = _changed(resize), resize.shape, resize.result_shape
    while changed:
        first = last = changed.pop()
        if changed and changed[-1] == last - 1:
            first = changed.pop()
        paired = first < last
        sides: Sequence[Dim] = (before[first] if paired else 1, before[last])
        value = build.reshape(value, [element_count(before[:first]), *sides, element_count(after[last + 1 :])])
        value = _image_resized(build, value, resize, resize.axes[first] if paired else IDENTITY, resize.axes[last])
    return build.reshape(value, after)


def _image_resized(build: Builder, image: SSAValue, resize: Resize, y: Axis, x: Axis) -> SSAValue:
    parameters = map(build.const_shape, join_axes(y, x))
    rounding: dict[str, Any] = (
        {"nearest_mode": resize.nearest_mode} if resize.mode == tosa.ResizeMode.NEAREST_NEIGHBOR else {}
    )
    return build.emit(tosa_ext.ResizeOp, image, *parameters, mode=resize.mode, **rounding)


def _recentered(build: Builder, value: SSAValue, element: Attribute) -> SSAValue:
    """From uint8 to int8 by taking off 128, or back. RESCALE is the only TOSA op that knows unsigned numbers."""
    to_unsigned = element == UINT8
    multiplier, shift = build.const(np.array([1 << 30], np.int32)), build.const(np.array([30], np.int8))
    zero_points = [build.zero_point(point, builtin.i8) for point in ((-128, 0) if to_unsigned else (0, -128))]
    return build.emit(
        tosa.RescaleOp,
        value,
        multiplier,
        shift,
        *zero_points,
        element=element,
        scale32=True,
        rounding_mode=tosa.RoundingMode.SINGLE_ROUND,
        per_channel=False,
        input_unsigned=not to_unsigned,
        output_unsigned=to_unsigned,
    )
