"""What `builtin.module(func.func(...))` means: a nested pass sees the ops of that kind, and no others."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.traits import SymbolOpInterface

MODULE, FUNCTION, ANY = "builtin.module", "func.func", "any"
_ANCHORS = "nested_in"


def nest(module_pass: ModulePass, anchors: Sequence[str]) -> ModulePass:
    """Record on a new pass object the ops that it is nested in, below the outermost module.

    The pass is marked and not wrapped, so that its class, its name and its declarations stay as they are.
    """
    if anchors:
        vars(module_pass)[_ANCHORS] = tuple(anchors)
    return module_pass


@contextmanager
def scopes(module_pass: ModulePass, root: ModuleOp) -> Iterator[list[ModuleOp]]:
    """The modules to apply the pass to. For a pass on functions, a module holds only those and what they refer to."""
    anchors = getattr(module_pass, _ANCHORS, ())
    modules: list[ModuleOp] = [root]
    parents: list[ModuleOp] = []
    for anchor in anchors:
        parents = modules if anchor != MODULE else []
        modules = [op for each in modules for op in each.ops if isinstance(op, ModuleOp) and anchor != FUNCTION]
    hidden = {parent: _hide_all_but_functions(parent) for parent in parents}
    try:
        yield parents + modules
    finally:
        for parent, ops in hidden.items():
            _put_back(parent, ops)


def _hide_all_but_functions(module: ModuleOp) -> list[tuple[Operation, Operation | None]]:
    """Detach the ops, and give each with the one that followed it."""
    hidden = [(op, op.next_op) for op in module.ops if not _is_seen_from_functions(op)]
    for op, _ in hidden:
        op.detach()
    return hidden


def _is_seen_from_functions(op: Operation) -> bool:
    return isinstance(op, FuncOp) or (op.get_trait(SymbolOpInterface) is not None and not op.regions)


def _put_back(module: ModuleOp, hidden: Sequence[tuple[Operation, Operation | None]]) -> None:
    block, last = module.body.block, None
    for op, following in reversed(hidden):
        # If the pass replaced the function that followed, the hidden ops still keep their own order.
        if before := following if following and following.parent is block else last:
            block.insert_op_before(op, before)
        else:
            block.add_op(op)
        last = op
