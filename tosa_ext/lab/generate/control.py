"""Recipes for branches, loops and variables."""

from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import IndexType, StringAttr, f16, f32, i1, i8, i32
from xdsl.ir import Region, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import DenseAttr
from tosa_ext.lab.generate.draft import Draft, element_type, shape_of
from tosa_ext.lab.generate.numbers import FLOATS, INTEGERS, Span
from tosa_ext.lab.generate.recipe import WITH_AXES, OpType, recipe

_CARRIED = [i1, *INTEGERS, *FLOATS]


def _inner(draft: Draft, inputs: Sequence[SSAValue]) -> Draft:
    return Draft(draft.state, [value.type for value in inputs], draft.depth + 1)


def _region(inner: Draft, results: Sequence[SSAValue]) -> Region:
    inner.block.add_op(tosa.YieldOp.create(operands=results))
    return Region(inner.block)


def _changed(inner: Draft, x: SSAValue) -> SSAValue:
    """A value of the type of `x`: itself, a constant, or what a few ops make of it."""
    if inner.chance(0.1):
        return inner.operand(element_type(x), shape_of(x))
    for _ in range(inner.choice(0, 1, 1, 2)):
        x = inner.state.grow(inner, x)
    return x


def _inputs(draft: Draft, x: SSAValue) -> list[SSAValue]:
    return [x, *(draft.operand(element_type(x), shape_of(x), constant=0.3) for _ in range(draft.choice(0, 0, 1)))]


@recipe(tosa.IfOp, on=_CARRIED, weight=1.5)
def branch(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    condition, inputs = draft.operand(i1, draft.choice((), (1,)), constant=0.3), _inputs(draft, x)
    count, regions = draft.random.randint(1, len(inputs)), []
    for _ in range(2):
        inner = _inner(draft, inputs)
        regions.append(_region(inner, [_changed(inner, each) for each in draft.random.sample(inner.block.args, count)]))
    return draft.emit(op_type, condition, *inputs, regions=regions, result_types=[x.type] * count)


@recipe(tosa.WhileOp, on=_CARRIED, weight=1.5)
def loop(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    """It counts up to at most 3, so it ends whatever the input."""
    rank, rounds = draft.choice(0, 1), draft.choice(0, 1, 2, 3)
    inputs = [*_inputs(draft, x), draft.operand(i32, (1,) * rank, Span(0, 2), constant=0.8)]
    test = _inner(draft, inputs)
    goes_on = test.emit(tosa.GreaterOp, test.scalar(rounds, i32, rank), test.block.args[-1])
    body = _inner(draft, inputs)
    *carried, count = body.block.args
    results = [_changed(body, each) for each in draft.random.sample(carried, len(carried))]
    results.append(body.emit(tosa.AddOp, count, body.scalar(1, i32, rank)))
    regions = [_region(test, [goes_on]), _region(body, results)]
    return draft.emit(op_type, *inputs, regions=regions, result_types=[value.type for value in inputs])


@recipe(tosa.VariableOp, on=[i8, f16, f32], ranks=WITH_AXES)
def variable(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    """Reads around writes, which must keep their order."""
    element, declared = element_type(x), draft.state.variables
    name = f"{draft.state.name}_state_{len(declared)}"
    declared.append(
        tosa.VariableOp.make(
            sym_name=name,
            var_shape=DenseAttr.of(np.array(shape_of(x), np.int64), IndexType()),
            type=element,
            initial_value=DenseAttr.of(draft.array(element, shape_of(x)), element),
            result_types=[],
        )
    )
    properties = {"name": StringAttr(name)}
    # These ops verify only within their module, so the builder cannot insert them.
    for step in draft.choice("rw", "wr", "rwr", "wwr", "rrw", "wrwr"):
        if step == "w":
            draft.block.add_op(tosa.VariableWriteOp.create(operands=[x], properties=properties))
            x = draft.state.grow(draft, x) if draft.chance(0.5) else draft.operand(element, shape_of(x))
        else:
            draft.block.add_op(read := tosa.VariableReadOp.create(result_types=[x.type], properties=properties))
            draft.values += read.results
    return draft.values[-1]
