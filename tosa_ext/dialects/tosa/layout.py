"""Ops that move data without changing it."""

from collections.abc import Container, Iterable, Sequence
from typing import ClassVar

from xdsl.dialects.builtin import i1, i16, i32
from xdsl.ir import Operation
from xdsl.irdl import operand_def, result_def, var_operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, int_prop, ints_prop
from tosa_ext.dialects.base.simplify import is_defined, is_splat_of
from tosa_ext.dialects.tosa.base import EVERY_AXIS, PureTosaOp
from tosa_ext.dialects.tosa.checks import dims_matching, require_axis, require_one_element, require_same_element
from tosa_ext.dialects.tosa.dialect import TOSA, ShapeType
from tosa_ext.dialects.tosa.spec import Bound, LevelCheck, error_unless
from tosa_ext.dialects.tosa.type_rows import FLOATS, FP8, INTEGERS, ElementKind, TypeRows, either_profile, same_types
from tosa_ext.errors import require
from tosa_ext.shapes import Dim, meet_dims

_MOVED = {**either_profile(i1), **INTEGERS, **FLOATS, **FP8}


class LayoutOp(PureTosaOp):
    output = result_def(TENSOR)

    ROWS: ClassVar[TypeRows] = same_types(_MOVED)
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.ANY

    def moves_data(self) -> bool:
        return True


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
        dims, amounts = dims_matching(x, "padding", padding, per_axis=2), padding.ints()
        if amounts is None:
            return self.result_like(x, (None,) * len(dims))
        error_unless(min(amounts) >= 0, f"padding must not be negative, got {list(amounts)}")
        sides = zip(dims, amounts[::2], amounts[1::2], strict=True)
        return self.result_like(x, tuple(None if dim is None else before + dim + after for dim, before, after in sides))

    def is_identity(self) -> bool:
        return is_splat_of(self.padding, 0)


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
class TileOp(LayoutOp):
    """Repeats a tensor along each axis."""

    name = "tosa.tile"
    input1 = operand_def(TENSOR)
    multiples = operand_def(ShapeType)

    UNVERIFIED_AXES: ClassVar[Container[int]] = EVERY_AXIS

    def infer(self, x: TensorInfo, multiples: TensorInfo) -> TensorInfo:
        dims, counts = dims_matching(x, "multiples", multiples), multiples.ints()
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
        if not isinstance(first := self.input1.owner, TransposeOp) or not can_merge(first, self):
            return ()
        if len(first.perms) != len(self.perms):  # An unranked tensor stands between them.
            return ()
        perms = [first.perms[axis] for axis in self.perms]
        return [TransposeOp.make(first.input1, perms=perms, result_types=self.result_types)]


def can_merge(first: LayoutOp, second: LayoutOp) -> bool:
    return first.is_as_defined() and is_defined(first) and is_defined(second)
