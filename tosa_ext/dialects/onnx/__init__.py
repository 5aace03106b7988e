"""The `onnx` dialect: a model's nodes, one op each. `onnx.Conv` is the class `ConvOp` here, and so on."""

from typing import Any

from tosa_ext.dialects.onnx.bodies import expanded, has_body
from tosa_ext.dialects.onnx.control_flow import IfOp, LoopOp, ScanOp, YieldOp
from tosa_ext.dialects.onnx.leaves import ConstantOp, CustomOp, MisfitOp, NoValueOp
from tosa_ext.dialects.onnx.op import OnnxOp
from tosa_ext.dialects.onnx.operators import OPERATORS, OperatorOp
from tosa_ext.dialects.onnx.types import ONNX, OptionalType, SequenceType, element_numbered

__all__ = [
    "ONNX",
    "OPERATORS",
    "ConstantOp",
    "CustomOp",
    "IfOp",
    "LoopOp",
    "MisfitOp",
    "NoValueOp",
    "OnnxOp",
    "OperatorOp",
    "OptionalType",
    "ScanOp",
    "SequenceType",
    "YieldOp",
    "element_numbered",
    "expanded",
    "has_body",
]


def __getattr__(name: str) -> Any:
    if not name.endswith("Op") or name.removesuffix("Op") not in OPERATORS:
        raise AttributeError(f"ONNX has no operator for {name!r}")
    return OPERATORS[name.removesuffix("Op")]
