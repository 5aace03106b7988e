"""One tensor's elements in another shape or order, or repeated."""

from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import i1
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.base.symbolic import sizes_of
from tosa_ext.errors import Error, require
from tosa_ext.shapes import format_shape, static
from tosa_ext.shapes.axes import replaced
from tosa_ext.shapes.symbols import Size
from tosa_ext.transforms.builder import FIX_SHAPES, dims_of
from tosa_ext.transforms.conversion import Lowered, Lowering, Operand
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns, held, is_float
from tosa_ext.transforms.to_tosa.layout import tiled
from tosa_ext.transforms.to_tosa.shorthand import greater, select

PATTERNS = OnnxPatterns()


@PATTERNS.lowers("Identity")
def _identity(op: onnx.OnnxOp, build: Lowering, x: Operand) -> Lowered:
    return held(x)


@PATTERNS.lowers("Shape Size")
def _shape(op: onnx.OnnxOp, build: Lowering, x: Operand) -> Lowered:
    raise Error(f"TOSA cannot read the shape {format_shape(x.info.shape)} at run time; {FIX_SHAPES}")


@PATTERNS.lowers("Range")
def _range(op: onnx.OnnxOp, build: Lowering, *bounds: Operand) -> None:
    for bound in bounds:
        bound.known("the start, the limit and the step")


@PATTERNS.lowers("Reshape Flatten Squeeze Unsqueeze")
def _reshape(op: onnx.OnnxOp, build: Lowering, x: Operand, given: Operand | None = None) -> SSAValue:
    if given is not None and op.OP_TYPE != "Reshape":
        given.known("axes")
    elif given is not None and given.constant is None and not _follows_sizes(given):
        given.known("the shape")
    if op.OP_TYPE == "Squeeze" and not (given or op.axes):
        x.sizes()
    dims = build.result.dims
    if dims.count(None) > 1 and sizes_of(x.info) != sizes_of(build.result.info):
        raise Error(f"TOSA's reshape can leave one size open, not those of {format_shape(dims)}; {FIX_SHAPES}")
    return build.reshape(x.value, dims)


def _follows_sizes(shape: Operand) -> bool:
    """Whether something is known of a list of sizes, as when it is computed from shapes."""
    return shape.info.entries is not None


@PATTERNS.lowers("Transpose")
def _transpose(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    perms = op.perm or range(len(x.dims))[::-1]
    require(sorted(perms) == list(range(len(x.dims))), f"perm must name each of the {len(x.dims)} axes once")
    return build.transpose(x.value, list(perms))


@PATTERNS.lowers("Tile")
def _tile(op: onnx.OnnxOp, build: Lowering, x: Operand, repeats: Operand) -> SSAValue:
    return tiled(build, x.value, repeats.ints("repeats"))


@PATTERNS.lowers("Expand")
def _expand(op: onnx.OnnxOp, build: Lowering, x: Operand, shape: Operand) -> SSAValue:
    if not _follows_sizes(shape):
        shape.known("the shape")
    wanted = sizes_of(build.result.info) or build.result.sizes()
    return broadcast(build, x.value, sizes_of(x.info) or (), wanted)


@PATTERNS.lowers("ConstantOfShape")
def _constant_of_shape(op: onnx.OnnxOp, build: Lowering, shape: Operand) -> Lowered:
    if not _follows_sizes(shape):
        shape.known("the shape")
    dtype, given = dtype_of(build.result.info.element), op.value
    value = np.zeros((), dtype) if given is None else given.array().reshape(())
    if (sizes := static(build.result.dims)) is not None:
        return np.broadcast_to(value, sizes)
    return broadcast(build, build.const(build.result.lowered(value)), (), sizes_of(build.result.info) or ())


def broadcast(build: Lowering, value: SSAValue, own: Sequence[Size], wanted: Sequence[Size]) -> SSAValue:
    """Broadcast a value to the sizes.

    An axis of known size is tiled. For a dynamic size, the value is broadcast against an input of the function that has
    that size.
    """
    value = build.with_rank(value, len(wanted))
    pairs = list(zip([1] * (len(wanted) - len(own)) + list(own), wanted, strict=True))
    for size, goal in pairs:
        require(
            size in (1, goal), f"TOSA must know whether an axis of {format_shape(dims_of(value))} grows; {FIX_SHAPES}"
        )
    value = tiled(build, value, [goal if size == 1 and isinstance(goal, int) else 1 for size, goal in pairs])
    for axis, (size, goal) in enumerate(pairs):
        if size != goal and not isinstance(goal, int):
            flags = build.reshape(_as_long_as(build, goal), replaced([1] * len(wanted), axis, None))
            value = select(build, flags, value, value)
    return value


def _as_long_as(build: Lowering, size: Size) -> SSAValue:
    """A boolean tensor with `size` elements of any value, cut from an input that has an axis of that size."""
    for x in build.source.arguments:
        if size in (sizes := sizes_of(x.info) or ()):
            line = build.slice(x.value, [0] * len(sizes), replaced([1] * len(sizes), sizes.index(size), None))
            return greater(build, line, line) if is_float(x) else build.cast(line, i1)
    raise Error(f"TOSA cannot repeat a value as often as only the run knows; {FIX_SHAPES}")


@PATTERNS.lowers("DepthToSpace SpaceToDepth")
def _blocks(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    mode, size, to_space = op.mode or "DCR", op.blocksize, op.OP_TYPE == "DepthToSpace"
    require(mode in ("DCR", "CRD"), "mode must be DCR or CRD")
    deep, wide = (x, build.result) if to_space else (build.result, x)
    batch, channels, (height, width) = x.dims[0], wide.size(1), deep.dims[2:]
    require(deep.size(1) == channels * size * size, "blocksize must divide the sizes")
    # The order in which the deep tensor's axes make up the wide one's.
    order = [0, 3, 4, 1, 5, 2] if mode == "DCR" else [0, 1, 4, 2, 5, 3]
    wide_dims, inverse = (batch, channels, height, size, width, size), np.argsort(order).tolist()
    split = build.reshape(x.value, [wide_dims[axis] for axis in inverse] if to_space else wide_dims)
    return build.reshape(build.transpose(split, order if to_space else inverse), build.result.dims)
