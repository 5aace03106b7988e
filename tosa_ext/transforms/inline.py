"""The `inline` pass."""

from dataclasses import dataclass
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr, UnregisteredOp
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.traits import SymbolOpInterface

from tosa_ext import limits
from tosa_ext.dialects.functions import functions_of
from tosa_ext.transforms.symbol_dce import unused_symbols

_PRIVATE = StringAttr("private")


@dataclass(frozen=True)
class InlinePass(ModulePass):
    """Replaces calls by their callees' bodies, and removes the private functions that are then unused."""

    name = "inline"
    NEEDS_MODULE: ClassVar[bool] = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for module in [inner for inner in op.walk() if isinstance(inner, ModuleOp)]:
            _Inliner(module).run()
        for unused in unused_symbols(op):
            if isinstance(unused, FuncOp) and not unused.is_declaration:
                Rewriter.erase_op(unused)


class _Inliner:
    def __init__(self, module: ModuleOp) -> None:
        self._module, self._functions = module, functions_of(module)
        self._inlinable = {function for function in self._functions.values() if _can_inline(function)}
        self._sizes: dict[FuncOp, int] = {}
        """The number of ops in each function, with all those that inlining copies into it."""
        for function in self._functions.values():
            self._measure(function)

    def run(self) -> None:
        # Calls are expanded only in the functions that stay. Expanding all would be quadratic in a chain of calls.
        kept = {each for each in self._sizes if each not in self._inlinable or each.sym_visibility != _PRIVATE}
        kept.update(callee for each in self._sizes for call, callee in self._calls(each) if _has_no_inline(call))
        limits.INLINED_OPS.check(sum(self._sizes[function] - sum(1 for _ in function.walk()) for function in kept))
        for function in [each for each in self._sizes if each in kept]:
            pending = self._inlined_calls(function)
            while pending:
                pending += [found for op in _replace_by_body(*pending.pop()) for found in self._inlined_calls(op)]

    def _calls(self, op: Operation) -> list[tuple[CallOp, FuncOp]]:
        calls = [call for call in op.walk() if isinstance(call, CallOp) and _symbol_table_of(call) is self._module]
        return [(call, self._functions[call.callee.root_reference.data]) for call in calls]

    def _inlined_calls(self, op: Operation) -> list[tuple[CallOp, FuncOp]]:
        return [
            (call, callee) for call, callee in self._calls(op) if callee in self._inlinable and not _has_no_inline(call)
        ]

    def _measure(self, root: FuncOp) -> None:
        """Find each function's size after inlining, callees first. A recursive function is marked as not inlinable."""
        path = {} if root in self._sizes else {root: iter(self._calls(root))}
        while path:
            function, calls = next(reversed(path.items()))
            _, callee = next(calls, (None, None))
            if callee is None:
                # A callee's function op and its return are not copied.
                added = sum(self._sizes[inlined] - 2 for _, inlined in self._inlined_calls(function))
                self._sizes[path.popitem()[0]] = added + sum(1 for _ in function.walk())
            elif callee in path:
                self._inlinable.discard(callee)
            elif callee not in self._sizes:
                path[callee] = iter(self._calls(callee))


def _symbol_table_of(op: Operation) -> Operation | None:
    """The module around the op's function."""
    parent = op.parent_op()
    while parent is not None and not isinstance(parent, FuncOp | ModuleOp):
        parent = parent.parent_op()
    return parent.parent_op() if isinstance(parent, FuncOp) else parent


def _has_no_inline(op: CallOp | FuncOp) -> bool:
    return "no_inline" in op.attributes


def _can_inline(function: FuncOp) -> bool:
    """Not if it holds an unknown op, a symbol or an affine op, whose meaning may depend on the function around it."""
    if (
        _has_no_inline(function)
        or len(function.body.blocks) != 1
        or not isinstance(function.body.block.last_op, ReturnOp)
    ):
        return False
    return not any(
        isinstance(op, UnregisteredOp) or op.has_trait(SymbolOpInterface) or op.dialect_name() == "affine"
        for op in function.body.walk()
    )


def _replace_by_body(call: CallOp, callee: FuncOp) -> list[Operation]:
    values: dict[SSAValue, SSAValue] = dict(zip(callee.args, call.operands, strict=True))
    *body, end = callee.body.block.ops
    copies = [op.clone(values) for op in body]
    Rewriter.replace_op(call, copies, [values[result] for result in end.operands])
    return copies
