"""Taking ops away."""

from functools import partial

from xdsl.ir import Block, Operation
from xdsl.irdl import IRDLOperation, VariadicDef

from tosa_ext.dialects.functions import functions_of
from tosa_ext.lab.shrink.editing import refit
from tosa_ext.lab.shrink.reduction import Reduction
from tosa_ext.lab.shrink.specimen import Specimen, counts_toward_size, piece, without_unused


def fewer_ops(reduction: Reduction) -> None:
    _cut_out(reduction)
    while _enter_a_block(reduction):
        _cut_out(reduction)
    _fewer_results(reduction)
    _bypass(reduction)
    _fewer_operands(reduction)


def _counted_ops(block: Block) -> list[Operation]:
    return list(filter(counts_toward_size, block.ops))


def _keep(reduction: Reduction, ops: list[Operation]) -> bool:
    return bool(ops) and reduction.attempt(partial(piece, reduction.best, reduction.values, ops), same_values=True)


def _cut_out(reduction: Reduction) -> None:
    """Cut out ever shorter runs of ops. Those that stay get the values that they had, as inputs."""
    ops = _counted_ops(reduction.best.function.body.block)
    length = len(ops)
    while length > 1:
        length, end = (min(length, len(ops)) + 1) // 2, len(ops)
        # Cut from the end first, since later ops may only pass on what an earlier one got wrong.
        while end > 0:
            start = max(0, end - length)
            if _keep(reduction, ops[:start] + ops[end:]):
                ops = _counted_ops(reduction.best.function.body.block)
            end = min(start, len(ops))


def _enter_a_block(reduction: Reduction) -> bool:
    """Try to replace the function with one of its branches, loop regions or callees."""
    main = reduction.best.function
    owners = [
        op for function in functions_of(reduction.best.module).values() for op in function.walk() if op is not main
    ]
    blocks = [block for op in owners for region in op.regions for block in region.blocks]
    # A function that calls itself would be entered for ever.
    size = len(reduction.best.op_names())
    return any(_keep(reduction, _counted_ops(block)) for block in blocks) and len(reduction.best.op_names()) < size


def _fewer_results(reduction: Reduction) -> None:
    def without(index: int) -> Specimen:
        copy = reduction.best.copy()
        end = copy.end
        end.operands = [*end.operands[:index], *end.operands[index + 1 :]]
        return without_unused(copy)

    for index in reversed(range(len(reduction.best.end.operands))):
        if len(reduction.best.end.operands) > 1:
            reduction.attempt(partial(without, index), same_values=True)


def _bypass(reduction: Reduction) -> None:
    """Try to remove each op, also within regions, by letting its users take one of its operands instead."""

    def inner_ops(specimen: Specimen) -> list[Operation]:
        return list(filter(counts_toward_size, specimen.function.body.walk()))

    def bypassed(position: int, operand: int | None) -> Specimen:
        copy = reduction.best.copy()
        op = inner_ops(copy)[position]
        if operand is None:
            op.detach()
            op.erase()
        else:
            op.results[0].replace_all_uses_with(op.operands[operand])
        return without_unused(copy)

    for position in reversed(range(len(inner_ops(reduction.best)))):
        if position < len(ops := inner_ops(reduction.best)) and len(ops) > 1:
            op = ops[position]
            fitting = [index for index, type in enumerate(op.operand_types) if [type] == list(op.result_types)]
            any(
                reduction.attempt(partial(bypassed, position, operand))
                for operand in (fitting if op.results else [None])
            )


def _fewer_operands(reduction: Reduction) -> None:
    """Take operands from the ops that take any number of them, as a concatenation does."""

    def joins(specimen: Specimen) -> list[Operation]:
        ops = (
            op for op in specimen.function.body.block.ops if isinstance(op, IRDLOperation) and counts_toward_size(op)
        )
        return [op for op in ops if _takes_any_number(op) and not op.regions]

    def without(position: int, index: int) -> Specimen:
        copy = reduction.best.copy()
        op = joins(copy)[position]
        op.operands = [*op.operands[:index], *op.operands[index + 1 :]]
        return refit(without_unused(copy))

    # One op at a time, since an operand that goes may take earlier ones with it.
    for position, op in enumerate(joins(reduction.best)):
        indices = range(len(op.operands)) if len(op.operands) > 1 else ()
        if any(reduction.attempt(partial(without, position, index)) for index in indices):
            return


def _takes_any_number(op: IRDLOperation) -> bool:
    operands = op.get_irdl_definition().operands
    return len(operands) == 1 and isinstance(operands[0][1], VariadicDef)
