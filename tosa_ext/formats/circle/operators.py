"""From an operator's code and options to an op class and its attributes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import DictionaryAttr, FloatAttr, IntegerAttr, StringAttr, f32, i1, i32, i64
from xdsl.ir import Attribute

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import DenseAttr, TensorInfo, storage_of
from tosa_ext.dialects.circle.operators import Builtin, Custom, declaring_class
from tosa_ext.errors import Error, quoted, require, suggestion
from tosa_ext.formats.circle.custom_options import custom_options
from tosa_ext.formats.circle.model_file import ModelFile, Table, custom_opcode, enum_names, text
from tosa_ext.formats.circle.options import check_operator, default_fields, enum_of, fields_of, holds

_INDEX_TYPES = {"INT32": i32, "INT64": i64}
_FOR_INT16_ONLY = ("pot_scale_int16", "quantized_bias_type")


def op_types_in(context: Context) -> dict[str, type[circle.CircleOp]]:
    """The class for each of `ModelFile.opcode`'s names. One that is not ours takes an operator over from ours."""
    context.get_optional_op(circle.OpaqueOp.name)  # This loads the dialect.
    ours: dict[str, type[circle.CircleOp]] = {}
    added: dict[str, type[circle.CircleOp]] = {}
    for op_type in context.loaded_ops:
        is_ours = op_type in circle.CIRCLE.ops
        try:
            if not is_ours:
                check_operator(op_type)
        except Error as error:
            raise Error(f"'{op_type.name}' cannot be read from a model: {error.message}") from None
        if issubclass(op_type, circle.CircleOp) and op_type.OPERATOR and declaring_class(op_type):
            code = op_type.OPERATOR.code
            opcode = custom_opcode(code) if isinstance(op_type.OPERATOR, Custom) else code
            first = (ours if is_ours else added).setdefault(opcode, op_type)
            require(first is op_type, f"both '{first.name}' and '{op_type.name}' stand for {quoted(opcode)}")
    return ours | added


def builtin_options(file: ModelFile, operator: Table, op_type: type[circle.CircleOp]) -> dict[str, Any]:
    """The fields of the operator's table, or their defaults if it has none."""
    declared, is_ours = op_type.OPERATOR, op_type.ORIGINAL in circle.CIRCLE.ops
    assert isinstance(declared, Builtin)
    require(not file.has_unknown_options(operator), "it has options that this version of the schema lacks")
    defaults, options = default_fields(declared), operator.builtinOptions or operator.builtinOptions2
    if options is None:
        # The runtime starts from zeros, and not from the schema's default.
        return defaults | ({"pot_scale_int16": False} if "pot_scale_int16" in defaults else {})
    if (table := type(options).__name__.removesuffix("T")) == declared.options:
        return fields_of(options)
    require(is_ours or not vars(options), f"it has the table {table}, which the op's OPERATOR does not name")
    # The runtime passes over a wrong table if it needs nothing from the right one.
    require(defaults.keys() <= set(declared.ignored), f"it has the options of another op, {table}")
    return defaults


def attributes(
    file: ModelFile,
    operator: Table,
    op_type: type[circle.CircleOp],
    operands: Sequence[TensorInfo | None],
    results: Sequence[Attribute],
) -> dict[str, Any]:
    """The attributes that differ from their defaults. An `Error` says why the op cannot be represented."""
    declared = op_type.OPERATOR
    assert declared is not None
    if isinstance(declared, Custom):
        given = _custom_values(op_type, declared, operator)
    else:
        given = _builtin_values(op_type, declared, builtin_options(file, operator, op_type), results)
    if not any(operand and circle.kind_of(operand.element) == "qi16" for operand in operands):
        for key in _FOR_INT16_ONLY if op_type.ORIGINAL in circle.CIRCLE.ops else ():
            given.pop(key, None)
    values = {}
    for key, prop in op_type.PROPS.items():
        if (value := given.get(key)) is None:
            require(not prop.required, f"it lacks the option '{key}'")
        elif not holds(prop, value):
            raise Error(f"its {key} is {str(value)[:80]}, but must be {prop.expected}")
        elif value != prop.default:
            values[key] = value
    if issubclass(op_type, circle.ReshapeOp):
        return _reshape_attributes(file, values.get("new_shape", ()), operands[1] if len(operands) > 1 else None)
    return values


def _custom_values(op_type: type[circle.CircleOp], declared: Custom, operator: Table) -> dict[str, Any]:
    require(not operator.largeCustomOptionsSize, "its custom options are stored after the model's tables")
    options = custom_options(declared, b"" if operator.customOptions is None else operator.customOptions.tobytes())
    for key in map(str, options):
        if key not in op_type.PROPS and key not in declared.ignored:
            raise Error(f"its option '{key}' is no attribute of '{op_type.name}'{suggestion(key, op_type.PROPS)}")
    return {key: _plain(value) for key, value in options.items()}


def _builtin_values(
    op_type: type[circle.CircleOp], declared: Builtin, fields: Mapping[str, Any], results: Sequence[Attribute]
) -> dict[str, Any]:
    values, defaults = {}, default_fields(declared)
    for key, field in fields.items():
        value, cases = _plain(field), enum_of(declared, key, defaults[key])
        values[key] = cases.get(value, value) if cases else value
        if key in declared.unsupported and key not in op_type.PROPS:
            require(value in (defaults[key], ()), f"its {key} is {str(values[key])[:80]}")
    if declared.result_type and results:
        stated = enum_names("TensorType").get(fields[declared.result_type], "")
        element = storage_of(TensorInfo.of_type(results[0]).element)
        require(_INDEX_TYPES.get(stated, element) == element, f"its {declared.result_type} is {stated}, not {element}")
    return values


def _plain(value: Any) -> Any:
    """As an attribute reads: a vector is a tuple."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return text(value) if isinstance(value, bytes) else tuple(value) if isinstance(value, list) else value


def raw_options(operator: Table) -> dict[str, Attribute]:
    """An opaque op's attributes: a builtin op's options under the schema's names, and a custom op's bytes."""
    found: dict[str, Attribute] = {}
    if options := operator.builtinOptions or operator.builtinOptions2:
        fields = fields_of(options)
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
