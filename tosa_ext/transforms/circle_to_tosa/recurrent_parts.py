"""What the lowerings of the recurrent ops are made of."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from xdsl.dialects.builtin import i8
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.dialects.quantized_values import is_quantized
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.kernels.matmul import magnitude
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.numerics.circle import float_bounds
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.inexact import Inexactness
from tosa_ext.transforms.to_tosa.inexact import EPS
from tosa_ext.transforms.to_tosa.on_the_fly import hybrid_product, quantized_rows
from tosa_ext.transforms.to_tosa.products import SUM_TYPES, ConvolutionWeights
from tosa_ext.transforms.to_tosa.scaling import rescale
from tosa_ext.transforms.to_tosa.shorthand import mul

Product = Callable[[Lowering, SSAValue], SSAValue]
"""From rows to their products with some weights. It takes a builder, since it may be used inside a loop."""


def stacked(build: Lowering, operands: Sequence[Operand]) -> SSAValue:
    """The operands, one after another along their first axis."""
    if any(operand.constant is None for operand in operands):
        return build.concat([operand.value for operand in operands], 0)
    return build.const(np.concatenate([operand.lowered(operand.known("the weights")) for operand in operands]))


def columns(build: Lowering, value: SSAValue, count: int) -> list[SSAValue]:
    """A matrix in `count` equal parts."""
    size = (dims_of(value)[1] or 0) // count
    return [build.slice_axis(value, 1, index * size, size) for index in range(count)]


def weighted_sums(
    build: Lowering,
    rows: SSAValue,
    weights: SSAValue,
    bias: SSAValue | None = None,
    zeros: tuple[int, int] = (0, 0),
    scaled: tuple[Multiplier, Attribute] | None = None,
) -> SSAValue:
    """Rows [count, depth] times weights [units, depth]. `zeros` are the zero points of both.

    With `scaled`, the sums are scaled into that type. Sums of i48 must be, since TOSA can do nothing else with them.
    """
    count, units, element = dims_of(rows)[0], dims_of(weights)[0], info_of(rows).element
    offsets = bias or build.zero_point(0, SUM_TYPES[element])
    zero, weight_zero = build.zero_point(zeros[0], element), build.zero_point(zeros[1], info_of(weights).element)
    layer = ConvolutionWeights(weights, offsets, zero, weight_zero, SUM_TYPES[element])
    value = layer.apply_to_rows(build, rows, count)
    return build.reshape(rescale(build, value, *scaled) if scaled else value, (count, units))


def wide_bias(build: Lowering, biases: Sequence[Operand], x: Operand) -> SSAValue:
    """For sums of products of `x`. Those of 16-bit inputs are i48."""
    if x.element == i8:
        return stacked(build, biases)
    values = np.concatenate([bias.known("the bias of 16-bit inputs") for bias in biases])
    require(magnitude(values) < 2**47, "the bias does not fit in TOSA's i48")
    return build.const(values, SUM_TYPES[x.element])


def _hybrid_bytes(weights: Operand) -> Array:
    return weights.known("a hybrid op's weights").view(np.int8)


def float_product(build: Lowering, weights: Sequence[Operand], asymmetric: bool) -> Product:
    """For rows of floats. The results for the several matrices, or diagonals, stand side by side."""
    if weights[0].quant is not None:
        stored = build.const(np.concatenate(list(map(_hybrid_bytes, weights))))
        scales = np.repeat([each.affine.scale for each in weights], weights[0].size(0))
        return lambda inner, x: hybrid_product(inner, quantized_rows(inner, x, asymmetric), stored, scales)
    matrix = stacked(build, weights)
    if len(dims_of(matrix)) == 1:
        return lambda inner, x: mul(inner, inner.concat([x] * len(weights), 1), matrix)
    return lambda inner, x: weighted_sums(inner, x, matrix)


def float_weights(build: Lowering, weights: Operand) -> SSAValue:
    """For the weights that a hybrid op dequantizes."""
    if weights.quant is None:
        return stacked(build, [weights])
    return build.const(_hybrid_bytes(weights) * weights.affine.scale)


def activation(build: Lowering, x: SSAValue, name: str) -> SSAValue:
    """Unlike other ops, these let an infinity pass."""
    if name in ("NONE", "TANH"):
        return x if name == "NONE" else build.emit(tosa.TanhOp, x)
    return build.clamp(x, *((0, np.inf) if name == "RELU" else float_bounds(name)))


def _largest(array: Array) -> float:
    return float(np.abs(array).max(initial=0, where=np.isfinite(array)))


def float_inexactness(op: circle.RecurrentOp) -> Iterator[Inexactness]:
    """Errors feed back from step to step, so these are allowances for a stable network, and no proven bounds."""
    if is_quantized(op.operands[0]):
        return
    yield Inexactness(
        "each step rounds otherwise", reordered=True, absolute=lambda result, *_: 128 * EPS * _largest(result)
    )
    if isinstance(op, circle.LayeredOp) and any(map(is_quantized, filter(None, op.present_operands()))):
        reason = "a rounding may move a state by one of its int8 steps"
        yield Inexactness(reason, absolute=lambda result, *_: _largest(result) / 127)
