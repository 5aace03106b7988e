"""The operators that Arm's generator has tests for, and the options that make it give good ones."""

from tests.oracles.arm_conformance import DRAFT, RELEASED

_EVERY_RUN = "--tensor-dim-range 2,8 --max-resize-output-dim 32 --num-rand-permutations 2"

# The generator tests a float sum only if it has 1,000 results or more.
_SUMS = {
    "avg_pool2d": "2,17,14,9",
    "conv2d": "2,17,18,3",
    "conv3d": "1,7,10,9,3",
    "depthwise_conv2d": "1,13,14,5",
    "transpose_conv2d": "2,11,12,3",
    "matmul": "20,25,7",
    "fft2d": "4,16,32",
    "rfft2d": "4,32,32",
    "reduce_sum": "33,34,35",
}

# Given room for 65,536 values, it tries every value of a type of 16 bits or fewer.
_UNARY = "abs bitwise_not cast ceil clamp clz cos erf exp floor log negate reciprocal rsqrt sigmoid sin table tanh"

_FIXED_RANK = "gather max_pool2d resize scatter"

_OTHERS = """
    add argmax arithmetic_right_shift bitwise_and bitwise_or bitwise_xor concat cond_if const const_shape equal greater
    greater_equal identity intdiv logical_and logical_left_shift logical_not logical_or logical_right_shift logical_xor
    maximum minimum mul pad pow reduce_all reduce_any reduce_max reduce_min reduce_product rescale reshape reverse
    select slice sub tile transpose while_loop
"""

_OTHER_SHAPES = {
    **{operator: f"--target-shape {shape}" for operator, shape in _SUMS.items()},
    **dict.fromkeys(_UNARY.split(), "--target-shape 257,256"),
    **dict.fromkeys(_FIXED_RANK.split(), "--tensor-dim-range 1,16 --max-batch-size 3"),
    **dict.fromkeys(_OTHERS.split(), "--tensor-dim-range 1,4 --target-rank 4 5 6"),
}

OPERATORS = sorted(_OTHER_SHAPES)
"""All of TOSA 1.0 but CUSTOM and the three variable operators."""

_SHAPE_OPERATORS = "add assert_equal concat div_ceil div_floor exp2 log2_ceil log2_floor max min mod mul slice sub"
_LIKE = {
    "argmin": "argmax",
    "avg_pool2d_adaptive": "avg_pool2d",
    "max_pool2d_adaptive": "max_pool2d",
    "matmul_t": "matmul",
    "row_gather": "gather",
    **dict.fromkeys(["dim", *(f"{name}_shape" for name in _SHAPE_OPERATORS.split())], "add"),
}
"""The draft's new operators, each with the one whose options suit it."""

OPERATORS_OF = {RELEASED: OPERATORS, DRAFT: sorted([*OPERATORS, *_LIKE])}

_BLOCK_VALUES = "fp8e4m3", "fp8e5m2", "fp6e3m2", "fp6e2m3", "fp4e2m1", "mxint8"
_BLOCK_TYPES = " ".join(f"bs32_fp8ue8m0_{name}" for name in _BLOCK_VALUES)
_WHOLE_BLOCKS = {
    **dict.fromkeys(
        ["cast", "concat", "dim", "identity", "reshape", "reverse", "slice", "tile", "transpose"], "3,2,64"
    ),
    **dict.fromkeys(["gather", "row_gather", "scatter"], "2,32,32"),
    "transpose_conv2d": "1,12,12,32",
    "resize": "1,3,4,32",
}
"""Operators that get a run of block-scaled types, each with a shape. The other sums have mostly those types anyway."""

# For these, the generator takes seconds just to list every combination of attributes.
_ONE_KERNEL = "--conv-kernel 3,2 2,1,2 --max-conv-dilation 1"
_ONE_WINDOW = "--conv-kernel 1,3 1,1,3 --max-conv-dilation 1 --max-conv-padding 0 --max-conv-stride 1"
_FEWER = {
    **dict.fromkeys(["conv2d", "depthwise_conv2d", "transpose_conv2d"], _ONE_KERNEL),
    "conv3d": f"{_ONE_KERNEL} --max-conv-padding 0",
    **dict.fromkeys(["avg_pool2d", "max_pool2d"], "--max-pooling-kernel 2 --target-dtype int8 fp32 fp8e4m3"),
    **dict.fromkeys(["pad", "rescale", "transpose"], "--target-rank 2"),
}


def generator_runs(operator, quick, version=RELEASED):
    """The options of each run of the generator: for valid tests of small and of other shapes, and for invalid ones."""
    like = _LIKE.get(operator, operator)
    small, other = "", _OTHER_SHAPES[like]
    shapes = [other if like in _SUMS else small] if quick else [small, other]
    kinds = [*(f"positive {options}" for options in shapes), "negative"]
    if version == DRAFT and operator in _WHOLE_BLOCKS:
        # A cast's type is that of its input.
        types = f"{_BLOCK_TYPES} fp32 fp16 bf16 fp8e4m3 fp8e5m2" if operator == "cast" else _BLOCK_TYPES
        kinds.append(f"positive --target-dtype {types} --target-shape {_WHOLE_BLOCKS[operator]}")
    # The draft's convolutions have so many types that listing them with every window would take minutes.
    fewer = _ONE_WINDOW if version == DRAFT and "conv" in like else _FEWER.get(like, "") if quick else ""
    return [f"{_EVERY_RUN} {fewer} --test-type {kind}".split() for kind in kinds]
