"""The field layout of a `.tosa` file, as of Arm's tosa-tools 2026.11, whose own package needs too old a numpy."""

from collections.abc import Mapping, Sequence

from xdsl.dialects import builtin
from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute

from tosa_ext.formats.tosa.flatbuffer import (
    BOOL,
    BYTE,
    BYTES,
    ENUM,
    INT,
    INTS,
    SIZE,
    TEXT,
    ScalarField,
    TableLayout,
    UnionField,
    VectorField,
)

IDENTIFIER = b"TOSA"

_OPERATORS = """
    argmax avg_pool2d conv2d conv3d depthwise_conv2d fft2d matmul max_pool2d rfft2d transpose_conv2d clamp erf sigmoid
    tanh add arithmetic_right_shift bitwise_and bitwise_or bitwise_xor intdiv logical_and logical_left_shift
    logical_right_shift logical_or logical_xor maximum minimum mul pow sub table abs bitwise_not ceil clz cos exp floor
    log logical_not negate reciprocal rsqrt sin select equal greater greater_equal reduce_all reduce_any reduce_max
    reduce_min reduce_product reduce_sum concat pad reshape reverse slice tile transpose gather scatter resize cast
    rescale const identity custom cond_if while_loop variable variable_write variable_read const_shape
    matmul_t_block_scaled cast_from_block_scaled cast_to_block_scaled dim concat_shape add_shape sub_shape mul_shape
    slice_shape exp2_shape log2_ceil_shape log2_floor_shape max_shape min_shape mod_shape div_ceil_shape
    div_floor_shape assert_equal_shape conv2d_block_scaled max_pool2d_adaptive avg_pool2d_adaptive
    reshape_block_scaled row_gather_block_scaled row_gather matmul_t argmin
"""
OPERATORS: Mapping[str, int] = {name: number for number, name in enumerate(_OPERATORS.split(), 1)}
"""An operator's number is also that of its table of attributes."""

ELEMENTS: Mapping[int, Attribute] = {
    1: builtin.i1,
    2: IntegerType(4),
    3: builtin.i8,
    4: builtin.i16,
    5: builtin.i32,
    6: IntegerType(48),
    7: builtin.f32,
    8: builtin.f16,
    9: builtin.bf16,
    11: builtin.f8E4M3FN,
    12: builtin.f8E5M2,
    13: builtin.f6E2M3FN,
    14: builtin.f6E3M2FN,
    15: builtin.f4E2M1FN,
    16: builtin.f8E8M0FNU,
    17: builtin.i64,
}
SCALE_ELEMENT, MXINT8, BLOCK_SHAPE = 16, 18, 32
"""The numbers of the blocks' scale type, of `!tosa.mxint8` and of the one shape that blocks have."""
MX_ELEMENTS = 13, 14, 15, SCALE_ELEMENT, MXINT8

CASES: Mapping[str, Sequence[str]] = {
    "mode": ("NEAREST_NEIGHBOR", "BILINEAR"),
    "nan_mode": ("PROPAGATE", "IGNORE"),
    "rounding_mode": ("SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND"),
}
"""The cases of each enumerated attribute, which count from 1."""

_CONVOLUTION: TableLayout = {"pad": INTS, "stride": INTS, "dilation": INTS, "local_bound": BOOL, "acc_type": ENUM}
_WINDOW: TableLayout = {"kernel": INTS, "stride": INTS, "pad": INTS}
ATTRIBUTES: Mapping[str, TableLayout] = {
    **{key: {"axis": INT, "nan_mode": ENUM} for key in ("argmax", "argmin", "reduce_max", "reduce_min")},
    **{key: {"axis": INT} for key in ("reduce_all", "reduce_any", "reduce_product", "reduce_sum")},
    **{key: {"axis": INT} for key in ("concat", "reverse", "dim")},
    **dict.fromkeys(("conv2d", "conv3d", "depthwise_conv2d"), _CONVOLUTION),
    **{key: {"nan_mode": ENUM} for key in ("maximum", "minimum", "max_pool2d_adaptive")},
    "arithmetic_right_shift": {"round": BOOL},
    "assert_equal_shape": {"allow_broadcast": BOOL},
    "avg_pool2d": {**_WINDOW, "acc_type": ENUM},
    "avg_pool2d_adaptive": {"acc_type": ENUM},
    "cast": {"input_unsigned": BOOL},
    "clamp": {"min_val": BYTES, "max_val": BYTES, "nan_mode": ENUM},
    "cond_if": {"then_graph": TEXT, "else_graph": TEXT},
    "custom": {"operator_name": TEXT, "domain_name": TEXT, "implementation_attrs": BYTES},
    "fft2d": {"inverse": BOOL, "local_bound": BOOL},
    "max_pool2d": {**_WINDOW, "nan_mode": ENUM},
    "rescale": {
        "scale32": BOOL,
        "rounding_mode": ENUM,
        "per_channel": BOOL,
        "input_unsigned": BOOL,
        "output_unsigned": BOOL,
    },
    "resize": {"mode": ENUM},
    "rfft2d": {"local_bound": BOOL},
    "transpose": {"perms": INTS},
    "transpose_conv2d": {"out_pad": INTS, "stride": INTS, "local_bound": BOOL, "acc_type": ENUM},
    "while_loop": {"cond_graph": TEXT, "body_graph": TEXT},
}
"""The attributes of each operator that has any. A field whose name ends in `_graph` names a region."""

_OPERATOR: TableLayout = {
    "op": ENUM,
    "attribute_type": BYTE,
    "attribute": UnionField([ATTRIBUTES.get(name, {}) for name in OPERATORS]),
    "inputs": VectorField(TEXT),
    "outputs": VectorField(TEXT),
    "location": {"text": TEXT},
}
_TENSOR: TableLayout = {
    "name": TEXT,
    "shape": INTS,
    "type": ENUM,
    "data": BYTES,
    "variable": BOOL,
    "is_unranked": BOOL,
    "variable_name": TEXT,
    "offset": SIZE,
    "size": SIZE,
    "scale_type": ENUM,
    "scale_data": BYTES,
    "block_shape": ENUM,
    "scale_offset": SIZE,
    "scale_size": SIZE,
}
_BLOCK: TableLayout = {
    "name": TEXT,
    "operators": VectorField(_OPERATOR),
    "tensors": VectorField(_TENSOR),
    "inputs": VectorField(TEXT),
    "outputs": VectorField(TEXT),
    "shapes": VectorField({"name": TEXT, "rank": ENUM, "data": BYTES}),
}
_UNSET = ScalarField("i", -1)
_SOFTWARE: TableLayout = {"major": _UNSET, "minor": _UNSET, "micro": _UNSET, "modifier": TEXT}
GRAPH: TableLayout = {
    "version": {"major": _UNSET, "minor": _UNSET, "patch": _UNSET, "draft": ScalarField("?", True)},
    "regions": VectorField({"name": TEXT, "blocks": VectorField(_BLOCK)}),
    "software_version": _SOFTWARE,
    "compatibility": {"min_reader_version": _SOFTWARE, "features": SIZE},
}

MX_TYPES, CAST_INPUT_UNSIGNED = 1 << 1, 1 << 2
"""The bits of `features`: what a reader must know, so as not to misread the file."""
