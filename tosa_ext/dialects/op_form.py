"""Checking an op against its definition (how many operands, of which kinds, which properties), in plain words."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import NoneType, TensorType, UnrankedTensorType
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    OptionalDef,
    RangeLengthConstraint,
    RangeOf,
    SingleBlockRegionDef,
    VariadicDef,
    VerificationContext,
)
from xdsl.utils.exceptions import VerifyException

from tosa_ext.errors import Error, require, suggestion

_KIND_NAMES = {TensorType: "a tensor", UnrankedTensorType: "a tensor", NoneType: "none"}


def check_form(op: Operation) -> None:
    if not isinstance(op, IRDLOperation):
        return
    definition = op.get_irdl_definition()
    # An attribute of an older version of the op comes first, since it explains any other fault.
    for key, hint in getattr(op, "ATTRIBUTE_HINTS", {}).items():
        require(key not in op.attributes and key not in op.properties, hint)
    _check_count("operand", definition.operands, len(op.operands))
    _check_count("result", definition.results, len(op.results))
    _check_count("region", definition.regions, len(op.regions))
    _check_kinds("operand", definition.operands, op.operands)
    _check_kinds("result", definition.results, op.results)
    for (name, region_def), region in zip(definition.regions, op.regions, strict=False):
        single = not isinstance(region_def, SingleBlockRegionDef) or len(region.blocks) == 1
        require(single, f"region '{name}' must have one block")
    for key, value in op.properties.items():
        if key not in definition.properties:
            raise Error(f"has no attribute '{key}'{suggestion(key, definition.properties)}")
        if not definition.properties[key].constr.verifies(value):
            raise Error(f"attribute '{key}' cannot be {str(value)[:80]}")
    for key, property_def in definition.properties.items():
        require(key in op.properties or isinstance(property_def, OptionalDef), f"requires attribute '{key}'")


def _check_count(what: str, definitions: Sequence[tuple[str, Any]], count: int) -> None:
    least = sum(not isinstance(definition, VariadicDef) for _, definition in definitions)
    optional = sum(isinstance(definition, OptionalDef) for _, definition in definitions)
    unbounded = least + optional < len(definitions)
    if count < least or (count > least + optional and not unbounded):
        number = f"at least {least}" if unbounded else f"{least} to {least + optional}" if optional else str(least)
        names = f" ({', '.join(name for name, _ in definitions)})" if definitions else ""
        raise Error(f"expects {number} {what}{'s' * ((least + optional) != 1)}{names}, got {count}")


def _check_kinds(what: str, definitions: Sequence[tuple[str, Any]], values: Sequence[SSAValue]) -> None:
    # The one variadic among them takes what the others leave.
    extra, first = len(values) - len(definitions), 0
    for name, definition in definitions:
        last = first + 1 + extra * isinstance(definition, VariadicDef)
        for index in range(max(first, 0), min(last, len(values))):
            try:
                definition.constr.verify((values[index].type,), VerificationContext())
            except VerifyException:
                wanted = _describe(definition.constr)
                raise Error(f"{what} #{index} ({name}) must be {wanted}, got {values[index].type}") from None
        first = last


def _describe(constraint: object) -> str:
    if isinstance(constraint, RangeLengthConstraint):
        constraint = constraint.constraint
    kinds = (constraint.constr.get_bases() or ()) if isinstance(constraint, RangeOf) else ()
    return " or ".join(sorted({_KIND_NAMES.get(kind, f"a !{kind.name}") for kind in kinds})) or "of another type"
