"""The operators' entries, in the element structure of the spec's `tosa.xml`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from xdsl.dialects.builtin import DenseArrayBase, FloatAttr, IntegerAttr, StringAttr
from xdsl.ir import Attribute

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import Prop
from tosa_ext.dialects.tosa.spec import DRAFT, PROFILES
from tosa_ext.dialects.tosa.type_rows import stored_element
from tosa_ext.lab.rfc.operators import ProposedOp, kind_of

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_DATA_TYPES = {"i1": "bool", "f16": "fp16", "f32": "fp32", "f64": "fp64", "f8E4M3FN": "fp8e4m3", "f8E5M2": "fp8e5m2"}
_ENUMS = {"tosa.nan_mode": "nan_propagation_mode_t"}
_TYPED_ATTRIBUTES = {"acc_type": "acc_type_t", "min_val": "in_out_t", "max_val": "in_out_t"}
_SPEC_PROFILES = [name.upper().replace("_", "-") for name in PROFILES]


def spec_xml(ops: Sequence[ProposedOp], extensions: Mapping[str, Sequence[str]]) -> str:
    root = Element("tosa")
    listed = SubElement(root, "profile_extensions")
    for name, profiles in extensions.items():
        entry = SubElement(listed, "profile_extension", name=_feature(name), description=name, status="Experimental")
        for profile in profiles:
            SubElement(entry, "profile_supported").text = _feature(profile)
    SubElement(SubElement(root, "operators"), "operatorgroup", name="proposed").extend(list(map(_operator, ops)))
    root.extend(list({each.get("name"): each for op in ops for each in _new_enums(op)}.values()))
    indent(root)
    return _NOT_IN_XML.sub("\ufffd", tostring(root, "unicode", xml_declaration=True)) + "\n"


def _feature(name: str) -> str:
    return f"{'' if name in PROFILES else 'EXT-'}{name.upper().replace('_', '-')}"


def _data_type(element: Attribute) -> str:
    return f"{_DATA_TYPES.get(str(element), element)}_t"


def _operator(op: ProposedOp) -> Element:
    entry, names = Element("operator"), _type_names(op)
    SubElement(entry, "name").text = op.op_type.name.rpartition(".")[2].upper()
    SubElement(entry, "arguments").extend(
        [
            *_values(op, "input", names),
            *(_attribute(op, key, prop) for key, prop in op.op_type.PROPS.items()),
            *(_argument("attribute", name, "tosa_graph_t") for name, _ in op.op_type.get_irdl_definition().regions),
            *_values(op, "output", names),
        ]
    )
    if names:
        SubElement(entry, "types").extend([Element("type", name=name) for name in dict.fromkeys(names)])
    supported: dict[str, Element] = {}
    for row in op.rows():
        if (mode := op.spelled(row)) not in supported:
            types = dict(zip(names, map(_data_type, row.types), strict=False))
            since = (DRAFT if op.is_new(row) else row.since).removesuffix(".draft")
            supported[mode] = SubElement(entry, "typesupport", {"mode": mode, **types, "version_added": since})
        own = [op.extension] if op.extension and op.original is None else []
        needed = [_feature(name) for name in dict.fromkeys((*row.requires, *own))]
        for names_needed in [needed] if needed else [[profile] for profile in _SPEC_PROFILES]:
            SubElement(supported[mode], "op_profile", dict(zip(("name", "and_name"), names_needed, strict=False)))
    return entry


def _type_names(op: ProposedOp) -> Sequence[str]:
    """What the spec calls each type of a row."""
    rows = [row.types for row in op.rows()]
    width = len(rows[0]) if rows else 0
    if all(len(set(types)) == 1 for types in rows):
        return ["in_out_t"] * width
    if width == 3 and "acc_type" in op.op_type.PROPS:
        return "in_t", "out_t", "acc_t"
    middle = "index_t" if issubclass(op.op_type, tosa.GatherOp | tosa.ScatterOp) else "weight_t"
    return ("in_t", "out_t") if width == 2 else ("in_t", middle, "out_t", "acc_t")[:width]


def _values(op: ProposedOp, category: str, names: Sequence[str]) -> Iterator[Element]:
    definition = op.op_type.get_irdl_definition()
    fields: Sequence[tuple[str, Any]] = definition.operands if category == "input" else definition.results
    main = next((name for name in names if name in ("in_out_t", "in_t" if category == "input" else "out_t")), "-")
    for position, (name, field) in enumerate(fields):
        if kind_of(field) == "list":
            yield _argument(category, name, "tensor_list_t", main, "shapes")
            continue
        types = [getattr(use, name).type for use in op.uses]
        if kind_of(field) == "shape":
            lengths = {type.length.data for type in types}
            yield _argument(category, name, "shape_t", "-", f"[{lengths.pop() if len(lengths) == 1 else 'length'}]")
        else:
            element = _element_name(op, types, names) if position else None
            yield _argument(category, name, "tensor_t", element or main, f"{name}_shape")


def _element_name(op: ProposedOp, types: Sequence[Attribute], names: Sequence[str]) -> str | None:
    """The spec's name for the row type that an operand has in every example, or else its one concrete type."""
    elements = [stored_element(type) for type in types]
    rows = [
        use.row_types() if isinstance(use, tosa.TosaOp) else (stored_element(use.operands[0].type),) for use in op.uses
    ]
    for position, name in enumerate(names):
        if all(row[position : position + 1] == (element,) for row, element in zip(rows, elements, strict=True)):
            return name
    return _data_type(elements[0]) if len(set(elements)) == 1 else None


def _attribute(op: ProposedOp, key: str, prop: Prop[Any]) -> Element:
    description = prop.expected + ("" if prop.required else f"; by default {prop.default}")
    stated = [use.properties[key] for use in op.uses if key in use.properties]
    sample = stated[0] if stated else None if prop.required or prop.default is None else prop.wrap(prop.default)
    if prop.enum or key in _TYPED_ATTRIBUTES:
        type = _enum_name(prop) if prop.enum else _TYPED_ATTRIBUTES[key]
    elif isinstance(sample, DenseArrayBase):
        shape = f"[{len(sample) if not prop.accepts(prop.wrap([0] * (len(sample) + 1))) else 'length'}]"
        return _argument("attribute", key, "tensor_t", "i32_t", shape, description)
    elif isinstance(sample, StringAttr):
        type = "String"
    else:
        type = _data_type(sample.type) if isinstance(sample, IntegerAttr | FloatAttr) else "-"
    return _argument("attribute", key, type, "-", "-", description)


def _argument(category: str, name: str, type: str, element: str = "-", shape: str = "-", text: str = "") -> Element:
    fields = {"category": category, "name": name, "type": type, "shape": shape, "tensor-element-type": element}
    argument = Element("argument", fields)
    SubElement(argument, "description").text = text or name
    return argument


def _enum_name(prop: Prop[Any]) -> str:
    assert prop.enum
    return _ENUMS.get(prop.enum.name, f"{prop.enum.name.rpartition('.')[2]}_t")


def _new_enums(op: ProposedOp) -> Iterator[Element]:
    for key, prop in op.op_type.PROPS.items():
        if prop.enum and prop.enum not in tosa.TOSA.attributes:
            needs = {"extension": _feature(op.extension)} if op.extension else {}
            enum = Element("enum", {"name": _enum_name(prop), "description": f"The cases of {key}", **needs})
            for value, case in enumerate(prop.enum.CASES, 1):
                SubElement(enum, "enumval", value=str(value), name=case.value, description=case.value)
            yield enum
