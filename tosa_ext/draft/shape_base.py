"""What the ops on `!tosa.shape` values share. One rule, `infer_entries`, serves inference, folding and the kernel."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from xdsl.dialects.builtin import IndexType, IntAttr
from xdsl.ir import Attribute, Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.traits import HasCanonicalizationPatternsTrait, Pure

from tosa_ext import proposal as api
from tosa_ext.draft import rows
from tosa_ext.draft.base import AddedOp, proposal
from tosa_ext.proposal import TensorInfo, tosa

Entries = tuple[int | None, ...]


def shape_info(length: int | None) -> TensorInfo:
    return TensorInfo((length,), IndexType())


def entries_of(shape: TensorInfo) -> Entries:
    return shape.partial_ints() or (None,) * length_of(shape)


def length_of(shape: TensorInfo) -> int:
    return shape.dims(1)[0] or 0


def common_length(shapes: Sequence[TensorInfo]) -> int:
    lengths = [length_of(shape) for shape in shapes]
    api.require(len(set(lengths)) == 1, f"the shapes must have one length, got {' and '.join(map(str, lengths))}")
    return lengths[0]


class _FoldPattern(RewritePattern):
    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        assert isinstance(op, ShapeOp)
        if (constants := op.folded_constants()) is not None:
            rewriter.replace(op, constants)


class FoldsShapes(HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        return (_FoldPattern(),)


class ShapeOp(AddedOp):
    ROWS = rows.SHAPE
    ROW_FORMAT: ClassVar[str] = "{}"

    def row_types(self) -> tuple[Attribute, ...]:
        return (IndexType(),)

    def level_checks(self) -> Iterable[tosa.LevelCheck]:
        types = (*self.operand_types, *self.result_types)
        longest = max(each.length.data for each in types if isinstance(each, tosa.ShapeType))
        yield tosa.LevelCheck("the length of a shape", longest, tosa.Bound.MAX_SHAPE_LEN)

    def folded_constants(self) -> Sequence[Operation] | None:
        """The constants that can replace the op; None if its operands are unknown, or it is undefined on them."""
        operands = [api.info_of(value) for value in self.operands]
        try:
            self.inferred(operands)
            return None if self.added_attributes() else self.folded(*operands)
        except api.Error:
            return None


class ShapeResultOp(ShapeOp):
    output = api.result_def(tosa.ShapeType)

    traits = api.traits_def(Pure(), FoldsShapes())

    @classmethod
    def make(cls, *operands: api.SSAValue, **arguments: Any) -> Self:
        if "result_types" not in arguments:
            trial = super().make(*operands, **arguments)
            trial.operands = ()
            arguments["result_types"] = [tosa.ShapeType(IntAttr(length_of(api.info_of(trial.results[0]))))]
        return super().make(*operands, **arguments)

    def folded(self, *operands: TensorInfo) -> Sequence[Operation] | None:
        entries: Any = self.infer_entries(*operands)
        return None if entries is None or None in entries else [tosa.ConstShapeOp.of(entries)]


@proposal.kernel(ShapeResultOp)
def computed_shape(op: ShapeResultOp, *arrays: api.Array) -> api.Array:
    elements = (api.info_of(value).element for value in op.operands)
    operands = (TensorInfo(array.shape, element, array) for array, element in zip(arrays, elements, strict=True))
    return np.array(op.infer_entries(*operands), np.int64)
