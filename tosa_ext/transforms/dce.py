"""The `dce` pass."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnregisteredOp
from xdsl.ir import Operation, Region
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from tosa_ext.dialects.dominance import reachable_blocks
from tosa_ext.transforms.effects import is_dead


@dataclass(frozen=True)
class DcePass(ModulePass):
    """Removes ops whose results are unused and that have no effect, and blocks that no branch leads to."""

    name = "dce"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for owner in [inner for inner in op.walk(region_first=True) if not isinstance(inner, UnregisteredOp)]:
            for region in owner.regions:
                _erase_unreachable_blocks(region)
        erase_dead_ops(op)


def erase_dead_ops(root: Operation) -> None:
    pending, erased = list(root.walk(region_first=True))[:-1], set[Operation]()
    while pending:
        if (op := pending.pop()) not in erased and is_dead(op):
            within = list(op.walk())
            pending += [
                value.owner for inner in within for value in inner.operands if isinstance(value.owner, Operation)
            ]
            erased.update(within)
            Rewriter.erase_op(op)


def _erase_unreachable_blocks(region: Region) -> None:
    if region.first_block is not region.last_block:
        reachable = set(reachable_blocks(region))
        for block in [block for block in region.blocks if block not in reachable]:
            region.erase_block(block, safe_erase=False)
