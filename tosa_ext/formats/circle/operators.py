"""From an operator's code and options to an op class and its attributes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import DictionaryAttr, FloatAttr, IntegerAttr, StringAttr, f32, i1, i64
from xdsl.ir import Attribute

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import DenseAttr, TensorInfo
from tosa_ext.errors import Error
from tosa_ext.formats.circle.model_file import ModelFile, Table, default_options, enum_names, numbers, text

OP_TYPES: Mapping[str, type[circle.CircleOp]] = {
    op.name.removeprefix("circle.").upper(): op for op in circle.CIRCLE.ops
}

_OPTIONS: Mapping[type[circle.CircleOp], str] = {
    circle.PoolOp: "Pool2DOptions",
    circle.ReductionOp: "ReducerOptions",
    circle.L2NormalizationOp: "L2NormOptions",
}
"""The table of options, where it is not named as the op's class is."""

_ENUMS: Mapping[str, str] = {
    "fused_activation_function": "ActivationFunctionType",
    "mode": "MirrorPadMode",
    "padding": "Padding",
    "weights_format": "FullyConnectedOptionsWeightsFormat",
}


def options_of(file: ModelFile, operator: Table, op_type: type[circle.CircleOp]) -> Table:
    named = (name for family, name in _OPTIONS.items() if issubclass(op_type, family))
    default = default_options(next(named, f"{op_type.__name__}tions"))
    options = operator.builtinOptions
    if file.has_unknown_options(operator) or (options is None and operator.builtinOptionsType):
        raise Error("it has options that this version of the schema lacks")
    if options is not None and type(options) is not type(default):
        raise Error(f"it has the options of another op, {type(options).__name__[:-1]}")
    return options or default


def attributes(
    file: ModelFile, operator: Table, op_type: type[circle.CircleOp], operands: Sequence[TensorInfo | None]
) -> dict[str, Any]:
    """The attributes that differ from their defaults. An `Error` says why the op cannot be represented."""
    if not op_type.PROPS:
        return {}
    options = options_of(file, operator, op_type)
    values: dict[str, Any] = {}
    for key, prop in op_type.PROPS.items():
        first, *rest = key.split("_")
        value = getattr(options, first + "".join(map(str.title, rest)), None)
        if key in _ENUMS:
            value = enum_names(_ENUMS[key]).get(value or 0, str(value))
            if not prop.accepts(prop.wrap(value)):
                raise Error(f"its {key} is {value}")
        elif value is not None and not isinstance(value, int | float):
            value = tuple(numbers(value))
        if value is not None and value != prop.default:
            values[key] = value
    if op_type is circle.ReshapeOp:
        return _reshape_attributes(file, values.get("new_shape", ()), operands[1] if len(operands) > 1 else None)
    if not any(operand and circle.kind_of(operand.element) == "qi16" for operand in operands):
        values.pop("pot_scale_int16", None)
    return values


def raw_options(operator: Table) -> dict[str, Attribute]:
    """An opaque op's attributes: a builtin op's options under the schema's names, and a custom op's bytes."""
    found: dict[str, Attribute] = {}
    if options := operator.builtinOptions or operator.builtinOptions2:
        fields = {re.sub("(?=[A-Z])", "_", key).lower(): value for key, value in vars(options).items()}
        found["options"] = DictionaryAttr({key: _field(value) for key, value in fields.items() if value is not None})
    if operator.customOptions is not None:
        found["custom_options"] = DenseAttr.of(operator.customOptions)
    return found


def _field(value: Any) -> Attribute:
    match value:
        case bytes():
            return StringAttr(text(value))
        case float():
            return FloatAttr(value, f32)
        case int():
            return IntegerAttr(int(value), i1 if isinstance(value, bool) else i64)
    return DenseAttr.of(np.asarray(value))


def _reshape_attributes(file: ModelFile, new_shape: tuple[int, ...], shape: TensorInfo | None) -> dict[str, Any]:
    """With `new_shape` among them, the shape operand is not to be used: the runtime reads only a vector."""
    values: dict[str, Any] = {}
    if shape is None or shape.rank not in (None, 1):
        # Early converters wrote a scalar's shape as [0].
        values["new_shape"] = () if file.is_tflite and new_shape == (0,) else new_shape
    sizes = values["new_shape"] if values or shape is None else shape.ints()
    if file.is_tflite and (sizes is None or 0 in sizes):
        values["literal_zero"] = True
    return values
