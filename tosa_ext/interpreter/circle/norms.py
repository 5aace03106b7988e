"""Normalizations of floats. luci-interpreter works out its own two in f64."""

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.interpreter.circle.base import KERNELS, activated
from tosa_ext.kernels import Array
from tosa_ext.kernels.pooling import window_counts, window_sum
from tosa_ext.numerics.circle import windows_of
from tosa_ext.shapes.windows import Window


@KERNELS.kernel(circle.RmsNormOp)
def rms_norm(op: circle.RmsNormOp, x: Array, gamma: Array) -> Array:
    mean_square = np.square(x, dtype=np.float64).sum(-1, keepdims=True) / x.shape[-1]
    return np.asarray(gamma * (x / np.sqrt(mean_square + op.epsilon)), x.dtype)


@KERNELS.kernel(circle.InstanceNormOp)
def instance_norm(op: circle.InstanceNormOp, x: Array, gamma: Array, beta: Array) -> Array:
    if not x.size:
        return x
    space, per_channel = op.layout(x.ndim)
    deviations = x - x.mean(space, np.float64, keepdims=True)
    factors = gamma.reshape(per_channel) / np.sqrt(np.square(deviations).mean(space, keepdims=True) + op.epsilon)
    return activated(np.asarray(deviations * factors + beta.reshape(per_channel), x.dtype), op)


@KERNELS.kernel(circle.LocalResponseNormalizationOp)
def local_response_normalization(op: circle.LocalResponseNormalizationOp, x: Array) -> Array:
    """As LiteRT's default kernel. Its reference kernel leaves out the last channel of each window."""
    if not x.size:
        return x
    reach = min(op.radius, x.shape[-1] - 1)
    window = Window(2 * reach + 1, before=reach, after=reach)
    sums = window_sum(np.square(x).reshape(-1, x.shape[-1], 1), [window], x.dtype).reshape(x.shape)
    return np.asarray(x * np.power(op.bias + op.alpha * sums, -op.beta))


@KERNELS.kernel(circle.L2Pool2DOp)
def l2_pool_2d(op: circle.L2Pool2DOp, x: Array) -> Array:
    windows = windows_of(op, x.shape, op.kernel())
    squares = window_sum(np.square(x), windows, x.dtype)
    return activated(np.sqrt(squares / window_counts(x.shape, windows).astype(x.dtype)), op)
