"""From an operator's code and options to an op class and its attributes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import DenseAttr, TensorInfo, storage_of
from tosa_ext.dialects.circle.operators import Builtin, Custom, declaring_class
from tosa_ext.errors import Error, quoted, require, suggestion
from tosa_ext.formats.circle.custom_options import custom_options
from tosa_ext.formats.circle.elements import type_name
from tosa_ext.formats.circle.model_file import ModelFile, custom_opcode
from tosa_ext.formats.circle.options import check_operator, default_fields, enum_of, fields_of, holds, table_name
from tosa_ext.formats.circle.result_shapes import Unsupported
from tosa_ext.formats.circle.tables import Table, enum_names, text
from tosa_ext.shapes import element_count, static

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
    """The fields of the operator's table."""
    declared, is_ours = op_type.OPERATOR, op_type.ORIGINAL in circle.CIRCLE.ops
    assert isinstance(declared, Builtin)
    require(not file.has_unknown_options(operator), "it has options that this version of the schema lacks")
    tables = [each for each in (operator.builtinOptions, operator.builtinOptions2) if each is not None]
    for options in tables:
        if table_name(options) == declared.options:
            return fields_of(options)
    defaults = default_fields(declared)
    for options in tables:
        table = table_name(options)
        require(is_ours or not vars(options), f"it has the table {table}, which the op's OPERATOR does not name")
        # The runtime passes over a wrong table if it needs nothing from the right one.
        require(defaults.keys() <= set(declared.ignored), f"it has the options of another op, {table}")
    require(not declared.subgraphs, "it lacks the options that name its subgraphs")
    # Without a table the runtime starts from zeros, and not from the schema's defaults.
    return {key: None if value is None else type(value)() for key, value in defaults.items()}


def attributes(
    file: ModelFile,
    operator: Table,
    op_type: type[circle.CircleOp],
    operands: Sequence[TensorInfo | None],
    results: Sequence[Attribute],
) -> dict[str, Any]:
    """The attributes that differ from their defaults. `Unsupported` says why the op cannot be represented."""
    data = bytes(file.custom_bytes(operator) or b"")
    try:
        if isinstance(op_type.OPERATOR, Custom):
            return custom_attributes(op_type, data)
        given = _builtin_values(op_type, builtin_options(file, operator, op_type), results)
        if not any(operand and circle.kind_of(operand.element) == "qi16" for operand in operands):
            for key in _FOR_INT16_ONLY if op_type.ORIGINAL in circle.CIRCLE.ops else ():
                given.pop(key, None)
        values = _checked(op_type, given)
        if issubclass(op_type, circle.ReshapeOp):
            return _reshape_attributes(file, values.get("new_shape"), operands, results)
        return values
    except Error as error:
        raise Unsupported(error.message) from None


def custom_attributes(op_type: type[circle.CircleOp], data: bytes) -> dict[str, Any]:
    """The attributes that a custom operator's bytes give, where they differ from their defaults."""
    declared = op_type.OPERATOR
    assert isinstance(declared, Custom)
    options = custom_options(declared, data)
    for key in map(str, options):
        if key not in op_type.PROPS and key not in declared.ignored:
            raise Error(f"its option '{key}' is no attribute of '{op_type.name}'{suggestion(key, op_type.PROPS)}")
    return _checked(op_type, {key: _plain(value) for key, value in options.items()})


def _checked(op_type: type[circle.CircleOp], given: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for key, prop in op_type.PROPS.items():
        if (value := given.get(key)) is None:
            require(not prop.required, f"it lacks the option '{key}'")
        elif not holds(prop, value):
            raise Error(f"its {key} is {str(value)[:80]}, but must be {prop.expected}")
        elif value != prop.default:
            values[key] = value
    return values


def _builtin_values(
    op_type: type[circle.CircleOp], fields: Mapping[str, Any], results: Sequence[Attribute]
) -> dict[str, Any]:
    declared = op_type.OPERATOR
    assert isinstance(declared, Builtin)
    values, defaults = {}, default_fields(declared)
    attribute_of = {declared.field_of(key): key for key in op_type.PROPS}
    for field, stored in fields.items():
        plain, cases = _plain(stored), enum_of(declared, field, defaults[field])
        value = cases.get(plain, plain) if cases else plain
        if (key := attribute_of.get(field)) is not None:
            is_dense = isinstance(stored, np.ndarray) and not holds(op_type.PROPS[key], value)
            values[key] = DenseAttr.of(stored) if is_dense else value
        elif field in declared.unsupported:
            require(plain in (defaults[field], ()), f"its {field} is {str(value)[:80]}")
    if declared.result_type and results:
        stated = enum_names("TensorType").get(fields[declared.result_type])
        actual = type_name(TensorInfo.of_type(results[-1]).element)
        require(
            stated not in ("INT32", "INT64") or stated == actual,
            f"its {declared.result_type} is {stated}, not {actual}",
        )
    return values


def _plain(value: Any) -> Any:
    """As an attribute reads: a vector is a tuple."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return text(value) if isinstance(value, bytes) else tuple(value) if isinstance(value, list) else value


def _reshape_attributes(
    file: ModelFile,
    new_shape: tuple[int, ...] | None,
    operands: Sequence[TensorInfo | None],
    results: Sequence[Attribute],
) -> dict[str, Any]:
    """With `new_shape` among them, the shape operand is not to be used."""
    shape = operands[1] if len(operands) > 1 else None
    if shape is not None and _is_shape_read(file, shape, operands[0], has_option=new_shape is not None):
        sizes = shape.ints()
        return {"literal_zero": True} if file.is_tflite and (sizes is None or 0 in sizes) else {}
    if new_shape is None and not file.is_tflite and results:
        # Circle's tools take the result's shape then.
        declared = TensorInfo.of_type(results[0]).shape or ()
        literal = {"literal_zero": True} if 0 in (static(declared) or ()) else {}
        return {"new_shape": tuple(-1 if dim is None else dim for dim in declared), **literal}
    # Early converters wrote a scalar's shape as [0].
    new_shape = () if new_shape is None or (file.is_tflite and new_shape == (0,)) else new_shape
    return {"new_shape": new_shape, **({"literal_zero": True} if file.is_tflite and 0 in new_shape else {})}


def _is_shape_read(file: ModelFile, shape: TensorInfo, x: TensorInfo | None, has_option: bool) -> bool:
    """LiteRT reads only a vector of i32. If it has no option either, it makes a scalar, or else fails."""
    is_overruled = has_option or (x is not None and element_count(x.shape) == 1)
    return shape.rank in (None, 1) and not (file.is_tflite and storage_of(shape.element) != i32 and is_overruled)
