"""What the TOSA kernels share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tosa_ext import limits
from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.errors import Error
from tosa_ext.interpreter.kernel_set import Kernel, KernelSet
from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import blocks

KERNELS = KernelSet()

_MOST_AT_ONCE = 1 << 20


def elementwise_kernel(*op_types: type[tosa.TosaOp], inputs: int = 1) -> Callable[[Kernel], Kernel]:
    """Registers a kernel that needs scratch for each element, and gives it large `inputs` a block at a time."""

    def register(kernel: Kernel) -> Kernel:
        @KERNELS.kernel(*op_types)
        def in_blocks(op: tosa.TosaOp, *operands: Array) -> Any:
            if np.broadcast(*operands[:inputs]).size <= _MOST_AT_ONCE:
                return kernel(op, *operands)
            stretched = np.broadcast_arrays(*operands[:inputs])
            result = np.empty(stretched[0].shape, dtype_of(op.result_element()))
            for block in blocks(result.shape):
                result[block] = kernel(op, *(x[block] for x in stretched), *operands[inputs:])
            return result

        return kernel

    return register


def check_scratch(elements: int, dtype: DTypeLike) -> None:
    """A working copy in a wider type is a tensor like any other."""
    limits.TENSOR_BYTES.check(elements * np.dtype(dtype).itemsize)


def as_f32(x: Array) -> Array:
    """numpy is slow on narrow floats, and f32 holds them all."""
    if x.dtype != np.float32:
        check_scratch(x.size, np.float32)
    return x.astype(np.float32, copy=False)


def comparable(x: Array, nan_mode: tosa.NanMode) -> Array:
    if is_integer(x):
        return x
    # The product quiets signalling NaNs, which `np.fmax` and `np.fmin` would not pass over.
    return as_f32(x) * 1 if nan_mode == tosa.NanMode.IGNORE else as_f32(x)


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
