"""MediaPipe's custom op Convolution2DTransposeBias, so that its selfie segmenter imports, runs and lowers."""

import struct

import numpy as np

from tosa_ext import proposal as api
from tosa_ext.proposal import circle

proposal = api.Proposal()


def read_options(data: bytes) -> dict[str, int | str]:
    """The bytes are a C struct of three integers."""
    padding, stride_w, stride_h = struct.unpack("<3i", data)
    return {"padding": {1: "SAME", 2: "VALID"}[padding], "stride_w": stride_w, "stride_h": stride_h}


@proposal.op
class TransposeConvBiasOp(circle.SingleResultOp):
    """A transposed convolution with weights [out, height, width, in], and a bias."""

    name = "mediapipe.transpose_conv_bias"
    OPERATOR = circle.Custom("Convolution2DTransposeBias", read=read_options)
    TYPES = circle.FLOAT

    input = api.operand_def(api.TENSOR)
    weights = api.operand_def(api.TENSOR)
    bias = api.operand_def(api.TENSOR)
    padding = api.choice_prop("SAME", "VALID")
    stride_h = api.int_prop()
    stride_w = api.int_prop()

    def crop(self, size: int, kernel: int, stride: int) -> tuple[int, int]:
        """What is cut from each end of an axis of the full result."""
        total = max(0, kernel - (size - 1) % stride - 1) if self.padding == "SAME" else 0
        return total // 2, total - total // 2

    def length(self, size: int | None, kernel: int | None, stride: int) -> int | None:
        api.require(stride > 0, f"a stride must be positive, got {stride}")
        if size is None or kernel is None:
            return None
        return (size - 1) * stride + kernel - sum(self.crop(size, kernel, stride))

    def infer(self, x: api.TensorInfo, weights: api.TensorInfo, bias: api.TensorInfo) -> api.TensorInfo:
        (batch, height, width, depth), (channels, rows, columns, taken) = x.dims(4), weights.dims(4, "weights")
        api.require(x.element == weights.element == bias.element, "the operands must have one element type")
        api.require(depth in (None, taken), f"the weights take {taken} channels, but the input has {depth}")
        api.require(bias.shape == (channels,), f"the bias must have {channels} elements")
        sides = self.length(height, rows, self.stride_h), self.length(width, columns, self.stride_w)
        return x.with_shape((batch, *sides, channels))


@proposal.kernel(TransposeConvBiasOp)
def transpose_conv_bias(op: TransposeConvBiasOp, x: api.Array, weights: api.Array, bias: api.Array) -> api.Array:
    (batch, height, width, _), (channels, rows, columns, _) = x.shape, weights.shape
    down, across = (height - 1) * op.stride_h + 1, (width - 1) * op.stride_w + 1
    full = np.zeros((batch, down + rows - 1, across + columns - 1, channels), x.dtype)
    for row, column in np.ndindex(rows, columns):
        full[:, row : row + down : op.stride_h, column : column + across : op.stride_w] += x @ weights[:, row, column].T
    (top, bottom), (left, right) = op.crop(height, rows, op.stride_h), op.crop(width, columns, op.stride_w)
    return np.asarray(full[:, top : full.shape[1] - bottom, left : full.shape[2] - right] + bias)


@proposal.conversion("circle-to-tosa", TransposeConvBiasOp)
def lower(
    op: TransposeConvBiasOp, build: circle.Lowering, x: circle.Operand, weights: circle.Operand, bias: circle.Operand
) -> api.SSAValue:
    crops = *op.crop(x.size(1), weights.size(1), op.stride_h), *op.crop(x.size(2), weights.size(2), op.stride_w)
    zero = build.zero_point(0, x.element)
    return build.emit(
        api.tosa.TransposeConv2DOp,
        *(x.value, weights.value, bias.value, zero, zero),
        out_pad=[-crop for crop in crops],
        stride=(op.stride_h, op.stride_w),
        acc_type=x.element,
    )


@proposal.inexact("circle-to-tosa", TransposeConvBiasOp)
def order_of_sums(op: TransposeConvBiasOp) -> api.Inexactness:
    return api.Inexactness("sums in another order", reordered=True)
