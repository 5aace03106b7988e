"""The `cse` pass. xDSL's merges ops whose regions differ in a type."""

from collections.abc import Hashable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnregisteredOp
from xdsl.ir import Block, Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.traits import IsolatedFromAbove

from tosa_ext.dialects.equivalence import ProgramKeys
from tosa_ext.transforms.dce import erase_dead_ops
from tosa_ext.transforms.effects import only_computes


@dataclass(frozen=True)
class CsePass(ModulePass):
    """Merges ops without effects that compute the same thing, bit for bit, and removes unused ones."""

    name = "cse"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        erase_dead_ops(op)
        _merge_within(op, {}, ProgramKeys())


def _merge_within(op: Operation, outer: dict[Hashable, Operation], keys: ProgramKeys) -> None:
    """`outer` holds the ops that are sure to have run before this one."""
    known = {} if isinstance(op, UnregisteredOp) or op.has_trait(IsolatedFromAbove) else outer
    for region in op.regions:
        before = len(known)
        for block in region.blocks:
            at_start = len(known)
            _merge_in_block(block, known, keys)
            # Of a region's blocks, the first is sure to have run before the others.
            if block is not region.first_block:
                _forget_after(at_start, known)
        _forget_after(before, known)


def _merge_in_block(block: Block, known: dict[Hashable, Operation], keys: ProgramKeys) -> None:
    for op in list(block.ops):
        if op.regions:
            _merge_within(op, known, keys)
        if only_computes(op) and (first := known.setdefault(keys.of_op(op), op)) is not op:
            for old, new in zip(op.results, first.results, strict=True):
                old.replace_all_uses_with(new)
            Rewriter.erase_op(op)


def _forget_after(count: int, known: dict[Hashable, Operation]) -> None:
    while len(known) > count:
        known.popitem()
