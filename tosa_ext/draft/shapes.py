"""The ops that read, join, slice and compare `!tosa.shape` values."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from xdsl.ir import Attribute, Operation

from tosa_ext import proposal as api
from tosa_ext.draft import rows
from tosa_ext.draft.base import broadcast_size, proposal
from tosa_ext.draft.block_scaled import require_whole_blocks
from tosa_ext.draft.layout import single_i32
from tosa_ext.draft.shape_base import (
    Entries,
    FoldsShapes,
    ShapeOp,
    ShapeResultOp,
    common_length,
    entries_of,
    length_of,
    shape_info,
)
from tosa_ext.proposal import TensorInfo, tosa


@proposal.op
class DimOp(ShapeResultOp):
    """The size of a tensor along one axis."""

    name = "tosa.dim"
    input1 = api.operand_def(api.TENSOR)
    axis = api.int_prop()

    ROWS = rows.DIM

    def row_types(self) -> tuple[Attribute, ...]:
        return tosa.stored_elements([self.input1.type])

    def infer(self, x: TensorInfo) -> TensorInfo:
        require_whole_blocks(x)
        inside = self.axis >= 0 and (x.rank is None or self.axis < x.rank)
        api.require(inside, f"axis must be in [0, {'rank' if x.rank is None else x.rank}), got {self.axis}")
        return shape_info(1)

    def infer_entries(self, x: TensorInfo) -> Entries:
        return (x.shape[self.axis] if x.shape else None,)


@proposal.op
class ConcatShapeOp(ShapeResultOp):
    """Joins shapes."""

    name = "tosa.concat_shape"
    input = api.var_operand_def(tosa.ShapeType)

    def level_checks(self) -> Iterable[tosa.LevelCheck]:
        yield from super().level_checks()
        yield tosa.LevelCheck("the number of inputs", len(self.input), tosa.Bound.MAX_TENSOR_LIST_SIZE)

    def infer(self, *shapes: TensorInfo) -> TensorInfo:
        api.require(shapes and all(map(length_of, shapes)), "needs at least one shape, and takes no empty one")
        return shape_info(sum(map(length_of, shapes)))

    def infer_entries(self, *shapes: TensorInfo) -> Entries:
        return tuple(entry for shape in shapes for entry in entries_of(shape))


@proposal.op
class SliceShapeOp(ShapeResultOp):
    """`size` entries of a shape, from `start` on."""

    name = "tosa.slice_shape"
    input = api.operand_def(tosa.ShapeType)
    start = api.operand_def(api.TENSOR)
    size = api.operand_def(api.TENSOR)

    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("start", "size")

    def infer(self, shape: TensorInfo, start: TensorInfo, size: TensorInfo) -> TensorInfo:
        first, count, length = single_i32("start", start), single_i32("size", size), length_of(shape)
        api.require(first is None or first >= 0, f"start must not be negative, got {first}")
        api.require(count is None or count > 0, f"size must be positive, got {count}")
        end = (first or 0) + (count or 1)
        api.require(end <= length, f"start + size must be within the shape's {length} entries, got {end}")
        return shape_info(count)

    def infer_entries(self, shape: TensorInfo, start: TensorInfo, size: TensorInfo) -> Entries | None:
        first, count = single_i32("start", start), single_i32("size", size)
        return None if first is None or count is None else entries_of(shape)[first : first + count]


@proposal.op
class AssertEqualShapeOp(ShapeOp):
    """An error unless two shapes are equal, or with `allow_broadcast`, differ only where one has a 1."""

    name = "tosa.assert_equal_shape"
    input1 = api.operand_def(tosa.ShapeType)
    input2 = api.operand_def(tosa.ShapeType)
    allow_broadcast = api.bool_prop()

    traits = api.traits_def(FoldsShapes())

    def infer(self, first: TensorInfo, second: TensorInfo) -> Sequence[TensorInfo]:
        common_length([first, second])
        for a, b in zip(entries_of(first), entries_of(second), strict=True):
            if self.allow_broadcast:
                broadcast_size(a, b)
            elif a != b and None not in (a, b):
                raise tosa.ErrorIf(f"sizes must be equal, got {a} and {b}")
        return ()

    def folded(self, *shapes: TensorInfo) -> Sequence[Operation] | None:
        return None if any(None in entries_of(shape) for shape in shapes) else ()


@proposal.kernel(AssertEqualShapeOp)
def assert_equal_shape(op: AssertEqualShapeOp, *shapes: api.Array) -> tuple[()]:
    """There is nothing to do, since the interpreter has run the shape rule, which compares them."""
    return ()
