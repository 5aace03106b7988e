"""What a proposal needs to define Circle ops, and to lower them in `circle-to-tosa`. See docs/circle.md."""

from tosa_ext.dialects import circle as ops
from tosa_ext.dialects.circle.base import (
    FLOAT,
    INDEX,
    OPTIONAL_TENSOR,
    QUANTIZED,
    CircleOp,
    PureCircleOp,
    SingleResultOp,
    activation_prop,
    kind_of,
)
from tosa_ext.dialects.circle.operators import Builtin, Custom
from tosa_ext.dialects.quantized_values import affine_of
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.conversion import Lowering, Operand, SourceTensor
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.lookups import looked_up

__all__ = [
    "FLOAT",
    "INDEX",
    "OPTIONAL_TENSOR",
    "QUANTIZED",
    "Builtin",
    "CircleOp",
    "Custom",
    "Lowering",
    "Operand",
    "PureCircleOp",
    "SingleResultOp",
    "SourceTensor",
    "activated",
    "activation_prop",
    "affine_of",
    "kind_of",
    "looked_up",
    "ops",
    "take",
]
