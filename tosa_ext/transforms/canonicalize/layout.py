"""Rules for ops that move data."""

from collections.abc import Sequence

from xdsl.dialects.builtin import f32, i8
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import tensor, tosa
from tosa_ext.dialects.base import info_of, tensor_type
from tosa_ext.dialects.tosa.stated_shape import StatedShapeOp
from tosa_ext.shapes import static
from tosa_ext.transforms.builder import MAX_CONCAT_INPUTS, Builder
from tosa_ext.transforms.canonicalize.folding import splat_element
from tosa_ext.transforms.canonicalize.rule import Example, RuleSet, TrialBuilder

RULES = RuleSet()


def _last_result(build: TrialBuilder, ops: Sequence[Operation]) -> SSAValue | None:
    for op in ops:
        build.builder.insert(op).location = build.location
    for op in ops:
        build.verify(op)
    return ops[-1].results[0] if ops else None


@RULES.rule(
    tosa.ReshapeOp,
    tosa.TransposeOp,
    examples=[
        Example((2, 6), f32, lambda b, x: b.reshape(b.reshape(x, (12,)), (3, 4))),
        Example((2, 3, 4), f32, lambda b, x: b.transpose(b.transpose(x, (1, 0, 2)), (0, 2, 1))),
    ],
)
def merge_rearrangements(op: tosa.ReshapeOp | tosa.TransposeOp, build: TrialBuilder) -> SSAValue | None:
    """Two reshapes, or two transposes, become one."""
    return _last_result(build, op.simplified()) if build.producer(op.input1, op.ORIGINAL) else None


@RULES.rule(StatedShapeOp, examples=[Example((6,), f32, lambda b, x: b.reshape(x, (None, 2)))])
def fill_in_size(op: StatedShapeOp, build: TrialBuilder) -> SSAValue | None:
    """A size of -1 is filled in where the shapes are static."""
    return _last_result(build, StatedShapeOp.simplified(op))


@RULES.rule(tosa.TransposeOp, examples=[Example((1, 1, 1, 8), f32, lambda b, x: b.transpose(x, (0, 3, 1, 2)))])
def transpose_is_reshape(op: tosa.TransposeOp, build: TrialBuilder) -> SSAValue | None:
    """A transpose that moves only axes of size 1 becomes a reshape, unless another transpose follows."""
    dims = info_of(op.input1).dims(len(op.perms))
    moved = [axis for axis in op.perms if dims[axis] != 1]
    if moved != sorted(moved) or dims.count(None) > 1 or info_of(op.input1).shape is None:
        return None
    if any(isinstance(use.operation, tosa.TransposeOp) for use in op.output.uses):
        return None
    shape = build.const_shape([dims[axis] for axis in op.perms])
    return build.emit(tosa.ReshapeOp, op.input1, shape, result_types=op.result_types)


def _tensor_cast(build: Builder, x: SSAValue, size: int | None) -> SSAValue:
    return build.emit(tensor.CastOp, x, result_types=[tensor_type((size,), f32)])


@RULES.rule(tensor.CastOp, examples=[Example((4,), f32, lambda b, x: _tensor_cast(b, _tensor_cast(b, x, None), 4))])
def merge_tensor_casts(op: tensor.CastOp, build: TrialBuilder) -> SSAValue | None:
    """Two of `tensor.cast` become one."""
    first = build.producer(op.source, tensor.CastOp)
    return build.rebuilt(first.source) if first else None


@RULES.rule(tosa.ConcatOp, examples=[Example((2,), i8, lambda b, x, y, z: b.concat([b.concat([x, y], 0), z], 0))])
def merge_concats(op: tosa.ConcatOp, build: TrialBuilder) -> SSAValue | None:
    """Concats along one axis become one, of up to 64 inputs."""
    inputs: list[SSAValue] = []
    room = MAX_CONCAT_INPUTS - len(op.input1)
    for value in op.input1:
        inner = build.producer(value, tosa.ConcatOp) if room > 0 else None
        if inner and inner.axis == op.axis and 1 < len(inner.input1) <= room + 1 and keeps_element(inner):
            inputs += inner.input1
            room -= len(inner.input1) - 1
        else:
            inputs.append(value)
    return build.rebuilt(*inputs) if len(inputs) > len(op.input1) else None


def keeps_element(op: tosa.TosaOp) -> bool:
    """Whether the op keeps its element type. If it changes a quantized type's scale, no rule may bypass it."""
    tensors = op.operands if isinstance(op, tosa.ConcatOp) else op.operands[:1]
    return all(info_of(value).element == op.result_element() for value in tensors)


def _block(op: tosa.SliceOp) -> tuple[list[int], list[int]] | None:
    """The start and the size, if both are known."""
    start, size = info_of(op.start).ints(), info_of(op.size).ints()
    return None if start is None or size is None or -1 in size else (list(start), list(size))


def _sliced(op: tosa.SliceOp, build: TrialBuilder, source: SSAValue, start: Sequence[int]) -> SSAValue:
    return build.rebuilt(source, build.const_shape(start), op.size)


@RULES.rule(tosa.SliceOp, examples=[Example((8,), i8, lambda b, x: b.slice(b.slice(x, [2], [5]), [1], [3]))])
def merge_slices(op: tosa.SliceOp, build: TrialBuilder) -> SSAValue | None:
    """Two slices become one, unless the first has another user."""
    first = build.producer(op.input1, tosa.SliceOp)
    outer, inner = first and _block(first), _block(op)
    if not (first and outer and inner and op.input1.has_one_use() and keeps_element(first)):
        return None
    return _sliced(op, build, first.input1, [a + b for a, b in zip(outer[0], inner[0], strict=True)])


@RULES.rule(tosa.SliceOp, examples=[Example((4,), i8, lambda b, x, y: b.slice(b.concat([x, y], 0), [5], [2]))])
def slice_of_concat(op: tosa.SliceOp, build: TrialBuilder) -> SSAValue | None:
    """A slice that lies within one input of a concat is taken from that input."""
    concat, block = build.producer(op.input1, tosa.ConcatOp), _block(op)
    if not (concat and block and keeps_element(concat)):
        return None
    (start, size), axis = block, concat.axis
    for value in concat.input1:
        length = info_of(value).dims(len(start))[axis]
        if length is None or start[axis] < 0:
            return None
        if start[axis] + size[axis] <= length:
            return _sliced(op, build, value, start)
        start[axis] -= length
    return None


@RULES.rule(
    tosa.SliceOp,
    examples=[
        Example((3,), i8, lambda b, x: b.slice(b.pad(x, [(2, 2)], 9), [1], [5])),
        Example((3,), i8, lambda b, x: b.slice(b.pad(x, [(2, 2)], 9), [3], [2])),
        Example((3,), i8, lambda b, x: b.slice(b.pad(x, [(2, 2)], 9), [5], [2])),
    ],
)
def slice_of_pad(op: tosa.SliceOp, build: TrialBuilder) -> SSAValue | None:
    """A slice of a pad becomes a smaller pad, a slice of the input or a constant, if it can be one of them."""
    pad, block = build.producer(op.input1, tosa.PadOp), _block(op)
    if not (pad and block and keeps_element(pad)):
        return None
    amounts, dims = info_of(pad.padding).ints(), static(info_of(pad.input1).shape)
    if amounts is None or dims is None:
        return None
    # What the slice holds before and after the input; a negative amount is cut off the input.
    before = [amount - first for amount, first in zip(amounts[::2], block[0], strict=True)]
    after = [size - dim - amount for size, dim, amount in zip(block[1], dims, before, strict=True)]
    if max(*before, *after) <= 0:
        return _sliced(op, build, pad.input1, [-amount for amount in before])
    if any(dim + min(first, last) <= 0 for dim, first, last in zip(dims, before, after, strict=True)):
        fill = splat_element(pad.pad_const)
        return None if fill is None else build.splat(fill)
    if min(*before, *after) < 0:
        return None
    padding = build.const_shape([amount for pair in zip(before, after, strict=True) for amount in pair])
    return build.emit(tosa.PadOp, pad.input1, padding, pad.pad_const, result_types=op.result_types)


@RULES.rule(tosa.PadOp, examples=[Example((3,), f32, lambda b, x: b.pad(b.pad(x, [(1, 0)]), [(2, 1)]))])
def merge_pads(op: tosa.PadOp, build: TrialBuilder) -> SSAValue | None:
    """Two pads with one value become one, unless the first has another user."""
    first = build.producer(op.input1, tosa.PadOp)
    if not (first and op.input1.has_one_use() and keeps_element(first)):
        return None
    inner, outer = info_of(first.padding).ints(), info_of(op.padding).ints()
    fill, other = splat_element(first.pad_const), splat_element(op.pad_const)
    if not (inner and outer) or len(inner) != len(outer) or fill is None or other is None:
        return None
    amounts = [a + b for a, b in zip(inner, outer, strict=True)]
    if fill.tobytes() != other.tobytes() or max(amounts) >= 2**63:
        return None
    return build.rebuilt(first.input1, build.const_shape(amounts), op.pad_const)
