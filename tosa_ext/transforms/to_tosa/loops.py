"""Loops: short ones are unrolled, since many NPUs have no control flow."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from xdsl.dialects.builtin import i1, i8
from xdsl.ir import Block, Region, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.errors import require
from tosa_ext.shapes import compatible, element_count
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.layout import tiled
from tosa_ext.transforms.to_tosa.shorthand import add, greater

MOST_UNROLLED = 32

Step: TypeAlias = Callable[[Lowering, SSAValue, Sequence[SSAValue]], tuple[Sequence[SSAValue], Sequence[SSAValue]]]
"""From the round's number and the carried values to those anew, and to the round's own results."""


def while_loop(
    build: Lowering,
    first: Sequence[SSAValue],
    condition: Callable[[Lowering, Sequence[SSAValue]], SSAValue],
    body: Callable[[Lowering, Sequence[SSAValue]], Sequence[SSAValue]],
) -> list[SSAValue]:
    """The regions may use outer values, which the function's edge rules turn into carried ones."""
    types = [value.type for value in first]
    test, turn = Block(arg_types=types), Block(arg_types=types)
    inner = build.inside(test)
    inner.insert(tosa.YieldOp.create(operands=[inner.emit(tosa.IdentityOp, condition(inner, test.args))]))
    inner, results = build.inside(turn), []
    for value, old in zip(body(inner, turn.args), first, strict=True):
        keeps = compatible(dims_of(value), dims_of(old))
        require(keeps, "a carried value changes its shape, which TOSA's loop does not allow")
        results.append(inner.emit(tosa.IdentityOp, value, result_types=[old.type]))
    inner.insert(tosa.YieldOp.create(operands=results))
    return list(
        build.insert(tosa.WhileOp.make(*first, result_types=types, regions=[Region(test), Region(turn)])).results
    )


def item(build: Lowering, value: SSAValue, number: SSAValue) -> SSAValue:
    """`value[number]`."""
    if (known := info_of(number).value) is None:
        return take(build, value, number, 0)
    return build.reshape(build.slice_axis(value, 0, known.item(), 1), dims_of(value)[1:])


def repeated(
    build: Lowering, count: int, first: Sequence[SSAValue], step: Step
) -> tuple[Sequence[SSAValue], list[SSAValue]]:
    """The carried values after `count` rounds, which is at least 1, and the rounds' results stacked on a first axis."""
    carried, rounds = first, []
    for number in range(count if count <= MOST_UNROLLED else 1):
        carried, own = step(build, build.const(np.int32(number)), carried)
        rounds.append([build.reshape(value, (1, *dims_of(value))) for value in own])
    if count <= MOST_UNROLLED:
        return carried, [build.concat(values, 0) for values in zip(*rounds, strict=True)]
    # The first round, done ahead, gives the loop's values their shapes.
    stacks = [tiled(build, value, [count, *[1] * (len(dims_of(value)) - 1)]) for value in rounds[0]]

    def body(inner: Lowering, values: Sequence[SSAValue]) -> list[SSAValue]:
        number, old = values[0], values[1 + len(first) :]
        new, own = step(inner, number, values[1 : 1 + len(first)])
        return [add(inner, number, 1), *new, *(_written(inner, *pair, number) for pair in zip(old, own, strict=True))]

    start = [build.const(np.int32(1)), *carried, *stacks]
    _, *results = while_loop(build, start, lambda inner, values: greater(inner, count, values[0]), body)
    return results[: len(first)], results[len(first) :]


def _written(build: Lowering, stack: SSAValue, value: SSAValue, number: SSAValue) -> SSAValue:
    dims, element = dims_of(stack), info_of(stack).element
    stored = i8 if element == i1 else element
    size = element_count(dims[1:])
    rows, row = build.reshape(stack, (1, dims[0], size)), build.reshape(value, (1, 1, size))
    rows = build.emit(tosa.ScatterOp, build.cast(rows, stored), build.reshape(number, (1, 1)), build.cast(row, stored))
    return build.reshape(build.cast(rows, element), dims)
