"""What every ONNX op goes through before its own pattern, and the function body that serves if it has none."""

import math
from collections.abc import Sequence

from xdsl.dialects.builtin import IntegerType, NoneType, bf16, f16
from xdsl.ir import Block, Region, SSAValue

from tosa_ext import limits
from tosa_ext.dialects import onnx
from tosa_ext.dialects.base import ObjectType, TensorInfo, info_of
from tosa_ext.dialects.onnx.operators import RANDOM
from tosa_ext.dialects.onnx.types import is_unknown
from tosa_ext.errors import Error, quoted, require
from tosa_ext.kernels import Array
from tosa_ext.shapes import element_count, extent
from tosa_ext.transforms.conversion import Lowered, Lowering, Operand, PatternSet, SourceTensor
from tosa_ext.transforms.onnx_to_tosa.patterns import ABSENT, held, widened
from tosa_ext.transforms.to_tosa.types import TosaEdges

PATTERNS = PatternSet()
BODIES = PatternSet()

NEWEST_KNOWN = 29
"""A later version of an operator may have attributes and meanings that no pattern knows."""
_FREE_GROWTH = 4096
"""Folding may add this many elements to the module; a larger tile stays an op."""
_SIZED_BY_DATA = ("Compress", "NonMaxSuppression", "NonZero", "Unique")
_CUT = "cut the model before it with --to"


class OnnxEdges(TosaEdges):
    def check_argument(self, argument: SSAValue, tensor: SourceTensor) -> None:
        super().check_argument(argument, tensor)
        require(0 not in tensor.dims, "TOSA has no empty tensors")

    def fits_in_32_bits(self, argument: SSAValue) -> bool:
        """ONNX has its tokens, masks and indices in i64. The new signature takes no value that does not fit."""
        return True


@PATTERNS.add(onnx.ConstantOp)
def _constant(op: onnx.ConstantOp, build: Lowering) -> Array:
    return op.array()


@PATTERNS.add(onnx.NoValueOp)
def _no_value(op: onnx.NoValueOp, build: Lowering) -> Array:
    return ABSENT


@PATTERNS.add(onnx.CustomOp)
def _custom(op: onnx.CustomOp, build: Lowering, *operands: Operand | None) -> None:
    raise Error(f"it {op.why_not_runnable()}")


@PATTERNS.add(onnx.MisfitOp)
def _misfit(op: onnx.MisfitOp, build: Lowering, *operands: Operand | None) -> None:
    raise Error(f"its branch may be taken, where it does not fit its inputs: {quoted(op.reason)}")


@PATTERNS.add(onnx.OnnxOp)
def _fold_or_check(op: onnx.OnnxOp, build: Lowering, *operands: Operand | None) -> Sequence[Array] | None:
    require(op.version <= NEWEST_KNOWN, f"version {op.version} is too new; export at opset {NEWEST_KNOWN} or below")
    present = [operand for operand in operands if operand is not None]
    for tensor in (*present, *build.results):
        if isinstance(tensor.info.element, ObjectType):
            raise Error(f"TOSA has no sequences or optional values; {_CUT}")
        limits.TENSOR_BYTES.check(extent(tensor.info.shape))
    require(all(x.info.element != IntegerType(4) for x in build.results) or op.moves_data(), "TOSA computes no i4")
    if op.regions:
        return None
    require(not any(is_unknown(x.info) for x in present), "an input's type is unknown, as it follows an unsupported op")
    known = [result.constant for result in build.results if not isinstance(result.info.element, NoneType)]
    if len(known) == len(op.results) and all(array is not None for array in known):
        return [array for array in known if array is not None]
    if op.OP_TYPE in ("ConstantOfShape", "Dropout") or any(operand.constant is None for operand in present):
        return None
    if op.OP_TYPE not in ("Range", "Resize") and _count(build.results) > _count(present) + _FREE_GROWTH:
        return None
    arrays = build.evaluate_on(op, [x.constant if x else None for x in operands])
    return arrays and [ABSENT if array is None else array for array in arrays]


def _count(tensors: Sequence[SourceTensor]) -> float:
    return sum(math.inf if (count := element_count(x.info.shape)) is None else count for x in tensors)


@BODIES.add(onnx.OnnxOp)
def _through_body(op: onnx.OnnxOp, build: Lowering, *operands: Operand | None) -> list[Lowered]:
    require(op.OP_TYPE not in RANDOM, "TOSA has no random numbers; make them an input of the model")
    require(op.OP_TYPE not in _SIZED_BY_DATA, f"TOSA has no results whose size depends on the data; {_CUT}")
    require(onnx.has_body(op), f"there is no pattern for it; add one with @proposal.conversion, or {_CUT}")
    if op.OP_TYPE != "CastLike" and not op.moves_data():
        # In 16 bits, the roundings of a body's many steps would add up.
        operands = tuple(widened(x, build) if x and x.info.element in (f16, bf16) else x for x in operands)
    block = Block(arg_types=[NoneType() if x is None else x.info.type() for x in operands])
    known: dict[SSAValue, TensorInfo] = {
        value: x.info if x else info_of(value) for value, x in zip(block.args, operands, strict=True)
    }
    ops, results = onnx.expanded(op, block.args, known.__getitem__)
    block.add_ops([*ops, onnx.YieldOp.create(operands=[value for value in results if value is not None])])
    lowered = iter(build.source.inline(build, Region(block), operands, body_of=op))
    return [
        ABSENT if value is None else _as_result(build, next(lowered), tensor)
        for value, tensor in zip(results, build.results, strict=True)
    ]


def _as_result(build: Lowering, x: Operand, result: SourceTensor) -> Lowered:
    return held(x) if x.info.element == result.info.element else build.cast(x.value, result.element)
