"""Between our `DenseAttr` and xDSL's dense attributes, bit for bit. xDSL's ops hold xDSL's, and our ops hold ours."""

from typing import Any, TypeAlias

import numpy as np
from xdsl.dialect_interfaces.op_asm import OpAsmDialectInterface
from xdsl.dialects.builtin import (
    Builtin,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    IntegerType,
    TensorType,
)
from xdsl.ir import Attribute

from tosa_ext import limits
from tosa_ext.dialects.base.dense import DenseAttr, Resource, ResourceAttr
from tosa_ext.dialects.base.elements import dtype_of
from tosa_ext.dialects.base.literals import width_of

XdslDense: TypeAlias = DenseIntOrFPElementsAttr[Any]
DENSE_KINDS = (DenseAttr, DenseIntOrFPElementsAttr, DenseResourceAttr)

_LARGEST_EXPANDED_SPLAT = 4096


def own_dense(attribute: Attribute) -> DenseAttr:
    """Any of `DENSE_KINDS` as ours. A vector's or a memref's elements become a tensor's."""
    if isinstance(attribute, DenseAttr):
        return attribute
    assert isinstance(attribute, DenseIntOrFPElementsAttr | DenseResourceAttr)
    shaped: Any = attribute.type
    type = shaped if isinstance(shaped, TensorType) else TensorType(shaped.element_type, shaped.get_shape())
    if isinstance(attribute, DenseResourceAttr):
        key, resources = attribute.resource_handle.data, Builtin.get_interface(OpAsmDialectInterface)
        digits = resources.lookup(key) if resources else None
        return DenseAttr(type, ResourceAttr(Resource(key, bytes.fromhex(digits[2:]) if digits else None)))
    dtype = dtype_of(type.element_type)
    elements = np.frombuffer(attribute.data.data, np.uint8 if dtype.kind == "b" else dtype)
    if spare := 8 * dtype.itemsize - width_of(type.element_type):
        elements = elements << spare >> spare
    return DenseAttr.of_elements(type, elements)


def xdsl_dense(dense: DenseAttr, type: Any = None, *, whole: bool = True) -> XdslDense:
    """xDSL spells out a splat. Unless `whole`, a large one keeps its one element, which xDSL's verifier accepts."""
    elements, count = dense.distinct_elements(), dense.type.element_count()
    if isinstance(dense.type.element_type, IntegerType) and elements.dtype.kind == "b":
        # To xDSL a true i1 is -1.
        elements = -elements.astype(np.int8)
    data = elements.tobytes()
    if elements.size < count and (whole or count <= _LARGEST_EXPANDED_SPLAT):
        limits.TENSOR_BYTES.check(count * len(data))
        data *= count
    return DenseIntOrFPElementsAttr(type or dense.type, BytesAttr(data))
