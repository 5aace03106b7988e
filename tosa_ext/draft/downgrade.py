"""`tosa-downgrade`. Each rewrite keeps the op's results exactly, and returns None if TOSA 1.0 cannot express the op."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import AnyFloat, ModuleOp, bf16, f16, f32, i1, i8, i16, i32, i64
from xdsl.ir import Attribute, Operation
from xdsl.passes import ModulePass

from tosa_ext import proposal as api
from tosa_ext.draft import products
from tosa_ext.draft.base import proposal
from tosa_ext.draft.block_scaled import BlockScaledType
from tosa_ext.draft.layout import RowGatherOp
from tosa_ext.draft.pooling import AdaptivePoolOp, ArgMinOp
from tosa_ext.draft.rows import FP8
from tosa_ext.draft.shape_base import ShapeOp
from tosa_ext.proposal import Builder, SSAValue, tosa

_FLOATS = (*FP8, f16, bf16, f32)
_INDEXED = (i1, i8, i16, i32, *_FLOATS)


@proposal.module_pass
@dataclass(frozen=True)
class DowngradePass(ModulePass):
    """Rewrites what needs the TOSA 1.1 draft to TOSA 1.0. The rest is an error that lists it, unless `partial`."""

    name = "tosa-downgrade"

    partial: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        api.apply_rewrites(ctx, op, _REWRITES)
        if not self.partial:
            tosa.refuse_draft(ctx, op)


def _element(value: SSAValue) -> Attribute:
    return api.info_of(value).element


def _static(value: SSAValue) -> tuple[int, ...] | None:
    shape = api.info_of(value).shape
    return None if shape is None or None in shape else tuple(size or 0 for size in shape)


def _has_row_of(op_type: type[tosa.TosaOp], op: tosa.TosaOp) -> bool:
    return any(row.types == op.row_types() for row in op_type.ROWS)


def _needs_draft_row(op: tosa.TosaOp) -> bool:
    """Whether its types are legal in the draft, and not in TOSA 1.0."""
    amended: Any = next(each for each in proposal.amendments if each.name == op.name)
    return _has_row_of(amended, op) and not _has_row_of(amended.ORIGINAL, op)


def _can_widen(value: SSAValue) -> bool:
    """Whether TOSA 1.0 can convert the value to f32 without loss."""
    info = api.info_of(value)
    return info.element in _FLOATS or (isinstance(info.element, BlockScaledType) and info.value is not None)


def _widened(build: Builder, value: SSAValue) -> SSAValue:
    info = api.info_of(value)
    if isinstance(info.element, BlockScaledType) and info.value is not None:
        return build.const(info.value)
    return build.cast(value, f32)


def _can_narrow(indices: SSAValue) -> bool:
    """Whether these integers are i32, or are a constant or a cast that can be turned into i32 without loss."""
    info, cast = api.info_of(indices), api.producer(indices, tosa.CastOp)
    if info.element != i64:
        return info.element == i32
    if info.value is not None:
        return bool((info.value == info.value.astype(np.int32)).all())
    return cast is not None and _element(cast.input) == i32 and not cast.input_unsigned


def _narrowed(build: Builder, indices: SSAValue) -> SSAValue:
    info, cast = api.info_of(indices), api.producer(indices, tosa.CastOp)
    if info.element == i32:
        return indices
    return cast.input if cast else build.const(np.asarray(info.value, np.int32))


def fold_shape(op: ShapeOp, build: Builder) -> list[SSAValue] | None:
    constants = op.folded_constants()
    return None if constants is None else [build.insert(each).results[0] for each in constants]


def fix_window(op: AdaptivePoolOp, build: Builder) -> SSAValue | None:
    if (window := op.window()) is None:
        return None
    return build.emit(op.FIXED, *op.operands[:-3], result_types=op.result_types, **op.settings(), **window)


def index_of_extreme(op: ArgMinOp | tosa.ArgMaxOp, build: Builder) -> SSAValue | None:
    """ARGMIN becomes ARGMAX of the mirrored input. An i64 result becomes an i32 result and a cast."""
    x, result = op.input, op.result_element()
    is_released = isinstance(op, tosa.ArgMaxOp) and result != i64
    if is_released or _element(x) not in (i8, i16, *_FLOATS) or result not in (i32, i64):
        return None
    if isinstance(op, ArgMinOp) and isinstance(_element(x), AnyFloat):
        x = build.cast(x, f16) if _element(x) in FP8 else x
        zero = build.zero_point(0, _element(x))
        x = build.emit(tosa.NegateOp, x, zero, zero)
    elif isinstance(op, ArgMinOp):
        x = build.emit(tosa.BitwiseNotOp, x)
    return build.cast(build.emit(tosa.ArgMaxOp, x, element=i32, axis=op.axis, nan_mode=op.nan_mode), result)


def gather_each_row(op: RowGatherOp, build: Builder) -> SSAValue | None:
    count, (batch, starts) = api.info_of(op.row_count).ints(), api.info_of(op.indices).dims(2)
    if count is None or not _can_narrow(op.indices) or _element(op.values) not in _INDEXED:
        return None
    if count != (1,) and batch is None and starts is None:
        return None
    indices = _narrowed(build, op.indices)
    if count != (1,):
        steps = build.const(np.arange(count[0], dtype=np.int32).reshape(1, 1, -1))
        each_row = build.emit(tosa.AddOp, build.reshape(indices, (batch, starts, 1)), steps)
        indices = build.reshape(each_row, (batch, starts and starts * count[0]))
    return build.emit(tosa.GatherOp, op.values, indices)


def index_released_types(op: tosa.GatherOp | tosa.ScatterOp, build: Builder) -> SSAValue | None:
    element = _element(op.values)
    if not _needs_draft_row(op) or element not in _INDEXED or not _can_narrow(op.indices):
        return None
    values, *updates = (build.cast(x, i8) if element == i1 else x for x in (op.values, *op.operands[2:]))
    return build.cast(build.emit(op.ORIGINAL, values, _narrowed(build, op.indices), *updates), element)


def one_batch_axis(op: tosa.MatMulOp | products.MatMulTOp, build: Builder) -> SSAValue | None:
    """A product becomes TOSA 1.0's MATMUL, which has one batch axis, no broadcasting and fewer types."""
    transposed, result = isinstance(op, products.MatMulTOp), op.result_element()
    (a, b, *zero_points), keeps_types = op.operands, _has_row_of(tosa.MatMulOp, op)
    left, right = api.info_of(a).shape or (), api.info_of(b).shape or ()
    is_amended = isinstance(op, products.MatMulOp)
    keeps_axes = not (transposed or is_amended) or (len(left) == len(right) == 3 and left[0] == right[0] is not None)
    if keeps_types and keeps_axes and not transposed:
        return None
    is_legal = bool(op.matching_rows()) if transposed else keeps_types or _needs_draft_row(op)
    if not is_legal or not (keeps_types or (_can_widen(a) and _can_widen(b))):
        return None
    left_sizes, right_sizes = _static(a) or (), _static(b) or ()
    batch = np.broadcast_shapes(left_sizes[:-2], right_sizes[:-2])
    # TOSA 1.0 cannot reshape an i48.
    if not keeps_axes and not (left_sizes and right_sizes and (result != tosa.i48 or len(batch) == 1)):
        return None
    if not keeps_types:
        a, b, zero_points = _widened(build, a), _widened(build, b), [build.zero_point(0, f32)] * 2
    if not keeps_axes and math.prod(right_sizes[:-2]) == 1 and result != tosa.i48:
        a = _reshaped(build, a, (1, math.prod(left_sizes[:-1]), left_sizes[-1]))
        b = _reshaped(build, b, (1, *right_sizes[-2:]))
    elif not keeps_axes:
        a, b = _batched(build, a, left_sizes, batch), _batched(build, b, right_sizes, batch)
    b = build.transpose(b, (0, 2, 1)) if transposed else b
    product = build.emit(tosa.MatMulOp, a, b, *zero_points, element=result if keeps_types else f32)
    if not keeps_axes:
        product = _reshaped(build, product, (*batch, left_sizes[-2], right_sizes[-2 if transposed else -1]))
    return build.cast(product, result)


def _reshaped(build: Builder, value: SSAValue, sizes: tuple[int, ...]) -> SSAValue:
    return value if _static(value) == sizes else build.reshape(value, sizes)


def _batched(build: Builder, value: SSAValue, sizes: tuple[int, ...], batch: tuple[int, ...]) -> SSAValue:
    """The matrices repeated for the whole batch, along one axis."""
    sizes = (1,) * (len(batch) + 2 - len(sizes)) + sizes
    if sizes[:-2] != batch:
        multiples = [whole // size for whole, size in zip(batch, sizes, strict=False)]
        value = build.emit(tosa.TileOp, _reshaped(build, value, sizes), build.const_shape([*multiples, 1, 1]))
    return _reshaped(build, value, (math.prod(batch), *sizes[-2:]))


def convolve_in_f32(op: tosa.ConvolutionOp, build: Builder) -> SSAValue | None:
    if not _needs_draft_row(op) or not all(map(_can_widen, op.operands[:3])):
        return None
    tensors, zero = [_widened(build, each) for each in op.operands[:3]], build.zero_point(0, f32)
    settings = {key: getattr(op, key) for key in op.ORIGINAL.PROPS} | {"acc_type": f32}
    return build.cast(build.emit(op.ORIGINAL, *tensors, zero, zero, element=f32, **settings), op.result_element())


def resize_in_f32(op: tosa.ResizeOp, build: Builder) -> SSAValue | None:
    if not _needs_draft_row(op) or op.result_element() not in FP8:
        return None
    resized = build.emit(tosa.ResizeOp, build.cast(op.input, f32), *op.operands[1:], mode=op.mode)
    return build.cast(resized, op.result_element())


def cast_by_steps(op: tosa.CastOp, build: Builder) -> SSAValue | None:
    x, (source, result), is_ranked = op.input, op.row_types(), api.info_of(op.input).rank is not None
    if op.reads_as_unsigned():
        return _cast_unsigned(op, build) if is_ranked and _has_row_of(tosa.CastOp, op) else None
    if (source, result) == (i1, f32):
        return build.cast(build.cast(x, i8), f32)
    if (source, result) == (f32, i1) and is_ranked:
        return build.emit(tosa.LogicalNotOp, build.elementwise(tosa.EqualOp, x, 0.0))
    if source == i64 and result in (i1, i32) and _can_narrow(x):
        return build.cast(_narrowed(build, x), result)
    if isinstance(source, BlockScaledType) and _can_widen(x):
        return build.cast(_widened(build, x), result)
    return None


def _cast_unsigned(op: tosa.CastOp, build: Builder) -> SSAValue:
    x, source, result = op.input, _element(op.input), op.result_element()
    if source != i32:
        mask = 0xFF if source == i8 else 0xFFFF
        return build.cast(build.elementwise(tosa.BitwiseAndOp, build.cast(x, i32), mask), result)
    if not isinstance(result, AnyFloat):
        return build.cast(x, result)
    # Half of the number fits in i32. The dropped bit is ORed into its last bit, so that it rounds as the whole would.
    half = build.elementwise(tosa.LogicalRightShiftOp, x, 1)
    half = build.cast(build.emit(tosa.BitwiseOrOp, half, build.elementwise(tosa.BitwiseAndOp, x, 1)), result)
    fits = build.elementwise(tosa.GreaterEqualOp, x, 0)
    return build.emit(tosa.SelectOp, fits, build.cast(x, result), build.emit(tosa.AddOp, half, half))


_REWRITES: dict[tuple[type[Operation], ...], Any] = {
    (ShapeOp,): fold_shape,
    (AdaptivePoolOp,): fix_window,
    (ArgMinOp, tosa.ArgMaxOp): index_of_extreme,
    (RowGatherOp,): gather_each_row,
    (tosa.GatherOp, tosa.ScatterOp): index_released_types,
    (tosa.MatMulOp, products.MatMulTOp): one_batch_axis,
    (tosa.Conv2DOp, tosa.Conv3DOp, tosa.DepthwiseConv2DOp, tosa.TransposeConv2DOp): convolve_in_f32,
    (tosa.ResizeOp,): resize_in_f32,
    (tosa.CastOp,): cast_by_steps,
}
