"""Cutting a function at named tensors: `--from` and `--to`."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import Rewriter
from xdsl.traits import IsTerminator

from tosa_ext.dialects.base import op_error, place_of
from tosa_ext.dialects.functions import NAME_KEY, entry_function, public_functions
from tosa_ext.dialects.symbols import find_symbol
from tosa_ext.dialects.tensor_names import TensorNames
from tosa_ext.dialects.value_names import written_name
from tosa_ext.errors import Error, quoted, require, suggestion
from tosa_ext.transforms.effects import only_computes
from tosa_ext.transforms.symbol_dce import unused_symbols


class UnknownTensor(Error):
    """A name that no value of a function has."""


@dataclass(frozen=True)
class Cut:
    """The part of a function between some tensors. Without any, it is the whole module."""

    sources: Sequence[str] = ()
    """They become the first inputs; those of the function's own that are still needed follow."""
    targets: Sequence[str] = ()
    """They take the place of the outputs."""
    entry: str | None = None
    """By default `main`, or else the first public function that has all the names."""

    @staticmethod
    def of(sources: str | Sequence[str], targets: str | Sequence[str], entry: str | None = None) -> "Cut":
        lists = [[names] if isinstance(names, str) else names for names in (sources, targets)]
        for names in lists:
            is_list = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
            require(is_list, f"a cut takes the name of a tensor, or a list of names, got {names!r}")
        return Cut(lists[0], lists[1], entry)

    def __bool__(self) -> bool:
        return bool(self.sources or self.targets)

    def makes_input(self, key: str | int) -> bool:
        """Whether a key of `--input-shape` is meant for the function as it is after the cut."""
        return bool(self.sources) and (key in self.sources or f"%{key}" in self.sources or str(key).isdecimal())

    def apply(self, module: ModuleOp) -> None:
        """Leave in the module only the cut function, and what that refers to."""
        function, found = self._find(module)
        sources, targets = dict(found[: len(self.sources)]), found[len(self.sources) :]
        require(len(sources) == len(self.sources), "--from names a tensor twice")
        block = function.body.block
        if targets:
            Rewriter.replace_op(block.last_op or function, ReturnOp(*(value for value, _ in targets)))
            function.res_attrs = ArrayAttr(_named(name) for _, name in targets)
        kept = _needed_ops(module, block, set(sources), keeps_effects=not targets)
        if sources:
            _replace_inputs(function, sources, kept)
        for op in reversed(list(block.ops)):
            if op not in kept:
                block.erase_op(op)
        if sources:
            _drop_unused_inputs(function)
        function.update_function_type()
        for other in public_functions(module):
            if other is not function:
                other.sym_visibility = StringAttr("private")
        for unused in unused_symbols(module):
            if unused is not function:
                Rewriter.erase_op(unused)

    def _find(self, module: ModuleOp) -> tuple[FuncOp, list[tuple[SSAValue, str]]]:
        """The function, and each source and target with the name that it is to have."""
        functions = sorted(public_functions(module), key=lambda function: function.sym_name.data != "main")
        errors = []
        for function in functions if functions and self.entry is None else [entry_function(module, self.entry)]:
            if len(function.body.blocks) != 1:
                raise op_error(function, "must have a body of one block to be cut")
            names = TensorNames(function)
            try:
                given = [
                    name if name in names.keys else name.removeprefix("%") for name in (*self.sources, *self.targets)
                ]
                return function, [(_value(function, names, name), name) for name in given]
            except UnknownTensor as error:
                errors.append(error)
        raise errors[0]


WHOLE = Cut()


def _named(name: str) -> DictionaryAttr:
    return DictionaryAttr({NAME_KEY: StringAttr(name)})


def _value(function: FuncOp, names: TensorNames, name: str) -> SSAValue:
    """By the model's name, by a trace's key, by the name in the text, or by the name of the node that computes it."""
    values = names.meant_by(name) or ([names.keys[name]] if name in names.keys else [])
    base, _, number = name.rpartition("#")
    if not values and number in (numbered := {str(at): each for at, each in enumerate(names.bearers.get(base, ()))}):
        values = [numbered[number]]
    values = values or [each for each in dict.fromkeys(names.keys.values()) if written_name(each) == name]
    values = values or _node_result(function, name)
    if not values:
        hint = suggestion(name, names.bearers) or "; `tosa-ext opt` prints the names"
        raise UnknownTensor(f"{quoted(function.sym_name.data)} has no tensor {quoted(name)}{hint}")
    bearers = names.bearers.get(name, values)
    if len(values) > 1:
        choices = ", ".join(quoted(f"{name}#{bearers.index(value)}") for value in values[:5])
        raise Error(f"{len(values)} tensors have the name {quoted(name)}; choose one by its number, as in {choices}")
    (value,) = values
    if isinstance(value.owner, Operation) and value.owner.parent is not function.body.block:
        raise op_error(value.owner, f"computes {quoted(name)} inside a region, where a graph cannot be cut")
    if len(bearers) > 1:
        logging.getLogger("tosa_ext").warning(
            f"{len(bearers)} ops have the name {quoted(name)}; the cut is at the last"
        )
    return value


def _node_result(function: FuncOp, name: str) -> list[SSAValue]:
    """The result of the ONNX node of this name, if there is one. `check` and errors report nodes, and not tensors."""
    nodes = [op for op in function.walk() if op.dialect_name() == "onnx" and place_of(op.location).name == name]
    results: list[SSAValue] = [result for node in nodes for result in node.results]
    require(
        len(results) < 2, f"the node {quoted(name)} computes several tensors; name one, as `tosa-ext opt` prints it"
    )
    return results


def _needed_ops(module: ModuleOp, block: Block, given: set[SSAValue], keeps_effects: bool) -> set[Operation]:
    """The ops that lead from the given values to the outputs, and those that write what any of them may read."""
    kept: set[Operation] = set()

    def keep(pending: list[Operation]) -> None:
        while pending:
            if (op := pending.pop()) not in kept:
                kept.add(op)
                owners = (value.owner for inner in op.walk() for value in inner.operands if value not in given)
                pending += [owner for owner in owners if isinstance(owner, Operation) and owner.parent is block]

    @cache
    def within(root: Operation) -> list[Operation]:
        """The ops that running this one may run, but for terminators and the calls of functions with a body."""
        roots, ops = [root], []
        for op in (op for each in roots for op in each.walk()):
            callee = find_symbol(module, op.callee.root_reference.data) if isinstance(op, CallOp) else None
            if isinstance(callee, FuncOp) and not callee.is_declaration:
                roots += [] if callee in roots else [callee]
            elif not isinstance(op, FuncOp) and not op.has_trait(IsTerminator, value_if_unregistered=False):
                ops.append(op)
        return ops

    keep(list(block.ops)[-1:])
    if keeps_effects or not all(only_computes(inner) for op in kept for inner in within(op)):
        keep([op for op in block.ops if any(not inner.results for inner in within(op))])
    return kept


def _replace_inputs(function: FuncOp, sources: Mapping[SSAValue, str], kept: set[Operation]) -> None:
    block = function.body.block
    used = {operand for op in kept for inner in op.walk() for operand in inner.operands}
    others = function.arg_attrs.data if function.arg_attrs else [DictionaryAttr({})] * len(block.args)
    for index, (value, name) in enumerate(sources.items()):
        require(value in used, f"no output depends on {quoted(name)}, so the graph cannot start there")
        value.replace_all_uses_with(block.insert_arg(value.type, index))
    function.arg_attrs = ArrayAttr([*map(_named, sources.values()), *others])


def _drop_unused_inputs(function: FuncOp) -> None:
    block, attributes = function.body.block, function.arg_attrs or ()
    function.arg_attrs = ArrayAttr([each for each, arg in zip(attributes, block.args, strict=True) if arg.first_use])
    for argument in reversed(block.args):
        if argument.first_use is None:
            block.erase_arg(argument)
