"""Running an op with the kernels of `onnx.reference`."""

from collections.abc import Sequence
from typing import Any

from onnx import NodeProto

from tosa_ext.dialects.onnx.library import library_errors


def run_reference(node: NodeProto, version: int, arrays: Sequence[Any], failure: str = "fails") -> list[Any]:
    """What the library's kernel gives, in the library's types. Some kernels give more results than the node has."""
    # Imported on use, since many models need none of it.
    from onnx.reference.ops import load_op

    settings = {"log": lambda *_: None, "opsets": {"": version}, "new_ops": {}}
    with library_errors(failure):
        return list(load_op("", node.op_type, version)(node, settings).run(*arrays))
