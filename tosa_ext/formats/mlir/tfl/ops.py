"""From a `tfl` op to the Circle op that the same op in a `.tflite` file would become."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import DictionaryAttr, StringAttr, SymbolRefAttr, TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tosa_ext.dialects import circle
from tosa_ext.dialects.arith import ArithConstantOp
from tosa_ext.dialects.base import ConstantOp, DenseAttr, TensorInfo, TensorOp
from tosa_ext.dialects.unregistered import NAME_ATTRIBUTE, UnknownOp
from tosa_ext.errors import Error, require, suggestion
from tosa_ext.formats.mlir.op_names import COMPOSITE, known_op
from tosa_ext.formats.mlir.tfl.attributes import circle_attributes, composite_entries, custom_code_and_bytes
from tosa_ext.formats.mlir.tfl.constants import sparse_entries, stored_values
from tosa_ext.formats.mlir.tfl.control_flow import calling_region, complete_branches, isolate_loop

_RENAMED = {
    "tfl.pseudo_qconst": "pseudo_const",
    "tfl.pseudo_sparse_qconst": "pseudo_sparse_const",
    "tfl.basic_lstm": "lstm",
    COMPOSITE: "stablehlo_composite",
}
_DEFAULTS = {"tfl.basic_lstm": {"fused_activation_function": StringAttr("TANH"), "kernel_type": StringAttr("BASIC")}}
"""Where TFLite's differ from Circle's."""
_WITHOUT_OPERATOR = ("external_const", "NumericVerify")
"""TFLite's ops that have no Circle op, and whose names are not those of the schema's operators."""


class TflConverter:
    def __init__(self, context: Context, functions: Sequence[FuncOp]) -> None:
        self.converted: list[Operation] = []
        self._context = context
        self._functions = {function.properties.get("sym_name"): function for function in functions}

    def convert(self, op: UnknownOp) -> None:
        written = op.op_name.data
        name = _RENAMED.get(written, written.removeprefix("tfl."))
        entries = {**_DEFAULTS.get(written, {}), **op.properties, **op.attributes}
        del entries[NAME_ATTRIBUTE]
        require(not op.successors, "cannot have successors")
        _check_qtype(op, entries)
        for operand in dict.fromkeys(op.operands):
            self._convert_constant(operand)
        if name == "custom":
            self._replace(op, self._custom(op, entries))
        elif op_type := known_op(self._context, f"circle.{name}") or self._operators.get(name.upper()):
            assert issubclass(op_type, TensorOp)
            self._replace(op, _circle_op(op, op_type, self._respelled(op, entries)))
        elif not op.regions and (name in _WITHOUT_OPERATOR or name.upper() in _builtin_names()):
            # The name is TFLite's, so that no writer takes these options for the fields of the schema's table.
            options = {"options": DictionaryAttr(entries)} if entries else {}
            self._replace(op, _opaque(op, op_name=written, **options))
        elif not self._context.allow_unregistered:
            known = [each.name.replace("circle.", "tfl.") for each in circle.CIRCLE.ops]
            raise Error(f"has no counterpart in the circle dialect{suggestion(written, known)}")

    def _respelled(self, op: UnknownOp, entries: dict[str, Attribute]) -> dict[str, Attribute]:
        """For the ops whose attributes do not match Circle's one for one."""
        match op.op_name.data:
            case "tfl.pseudo_sparse_const" | "tfl.pseudo_sparse_qconst":
                return sparse_entries(entries)
            case "tfl.call_once":
                entries["subgraph"] = self._give_region(op, entries, "session_init_function")
            case "stablehlo.composite":
                self._give_region(op, entries, "decomposition")
                return composite_entries(entries)
        return entries

    def _replace(self, old: Operation, new: Operation) -> None:
        """The new op may have more results."""
        new.location = old.location
        Rewriter.insert_op(new, InsertPoint.before(old))
        for result, replacement in zip(old.results, new.results, strict=False):
            result.replace_all_uses_with(replacement)
            replacement.name_hint = result.name_hint
        Rewriter.erase_op(old)
        self.converted.append(new)

    def _give_region(self, op: Operation, entries: dict[str, Attribute], key: str) -> StringAttr:
        """A Circle op holds as a region the code that TFLite's op only names. It returns that name."""
        named = entries.pop(key, None)
        name = named.root_reference if isinstance(named, SymbolRefAttr) else named
        if not isinstance(name, StringAttr) or name not in self._functions:
            raise Error(f"needs the name of a function of this file as its '{key}'")
        if key == "session_init_function":
            self._functions[name].sym_visibility = StringAttr("private")
        op.add_region(calling_region(op, name.data))
        return name

    @cached_property
    def _operators(self) -> Mapping[str, type[circle.CircleOp]]:
        """By the operator's name in a model's file, which also finds the ops of proposals."""
        from tosa_ext.formats.circle.operators import op_types_in

        return op_types_in(self._context)

    def _convert_constant(self, value: SSAValue) -> None:
        op = value.owner
        if isinstance(op, ArithConstantOp) and isinstance(value.type, TensorType) and "value" in op.properties:
            self._replace(op, _circle_op(op, circle.PseudoConstOp, op.properties | op.attributes))

    def _custom(self, op: Operation, entries: dict[str, Attribute]) -> Operation:
        from tosa_ext.formats.circle.model_file import custom_opcode
        from tosa_ext.formats.circle.operators import custom_attributes

        code, data = custom_code_and_bytes(entries)
        if op_type := self._operators.get(custom_opcode(code)):
            return op_type.make(*op.operands, result_types=op.result_types, **custom_attributes(op_type, data))
        options = {"custom_options": DenseAttr.of(np.frombuffer(data, np.uint8))} if data else {}
        return _opaque(op, op_name=custom_opcode(code), **options)


def _builtin_names() -> Sequence[str]:
    from tosa_ext.formats.circle.tables import enum_names

    return list(enum_names("BuiltinOperator").values())


def _circle_op(op: Operation, op_type: type[TensorOp], entries: Mapping[str, Attribute]) -> Operation:
    attributes, carried = circle_attributes(op_type, entries), list[SSAValue]()
    if issubclass(op_type, ConstantOp) and "value" in attributes and len(op.results) == 1:
        attributes["value"] = stored_values(attributes["value"], op.results[0].type)
    elif issubclass(op_type, circle.ReshapeOp) and len(op.operands) == 2 and _may_hold_zero(op.operands[1]):
        # In Circle, a 0 stands for the input's dimension.
        attributes["literal_zero"] = op_type.PROPS["literal_zero"].wrap(True)
    elif issubclass(op_type, circle.IfOp):
        complete_branches(op)
    elif issubclass(op_type, circle.WhileOp):
        carried = isolate_loop(op)
    operands, types = [*op.operands, *carried], [*op.result_types, *(value.type for value in carried)]
    if issubclass(op_type, circle.RecurrentOp):
        # The region of a `tfl.lstm` only guides TFLite's quantizer.
        return op_type.from_parsed(operands, types + op_type.state_types(operands), attributes)
    return op_type.from_parsed(operands, types, attributes, [op.detach_region(region) for region in op.regions])


def _opaque(op: Operation, **details: Any) -> Operation:
    require(not op.regions, "cannot have regions")
    return circle.OpaqueOp.make(*op.operands, result_types=op.result_types, **details)


def _check_qtype(op: Operation, entries: Mapping[str, Attribute]) -> None:
    if "qtype" in entries and op.results:
        stated, element = (TensorInfo.of_type(type).element for type in (entries["qtype"], op.results[0].type))
        require(stated == element, "has a qtype that differs from its result's type")


def _may_hold_zero(shape: SSAValue) -> bool:
    op = shape.owner
    value = op.properties.get("value") if isinstance(op, circle.PseudoConstOp) else None
    return not isinstance(value, DenseAttr) or value.is_elided or not value.distinct_elements().all()
