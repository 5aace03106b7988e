"""What a pattern returns: reading it, checking it, and refining its type."""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import TensorInfo, dtype_of, tensor_type
from tosa_ext.errors import Error, require
from tosa_ext.shapes import compatible, format_shape, meet
from tosa_ext.transforms.conversion.lowering import Lowered, Lowering


def as_list(returned: Any) -> list[Lowered]:
    each = returned if isinstance(returned, list | tuple) else [returned]
    return [np.asarray(held) if isinstance(held, np.generic) else held for held in each]


def check_results(
    lowered: Sequence[object], build: Lowering, before: Operation | None, source_values: Container[SSAValue]
) -> None:
    """Check what a proposal's pattern returned against the op's results.

    `before` was the last op when the pattern began.
    """
    count = len(build.results)
    require(len(lowered) == count, f"its conversion returned {len(lowered)} values for {count} results")
    used = [held for held in lowered if isinstance(held, SSAValue)]
    emitted = build.last_op
    while emitted is not None and emitted is not before:
        used += [value for inner in emitted.walk() for value in inner.operands]
        emitted = emitted.prev_op
    if any(value in source_values for value in used):
        raise Error("its conversion used a value of the old function, such as `op.input`; use an operand's `value`")
    for held, result in zip(lowered, build.results, strict=True):
        if isinstance(held, SSAValue):
            info, wanted = TensorInfo.of_type(held.type), TensorInfo(result.info.shape, result.element)
            if info.element != wanted.element or not compatible(info.shape, wanted.shape):
                raise Error(f"its conversion returned {held.type} for a result that must become {wanted.type()}")
        elif not isinstance(held, np.ndarray):
            raise Error(f"its conversion must return what the builder emits, or an array; got {type(held).__name__}")
        elif held.dtype != dtype_of(result.info.element) or not compatible(held.shape, result.info.shape):
            found = f"{held.dtype} of shape {format_shape(held.shape)}"
            raise Error(f"its conversion returned {found} for a result of type {result.info.type()}")


def refined(value: SSAValue, info: TensorInfo, build: Lowering, before: Operation | None) -> SSAValue:
    """The value, with the sizes that only the source's shape rule knew, if a pattern's last op defines it."""
    held = TensorInfo.of_type(value.type)
    shape = meet(held.shape, info.shape, "the shapes before and after lowering")
    op = value.owner
    if shape == held.shape or not isinstance(op, tosa.TosaOp) or op is before or op is not build.last_op:
        return value
    return Rewriter.replace_value_with_new_type(value, tensor_type(shape, held.element))
