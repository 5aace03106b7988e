"""Branches and loops. A branch whose condition is known, as those on shapes are, is lowered in place."""

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import TensorInfo, dtype_of, info_of
from tosa_ext.dialects.base.control_flow import yielded
from tosa_ext.dialects.base.symbolic import symbolic
from tosa_ext.errors import require
from tosa_ext.shapes.axes import inserted, resolve_axis
from tosa_ext.transforms.builder import FIX_SHAPES, dims_of
from tosa_ext.transforms.conversion import Lowered, Lowering, Operand, PatternSet
from tosa_ext.transforms.onnx_to_tosa.patterns import held
from tosa_ext.transforms.to_tosa.loops import item, repeated, while_loop
from tosa_ext.transforms.to_tosa.shorthand import add, greater

PATTERNS = PatternSet()

_Values = Sequence[SSAValue]


@PATTERNS.add(onnx.IfOp)
def _if(op: onnx.IfOp, build: Lowering, condition: Operand) -> list[Lowered]:
    if condition.constant is not None:
        return list(map(held, build.source.inline(build, op.regions[0 if condition.constant.item() else 1], ())))
    regions = [build.region(region) for region in op.regions]
    types = [[value.type for value in yielded(region)] for region in regions]
    require(types[0] == types[1], f"TOSA's branches must give the same shapes; if sizes choose one, {FIX_SHAPES}")
    chooser = build.reshape(condition.value, ())
    return list(build.insert(tosa.IfOp.make(chooser, result_types=types[0], regions=regions)).results)


def _one_round(op: onnx.LoopOp | onnx.ScanOp, build: Lowering, values: _Values) -> list[SSAValue]:
    """Lower the loop's body once, for these arguments, and return what it yields."""
    arguments = []
    for value, argument in zip(values, op.body.block.args, strict=True):
        new, element = info_of(value), info_of(argument).element
        # A uint8 constant is held with an offset, so its value is not the source's.
        is_known = new.value is not None and not build.result.types.offset(element)
        known = np.asarray(new.value, dtype_of(element)) if is_known else None
        arguments.append(Operand(symbolic(TensorInfo(new.shape, element, known)), build.result.types, build, value))
    return [x.value for x in build.source.inline(build, op.body, arguments)]


def _always_holds(op: onnx.LoopOp, condition: Operand | None) -> bool:
    """Whether the condition is true at first, and the body passes it on or sets it so."""
    kept = yielded(op.body)[0]
    while isinstance(kept.owner, onnx.OnnxOp) and kept.owner.OP_TYPE == "Identity":
        kept = kept.owner.operands[0]
    stays = kept is op.body.block.args[1] or ((known := info_of(kept).value) is not None and known.all())
    return bool(stays and (condition is None or (condition.constant is not None and condition.constant.all())))


@PATTERNS.add(onnx.LoopOp)
def _loop(
    op: onnx.LoopOp, build: Lowering, most: Operand | None, condition: Operand | None, *first: Operand
) -> _Values:
    shapes = [(1,) * (info_of(argument).rank or 0) for argument in op.body.block.args[:2]]
    true, values = build.const(np.True_), [x.value for x in first]

    def step(inner: Lowering, number: SSAValue, carried: _Values) -> list[SSAValue]:
        return _one_round(op, inner, [inner.reshape(number, shapes[0]), inner.reshape(true, shapes[1]), *carried])

    def counted_step(inner: Lowering, number: SSAValue, carried: _Values) -> tuple[_Values, _Values]:
        results = step(inner, number, carried)[1:]
        return results[: len(first)], results[len(first) :]

    count = None if most is None or most.constant is None else most.constant.item()
    if count is not None and 0 < count < 2**31 and _always_holds(op, condition):
        carried, stacks = repeated(build, count, values, counted_step)
        return [*carried, *stacks]
    require(
        len(op.results) == len(first),
        "TOSA cannot stack the results of an unknown number of rounds; give the loop a fixed trip count",
    )

    def goes_on(inner: Lowering, state: _Values) -> SSAValue:
        if most is None or (count or 0) >= 2**31:
            return state[1]
        return inner.elementwise(tosa.LogicalAndOp, state[1], greater(inner, inner.reshape(most.value, ()), state[0]))

    def body(inner: Lowering, state: _Values) -> _Values:
        test, *carried = step(inner, state[0], state[2:])
        return [add(inner, state[0], 1), inner.reshape(test, ()), *carried]

    start = true if condition is None else build.reshape(condition.value, ())
    return while_loop(build, [build.const(np.int32(0)), start, *values], goes_on, body)[2:]


def _reversed_if(build: Lowering, is_backward: int, value: SSAValue) -> SSAValue:
    return build.emit(tosa.ReverseOp, value, axis=0) if is_backward else value


@PATTERNS.add(onnx.ScanOp)
def _scan(op: onnx.ScanOp, build: Lowering, *operands: Operand) -> _Values:
    count = op.num_scan_inputs
    first, scanned = operands[:-count], []
    axes, directions = (op.listed(key, count) for key in ("scan_input_axes", "scan_input_directions"))
    for x, given, is_backward in zip(operands[-count:], axes, directions, strict=True):
        axis = resolve_axis(given, len(x.dims))
        order = [axis, *(other for other in range(len(x.dims)) if other != axis)]
        scanned.append(_reversed_if(build, is_backward, build.transpose(x.value, order)))

    def step(inner: Lowering, number: SSAValue, carried: _Values) -> tuple[_Values, _Values]:
        results = _one_round(op, inner, [*carried, *(item(inner, value, number) for value in scanned)])
        return results[: len(first)], results[len(first) :]

    carried, stacks = repeated(build, operands[-count].size(axes[0]), [x.value for x in first], step)
    axes, directions = (op.listed(key, len(stacks)) for key in ("scan_output_axes", "scan_output_directions"))
    results = list(carried)
    for stack, axis, is_backward in zip(stacks, axes, directions, strict=True):
        rank = len(dims_of(stack))
        order = list(inserted(range(1, rank), resolve_axis(axis, rank), 0))
        results.append(build.transpose(_reversed_if(build, is_backward, stack), order))
    return results
