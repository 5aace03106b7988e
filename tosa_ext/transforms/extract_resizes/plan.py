"""From a Resize or Upsample op, and what is known of its operands, to the sampling along each of its axes."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from fractions import Fraction

from xdsl.dialects import builtin
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.onnx import OnnxOp
from tosa_ext.dialects.onnx.names import tensor_name
from tosa_ext.dialects.onnx.resize import (
    Scaling,
    attribute,
    coordinates_of,
    nearest_mode_of,
    scaling_of,
    target_of,
)
from tosa_ext.dialects.onnx.types import element_name, is_unknown
from tosa_ext.dialects.tosa import ResizeMode
from tosa_ext.errors import Error, ErrorList, quoted, require
from tosa_ext.sampling.axis import IDENTITY, Axis
from tosa_ext.sampling.modes import TAKES_UPPER, NearestMode
from tosa_ext.sampling.onnx import FORMULAS, dynamic_axis, static_axis
from tosa_ext.shapes import Dims, format_shape
from tosa_ext.shapes.symbols import as_dims

UINT8 = builtin.IntegerType(8, builtin.Signedness.UNSIGNED)
_FLOATS = (builtin.f32, builtin.f16, builtin.bf16)
_INTEGERS = (builtin.i8, UINT8, builtin.i16)
_MODES = {"nearest": ResizeMode.NEAREST_NEIGHBOR, "linear": ResizeMode.BILINEAR}
_CHOICES: Mapping[str, Collection[str | int]] = {
    "mode": _MODES,
    "coordinate_transformation_mode": FORMULAS,
    "antialias": (0,),
}
_WAY_OUT = "fix the model's input sizes with --input-shape"


@dataclass(frozen=True)
class Resize:
    """A node in TOSA's terms, with an `Axis` for each of its axes."""

    element: Attribute
    shape: Dims
    axes: Sequence[Axis]
    mode: ResizeMode
    nearest_mode: NearestMode
    result_shape: Dims


def check_attributes(op: OnnxOp) -> None:
    """Raise one error for all of the op's attributes that TOSA cannot express."""
    if refusals := [
        Error(f"{op.OP_TYPE} with {key} = {_spelled(value)} is not supported, only {', '.join(map(_spelled, choices))}")
        for key, choices in _CHOICES.items()
        if (value := attribute(op, key)) not in (None, *choices)
    ]:
        raise ErrorList(refusals)


def _spelled(value: str | int) -> str:
    return quoted(value[:100]) if isinstance(value, str) else str(value)


def plan_resize(
    op: OnnxOp, operands: Sequence[TensorInfo | None], gap_of: Callable[[SSAValue], str] = lambda value: ""
) -> Resize:
    """The node in TOSA's terms. `gap_of` says why a value is not fully known, worded as the end of a message."""
    check_attributes(op)
    if (data := operands[0]) is None:
        raise Error("has no input to resize")
    _check_element(op, data, gap_of(op.operands[0]))
    target_gap = _target_gap(op, operands, gap_of)
    hint = gap_of(op.operands[0]) or target_gap or f"; {_WAY_OUT}"
    if (scaling := scaling_of(op, operands)) is None:
        raise Error(f"axes needs an input of known rank{hint}")
    shape, lengths = as_dims(scaling.sizes), as_dims(scaling.lengths)
    require(0 not in shape, f"the input must not be empty, got shape {format_shape(shape)}")
    require(
        len(shape) == 4 or shape.count(None) <= 1,
        f"TOSA cannot reshape an input of shape {format_shape(shape)}, with several dynamic sizes, to rank 4{hint}",
    )
    scales = _known_scales(scaling, hint)
    axes = [
        IDENTITY if scale == 1 else _axis(op, at, scale, size, length, hint)
        for at, (scale, size, length) in enumerate(zip(scales, shape, lengths, strict=True))
    ]
    most = math.prod(max(size, length) for size, length in zip(shape, lengths, strict=True) if size and length)
    require(
        max(most, *(abs(number) for axis in axes for number in astuple(axis))) < 2**62,
        f"the resize of shape {format_shape(shape)} is too extreme for 64-bit sizes",
    )
    return Resize(data.element, shape, axes, _MODES[op.mode], nearest_mode_of(op) or NearestMode.FLOOR, lengths)


def _check_element(op: OnnxOp, data: TensorInfo, gap: str) -> None:
    elements = (*_FLOATS, *_INTEGERS) if op.mode == "nearest" else _FLOATS
    require(not is_unknown(data), f"the input's element type is not known{gap}")
    require(
        data.element in elements,
        f'mode = "{op.mode}" is not supported on element type {element_name(data.element)}, '
        f"only on {', '.join(map(element_name, elements))}",
    )
    require(data.rank != 0, "the input must have an axis")


def _target_gap(op: OnnxOp, operands: Sequence[TensorInfo | None], gap_of: Callable[[SSAValue], str]) -> str:
    """Why the scales or sizes are not fully known, if they are not. It is an error if nothing is known of them."""
    for kind in ("scales", "sizes"):
        if (value := op.operand(kind)) and is_unknown(op.argument(kind, operands)):
            raise Error(f"the element type of {kind} is not known{gap_of(value)}")
    kind, entries = target_of(op, operands)
    if (value := op.operand(kind)) is None:
        return ""
    if entries is None or (entries and all(entry is None for entry in entries)):
        hint = gap_of(value) or f"; make it a constant (an initializer) or, if it is computed from shapes, {_WAY_OUT}"
        raise Error(f"{kind} ({quoted(tensor_name(value))}) is only known at run time{hint}")
    return gap_of(value)


def _known_scales(scaling: Scaling, hint: str) -> list[Fraction]:
    for at, (scale, entry) in enumerate(zip(scaling.scales, scaling.entries, strict=True)):
        if scale is None and not isinstance(entry, int | float):
            raise Error(f"{scaling.kind} is computed from dynamic sizes, on axis {at}{hint}")
        if scale is None and not isinstance(scaling.sizes[at], int):
            raise Error(f"sizes asks for {entry} on axis {at}, whose input size is dynamic{hint}")
    return [scale for scale in scaling.scales if scale is not None]


def _axis(op: OnnxOp, at: int, scale: Fraction, size: int | None, length: int | None, hint: str) -> Axis:
    coordinates, nearest, nearest_mode = coordinates_of(op), op.mode == "nearest", nearest_mode_of(op)
    if size is not None and length is not None:
        require(length > 0, f"the output must not be empty, but axis {at} goes from {size} to 0")
        axis = static_axis(coordinates, scale, size, length)
    elif dynamic := dynamic_axis(coordinates, scale, nearest):
        # What happens at the edges is the same for every size.
        axis, size, length = dynamic, 2, 2 * scale.numerator
    else:
        raise Error(f"axis {at} is dynamic, and no one TOSA resize is {coordinates} by {scale} at every size{hint}")
    if nearest and nearest_mode is None and scale < 1:
        # Before opset 11, an axis that shrinks rounds up. This shift makes FLOOR do that.
        axis = replace(axis, offset=axis.offset + axis.n - 1, border=axis.border + axis.n - 1)
    if nearest_mode and op.exclude_outside:
        for position in (0, length - 1):
            pixel, rest = divmod(FORMULAS[coordinates](position, scale, size, length), 1)
            require(
                0 <= pixel + TAKES_UPPER[nearest_mode](rest, 1) < size,
                f"exclude_outside = 1 leaves no value where the nearest pixel is outside the input, as on axis {at}",
            )
    return axis
