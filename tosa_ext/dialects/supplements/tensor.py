"""The ops of `tensor` that xDSL lacks."""

from xdsl.dialects.builtin import IndexType, TensorType
from xdsl.dialects.tensor import YieldOp
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import Pure, RecursiveMemoryEffect, SingleBlockImplicitTerminator

from tosa_ext.dialects.base import TENSOR


@irdl_op_definition
class GenerateOp(IRDLOperation):
    name = "tensor.generate"
    dynamic_sizes = var_operand_def(IndexType)
    result = result_def(TensorType)
    body = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect(), SingleBlockImplicitTerminator(YieldOp))
    assembly_format = "$dynamic_sizes $body attr-dict `:` type($result)"


@irdl_op_definition
class TensorRankOp(IRDLOperation):
    name = "tensor.rank"
    source = operand_def(TENSOR)
    result = result_def(IndexType)
    traits = traits_def(Pure())
    assembly_format = "$source attr-dict `:` type($source)"


OPS = [GenerateOp, TensorRankOp]
