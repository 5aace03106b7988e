"""The attributes of TFLite's constants: dense, quantized and sparse."""

import re

import numpy as np
from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, IntegerAttr, IntegerType, TensorType, i32
from xdsl.ir import Attribute

from tosa_ext.dialects.base import DenseAttr, TensorInfo, dtype_of, storage_of
from tosa_ext.dialects.base.dense import Resource, ResourceAttr
from tosa_ext.dialects.base.literals import parse_integers
from tosa_ext.dialects.base.xdsl_dense import DENSE_KINDS, own_dense
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.dialects.verbatim import VerbatimAttr
from tosa_ext.errors import Error

_ELIDED = re.compile(r'opaque<"(?:_|elided_large_const)", "0xDEADBEEF">.*')
"""As MLIR printed a constant without its data, before it had `dense_resource`."""

_LIST = r"\[([0-9,]*+)\]"
_LEVEL = re.compile(
    rf"(?:#tfl\.dimension_metadata)?<format=(DENSE|SPARSE_CSR),dense_size=([0-9]++),segments={_LIST},indices={_LIST}>"
)
_SPARSITY = re.compile(
    rf"#tfl\.sparsity_parameter<traversal_order={_LIST},block_map={_LIST},dim_metadata=((?:{_LEVEL.pattern},?)+)>"
)


def stored_values(value: Attribute, result: Attribute) -> Attribute:
    """TFLite writes the integers of an unsigned quantized type as signed ones of the same bits."""
    element = TensorInfo.of_type(result).element
    stored = storage_of(element)
    if isinstance(value, VerbatimAttr) and _ELIDED.fullmatch(value.data) and isinstance(result, TensorType):
        type = TensorType(stored, result.shape)
        return DenseAttr(type, ResourceAttr(Resource("__elided__"))) if type.has_static_shape() else value
    if not isinstance(value, DENSE_KINDS) or not isinstance(value.type, TensorType):
        return value
    dense, quantization = own_dense(value), quantization_of(element)
    written = dense.type.element_type
    if quantization is None or written == stored or dense.is_elided:
        return dense
    if not isinstance(written, IntegerType) or written.bitwidth != quantization.bits:
        return dense
    spare = 8 * dtype_of(stored).itemsize - quantization.bits
    elements = dense.distinct_elements().view(dtype_of(stored)) << spare >> spare
    return DenseAttr.of_elements(TensorType(stored, dense.type.shape), elements)


def sparse_entries(entries: dict[str, Attribute]) -> dict[str, Attribute]:
    """Those of `circle.pseudo_sparse_const`. TFLite's `value` only stands in for the type."""
    parameters, values = entries.get("s_param"), entries.get("compressed_data")
    match = _SPARSITY.fullmatch("".join(parameters.data.split())) if isinstance(parameters, VerbatimAttr) else None
    if match is None or values is None:
        raise Error("needs compressed_data, and a #tfl.sparsity_parameter as its s_param")
    order, block_map = (DenseArrayBase.from_list(i32, _integers(match[group])) for group in (1, 2))
    others = {key: value for key, value in entries.items() if key not in ("s_param", "compressed_data")}
    levels = ArrayAttr([_level(*parts) for parts in _LEVEL.findall(match[3])])
    return others | {"value": values, "traversal_order": order, "block_map": block_map, "levels": levels}


def _level(format: str, size: str, segments: str, indices: str) -> Attribute:
    if format == "DENSE":
        return IntegerAttr(_integers(size)[0], 64)
    return ArrayAttr([DenseAttr.of(np.array(_integers(listed), np.int32)) for listed in (segments, indices)])


def _integers(listed: str) -> list[int]:
    return parse_integers(listed.split(",") if listed else [], i32)
