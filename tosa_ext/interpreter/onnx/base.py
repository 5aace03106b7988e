"""The kernel of every operator that has none of its own: the library's."""

from typing import Any

import numpy as np
from xdsl.dialects.builtin import NoneType
from xdsl.ir import Attribute

from tosa_ext.dialects import onnx
from tosa_ext.dialects.base import ObjectType, TensorInfo
from tosa_ext.dialects.onnx.operators import RANDOM
from tosa_ext.dialects.onnx.reference import run_reference
from tosa_ext.dialects.onnx.types import library_array, own_array
from tosa_ext.errors import Error
from tosa_ext.interpreter.control_flow import as_returned
from tosa_ext.interpreter.kernel_set import KernelSet
from tosa_ext.kernels import Array

KERNELS = KernelSet()


def library_kernel(op: onnx.OnnxOp, *operands: Any, **changes: Any) -> Any:
    """`changes` are those of `run_reference`."""
    arrays = [_to_library(array, value.type) for array, value in zip(operands, op.operands, strict=True)]
    results = run_reference(op, arrays, **changes)
    if len(results) < len(op.results):
        raise Error(f"has {len(op.results)} outputs, of which only {len(results)} can be computed")
    return as_returned([_from_library(array, value.type) for value, array in zip(op.results, results, strict=False)])


def _to_library(value: Any, type: Attribute) -> Any:
    if value is None or isinstance(type, ObjectType):
        # Some kernels change a sequence in place.
        return list(value) if isinstance(value, list) else value
    # Other ops may read the array too, so a kernel must not write to it.
    view = (library_array(value, TensorInfo.of_type(type).element) if value.itemsize == 1 else value).view()
    view.flags.writeable = False
    return view


def _from_library(value: Any, type: Attribute) -> Any:
    if isinstance(type, onnx.SequenceType):
        return [np.asarray(item) for item in value]
    if isinstance(type, NoneType):
        return None
    return value if isinstance(type, ObjectType) else own_array(value, TensorInfo.of_type(type).element)


KERNELS.kernel(*(cls for name, cls in onnx.OPERATORS.items() if name not in RANDOM))(library_kernel)
KERNELS.kernel(onnx.MisfitOp)(onnx.MisfitOp.fail)


@KERNELS.kernel(onnx.NoValueOp)
def no_value(op: onnx.NoValueOp) -> None:
    return None


def channels_last(x: Array) -> Array:
    return x.transpose(0, *range(2, x.ndim), 1)


def channels_first(x: Array) -> Array:
    return x.transpose(0, -1, *range(1, x.ndim - 1))


def widened(array: Array) -> Array:
    """Floats of under 32 bits are computed in float32, and rounded once."""
    is_narrow_float = array.dtype.kind not in "iub" and array.itemsize < 4
    return array.astype(np.float32) if is_narrow_float else array
