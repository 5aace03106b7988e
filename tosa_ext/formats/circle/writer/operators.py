"""From an op to its operator's code and options, by the same `OPERATOR` that the reader follows."""

import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from flatbuffers import flexbuffers
from xdsl.dialects.builtin import ArrayAttr, FloatAttr, IntegerAttr, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import DenseAttr, TensorInfo
from tosa_ext.dialects.circle import note_keys
from tosa_ext.dialects.circle.operators import Builtin, Custom
from tosa_ext.errors import Error, quoted, require, suggestion
from tosa_ext.formats.circle.bytecode import DISPATCH, bytecode_place
from tosa_ext.formats.circle.elements import type_name
from tosa_ext.formats.circle.kinds import TFLITE_FILE, FileKind
from tosa_ext.formats.circle.model_file import custom_opcode
from tosa_ext.formats.circle.notes import Notes
from tosa_ext.formats.circle.opaque import SUBGRAPH_FIELDS, SUBGRAPH_LIST_FIELDS
from tosa_ext.formats.circle.operators import custom_attributes
from tosa_ext.formats.circle.options import default_fields, enum_of, field_name
from tosa_ext.formats.circle.tables import Table, enum_numbers, new_table

READ_AGAIN = "read the model again with this version of tosa-ext"
_FIRST_CIRCLE_TABLE = 200
"""Circle numbers its own tables of options down from 254."""
_CIRCLE_WEIGHTS_FORMAT = 127
_READ_BY_THE_WRITER = ("intermediates", "literal_zero", "subgraph")
"""Our own attributes that are no fields of options, and that reach the file in other ways."""


@dataclass
class BareOperator:
    """An operator but for its tensors."""

    opcode: str
    """As `ModelFile.opcode` spells it."""
    table: str | None = None
    fields: Mapping[str, Any] | None = None
    custom_bytes: bytes | None = None
    version: int | None = None
    """None for the one that its types and options need."""
    bytecode: bytes | None = None

    def operator(self, kind: FileKind) -> Table:
        if kind is TFLITE_FILE and enum_numbers("BuiltinOperator").get(self.opcode, 0) < 0:
            raise Error(f"only Circle has {self.opcode}; write a .circle file")
        operator = new_table("Operator")
        if self.custom_bytes is not None:
            operator.customOptions = np.frombuffer(self.custom_bytes, np.uint8)
        if self.table is None:
            return operator
        first, second = (enum_numbers(union).get(self.table, 0) for union in ("BuiltinOptions", "BuiltinOptions2"))
        require(first or second, f"the schema has no table {quoted(self.table)}")
        options = _options(self.table, self.fields or {})
        if kind is TFLITE_FILE:
            circle_only = first >= _FIRST_CIRCLE_TABLE or vars(options).get("weightsFormat") == _CIRCLE_WEIGHTS_FORMAT
            require(not circle_only, f"only Circle has these {self.table}; write a .circle file")
        if first:
            operator.builtinOptionsType, operator.builtinOptions = first, options
        else:
            operator.builtinOptions2Type, operator.builtinOptions2 = second, options
        return operator


def _options(table: str, fields: Mapping[str, Any]) -> Table:
    options = new_table(table)
    members = {field_name(member): member for member in vars(options)}
    for key, value in fields.items():
        require(key in members, f"{table} has no field '{key}'{suggestion(key, members)}")
        setattr(options, members[key], value)
    try:
        # The generated code checks the values only while it packs them.
        options.Pack(flatbuffers.Builder(64))
    except (TypeError, ValueError, OverflowError, struct.error):
        raise Error(f"{table} cannot hold the values {str(dict(fields))[:200]}") from None
    return options


def bare_builtin(op: circle.CircleOp, declared: Builtin, kind: FileKind, given: Mapping[str, Any]) -> BareOperator:
    """`given` are the fields that the rest of the model decides, such as the numbers of subgraphs."""
    defaults, fields = default_fields(declared), {}
    for key, prop in op.PROPS.items():
        field, value = declared.field_of(key), getattr(op, key)
        if field not in defaults:
            is_ours = key in _READ_BY_THE_WRITER and op.ORIGINAL in circle.CIRCLE.ops and key in op.ORIGINAL.PROPS
            require(is_ours or value == prop.default, f"{declared.code} has no option for its attribute '{key}'")
        elif cases := enum_of(declared, field, defaults[field]):
            numbers = {name: number for number, name in cases.items()}
            require(value in numbers, f"the schema has no {key} {str(value)[:80]}")
            fields[field] = numbers[value]
        elif value is not None:
            fields[field] = _plain(value)
    stated = set(map(declared.field_of, op.properties))
    for field in defaults.keys() - stated:
        if (implied := _implied(op, field, field == declared.result_type, kind)) is not None:
            fields[field] = implied
    return BareOperator(declared.code, declared.options, {**fields, **given})


def _plain(value: Any) -> Any:
    if isinstance(value, DenseAttr):
        return value.array().ravel().tolist()
    return list(value) if isinstance(value, tuple) else value


def _implied(op: circle.CircleOp, field: str, is_result_type: bool, kind: FileKind) -> Any:
    """The value of a field that text may leave out, since the op's operands and results tell it."""
    match field:
        case "values_count":
            return len(op.operands)
        case "num" | "num_splits":
            return len(op.results)
        case "in_data_type":
            return kind.type_number(type_name(circle.element_type(op.operands[0])))
        case "depth_multiplier":
            depth, channels = (TensorInfo.of_type(type).dims(4)[3] for type in op.operand_types[:2])
            return channels // depth if depth and channels else None
        case "composite_attributes":
            return []
    if is_result_type or field == "out_data_type":
        return kind.type_number(type_name(circle.element_type(op.results[-1])))
    return None


def bare_custom(op: circle.CircleOp, declared: Custom) -> BareOperator:
    """The bytes that the op was read from, unless it has changed. New bytes must read as the op's attributes."""
    if (data := Notes(op.attributes).data(note_keys.CUSTOM_BYTES)) is None or not _reads_as(data, op):
        if declared.read and not declared.write:
            raise Error("its OPERATOR has `read`, and needs `write` to turn new attributes into bytes")
        options = {key: _plain(value) for key in op.PROPS if (value := getattr(op, key)) is not None}
        try:
            data = bytes(memoryview((declared.write or _flexbuffers_map)(options)))
        except Exception as error:
            how = "by `write`" if declared.write else "as a FlexBuffers map"
            raise Error(f"its attributes cannot be written {how} ({type(error).__name__}: {error})") from None
        require(_reads_as(data, op), "the bytes that are made of its attributes do not read as the same attributes")
    return BareOperator(custom_opcode(declared.code), custom_bytes=data)


def _flexbuffers_map(options: Mapping[str, Any]) -> bytes:
    return bytes(flexbuffers.Dumps(dict(options)))


def _reads_as(data: bytes, op: circle.CircleOp) -> bool:
    with suppress(Error):
        copy = type(op).make(result_types=[], **custom_attributes(type(op), data))
        return all(_comparable(copy, key) == _comparable(op, key) for key in op.PROPS)
    return False


def _comparable(op: circle.CircleOp, key: str) -> Attribute | None:
    """A default of 0.1 equals the f32 number that the bytes hold for it."""
    return None if (value := getattr(op, key)) is None else op.PROPS[key].wrap(value)


def bare_opaque(op: circle.OpaqueOp, subgraph_index: Callable[[str], int]) -> BareOperator:
    """Text that an earlier release printed has no version, no name for the table, and numbers for subgraphs."""
    lacks_options = note_keys.NEWER_OPTIONS in op.attributes or "schema lacks" in op.reason
    require(not lacks_options, "the model had options for it from a newer schema, which were not kept")
    known = (each for each in circle.CIRCLE.ops if issubclass(each, circle.CircleOp))
    own = next((each for each in known if each.OPERATOR and each.OPERATOR.code == op.op_name), None)
    table = op.options_table or None
    if op.version is None and own and isinstance(own.OPERATOR, Builtin):
        table = table or (None if op.options is None else own.OPERATOR.options)
        is_quantized = bool(op.inputs) and circle.kind_of(circle.element_type(op.inputs[0])) in circle.QUANTIZED
        if is_quantized and "intermediates" in own.PROPS and note_keys.INTERMEDIATES not in op.attributes:
            raise Error(f"it lacks the intermediate tensors of a quantized {op.op_name}; {READ_AGAIN}")
    entries = {} if op.options is None else op.options.data
    require(table or not entries, f"it has options, but no `options_table` that names their table; {READ_AGAIN}")
    fields = {key: _opaque_field(key, value, subgraph_index) for key, value in entries.items()}
    custom_bytes, code = (Notes(op.properties).data(key) for key in ("custom_options", "data"))
    if op.op_name != DISPATCH:
        require(code is None, "only a constant and LiteRT's DISPATCH_OP have `data`")
    elif code is None or (bytecode_place(custom_bytes) or (0, None))[1] != len(code):
        raise Error("it lacks its code for the NPU, which stood after the model's tables")
    return BareOperator(op.op_name, table, fields, custom_bytes, op.version, code)


def _opaque_field(key: str, value: Attribute, subgraph_index: Callable[[str], int]) -> Any:
    plain: Any
    match value:
        case SymbolRefAttr():
            return subgraph_index(value.root_reference.data)
        case ArrayAttr():
            return [_opaque_field(key, each, subgraph_index) for each in value.data]
        case StringAttr():
            return value.data
        case IntegerAttr() | FloatAttr():
            plain = bool(value.value.data) if str(value.type) == "i1" else value.value.data
        case DenseAttr():
            plain = _plain(value)
        case _:
            raise Error(f"its option '{key}' is {str(value)[:80]}, which no table holds")
    if key in SUBGRAPH_FIELDS or key in SUBGRAPH_LIST_FIELDS:
        indices = [subgraph_index(f"subgraph_{number}") for number in np.ravel(plain)]
        return indices if isinstance(plain, list) else indices[0]
    return plain
