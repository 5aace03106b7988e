"""The builder that every rewrite, lowering and proposal emits ops with."""

from collections.abc import Sequence
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from xdsl import builder
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IntegerAttr, IntegerType, LocationAttr, i8, i16, i32
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import DenseAttr, TensorInfo, TensorOp, dtype_of, info_of, storage_of
from tosa_ext.dialects.base.op import operand_info
from tosa_ext.dialects.context import Evaluate
from tosa_ext.errors import Error, InvalidOp, require
from tosa_ext.kernels import Array
from tosa_ext.shapes import Dim, Dims

OpT = TypeVar("OpT", bound=Operation)

MAX_CONCAT_INPUTS = 64
"""Level 8K's limit."""

FIX_SHAPES = "fix the inputs' sizes with --input-shape"


def known_dims(info: TensorInfo) -> Dims:
    if info.shape is None:
        raise Error(f"a tensor's rank is unknown; {FIX_SHAPES}")
    return info.shape


def dims_of(value: SSAValue) -> Dims:
    return known_dims(info_of(value))


class Builder:
    """Emits ops in order, each with the location of the op that it comes from, and verifies each at once."""

    def __init__(self, builder: builder.Builder, location: LocationAttr, evaluate: Evaluate | None = None) -> None:
        self.builder = builder
        self.location = location
        self._evaluate = evaluate

    @classmethod
    def before(cls, op: Operation, evaluate: Evaluate | None = None) -> Self:
        return cls(builder.Builder(InsertPoint.before(op)), op.location, evaluate)

    @classmethod
    def at_end(cls, block: Block, location: LocationAttr, evaluate: Evaluate | None = None) -> Self:
        return cls(builder.Builder(InsertPoint.at_end(block)), location, evaluate)

    def insert(self, op: OpT) -> OpT:
        """Insert an op that is made already, verify it, and return it."""
        op.location = self.location
        self.builder.insert(op)
        self.verify(op)
        return op

    def verify(self, op: Operation) -> None:
        op.verify_()
        if isinstance(op, tosa.TosaOp):
            op.verify_error_ifs()

    def emit(self, op_type: type[TensorOp], *operands: SSAValue, **arguments: Any) -> SSAValue:
        """Insert `op_type.make(...)`, and return its first result."""
        for key in arguments:
            if key not in op_type.PROPS and key not in ("element", "result_types", "regions"):
                raise InvalidOp(f"'{op_type.name}' has no attribute '{key}'")
        for key, prop in op_type.PROPS.items():
            if prop.required and key not in arguments:
                raise InvalidOp(f"'{op_type.name}' needs the attribute '{key}', {prop.expected}")
        try:
            results = self.insert(op_type.make(*operands, **arguments)).results
        except Error as error:
            raise InvalidOp(f"'{op_type.name}' op {error.message}") from error
        if not results:
            raise InvalidOp(f"'{op_type.name}' has no result to return; use `insert({op_type.__name__}.make(...))`")
        return results[0]

    def evaluate(self, op: Operation) -> Sequence[Array] | None:
        """The op's results by the kernel in force. None unless it is pure and all its operands are constants."""
        infos = [operand_info(operand) for operand in op.operands]
        if self._evaluate is None or any(info is not None and info.value is None for info in infos):
            return None
        return self._evaluate(op, [None if info is None else info.value for info in infos])

    def const(self, array: ArrayLike, element: Attribute | None = None) -> SSAValue:
        """Give a `tosa.const` that holds the array. Its element type is the array's own, unless one is given."""
        dense = DenseAttr.of(np.asarray(array), element)
        return self.emit(tosa.ConstOp, values=dense, result_types=[dense.type])

    def const_shape(self, values: Sequence[Dim]) -> SSAValue:
        """Give a `tosa.const_shape` that holds these sizes, with -1 in place of None."""
        return self.insert(tosa.ConstShapeOp.of(values)).output

    def scalar(self, number: float, like: SSAValue) -> SSAValue:
        """Give a constant that holds this one number, with the element type and the rank of `like`."""
        return self.const(np.full((1,) * len(dims_of(like)), number, dtype_of(info_of(like).element)))

    def zero_point(self, zero: int, element: Attribute) -> SSAValue:
        """Give a constant of shape [1] that holds this zero point, as TOSA's ops take one."""
        return self.const(np.full(1, zero, dtype_of(element)), element)

    def elementwise(self, op_type: type[TensorOp], *operands: SSAValue | float, **props: Any) -> SSAValue:
        """Give the result of an elementwise op, whose operands may differ in rank or be plain numbers.

        A number takes the element type of the last value among the operands.
        """
        given = [operand for operand in operands if isinstance(operand, SSAValue)]
        rank = max(len(dims_of(value)) for value in given)
        values = [self.with_rank(x if isinstance(x, SSAValue) else self.scalar(x, given[-1]), rank) for x in operands]
        shift = [self.const(np.full(1, props.pop("shift", 0), np.int8))] if issubclass(op_type, tosa.MulOp) else []
        return self.emit(op_type, *values, *shift, element=info_of(values[-1]).element, **props)

    def table(self, value: SSAValue, entries: Array) -> SSAValue:
        """Give the entry for each element of an i8 value, where `entries` holds the i8 results for -128 to 127."""
        require(info_of(value).element == i8, "only 8-bit values can be looked up exactly")
        return self.emit(tosa.TableOp, value, self.const(entries), element=i8)

    def clamp(self, value: SSAValue, low: float, high: float) -> SSAValue:
        """Give the value with each element limited to the range from `low` to `high`."""
        stored = storage_of(info_of(value).element)
        low_attr, high_attr = (
            IntegerAttr(int(bound), stored)
            if isinstance(stored, IntegerType)
            else FloatAttr(float(bound), cast(AnyFloat, stored))
            for bound in (low, high)
        )
        return self.emit(tosa.ClampOp, value, min_val=low_attr, max_val=high_attr)

    def reshape(self, value: SSAValue, shape: Sequence[Dim]) -> SSAValue:
        """Give the same elements in this shape, in which one None may stand for the rest."""
        return self.emit(tosa.ReshapeOp, value, self.const_shape(shape))

    def with_rank(self, value: SSAValue, rank: int) -> SSAValue:
        """Give the value with leading axes of size 1 up to this rank, since TOSA broadcasts only equal ranks."""
        dims = dims_of(value)
        return value if len(dims) == rank else self.reshape(value, (1,) * (rank - len(dims)) + dims)

    def slice(self, value: SSAValue, start: Sequence[int], size: Sequence[Dim]) -> SSAValue:
        """Give the part of the value that begins at `start` and has this size."""
        return self.emit(tosa.SliceOp, value, self.const_shape(start), self.const_shape(size))

    def slice_axis(self, value: SSAValue, axis: int, start: int, size: Dim) -> SSAValue:
        starts, sizes = [0] * len(dims_of(value)), list(dims_of(value))
        starts[axis], sizes[axis] = start, size
        return self.slice(value, starts, sizes)

    def pad(self, value: SSAValue, amounts: Sequence[Sequence[int]], fill: float = 0) -> SSAValue:
        """Give the value with `fill` around it, where `amounts` holds the sizes before and after for each axis."""
        flat = [int(amount) for pair in amounts for amount in pair]
        if not any(flat):
            return value
        filler = self.const(np.full(1, fill, dtype_of(info_of(value).element)))
        return self.emit(tosa.PadOp, value, self.const_shape(flat), filler)

    def transpose(self, value: SSAValue, perms: Sequence[int]) -> SSAValue:
        """Give the value with its axes in the order of `perms`. If that changes nothing, no op is emitted."""
        return value if list(perms) == sorted(perms) else self.emit(tosa.TransposeOp, value, perms=perms)

    def cast(self, value: SSAValue, element: Attribute) -> SSAValue:
        """Give the value converted to this element type. If it has that type already, no op is emitted."""
        return value if info_of(value).element == element else self.emit(tosa.CastOp, value, element=element)

    def concat(self, values: Sequence[SSAValue], axis: int) -> SSAValue:
        """Give the values joined along an axis, in several steps if they are more than one TOSA op may take."""
        if len(values) == 1:
            return values[0]
        if len(values) > MAX_CONCAT_INPUTS:
            starts = range(0, len(values), MAX_CONCAT_INPUTS)
            return self.concat([self.concat(values[i : i + MAX_CONCAT_INPUTS], axis) for i in starts], axis)
        if storage_of(element := info_of(values[0]).element) == i16:
            # The spec has this row in 1.0, but Arm's validator takes it for one of 1.1.
            return self.cast(self.concat([self.cast(value, i32) for value in values], axis), element)
        return self.emit(tosa.ConcatOp, *values, axis=axis)

    def pick_pixels(self, image: SSAValue, rows: ArrayLike, columns: ArrayLike) -> SSAValue:
        """Legal TOSA for `image[:, rows][:, :, columns]`, as one resize if any can do it. Indices must never fall."""
        # The recipe builds with this class.
        from tosa_ext.transforms.to_tosa.resize import emit_tables

        return emit_tables(self, image, np.asarray(rows), np.asarray(columns))
