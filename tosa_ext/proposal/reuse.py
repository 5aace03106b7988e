"""A built-in op's shape rule and kernel, for a proposal's op that is like it."""

from collections.abc import Sequence
from typing import Any

from xdsl.ir import Attribute, Block

from tosa_ext.dialects.base import TensorInfo, TensorOp, element_of, tensor_type
from tosa_ext.kernels import Array
from tosa_ext.proposal.kernel_guard import builtin_kernel


def builtin_rule(
    op_type: type[TensorOp], *operands: TensorInfo, element: Attribute | None = None, **attributes: Any
) -> TensorInfo:
    """What the shape rule of an op with one result gives for these tensors and attributes."""
    result = _stand_in(op_type, operands, element, attributes).infer(*operands)
    return result if isinstance(result, TensorInfo) else result[0]


def builtin_result(
    op_type: type[TensorOp], *arrays: Array, element: Attribute | None = None, **attributes: Any
) -> Array:
    """What a built-in op with one result computes from these arrays. `prove` can follow it."""
    operands = [TensorInfo(array.shape, element_of(array.dtype)) for array in arrays]
    op = _stand_in(op_type, operands, element, attributes)
    op.inferred(operands)
    result: Array = builtin_kernel(op, *arrays)
    return result


def _stand_in(
    op_type: type[TensorOp], operands: Sequence[TensorInfo], element: Attribute | None, attributes: dict[str, Any]
) -> TensorOp:
    arguments = Block(arg_types=[operand.type() for operand in operands]).args
    return op_type.make(*arguments, result_types=[tensor_type(None, element or operands[0].element)], **attributes)
