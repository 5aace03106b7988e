"""The changes of type that a lowering may make, for real arrays and symbolic ones alike."""

from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.dialects.base.elements import range_if_integer
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.errors import Error, quoted
from tosa_ext.interpreter.meanings.base import Values
from tosa_ext.lab.prove.bounds import Range
from tosa_ext.lab.signatures import may_lower_to
from tosa_ext.shapes import compatible


class TypeChange(NamedTuple):
    """How the second program holds a value of the first."""

    source: np.dtype[Any]
    target: np.dtype[Any]
    flips_top_bit: bool = False
    """Whether a uint8 is held as the i8 that is 128 less, as it is inside a lowered model."""

    def forward(self, x: Values) -> Values:
        return (x ^ 128 if self.flips_top_bit else x).astype(self.target, copy=False)

    def back(self, x: Values) -> Values:
        x = x.astype(self.source, copy=False)
        return x ^ 128 if self.flips_top_bit else x


class InputSpec(NamedTuple):
    """An argument of both programs, at one choice of sizes."""

    shape: tuple[int, ...]
    type_change: TypeChange
    bounds: Range | None
    """The integers that it may hold, in the first program; None for floats."""


def element_of_type(type: Attribute) -> Attribute:
    return TensorInfo.of_type(type).element


def input_of(first: Attribute, second: Attribute, shape: tuple[int, ...]) -> InputSpec:
    """The input for these two argument types, which `check_signatures` must have accepted."""
    type_change = TypeChange(dtype_of(element_of_type(first)), dtype_of(element_of_type(second)))
    narrowed = type_change.target.itemsize < type_change.source.itemsize
    return InputSpec(shape, type_change, range_if_integer(element_of_type(second if narrowed else first)))


def check_signatures(first: FuncOp, second: FuncOp) -> list[str]:
    """Raises `Error` unless the two can be compared, and returns what comparing them takes for granted."""
    name, types = quoted(first.sym_name.data), (first.function_type, second.function_type)
    mismatch = Error(f"{name} has the type {types[0]} in the first program, but {types[1]} in the second")
    if len(types[0].inputs) != len(types[1].inputs) or len(types[0].outputs) != len(types[1].outputs):
        raise mismatch
    notes = []
    sides = [[*each.inputs, *each.outputs] for each in types]
    for position, (a, b) in enumerate(zip(*(map(TensorInfo.of_type, side) for side in sides), strict=True)):
        is_input, quantized = position < len(types[0].inputs), [quantization_of(each.element) for each in (a, b)]
        if is_input and not compatible(a.shape, b.shape):
            raise mismatch
        if a.element == b.element:
            continue
        type_change = TypeChange(dtype_of(a.element), dtype_of(b.element))
        if all(quantized) or not (
            type_change.source == type_change.target or may_lower_to(type_change.source, type_change.target)
        ):
            raise mismatch
        if type_change.target.itemsize < type_change.source.itemsize:
            notes += [f"{a.element} inputs must fit in {b.element}"] if is_input else []
        elif any(quantized):
            notes.append("quantized values are their stored bits")
        elif type_change.source != type_change.target:
            notes.append("unsigned integers are their bits")
    return notes
