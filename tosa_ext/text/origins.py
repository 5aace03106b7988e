"""Keeping locations through passes that know nothing of them."""

from collections.abc import Iterator
from contextlib import contextmanager

from xdsl.dialects.builtin import LocationAttr, ModuleOp, UnknownLoc
from xdsl.ir import Operation


@contextmanager
def keeping_locations(module: ModuleOp) -> Iterator[None]:
    """Give a location to each op that the enclosed pass creates without one.

    An op that took another's place gets that op's location, and an op that feeds only new ops gets theirs. Any other
    gets that of its nearest neighbour.
    """
    before = {op: [_origin(operand.owner) for operand in op.operands] for op in module.walk()}
    yield
    for op in module.walk(reverse=True):
        if _origin(op) is None and op not in before:
            uses = [use for result in op.results for use in result.uses]
            replaced = [old[use.index] for use in uses if use.index < len(old := before.get(use.operation, []))]
            near = [*(use.operation for use in uses), op.next_op, op.parent_op()]
            op.location = next(filter(None, [*replaced, *map(_origin, near)]), op.location)


def _origin(owner: object) -> LocationAttr | None:
    return owner.location if isinstance(owner, Operation) and not isinstance(owner.location, UnknownLoc) else None
