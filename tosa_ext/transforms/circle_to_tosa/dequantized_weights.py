"""How far a hybrid op's results may be off with the pass's option `dequantize_weights`."""

from collections.abc import Iterator, Sequence

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.on_the_fly import SMALLEST_SPAN
from tosa_ext.numerics.circle import weights_affine
from tosa_ext.transforms.inexact import Inexactness
from tosa_ext.transforms.to_tosa.inexact import EPS, wide


def with_dequantized_weights(op: circle.WeightedOp | circle.BatchMatMulOp) -> Iterator[Inexactness]:
    """The runtime's input is up to half a step off, which is 1/254 of the largest value that shares its scale."""

    def error(result: Array, *operands: Array) -> Array:
        largest, weights = _largest_inputs(op, operands), np.abs(wide(_real_weights(op, operands[1])))
        if isinstance(op, circle.BatchMatMulOp):
            weights = weights.swapaxes(-1, -2) if op.adjoint_rhs else weights
            total, count = weights.sum(-2, keepdims=True), weights.shape[-2]
        else:
            by_channel = np.moveaxis(weights, op.CHANNEL_AXIS, 0).reshape(result.shape[-1], -1)
            total, count = by_channel.sum(1), by_channel.shape[1]
        return _in_shape(op, (largest * (1 / 254 + (count + 8) * EPS) + SMALLEST_SPAN) * total, result)

    def leaves_the_range(result: Array, *operands: Array) -> Array:
        return np.asarray(_in_shape(op, ~(_largest_inputs(op, operands) < 2.0**127), result) | ~np.isfinite(result))

    yield Inexactness("dequantizes the weights, where the runtime quantizes the input", ulps=2, absolute=error)
    yield Inexactness("an infinity or a NaN spoils other results", any_value=True, where=leaves_the_range)


def _real_weights(op: circle.CircleOp, stored: Array) -> Array:
    affine = weights_affine(op.operands[1])
    return affine.dequantize(stored.view(affine.dtype))


def _largest_inputs(op: circle.CircleOp, operands: Sequence[Array]) -> Array:
    """For each row or image, the largest size of a value in it."""
    sizes = np.abs(wide(operands[op.MAIN]))
    if isinstance(op, circle.FullyConnectedOp):
        return np.asarray(sizes.reshape(-1, operands[1].shape[1]).max(1, keepdims=True))
    if isinstance(op, circle.BatchMatMulOp):
        return np.asarray((sizes.swapaxes(-1, -2) if op.adjoint_lhs else sizes).max(-1, keepdims=True))
    return np.asarray(sizes.max((1, 2, 3), keepdims=True))


def _in_shape(op: circle.CircleOp, values: Array, result: Array) -> Array:
    """A fully connected layer's rows may lie along several axes of its result."""
    return values.reshape(*result.shape[:-1], -1) if isinstance(op, circle.FullyConnectedOp) else values
