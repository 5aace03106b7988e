"""Modules cut from one function of another."""

from collections.abc import Collection, Sequence

from xdsl.dialects.builtin import ModuleOp, NoneType
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation, Region, SSAValue

from tosa_ext.dialects.base import ConstantOp
from tosa_ext.lab.self_check import reached_functions


def alone(module: ModuleOp, function: FuncOp, stand_in: FuncOp) -> ModuleOp:
    """A module of `stand_in`, which takes the place of `function`, and of just what it needs."""
    needed = set(reached_functions(module, stand_in)) - {function}
    return ModuleOp([*(op.clone() for op in module.ops if op in needed or not isinstance(op, FuncOp)), stand_in])


def also_returning(function: FuncOp, ops: Collection[Operation]) -> FuncOp:
    """A copy that returns the results of these ops of its body, in the body's order, after its own."""
    copy = function.clone()
    pairs = list(zip(function.body.block.ops, copy.body.block.ops, strict=True))
    end = pairs[-1][1]
    end.operands = [*end.operands, *(result for op, twin in pairs if op in ops for result in twin.results)]
    copy.res_attrs = None
    copy.update_function_type()
    return copy


def function_of(op: Operation, name: str) -> tuple[FuncOp, Sequence[int]]:
    """A function of one op and its constants, and which of the op's operands are its arguments."""
    block, ops = Block(), []
    values: dict[SSAValue, SSAValue] = {}
    arguments: list[int] = []
    for index, operand in enumerate(op.operands):
        if operand in values:
            continue
        if isinstance(operand.owner, ConstantOp) or _is_absent(operand):
            assert isinstance(operand.owner, Operation)
            ops.append(operand.owner.clone(values))
        else:
            values[operand] = block.insert_arg(operand.type, len(arguments))
            arguments.append(index)
    copy = op.clone(values)
    block.add_ops([*ops, copy, ReturnOp(*copy.results)])
    return FuncOp(name, (block.arg_types, copy.result_types), Region(block)), arguments


def _is_absent(value: SSAValue) -> bool:
    return isinstance(value.type, NoneType) and isinstance(value.owner, Operation)
