"""If, Loop and Scan."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext import limits
from tosa_ext.dialects import onnx
from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.errors import require
from tosa_ext.interpreter.control_flow import as_returned
from tosa_ext.interpreter.executor import Executor
from tosa_ext.interpreter.kernel_set import Body
from tosa_ext.interpreter.onnx.base import KERNELS
from tosa_ext.kernels import Array
from tosa_ext.shapes import format_shape


@KERNELS.kernel(onnx.IfOp)
def branch(op: onnx.IfOp, then: Body, otherwise: Body, condition: Array) -> Any:
    return as_returned((then if condition.item() else otherwise)())


@KERNELS.kernel(onnx.LoopOp, needs_executor=True)
def loop(
    executor: Executor, op: onnx.LoopOp, body: Body, count: Array | None, condition: Array | None, *first: Any
) -> Any:
    counter_shape, condition_shape = (TensorInfo.of_type(each.type).shape or () for each in op.body.block.args[:2])
    going_on, carried, rounds = condition is None or condition.item(), list(first), []
    for number in itertools.count() if count is None else range(count.item()):
        if not going_on:
            break
        executor.count_iteration()
        test, *results = body(
            np.full((1,) * len(counter_shape), number), np.full((1,) * len(condition_shape), True), *carried
        )
        require(test.size == 1, f"the body's first result must be one element, got shape {format_shape(test.shape)}")
        going_on, carried = test.item(), results[: len(first)]
        rounds.append(results[len(first) :])
    stacked = [_stacked([each[at] for each in rounds], result) for at, result in enumerate(op.results[len(first) :])]
    return as_returned(carried + stacked)


@KERNELS.kernel(onnx.ScanOp, needs_executor=True)
def scan(executor: Executor, op: onnx.ScanOp, body: Body, *operands: Array) -> Any:
    count = op.num_scan_inputs
    carried, rounds = list(operands[:-count]), []
    inputs = zip(
        operands[-count:], op.listed("scan_input_axes", count), op.listed("scan_input_directions", count), strict=True
    )
    for slices in zip(*(np.moveaxis(x, axis, 0)[:: -1 if back else 1] for x, axis, back in inputs), strict=True):
        executor.count_iteration()
        results = body(*carried, *slices)
        carried = results[: len(carried)]
        rounds.append(results[len(carried) :])
    outputs = op.results[len(carried) :]
    axes, directions = (op.listed(key, len(outputs)) for key in ("scan_output_axes", "scan_output_directions"))
    stacked = [
        _stacked([each[at] for each in rounds][:: -1 if directions[at] else 1], result, axes[at])
        for at, result in enumerate(outputs)
    ]
    return as_returned(carried + stacked)


def _stacked(items: Sequence[Array], result: SSAValue, axis: int = 0) -> Array:
    if not items:
        info = TensorInfo.of_type(result.type)
        return np.zeros([dim or 0 for dim in info.shape or (0,)], dtype_of(info.element))
    require(len({item.shape for item in items}) == 1, "stacks values whose shapes differ from round to round")
    require(-items[0].ndim - 1 <= axis <= items[0].ndim, f"cannot stack values of rank {items[0].ndim} on axis {axis}")
    limits.TENSOR_BYTES.check(len(items) * items[0].nbytes)
    return np.stack(items, axis)
