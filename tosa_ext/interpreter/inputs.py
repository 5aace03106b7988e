"""A function's inputs: checking given ones against its signature, and making seeded random ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from tosa_ext import limits
from tosa_ext.dialects.base import ObjectType, TensorInfo, dtype_of, place_of
from tosa_ext.dialects.base.elements import nearest_held, range_if_integer
from tosa_ext.dialects.functions import input_names
from tosa_ext.errors import Error, Place, quoted
from tosa_ext.interpreter.shape_checks import array_info
from tosa_ext.kernels import Array
from tosa_ext.kernels.compare import first_difference
from tosa_ext.shapes import compatible, extent, format_shape, static

_RAW_FORMS = {"bfloat16": ["V2"], "float8_e4m3fn": ["V1"], "float8_e5m2": ["V1", "u1"]}
_RAW_FORMS |= {name: ["V1"] for name in ("float8_e8m0fnu", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn")}
"""A .npy file cannot name these types, so their bits come back from one, such as Arm's tools write, as these."""


def argument_info(type: Attribute) -> TensorInfo:
    """The shape and element type of the array that stands for an input."""
    info = array_info(type)
    if info is None:
        raise Error(f"has the type {type}, whose values are no arrays")
    return info


def checked_inputs(function: FuncOp, inputs: Sequence[Any]) -> list[Array]:
    """The inputs as arrays. Nothing is converted, since that could change a value without a word."""
    if len(inputs) != len(function.args):
        types = ", ".join(str(argument.type) for argument in function.args)
        message = f"{quoted(function.sym_name.data)} takes {len(function.args)} inputs ({types}), got {len(inputs)}"
        raise Error(message, place_of(function.location))
    arrays = []
    for argument, given in zip(function.args, inputs, strict=True):
        try:
            arrays.append(_checked_input(argument.type, given))
        except Error as error:
            raise _input_error(function, argument.index, error.message) from None
    return arrays


def _checked_input(type: Attribute, given: Any) -> Any:
    if isinstance(type, ObjectType):
        return given
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise Error(f"is not an array: {error}") from None
    info = argument_info(type)
    dtype = dtype_of(info.element)
    if array.dtype in _RAW_FORMS.get(dtype.name, ()):
        array = array.view(dtype)
    if array.dtype.newbyteorder("=") != dtype or not compatible(array.shape, info.shape):
        raise Error(
            f"is {array.dtype.name} of shape {format_shape(array.shape)}, "
            f"but {type} needs {dtype.name} of shape {format_shape(info.shape)}"
        )
    bounds = range_if_integer(info.element)
    narrow = bounds is not None and dtype.kind != "b" and bounds[1] < np.iinfo(dtype).max
    if bounds and narrow and array.size and not bounds[0] <= array.min() <= array.max() <= bounds[1]:
        raise Error(f"holds values from {array.min()} to {array.max()}, outside {info.element}")
    array = array.astype(dtype, copy=False)
    if (held := nearest_held(array, info.element)) is not array and (difference := first_difference(held, array, 0.0)):
        raise Error(f"holds values that {info.element} cannot: {difference}")
    return array


def _input_error(function: FuncOp, index: int, message: str) -> Error:
    name = input_names(function)[index]
    which = f"input {index}" + (f" ({quoted(name)})" if name else "")
    place: Place = place_of(function.location)
    return Error(f"{which} of {quoted(function.sym_name.data)} {message}", place)


def random_array(generator: np.random.Generator, shape: tuple[int, ...], element: Attribute) -> Array:
    """Floats in [-1, 1); integers of up to 16 bits over their whole range, and wider ones over that of 8 bits."""
    dtype, bounds = dtype_of(element), range_if_integer(element)
    limits.RANK.check(len(shape))
    limits.TENSOR_BYTES.check(extent(shape) * dtype.itemsize)
    if bounds is None:
        return nearest_held(np.asarray(generator.random(shape, np.float32) * 2 - 1).astype(dtype, copy=False), element)
    low, high = bounds if dtype.itemsize <= 2 else (max(bounds[0], -128), 127)
    return np.asarray(generator.integers(low, high, shape, dtype, endpoint=True))


def random_inputs(function: FuncOp, seed: int) -> list[Array]:
    generator = np.random.default_rng(seed)
    arrays = []
    for argument in function.args:
        try:
            info = argument_info(argument.type)
        except Error as error:
            raise _input_error(function, argument.index, error.message) from None
        shape = static(info.shape)
        if shape is None:
            message = f"has the dynamic type {argument.type}; fix the file's input sizes with --input-shape"
            raise _input_error(function, argument.index, message)
        arrays.append(random_array(generator, shape, info.element))
    return arrays
