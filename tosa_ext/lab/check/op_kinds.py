"""What is known of each op's arithmetic. An op that is not listed is assumed to round, as a library function does.

Ops are listed by name, so that an amended op counts as the original, and no dialect has to be imported.
"""

from xdsl.dialects.builtin import AnyFloat
from xdsl.ir import Operation

from tosa_ext.dialects.base import TensorInfo, TensorOp


def named(**by_dialect: str) -> frozenset[str]:
    return frozenset(f"{dialect}.{name}" for dialect, names in by_dialect.items() for name in names.split())


STEPPING = named(
    tosa="ceil floor",
    circle="ceil fake_quant floor floor_div floor_mod round sign zeros_like",
    onnx="Ceil Floor Round Sign",
)
"""Ops whose float results jump from one value to the next, so an operand's error does not bound the result's."""

CHOOSING = named(
    tosa="clamp maximum minimum max_pool2d max_pool2d_adaptive reduce_max reduce_min",
    circle="""maximum minimum max_pool_2d reduce_max reduce_min relu relu6 relu_0_to_1 relu_n1_to_1
    unsorted_segment_max unsorted_segment_min""",
    onnx="Clip GlobalMaxPool Max MaxPool Min ReduceMax ReduceMin Relu",
)
"""Ops that pick one of several values, and may pick either of 0 and -0."""

CASTS = named(tosa="cast", circle="cast", onnx="Cast CastLike")

_EXACT = STEPPING | CHOOSING | CASTS | named(tosa="abs negate", circle="abs imag neg real", onnx="Abs Neg")

WEIGHTED = named(
    tosa="conv2d conv3d depthwise_conv2d transpose_conv2d matmul matmul_t fft2d rfft2d",
    circle="conv_2d depthwise_conv_2d transpose_conv fully_connected batch_matmul conv_3d conv_3d_transpose",
    onnx="Conv ConvTranspose Einsum Gemm MatMul QLinearConv QLinearMatMul",
)
"""Ops for which each element of the result is a sum of products."""

ACCUMULATING = WEIGHTED | named(
    tosa="avg_pool2d avg_pool2d_adaptive reduce_sum reduce_product",
    circle="average_pool_2d l2_pool_2d sum mean reduce_prod",
    onnx="AveragePool GlobalAveragePool ReduceMean ReduceProd ReduceSum",
)

_ARITHMETIC = named(
    tosa="add sub mul reciprocal", circle="add sub mul div square squared_difference", onnx="Add Div Mul Reciprocal Sub"
)

_RELATIVE = (
    ACCUMULATING
    | _ARITHMETIC
    | named(
        tosa="exp pow resize rsqrt sigmoid",
        tosa_ext="resize",
        circle="dequantize exp l2_normalization leaky_relu logistic pow prelu resize_bilinear rsqrt softmax sqrt",
        onnx="DequantizeLinear Exp LeakyRelu PRelu Pow Resize Sigmoid Softmax Sqrt",
    )
)

ELEMENTWISE = (
    STEPPING
    | CASTS
    | _ARITHMETIC
    | named(
        tosa="""abs arithmetic_right_shift bitwise_and bitwise_not bitwise_or bitwise_xor clamp clz cos equal erf exp
        greater greater_equal identity intdiv log logical_and logical_left_shift logical_not logical_or
        logical_right_shift logical_xor maximum minimum negate pow rescale rsqrt select sigmoid sin table tanh""",
        circle="""abs cos dequantize elu equal exp gelu greater greater_equal hard_swish leaky_relu less less_equal log
        logical_and logical_not logical_or logistic maximum minimum neg not_equal pow prelu quantize relu relu6
        relu_0_to_1 relu_n1_to_1 rsqrt select_v2 sin sqrt tanh""",
        onnx="Abs Equal Erf Exp Greater GreaterOrEqual LeakyRelu Less LessOrEqual Log Neg Relu Sigmoid Sqrt Tanh",
    )
)

_ADDING = named(tosa="add sub", circle="add sub", onnx="Add Sub")
_CURVES = named(tosa="erf sigmoid tanh", circle="elu gelu hard_swish logistic tanh", onnx="Erf Sigmoid Tanh")

MEASURING = named(circle="rank shape", onnx="Shape Size")
"""Ops that read only the shape of their operand."""
POWERS = named(tosa="pow", circle="pow", onnx="Pow")

_DATA_OPERANDS = {"tosa.mul": 2, "tosa.negate": 1, "tosa.rescale": 1, "tosa.table": 1}


def data_operands(op: Operation) -> int:
    """How many of an elementwise op's operands, from the first, are read position by position."""
    return _DATA_OPERANDS.get(op.name, len(op.operands))


def moves_data(op: Operation) -> bool:
    return not isinstance(op, TensorOp) or op.moves_data()


def gives_floats(op: Operation) -> bool:
    return any(isinstance(TensorInfo.of_type(type).element, AnyFloat) for type in op.result_types)


def rounds(op: Operation) -> bool:
    """Whether two right implementations may give different floats for the same operands."""
    return not moves_data(op) and (op.name not in _EXACT or _activation(op) == "TANH")


def may_be_regrouped(op: Operation) -> bool:
    """Whether it is a sum of many terms, or does arithmetic on a sum, which a right rewrite may order differently."""
    on_a_sum = any(getattr(operand.owner, "name", None) in _ADDING for operand in op.operands)
    return op.name in ACCUMULATING or (op.name in _ARITHMETIC and on_a_sum)


def is_layer(op: Operation) -> bool:
    """Whether it applies weights or an activation curve. No right rewrite feeds such an op other values."""
    return op.name in WEIGHTED or op.name in _CURVES


def has_relative_error(op: Operation) -> bool:
    """Whether a small result must have a small error. `tanh`, for one, is often computed as a difference from 1."""
    return op.name in _RELATIVE and _activation(op) != "TANH"


def keeps_zero_sign(op: Operation) -> bool:
    """Whether the operands decide if a zero is 0 or -0."""
    decided = op.name in _ARITHMETIC or (op.name in _EXACT and op.name not in CHOOSING)
    return moves_data(op) or (decided and _activation(op) == "NONE")


def _activation(op: Operation) -> str:
    return str(getattr(op, "fused_activation_function", "NONE"))
