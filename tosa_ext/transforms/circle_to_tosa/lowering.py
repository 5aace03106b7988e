"""What a pattern is, and the builder that it is given."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from xdsl.dialects.builtin import i8
from xdsl.ir import Operation, Region, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import TensorOp, dtype_of, info_of
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.shapes import Dim, Dims, format_shape
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.circle_to_tosa.operands import FIX_SHAPES, Tensor

Lowered: TypeAlias = SSAValue | Array
"""A TOSA value, or the Circle values of a result that is known at compile time."""

Pattern: TypeAlias = Callable[..., Lowered | list[SSAValue] | list[Lowered]]
PatternT = TypeVar("PatternT", bound=Pattern)

PATTERNS: dict[type[Operation], Pattern] = {}


def pattern(*op_types: type[Operation]) -> Callable[[PatternT], PatternT]:
    """A decorator for `(op, build: Lowering, *operands: Operand | None)`, which returns what holds each result.

    The pattern raises `Error` to say why it cannot lower the op; what it has emitted by then is removed.
    """

    def register(function: PatternT) -> PatternT:
        PATTERNS.update(dict.fromkeys(op_types, function))
        return function

    return register


def dims_of(value: SSAValue) -> Dims:
    return Tensor(info_of(value)).dims


class Lowering(Builder):
    """Emits TOSA for one op. Steps that would change nothing are left out, and constants are rearranged at once."""

    results: Sequence[Tensor]
    """The Circle op's results."""
    region: Callable[[Region], Region]
    """Lowers a region of the Circle op."""

    @property
    def result(self) -> Tensor:
        return self.results[0]

    def verify(self, op: Operation) -> None:
        # The shape rule has just run, and the whole module is verified after the pass.
        if isinstance(op, tosa.TosaOp):
            op.verify_types()

    def scalar(self, number: float, like: SSAValue) -> SSAValue:
        """A constant with the element type and the rank of `like`."""
        return self.const(np.full((1,) * len(dims_of(like)), number, dtype_of(info_of(like).element)))

    def reshape(self, value: SSAValue, shape: Sequence[Dim]) -> SSAValue:
        """An unknown size stands for the rest."""
        info, shape = info_of(value), tuple(shape)
        if shape.count(None) > 1:
            raise Error(f"TOSA's reshape can leave one size open, not those of {format_shape(shape)}; {FIX_SHAPES}")
        if info.value is not None:
            return self.const(info.value.reshape([-1 if dim is None else dim for dim in shape]), info.element)
        return value if info.shape == shape else super().reshape(value, shape)

    def transpose(self, value: SSAValue, perms: Sequence[int]) -> SSAValue:
        info = info_of(value)
        if info.value is not None:
            return self.const(info.value.transpose(perms), info.element)
        moved = [axis for axis in perms if dims_of(value)[axis] != 1]
        if moved == sorted(moved) and dims_of(value).count(None) <= 1:
            return self.reshape(value, [dims_of(value)[axis] for axis in perms])
        return super().transpose(value, perms)

    def slice(self, value: SSAValue, start: Sequence[int], size: Sequence[Dim]) -> SSAValue:
        """An unknown size reaches to the end."""
        return value if not any(start) and tuple(size) == dims_of(value) else super().slice(value, start, size)

    def slice_axis(self, value: SSAValue, axis: int, start: int, size: Dim) -> SSAValue:
        starts, sizes = [0] * len(dims_of(value)), list(dims_of(value))
        starts[axis], sizes[axis] = start, size
        return self.slice(value, starts, sizes)

    def pad(self, value: SSAValue, amounts: Sequence[Sequence[int]], fill: float) -> SSAValue:
        """`amounts` holds a pair for each axis."""
        flat = [int(amount) for pair in amounts for amount in pair]
        if not any(flat):
            return value
        filler = self.const(np.full(1, fill, dtype_of(info_of(value).element)))
        return self.emit(tosa.PadOp, value, self.const_shape(flat), filler)

    def with_rank(self, value: SSAValue, rank: int) -> SSAValue:
        """With leading axes of size 1, since TOSA broadcasts only between equal ranks."""
        dims = dims_of(value)
        return value if len(dims) == rank else self.reshape(value, (1,) * (rank - len(dims)) + dims)

    def elementwise(self, op_type: type[TensorOp], *operands: SSAValue | float, **props: Any) -> SSAValue:
        """Broadcasts across ranks. A number takes the element type of the last value among the operands."""
        given = [operand for operand in operands if isinstance(operand, SSAValue)]
        rank = max(len(dims_of(value)) for value in given)
        values = [self.with_rank(x if isinstance(x, SSAValue) else self.scalar(x, given[-1]), rank) for x in operands]
        shift = [self.const(np.full(1, props.pop("shift", 0), np.int8))] if op_type is tosa.MulOp else []
        return self.emit(op_type, *values, *shift, element=info_of(values[-1]).element, **props)

    def table(self, value: SSAValue, entries: Array) -> SSAValue:
        """`entries` are the i8 results for -128 to 127."""
        require(info_of(value).element == i8, "only 8-bit values can be looked up exactly")
        return self.emit(tosa.TableOp, value, self.const(entries), element=i8)
