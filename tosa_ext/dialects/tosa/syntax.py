"""How the custom forms of LLVM 21, 22 and 24 differ in an op's attributes."""

from collections.abc import Callable, Mapping
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, IntegerAttr, StringAttr, i32, i64
from xdsl.ir import Attribute
from xdsl.parser import Parser

from tosa_ext.dialects.base import Prop
from tosa_ext.errors import suggestion


def parse_inline_attributes(
    parser: Parser,
    props: Mapping[str, Prop[Any]],
    hints: Mapping[str, str],
    parse_dictionary: Callable[[Parser], dict[str, Attribute]],
) -> dict[str, Attribute]:
    """Parse LLVM 24's inline attributes, such as `axis(1) nan_mode<IGNORE>`, and then the dictionary."""
    entries: dict[str, Attribute] = {}
    start = parser.pos
    while (key := parser.parse_optional_identifier()) is not None:
        if key not in props:
            unknown = f"expected ':' or an attribute of this op, got '{key}'{suggestion(key, props)}"
            parser.raise_error(hints.get(key, unknown), start)
        if key in entries:
            parser.raise_error(f"duplicate attribute '{key}'", start)
        entries[key] = _parse_value(parser, props[key])
        start = parser.pos
    rest = parse_dictionary(parser)
    for key in rest.keys() & entries.keys():
        parser.raise_error(f"duplicate attribute '{key}'", start)
    return entries | rest


def _parse_value(parser: Parser, prop: Prop[Any]) -> Attribute:
    if prop.enum:
        with parser.in_angle_brackets():
            return prop.enum.new(prop.enum.parse_case(parser))
    with parser.in_parens():
        written = parser.parse_attribute()
    return next(filter(prop.accepts, _readings(written)), written)


def _readings(written: Attribute) -> list[Attribute]:
    """What an attribute may stand for, given that LLVM 24 leaves out the types of integers and of lists of them."""
    items = written.data if isinstance(written, ArrayAttr) else [written]
    values = [item.value.data for item in items if isinstance(item, IntegerAttr) and item.type == i64]
    if len(values) != len(items):
        return []
    types = [i64, i32] if all(-(2**31) <= value < 2**31 for value in values) else [i64]
    if isinstance(written, ArrayAttr):
        return [DenseArrayBase.from_list(type, values) for type in types]
    return [IntegerAttr(values[0], type) for type in types]


def normalized(properties: Mapping[str, Attribute], props: Mapping[str, Prop[Any]]) -> dict[str, Attribute]:
    """The properties as LLVM 22 prints them: defaults are left out, and LLVM 21's strings become enumerations."""
    kept = {}
    for key, value in properties.items():
        prop = props.get(key)
        if prop and prop.enum and isinstance(value, StringAttr) and value.data in list(prop.enum.CASES):
            value = prop.wrap(value.data)
        if not prop or prop.required or not prop.accepts(value) or prop.unwrap(value) != prop.default:
            kept[key] = value
    return kept
