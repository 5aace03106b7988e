"""Giving TFLite's branches, loops and calls the regions that Circle's have."""

from xdsl.dialects.func import CallOp
from xdsl.ir import Block, Operation, Region, SSAValue

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import ConstantOp
from tosa_ext.errors import require
from tosa_ext.formats.mlir.tfl.state import VARIABLE_MARK


def complete_branches(op: Operation) -> None:
    """A `tfl.if` without results may leave out its second region, and its yields."""
    for region in op.regions if not op.results else ():
        if not region.blocks:
            region.add_block(Block())
        if not isinstance(region.blocks[0].last_op, circle.YieldOp):
            end = circle.YieldOp.create()
            end.location = op.location
            region.blocks[0].add_op(end)


def calling_region(op: Operation, function: str) -> Region:
    """A region that takes the op's operands, and yields what the function returns for them."""
    block = Block(arg_types=op.operand_types)
    call = CallOp(function, block.args, op.result_types)
    block.add_ops([call, circle.YieldOp.create(operands=call.results)])
    for inner in block.ops:
        inner.location = op.location
    return Region(block)


def isolate_loop(loop: Operation) -> list[SSAValue]:
    """A `tfl.while` may use outer values, and a `circle.while` may not.

    Constants are copied into the regions. The other values are returned: the regions now take them as further
    arguments, and the body yields them unchanged.
    """
    blocks = [region.blocks[0] for region in loop.regions if len(region.blocks) == 1]
    end = blocks[1].last_op if len(blocks) == len(loop.regions) == 2 else None
    require(isinstance(end, circle.YieldOp), "needs two regions of one block each, which end with tfl.yield")
    assert end is not None
    uses = [_outer_uses(block) for block in blocks]
    carried = [value for value in {**uses[0], **uses[1]} if not isinstance(value.owner, ConstantOp | circle.NoValueOp)]
    for block, own_uses in zip(blocks, uses, strict=True):
        arguments = {value: block.insert_arg(value.type, len(block.args)) for value in carried}
        for value, places in own_uses.items():
            is_marked = isinstance(value.owner, Operation) and VARIABLE_MARK in value.owner.attributes
            is_state = any(isinstance(user, circle.RecurrentOp) and at in user.STATES for user, at in places)
            require(not is_marked and not is_state, "uses a variable tensor from outside it, which is not supported")
            inner = arguments.get(value) or _copied_into(block, value)
            for user, position in places:
                user.operands[position] = inner
    end.operands = [*end.operands, *arguments.values()]
    return carried


def _outer_uses(block: Block) -> dict[SSAValue, list[tuple[Operation, int]]]:
    uses: dict[SSAValue, list[tuple[Operation, int]]] = {}
    for op in block.walk():
        for position, value in enumerate(op.operands):
            if not block.is_ancestor(value.owner):
                uses.setdefault(value, []).append((op, position))
    return uses


def _copied_into(block: Block, constant: SSAValue) -> SSAValue:
    assert isinstance(constant.owner, Operation) and block.first_op is not None
    copy = constant.owner.clone()
    block.insert_op_before(copy, block.first_op)
    return copy.results[0]
