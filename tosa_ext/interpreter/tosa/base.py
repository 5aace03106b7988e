"""What the TOSA kernels share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from xdsl.ir import Attribute

from tosa_ext import limits
from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of, storage_of
from tosa_ext.dialects.base.elements import integer_range
from tosa_ext.dialects.base.literals import rounded
from tosa_ext.dialects.tosa.type_rows import integer_width
from tosa_ext.errors import Error
from tosa_ext.interpreter.kernel_set import Kernel, KernelSet
from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import blocks
from tosa_ext.kernels.floats import quieted

KERNELS = KernelSet()

_MOST_AT_ONCE = 1 << 20


def typed_kernel(*op_types: type[tosa.TosaOp], staged: bool = False) -> Callable[[Kernel], Kernel]:
    """Registers a kernel that is right only for some types. A proposal's op inherits it, and may have added others."""

    def register(kernel: Kernel) -> Kernel:
        @KERNELS.kernel(*op_types, staged=staged)
        @wraps(kernel)
        def guarded(op: tosa.TosaOp, *operands: Any) -> Any:
            if type(op) is not op.ORIGINAL:
                op.require_meaning()
            return kernel(op, *operands)

        return kernel

    return register


def elementwise_kernel(*op_types: type[tosa.TosaOp], inputs: int = 1) -> Callable[[Kernel], Kernel]:
    """Registers a kernel that needs scratch for each element, and gives it large `inputs` a block at a time."""

    def register(kernel: Kernel) -> Kernel:
        @typed_kernel(*op_types)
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
    """A working copy in a wider type must keep to the limit on a tensor's size too."""
    limits.TENSOR_BYTES.check(elements * np.dtype(dtype).itemsize)


def working_float(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    """numpy is slow on narrow floats, and f32 holds them all."""
    return np.dtype(np.float64 if any(dtype.itemsize == 8 for dtype in dtypes) else np.float32)


def as_working_float(x: Array) -> Array:
    if x.itemsize >= 4:
        return x
    check_scratch(x.size, np.float32)
    return x.astype(np.float32)


def rounded_once(x: Array, dtype: np.dtype[Any]) -> Array:
    """Floats converted to another float type, with a single rounding."""
    if x.itemsize == 8 and dtype.itemsize < 4 and dtype != np.float16:
        return rounded(x.ravel(), dtype).reshape(x.shape)
    return x.astype(dtype, copy=False)


def comparable(x: Array, nan_mode: tosa.NanMode) -> Array:
    if is_integer(x):
        return x
    return quieted(as_working_float(x)) if nan_mode == tosa.NanMode.IGNORE else as_working_float(x)


def holds_negative_zero(x: Array) -> bool:
    """Read as signed integers, the bits of -0.0 are the least of all."""
    return bool(x.view(f"i{x.itemsize}").min() == -(1 << 8 * x.itemsize - 1))


def is_integer(x: Array) -> bool:
    return x.dtype.kind in "iu"


def widened_for(x: Array, bound: int) -> Array:
    """Integers in a type that holds any result of up to this magnitude: int64, or else Python's own."""
    return x.astype(np.int64 if bound < 2**63 else object)


def require_fits(what: str, values: Array, element: Attribute) -> None:
    (low, high), values = integer_range(element), np.asarray(values)
    for extreme in (int(values.min()), int(values.max())):
        if not low <= extreme <= high:
            raise Error(f"{what} overflows {storage_of(element)}: {extreme}")


def fitted(what: str, wide: Array, element: Attribute) -> Array:
    """`wide` in this integer type, which must hold all of it."""
    require_fits(what, wide, element)
    return np.asarray(wide, dtype_of(element))


def wrapped(values: Array, element: Attribute) -> Array:
    """The low bits of integers. A type such as i48 is held in a wider one, whose spare bits repeat the sign."""
    narrow = np.asarray(values).astype(dtype_of(element), copy=False)
    spare = 8 * narrow.itemsize - (integer_width(element) or 0)
    return np.asarray(narrow << spare >> spare) if spare and is_integer(narrow) else narrow


def unsigned_bits(x: Array, element: Attribute) -> Array:
    """The bits of integers of this type, read as unsigned."""
    bits, width = x.view(f"u{x.itemsize}"), integer_width(element) or 0
    return bits if width == 8 * x.itemsize else np.asarray(bits & ((1 << width) - 1))


def check_range(what: str, values: Array, end: int) -> None:
    for extreme in (int(values.min()), int(values.max())):
        if not 0 <= extreme < end:
            raise Error(f"{what} must be in [0, {end}), got {extreme}")
