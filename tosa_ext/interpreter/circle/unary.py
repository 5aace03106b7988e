"""Functions of one tensor, activations among them."""

from collections.abc import Callable, Mapping
from functools import partial
from operator import methodcaller

import numpy as np
from xdsl.ir import Operation

from tosa_ext.dialects import circle
from tosa_ext.dialects.quantized_values import affine_of, is_quantized
from tosa_ext.errors import require
from tosa_ext.interpreter.circle.base import KERNELS, activated, mapped
from tosa_ext.kernels import Array, ArrayType, PreparedKernel, activations
from tosa_ext.kernels.blocks import blocks
from tosa_ext.kernels.quantized import normalization
from tosa_ext.kernels.quantized.log_softmax import log_softmax as log_softmax_of_bytes
from tosa_ext.numerics.circle import CLAMPS, pointwise_of

_FUNCTIONS: Mapping[type[Operation], Callable[[Array], Array]] = {
    circle.AbsOp: np.abs,
    circle.CeilOp: np.ceil,
    circle.CosOp: np.cos,
    circle.EluOp: activations.elu,
    circle.ExpOp: np.exp,
    circle.FloorOp: np.floor,
    circle.HardSwishOp: lambda x: x * np.clip(x + 3, 0, 6) / 6,
    circle.LogOp: np.log,
    circle.LogicalNotOp: np.logical_not,
    circle.LogisticOp: lambda x: activations.logistic(x, np.exp),
    circle.NegOp: np.negative,
    circle.RoundOp: np.rint,
    circle.SignOp: np.sign,
    circle.SinOp: np.sin,
    circle.SquareOp: np.square,
    circle.TanhOp: np.tanh,
    circle.ZerosLikeOp: np.zeros_like,
}


def _apply(op: circle.UnaryOp, x: Array, on_plain: Callable[[Array], Array]) -> Array:
    return mapped(pointwise_of(op), x) if is_quantized(op.input) else on_plain(x)


@KERNELS.kernel(*_FUNCTIONS)
def function(op: circle.UnaryOp, x: Array) -> Array:
    return _apply(op, x, _FUNCTIONS[op.ORIGINAL])


@KERNELS.kernel(*CLAMPS, staged=True, in_place=lambda op, x: x.clip(*CLAMPS[op.ORIGINAL], out=x))
def clamp(op: circle.UnaryOp, x: ArrayType) -> PreparedKernel:
    return partial(mapped, pointwise_of(op)) if is_quantized(op.input) else methodcaller("clip", *CLAMPS[op.ORIGINAL])


@KERNELS.kernel(circle.LeakyReluOp)
def leaky_relu(op: circle.LeakyReluOp, x: Array) -> Array:
    if 0 < op.alpha <= 1:  # The same, and several times as fast.
        return _apply(op, x, lambda x: np.maximum(x * op.alpha, x))
    return _apply(op, x, lambda x: np.where(x > 0, x, x * op.alpha))


@KERNELS.kernel(circle.GeluOp)
def gelu(op: circle.GeluOp, x: Array) -> Array:
    return _apply(op, x, lambda x: activations.gelu(x, op.approximate))


@KERNELS.kernel(circle.RsqrtOp, circle.SqrtOp)
def root(op: circle.RsqrtOp | circle.SqrtOp, x: Array) -> Array:
    require(x.dtype.kind == "f" or (x >= affine_of(op.input).zero).all(), "a quantized input must not be negative")
    return _apply(op, x, np.sqrt if isinstance(op, circle.SqrtOp) else lambda x: 1 / np.sqrt(x))


def _below_largest(x: Array, out: Array | None = None) -> Array:
    shifted: Array = np.subtract(x, x.max(-1, keepdims=True, initial=np.finfo(x.dtype).min), out=out)
    return shifted


@KERNELS.kernel(circle.SoftmaxOp)
def softmax(op: circle.SoftmaxOp, x: Array) -> Array:
    if is_quantized(op.input):
        return normalization.softmax(x, affine_of(op.input), affine_of(op.output), op.beta)
    result, ones = np.empty(x.shape, x.dtype), np.ones(x.shape[-1], x.dtype)
    for block in blocks(x.shape[:-1], x.shape[-1]):
        powers = _below_largest(x[block], result[block])
        if op.beta != 1:
            powers *= op.beta
        np.exp(powers, out=powers)
        powers /= (powers @ ones)[..., None]  # BLAS sums short rows several times as fast as `sum` does.
    return result


@KERNELS.kernel(circle.LogSoftmaxOp)
def log_softmax(op: circle.LogSoftmaxOp, x: Array) -> Array:
    if is_quantized(op.input):
        return log_softmax_of_bytes(x, affine_of(op.input), affine_of(op.output))
    shifted = _below_largest(x)
    shifted -= np.log(np.exp(shifted).sum(-1, keepdims=True))
    return shifted


@KERNELS.kernel(circle.L2NormalizationOp)
def l2_normalization(op: circle.L2NormalizationOp, x: Array) -> Array:
    if is_quantized(op.input):
        normalized = normalization.l2_normalization(x, affine_of(op.input), affine_of(op.output))
    else:
        normalized = x / np.maximum(np.sqrt(np.square(x).sum(-1, keepdims=True)), activations.SMALLEST_NORM)
    return activated(normalized, op)
