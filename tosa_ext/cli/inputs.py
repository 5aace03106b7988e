"""`--input`: a function's inputs from .npy, .npz, raw .bin, PNG and JPEG files."""

import argparse
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from zipfile import is_zipfile

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from tosa_ext.cli.arrays import archive_keys, read_array, read_member, read_raw, reading_file
from tosa_ext.cli.images import read_image
from tosa_ext.dialects.base import dtype_of, place_of
from tosa_ext.dialects.tensor_names import TensorNames
from tosa_ext.errors import Error, Place, quoted, suggestion
from tosa_ext.interpreter.inputs import argument_info
from tosa_ext.kernels import Array

_RAW_SUFFIXES = (".bin", ".raw")
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")


def add_input(parser: argparse.ArgumentParser) -> None:
    """Adds `options.input` and `options.image_range`, for `read_inputs`."""
    parser.add_argument(
        "--input",
        nargs="+",
        action="extend",
        default=[],
        type=Path,
        metavar="X",
        help="a .npy, raw .bin, .png or .jpg file for each input, or one .npz for all; "
        "for a function with variables, further files make further calls",
    )
    parser.add_argument(
        "--image-range",
        nargs=2,
        type=_pixel_value,
        metavar=("LOW", "HIGH"),
        help="what an image's pixels 0 and 255 become (default: 0 1 for floats, and all of an 8-bit type)",
    )


def _pixel_value(text: str) -> float:
    try:
        if abs(number := float(text)) <= 1e15:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number within ±1e15, got '{text}'")


def is_image(path: Path) -> bool:
    return path.suffix.lower() in _IMAGE_SUFFIXES


def read_inputs(
    function: FuncOp,
    paths: Sequence[Path],
    image_range: Sequence[float] | None = None,
    source_types: Sequence[Attribute] = (),
) -> list[Array]:
    """An array for each argument. The run checks them against the signature; only an image is made to fit.

    `source_types` are those that the arguments had before a lowering, which drops what pixels are scaled by.
    """
    types = function.function_type.inputs.data
    if len(paths) == 1 and is_archive(paths[0]):
        return read_archive(function, paths[0], archive_keys(paths[0]))
    if len(paths) != len(types):
        raise Error(
            f"{_takes(function)}, got {len(paths)}; give a file for each with --input, or use --random SEED",
            place_of(function.location),
        )
    sources = source_types if len(source_types) == len(types) else types
    return [_read(*each, image_range) for each in zip(paths, types, sources, strict=True)]


def read_archive(function: FuncOp, path: Path, keys: Sequence[str], prefix: str = "") -> list[Array]:
    """An array for each argument, from those of an .npz file that have `prefix` before these keys."""
    chosen = zip(_keys_for(function, path, list(keys)), function.function_type.inputs, strict=True)
    return [read_member(path, prefix + key, dtype_of(argument_info(type).element)) for key, type in chosen]


def _read(path: Path, type: Attribute, source_type: Attribute, image_range: Sequence[float] | None) -> Array:
    info = argument_info(type)
    if path.suffix.lower() in _RAW_SUFFIXES:
        return read_raw(path, info)
    if is_image(path):
        dtype, source = dtype_of(info.element), argument_info(source_type)
        has_same_bits = dtype.kind == "i" and dtype_of(source.element).name in (dtype.name, f"u{dtype.name}")
        with reading_file(path) as stream:
            meant = source.with_shape(info.shape) if has_same_bits else info
            return read_image(stream, str(path), meant, image_range).view(dtype)
    if not is_archive(path):
        return read_array(path, dtype_of(info.element))
    if len(keys := archive_keys(path)) != 1:
        raise Error(f"beside other files, an .npz file must hold one array, not {len(keys)}", Place(str(path)))
    return read_member(path, keys[0], dtype_of(info.element))


def is_archive(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix == ".npz" or (suffix not in (".npy", *_RAW_SUFFIXES) and os.path.isfile(path) and is_zipfile(path))


def _takes(function: FuncOp) -> str:
    types = function.function_type.inputs.data
    return f"{quoted(function.sym_name.data)} takes {len(types)} inputs ({', '.join(map(str, types))})"


def _keys_for(function: FuncOp, path: Path, keys: list[str]) -> list[str]:
    """The archive's key for each input: its name if all the names are there, and otherwise the keys in order."""
    count = len(function.args)
    if set(keys) == set(unnamed := [f"arr_{index}" for index in range(count)]):
        return unnamed
    # An input that is also an output has two keys, and the first is its name as an input.
    key_of = {value: key for key, value in reversed(TensorNames(function).keys.items())}
    names = [key_of[argument] for argument in function.args]
    if set(keys).issuperset(names):
        return names
    if len(keys) == count and set(keys).isdisjoint(names):
        if count > 1:
            order = ", ".join(map(quoted, keys))
            logging.getLogger("tosa_ext").warning(f"{quoted(str(path))} names no input, so its order counts: {order}")
        return keys
    missing = next(name for name in names if name not in keys)
    raise Error(
        f"{_takes(function)}, but the file has no array {quoted(missing)}, only {len(keys)} others "
        f"({', '.join(map(quoted, keys[:10]))}){suggestion(missing, keys)}",
        Place(str(path)),
    )
