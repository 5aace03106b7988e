"""A tensor's type and contents."""

import math
from collections.abc import Mapping
from functools import cache

import numpy as np
from xdsl.dialects import builtin
from xdsl.dialects.builtin import IntegerType, Signedness, StringAttr
from xdsl.ir import Attribute

from tosa_ext import limits
from tosa_ext.dialects.base import DenseAttr, dtype_of, element_of, storage_of
from tosa_ext.dialects.circle import OpaqueType, ResourceType
from tosa_ext.dialects.quant import Quantization, UniformType
from tosa_ext.errors import Error, require
from tosa_ext.formats.circle.model_file import ModelFile, Table, enum_names, numbers
from tosa_ext.shapes import Shape, extent, format_shape

_NUMPY_NAMES = "BOOL FLOAT16 FLOAT32 FLOAT64 INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64"
_ELEMENTS: Mapping[str, Attribute] = {
    **{name: element_of(name.lower()) for name in _NUMPY_NAMES.split()},
    **{name: OpaqueType(StringAttr(name)) for name in ("STRING", "VARIANT", "COMPLEX64", "COMPLEX128")},
    "RESOURCE": ResourceType(),
    "BFLOAT16": builtin.bf16,
    "INT4": IntegerType(4),
    "UINT4": IntegerType(4, Signedness.UNSIGNED),
}
_TFLITE_UINT4 = 20


def element_type(file: ModelFile, tensor: Table) -> Attribute:
    name = enum_names("TensorType").get(tensor.type)
    if file.is_tflite and (tensor.type < 0 or tensor.type == _TFLITE_UINT4):
        name = "UINT4" if tensor.type == _TFLITE_UINT4 else None
    if name is None or name not in _ELEMENTS:
        raise Error(f"tensors of type {name or tensor.type} are not supported")
    if tensor.compressionType:
        raise Error(f"{'external buffers' if file.is_tflite else 'compressed tensors'} are not supported")
    return _quantized(_ELEMENTS[name], tensor)


def _quantized(element: Attribute, tensor: Table) -> Attribute:
    parameters = tensor.quantization
    if parameters is None:
        return element
    require(not parameters.detailsType, "blockwise, MX and custom quantization are not supported")
    scales, zero_points = numbers(parameters.scale), numbers(parameters.zeroPoint) or [0]
    if not isinstance(element, IntegerType) or element == builtin.i1:
        return element
    # Converters write a scale of 0 for "none", and in a bias, whose scales no kernel reads, for a dead channel.
    if not any(scales) or (element.bitwidth >= 32 and not all(scales)):
        return element
    if len(zero_points) == 1:
        zero_points *= len(scales)
    # Early converters gave a bias its weights' axis.
    axis = None if len(scales) == 1 else 0 if len(numbers(tensor.shape)) == 1 else parameters.quantizedDimension
    signed = element.signedness.data != Signedness.UNSIGNED
    return UniformType(Quantization(element.bitwidth, signed, tuple(scales), tuple(zero_points), axis))


def declared_shape(tensor: Table) -> Shape:
    shape, signature = numbers(tensor.shape), numbers(tensor.shapeSignature)
    if signature and not shape:
        return None
    limits.RANK.check(len(shape))
    if len(signature) not in (0, len(shape)) or min(shape + signature, default=0) < -1:
        raise Error(f"the shape {shape} and its signature {signature[:40]} do not make sense")
    return tuple(None if dim == -1 else dim for dim in signature or shape)


class ModelConstants:
    """Tensors that share a buffer, as the signatures of one model do, share one copy of it."""

    def __init__(self, file: ModelFile) -> None:
        self._read = cache(lambda buffer, stored, shape: _dense(file.contents(buffer), stored, shape))

    def of(self, tensor: Table, element: Attribute) -> DenseAttr | None:
        """The stored values, unless the tensor has none."""
        return self._read(tensor.buffer, storage_of(element), tuple(numbers(tensor.shape)))


def _dense(contents: memoryview, stored: Attribute, shape: tuple[int, ...]) -> DenseAttr | None:
    count, dtype = math.prod(shape), dtype_of(stored)
    if count and not contents.nbytes:
        return None
    packed = isinstance(stored, IntegerType) and stored.bitwidth == 4
    size = (count + 1) // 2 if packed else count * dtype.itemsize
    if contents.nbytes != size or min(shape, default=0) < 0:
        raise Error(f"a buffer of {contents.nbytes} bytes does not fit {stored} of shape {format_shape(shape)}")
    limits.TENSOR_BYTES.check(extent(shape) * dtype.itemsize)
    flat = np.frombuffer(contents, np.uint8 if dtype == np.bool_ else dtype)
    if packed:
        # The low half of a byte comes first; shifting right extends the sign.
        flat = np.stack([flat << 4 >> 4, flat >> 4], axis=1).ravel()[:count]
    return DenseAttr.of(flat.reshape(shape), stored)
