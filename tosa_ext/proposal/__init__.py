"""All that a proposal file needs: the same means that built-in dialects use. See docs/build-a-dialect.md."""

from xdsl.ir import SSAValue
from xdsl.irdl import operand_def, opt_operand_def, region_def, result_def, traits_def, var_operand_def, var_result_def

from tosa_ext.dialects.base import (
    TENSOR,
    ConstantOp,
    DenseAttr,
    EnumAttr,
    HasDtype,
    ObjectType,
    TensorInfo,
    TensorOp,
    WrapsStorage,
    attr_prop,
    bool_prop,
    choice_prop,
    dtype_of,
    element_of,
    enum_prop,
    float_prop,
    info_of,
    int_prop,
    ints_prop,
    str_prop,
    tensor_type,
)
from tosa_ext.dialects.base.control_flow import yielded
from tosa_ext.dialects.tosa.resize import ResizeLikeOp, axes_of
from tosa_ext.dialects.tosa_ext import NearestModeAttr
from tosa_ext.dialects.tosa_ext import ResizeOp as ExtendedResizeOp
from tosa_ext.errors import Error, require
from tosa_ext.interpreter.tosa.resize import resample
from tosa_ext.kernels import Array
from tosa_ext.proposal import tosa
from tosa_ext.proposal.building import apply_rewrites, build_module, build_region
from tosa_ext.proposal.definition import Proposal
from tosa_ext.proposal.kernel_guard import builtin_kernel
from tosa_ext.proposal.loading import load_proposal
from tosa_ext.proposal.reuse import builtin_result, builtin_rule
from tosa_ext.sampling.axis import Axis, split_axes
from tosa_ext.sampling.modes import NearestMode
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.driver import producer
from tosa_ext.transforms.inexact import Inexactness

__all__ = [
    "TENSOR",
    "Array",
    "Axis",
    "Builder",
    "ConstantOp",
    "DenseAttr",
    "EnumAttr",
    "Error",
    "ExtendedResizeOp",
    "HasDtype",
    "Inexactness",
    "NearestMode",
    "NearestModeAttr",
    "ObjectType",
    "Proposal",
    "ResizeLikeOp",
    "SSAValue",
    "TensorInfo",
    "TensorOp",
    "WrapsStorage",
    "apply_rewrites",
    "attr_prop",
    "axes_of",
    "bool_prop",
    "build_module",
    "build_region",
    "builtin_kernel",
    "builtin_result",
    "builtin_rule",
    "choice_prop",
    "dtype_of",
    "element_of",
    "enum_prop",
    "float_prop",
    "info_of",
    "int_prop",
    "ints_prop",
    "load_proposal",
    "operand_def",
    "opt_operand_def",
    "producer",
    "region_def",
    "require",
    "resample",
    "result_def",
    "split_axes",
    "str_prop",
    "tensor_type",
    "tosa",
    "traits_def",
    "var_operand_def",
    "var_result_def",
    "yielded",
]
