"""Arrays on the command line: read from .npy files, written to .npz files, and shown as text."""

import math
import warnings
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from tosa_ext import limits
from tosa_ext.errors import Error, Place, require
from tosa_ext.formats.mlir.source import reading
from tosa_ext.formats.output import output_file
from tosa_ext.kernels import Array

_LONGEST_HEADER = 2**14
_SHOWN_IN_FULL = 1024
_SHOWN_AT_EACH_END = 8


def read_array(path: Path, wanted: np.dtype[Any] | None = None) -> Array:
    """The array in a .npy file. bf16 and fp8, which the format cannot name, may come as float32 or as raw bytes."""
    with reading(path), path.open("rb") as stream:
        try:
            array = _read_npy(stream)
            return _narrowed(array, wanted) if wanted is not None and _is_foreign(wanted) else array
        except Error as error:
            raise Error(error.message, Place(str(path))) from None


def _read_npy(stream: BinaryIO) -> Array:
    """`np.load` would allocate whatever the file asks for, for its header as for its data."""
    head = BytesIO(stream.read(_LONGEST_HEADER))
    try:
        # The header is a Python literal, and a damaged one draws warnings from the compiler.
        with warnings.catch_warnings(action="ignore"):
            read_header = npy.read_array_header_1_0 if npy.read_magic(head) == (1, 0) else npy.read_array_header_2_0
            shape, fortran_order, dtype = read_header(head)
    except (ValueError, TypeError, SyntaxError, TokenError, RecursionError) as error:
        raise Error(f"this is not a .npy file of one array, as numpy.save writes: {str(error)[:200]}") from None
    plain = dtype.kind in "biufV" and dtype.itemsize and not dtype.names and not dtype.shape
    require(plain, f"the array holds {dtype.name}, not numbers")
    require(all(type(size) is int and size >= 0 for size in shape), f"the array has the bad shape {shape}")
    limits.RANK.check(len(shape))
    limits.TENSOR_BYTES.check(math.prod(filter(None, shape)) * dtype.itemsize)
    data = head.read(size := math.prod(shape) * dtype.itemsize)
    data += stream.read(size - len(data))
    require(len(data) == size, f"the file is cut short: it has {len(data)} of the array's {size} bytes")
    return np.frombuffer(data, dtype).reshape(shape, order="F" if fortran_order else "C")


def _is_foreign(dtype: np.dtype[Any]) -> bool:
    return dtype.type.__module__ != "numpy"


def _narrowed(array: Array, dtype: np.dtype[Any]) -> Array:
    if array.dtype != np.float32:
        return array
    with np.errstate(all="ignore"):
        narrow = array.astype(dtype)
        exact = np.array_equal(narrow.astype(np.float32), array, equal_nan=True)
    require(exact, f"the array holds values that {dtype.name} lacks; round them to it first")
    return narrow


def _widened(array: Array) -> Array:
    """bf16 and fp8 as float32, which holds each of their values."""
    return array.astype(np.float32) if _is_foreign(array.dtype) else array


def write_arrays(name: str, arrays: Sequence[Array]) -> None:
    """An .npz file with the keys `result_0`, `result_1`, ..."""
    named: dict[str, Any] = {f"result_{index}": _widened(array) for index, array in enumerate(arrays)}
    with output_file(name) as stream:
        np.savez(stream, **named)


def format_array(array: Array) -> list[str]:
    """A line for each row, with dimensions of size 1 passed over; or, for a big array, its ends and its range."""
    array = _widened(array)
    if array.size <= _SHOWN_IN_FULL:
        rows = np.atleast_1d(array.squeeze())
        return [_row(row) for row in rows.reshape(-1, rows.shape[-1])] if array.size else []
    with np.errstate(all="ignore"):
        return [
            f"{_row(array.flat[:_SHOWN_AT_EACH_END])} ... {_row(array.flat[-_SHOWN_AT_EACH_END:])}",
            f"min {_row([array.min()])}, max {_row([array.max()])}, mean {array.mean(dtype=np.float64):.6g}",
        ]


def _row(values: Array | Sequence[Any]) -> str:
    return " ".join(map(str, values)).lower()
