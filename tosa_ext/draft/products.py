"""MATMUL with any batch axes, MATMUL_T, and the convolutions of mixed and block-scaled types."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import ClassVar

import numpy as np
from xdsl.ir import Attribute

from tosa_ext import proposal as api
from tosa_ext.draft import rows
from tosa_ext.draft.base import AddedOp, DraftOp, broadcast_size, proposal
from tosa_ext.draft.block_scaled import as_arithmetic_operand
from tosa_ext.proposal import TensorInfo, tosa


def _product_rule(
    op: tosa.TosaOp, a: TensorInfo, b: TensorInfo, zero_points: Sequence[TensorInfo], transposed: bool
) -> TensorInfo:
    """The last two axes are matrices. Those before them broadcast, and the shorter list is filled up with ones."""
    a, b = as_arithmetic_operand(a), as_arithmetic_operand(b)
    for name, factor in ("a", a), ("b", b):
        api.require(factor.rank not in (0, 1), f"{name} must have rank 2 or more, got {factor.rank}")
    left, right = a.shape or (None, None), b.shape or (None, None)
    matrices = a.with_shape((1, *left[-2:])), b.with_shape((1, *right[-2:][:: -1 if transposed else 1]))
    product = api.builtin_rule(tosa.MatMulOp, *matrices, *zero_points, element=op.result_element())
    if a.shape is None or b.shape is None:
        return product.with_shape(None)
    try:
        batch = [broadcast_size(*sizes) for sizes in zip_longest(left[-3::-1], right[-3::-1], fillvalue=1)]
    except api.Error as error:
        raise tosa.ErrorIf(f"the batches of a and b do not broadcast: {error.message}") from None
    return product.with_shape((*batch[::-1], *product.dims(3)[1:]))


@proposal.amend
class MatMulOp(DraftOp, tosa.MatMulOp):
    ROWS = (*tosa.MatMulOp.ROWS, *rows.MATMUL)

    def infer(self, a: TensorInfo, b: TensorInfo, a_zp: TensorInfo, b_zp: TensorInfo) -> TensorInfo:
        return _product_rule(self, a, b, (a_zp, b_zp), transposed=False)


@proposal.op
class MatMulTOp(AddedOp, tosa.PureTosaOp):
    """Multiplies `[..., H, C]` matrices by the transposes of `[..., W, C]` ones."""

    name = "tosa.matmul_t"

    a = api.operand_def(api.TENSOR)
    b = api.operand_def(api.TENSOR)
    a_zp = api.operand_def(api.TENSOR)
    b_zp = api.operand_def(api.TENSOR)
    output = api.result_def(api.TENSOR)

    ROWS = rows.MATMUL_T
    ROW_FORMAT: ClassVar[str] = "{} x {} -> {}"
    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("a_zp", "b_zp")

    def row_types(self) -> tuple[Attribute, ...]:
        return tosa.stored_elements((self.a.type, self.b.type, self.output.type))

    def infer(self, a: TensorInfo, b: TensorInfo, a_zp: TensorInfo, b_zp: TensorInfo) -> TensorInfo:
        return _product_rule(self, a, b, (a_zp, b_zp), transposed=True)


@proposal.kernel(MatMulOp, MatMulTOp)
def matmul(op: MatMulOp | MatMulTOp, a: api.Array, b: api.Array, a_zp: api.Array, b_zp: api.Array) -> api.Array:
    b = b.swapaxes(-1, -2) if isinstance(op, MatMulTOp) else b
    batch, height = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2]
    if math.prod(b.shape[:-2]) == 1:
        # Shared weights are not copied for each batch.
        a, b = a.reshape(1, -1, a.shape[-1]), b.reshape(1, *b.shape[-2:])
    else:
        a, b = (np.broadcast_to(x, batch + x.shape[-2:]).reshape(-1, *x.shape[-2:]) for x in (a, b))
    product = api.builtin_result(tosa.MatMulOp, a, b, a_zp, b_zp, element=op.result_element())
    return product.reshape(*batch, height, -1)


class MixedConvolutionOp(DraftOp, tosa.ConvolutionOp):
    def infer(
        self, image: TensorInfo, weight: TensorInfo, bias: TensorInfo, input_zp: TensorInfo, weight_zp: TensorInfo
    ) -> TensorInfo:
        return super().infer(as_arithmetic_operand(image), as_arithmetic_operand(weight), bias, input_zp, weight_zp)


@proposal.amend
class Conv2DOp(MixedConvolutionOp, tosa.Conv2DOp):
    ROWS = (*tosa.Conv2DOp.ROWS, *rows.CONVOLUTION)


@proposal.amend
class Conv3DOp(MixedConvolutionOp, tosa.Conv3DOp):
    ROWS = (*tosa.Conv3DOp.ROWS, *rows.CONVOLUTION)


@proposal.amend
class TransposeConv2DOp(MixedConvolutionOp, tosa.TransposeConv2DOp):
    ROWS = (*tosa.TransposeConv2DOp.ROWS, *rows.CONVOLUTION)
