"""Keeping what has no class here, with all that is needed to write it again."""

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects.builtin import SymbolRefAttr, UnitAttr
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects import circle
from tosa_ext.dialects.circle import note_keys
from tosa_ext.errors import require
from tosa_ext.formats.circle.bytecode import bytecode_of
from tosa_ext.formats.circle.model_file import ModelFile
from tosa_ext.formats.circle.notes import as_attribute
from tosa_ext.formats.circle.options import fields_of, table_name
from tosa_ext.formats.circle.tables import Table, numbers, text

SCRATCH = "scratch tensor"
CONSTANT_SUFFIX = " constant"
SUBGRAPH_FIELDS = (
    "body_subgraph_index",
    "comparator_subgraph_index",
    "cond_subgraph_index",
    "decomposition_subgraph_index",
    "else_subgraph_index",
    "init_subgraph_index",
    "subgraph",
    "then_subgraph_index",
    "update_computation_subgraph_index",
)
"""The fields of options that number a subgraph. In an opaque op they hold the symbol of its function."""
SUBGRAPH_LIST_FIELDS = ("branch_subgraph_indices", "called_computations")


def opaque_op(name: str, operands: Sequence[SSAValue], types: Sequence[Attribute], **details: Any) -> circle.OpaqueOp:
    stated = {key: value for key, value in details.items() if value is not None}
    return circle.OpaqueOp.make(*operands, result_types=types, op_name=name, **stated)


def kept_constant(type_name: str, type: Attribute, file: ModelFile, tensor: Table) -> circle.OpaqueOp:
    require(tensor.sparsity is None, f"sparse tensors of type {type_name} are not supported")
    return opaque_op(type_name + CONSTANT_SUFFIX, [], [type], data=as_attribute(file.contents(tensor.buffer)))


def kept_operator(
    file: ModelFile,
    operator: Table,
    operands: Sequence[SSAValue],
    types: Sequence[Attribute],
    reason: str,
    symbol: Callable[[int], SymbolRefAttr],
) -> circle.OpaqueOp:
    details: dict[str, Any] = {"reason": reason or None, "version": file.operator_code(operator).version}
    if options := operator.builtinOptions or operator.builtinOptions2:
        fields = {key: _kept_field(key, value, symbol) for key, value in fields_of(options).items()}
        details |= {"options_table": table_name(options), "options": as_attribute(fields)}
    if (data := file.custom_bytes(operator)) is not None:
        details["custom_options"] = as_attribute(data)
    if (code := bytecode_of(file, operator)) is not None:
        details["data"] = as_attribute(code)
    op = opaque_op(file.opcode(operator), operands, types, **details)
    if file.has_unknown_options(operator):
        op.attributes[note_keys.NEWER_OPTIONS] = UnitAttr()
    return op


def _kept_field(key: str, value: Any, symbol: Callable[[int], SymbolRefAttr]) -> Any:
    if key in SUBGRAPH_FIELDS:
        return symbol(value)
    if key in SUBGRAPH_LIST_FIELDS and value is not None:
        return list(map(symbol, numbers(value)))
    return text(value) if isinstance(value, bytes) else value
