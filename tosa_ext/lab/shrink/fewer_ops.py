"""Taking ops away."""

from functools import partial

from xdsl.ir import Block, Operation
from xdsl.irdl import IRDLOperation, VariadicDef

from tosa_ext.dialects.functions import functions_of
from tosa_ext.lab.shrink.editing import refit
from tosa_ext.lab.shrink.reduction import Reduction
from tosa_ext.lab.shrink.specimen import Specimen, piece, tidied, works


def fewer_ops(reduction: Reduction) -> None:
    _cut_out(reduction)
    while _enter_a_block(reduction):
        _cut_out(reduction)
    _return_less(reduction)
    _bypass(reduction)
    _join_less(reduction)


def _working_ops(block: Block) -> list[Operation]:
    return list(filter(works, block.ops))


def _keep(reduction: Reduction, ops: list[Operation]) -> bool:
    return bool(ops) and reduction.attempt(partial(piece, reduction.best, reduction.values, ops), same_values=True)


def _cut_out(reduction: Reduction) -> None:
    """Cut out ever shorter runs of ops. Those that stay get the values that they had, as inputs."""
    ops = _working_ops(reduction.best.function.body.block)
    length = len(ops)
    while length > 1:
        length, end = (min(length, len(ops)) + 1) // 2, len(ops)
        # From the end, since the first wrong op is the cause, and later ones may only be its victims.
        while end > 0:
            start = max(0, end - length)
            if _keep(reduction, ops[:start] + ops[end:]):
                ops = _working_ops(reduction.best.function.body.block)
            end = min(start, len(ops))


def _enter_a_block(reduction: Reduction) -> bool:
    """Put a branch, a loop's region or a callee in the place of the function."""
    main = reduction.best.function
    owners = [
        op for function in functions_of(reduction.best.module).values() for op in function.walk() if op is not main
    ]
    blocks = [block for op in owners for region in op.regions for block in region.blocks]
    # A function that calls itself would be entered for ever.
    size = len(reduction.best.op_names())
    return any(_keep(reduction, _working_ops(block)) for block in blocks) and len(reduction.best.op_names()) < size


def _return_less(reduction: Reduction) -> None:
    def without(index: int) -> Specimen:
        copy = reduction.best.copy()
        end = copy.end
        end.operands = [*end.operands[:index], *end.operands[index + 1 :]]
        return tidied(copy)

    for index in reversed(range(len(reduction.best.end.operands))):
        if len(reduction.best.end.operands) > 1:
            reduction.attempt(partial(without, index), same_values=True)


def _bypass(reduction: Reduction) -> None:
    """Let an op's users take one of its operands, also within regions; an op without results just goes."""

    def inner_ops(specimen: Specimen) -> list[Operation]:
        return list(filter(works, specimen.function.body.walk()))

    def bypassed(position: int, operand: int | None) -> Specimen:
        copy = reduction.best.copy()
        op = inner_ops(copy)[position]
        if operand is None:
            op.detach()
            op.erase()
        else:
            op.results[0].replace_all_uses_with(op.operands[operand])
        return tidied(copy)

    for position in reversed(range(len(inner_ops(reduction.best)))):
        if position < len(ops := inner_ops(reduction.best)) and len(ops) > 1:
            op = ops[position]
            fitting = [index for index, type in enumerate(op.operand_types) if [type] == list(op.result_types)]
            any(
                reduction.attempt(partial(bypassed, position, operand))
                for operand in (fitting if op.results else [None])
            )


def _join_less(reduction: Reduction) -> None:
    """Take operands from the ops that take any number of them, as a concatenation does."""

    def joins(specimen: Specimen) -> list[Operation]:
        ops = (op for op in specimen.function.body.block.ops if isinstance(op, IRDLOperation) and works(op))
        return [op for op in ops if _takes_any_number(op) and not op.regions]

    def without(position: int, index: int) -> Specimen:
        copy = reduction.best.copy()
        op = joins(copy)[position]
        op.operands = [*op.operands[:index], *op.operands[index + 1 :]]
        return refit(tidied(copy))

    # One op at a time, since an operand that goes may take earlier ones with it.
    for position, op in enumerate(joins(reduction.best)):
        indices = range(len(op.operands)) if len(op.operands) > 1 else ()
        if any(reduction.attempt(partial(without, position, index)) for index in indices):
            return


def _takes_any_number(op: IRDLOperation) -> bool:
    operands = op.get_irdl_definition().operands
    return len(operands) == 1 and isinstance(operands[0][1], VariadicDef)
