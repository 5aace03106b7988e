"""What the TOSA kernels share."""

import numpy as np

from tosa_ext.errors import Error
from tosa_ext.interpreter.kernel_set import KernelSet
from tosa_ext.kernels import Array

KERNELS = KernelSet()


def is_integer(x: Array) -> bool:
    return x.dtype.kind in "iu"


def require_fits(what: str, values: Array, bits: int) -> None:
    for extreme in (values.min(), values.max()):
        if not -(2 ** (bits - 1)) <= extreme < 2 ** (bits - 1):
            raise Error(f"{what} overflows i{bits}: {extreme}")


def in_i32(wide: Array, what: str) -> Array:
    """`wide` as i32, which must hold all of it."""
    require_fits(what, wide, 32)
    return np.asarray(wide, np.int32)


def check_range(what: str, values: Array, end: int) -> None:
    for extreme in (int(values.min()), int(values.max())):
        if not 0 <= extreme < end:
            raise Error(f"{what} must be in [0, {end}), got {extreme}")
