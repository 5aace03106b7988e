"""Arithmetic on `!tosa.shape` values. One rule, `infer_entries`, serves inference, folding and the kernel."""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from xdsl.dialects.builtin import IndexType, IntAttr
from xdsl.ir import Attribute, Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.traits import HasCanonicalizationPatternsTrait, Pure

from tosa_ext import proposal as api
from tosa_ext.draft import rows
from tosa_ext.draft.base import NewOp, proposal, stretched
from tosa_ext.draft.block_scaled import require_whole_blocks
from tosa_ext.draft.layout import single_i32
from tosa_ext.proposal import TensorInfo, tosa

Entries = tuple[int | None, ...]


def _shape(length: int | None) -> TensorInfo:
    return TensorInfo((length,), IndexType())


def _entries(shape: TensorInfo) -> Entries:
    return shape.partial_ints() or (None,) * _length(shape)


def _length(shape: TensorInfo) -> int:
    return shape.dims(1)[0] or 0


def _common_length(shapes: Sequence[TensorInfo]) -> int:
    lengths = [_length(shape) for shape in shapes]
    api.require(len(set(lengths)) == 1, f"the shapes must have one length, got {' and '.join(map(str, lengths))}")
    return lengths[0]


class _Fold(RewritePattern):
    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        assert isinstance(op, ShapeOp)
        if (constants := op.folded_as_it_stands()) is not None:
            rewriter.replace(op, constants)


class _Folds(HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        return (_Fold(),)


class ShapeOp(NewOp):
    ROWS = rows.SHAPE
    ROW_FORMAT: ClassVar[str] = "{}"

    def row_types(self) -> tuple[Attribute, ...]:
        return (IndexType(),)

    def level_checks(self) -> Iterable[tosa.LevelCheck]:
        types = (*self.operand_types, *self.result_types)
        longest = max(each.length.data for each in types if isinstance(each, tosa.ShapeType))
        yield tosa.LevelCheck("the length of a shape", longest, tosa.Bound.MAX_SHAPE_LEN)

    def folded_as_it_stands(self) -> Sequence[Operation] | None:
        """None also if the op is undefined on its constants."""
        operands = [api.info_of(value) for value in self.operands]
        try:
            self.inferred(operands)
            return None if self.added_attributes() else self.folded(*operands)
        except api.Error:
            return None


class ShapeResultOp(ShapeOp):
    output = api.result_def(tosa.ShapeType)

    traits = api.traits_def(Pure(), _Folds())

    @classmethod
    def make(cls, *operands: api.SSAValue, **arguments: Any) -> Self:
        if "result_types" not in arguments:
            trial = super().make(*operands, **arguments)
            trial.operands = ()
            arguments["result_types"] = [tosa.ShapeType(IntAttr(_length(api.info_of(trial.results[0]))))]
        return super().make(*operands, **arguments)

    def folded(self, *operands: TensorInfo) -> Sequence[Operation] | None:
        entries: Any = self.infer_entries(*operands)
        return None if entries is None or None in entries else [tosa.ConstShapeOp.of(entries)]


@proposal.kernel(ShapeResultOp)
def shape_arithmetic(op: ShapeResultOp, *arrays: api.Array) -> api.Array:
    elements = (api.info_of(value).element for value in op.operands)
    operands = (TensorInfo(array.shape, element, array) for array, element in zip(arrays, elements, strict=True))
    return np.array(op.infer_entries(*operands), np.int64)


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
        return _shape(1)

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
        api.require(shapes and all(map(_length, shapes)), "needs at least one shape, and takes no empty one")
        return _shape(sum(map(_length, shapes)))

    def infer_entries(self, *shapes: TensorInfo) -> Entries:
        return tuple(entry for shape in shapes for entry in _entries(shape))


@proposal.op
class SliceShapeOp(ShapeResultOp):
    """`size` entries of a shape, from `start` on."""

    name = "tosa.slice_shape"
    input = api.operand_def(tosa.ShapeType)
    start = api.operand_def(api.TENSOR)
    size = api.operand_def(api.TENSOR)

    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("start", "size")

    def infer(self, shape: TensorInfo, start: TensorInfo, size: TensorInfo) -> TensorInfo:
        first, count, length = single_i32("start", start), single_i32("size", size), _length(shape)
        api.require(first is None or first >= 0, f"start must not be negative, got {first}")
        api.require(count is None or count > 0, f"size must be positive, got {count}")
        end = (first or 0) + (count or 1)
        api.require(end <= length, f"start + size must be within the shape's {length} entries, got {end}")
        return _shape(count)

    def infer_entries(self, shape: TensorInfo, start: TensorInfo, size: TensorInfo) -> Entries | None:
        first, count = single_i32("start", start), single_i32("size", size)
        return None if first is None or count is None else _entries(shape)[first : first + count]


class EntrywiseOp(ShapeResultOp):
    FUNCTION: ClassVar[Callable[..., int]]
    LEAST: ClassVar[Sequence[int]] = ()
    """The least entry that each operand may have."""

    def infer(self, *shapes: TensorInfo) -> TensorInfo:
        return _shape(_common_length(shapes))

    def infer_entries(self, *shapes: TensorInfo) -> Entries:
        return tuple(map(self._entry, *map(_entries, shapes)))

    def _entry(self, *entries: int | None) -> int | None:
        for index, (entry, least) in enumerate(zip(entries, self.LEAST, strict=False)):
            api.require(entry is None or entry >= least, f"operand {index} must be at least {least}, got {entry}")
        if None in entries:
            return None
        result = type(self).FUNCTION(*entries)
        api.require(-(2**63) <= result < 2**63, "the result overflows 64 bits")
        return result


class UnaryShapeOp(EntrywiseOp):
    input = api.operand_def(tosa.ShapeType)


class BinaryShapeOp(EntrywiseOp):
    input1 = api.operand_def(tosa.ShapeType)
    input2 = api.operand_def(tosa.ShapeType)


@proposal.op
class AddShapeOp(BinaryShapeOp):
    """The sums of two shapes' entries."""

    name = "tosa.add_shape"
    FUNCTION = operator.add


@proposal.op
class SubShapeOp(BinaryShapeOp):
    """The differences of two shapes' entries."""

    name = "tosa.sub_shape"
    FUNCTION = operator.sub


@proposal.op
class MulShapeOp(BinaryShapeOp):
    """The products of two shapes' entries."""

    name = "tosa.mul_shape"
    FUNCTION = operator.mul


@proposal.op
class DivCeilShapeOp(BinaryShapeOp):
    """The quotients of two shapes' entries, rounded up."""

    name = "tosa.div_ceil_shape"
    FUNCTION = staticmethod(lambda a, b: -(-a // b))
    LEAST = (0, 1)


@proposal.op
class DivFloorShapeOp(BinaryShapeOp):
    """The quotients of two shapes' entries, rounded down."""

    name = "tosa.div_floor_shape"
    FUNCTION = operator.floordiv
    LEAST = (0, 1)


@proposal.op
class ModShapeOp(BinaryShapeOp):
    """The remainders of two shapes' entries."""

    name = "tosa.mod_shape"
    FUNCTION = operator.mod
    LEAST = (0, 1)


@proposal.op
class MaxShapeOp(BinaryShapeOp):
    """The greater of each two entries."""

    name = "tosa.max_shape"
    FUNCTION = staticmethod(max)


@proposal.op
class MinShapeOp(BinaryShapeOp):
    """The lesser of each two entries."""

    name = "tosa.min_shape"
    FUNCTION = staticmethod(min)


@proposal.op
class Exp2ShapeOp(UnaryShapeOp):
    """Two to the power of each entry."""

    name = "tosa.exp2_shape"
    FUNCTION = staticmethod(lambda a: 1 << min(a, 63))
    LEAST = (0,)


@proposal.op
class Log2CeilShapeOp(UnaryShapeOp):
    """The logarithm of each entry to base 2, rounded up."""

    name = "tosa.log2_ceil_shape"
    FUNCTION = staticmethod(lambda a: (a - 1).bit_length())
    LEAST = (1,)


@proposal.op
class Log2FloorShapeOp(UnaryShapeOp):
    """The logarithm of each entry to base 2, rounded down."""

    name = "tosa.log2_floor_shape"
    FUNCTION = staticmethod(lambda a: a.bit_length() - 1)
    LEAST = (1,)


@proposal.op
class AssertEqualShapeOp(ShapeOp):
    """An error unless two shapes are equal, or with `allow_broadcast`, differ only where one has a 1."""

    name = "tosa.assert_equal_shape"
    input1 = api.operand_def(tosa.ShapeType)
    input2 = api.operand_def(tosa.ShapeType)
    allow_broadcast = api.bool_prop()

    traits = api.traits_def(_Folds())

    def infer(self, first: TensorInfo, second: TensorInfo) -> Sequence[TensorInfo]:
        _common_length([first, second])
        for a, b in zip(_entries(first), _entries(second), strict=True):
            if self.allow_broadcast:
                stretched(a, b)
            elif a != b and None not in (a, b):
                raise tosa.ErrorIf(f"sizes must be equal, got {a} and {b}")
        return ()

    def folded(self, *shapes: TensorInfo) -> Sequence[Operation] | None:
        return None if any(None in _entries(shape) for shape in shapes) else ()


@proposal.kernel(AssertEqualShapeOp)
def assert_equal_shape(op: AssertEqualShapeOp, *shapes: api.Array) -> tuple[()]:
    """The shape rule has compared them."""
    return ()
