"""Running an op with the kernels of `onnx.reference`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TypeProto, helper

from tosa_ext.dialects.onnx.library import library_errors
from tosa_ext.dialects.onnx.memo import remembered
from tosa_ext.dialects.onnx.op import OnnxOp, is_present
from tosa_ext.kernels.floats import float_info

_OLDEST_KERNELS = {"DequantizeLinear": 19, "ScatterElements": 11}
"""The library has none for earlier versions, and these compute the same."""
_UNREAD_ATTRIBUTES = {"CastLike": "round_mode"}
"""The library's kernel takes no such attribute, which matters only for a type that is not supported."""


def run_reference(
    op: OnnxOp, arrays: Sequence[Any], failure: str = "fails", op_type: str = "", **changed: Any
) -> list[Any]:
    """What the library's kernel gives, in the library's types. Some kernels give more results than the op has.

    The op may be taken as another `op_type`, and with `changed` attributes.
    """
    # A function body is made for the types and shapes of its inputs.
    types = tuple((array.dtype, array.shape) if isinstance(array, np.ndarray) else array is None for array in arrays)
    question = ("kernel", types, tuple(map(is_present, op.results)), op_type, *changed.items())
    with library_errors(failure):
        arrays = _corrected(op, arrays)
        return list(remembered(op, question, lambda: _kernel(op, arrays, op_type or op.OP_TYPE, changed)).run(*arrays))


def _corrected(op: OnnxOp, arrays: Sequence[Any]) -> Sequence[Any]:
    """Operands on which the library gives what the specification asks for."""
    if op.OP_TYPE == "Slice" and len(arrays) == 5:
        # Going backwards, a start before the first element means that element. To the library it means none.
        x, starts, ends, axes, steps = arrays
        sizes = np.take(x.shape, range(len(starts)) if axes is None else axes)
        return x, np.maximum(starts, -sizes), ends, axes, steps
    if op.OP_TYPE == "Clip" and op.version >= 11 and arrays[0].dtype.kind not in "iu":
        # A bound that is left out is the largest finite float. To the library it is infinity.
        x, low, high, *_ = *arrays, None, None
        largest = np.array(float_info(x.dtype).max, x.dtype)
        return x, -largest if low is None else low, largest if high is None else high
    return arrays


def _kernel(op: OnnxOp, arrays: Sequence[Any], op_type: str, changed: Mapping[str, Any]) -> Any:
    """Where the library has none, it runs the operator's function body."""
    # Imported on use, since many models need none of it.
    from onnx.reference import ReferenceEvaluator
    from onnx.reference.ops import load_op

    own = op.node()
    attributes = [each for each in own.attribute if each.name not in (*changed, _UNREAD_ATTRIBUTES.get(op_type))]
    attributes += [helper.make_attribute(key, value) for key, value in changed.items()]
    node = NodeProto(op_type=op_type, input=own.input, output=own.output, attribute=attributes)
    version = max(op.version, _OLDEST_KERNELS.get(op_type, 0))
    types = list(map(_type_of, arrays))
    kernel = load_op("", op_type, version, node=node, input_types=types, evaluator_cls=ReferenceEvaluator)
    return kernel(node, {"log": lambda *_: None, "opsets": {"": version}, "new_ops": {}})


def _type_of(array: Any) -> TypeProto:
    if not isinstance(array, np.ndarray):
        return TypeProto()
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
