"""The names that a proposal may give to its ops and attributes."""

from collections.abc import Container

from xdsl.ir import Attribute, Operation

from tosa_ext.dialects import new_context
from tosa_ext.errors import Error, require

_CLOSED_DIALECTS = ("builtin", "func", "tosa", "tosa_ext", "quant", "check")
"""In any other dialect, a proposal's op or attribute takes the place of one of its name."""

_CORE_OF_CIRCLE = """
    abs add arg_max arg_min average_pool_2d batch_matmul broadcast_to cast ceil concatenation conv_2d cos
    depth_to_space depthwise_conv_2d dequantize div dynamic_update_slice elu embedding_lookup equal exp expand_dims
    fill floor floor_div floor_mod fully_connected gather gather_nd gelu greater greater_equal hard_swish if
    l2_normalization leaky_relu less less_equal log log_softmax logical_and logical_not logical_or logistic
    max_pool_2d maximum mean minimum mirror_pad mul neg no_value not_equal opaque pack pad padv2 pow prelu
    pseudo_const quantize range reduce_all reduce_any reduce_max reduce_min reduce_prod relu relu6 relu_0_to_1
    relu_n1_to_1 reshape resize_bilinear resize_nearest_neighbor reverse_v2 round rsqrt select select_v2 shape sign
    sin slice softmax space_to_depth split split_v sqrt square squared_difference squeeze strided_slice sub sum tanh
    tile transpose transpose_conv unpack while yield zeros_like
"""
"""These names are closed too. The list never grows, so that building an op in breaks no proposal that defines it."""


def qualified_name(cls: type[Operation] | type[Attribute], taken: Container[str]) -> str:
    name = vars(cls).get("name")
    if not isinstance(name, str) or "." not in name:
        raise Error('it needs a name with a dialect, such as `name = "my.thing"`')
    require(name not in taken, f"'{name}' is defined twice")
    return name


def is_reserved(name: str, for_op: bool) -> bool:
    """A proposal may take a name that only the TOSA 1.1 draft has, and then comes first."""
    dialect, _, rest = name.partition(".")
    if dialect not in _CLOSED_DIALECTS and not (dialect == "circle" and rest in _CORE_OF_CIRCLE.split()):
        return False
    context = new_context()
    context.knows_draft = False
    if for_op:
        return context.get_optional_op(name) is not None
    return bool(context.get_optional_attr(name) or context.get_optional_type(name))
