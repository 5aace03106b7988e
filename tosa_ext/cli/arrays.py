"""Arrays on the command line: read from .npy, .npz and raw files, written to .npz files, and shown as text."""

import math
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from tosa_ext import limits
from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.errors import Error, Place, quoted, require
from tosa_ext.formats.mlir.source import reading
from tosa_ext.formats.output import output_file
from tosa_ext.kernels import Array

_LONGEST_HEADER = 2**14
_SHOWN_IN_FULL = 1024
_SHOWN_AT_EACH_END = 8


@contextmanager
def reading_file(path: Path) -> Iterator[BinaryIO]:
    """An open file, which the errors of the block name."""
    with reading(path), path.open("rb") as stream:
        try:
            yield stream
        except Error as error:
            raise Error(error.message, Place(str(path))) from None


def read_array(path: Path, wanted: np.dtype[Any] | None = None) -> Array:
    """The array in a .npy file. bf16 and fp8, which the format cannot name, may come as float32 or as raw bytes."""
    with reading_file(path) as stream:
        return _from_float32(_read_npy(stream), wanted)


@contextmanager
def _archive(path: Path) -> Iterator[ZipFile]:
    with reading_file(path) as stream:
        try:
            with ZipFile(stream) as archive:
                # zipfile puts no bound on the memory that the other methods take.
                is_plain = all(member.compress_type in (ZIP_STORED, ZIP_DEFLATED) for member in archive.infolist())
                require(is_plain, "the members of an .npz file must be stored or deflated, as numpy writes them")
                yield archive
        except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError) as error:
            raise Error(f"this is not an .npz file, as numpy.savez writes: {str(error)[:200]}") from None


def archive_keys(path: Path) -> list[str]:
    with _archive(path) as archive:
        return [name.removesuffix(".npy") for name in dict.fromkeys(archive.namelist()) if name.endswith(".npy")]


def read_member(path: Path, key: str, wanted: np.dtype[Any]) -> Array:
    """One array of an .npz file."""
    with _archive(path) as archive, archive.open(f"{key}.npy") as stream:
        try:
            return _from_float32(_read_npy(stream), wanted)
        except Error as error:
            raise Error(f"in {quoted(key)}: {error.message}") from None


def read_raw(path: Path, info: TensorInfo) -> Array:
    """The elements in order, little-endian, and nothing else. The file's length may settle one dynamic size."""
    dtype, shape = dtype_of(info.element), info.shape
    with reading_file(path) as stream:
        if shape is None or shape.count(None) > 1:
            raise Error(f"a raw file does not give the shape of a {info.type()}; fix that with --input-shape")
        unit = math.prod(size for size in shape if size is not None) * dtype.itemsize
        limits.TENSOR_BYTES.check(max(unit, size := path.stat().st_size))
        count = size // unit if unit and None in shape else 1
        data = stream.read(count * unit + 1)
        if len(data) != count * unit:
            needed = f"a multiple of {unit}" if None in shape else unit
            raise Error(f"the file has {size or len(data)} bytes, but {info.type()} needs {needed}, as {dtype.name}")
        require(dtype.kind != "b" or not data.strip(b"\0\1"), "a raw file of i1 must hold only the bytes 0 and 1")
        return np.frombuffer(data, dtype).reshape([count if size is None else size for size in shape])


def _read_npy(stream: IO[bytes]) -> Array:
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


def _numpy_lacks(dtype: np.dtype[Any]) -> bool:
    return dtype.type.__module__ != "numpy"


def _from_float32(array: Array, dtype: np.dtype[Any] | None) -> Array:
    if array.dtype != np.float32 or dtype is None or not _numpy_lacks(dtype):
        return array
    with np.errstate(all="ignore"):
        narrow = array.astype(dtype)
        exact = np.array_equal(narrow.astype(np.float32), array, equal_nan=True)
    require(exact, f"the array holds values that {dtype.name} lacks; round them to it first")
    return narrow


def _as_numpy_type(array: Array) -> Array:
    """bf16 and fp8 as float32, which holds each of their values."""
    return array.astype(np.float32) if _numpy_lacks(array.dtype) else array


@contextmanager
def writing_arrays(name: str) -> Iterator[Callable[[str, Array], None]]:
    """Gives a function that adds an array to an .npz file. `np.savez` would need all at once, and refuse some keys."""
    with output_file(name) as stream, ZipFile(stream, "w") as archive:

        def add(key: str, array: Array) -> None:
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, _as_numpy_type(array), allow_pickle=False)

        yield add


def format_array(array: Array) -> list[str]:
    """A line for each row, with dimensions of size 1 passed over; or, for a big array, its ends and its range."""
    array = _as_numpy_type(array)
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
