"""Building one block of a random program: its values, their ranges, and the ways to get an operand."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IntegerAttr, IntegerType, TensorType, UnknownLoc, i32
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import ConstantOp, TensorInfo, TensorOp, dtype_of
from tosa_ext.dialects.context import InForce
from tosa_ext.kernels import Array
from tosa_ext.lab.generate.numbers import ValueRange, is_integer, ordinary_number, rounded, special_number
from tosa_ext.lab.queries import element_type
from tosa_ext.transforms.builder import Builder

T = TypeVar("T")
Sizes: TypeAlias = tuple[int, ...]


def shape_of(value: SSAValue) -> Sizes:
    return cast(Sizes, TensorInfo.of_type(value.type).shape)


@dataclass
class ProgramState:
    """What all the blocks of one program share."""

    name: str
    random: Random
    in_force: InForce
    constant_share: float
    """How often a new operand is a constant. A program of constants alone exercises constant folding."""
    grow: Callable[[BlockMaker, SSAValue], SSAValue]
    """Adds one op on a value, and gives a result of the same type."""
    numbers: list[float] = field(default_factory=list)
    """The numbers used so far. They are reused at times, since some rewrites need two constants to be equal."""
    variables: list[tosa.VariableOp] = field(default_factory=list)

    @property
    def is_constant(self) -> bool:
        return self.constant_share == 1


class BlockMaker:
    """Builds a function's body, which may gain arguments, or a region, which has only the given ones."""

    def __init__(self, state: ProgramState, arguments: Sequence[Attribute] | None = None, depth: int = 0) -> None:
        self.state, self.random, self.depth = state, state.random, depth
        self.block = Block(arg_types=arguments or ())
        self.builder = Builder.at_end(self.block, UnknownLoc())
        self.values: list[SSAValue] = list(self.block.args)
        """The values that later ops may use as data. Zero points, shapes and the like are not among them."""
        self._takes_arguments = arguments is None
        self._spans: dict[SSAValue, ValueRange] = {}
        self._arrays: dict[SSAValue, Array] = {}
        self._constants: dict[object, SSAValue] = {}

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def choice(self, *options: T) -> T:
        return self.random.choice(options)

    def sizes(self, rank: int) -> Sizes:
        options = (1, 2, 3, 4, 5, 8) if rank < 3 else (1, 1, 2, 2, 3, 4) if rank < 5 else (1, 1, 2, 2, 3)
        return tuple(self.random.choice(options) for _ in range(rank))

    def nan_mode(self, x: SSAValue) -> dict[str, Any]:
        ignores = not is_integer(element_type(x)) and self.chance(0.4)
        return {"nan_mode": tosa.NanMode.IGNORE} if ignores else {}

    def span(self, value: SSAValue) -> ValueRange:
        if value not in self._spans:
            known = self._arrays.get(value)
            self._spans[value] = (
                ValueRange.of_type(element_type(value)) if known is None else ValueRange.of_array(known)
            )
        return self._spans[value]

    def is_constant(self, value: SSAValue) -> bool:
        return value in self._arrays

    def emit(
        self, op_type: type[TensorOp], *operands: SSAValue, span: ValueRange | None = None, **props: Any
    ) -> SSAValue:
        """The op's first result, which lies within `span` if one is given."""
        op = self.builder.emit(op_type, *operands, **props).owner
        assert isinstance(op, Operation)
        arrays = [self._arrays.get(operand) for operand in operands]
        if all(array is not None for array in arrays):
            self._arrays.update(zip(op.results, self.state.in_force.evaluate(op, arrays) or (), strict=False))
        if span and not self.is_constant(op.results[0]):
            self._spans[op.results[0]] = span
        self.values += op.results
        return op.results[0]

    def number(self, element: Attribute, span: ValueRange | None = None) -> float:
        span, used = span or ValueRange.of_type(element), self.state.numbers
        while True:
            number = self.random.choice(used) if used and self.chance(0.15) else self._special(element)
            if not span.holds(number) and math.isfinite(span.magnitude) and self.chance(0.2):
                number = self.random.uniform(span.low, span.high)
            if span.holds(number) and span.holds(number := rounded(number, element)):
                used.append(number)
                return number

    def _special(self, element: Attribute) -> float:
        # Identities are rarer in a program of constants, since they would hide wrong arithmetic in a folder.
        return special_number(self.random, element, 0.12 if self.state.is_constant else 0.45)

    def array(self, element: Attribute, shape: Sizes, span: ValueRange | None = None, splat: float = 0.6) -> Array:
        span, count = span or ValueRange.of_type(element), math.prod(shape)
        if self.chance(splat):
            return np.full(shape, self.number(element, span), dtype_of(element))
        if count <= 16 and self.chance(0.4):
            numbers = [self.number(element, span) for _ in range(count)]
        else:
            numbers = [min(max(ordinary_number(self.random, element), span.low), span.high) for _ in range(count)]
        return np.array(numbers).astype(dtype_of(element)).reshape(shape)

    def constant(self, array: Array, element: Attribute) -> SSAValue:
        return self._shared((element, array.shape, array.tobytes()), lambda: self.builder.const(array, element))

    def scalar(self, number: float, element: Attribute, rank: int = 1) -> SSAValue:
        return self.constant(np.full((1,) * rank, number, dtype_of(element)), element)

    def shape_constant(self, sizes: Sequence[int]) -> SSAValue:
        return self._shared(tuple(sizes), lambda: self.builder.const_shape(sizes))

    def _shared(self, key: object, make: Callable[[], SSAValue]) -> SSAValue:
        if key not in self._constants or self.chance(0.1):
            self._constants[key] = value = make()
            assert isinstance(value.owner, ConstantOp)
            self._arrays[value] = value.owner.array()
        return self._constants[key]

    def source(self, element: Attribute, shape: Sizes, span: ValueRange | None = None, constant: float = 0) -> SSAValue:
        """A new argument or constant. `constant` is the least chance of the latter."""
        if self._takes_arguments and not self.chance(max(constant, self.state.constant_share)):
            value: SSAValue = self.block.insert_arg(TensorType(element, shape), len(self.block.args))
        else:
            value = self.constant(self.array(element, shape, span, 0.85 if self.state.is_constant else 0.6), element)
        self.values.append(value)
        return self.within(value, span) if span else value

    def operand(
        self, element: Attribute, shape: Sizes, span: ValueRange | None = None, constant: float = 0.6
    ) -> SSAValue:
        """An earlier value of this type, or a new one."""
        earlier = [value for value in self.values if shape_of(value) == shape and element_type(value) == element]
        if earlier and self.chance(0.3):
            value = self.random.choice(earlier)
            return self.within(value, span) if span else value
        return self.source(element, shape, span, constant)

    def partner(self, x: SSAValue, span: ValueRange | None = None, element: Attribute | None = None) -> SSAValue:
        """Another operand for an elementwise op on `x`. Either may be broadcast."""
        shape, kind = shape_of(x), self.random.random()
        if kind < 0.2:
            shape = (1,) * len(shape)
        elif kind < 0.4:
            shape = tuple(self.choice(size, 1 if size > 1 else 2) for size in shape)
        return self.operand(element or element_type(x), shape, span)

    def within(self, x: SSAValue, span: ValueRange) -> SSAValue:
        """`x`, limited to the span unless it is known to lie there. This keeps ops defined on every input."""
        element, known = element_type(x), self.span(x)
        if known.is_within(span):
            return x
        low, high = (min(max(bound, span.low), span.high) for bound in (known.low, known.high))
        if element != i32:
            ignores = not is_integer(element)
            return self.clamp(x, low, high, **({"nan_mode": tosa.NanMode.IGNORE} if ignores else {}))
        rank = len(shape_of(x))
        if known.low < low:
            x = self.emit(tosa.MaximumOp, x, self.scalar(low, i32, rank), span=ValueRange(low, max(low, known.high)))
        if known.high > high:
            x = self.emit(tosa.MinimumOp, x, self.scalar(high, i32, rank), span=ValueRange(low, high))
        return x

    def clamp(self, x: SSAValue, low: float, high: float, **mode: Any) -> SSAValue:
        element = element_type(x)
        min_val, max_val = (
            IntegerAttr(int(bound), element)
            if isinstance(element, IntegerType)
            else FloatAttr(float(bound), cast(AnyFloat, element))
            for bound in (low, high)
        )
        span = ValueRange(low, high, self.span(x).may_be_nan and not mode)
        return self.emit(tosa.ClampOp, x, min_val=min_val, max_val=max_val, span=span, **mode)

    def zero_point(self, element: Attribute) -> SSAValue:
        is_free = isinstance(element, IntegerType) and element.width.data == 8
        return self.scalar(self.number(element) if is_free and self.chance(0.6) else 0, element)
