"""Ops that move data without changing it."""

import math
from collections.abc import Container, Iterable, Sequence
from typing import ClassVar

from xdsl.dialects.builtin import i1, i16, i32
from xdsl.ir import Operation
from xdsl.irdl import operand_def, result_def, var_operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, info_of, int_prop, ints_prop
from tosa_ext.dialects.base.simplify import is_defined, is_splat_of
from tosa_ext.dialects.tosa.base import (
    EVERY_AXIS,
    TOSA,
    PureTosaOp,
    ShapeType,
    require_axis,
    require_one_element,
    require_same_element,
)
from tosa_ext.dialects.tosa.constants import ConstShapeOp
from tosa_ext.dialects.tosa.spec import Bound, ErrorIf, LevelCheck, error_unless
from tosa_ext.dialects.tosa.type_rows import FLOATS, FP8, INTEGERS, ElementKind, TypeRows, either_profile, same_types
from tosa_ext.errors import Error, require
from tosa_ext.shapes import Dim, Dims, element_count, format_shape, meet_dims, static

_MOVED = {**either_profile(i1), **INTEGERS, **FLOATS, **FP8}


class LayoutOp(PureTosaOp):
    output = result_def(TENSOR)

    ROWS: ClassVar[TypeRows] = same_types(_MOVED)
    RUNS: ClassVar[ElementKind] = ElementKind.ANY

    def moves_data(self) -> bool:
        return True


class SizedOp(LayoutOp):
    """Its last operand is the shape of its result, in which LLVM lets -1 stand for a size that the rest implies."""

    def keeps_sizes(self) -> bool:
        dims, sizes = TensorInfo.of_type(self.operands[0].type).shape, info_of(self.operands[-1]).ints()
        if dims is None or sizes is None or len(dims) != len(sizes):
            return False
        return all(size in (dim, -1) for dim, size in zip(dims, sizes, strict=True))

    def open_sizes(self) -> bool:
        return -1 in (info_of(self.operands[-1]).ints() or ())

    def simplified(self) -> Sequence[Operation]:
        sizes = (
            self.open_sizes()
            and is_defined(self)
            and static(self.inferred([info_of(value) for value in self.operands])[0].shape)
        )
        if not sizes:
            return ()
        shape = ConstShapeOp.of(sizes)
        return shape, self.make(*self.operands[:-1], shape.output, result_types=self.result_types)


@TOSA.op
class ConcatOp(LayoutOp):
    """Joins tensors along an axis."""

    name = "tosa.concat"
    input1 = var_operand_def(TENSOR)
    axis = int_prop()

    ROWS: ClassVar[TypeRows] = same_types({**_MOVED, i16: "int16"})

    def verify_types(self) -> None:
        require(self.input1, "needs at least one input")
        super().verify_types()

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        require_same_element("inputs", *inputs)
        rank = meet_dims("the inputs' ranks", *(x.rank for x in inputs))
        require_axis(self.axis, rank)
        if rank is None:
            return self.result_like(inputs[0], None)
        dims: list[Dim] = []
        for axis, sizes in enumerate(zip(*(x.dims(rank) for x in inputs), strict=True)):
            if axis == self.axis:
                dims.append(None if None in sizes else sum(sizes))
            else:
                dims.append(meet_dims(f"the inputs' sizes along axis {axis}", *sizes))
        return self.result_like(inputs[0], tuple(dims))

    def is_identity(self) -> bool:
        return len(self.input1) == 1

    def level_checks(self) -> Iterable[LevelCheck]:
        yield LevelCheck("the number of inputs", len(self.input1), Bound.MAX_TENSOR_LIST_SIZE)


@TOSA.op
class PadOp(LayoutOp):
    """Surrounds a tensor with a constant; `padding` holds the amounts before and after, for each axis in turn."""

    name = "tosa.pad"
    input1 = operand_def(TENSOR)
    padding = operand_def(ShapeType)
    pad_const = operand_def(TENSOR)

    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("pad_const",)

    def infer(self, x: TensorInfo, padding: TensorInfo, pad_const: TensorInfo) -> TensorInfo:
        require_same_element("input1 and pad_const", x, pad_const)
        require_one_element("pad_const", pad_const)
        dims, amounts = _dims_for(x, "padding", padding, per_axis=2), padding.ints()
        if amounts is None:
            return self.result_like(x, (None,) * len(dims))
        error_unless(min(amounts) >= 0, f"padding must not be negative, got {list(amounts)}")
        sides = zip(dims, amounts[::2], amounts[1::2], strict=True)
        return self.result_like(x, tuple(None if dim is None else before + dim + after for dim, before, after in sides))

    def is_identity(self) -> bool:
        return is_splat_of(self.padding, 0)


@TOSA.op
class ReshapeOp(SizedOp):
    """The same elements in another shape; one size may be -1."""

    name = "tosa.reshape"
    input1 = operand_def(TENSOR)
    shape = operand_def(ShapeType)

    def infer(self, x: TensorInfo, shape: TensorInfo) -> TensorInfo:
        sizes = shape.ints()
        if sizes is None:
            return self.result_like(x, (None,) * (element_count(shape.shape) or 0))
        error_unless(all(size > 0 or size == -1 for size in sizes), f"sizes must be positive or -1, got {list(sizes)}")
        require(sizes.count(-1) <= 1, f"at most one size may be -1, got {list(sizes)}")
        count, given = element_count(x.shape), abs(math.prod(sizes))
        if count is not None and (count % given if -1 in sizes else count != given):
            error = ErrorIf if -1 in sizes else Error
            raise error(f"cannot reshape {format_shape(x.shape)}, of {count} elements, to {list(sizes)}")
        rest = None if count is None else count // given
        return self.result_like(x, tuple(rest if size == -1 else size for size in sizes))

    def is_identity(self) -> bool:
        return self.keeps_sizes()

    def simplified(self) -> Sequence[Operation]:
        if not isinstance(first := self.input1.owner, ReshapeOp) or not _can_merge(first, self):
            return super().simplified()
        return [ReshapeOp.make(first.input1, self.shape, result_types=self.result_types)]


@TOSA.op
class ReverseOp(LayoutOp):
    """Reverses the order along an axis."""

    name = "tosa.reverse"
    input1 = operand_def(TENSOR)
    axis = int_prop()

    UNVERIFIED_AXES: ClassVar[Container[int]] = EVERY_AXIS

    def infer(self, x: TensorInfo) -> TensorInfo:
        require_axis(self.axis, x.rank)
        return self.result_like(x, x.shape)

    def is_identity(self) -> bool:
        shape = TensorInfo.of_type(self.input1.type).shape
        return shape is not None and shape[self.axis] == 1


@TOSA.op
class SliceOp(SizedOp):
    """A block of a tensor; a size of -1 reaches to the end."""

    name = "tosa.slice"
    input1 = operand_def(TENSOR)
    start = operand_def(ShapeType)
    size = operand_def(ShapeType)

    UNVERIFIED_AXES: ClassVar[Container[int]] = EVERY_AXIS

    def infer(self, x: TensorInfo, start: TensorInfo, size: TensorInfo) -> TensorInfo:
        rank, length = len(_dims_for(x, "start", start)), len(_dims_for(x, "size", size))
        error_unless(length == rank, f"size must have {rank} entries for rank {rank}, got {length}")
        starts, sizes = start.ints(), size.ints()
        if starts is None or sizes is None:
            return self.result_like(x, (None,) * rank)
        dims: list[Dim] = []
        for axis, (dim, first, count) in enumerate(zip(x.dims(rank), starts, sizes, strict=True)):
            error_unless(first >= 0, f"start must not be negative, got {first} on axis {axis}")
            error_unless(count > 0 or count == -1, f"size must be positive, got {count} on axis {axis}")
            error_unless(
                dim is None or first + abs(count) <= dim,
                f"start + size must be within the input, got {first} + {count} > {dim} on axis {axis}",
            )
            dims.append(count if count > 0 else None if dim is None else dim - first)
        return self.result_like(x, tuple(dims))

    def is_identity(self) -> bool:
        return is_splat_of(self.start, 0) and self.keeps_sizes()


@TOSA.op
class TileOp(LayoutOp):
    """Repeats a tensor along each axis."""

    name = "tosa.tile"
    input1 = operand_def(TENSOR)
    multiples = operand_def(ShapeType)

    UNVERIFIED_AXES: ClassVar[Container[int]] = EVERY_AXIS

    def infer(self, x: TensorInfo, multiples: TensorInfo) -> TensorInfo:
        dims, counts = _dims_for(x, "multiples", multiples), multiples.ints()
        if counts is None:
            return self.result_like(x, (None,) * len(dims))
        require(all(count > 0 or count == -1 for count in counts), f"multiples must be positive, got {list(counts)}")
        error_unless(min(counts) > 0, f"multiples must be positive, got {list(counts)}")
        pairs = zip(dims, counts, strict=True)
        return self.result_like(x, tuple(None if dim is None else dim * count for dim, count in pairs))

    def is_identity(self) -> bool:
        return is_splat_of(self.multiples, 1)


@TOSA.op
class TransposeOp(LayoutOp):
    """Permutes the axes."""

    name = "tosa.transpose"
    input1 = operand_def(TENSOR)
    perms = ints_prop(i32)

    def infer(self, x: TensorInfo) -> TensorInfo:
        perms = self.perms
        require(perms and sorted(perms) == list(range(len(perms))), f"perms must be a permutation, got {list(perms)}")
        dims = x.dims(len(perms))
        return self.result_like(x, tuple(dims[axis] for axis in perms))

    def is_identity(self) -> bool:
        return list(self.perms) == sorted(self.perms)

    def simplified(self) -> Sequence[Operation]:
        if not isinstance(first := self.input1.owner, TransposeOp) or not _can_merge(first, self):
            return ()
        if len(first.perms) != len(self.perms):  # An unranked tensor stands between them.
            return ()
        perms = [first.perms[axis] for axis in self.perms]
        return [TransposeOp.make(first.input1, perms=perms, result_types=self.result_types)]


def _can_merge(first: LayoutOp, second: LayoutOp) -> bool:
    return first.is_as_defined() and is_defined(first) and is_defined(second)


def _dims_for(x: TensorInfo, name: str, operand: TensorInfo, per_axis: int = 1) -> Dims:
    """The dimensions of `x`, for each of which the shape operand must have `per_axis` entries."""
    length = element_count(operand.shape) or 0
    rank = length // per_axis if x.rank is None else x.rank
    require(rank >= 1, "input must have at least rank 1")
    if length != per_axis * rank:
        raise Error(f"{name} must have {per_axis * rank} entries for rank {rank}, got {length}")
    return x.dims(rank)
