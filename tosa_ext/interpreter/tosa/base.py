"""What the TOSA kernels share."""

import numpy as np

from tosa_ext.errors import Error
from tosa_ext.interpreter.kernel_set import KernelSet
from tosa_ext.kernels import Array

KERNELS = KernelSet()


def is_integer(x: Array) -> bool:
    return x.dtype.kind in "iu"


def in_i32(wide: Array, what: str) -> Array:
    """`wide` as i32, which must hold all of it."""
    for extreme in (wide.min(), wide.max()):
        if not -(2**31) <= extreme < 2**31:
            raise Error(f"{what} overflows i32: {extreme}")
    return np.asarray(wide, np.int32)


def check_range(what: str, values: Array, end: int) -> None:
    for extreme in (int(values.min()), int(values.max())):
        if not 0 <= extreme < end:
            raise Error(f"{what} must be in [0, {end}), got {extreme}")
