"""Between tensors and memrefs of any layout; xDSL takes only the default one."""

from typing import Any

from xdsl.dialects import bufferization
from xdsl.dialects.builtin import MemRefType, UnrankedMemRefType
from xdsl.irdl import OperandDef, ResultDef, base

from tosa_ext.dialects.base import TENSOR
from tosa_ext.dialects.supplements.redefining import redefined
from tosa_ext.errors import require

_MEMREF = base(MemRefType) | base(UnrankedMemRefType)


def _check_types(op: Any) -> None:
    alike = bufferization.TensorFromMemRefConstraint.memref_to_tensor(op.memref.type)
    require(op.tensor.type == alike, f"needs one shape and element type, got {op.tensor.type} and {op.memref.type}")


@redefined(
    operands=[("tensor", OperandDef(TENSOR))],
    results=[("memref", ResultDef(_MEMREF))],
    assembly_format="$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($memref)",
)
class ToAnyBufferOp(bufferization.ToBufferOp):
    verify_ = _check_types


@redefined(operands=[("memref", OperandDef(_MEMREF))], results=[("tensor", ResultDef(TENSOR))])
class FromAnyBufferOp(bufferization.ToTensorOp):
    verify_ = _check_types


OPS = [ToAnyBufferOp, FromAnyBufferOp]
