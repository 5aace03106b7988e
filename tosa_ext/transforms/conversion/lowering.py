"""The builder as a conversion's patterns get it."""

from collections.abc import Callable, Hashable, Sequence
from typing import Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import TensorInfo, info_of
from tosa_ext.errors import Error
from tosa_ext.kernels import Array
from tosa_ext.shapes import Dim, element_count, extent, format_shape
from tosa_ext.transforms.builder import FIX_SHAPES, Builder, dims_of
from tosa_ext.transforms.conversion.values import Operand, SourceTensor, TypeConverter

Lowered: TypeAlias = SSAValue | Array
"""A new value, or the source's values of a result that is known at compile time."""


class SourceProgram(Protocol):
    """What a pattern can reach beyond its own op."""

    arguments: Sequence[Operand]
    """The arguments of the function that is being lowered."""
    types: TypeConverter
    """How the source's element types are held after the conversion."""

    def operand(self, value: SSAValue) -> Operand:
        """The operand for any value of the source that has been lowered already."""

    def is_built_in(self, op: Operation) -> bool:
        """Whether no proposal has changed the op's meaning or given it a pattern."""

    def inline(
        self, build: "Lowering", region: Region, arguments: Sequence[Operand | None], body_of: Operation | None = None
    ) -> list[Operand]:
        """Lower a region's ops where `build` emits, and give what it yields. Failures are blamed on `body_of`."""

    def variable(self, key: Hashable, name: str, held: TensorInfo) -> tosa.VariableOp:
        """The new module's variable for `key`. The first call declares it, under a name that no other symbol has."""


class Lowering(Builder):
    """The builder for one source op. It leaves out steps that change nothing, and rearranges constants at once."""

    results: Sequence[SourceTensor]
    """The source op's results, with their types before and after the conversion."""
    region: Callable[[Region], Region]
    """Lowers a region of the source op."""
    source: SourceProgram
    is_trusted = True
    """False for a proposal's pattern, whose mistakes must show at the line that makes them."""
    _shared: dict[Hashable, SSAValue] | None = None

    @property
    def result(self) -> SourceTensor:
        """The source op's first result, with its type before and after the conversion."""
        return self.results[0]

    @property
    def last_op(self) -> Operation | None:
        return self.builder.insertion_point.block.last_op

    def inside(self, block: Block) -> Self:
        """A builder for a region of an op that this one will emit."""
        inner = self.at_end(block, self.location, self._evaluate)
        inner.results, inner.region, inner.source = self.results, self.region, self.source
        if self._shared is not None:
            inner.share_constants()
        return inner

    def share_constants(self) -> None:
        """From now on, emit equal constants only once, as a pattern that repeats its steps should."""
        self._shared = {}

    def _once(self, key: Callable[[], Hashable], emit: Callable[[], SSAValue]) -> SSAValue:
        if self._shared is None:
            return emit()
        if (known := key()) not in self._shared:
            self._shared[known] = emit()
        return self._shared[known]

    def const(self, array: ArrayLike, element: Attribute | None = None) -> SSAValue:
        values, emit = np.asarray(array), super().const
        return self._once(
            lambda: (values.dtype, values.shape, element, values.tobytes()), lambda: emit(values, element)
        )

    def const_shape(self, values: Sequence[Dim]) -> SSAValue:
        emit = super().const_shape
        return self._once(lambda: tuple(values), lambda: emit(values))

    def evaluate_on(self, op: Operation, arrays: Sequence[Array | None]) -> Sequence[Array] | None:
        """The op's results for these operands by the kernel in force; None unless it is pure."""
        return self._evaluate(op, arrays) if self._evaluate else None

    def verify(self, op: Operation) -> None:
        # For our own patterns the shape rule, which has just run, is enough: the module is verified after the pass.
        # A variable cannot be found before that, since the new function is not in the module yet.
        if not self.is_trusted and not isinstance(op, tosa.VariableAccessOp):
            super().verify(op)
        if isinstance(op, tosa.TosaOp):
            op.verify_row()

    def reshape(self, value: SSAValue, shape: Sequence[Dim]) -> SSAValue:
        """The value in another shape, in which one unknown size stands for the rest."""
        info, shape = info_of(value), tuple(shape)
        if shape.count(None) > 1:
            raise Error(f"TOSA's reshape can leave one size open, not those of {format_shape(shape)}; {FIX_SHAPES}")
        if info.value is not None:
            return self.const(info.value.reshape([-1 if dim is None else dim for dim in shape]), info.element)
        if None in shape and (count := element_count(info.shape)):
            shape = tuple(count // extent(shape) if dim is None else dim for dim in shape)
        return value if info.shape == shape else super().reshape(value, shape)

    def transpose(self, value: SSAValue, perms: Sequence[int]) -> SSAValue:
        """The value with its axes in the order of `perms`."""
        info = info_of(value)
        if info.value is not None:
            return self.const(info.value.transpose(perms), info.element)
        moved = [axis for axis in perms if dims_of(value)[axis] != 1]
        if moved == sorted(moved) and dims_of(value).count(None) <= 1:
            return self.reshape(value, [dims_of(value)[axis] for axis in perms])
        return super().transpose(value, perms)

    def slice(self, value: SSAValue, start: Sequence[int], size: Sequence[Dim]) -> SSAValue:
        """The block of this size that begins at `start`, in which an unknown size reaches to the end."""
        return value if not any(start) and tuple(size) == dims_of(value) else super().slice(value, start, size)
