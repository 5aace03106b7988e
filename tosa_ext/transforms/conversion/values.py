"""How the source's tensors are held after a conversion, and what a pattern knows of one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.dialects.quant import Quantization, quantization_of
from tosa_ext.dialects.quantized_values import element_affine
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.shapes import Dims, format_shape
from tosa_ext.transforms.builder import FIX_SHAPES, Builder, known_dims
from tosa_ext.transforms.infer_shapes import known_contents


class TypeConverter:
    """How each element type of the source is held. This one changes none."""

    def element(self, element: Attribute) -> Attribute:
        """The element type after the conversion. It raises `Error` for a type that can't be held."""
        return element

    def offset(self, element: Attribute) -> int:
        """What is subtracted from the stored integers."""
        return 0

    def values(self, array: Array, element: Attribute) -> Array:
        """The source's values as they are held. It raises `Error` if they don't fit."""
        return array


@dataclass(eq=False)
class SourceTensor:
    """The type of an operand or a result of the source, with all that inference could add."""

    info: TensorInfo
    """The shape and the element type in the source."""
    types: TypeConverter

    @property
    def element(self) -> Attribute:
        """The element type after the conversion."""
        return self.types.element(self.info.element)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The numpy type of the elements after the conversion."""
        return dtype_of(self.element)

    @property
    def offset(self) -> int:
        """What is subtracted from the stored integers."""
        return self.types.offset(self.info.element)

    @property
    def quant(self) -> Quantization | None:
        """The source's quantization, without the offset."""
        return quantization_of(self.info.element)

    @property
    def affine(self) -> Affine:
        """The source's scales and zero points, in the form that arithmetic on its values takes."""
        return element_affine(self.info.element)

    @property
    def zero_point(self) -> int:
        """The value that stands for 0 after the conversion."""
        zero_points = set(self.quant.zero_points if self.quant else (0,))
        require(len(zero_points) == 1, "TOSA takes one zero point for a tensor, not one for each channel")
        return zero_points.pop() - self.offset

    @property
    def dims(self) -> Dims:
        """The dimensions, with None for an unknown one; an unknown rank raises `Error`."""
        return known_dims(self.info)

    def size(self, axis: int) -> int:
        """The size of an axis; an unknown one raises `Error`."""
        return known_size(self.dims, axis)

    def sizes(self) -> tuple[int, ...]:
        """The sizes of all axes; an unknown one raises `Error`."""
        return tuple(map(self.size, range(len(self.dims))))

    @cached_property
    def constant(self) -> Array | None:
        """The source's values, without the offset, if they are known at compile time."""
        return known_contents(self.info)

    def lowered(self, array: Array) -> Array:
        """Values of the source's type, as they are held after the conversion."""
        return self.types.values(array, self.info.element)


@dataclass(eq=False)
class Operand(SourceTensor):
    """A value of the source, and the new value that holds it. A constant is only emitted if `value` is asked for."""

    build: Builder
    emitted: SSAValue | None = None

    def known(self, what: str) -> Array:
        """The source's values of an operand that is needed at compile time."""
        if self.constant is None:
            raise Error(f"TOSA needs {what} at compile time; if that follows from the inputs' sizes, {FIX_SHAPES}")
        return self.constant

    def ints(self, what: str) -> list[int]:
        """The flattened integers of an operand that is needed at compile time; `what` names it in the error."""
        return list(self.known(what).ravel().tolist())

    @property
    def value(self) -> SSAValue:
        """The new value that holds the operand, for use in the ops that a pattern emits."""
        require(0 not in (self.info.shape or ()), "TOSA has no empty tensors")
        if self.emitted is None:
            self.emitted = self.build.const(self.lowered(self.known("this value")))
        return self.emitted


def known_size(dims: Dims, axis: int) -> int:
    if (size := dims[axis]) is None:
        raise Error(f"TOSA needs the size of axis {axis % len(dims)} of {format_shape(dims)}; {FIX_SHAPES}")
    return size
