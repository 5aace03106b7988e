"""Kernels that make or move data."""

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.quantized_values import affine_of, is_quantized
from tosa_ext.errors import require
from tosa_ext.interpreter.circle.base import KERNELS, activated, mapped
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.quantized.unary import Pointwise, concatenated


def _family(base: type[circle.CircleOp]) -> set[type[circle.CircleOp]]:
    return {op for op in circle.CIRCLE.ops if issubclass(op, base)}


_WITH_OWN_KERNELS = {
    *_family(circle.ReshapingOp),
    circle.ConcatenationOp,
    circle.EmbeddingLookupOp,
    circle.StridedSliceOp,
}


@KERNELS.kernel(*_family(circle.MoveOp) - _WITH_OWN_KERNELS)
def move(op: circle.MoveOp, *operands: Array | None) -> Array | list[Array]:
    return op.move(*operands)


@KERNELS.kernel(*_family(circle.ReshapingOp), staged=True)
def reshape(op: circle.ReshapingOp, input_type: ArrayType, *rest: Array | None) -> PreparedKernel:
    shape = op.result_shape(np.broadcast_to(np.zeros((), input_type.dtype), input_type.shape), *rest)
    return lambda x: x.reshape(shape)


@KERNELS.kernel(circle.StridedSliceOp, staged=True)
def strided_slice(op: circle.StridedSliceOp, input_type: ArrayType, *bounds: Array) -> PreparedKernel:
    return op.cutting(input_type.shape, *bounds)


@KERNELS.kernel(circle.ConcatenationOp)
def concatenation(op: circle.ConcatenationOp, *inputs: Array) -> Array:
    parts, target = list(inputs), affine_of(op.output)
    for position, source in enumerate(map(affine_of, op.inputs)):
        if source != target:
            require(target.dtype == np.uint8, "only uint8 inputs may differ from the result in scale or zero point")
            parts[position] = mapped(Pointwise(concatenated, source, target), inputs[position])
    joined, activation = op.move(*parts), op.fused_activation_function
    return joined if activation == "NONE" else activated(joined, op)


@KERNELS.kernel(circle.NoValueOp)
def no_value(op: circle.NoValueOp) -> None:
    return None


@KERNELS.kernel(circle.ShapeOp)
def shape(op: circle.ShapeOp, x: Array) -> Array:
    return np.array(x.shape, dtype_of(op.result_element()))


@KERNELS.kernel(circle.RangeOp)
def range_(op: circle.RangeOp, start: Array, limit: Array, delta: Array) -> Array:
    return op.values(start, limit, delta)


@KERNELS.kernel(circle.PadOp, circle.PadV2Op, staged=True)
def pad(op: circle.PaddingOp, input_type: ArrayType, paddings: Array, value: Array | None = None) -> PreparedKernel:
    spans = list(zip(input_type.shape, paddings.tolist(), strict=True))
    shape = [size + sum(ends) for size, ends in spans]
    inside = tuple(slice(before, before + size) for size, (before, _) in spans)
    zero = affine_of(op.output).zero if is_quantized(op.output) else 0
    fill = zero if value is None else value.item()

    def pad_array(x: Array) -> Array:
        padded = np.zeros(shape, x.dtype) if value is None and not zero else np.full(shape, fill, x.dtype)
        padded[inside] = x
        return padded

    return pad_array


@KERNELS.kernel(circle.MirrorPadOp)
def mirror_pad(op: circle.MirrorPadOp, x: Array, paddings: Array) -> Array:
    return np.pad(x, paddings, "reflect" if op.mode == "REFLECT" else "symmetric") if paddings.any() else x


@KERNELS.kernel(circle.GatherNdOp)
def gather_nd(op: circle.GatherNdOp, x: Array, indices: Array) -> Array:
    picked = x[tuple(np.moveaxis(indices, -1, 0))]
    return np.broadcast_to(picked, indices.shape[:-1] + x.shape[indices.shape[-1] :])


@KERNELS.kernel(circle.DynamicUpdateSliceOp)
def dynamic_update_slice(op: circle.DynamicUpdateSliceOp, x: Array, update: Array, start: Array) -> Array:
    firsts = np.clip(start, 0, np.subtract(x.shape, update.shape))
    updated = x.copy()
    updated[tuple(map(slice, firsts, firsts + update.shape))] = update
    return updated


@KERNELS.kernel(circle.DepthToSpaceOp)
def depth_to_space(op: circle.DepthToSpaceOp, x: Array) -> Array:
    (batch, height, width, depth), side = x.shape, op.block_size
    tiles = x.reshape(batch, height, width, side, depth // side)
    return tiles.swapaxes(2, 3).reshape(batch, height * side, width * side, depth // side**2)


@KERNELS.kernel(circle.SpaceToDepthOp)
def space_to_depth(op: circle.SpaceToDepthOp, x: Array) -> Array:
    (batch, height, width, depth), side = x.shape, op.block_size
    tiles = x.reshape(batch, height // side, side, width // side, side * depth)
    return tiles.swapaxes(2, 3).reshape(batch, height // side, width // side, depth * side**2)
