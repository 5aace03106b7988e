"""Looking up embeddings. A quantized table stays quantized, and only the rows that are picked become floats."""

import math

import numpy as np
from xdsl.dialects.builtin import f32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle
from tosa_ext.kernels import Array
from tosa_ext.numerics.circle import weights_affine
from tosa_ext.transforms.circle_to_tosa.hybrid import signed_weights
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.shorthand import mul, sub

PATTERNS = PatternSet()


@PATTERNS.add(circle.EmbeddingLookupOp)
def _embedding_lookup(op: circle.EmbeddingLookupOp, build: Lowering, indices: Operand, table: Operand) -> SSAValue:
    if op.moves_data():
        return take(build, table.value, indices.value, 0)

    def for_each_row(values: Array) -> SSAValue:
        values = values[..., None].astype(np.float32)
        return (
            build.const(values[:1])
            if (values == values[0]).all()
            else take(build, build.const(values), indices.value, 0)
        )

    affine = weights_affine(op.input)
    stored, offset = (signed_weights(build, table), 0) if affine.dtype.kind == "i" else (table.value, table.offset)
    scales, zeros = affine.by_rows(table.size(0))
    blocks = build.reshape(stored, (table.size(0), scales.shape[1], math.prod(table.sizes()[1:]) // scales.shape[1]))
    steps = build.cast(take(build, blocks, indices.value, 0), f32)
    if (zeros != offset).any():
        steps = sub(build, steps, for_each_row(zeros - offset))
    return build.cast(build.reshape(mul(build, steps, for_each_row(scales)), build.result.dims), build.result.element)
