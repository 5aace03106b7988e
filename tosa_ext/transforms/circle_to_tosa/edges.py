"""Where types change: uint8 at a function's edge, and i64 wherever it is."""

from collections.abc import Mapping, Sequence

from xdsl.ir import Operation, SSAValue, Use

from tosa_ext.dialects import circle, tosa
from tosa_ext.errors import require
from tosa_ext.transforms.circle_to_tosa.lowering import Lowering
from tosa_ext.transforms.circle_to_tosa.operands import UINT8_SHIFT, Tensor, lowered_element

_INDEX_OPERAND: Mapping[type[Operation], int] = {circle.GatherOp: 1, circle.GatherNdOp: 1, circle.EmbeddingLookupOp: 0}


def flipped(build: Lowering, tensor: Tensor, value: SSAValue) -> SSAValue:
    """A uint8 has its own bits at the edge, and is 128 less inside: either way, the top bit flips."""
    return build.elementwise(tosa.BitwiseXorOp, value, -UINT8_SHIFT) if tensor.shift else value


def check_argument(argument: SSAValue, tensor: Tensor) -> None:
    lowered_element(tensor.info.element)
    require(
        tensor.kind != "i64" or all(map(_reads_32_bits, argument.uses)),
        "TOSA has no i64, and an i32 can stand in only for indices and for what is cast to i32",
    )


def _reads_32_bits(use: Use) -> bool:
    op = use.operation
    if isinstance(op, circle.CastOp):
        return circle.kind_of(op.result_element()) == "i32"
    return _INDEX_OPERAND.get(type(op)) == use.index


def check_narrowing(op: circle.CircleOp, results: Sequence[Tensor]) -> None:
    """Every i64 that is lowered fits in 32 bits. Ops that move data keep it so; arithmetic might not."""
    fits = op.moves_data() or isinstance(op, circle.ArgExtremeOp | circle.CastOp | circle.RangeOp | circle.ZerosLikeOp)
    require(
        fits or all(result.kind != "i64" for result in results),
        "TOSA has no i64, and the result might not fit in an i32",
    )
