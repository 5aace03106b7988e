"""Reductions along axes."""

import math
from collections.abc import Iterable
from typing import ClassVar

from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, bool_prop
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    FLOAT,
    INDEX,
    QUANTIZED,
    SMALL_INTEGERS,
    Kinds,
    SingleResultOp,
    index_scalar,
    require_kind,
)
from tosa_ext.dialects.circle.entries import flattened, is_followed
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import require
from tosa_ext.shapes import Dims, element_count
from tosa_ext.shapes.axes import replaced, resolve_axis


class ReductionOp(SingleResultOp):
    input = operand_def(TENSOR)
    axes = operand_def(TENSOR)
    keep_dims = bool_prop(default=False)

    TYPES: ClassVar[Kinds] = FLOAT + INDEX + QUANTIZED

    def infer(self, x: TensorInfo, axes: TensorInfo) -> TensorInfo:
        require_kind(axes.element, INDEX, "axes")
        if not x.shape:
            return self.like(x, x.shape)
        listed = axes.ints()
        if listed is not None:
            reduced = self.reduced_axes(listed, len(x.shape))
            dims = [1 if axis in reduced else dim for axis, dim in enumerate(x.shape)]
            return self.like(x, tuple(dim for axis, dim in enumerate(dims) if self.keep_dims or axis not in reduced))
        if self.keep_dims:
            return self.like(x, tuple(1 if dim == 1 else None for dim in x.shape))
        # Several axes may name the same one.
        return self.like(x, (None,) * (len(x.shape) - 1) if element_count(axes.shape) == 1 else None)

    @staticmethod
    def reduced_axes(axes: Iterable[int], rank: int) -> tuple[int, ...]:
        """In order and each once. A scalar has none, whatever is listed."""
        return tuple(sorted({resolve_axis(int(axis), rank) for axis in axes})) if rank else ()


@CIRCLE.op
class MeanOp(ReductionOp):
    """The mean along some axes."""

    name = "circle.mean"
    OPERATOR = Builtin("MEAN", "ReducerOptions")


@CIRCLE.op
class SumOp(ReductionOp):
    """The sum along some axes."""

    name = "circle.sum"
    OPERATOR = Builtin("SUM", "ReducerOptions")


class ExtremeReductionOp(ReductionOp):
    TYPES: ClassVar[Kinds] = ReductionOp.TYPES + SMALL_INTEGERS

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_scale(self.input, self.output)


@CIRCLE.op
class ReduceMaxOp(ExtremeReductionOp):
    """The largest value along some axes."""

    name = "circle.reduce_max"
    OPERATOR = Builtin("REDUCE_MAX", "ReducerOptions")


@CIRCLE.op
class ReduceMinOp(ExtremeReductionOp):
    """The smallest value along some axes."""

    name = "circle.reduce_min"
    OPERATOR = Builtin("REDUCE_MIN", "ReducerOptions")


@CIRCLE.op
class ReduceAnyOp(ReductionOp):
    """Whether any is true along some axes."""

    name = "circle.reduce_any"
    OPERATOR = Builtin("REDUCE_ANY", "ReducerOptions")

    TYPES: ClassVar[Kinds] = ("i1",)


@CIRCLE.op
class ReduceAllOp(ReductionOp):
    """Whether all are true along some axes."""

    name = "circle.reduce_all"
    OPERATOR = Builtin("REDUCE_ALL", "ReducerOptions")

    TYPES: ClassVar[Kinds] = ("i1",)


@CIRCLE.op
class ReduceProdOp(ReductionOp):
    """The product along some axes."""

    name = "circle.reduce_prod"
    OPERATOR = Builtin("REDUCE_PROD", "ReducerOptions")

    TYPES: ClassVar[Kinds] = FLOAT + INDEX

    def infer_entries(self, x: TensorInfo, axes: TensorInfo) -> Dims | None:
        factors = x.ints() if is_followed(x) and x.rank == 1 and axes.ints() else None
        return None if factors is None else flattened(math.prod(factors), x)


class ArgExtremeOp(SingleResultOp):
    input = operand_def(TENSOR)
    axis = operand_def(TENSOR)

    TYPES: ClassVar[Kinds] = (*FLOAT, "i1", "i32", *SMALL_INTEGERS, *QUANTIZED)

    def infer(self, x: TensorInfo, axis: TensorInfo) -> TensorInfo:
        require_kind(self.result_element(), INDEX, "the result")
        require(x.rank != 0, "input must have at least rank 1")
        position = index_scalar(axis, "axis")
        if x.shape is None or position is None:
            return TensorInfo(x.shape and (None,) * (len(x.shape) - 1), self.result_element())
        position = resolve_axis(position, len(x.shape))
        require(x.shape[position] != 0, f"axis {position} must not be empty")
        return TensorInfo(replaced(x.shape, position), self.result_element())


@CIRCLE.op
class ArgMaxOp(ArgExtremeOp):
    """The index of the first largest value along an axis, as i32 or i64."""

    name = "circle.arg_max"
    OPERATOR = Builtin("ARG_MAX", "ArgMaxOptions", result_type="output_type")


@CIRCLE.op
class ArgMinOp(ArgExtremeOp):
    """The index of the first smallest value along an axis, as i32 or i64."""

    name = "circle.arg_min"
    OPERATOR = Builtin("ARG_MIN", "ArgMinOptions", result_type="output_type")
