"""The operands of convolutions and matrix products."""

from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import f32, i8, i16, i32
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import TensorOp, dtype_of
from tosa_ext.errors import require
from tosa_ext.kernels.matmul import magnitude
from tosa_ext.shapes import Dims, element_count
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.to_tosa.quantization import dequantized_value
from tosa_ext.transforms.to_tosa.scaling import I48

SUM_TYPES: dict[Attribute, Attribute] = {f32: f32, i8: i32, i16: I48}
"""For each type of input, the type in which TOSA adds up its products."""


class ConvolutionWeights(NamedTuple):
    """The operands of a TOSA convolution, but for the image."""

    weights: SSAValue
    bias: SSAValue
    zero: SSAValue
    weight_zero: SSAValue
    sums: Attribute

    @staticmethod
    def of(build: Lowering, x: Operand, weights: Operand, bias: Operand | None) -> "ConvolutionWeights":
        sums = SUM_TYPES[x.element]
        if bias is None or sums == I48:
            values = np.zeros(1, dtype_of(sums)) if bias is None else bias.known("the bias of 16-bit inputs").ravel()
            require(bias is None or magnitude(values) < 2**47, "the bias does not fit in TOSA's i48")
            offsets = build.const(values, sums)
        else:
            offsets = build.reshape(bias.value, (build.result.dims[-1],))
        value, *zeros = factors(build, x, weights)
        return ConvolutionWeights(value, offsets, zeros[0], zeros[1], sums)

    def apply(self, build: Lowering, op_type: type[TensorOp], image: SSAValue, **props: Any) -> SSAValue:
        return build.emit(op_type, image, *self[:4], element=self.sums, acc_type=self.sums, **props)


def factors(build: Lowering, x: Operand, weights: Operand) -> tuple[SSAValue, SSAValue, SSAValue]:
    """The weights, dequantized if the input is of floats, and the zero points of both."""
    zero = build.zero_point(x.zero_point, x.element)
    if x.quant is None:
        return dequantized_value(build, weights), zero, zero
    return weights.value, zero, build.zero_point(weights.zero_point, weights.element)


def oriented(build: Lowering, value: SSAValue, adjoint: bool) -> SSAValue:
    last = len(dims_of(value)) - 1
    return build.transpose(value, [*range(last - 1), last, last - 1]) if adjoint else value


def batched(build: Lowering, value: SSAValue, batch: Dims) -> SSAValue:
    """Broadcast to the batch, which becomes one axis."""
    value = build.with_rank(value, len(batch) + 2)
    *own, rows, columns = dims_of(value)
    copies = [build.result.size(axis) if dim == 1 else 1 for axis, dim in enumerate(own)]
    if max(copies) > 1:
        value = build.emit(tosa.TileOp, value, build.const_shape([*copies, 1, 1]))
    return value if len(batch) == 1 else build.reshape(value, (element_count(batch), rows, columns))
