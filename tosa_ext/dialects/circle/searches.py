"""Finding elements by their values."""

from typing import ClassVar

import numpy as np
from xdsl.dialects.builtin import DenseArrayBase, f32, i32, i64
from xdsl.ir import Attribute
from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, Prop, TensorInfo
from tosa_ext.dialects.base.info import MAX_ENTRIES
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    FLOAT,
    INDEX,
    QUANTIZED,
    SMALL_INTEGERS,
    CopyingOp,
    Kinds,
    SingleResultOp,
    require_kind,
    size_scalar,
)
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import require
from tosa_ext.kernels import Array


def _small_contents(x: TensorInfo) -> Array | None:
    """A size that depends on the data is worked out ahead only if that is quick."""
    return None if x.value is None or x.value.size > MAX_ENTRIES else x.value


class ValuesAndIndicesOp(CopyingOp):
    """Its results are some of the input's values, and indices, which are i32 unless declared otherwise."""

    input = operand_def(TENSOR)
    values = result_def(TENSOR)
    indices = result_def(TENSOR)

    TYPES: ClassVar[Kinds] = FLOAT + INDEX + SMALL_INTEGERS + QUANTIZED

    def index_element(self, kinds: Kinds) -> Attribute:
        element = self.result_element(1) if len(self.results) > 1 else i32
        require_kind(element, kinds, "the indices")
        return element


@CIRCLE.op
class TopKV2Op(ValuesAndIndicesOp):
    """The `k` largest values of each row in falling order, and their indices. Ties keep their order; NaN is last."""

    name = "circle.topk_v2"
    OPERATOR = Builtin("TOPK_V2", "TopKV2Options")
    k = operand_def(TENSOR)

    def infer(self, x: TensorInfo, k: TensorInfo) -> list[TensorInfo]:
        require(x.rank != 0, "input must have at least rank 1")
        count, element = size_scalar(k, "k", ("i16", *INDEX)), self.index_element(("i16", "i32"))
        if x.shape and (length := x.shape[-1]) is not None:
            require((count or 0) <= length, f"k must not exceed the length of a row, {length}, got {count}")
            require(element == i32 or length < 2**15, f"i16 indices cannot number a row of {length}")
        shape = x.shape and (*x.shape[:-1], count)
        return [self.like(x, shape), TensorInfo(shape, element)]


@CIRCLE.op
class UniqueOp(ValuesAndIndicesOp):
    """A vector's distinct values in the order of their first appearance, and each element's index among them."""

    name = "circle.unique"
    OPERATOR = Builtin("UNIQUE", "UniqueOptions", result_type="idx_out_type")

    def infer(self, x: TensorInfo) -> list[TensorInfo]:
        count = None if (known := _small_contents(x)) is None else len(np.unique(known, equal_nan=False))
        return [self.like(x, (count,)), TensorInfo(x.dims(1), self.index_element(INDEX))]


@CIRCLE.op
class WhereOp(CopyingOp, SingleResultOp):
    """The coordinates of each element that is not 0, as the rows of an i64 matrix."""

    name = "circle.where"
    OPERATOR = Builtin("WHERE", "WhereOptions")
    condition = operand_def(TENSOR)

    TYPES: ClassVar[Kinds] = (*FLOAT, *INDEX, "i1", "i8", "ui8", "ui32", "qi8", "qu8")

    def infer(self, condition: TensorInfo) -> TensorInfo:
        require(condition.rank != 0, "the condition must have at least rank 1")
        count = None if (known := _small_contents(condition)) is None else int(np.count_nonzero(known))
        return TensorInfo((count, condition.rank), i64)


@CIRCLE.op
class BucketizeOp(SingleResultOp):
    """For each element, the number of boundaries that are not above it, as i32."""

    name = "circle.bucketize"
    OPERATOR = Builtin("BUCKETIZE", "BucketizeOptions")
    input = operand_def(TENSOR)
    boundaries: Prop[tuple[float, ...]] = Prop(
        "an array<f32: ...>",
        lambda attribute: isinstance(attribute, DenseArrayBase) and attribute.elt_type == f32,
        lambda attribute: attribute.get_values(),
        lambda values: DenseArrayBase.from_list(f32, [float(value) for value in values]),
        (),
    )

    TYPES: ClassVar[Kinds] = (*FLOAT, "f64", *INDEX)

    def infer(self, x: TensorInfo) -> TensorInfo:
        bounds = np.array(self.boundaries)
        require((bounds[:-1] <= bounds[1:]).all() and not np.isnan(bounds).any(), "boundaries must be in rising order")
        return TensorInfo(x.shape, i32)
