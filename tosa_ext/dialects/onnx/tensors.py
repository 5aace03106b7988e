"""A model's constant tensors as attributes."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from onnx import AttributeProto, SparseTensorProto, TensorProto, numpy_helper
from xdsl.dialects.builtin import TensorType

from tosa_ext import limits
from tosa_ext.dialects.base import DenseAttr, dtype_of
from tosa_ext.dialects.onnx.attributes import python_value
from tosa_ext.dialects.onnx.library import library_errors
from tosa_ext.dialects.onnx.types import element_numbered, own_array
from tosa_ext.errors import Error, require
from tosa_ext.shapes import extent

ReadTensor: TypeAlias = Callable[[TensorProto], DenseAttr]

_LISTED = {"value_float": np.float32, "value_floats": np.float32, "value_int": np.int64, "value_ints": np.int64}


def type_of(proto: TensorProto | SparseTensorProto) -> TensorType:
    limits.RANK.check(len(proto.dims))
    require(min(proto.dims, default=0) >= 0 and extent(tuple(proto.dims)) < 2**60, "its shape is impossible")
    code = proto.data_type if isinstance(proto, TensorProto) else proto.values.data_type
    return TensorType(element_numbered(code), proto.dims)


def inline_tensor(proto: TensorProto) -> DenseAttr:
    """A tensor that holds its own data."""
    type = type_of(proto)
    require(proto.data_location != TensorProto.EXTERNAL, "its data is in another file")
    with library_errors("its data is broken"):
        return DenseAttr.of_elements(type, own_array(numpy_helper.to_array(proto), type.element_type))


def sparse_tensor(proto: SparseTensorProto, read: ReadTensor) -> DenseAttr:
    type, values, indices = type_of(proto), read(proto.values).array(), read(proto.indices).array()
    limits.TENSOR_BYTES.check(math.prod(proto.dims) * values.itemsize)
    array = np.zeros(proto.dims, dtype_of(type.element_type))
    with library_errors("its indices do not fit"):
        require(indices.min(initial=0) >= 0, "its indices are negative")
        positions = indices if indices.ndim == 1 else np.ravel_multi_index(tuple(indices.T), array.shape)
        array.reshape(-1)[positions] = values
    return DenseAttr.of_elements(type, array)


def constant_value(attribute: AttributeProto, read: ReadTensor) -> DenseAttr:
    """What a Constant node's one attribute stands for."""
    if attribute.name == "value":
        return read(attribute.t)
    if attribute.name == "sparse_value":
        return sparse_tensor(attribute.sparse_tensor, read)
    if attribute.name not in _LISTED:
        raise Error("it holds strings")
    return DenseAttr.of(np.array(python_value(attribute), _LISTED[attribute.name]))
