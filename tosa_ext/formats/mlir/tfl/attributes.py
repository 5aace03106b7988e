"""From the attributes of a `tfl` op to those of its Circle op."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FloatAttr, IntegerAttr, StringAttr, i1
from xdsl.ir import Attribute

from tosa_ext.dialects.base import DenseAttr, Prop, TensorInfo, TensorOp
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.dialects.verbatim import VerbatimAttr
from tosa_ext.errors import Error, require, suggestion

_RENAMED = {"adj_x": "adjoint_lhs", "adj_y": "adjoint_rhs"}

_INTERMEDIATES = (
    *(f"input_to_{gate}_intermediate" for gate in ("input", "forget", "cell", "output")),
    "effective_hidden_scale_intermediate",
)

_HARMLESS = (
    # Hints to TFLite's converter.
    *("volatile", "is_stateless"),
    # TFLite takes these from the result's type, whatever the text says.
    *("qtype", "out_type", "output_type", "idx_out_type"),
    # Left over from TensorFlow's graph.
    *("name", "device"),
)
_NO_ACTIVATION = "fused_activation_function", StringAttr("NONE")

_ENUM_CASE = re.compile(r'#tfl(?:<\s*"?\w+\s+|\.\w+<\s*)(\w+)"?\s*>')
_BYTES = re.compile(r'(?:#tfl<\s*const_bytes\s*:|opaque<\s*"tfl"\s*,)\s*"([^"\\]*+)"\s*>(?: : .*)?')
_HEX = re.compile(r"0x((?:[0-9a-fA-F]{2})*+)")


def circle_attributes(op_type: type[TensorOp], entries: Mapping[str, Attribute]) -> dict[str, Attribute]:
    """An attribute that the Circle op lacks is refused, unless it is harmless or has the prefix of another tool."""
    converted: dict[str, Attribute] = {}
    if "intermediates" in op_type.PROPS:
        entries = _with_intermediates_listed(entries)
    for written, value in entries.items():
        key = written if written in op_type.PROPS else _RENAMED.get(written, written)
        if key in op_type.PROPS:
            require(key not in converted, f"has the attribute '{key}' under two names")
            converted[key] = _retyped(op_type.PROPS[key], value)
        elif "." in key or key.startswith("_"):
            converted[key] = value
        elif key not in _HARMLESS and (key, value) != _NO_ACTIVATION:
            hint = suggestion(written, op_type.PROPS)
            raise Error(f"has the attribute '{written}', which '{op_type.name}' lacks{hint}")
    return converted


def _with_intermediates_listed(entries: Mapping[str, Attribute]) -> Mapping[str, Attribute]:
    """An LSTM's intermediate tensors matter only if they are quantized."""
    types = [entries[key] for key in _INTERMEDIATES if key in entries]
    others = {key: value for key, value in entries.items() if key not in _INTERMEDIATES}
    is_quantized = any(quantization_of(TensorInfo.of_type(type).element) for type in types)
    return others | {"intermediates": ArrayAttr(types)} if is_quantized else others


def _retyped(prop: Prop[Any], attribute: Attribute) -> Attribute:
    """The same value in the type that the Circle op asks for. Otherwise it is left for the verifier to refuse."""
    if prop.accepts(attribute) or (value := _plain_value(attribute)) is None:
        return attribute
    try:
        retyped = prop.wrap(value)
        held = prop.unwrap(retyped)
    except Exception:
        return attribute
    return retyped if type(held) is type(value) and held == value else attribute


def _plain_value(attribute: Attribute) -> Any:
    if isinstance(attribute, IntegerAttr):
        return bool(attribute.value.data) if attribute.type == i1 else attribute.value.data
    if isinstance(attribute, FloatAttr):
        return attribute.value.data
    if isinstance(attribute, StringAttr):
        return attribute.data
    if isinstance(attribute, ArrayAttr):
        return tuple(map(_plain_value, attribute.data))
    if isinstance(attribute, VerbatimAttr) and (case := _ENUM_CASE.fullmatch(attribute.data)):
        return case[1]
    return None


def composite_entries(entries: dict[str, Attribute]) -> dict[str, Attribute]:
    """A model's file holds the attributes of a composite as a FlexBuffers map."""
    from flatbuffers import flexbuffers

    if "name" in entries:
        entries["composite_name"] = entries.pop("name")
    given = entries.pop("composite_attributes", DictionaryAttr({}))
    if not isinstance(given, DictionaryAttr):
        raise Error("needs a dictionary as its composite_attributes")
    values = {key: _plain_value(value) for key, value in given.data.items()}
    try:
        data = flexbuffers.Dumps(values) if all(map(_is_flat, values.values())) else None
    except (ValueError, OverflowError):
        data = None
    if data is None:
        raise Error("can have only numbers, strings and lists of them as its composite_attributes")
    return entries | {"composite_attributes": DenseAttr.of(np.frombuffer(data, np.uint8))}


def _is_flat(value: object) -> bool:
    return all(isinstance(each, int | float | str) for each in (value if isinstance(value, tuple) else [value]))


def custom_code_and_bytes(entries: dict[str, Attribute]) -> tuple[str, bytes]:
    """Take them out of the attributes of a `tfl.custom`."""
    code, option = entries.pop("custom_code", None), entries.pop("custom_option", None)
    written = _BYTES.fullmatch(option.data) if isinstance(option, VerbatimAttr) else None
    digits = _HEX.fullmatch(written[1]) if written else None
    if not isinstance(code, StringAttr) or written is None or (written[1].startswith("0x") and digits is None):
        raise Error('needs a custom_code, and a custom_option such as #tfl<const_bytes : "0x00">')
    require(written[1] != "__elided__", "needs its custom_option, which the text leaves out")
    return code.data, bytes.fromhex(digits[1]) if digits else written[1].encode()
