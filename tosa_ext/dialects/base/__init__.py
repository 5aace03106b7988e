"""What every dialect is built from, a user's proposal included."""

from tosa_ext.dialects.base.control_flow import BranchOp, LoopOp, YieldOp
from tosa_ext.dialects.base.dense import DenseAttr
from tosa_ext.dialects.base.elements import HasDtype, WrapsStorage, dtype_of, element_of, storage_of
from tosa_ext.dialects.base.info import ObjectType, TensorInfo, TensorLikeType, tensor_type
from tosa_ext.dialects.base.locations import attach, name_location, op_error, place_of
from tosa_ext.dialects.base.op import TENSOR, ConstantOp, TensorOp, info_of
from tosa_ext.dialects.base.op_set import OpSet
from tosa_ext.dialects.base.properties import (
    EnumAttr,
    Prop,
    attr_prop,
    bool_prop,
    choice_prop,
    enum_prop,
    float_prop,
    int_prop,
    ints_prop,
    str_prop,
)

__all__ = [
    "TENSOR",
    "BranchOp",
    "ConstantOp",
    "DenseAttr",
    "EnumAttr",
    "HasDtype",
    "LoopOp",
    "ObjectType",
    "OpSet",
    "Prop",
    "TensorInfo",
    "TensorLikeType",
    "TensorOp",
    "WrapsStorage",
    "YieldOp",
    "attach",
    "attr_prop",
    "bool_prop",
    "choice_prop",
    "dtype_of",
    "element_of",
    "enum_prop",
    "float_prop",
    "info_of",
    "int_prop",
    "ints_prop",
    "name_location",
    "op_error",
    "place_of",
    "storage_of",
    "str_prop",
    "tensor_type",
]
