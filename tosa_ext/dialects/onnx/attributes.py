"""A node's attributes as an op's properties, and back. They are read in onnx-mlir's spelling too."""

from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from onnx import AttributeProto, NodeProto, helper, numpy_helper
from onnx.defs import OpSchema
from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, IntegerAttr, i64
from xdsl.ir import Attribute, TypeAttribute
from xdsl.utils.exceptions import VerifyException

from tosa_ext.dialects.base import DenseAttr, Prop, TensorInfo, TensorOp, attr_prop, float_prop, str_prop
from tosa_ext.dialects.onnx.types import CODES, library_array, read_type, type_proto
from tosa_ext.errors import Error, quoted, require, suggestion


class SchemaProp(Prop[Any]):
    """Left out, it reads as the default of the op's own version, or else as None."""

    def __get__(self, op: Any, owner: type | None = None) -> Any:
        if op is None:
            return self
        attribute = op.properties.get(self.key)
        return defaults_of(op.schema).get(self.key) if attribute is None else self.unwrap(attribute)


def _is_integer(attribute: Attribute) -> bool:
    return isinstance(attribute, IntegerAttr) and -(2**63) <= attribute.value.data < 2**63


def _list_of(accepts: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda attribute: isinstance(attribute, ArrayAttr) and all(map(accepts, attribute.data))


def _integers(attribute: Any) -> tuple[int, ...]:
    return tuple(attribute.get_values() if isinstance(attribute, DenseArrayBase) else (x.value.data for x in attribute))


def _listed(item: Prop[Any], expected: str) -> Prop[Any]:
    return Prop(
        expected,
        _list_of(item.accepts),
        lambda attribute: tuple(map(item.unwrap, attribute.data)),
        lambda values: ArrayAttr(map(item.wrap, values)),
        None,
    )


KINDS: Mapping[int, Prop[Any]] = {
    AttributeProto.INT: Prop(
        "an integer",
        # onnx-mlir writes an element type, as Cast's `to`, as that type.
        lambda attribute: _is_integer(attribute) or attribute in CODES,
        lambda attribute: attribute.value.data if isinstance(attribute, IntegerAttr) else CODES[attribute],
        lambda value: IntegerAttr(CODES[value] if isinstance(value, Attribute) else int(value), i64),
        None,
    ),
    AttributeProto.INTS: Prop(
        "a list of integers",
        lambda given: given.elt_type == i64 if isinstance(given, DenseArrayBase) else _list_of(_is_integer)(given),
        _integers,
        lambda values: DenseArrayBase.from_list(i64, [int(value) for value in values]),
        None,
    ),
    AttributeProto.FLOAT: float_prop(),
    AttributeProto.FLOATS: _listed(float_prop(), "a list of f32 numbers"),
    AttributeProto.STRING: str_prop(),
    AttributeProto.STRINGS: _listed(str_prop(), "a list of strings"),
    AttributeProto.TENSOR: attr_prop(DenseAttr, "a dense tensor"),
    AttributeProto.TYPE_PROTO: attr_prop(TypeAttribute, "a type"),
}
"""How each kind of attribute is held. Graphs are regions."""


def kind_of(attribute: OpSchema.Attribute) -> int:
    return int(attribute.type.value)  # type: ignore[attr-defined]


def schema_prop(kind: int) -> SchemaProp:
    held = KINDS[kind]
    return SchemaProp(held.expected, held.accepts, held.unwrap, held.wrap, None)


@lru_cache(maxsize=1024)
def kinds_of(schema: OpSchema) -> Mapping[str, int]:
    return {key: kind_of(attribute) for key, attribute in schema.attributes.items()}


@lru_cache(maxsize=1024)
def defaults_of(schema: OpSchema) -> Mapping[str, Any]:
    defaults = (attribute.default_value for attribute in schema.attributes.values())
    return {default.name: python_value(default) for default in defaults if default.name}


def checked_attributes(node: NodeProto, schema: OpSchema, opset: int, added: Container[str]) -> list[AttributeProto]:
    """The node's attributes, but for tools' private ones. Each must be the schema's, or one that a proposal `added`."""
    attributes, kinds = [each for each in node.attribute if not each.name.startswith("__")], kinds_of(schema)
    require(len({each.name for each in attributes}) == len(attributes), f"{node.op_type} has an attribute twice")
    for given in (each for each in attributes if each.name not in added):
        require(given.name in kinds, f"{node.op_type} of opset {opset} has no attribute {quoted(given.name)}")
        if given.type != kinds[given.name] or given.ref_attr_name:
            kind = AttributeProto.AttributeType.Name(kinds[given.name]).lower()
            raise Error(f"{node.op_type}'s attribute {given.name} must be of type {kind}")
    return attributes


def proposed_property(cls: type[TensorOp], key: str, value: Any) -> Attribute:
    """A node's attribute as the proposal's op holds it."""
    require(key in cls.PROPS, f"'{cls.name}' has no attribute {quoted(key)}{suggestion(key, cls.PROPS)}")
    prop = cls.PROPS[key]
    with suppress(TypeError, ValueError, AttributeError, VerifyException):
        if prop.accepts(held := prop.wrap(value)) and prop.unwrap(held) == value:
            return held
    raise Error(f"the attribute '{key}' of '{cls.name}' must be {prop.expected}")


def python_value(proto: AttributeProto) -> Any:
    """The value of an attribute that is no tensor and no graph."""
    value = helper.get_attribute_value(proto)
    if proto.type == AttributeProto.TYPE_PROTO:
        return read_type(value).type()
    return tuple(map(_decoded, value)) if isinstance(value, list) else _decoded(value)


def _decoded(value: Any) -> Any:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def attribute_proto(key: str, kind: int, value: Any) -> AttributeProto:
    if kind == AttributeProto.TENSOR:
        value = numpy_helper.from_array(library_array(value.array(), value.type.element_type))
    elif kind == AttributeProto.TYPE_PROTO:
        value = type_proto(TensorInfo.of_type(value))
    field = _FIELDS[kind]
    encoded = [each.encode() for each in value] if field == "strings" else value.encode() if field == "s" else value
    return AttributeProto(name=key, type=kind, **{field: encoded})  # type: ignore[arg-type]


_FIELDS: Mapping[int, str] = dict(zip(KINDS, ("i", "ints", "f", "floats", "s", "strings", "t", "tp"), strict=True))
