"""Printing a module as mlir-opt 22 does, but for the names of values, which it keeps."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from io import StringIO
from typing import IO, Any

from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    LocationAttr,
    ModuleOp,
    StringAttr,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from tosa_ext.dialects.base import place_of
from tosa_ext.dialects.base.locations import inner_names, op_name
from tosa_ext.dialects.unregistered import NAME_ATTRIBUTE
from tosa_ext.dialects.value_names import name_of
from tosa_ext.formats.mlir.attribute_printer import AttributePrinter
from tosa_ext.formats.mlir.custom_forms import CustomFormTrial, has_custom_form, is_always_complete

_VALUE_NAME = re.compile(r"[a-zA-Z$._-][a-zA-Z0-9$._-]*")


def print_module(module: ModuleOp, *, generic: bool = False, debuginfo: bool = False) -> str:
    stream = StringIO()
    write_module(stream, module, generic=generic, debuginfo=debuginfo)
    return stream.getvalue()


def write_module(
    stream: IO[str], module: ModuleOp, *, generic: bool, debuginfo: bool, elide_above: int | None = None
) -> None:
    """Without `debuginfo`, the only locations are names: those of a model's nodes must survive a round trip.

    A constant with more than `elide_above` elements is printed without its data, unless it is a splat or a resource.
    """
    printer = _Printer(stream, generic, debuginfo, elide_above)
    printer.print_op(module)
    printer.print_resources()
    stream.write("\n")


class _Printer(AttributePrinter):
    def __init__(self, stream: IO[str], generic: bool, debuginfo: bool, elide_above: int | None) -> None:
        super().__init__(stream, generic, elide_above)
        self._all_locations = debuginfo
        self._names: dict[SSAValue, str] = {}
        self._trial: CustomFormTrial | None = None
        """Set while a custom form is being tried, to note what it prints."""
        self._incomplete: set[Operation] = set()
        self._taken: set[str] = set()
        self._next_number: Counter[str] = Counter()

    def print_op(self, op: Operation) -> None:
        if isinstance(op, FuncOp):
            outer = self._taken, self._next_number
            self._taken, self._next_number = self._taken.copy(), self._next_number.copy()
        if op.results:
            self.print_list(op.results, self.print_ssa_value)
            self.print_string(" = ")
        outer_trial, self._trial = self._trial, None
        if self.print_generic_format or not has_custom_form(op) or not self._print_custom_form(op):
            self._print_generic_form(op)
        if outer_trial is not None:
            outer_trial.ops.add(op)
        self._trial = outer_trial
        self._print_location(op.location)
        if isinstance(op, FuncOp):
            self._taken, self._next_number = outer

    def _print_generic_form(self, op: Operation) -> None:
        self.print_string_literal(op_name(op))
        self.print_op_with_default_format(op)

    def _print_custom_form(self, op: Operation) -> bool:
        """Print nothing and return False if the form leaves out any part of the op."""
        if isinstance(op, FuncOp):
            self._print_function(op)
            return True
        parent = op.parent_op()
        prefix = "func." if isinstance(parent, FuncOp) else "builtin." if isinstance(parent, ModuleOp | None) else ""
        if is_always_complete(op):
            self.print_string(op.name.removeprefix(prefix))
            op.print(self)
            return True
        if op in self._incomplete:
            return False
        outer, self.stream = self.stream, (text := StringIO())
        self._trial = trial = CustomFormTrial(op)
        is_complete = trial.try_form(self)
        self.stream, self._trial = outer, None
        if not is_complete:
            self._incomplete.add(op)
            return False
        outer.write(op.name.removeprefix(prefix))
        outer.write(text.getvalue())
        return True

    def print_identifier_or_string_literal(self, string: str | StringAttr) -> None:
        if self._trial is not None and isinstance(string, str):
            self._trial.keys.add(string)
        super().print_identifier_or_string_literal(string)

    def print_op_attributes(self, attributes: Mapping[str, Attribute], **options: Any) -> bool:
        if NAME_ATTRIBUTE in attributes:
            attributes = {key: value for key, value in attributes.items() if key != NAME_ATTRIBUTE}
        return super().print_op_attributes(attributes, **options)

    def _print_function(self, function: FuncOp) -> None:
        self.print_string(f"func.func {function.sym_visibility.data} " if function.sym_visibility else "func.func ")
        self.print_symbol_name(function.sym_name)
        inputs, outputs = function.function_type.inputs.data, function.function_type.outputs.data
        self._print_signature_part(inputs if function.is_declaration else function.args, function.arg_attrs)
        if outputs:
            self.print_string(" -> ")
            if len(outputs) > 1 or any(entry.data for entry in function.res_attrs or ()) or str(outputs[0])[0] == "(":
                self._print_signature_part(outputs, function.res_attrs)
            else:
                self.print_attribute(outputs[0])
        self.print_op_attributes(function.attributes, print_keyword=True)
        if not function.is_declaration:
            self.print_string(" ")
            self.print_region(function.body, print_entry_block_args=False)

    def _print_signature_part(
        self, entries: Sequence[Attribute | BlockArgument], attributes: ArrayAttr[DictionaryAttr] | None
    ) -> None:
        def print_entry(index: int) -> None:
            entry, own = entries[index], attributes.data[index].data if attributes else {}
            if isinstance(entry, BlockArgument):
                self._print_argument(entry, own)
            else:
                self.print_attribute(entry)
                self.print_op_attributes(own)

        with self.in_parens():
            self.print_list(range(len(entries)), print_entry)

    def print_block_argument(self, arg: BlockArgument, print_type: bool = True) -> None:
        if print_type:
            self._print_argument(arg, {})
        else:
            self.print_ssa_value(arg)

    def _print_argument(self, argument: BlockArgument, attributes: Mapping[str, Attribute]) -> None:
        self.print_ssa_value(argument)
        self.print_string(": ")
        self.print_attribute(argument.type)
        self.print_op_attributes(attributes)
        self._print_location(argument.location)

    def _print_location(self, location: LocationAttr) -> None:
        if self._all_locations:
            self.print_string(" ")
            self.print_attribute(location)
        elif (name := place_of(location).name) is not None:
            self.print_string(" loc(")
            self.print_string_literal(name)
            if tensors := inner_names(location):
                self.print_string("(" if len(tensors) == 1 else "(fused[")
                self.print_list(tensors, self.print_string_literal)
                self.print_string(")" if len(tensors) == 1 else "])")
            self.print_string(")")

    def print_ssa_value(self, value: SSAValue) -> str:
        name = self._names.get(value)
        if name is None:
            name = self._names[value] = self._new_name(value)
        if self._trial is not None:
            self._trial.values.add(value)
        self.stream.write(f"%{name}")
        return name

    def _new_name(self, value: SSAValue) -> str:
        """xDSL's naming can give `x_1` to two values."""
        name = given if (given := name_of(value)) and _VALUE_NAME.fullmatch(given) else None
        stem = f"{name}_" if name else "arg" if isinstance(value, BlockArgument) else ""
        while name is None or name in self._taken:
            name = f"{stem}{self._next_number[stem] + stem.endswith('_')}"
            self._next_number[stem] += 1
        self._taken.add(name)
        return name
