"""Verifying a module's structure, as MLIR does, and then each op's own rules.

xDSL's entry point would print the whole module, weights and all, into each error. It also lets a value be used before
its definition, and searches the module anew for each call.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

from xdsl.dialects.builtin import ModuleOp, StringAttr, UnregisteredOp
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoTerminator, SymbolTable
from xdsl.utils.exceptions import VerifyException

from tosa_ext.dialects.base import TensorOp, attach, op_error
from tosa_ext.dialects.dominance import dominator_tree
from tosa_ext.dialects.op_form import check_form
from tosa_ext.dialects.verified_forms import VerifiedForms
from tosa_ext.errors import Error, ErrorList, quoted, require, suggestion

_MOST_SUGGESTED_FROM = 50
"""Comparing names is slow, and every function may have such an error."""


def verify(module: ModuleOp, passed: VerifiedForms | None = None) -> None:
    """Raise the first error of each function. `passed` may be kept from one pass of a pipeline to the next."""
    passed = passed or VerifiedForms()
    passed.start_verification()
    try:
        check_form(module)
    except Error as error:
        raise attach(error, module) from None
    _verify_symbol_table(module, passed)


def _verify_symbol_table(table: Operation, passed: VerifiedForms) -> None:
    verifier = _Verifier(passed)
    ops = [op for region in table.regions for block in region.blocks for op in block.ops]
    # Symbols are checked before the bodies that refer to them, so that no rule meets a malformed op.
    _for_each(ops, verifier.declare)
    _for_each([op for op in ops if isinstance(op, FuncOp)], verifier.check)


def _for_each(ops: Iterable[Operation], check: Callable[[Operation], None]) -> None:
    errors = []
    for op in ops:
        try:
            check(op)
        except Error as error:
            errors.append(attach(error, op))
            if op.results:  # Later ops may use them.
                break
    if errors:
        raise ErrorList(errors)


class _Verifier:
    """Checks the ops of one module, each after those that define its operands."""

    def __init__(self, passed: VerifiedForms) -> None:
        self._passed = passed
        self._symbols: dict[str, Operation] = {}
        self._visible: set[SSAValue] = set()
        self._outside: list[set[SSAValue]] = []
        self._own_rules: Mapping[type[Operation], Callable[[Any], None]] = {
            FuncOp: _check_function,
            ReturnOp: _check_return,
            CallOp: self._check_call,
        }

    def declare(self, op: Operation) -> None:
        if isinstance(op, FuncOp):
            check_form(op)
        else:
            self.check(op)
        if isinstance(name := op.properties.get("sym_name"), StringAttr):
            require(self._symbols.setdefault(name.data, op) is op, f"redefinition of symbol named {quoted(name.data)}")

    def check(self, op: Operation) -> None:
        try:
            self._check_placement(op)
            if form := self._passed.form_of(op):
                if not self._passed.has_passed(form):
                    _check_own_rules(op)
                    self._passed.add(form)
            elif isinstance(op, ModuleOp):
                verify(op)
            elif op.regions and _holds_symbols(op):
                _verify_symbol_table(op, self._passed)
                _check_own_rules(op)
            elif rule := self._own_rules.get(type(op)):
                check_form(op)
                rule(op)
                self._check_regions(op)
            else:
                self._check_regions(op)
                _check_own_rules(op)
            if op.regions and not op.has_trait(NoTerminator):
                _check_terminators(op)
        except Error as error:
            raise attach(error, op) from None
        self._visible.update(op.results)

    def _check_placement(self, op: Operation) -> None:
        for index, operand in enumerate(op.operands):
            if operand not in self._visible:
                isolated = any(operand in values for values in self._outside)
                require(not isolated, f"operand #{index} is defined outside a region that is isolated from above")
                raise Error(f"operand #{index} does not dominate this use")
        if op.next_op is not None and (op.successors or op.has_trait(IsTerminator, value_if_unregistered=False)):
            raise Error("must be the last operation in the parent block")
        for successor in op.successors:
            require(successor.parent is op.parent_region(), "branches to a block of another region")
            require(successor.prev_block is not None, "branches to the entry block of its region")

    def _check_regions(self, op: Operation) -> None:
        if not op.regions:
            return
        # A subclass of the trait does not count: TOSA's control flow has one only to stop xDSL's passes hoisting.
        if isolated := IsolatedFromAbove() in op.traits:
            self._outside.append(self._visible)
            self._visible = set()
        try:
            for region in op.regions:
                if isinstance(op, UnregisteredOp):
                    # Such a region may be a graph, in which a value can be used before it is defined.
                    self._check_in_any_order(region, list(region.blocks))
                elif region.first_block is not None:
                    self._check_region(region)
        finally:
            if isolated:
                self._visible = self._outside.pop()

    def _check_region(self, region: Region) -> None:
        """A block sees the values of the blocks that dominate it."""
        dominated = dominator_tree(region)
        pending = [(region.blocks[0], False)]
        while pending:
            block, is_done = pending.pop()
            if is_done:
                self._visible.difference_update(_values_of(block))
            else:
                self._visible.update(block.args)
                for op in block.ops:
                    self.check(op)
                pending += [(block, True), *((inner, False) for inner in reversed(dominated[block]))]
        if unreachable := [block for block in region.blocks if block not in dominated]:
            self._check_in_any_order(region, unreachable)

    def _check_in_any_order(self, region: Region, blocks: Iterable[Block]) -> None:
        values = [value for block in region.blocks for value in _values_of(block)]
        self._visible.update(values)
        for op in (op for block in blocks for op in block.ops):
            self.check(op)
        self._visible.difference_update(values)

    def _check_call(self, call: CallOp) -> None:
        name = call.callee.root_reference.data
        callee = self._symbols.get(name)
        if not isinstance(callee, FuncOp):
            hint = suggestion(name, islice(self._symbols, _MOST_SUGGESTED_FROM))
            raise Error(f"{quoted(name)} does not reference a valid function{hint}")
        _check_types("operand", call.operand_types, f"{quoted(name)} takes", callee.function_type.inputs.data)
        _check_types("result", call.result_types, f"{quoted(name)} returns", callee.function_type.outputs.data)


def _values_of(block: Block) -> list[SSAValue]:
    return [*block.args, *(result for op in block.ops for result in op.results)]


def _holds_symbols(op: Operation) -> bool:
    if isinstance(op, UnregisteredOp):
        return any(isinstance(inner, FuncOp) for region in op.regions for block in region.blocks for inner in block.ops)
    return op.has_trait(SymbolTable)


def _check_own_rules(op: Operation) -> None:
    try:
        op.verify_()
    except (Error, MemoryError):
        raise
    except Exception as error:
        if isinstance(op, TensorOp):
            if not isinstance(error, VerifyException):
                raise
            # This repeats xDSL's checks to put the fault in plain words, so it runs only after one has failed.
            check_form(op)
        # xDSL's rules also refuse an op by failing an assertion.
        reason = str(error) if isinstance(error, VerifyException) else f"is refused by xDSL's verifier: {error!r}"
        raise Error(" ".join(reason[:500].split())) from None


def _check_terminators(op: Operation) -> None:
    for block in (block for region in op.regions for block in region.blocks):
        if block.last_op is None:
            raise Error("has an empty block: expect at least a terminator")
        if not block.last_op.has_trait(IsTerminator):
            raise op_error(block.last_op, "ends a block with no terminator, such as a return")


def _check_function(function: FuncOp) -> None:
    parent = function.parent_op()
    require(parent is not None and _holds_symbols(parent), "must stand directly in a module")
    visibility = function.sym_visibility.data if function.sym_visibility else "public"
    require(visibility in ("public", "private", "nested"), f"has the unknown visibility {quoted(visibility)}")
    type = function.function_type
    for key, given, types in (("arg", function.arg_attrs, type.inputs), ("res", function.res_attrs, type.outputs)):
        if given is not None and len(given) != len(types):
            raise Error(f"{key}_attrs must have {len(types)} entries, got {len(given)}")
    if function.is_declaration:
        require(visibility != "public", "symbol declaration cannot have public visibility; add a body, or 'private'")
    else:
        _check_types("argument", [argument.type for argument in function.args], "its type has", type.inputs.data)


def _check_return(op: ReturnOp) -> None:
    function = op.parent_op()
    if not isinstance(function, FuncOp):
        raise Error("expects parent op 'func.func'")
    name = quoted(function.sym_name.data)
    _check_types("operand", op.operand_types, f"function {name} returns", function.function_type.outputs.data)


def _check_types(what: str, types: Iterable[Attribute], other: str, expected: tuple[Attribute, ...]) -> None:
    given = tuple(types)
    require(len(given) == len(expected), f"has {len(given)} {what}s, but {other} {len(expected)}")
    for index, (type, wanted) in enumerate(zip(given, expected, strict=True)):
        if type is not wanted and type != wanted:
            raise Error(f"type mismatch: {what} #{index} is {type}, but {other} {wanted}")
