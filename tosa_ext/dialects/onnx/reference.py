"""Running an op with the kernels of `onnx.reference`."""

import warnings
from collections.abc import Sequence
from typing import Any

from onnx import NodeProto, TypeProto, helper

from tosa_ext.dialects.onnx.library import library_errors

_OLDEST_KERNELS = {"DequantizeLinear": 19}
"""The library has none for earlier versions, and these compute the same."""
_UNREAD_ATTRIBUTES = {"CastLike": "round_mode"}
"""The library's kernel takes no such attribute, which matters only for a type that is not supported."""


def run_reference(node: NodeProto, version: int, arrays: Sequence[Any], failure: str = "fails") -> list[Any]:
    """What the library's kernel gives, in the library's types. Some kernels give more results than the node has.

    Where the library has no kernel, it runs the operator's function body.
    """
    # Imported on use, since many models need none of it.
    from onnx.reference import ReferenceEvaluator
    from onnx.reference.ops import load_op

    for unread in [each for each in node.attribute if each.name == _UNREAD_ATTRIBUTES.get(node.op_type)]:
        node.attribute.remove(unread)
    version = max(version, _OLDEST_KERNELS.get(node.op_type, 0))
    settings = {"log": lambda *_: None, "opsets": {"": version}, "new_ops": {}}
    with library_errors(failure), warnings.catch_warnings(action="ignore"):
        kernel = load_op(
            "", node.op_type, version, node=node, input_types=map(_type_of, arrays), evaluator_cls=ReferenceEvaluator
        )
        return list(kernel(node, settings).run(*arrays))


def _type_of(array: Any) -> TypeProto:
    if array is None:
        return TypeProto()
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
