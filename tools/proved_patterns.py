"""The integer patterns of `circle-to-tosa` that `prove` proves. tests/lab/prove/test_circle_to_tosa.py does so."""

SCOPE = (
    "A pattern is proved for the kinds listed: for all inputs, on one-op models whose shapes, attributes, scales and "
    "constants are drawn at random. Indices, sizes and axes are constants."
)

_BYTES = "qi8 qu8"
_QUANTIZED = f"{_BYTES} qi16"

_KINDS_OF_OPS = {
    "reshape squeeze expand_dims transpose reverse_v2 tile broadcast_to fill slice strided_slice": f"i32 {_BYTES}",
    "concatenation pack unpack split split_v depth_to_space space_to_depth pad padv2 mirror_pad": f"i32 {_BYTES}",
    "gather gather_nd embedding_lookup dynamic_update_slice select select_v2 shape": f"i32 {_BYTES}",
    "less less_equal greater greater_equal mul": f"i32 {_BYTES}",
    "equal not_equal": f"i1 i32 {_BYTES}",
    "logical_and logical_or logical_not reduce_all reduce_any": "i1",
    "maximum minimum reduce_max reduce_min": f"i32 {_QUANTIZED}",
    "arg_max arg_min": f"i1 i32 {_BYTES}",
    "add sub div prelu gelu hard_swish relu_n1_to_1 relu_0_to_1 average_pool_2d": _BYTES,
    "logistic tanh relu relu6 leaky_relu dequantize mean sum resize_nearest_neighbor": _QUANTIZED,
    "conv_2d depthwise_conv_2d transpose_conv max_pool_2d": _QUANTIZED,
    "abs exp batch_matmul": "qi8 qi16",
    "elu rsqrt squared_difference": "qi8",
    "quantize": f"{_QUANTIZED} qi32",
    "cast": f"i1 i32 {_QUANTIZED}",
    "range reduce_prod zeros_like": "i32",
}

PROVED = {f"circle.{op}": kinds.split() for ops, kinds in _KINDS_OF_OPS.items() for op in ops.split()}
"""From an op's name to the kinds of its main operand."""
