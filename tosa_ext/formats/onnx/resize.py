"""From a node's attributes and inputs to the sampling along each of its axes."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from fractions import Fraction
from typing import Any

from onnx import NodeProto, TensorProto
from xdsl.dialects import builtin
from xdsl.ir import Attribute

from tosa_ext.dialects.tosa import ResizeMode
from tosa_ext.errors import Error, quoted, require
from tosa_ext.formats.onnx.attributes import Attributes
from tosa_ext.formats.onnx.nodes import node_name
from tosa_ext.formats.onnx.tensors import Entry, Multiple, Size, Symbol, Tensor, element_name, unknown_dims
from tosa_ext.sampling.axis import IDENTITY, Axis
from tosa_ext.sampling.modes import TAKES_UPPER, NearestMode
from tosa_ext.sampling.onnx import FORMULAS, HALF, dynamic_axis, simplest_fraction, static_axis
from tosa_ext.shapes import Dims, format_shape

UINT8 = builtin.IntegerType(8, builtin.Signedness.UNSIGNED)
_FLOATS: Mapping[int, Attribute] = {
    TensorProto.FLOAT: builtin.f32,
    TensorProto.FLOAT16: builtin.f16,
    TensorProto.BFLOAT16: builtin.bf16,
}
_INTEGERS: Mapping[int, Attribute] = {
    TensorProto.INT8: builtin.i8,
    TensorProto.UINT8: UINT8,
    TensorProto.INT16: builtin.i16,
}
_WAY_OUT = "fix the model's input sizes with --input-shape"


@dataclass(frozen=True)
class Resize:
    """A node in TOSA's terms, with an `Axis` for each of its axes."""

    node: NodeProto
    element: Attribute
    shape: Dims
    axes: Sequence[Axis]
    mode: ResizeMode
    nearest_mode: NearestMode
    result: Tensor

    @property
    def name(self) -> str:
        return node_name(self.node)


def plan_resize(node: NodeProto, attributes: Attributes, look_up: Callable[[str], Tensor]) -> Resize:
    data = look_up(attributes.inputs["X"])
    element = _element(attributes, data)
    kind, entries, gap = _target(attributes, look_up)
    hint = data.gap or gap or f"; {_WAY_OUT}"
    require(data.dims is not None or not attributes.axes, f"axes needs an input of known rank{hint}")
    dims = unknown_dims(len(entries)) if data.dims is None else data.dims
    shape = Tensor(dims=dims).shape or ()
    require(0 not in shape, f"the input must not be empty, got shape {format_shape(shape)}")
    require(
        len(dims) == 4 or shape.count(None) <= 1,
        f"TOSA cannot reshape an input of shape {format_shape(shape)}, with several dynamic sizes, to rank 4{hint}",
    )

    positions = _positions(attributes.axes, len(dims))
    require(len(entries) == len(positions), f"{kind} must have {len(positions)} entries, got {len(entries)}")
    if kind == "scales":
        ratios, rounding = [_scale(entry, hint) for entry in entries], Fraction(0)
    else:
        ratios = [_ratio(entry, dims[at], at, hint) for entry, at in zip(entries, positions, strict=True)]
        rounding = HALF
        if attributes.policy != "stretch":
            ratios = [min(ratios) if attributes.policy == "not_larger" else max(ratios)] * len(ratios)

    axes, lengths = [IDENTITY] * len(dims), list(dims)
    for at, scale in zip(positions, ratios, strict=True):
        if scale != 1:
            size = dims[at]
            lengths[at] = math.floor(size * scale + rounding) if isinstance(size, int) else Symbol()
            axes[at] = _axis(attributes, at, scale, size, lengths[at], hint)
    most = math.prod(
        max(size, length)
        for size, length in zip(dims, lengths, strict=True)
        if isinstance(size, int) and isinstance(length, int)
    )
    require(
        max(most, *(abs(number) for axis in axes for number in astuple(axis))) < 2**62,
        f"the resize of shape {format_shape(shape)} is too extreme for 64-bit sizes",
    )
    result = Tensor(data.element, tuple(lengths), gap=data.gap)
    return Resize(node, element, shape, axes, attributes.mode, attributes.nearest_mode or NearestMode.FLOOR, result)


def _element(attributes: Attributes, data: Tensor) -> Attribute:
    mode, elements = ("nearest", {**_FLOATS, **_INTEGERS}) if attributes.is_nearest else ("linear", _FLOATS)
    require(data.element, f"the input's element type is not known{data.gap}")
    require(
        data.element in elements,
        f'mode = "{mode}" is not supported on element type {element_name(data.element)}, '
        f"only on {', '.join(map(element_name, elements))}",
    )
    return elements[data.element]


def _target(attributes: Attributes, look_up: Callable[[str], Tensor]) -> tuple[str, Sequence[Any], str]:
    """Which of scales and sizes the node has, its entries, and its gap. An empty tensor stands for none."""
    if attributes.scales:
        return "scales", attributes.scales, ""
    tensors = {kind: look_up(name) for kind, name in attributes.inputs.items() if kind in ("scales", "sizes")}
    given = [(kind, tensor) for kind, tensor in tensors.items() if 0 not in (tensor.shape or ())]
    require(len(given) == 1, f"exactly one of scales and sizes must be given, got {'both' if given else 'neither'}")
    ((kind, tensor),) = given
    element = TensorProto.FLOAT if kind == "scales" else TensorProto.INT64
    require(
        tensor.element == element and (tensor.shape is None or len(tensor.shape) == 1),
        f"{kind} must be a list of {element_name(element)}, "
        f"got {element_name(tensor.element)} of shape {format_shape(tensor.shape)}{tensor.gap}",
    )
    if tensor.value is None:
        hint = tensor.gap or f"; make it a constant (an initializer) or, if it is computed from shapes, {_WAY_OUT}"
        raise Error(f"{kind} ({quoted(attributes.inputs[kind])}) is only known at run time{hint}")
    return kind, tensor.value.tolist(), tensor.gap


def _positions(axes: Sequence[int], rank: int) -> Sequence[int]:
    require(all(-rank <= axis < rank for axis in axes), f"axes must be in [{-rank}, {rank}), got {list(axes[:32])}")
    positions = [axis % rank for axis in axes]
    require(len(set(positions)) == len(positions), f"axes must not name an axis twice, got {list(axes[:32])}")
    return positions or range(rank)


def _scale(entry: Entry, hint: str) -> Fraction:
    if isinstance(entry, Multiple):
        raise Error(f"scales is computed from dynamic sizes{hint}")
    require(0 < entry < math.inf, f"scales must be positive and finite, got {entry}")
    return simplest_fraction(entry)


def _ratio(entry: int | Multiple, size: Size, at: int, hint: str) -> Fraction:
    if isinstance(entry, Multiple):
        require(entry.symbol is size, f"sizes is computed from dynamic sizes, on axis {at}{hint}")
        return Fraction(entry.factor)
    require(entry > 0, f"sizes must be positive, got {entry}")
    if not isinstance(size, int):
        raise Error(f"sizes asks for {entry} on axis {at}, whose input size is dynamic{hint}")
    return Fraction(entry, size)


def _axis(attributes: Attributes, at: int, scale: Fraction, size: Size, length: Size, hint: str) -> Axis:
    coordinates, nearest = attributes.coordinates, attributes.is_nearest
    if isinstance(size, int) and isinstance(length, int):
        require(length > 0, f"the output must not be empty, but axis {at} goes from {size} to 0")
        axis = static_axis(coordinates, scale, size, length)
    elif dynamic := dynamic_axis(coordinates, scale, nearest):
        # What happens at the edges is the same for every size.
        axis, size, length = dynamic, 2, 2 * scale.numerator
    else:
        raise Error(f"axis {at} is dynamic, and no one TOSA resize is {coordinates} by {scale} at every size{hint}")
    if nearest and attributes.nearest_mode is None and scale < 1:
        axis = replace(axis, offset=axis.offset + axis.n - 1, border=axis.border + axis.n - 1)  # FLOOR now rounds up
    if attributes.nearest_mode and attributes.exclude_outside:
        for position in (0, length - 1):
            pixel, rest = divmod(FORMULAS[coordinates](position, scale, size, length), 1)
            require(
                0 <= pixel + TAKES_UPPER[attributes.nearest_mode](rest, 1) < size,
                f"exclude_outside = 1 leaves no value where the nearest pixel is outside the input, as on axis {at}",
            )
    return axis
