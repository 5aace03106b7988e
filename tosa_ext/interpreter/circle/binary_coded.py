"""Ops on weights in binary coding."""

from tosa_ext import limits
from tosa_ext.dialects import circle
from tosa_ext.interpreter.circle.base import KERNELS, activated
from tosa_ext.kernels import Array
from tosa_ext.kernels.binary_coding import decoded_matrix


@KERNELS.kernel(circle.BcqFullyConnectedOp)
def fully_connected(
    op: circle.BcqFullyConnectedOp, x: Array, scales: Array, signs: Array, bias: Array | None, clusters: Array
) -> Array:
    limits.WORK.check(len(scales) * x.size)
    sums = decoded_matrix(scales, signs, clusters, op.weights_hidden_size) @ x
    return activated(sums if bias is None else sums + bias.reshape(-1, 1), op)


@KERNELS.kernel(circle.BcqGatherOp)
def gather(op: circle.BcqGatherOp, scales: Array, signs: Array, indices: Array, clusters: Array) -> Array:
    return decoded_matrix(scales, signs, clusters, op.input_hidden_size).take(indices, op.axis)
