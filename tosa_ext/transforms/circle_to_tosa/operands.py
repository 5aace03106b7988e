"""How a Circle tensor is held in TOSA, and what a pattern knows of one.

TOSA has signless integers only. A quantized tensor becomes its stored integers. Inside a function a uint8 value `q` is
the i8 `q - 128`, so that it orders and saturates as an int8 does, with a zero point 128 lower. An i64 becomes an i32.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from xdsl.dialects.builtin import bf16, f16, f32, i1, i8, i16, i32
from xdsl.ir import Attribute, SSAValue

from tosa_ext import limits
from tosa_ext.dialects import circle
from tosa_ext.dialects.base import TensorInfo, dtype_of, storage_of
from tosa_ext.dialects.circle.numerics import element_affine
from tosa_ext.dialects.quant import Quantization, quantization_of
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.shapes import Dims, extent, format_shape, static
from tosa_ext.transforms.builder import Builder

UINT8_SHIFT = 128
FIX_SHAPES = "fix the inputs' sizes with --input-shape"

_LOWERED: Mapping[str, Attribute] = {
    **{str(element): element for element in (f16, bf16, f32, i1, i8, i16, i32)},
    "i4": i8,
    "ui8": i8,
    "i64": i32,
}


def lowered_element(element: Attribute) -> Attribute:
    stored = circle.kind_of(storage_of(element))
    require(stored in _LOWERED, f"TOSA has no type for {stored}")
    return _LOWERED[stored]


@dataclass(eq=False)
class Tensor:
    """A Circle tensor's type, with all that inference could add. An op's result is described by one."""

    info: TensorInfo

    @property
    def kind(self) -> str:
        """The Circle element type, such as `f32` or `qu8`."""
        return circle.kind_of(self.info.element)

    @property
    def element(self) -> Attribute:
        """The TOSA element type."""
        return lowered_element(self.info.element)

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_of(self.element)

    @property
    def shift(self) -> int:
        """What is subtracted from the stored integers."""
        return UINT8_SHIFT if self.kind in ("ui8", "qu8") else 0

    @property
    def quant(self) -> Quantization | None:
        """The Circle quantization, not shifted."""
        return quantization_of(self.info.element)

    @property
    def affine(self) -> Affine:
        """The same for the runtime's arithmetic."""
        return element_affine(self.info.element)

    @property
    def zero_point(self) -> int:
        """The TOSA value that stands for 0."""
        zero_points = set(self.quant.zero_points if self.quant else (0,))
        require(len(zero_points) == 1, "TOSA takes one zero point for a tensor, not one for each channel")
        return zero_points.pop() - self.shift

    @property
    def dims(self) -> Dims:
        if self.info.shape is None:
            raise Error(f"a tensor's rank is unknown; {FIX_SHAPES}")
        return self.info.shape

    def size(self, axis: int) -> int:
        """A dimension that must be known."""
        if (dim := self.dims[axis]) is None:
            raise Error(
                f"TOSA needs the size of axis {axis % len(self.dims)} of {format_shape(self.dims)}; {FIX_SHAPES}"
            )
        return dim

    def sizes(self) -> tuple[int, ...]:
        return tuple(map(self.size, range(len(self.dims))))

    def check_size(self) -> None:
        if not isinstance(element := self.info.element, circle.OpaqueType):
            limits.TENSOR_BYTES.check(extent(self.info.shape) * dtype_of(element).itemsize)

    def lowered(self, array: Array) -> Array:
        """Circle values of this type as TOSA holds them."""
        if self.shift:
            return np.asarray(np.asarray(array, np.uint8) ^ np.uint8(UINT8_SHIFT)).view(np.int8)
        narrowed = array.astype(self.dtype, copy=False)
        require(narrowed is array or np.array_equal(narrowed, array), "an i64 constant does not fit in TOSA's i32")
        return narrowed


@dataclass(eq=False)
class Operand(Tensor):
    """A Circle value, and the TOSA value that holds it. A constant is only emitted if a pattern asks for `value`."""

    build: Builder
    emitted: SSAValue | None = None

    @cached_property
    def constant(self) -> Array | None:
        """The Circle values, not shifted, if they are known at compile time."""
        info, shape = self.info, static(self.info.shape)
        if info.value is not None or shape is None:
            return info.value
        entries = () if 0 in shape else info.ints()
        return None if entries is None else np.array(entries, dtype_of(info.element)).reshape(shape)

    def known(self, what: str) -> Array:
        """The Circle values of an operand that TOSA needs at compile time."""
        if self.constant is None:
            raise Error(f"TOSA needs {what} at compile time; if that follows from the inputs' sizes, {FIX_SHAPES}")
        return self.constant

    def ints(self, what: str) -> list[int]:
        return list(self.known(what).ravel().tolist())

    @property
    def value(self) -> SSAValue:
        require(0 not in (self.info.shape or ()), "TOSA has no empty tensors")
        if self.emitted is None:
            self.emitted = self.build.const(self.lowered(self.known("this value")))
        return self.emitted
