"""Keeping locations through passes that know nothing of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from xdsl.dialects.builtin import LocationAttr, ModuleOp, UnknownLoc
from xdsl.ir import Operation


@contextmanager
def keeping_locations(module: ModuleOp) -> Iterator[None]:
    """Give a location to each op that the enclosed pass creates without one.

    An op that took another's place gets that op's location, and an op that feeds only new ops gets theirs. Any other
    gets that of its nearest neighbour. An argument that is given a new type keeps its own.
    """
    before = {op: [operand.owner for operand in op.operands] for op in module.walk()}
    arguments = {block: block.args for op in before for region in op.regions for block in region.blocks}
    yield
    for block, old_arguments in arguments.items():
        for old, new in zip(old_arguments, block.args, strict=False):
            if isinstance(new.location, UnknownLoc) and len(old_arguments) == len(block.args):
                new.location = old.location
    created = [op for op in module.walk(reverse=True) if op not in before and _origin(op) is None]
    # An op keeps its operands when it is erased, so even then it shows what replaced them.
    replaced = {
        operand.owner: owner
        for op, owners in (before.items() if created else ())
        for operand, owner in zip(op.operands, owners, strict=False)
    }
    for op in created:
        users = (use.operation for result in op.results for use in result.uses)
        candidates = chain([replaced.get(op)], users, [op.next_op, op.parent_op()])
        op.location = next((origin for origin in map(_origin, candidates) if origin is not None), op.location)


def _origin(owner: object) -> LocationAttr | None:
    return owner.location if isinstance(owner, Operation) and not isinstance(owner.location, UnknownLoc) else None
