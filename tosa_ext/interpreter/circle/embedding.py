"""Looking up embeddings."""

import math

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import dtype_of
from tosa_ext.interpreter.circle.base import KERNELS
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.numerics.circle import weights_affine


@KERNELS.kernel(circle.EmbeddingLookupOp, staged=True)
def embedding_lookup(op: circle.EmbeddingLookupOp, _: ArrayType, table: Array) -> PreparedKernel:
    if op.moves_data():
        return lambda indices: op.move(indices, table)
    affine = weights_affine(op.input)
    scales, zeros = affine.by_rows(len(table))
    blocks = (scales.shape[1], math.prod(table.shape[1:]) // scales.shape[1])

    def dequantized_rows(indices: Array) -> Array:
        rows = op.move(indices, table).view(affine.dtype)
        steps = np.subtract(rows.reshape(len(rows), *blocks), zeros[indices, :, None], dtype=np.float32)
        return np.asarray(steps * scales[indices, :, None], dtype_of(op.result_element())).reshape(rows.shape)

    return dequantized_rows
