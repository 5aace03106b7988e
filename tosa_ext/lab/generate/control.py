"""Recipes for branches, loops and variables."""

from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import IndexType, StringAttr, f16, f32, i1, i8, i32
from xdsl.ir import Region, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import DenseAttr
from tosa_ext.lab.generate.block_maker import BlockMaker, shape_of
from tosa_ext.lab.generate.numbers import FLOATS, INTEGERS, ValueRange
from tosa_ext.lab.generate.recipe import WITH_AXES, OpType, recipe
from tosa_ext.lab.queries import element_type

_CARRIED = [i1, *INTEGERS, *FLOATS]


def _inner(maker: BlockMaker, inputs: Sequence[SSAValue]) -> BlockMaker:
    return BlockMaker(maker.state, [value.type for value in inputs], maker.depth + 1)


def _region(inner: BlockMaker, results: Sequence[SSAValue]) -> Region:
    inner.block.add_op(tosa.YieldOp.create(operands=results))
    return Region(inner.block)


def _changed(inner: BlockMaker, x: SSAValue) -> SSAValue:
    """A value of the type of `x`: itself, a constant, or what a few ops make of it."""
    if inner.chance(0.1):
        return inner.operand(element_type(x), shape_of(x))
    for _ in range(inner.choice(0, 1, 1, 2)):
        x = inner.state.grow(inner, x)
    return x


def _inputs(maker: BlockMaker, x: SSAValue) -> list[SSAValue]:
    return [x, *(maker.operand(element_type(x), shape_of(x), constant=0.3) for _ in range(maker.choice(0, 0, 1)))]


@recipe(tosa.IfOp, on=_CARRIED, weight=1.5)
def branch(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    condition, inputs = maker.operand(i1, maker.choice((), (1,)), constant=0.3), _inputs(maker, x)
    count, regions = maker.random.randint(1, len(inputs)), []
    for _ in range(2):
        inner = _inner(maker, inputs)
        regions.append(_region(inner, [_changed(inner, each) for each in maker.random.sample(inner.block.args, count)]))
    return maker.emit(op_type, condition, *inputs, regions=regions, result_types=[x.type] * count)


@recipe(tosa.WhileOp, on=_CARRIED, weight=1.5)
def loop(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    """It counts up to at most 3, so it ends whatever the input."""
    rank, rounds = maker.choice(0, 1), maker.choice(0, 1, 2, 3)
    inputs = [*_inputs(maker, x), maker.operand(i32, (1,) * rank, ValueRange(0, 2), constant=0.8)]
    test = _inner(maker, inputs)
    goes_on = test.emit(tosa.GreaterOp, test.scalar(rounds, i32, rank), test.block.args[-1])
    body = _inner(maker, inputs)
    *carried, count = body.block.args
    results = [_changed(body, each) for each in maker.random.sample(carried, len(carried))]
    results.append(body.emit(tosa.AddOp, count, body.scalar(1, i32, rank)))
    regions = [_region(test, [goes_on]), _region(body, results)]
    return maker.emit(op_type, *inputs, regions=regions, result_types=[value.type for value in inputs])


@recipe(tosa.VariableOp, on=[i8, f16, f32], ranks=WITH_AXES)
def variable(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    """Declare a variable, and emit reads and writes that a rewrite must keep in order."""
    element, declared = element_type(x), maker.state.variables
    name = f"{maker.state.name}_state_{len(declared)}"
    declared.append(
        tosa.VariableOp.make(
            sym_name=name,
            var_shape=DenseAttr.of(np.array(shape_of(x), np.int64), IndexType()),
            type=element,
            initial_value=DenseAttr.of(maker.array(element, shape_of(x)), element),
            result_types=[],
        )
    )
    properties = {"name": StringAttr(name)}
    # These ops verify only within their module, so the builder cannot insert them.
    for step in maker.choice("rw", "wr", "rwr", "wwr", "rrw", "wrwr"):
        if step == "w":
            maker.block.add_op(tosa.VariableWriteOp.create(operands=[x], properties=properties))
            x = maker.state.grow(maker, x) if maker.chance(0.5) else maker.operand(element, shape_of(x))
        else:
            maker.block.add_op(read := tosa.VariableReadOp.create(result_types=[x.type], properties=properties))
            maker.values += read.results
    return maker.values[-1]
