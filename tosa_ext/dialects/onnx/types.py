"""ONNX's types as the dialect's, and back."""

from collections.abc import Callable, Mapping

import numpy as np
from onnx import TensorProto, TypeProto, helper
from xdsl.dialects import builtin
from xdsl.dialects.builtin import IntegerType, NoneType, Signedness, StringAttr, UnrankedTensorType
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute

from tosa_ext import limits
from tosa_ext.dialects.base import ObjectType, OpSet, TensorInfo, dtype_of
from tosa_ext.dialects.base.symbolic import SymbolicInfo, sizes_of
from tosa_ext.errors import Error
from tosa_ext.kernels import Array
from tosa_ext.shapes.symbols import SymbolicSize

ONNX = OpSet()


@ONNX.attribute
class UnsupportedType(ParametrizedAttribute, TypeAttribute):
    """An element type that no op can be run on, such as `!onnx.unsupported<"STRING">`."""

    name = "onnx.unsupported"

    onnx_name: StringAttr


@ONNX.attribute
class SequenceType(ParametrizedAttribute, TypeAttribute, ObjectType):
    """A list of tensors, whose shapes may differ: `!onnx.Seq<tensor<*xf32>>`."""

    name = "onnx.Seq"

    item: Attribute


@ONNX.attribute
class OptionalType(ParametrizedAttribute, TypeAttribute, ObjectType):
    """A tensor or a sequence that may be absent at run time: `!onnx.Opt<tensor<*xf32>>`."""

    name = "onnx.Opt"

    item: Attribute


UNKNOWN = UnsupportedType(StringAttr("UNDEFINED"))
"""The element type of what comes from an opaque op, if the file does not state it."""
ABSENT = TensorInfo((), NoneType())
"""An optional output that the node leaves out."""

_SUPPORTED: Mapping[str, Attribute] = {
    "BOOL": builtin.i1,
    "FLOAT": builtin.f32,
    "DOUBLE": builtin.f64,
    "FLOAT16": builtin.f16,
    "BFLOAT16": builtin.bf16,
    "FLOAT8E4M3FN": builtin.f8E4M3FN,
    "FLOAT8E5M2": builtin.f8E5M2,
    **{f"INT{bits}": IntegerType(bits) for bits in (2, 4, 8, 16, 32, 64)},
    **{f"UINT{bits}": IntegerType(bits, Signedness.UNSIGNED) for bits in (2, 4, 8, 16, 32, 64)},
}
_ELEMENTS = {
    code: _SUPPORTED.get(key) or UnsupportedType(StringAttr(key)) for key, code in TensorProto.DataType.items()
}
CODES: Mapping[Attribute, int] = {element: code for code, element in _ELEMENTS.items()}
"""The number that ONNX gives each element type."""


def element_numbered(code: int) -> Attribute:
    """The element type that an attribute such as Cast's `to` names."""
    if code not in _ELEMENTS:
        raise Error(f"ONNX has no element type number {code}")
    return _ELEMENTS[code]


def code_of(element: Attribute) -> int:
    if (code := CODES.get(element)) is None:
        raise Error(f"ONNX has no element type {element}")
    return code


def element_name(element: Attribute) -> str:
    """As ONNX spells it."""
    return TensorProto.DataType.Name(CODES[element]).lower() if element in CODES else str(element)


def is_unknown(info: TensorInfo | None) -> bool:
    return info is not None and type(info.element) is UnsupportedType and info.element == UNKNOWN


def library_array(array: Array, element: Attribute) -> Array:
    """The library has types of its own for integers of under 8 bits."""
    return np.asarray(array, helper.tensor_dtype_to_np_dtype(code_of(element)))


def own_array(array: Array, element: Attribute) -> Array:
    return np.asarray(array).astype(dtype_of(element), copy=False)


def read_type(proto: TypeProto, named: Callable[[str], SymbolicSize | None] = lambda name: None) -> SymbolicInfo:
    """By default the names of sizes are not trusted, since exporters give unrelated sizes one name, such as "?"."""
    kind = proto.WhichOneof("value")
    if kind in ("sequence_type", "optional_type"):
        item = read_type(getattr(proto, kind).elem_type).element
        holder = SequenceType if kind == "sequence_type" else OptionalType
        return SymbolicInfo.of(holder(item if isinstance(item, ObjectType) else UnrankedTensorType(item)), ())
    tensor = proto.tensor_type
    element = element_numbered(tensor.elem_type)
    if not tensor.HasField("shape"):
        return SymbolicInfo.of(element, None)
    limits.RANK.check(len(tensor.shape.dim))
    dims = (
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else named(dim.dim_param)
        for dim in tensor.shape.dim
    )
    return SymbolicInfo.of(element, dims)


def type_proto(info: TensorInfo, name_of: Callable[[SymbolicSize], str] = lambda size: "") -> TypeProto:
    if isinstance(info.element, SequenceType | OptionalType):
        make = (
            helper.make_sequence_type_proto
            if isinstance(info.element, SequenceType)
            else helper.make_optional_type_proto
        )
        return make(type_proto(TensorInfo.of_type(info.element.item), name_of))
    proto, sizes = TypeProto(), sizes_of(info)
    proto.tensor_type.elem_type = code_of(info.element)
    if sizes is not None:
        proto.tensor_type.shape.SetInParent()
        for size in sizes:
            dim = proto.tensor_type.shape.dim.add()
            if isinstance(size, int):
                dim.dim_value = size
            elif name := name_of(size):
                dim.dim_param = name
    return proto
