"""Holding an op class to the schema's table of options, so that no option is dropped without a word."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import Prop
from tosa_ext.dialects.circle.operators import Builtin, Custom, declaring_class
from tosa_ext.errors import Error, require, suggestion
from tosa_ext.formats.circle.tables import Table, enum_names, new_table, schema

_COMMON_ENUMS = {"fused_activation_function": "ActivationFunctionType", "padding": "Padding"}


def fields_of(options: Table) -> dict[str, Any]:
    """Under the schema's names, which its generated code has put in camel case."""
    return {field_name(member): value for member, value in vars(options).items()}


@cache
def field_name(member: str) -> str:
    return re.sub("(?=[A-Z])", "_", member).lower()


def table_name(table: Table) -> str:
    return type(table).__name__.removesuffix("T")


def default_fields(operator: Builtin) -> dict[str, Any]:
    return fields_of(new_table(operator.options)) if operator.options else {}


def enum_of(operator: Builtin, key: str, default: object) -> Mapping[int, str] | None:
    """The names of a field's cases, if it is read as one of them."""
    name = operator.enums.get(key) or _COMMON_ENUMS.get(key)
    return enum_names(name) if name and isinstance(default, int) else None


def holds(prop: Prop[Any], value: Any) -> bool:
    """Whether the attribute can have this very value. A float may be rounded to the attribute's type."""
    try:
        attribute = prop.wrap(value)
        if isinstance(attribute, StringAttr) and not isinstance(value, str):
            return False
        held = prop.unwrap(attribute)
        return prop.accepts(attribute) and (held == value or (isinstance(held, float) and isinstance(value, float)))
    except Exception:
        return False


def check_operator(op_type: type[Operation]) -> None:
    """Raise `Error` unless the op's `OPERATOR`, if it has one, agrees with the schema and with its attributes."""
    if (declaring := declaring_class(op_type)) is None:
        return
    if not issubclass(op_type, circle.CircleOp):
        raise Error("an op with an OPERATOR must derive from circle.CircleOp, as circle.SingleResultOp does")
    operator = op_type.OPERATOR
    require(
        isinstance(operator, Builtin | Custom) and isinstance(operator.code, str),
        'OPERATOR must be as circle.Builtin("CUMSUM", "CumsumOptions") or circle.Custom("MyOp")',
    )
    regions = len(op_type.get_irdl_definition().regions)
    with_subgraphs = circle.TwoRegionOp | circle.CallOnceOp | circle.StablehloCompositeOp
    is_read = issubclass(op_type, with_subgraphs) or not regions
    require(is_read, "only IF, WHILE, CALL_ONCE and STABLEHLO_COMPOSITE are read with regions")
    subgraphs = operator.subgraphs if isinstance(operator, Builtin) else ()
    require(len(subgraphs) == regions, "the op needs a region for each field in `subgraphs`")
    if isinstance(operator, Builtin):
        _check_names(operator)
        _check_attributes(op_type, operator, vars(declaring).get("PROPS", op_type.PROPS))
    elif isinstance(operator, Custom):
        require(operator.read is None or callable(operator.read), "`read` must be a function of the custom bytes")
        require(operator.write is None or callable(operator.write), "`write` must be a function of the options")
        require(not isinstance(operator.ignored, str), "`ignored` must be a list of names")


def _listed(operator: Builtin) -> list[str]:
    result_type = [operator.result_type] if operator.result_type else []
    return [*operator.ignored, *operator.unsupported, *operator.subgraphs, *result_type]


def _check_names(operator: Builtin) -> None:
    codes = [code for code in enum_names("BuiltinOperator").values() if code != "CUSTOM"]
    require(operator.code in codes, f"the schema has no operator '{operator.code}'{suggestion(operator.code, codes)}")
    if (table := operator.options) is not None:
        tables = [*enum_names("BuiltinOptions").values(), *enum_names("BuiltinOptions2").values()]
        require(table in tables and table != "NONE", f"the schema has no table '{table}'{suggestion(table, tables)}")
    lists = operator.ignored, operator.unsupported, operator.not_stored
    require(not any(isinstance(each, str) for each in lists), "fields must be given as a list of names")
    fields = default_fields(operator)
    for key in (*_listed(operator), *operator.enums, *operator.renamed.values()):
        require(
            key in fields, f"{table or 'an operator without options'} has no field '{key}'{suggestion(key, fields)}"
        )
    for enum in operator.enums.values():
        is_enum = hasattr(schema, enum) and all(isinstance(number, int) for number in enum_names(enum))
        require(is_enum, f"the schema has no enumeration '{enum}'")


def _check_attributes(op_type: type[circle.CircleOp], operator: Builtin, declared: Mapping[str, object]) -> None:
    """`declared` are the attributes that the op had before any amendment."""
    fields = default_fields(operator)
    for key, prop in op_type.PROPS.items():
        if (field := operator.field_of(key)) in fields:
            require(key not in declared or field not in _listed(operator), f"the attribute '{key}' is also listed")
            _check_type(key, prop, fields[field], enum_of(operator, field, fields[field]))
        elif key in declared and key not in operator.not_stored:
            where = operator.options or f"{operator.code}, for which OPERATOR names no table of options"
            raise Error(f"the attribute '{key}' is no field of {where}{suggestion(key, fields)}")
        else:
            require(not prop.required, f"the attribute '{key}' needs a default, since a model does not store it")
    for key in fields:
        if key not in map(operator.field_of, op_type.PROPS) and key not in _listed(operator):
            remedy = "add one, or list it as `ignored` if it does not affect the result, or else as `unsupported`"
            raise Error(f"the field '{key}' of {operator.options} is no attribute; {remedy}")


def _check_type(key: str, prop: Prop[Any], default: object, cases: Mapping[int, str] | None) -> None:
    """The type of a vector or a string shows only in a model."""
    samples: Mapping[type, tuple[str, object]] = {bool: ("bool", True), int: ("int", 2), float: ("float", 0.5)}
    if cases:
        found = any(holds(prop, case) for case in cases.values())
        require(found, f"the attribute '{key}' must be a choice_prop of {', '.join(cases.values())}")
    elif type(default) in samples:
        kind, sample = samples[type(default)]
        hint = "; to read an enumeration's cases by name, list it in `enums`" if kind == "int" else ""
        require(holds(prop, sample), f"the field '{key}' needs {kind}_prop, not {prop.expected}{hint}")
