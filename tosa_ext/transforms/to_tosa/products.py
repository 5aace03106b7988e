"""The operands of convolutions and matrix products."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import f32, i8, i16, i32
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import TensorOp, dtype_of
from tosa_ext.errors import require
from tosa_ext.kernels.matmul import magnitude
from tosa_ext.shapes import Dim, Dims, element_count
from tosa_ext.transforms.builder import Builder, dims_of
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.to_tosa.layout import tiled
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

    def apply(self, build: Builder, op_type: type[TensorOp], image: SSAValue, **props: Any) -> SSAValue:
        return build.emit(op_type, image, *self[:4], element=self.sums, acc_type=self.sums, **props)

    def apply_to_rows(self, build: Builder, rows: SSAValue, count: Dim) -> SSAValue:
        """The sums [count, 1, 1, units] for weights [units, depth]. Unlike TOSA's matmul, a 1x1 conv2d has a bias."""
        units, depth = dims_of(self.weights)
        image = build.reshape(rows, (count, 1, 1, depth))
        filters = self._replace(weights=build.reshape(self.weights, (units, 1, 1, depth)))
        return filters.apply(build, tosa.Conv2DOp, image, pad=(0, 0, 0, 0), stride=(1, 1), dilation=(1, 1))


def weighted_sums(
    build: Lowering,
    x: Operand,
    weights: Operand,
    bias: Operand | None,
    convolve: Callable[[ConvolutionWeights], SSAValue],
) -> SSAValue:
    """The sums of a convolution, which `convolve` emits. For an input of floats the weights are dequantized."""
    sums, zero = SUM_TYPES[x.element], build.zero_point(x.zero_point, x.element)
    if bias is None or sums == I48:
        values = np.zeros(1, dtype_of(sums)) if bias is None else bias.known("the bias of 16-bit inputs").ravel()
        require(bias is None or magnitude(values) < 2**47, "the bias does not fit in TOSA's i48")
        offsets = build.const(values, sums)
    else:
        offsets = build.reshape(bias.value, (build.result.dims[-1],))
    if x.quant is None:
        return convolve(ConvolutionWeights(float_weights(build, weights), offsets, zero, zero, sums))
    if len(set(weights.affine.zeros)) == 1:
        weight_zero = build.zero_point(weights.zero_point, weights.element)
        return convolve(ConvolutionWeights(weights.value, offsets, zero, weight_zero, sums))
    # TOSA takes one zero point for all weights. So a second convolution has those of the channels as its weights.
    own = ConvolutionWeights(weights.value, offsets, zero, build.zero_point(0, i8), sums)
    zeros = weights.affine.along_axis(len(weights.dims))[1] - weights.offset
    zero_points = build.const(np.broadcast_to(zeros.astype(np.int8), weights.sizes()))
    excess = convolve(own._replace(weights=zero_points, bias=build.zero_point(0, sums)))
    return build.elementwise(tosa.SubOp, convolve(own), excess)


def float_weights(build: Lowering, weights: Operand) -> SSAValue:
    """Dequantized. Early converters declared int8 weights as uint8 with a zero point of 0."""
    if weights.quant and weights.offset and not any(weights.quant.zero_points):
        stored = weights.known("int8 weights that are declared as uint8")
        return build.const(weights.affine.dequantize(stored.view(np.int8)))
    return dequantized_value(build, weights)


def oriented(build: Lowering, value: SSAValue, adjoint: bool) -> SSAValue:
    last = len(dims_of(value)) - 1
    return build.transpose(value, [*range(last - 1), last, last - 1]) if adjoint else value


def batched(build: Lowering, value: SSAValue, batch: Dims) -> SSAValue:
    """Broadcast to the batch, which becomes one axis."""
    value = build.with_rank(value, len(batch) + 2)
    *own, rows, columns = dims_of(value)
    copies = [build.result.size(axis) if dim == 1 else 1 for axis, dim in enumerate(own)]
    value = tiled(build, value, [*copies, 1, 1])
    return value if len(batch) == 1 else build.reshape(value, (element_count(batch), rows, columns))
