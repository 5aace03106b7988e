"""The rows of types that the draft adds, from the spec's tosa.xml. Where Arm's `tosa-opt` differs, they follow it."""

from collections.abc import Iterable, Sequence
from itertools import product

from xdsl.dialects.builtin import (
    IndexType,
    bf16,
    f4E2M1FN,
    f6E2M3FN,
    f6E3M2FN,
    f8E4M3FN,
    f8E5M2,
    f8E8M0FNU,
    f16,
    f32,
    i1,
    i8,
    i16,
    i32,
    i64,
)
from xdsl.ir import Attribute

from tosa_ext.draft.base import proposal
from tosa_ext.draft.block_scaled import BLOCK_SCALED, VALUE_TYPES, mxint8
from tosa_ext.proposal import tosa

FP8 = f8E4M3FN, f8E5M2
_NARROW = f8E8M0FNU, f6E3M2FN, f6E2M3FN, f4E2M1FN, mxint8
_EXTENSIONS: dict[Attribute, Sequence[str]] = {
    i64: ["int64"],
    bf16: ["bf16"],
    f8E4M3FN: ["fp8e4m3"],
    f8E5M2: ["fp8e5m2"],
    f8E8M0FNU: ["mx_common"],
    **{value: [VALUE_TYPES[value]] for value in _NARROW[1:]},
    **{each: ["mx_common", VALUE_TYPES[each.value]] for each in BLOCK_SCALED},
}

Rows = tuple[tosa.TypeRow, ...]


def _rows(combinations: Iterable[Sequence[Attribute]], *requires: str) -> Rows:
    """Each requires these, and the extensions of its types."""
    return tuple(
        tosa.TypeRow(
            types, [*dict.fromkeys([*requires, *(x for t in types for x in _EXTENSIONS.get(t, ()))])], tosa.DRAFT
        )
        for types in combinations
    )


def _same(elements: Iterable[Attribute], *requires: str) -> Rows:
    return _rows(((element, element) for element in elements), *requires)


def _as_draft_rows(rows: Iterable[tosa.TypeRow]) -> Rows:
    """An op's rows of TOSA 1.0, for a new op like it."""
    return tuple(tosa.TypeRow(row.types, row.requires, tosa.DRAFT) for row in rows)


def _indexed(elements: Iterable[Attribute], indices: Iterable[Attribute], *requires: str) -> Rows:
    return _rows(((element, index, element) for element, index in product(elements, indices)), *requires)


_INT64 = _same([i64])
MOVED = (*_INT64, *_same(BLOCK_SCALED))
RESIZE = _same([*FP8, *BLOCK_SCALED])
CONST = _rows(product([i64, *_NARROW, *BLOCK_SCALED]))
CAST = (
    *_rows([*product([i1, i32], [i64]), *product([i64], [i1, i32])]),
    *_rows([(i1, f32), (f32, i1)], "pro_fp"),
    *_rows([*product([*FP8, f16, bf16, f32], BLOCK_SCALED), *product(BLOCK_SCALED, [*FP8, f16, bf16, f32])]),
)

_ARGMAX = (*_rows(product([i8, i16, i32, i64, *FP8, bf16], [i64])), *_rows(product([f16, f32], [i64]), "pro_fp"))
ARGMIN = (*_as_draft_rows(tosa.ArgMaxOp.ROWS), *_ARGMAX)
AVG_POOL = _as_draft_rows(tosa.AvgPool2dOp.ROWS)
MAX_POOL = _as_draft_rows(tosa.MaxPool2dOp.ROWS)

GATHER = (
    *_indexed(BLOCK_SCALED, [i32, i64]),
    *_indexed([i8, i16, i32], [i32], "pro_fp"),
    *_indexed([i1], [i32]),
    *_indexed([i1, i8, i16, i32, i64, *FP8, bf16], [i64]),
    *_indexed([f16, f32], [i64], "pro_fp"),
)
ROW_GATHER = (
    *_indexed([i1, i8, i32, i64, *FP8, bf16, *BLOCK_SCALED], [i32, i64]),
    *_indexed([i16], [i32, i64], "int16"),
    *_indexed([f16, f32], [i32, i64], "pro_fp"),
)

_UP_TO_16_BITS = (*FP8, f16, bf16, *BLOCK_SCALED)
_FACTORS = (*_UP_TO_16_BITS, f32)
_FP8_TO_F32 = _rows((each, each, f32, f32) for each in FP8)
CONVOLUTION = (
    *(
        row
        for half in (f16, bf16)
        for row in _rows(
            product([half, *FP8, *BLOCK_SCALED], [half, *FP8, *BLOCK_SCALED], [half], [half, f32]), "pro_fp"
        )
    ),
    *_rows(product(_FACTORS, _FACTORS, [f32], [f32]), "pro_fp"),
)
MATMUL = _rows([*product(FP8, FP8, [f32]), (f8E4M3FN, f8E5M2, f16), (f8E5M2, f8E4M3FN, f16)])
MATMUL_T = (
    *_rows([(i8, i8, i32)], "pro_int"),
    *_rows([(i16, i16, tosa.i48)], "int16"),
    *_rows([(f16, f16, f16), *product(_FACTORS, _FACTORS, [f32])], "pro_fp"),
    *_rows(types for types in product(_UP_TO_16_BITS, _UP_TO_16_BITS, [bf16]) if types[:2] != (f16, f16)),
)

SHAPE = _rows([(IndexType(),)], "shape")
DIM = (
    *_rows(product([i1, i64, *FP8, bf16, *BLOCK_SCALED]), "shape"),
    *_rows(product([i8, i16, i32]), "pro_int", "shape"),
    *_rows(product([f16, f32]), "pro_fp", "shape"),
)

# The built-in rules and kernels already serve the rows below.
proposal.add_rows(
    _INT64,
    *(tosa.AbsOp, tosa.AddOp, tosa.SubOp, tosa.MulOp, tosa.IntDivOp, tosa.NegateOp, tosa.MaximumOp, tosa.MinimumOp),
    *(tosa.BitwiseAndOp, tosa.BitwiseOrOp, tosa.BitwiseXorOp, tosa.BitwiseNotOp, tosa.ClzOp),
    *(tosa.ArithmeticRightShiftOp, tosa.LogicalLeftShiftOp, tosa.LogicalRightShiftOp),
    *(tosa.ReduceMaxOp, tosa.ReduceMinOp, tosa.ReduceSumOp, tosa.SelectOp, tosa.PadOp),
)
proposal.add_rows(_rows([(i64, i1)]), tosa.EqualOp, tosa.GreaterOp, tosa.GreaterEqualOp)
proposal.add_rows(_ARGMAX, tosa.ArgMaxOp)
proposal.add_rows(_FP8_TO_F32, tosa.DepthwiseConv2DOp)
