"""SVDF. Its state holds, for each filter, the last few results of the feature weights, with the newest last."""

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.dialects.quantized_values import affine_of
from tosa_ext.interpreter.circle.base import KERNELS
from tosa_ext.interpreter.circle.integer_lstm import saturated
from tosa_ext.interpreter.circle.recurrent import activation, float_weights, product
from tosa_ext.kernels import Array
from tosa_ext.kernels.matmul import matmul
from tosa_ext.numerics.recurrent import IntegerSvdf


@KERNELS.kernel(circle.SvdfOp)
def svdf(op: circle.SvdfOp, x: Array, feature: Array, time: Array, bias: Array | None, state: Array) -> list[Array]:
    def remembered(newest: Array) -> Array:
        return np.concatenate([state.reshape(len(x), *time.shape)[..., 1:], newest[..., None]], -1)

    def summed(products: Array) -> Array:
        sums: Array = products.reshape(len(x), len(time) // op.rank, op.rank * time.shape[1]).sum(-1)
        return sums if bias is None else sums + bias

    if x.dtype.kind == "f":
        memory = remembered(product([feature], op.operands[1:2], op.asymmetric_quantize_inputs)(x))
        output = activation(summed(memory * float_weights(time, op.operands[2])), op.fused_activation_function)
        return [output, memory.reshape(state.shape)]
    # As in the runtime, the state and the sums wrap around, and the activation is not applied.
    scaling = IntegerSvdf.of(op.operands, op.results[0])
    newest = scaling.to_state.times(matmul(x, feature.T, affine_of(op.operands[0]).zero))
    memory = remembered((saturated(newest, 8 * state.itemsize) + scaling.state_zero).astype(state.dtype))
    sums = summed((memory.astype(np.int64) - scaling.state_zero) * time).astype(np.int32)
    return [affine_of(op.results[0]).stored(scaling.to_output.times(sums)), memory.reshape(state.shape)]
