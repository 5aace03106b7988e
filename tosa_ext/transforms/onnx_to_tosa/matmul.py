"""Matrix products."""

import math
from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import f32, i8, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.dialects.onnx.einsum import einsum_labels
from tosa_ext.errors import require
from tosa_ext.shapes import Dims, broadcast, element_count, static
from tosa_ext.transforms.builder import FIX_SHAPES, dims_of
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns, is_float
from tosa_ext.transforms.to_tosa.layout import tiled
from tosa_ext.transforms.to_tosa.products import oriented
from tosa_ext.transforms.to_tosa.shorthand import add, mul

PATTERNS = OnnxPatterns()


def product(build: Lowering, a: SSAValue, b: SSAValue, zeros: tuple[int, int] = (0, 0)) -> SSAValue:
    """The matrix product, with numpy's rules for ranks and batches. Bytes give i32 sums, and floats give f32."""
    element = info_of(a).element
    require(element != i32, "TOSA multiplies no matrices of 32-bit integers; cast them to floats")
    left, right = dims_of(a), dims_of(b)
    rows, columns = left[-2:-1], right[-1:] if len(right) > 1 else ()
    batch = broadcast(left[:-2], right[:-2]) or ()
    a, b = _without_transpose(build, a, b)
    depth = left[-1] or right[-2 if columns else -1]
    if element_count(right[:-2]) == 1:
        # One matrix serves the whole batch, so the batch is just more rows.
        a = build.reshape(a, (1, element_count(left[:-1]), depth))
        b = build.reshape(b, (1, depth, element_count(columns)))
    elif element_count(left[:-2]) == 1 and None in batch:
        # TOSA cannot repeat the matrix for an unknown batch, but in the transposed product it is on the right.
        a = build.reshape(a, (element_count(rows), depth))
        sums = product(build, oriented(build, b, True), oriented(build, a, True), (zeros[1], zeros[0]))
        return build.reshape(oriented(build, sums, True), (*batch, *rows, *columns))
    else:
        a = _batched(build, build.with_rank(a, len(batch) + 2), batch)
        b = _batched(build, build.with_rank(b, len(batch) + 2), batch)
    zero_points = [build.zero_point(zero, element) for zero in zeros]
    sums = build.emit(tosa.MatMulOp, a, b, *zero_points, element=i32 if element == i8 else f32)
    return build.reshape(sums, (*batch, *rows, *columns))


def _batched(build: Lowering, value: SSAValue, batch: Dims) -> SSAValue:
    dims = dims_of(value)
    copies = [size if dim == 1 else 1 for dim, size in zip(dims, batch, strict=False)]
    require(None not in copies, f"TOSA cannot repeat a matrix for a batch of unknown size; {FIX_SHAPES}")
    return build.reshape(tiled(build, value, [*filter(None, copies), 1, 1]), (element_count(batch), *dims[-2:]))


def _without_transpose(build: Lowering, a: SSAValue, b: SSAValue) -> tuple[SSAValue, SSAValue]:
    """An image that is flattened for a dense layer can keep its channels last, if the weights' rows move instead."""
    weights, flatten = info_of(b).value, a.owner
    if weights is None or weights.ndim != 2 or not isinstance(flatten, tosa.ReshapeOp):
        return a, b
    if not isinstance(transpose := flatten.input1.owner, tosa.TransposeOp) or transpose.perms[0] != 0:
        return a, b
    sizes = static(dims_of(transpose.output)[1:])
    if sizes is None or math.prod(sizes) != len(weights):
        return a, b
    order = [*np.argsort(transpose.perms[1:]), len(sizes)]
    moved = weights.reshape(*sizes, -1).transpose(order).reshape(weights.shape)
    return build.reshape(transpose.operands[0], dims_of(a)), build.const(moved)


@PATTERNS.computes("MatMul", keeps_f16=True)
def _matmul(op: onnx.OnnxOp, build: Lowering, a: Operand, b: Operand) -> SSAValue:
    return product(build, a.value, b.value)


def gemm_factors(op: onnx.OnnxOp, build: Lowering, a: SSAValue, b: SSAValue) -> tuple[SSAValue, SSAValue]:
    return oriented(build, a, op.transA and len(dims_of(a)) > 1), oriented(build, b, op.transB)


@PATTERNS.computes("Gemm", keeps_f16=True)
def _gemm(op: onnx.OnnxOp, build: Lowering, a: Operand, b: Operand, c: Operand | None = None) -> SSAValue:
    def scaled(value: SSAValue, factor: float) -> SSAValue:
        return value if factor == 1 else mul(build, value, factor)

    value = scaled(product(build, *gemm_factors(op, build, a.value, b.value)), op.alpha)
    return value if c is None or op.beta == 0 else add(build, value, scaled(build.cast(c.value, f32), op.beta))


@PATTERNS.computes("Einsum")
def _einsum(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> SSAValue:
    """The operands are contracted from left to right, each pair as one matrix product."""
    require(is_float(operands[0]), "it is lowered for floats only; cast its inputs")
    terms, output = einsum_labels(op.equation, [len(x.dims) for x in operands])
    require(all(len(set(term)) == len(term) for term in terms), "a label twice in one term is not supported")
    values, terms = _without_broadcast_axes(build, operands, terms, output)
    value, labels = values[0], terms[0]
    for at, x in enumerate(values[1:], 1):
        needed = {*output, *"".join(terms[at + 1 :])}
        shared = [each for each in labels if each in terms[at]]
        batch, summed = ([each for each in shared if (each in needed) == kept] for kept in (True, False))
        left, right = ([each for each in term if each not in shared] for term in (labels, terms[at]))
        a, a_dims = _grouped(build, value, labels, batch, left, summed)
        b, b_dims = _grouped(build, x, terms[at], batch, summed, right)
        require((a_dims[0], a_dims[2]) == b_dims[:2], "a label must have the same size in all inputs; Expand them")
        value = build.reshape(product(build, a, b), (*a_dims[0], *a_dims[1], *b_dims[2]))
        labels = "".join(batch + left + right)
    dropped = [axis for axis, label in enumerate(labels) if label not in output]
    for axis in dropped:
        value = build.emit(tosa.ReduceSumOp, value, axis=axis)
    value = build.transpose(value, [*map(labels.index, output), *dropped])
    return build.reshape(value, dims_of(value)[: len(output)])


def _without_broadcast_axes(
    build: Lowering, operands: Sequence[Operand], terms: Sequence[str], output: str
) -> tuple[list[SSAValue], list[str]]:
    """An axis of size 1 is dropped if another input gives its label a size in the output."""
    axes = [dict(zip(term, x.dims, strict=True)) for term, x in zip(terms, operands, strict=True)]
    stretched = {label for each in axes for label, size in each.items() if size != 1 and label in output}
    kept = [{label: size for label, size in each.items() if size != 1 or label not in stretched} for each in axes]
    values = [build.reshape(x.value, list(each.values())) for x, each in zip(operands, kept, strict=True)]
    return values, ["".join(each) for each in kept]


def _grouped(
    build: Lowering, value: SSAValue, labels: str, *groups: Sequence[str]
) -> tuple[SSAValue, tuple[Dims, ...]]:
    """The value reshaped to one axis for each group of labels, and the sizes that each group's axes had."""
    sizes = tuple(tuple(dims_of(value)[labels.index(label)] for label in group) for group in groups)
    value = build.transpose(value, [labels.index(label) for group in groups for label in group])
    return build.reshape(value, list(map(element_count, sizes))), sizes
