"""Rules that put a constant, or an operand as it is, in an op's place."""

from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import TensorType, f32, i8, i32
from xdsl.ir import SSAValue

from tosa_ext import limits
from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import ConstantOp, TensorInfo, TensorOp, dtype_of, info_of, tensor_type
from tosa_ext.dialects.base.simplify import SimplifiableOp
from tosa_ext.dialects.tosa.convolution import SumOfProductsOp
from tosa_ext.dialects.tosa.elementwise import ElementwiseOp
from tosa_ext.dialects.tosa.layout import LayoutOp
from tosa_ext.dialects.tosa.reductions import ReduceExtremumOp
from tosa_ext.dialects.tosa.resize import ResizeLikeOp
from tosa_ext.dialects.tosa.type_rows import ElementKind, element_kind
from tosa_ext.kernels import Array
from tosa_ext.shapes import element_count
from tosa_ext.transforms.canonicalize.rule import Example, RuleSet, TrialBuilder

RULES = RuleSet()

_MOST_SPLAT_ELEMENTS = 2**20
"""How many elements of splat constants a fold may expand in memory while it runs."""
_MOST_PRODUCTS = 2**30


@RULES.rule(
    SimplifiableOp,
    examples=[
        Example((4,), f32, lambda b, x: b.elementwise(tosa.MulOp, b.elementwise(tosa.AddOp, x, -0.0), 1.0)),
        Example((4,), i32, lambda b, x: b.elementwise(tosa.IntDivOp, b.elementwise(tosa.SubOp, x, 0), 1)),
        Example((4,), i8, lambda b, x: b.clamp(b.elementwise(tosa.BitwiseAndOp, x, -1), -128, 127)),
        Example((4,), i8, lambda b, x, y: b.emit(tosa.SelectOp, b.const([False]), x, y)),
        Example((1, 4), i32, lambda b, x: b.emit(tosa.ReduceSumOp, b.slice(x, (0, 0), (1, 4)), axis=0)),
    ],
)
def drop_identity(op: SimplifiableOp, build: TrialBuilder) -> SSAValue | None:
    """An op that gives back an operand is dropped. For floats, `x + -0.0` does so, and `x + 0.0` does not."""
    folded = op.fold()
    return folded[0] if folded and len(folded) == 1 and isinstance(folded[0], SSAValue) else None


def splat_element(value: SSAValue) -> Array | None:
    """The element of a splat constant, as an array of length 1; None for any other value."""
    array = info_of(value).value
    return None if array is None or any(array.strides) or not array.size else array.flat[:1]


@RULES.rule(
    LayoutOp,
    ResizeLikeOp,
    tosa.MaxPool2dOp,
    ReduceExtremumOp,
    tosa.ReduceAllOp,
    tosa.ReduceAnyOp,
    examples=[
        Example((), i8, lambda b: b.emit(tosa.TileOp, b.const(np.array([[7]], np.int8)), b.const_shape([64, 64])))
    ],
)
def rearrange_splat(op: tosa.TosaOp, build: TrialBuilder) -> SSAValue | None:
    """An op that only picks among the elements of a splat gives that splat, at any size."""
    if isinstance(op, ResizeLikeOp) and not op.moves_data():
        return None
    first = splat_element(op.operands[0])
    others = (splat_element(value) for value in op.operands if not isinstance(value.type, tosa.ShapeType))
    if first is None or any(other is None or other.tobytes() != first.tobytes() for other in others):
        return None
    return build.splat(first)


@RULES.rule(
    ElementwiseOp,
    tosa.CastOp,
    tosa.TableOp,
    tosa.RescaleOp,
    examples=[Example((), f32, lambda b: b.cast(b.const(np.full((64, 64), 2.5, np.float32)), i32))],
)
def fold_splat(op: tosa.TosaOp, build: TrialBuilder) -> SSAValue | None:
    """An elementwise op on splats is computed for one element, at any size."""
    arrays = _constant_operands(op)
    inputs = len(op.operands) if isinstance(op, ElementwiseOp) else 1
    if arrays is None or any(any(array.strides) for array in arrays[:inputs]):
        return None
    arrays[:inputs] = [array.flat[:1].reshape((1,) * array.ndim) for array in arrays[:inputs]]
    unranked = [tensor_type(None, op.result_element())]
    stand_in = op.create(operands=op.operands, result_types=unranked, properties=op.properties)
    try:
        results = build.in_force.evaluate(stand_in, arrays)
    finally:
        stand_in.drop_all_references()
    return build.splat(results[0]) if results else None


@RULES.rule(
    TensorOp,
    by_kernel=True,
    examples=[
        Example(
            (),
            i32,
            lambda b: b.elementwise(
                tosa.AddOp, b.const(np.array([1, 2], np.int32)), b.const(np.array([10, 20], np.int32))
            ),
        ),
        Example((), f32, lambda b: b.transpose(b.const(np.array([[1, 2, 3], [4, 5, 6]], np.float32)), (1, 0))),
    ],
)
def fold_constants(op: TensorOp, build: TrialBuilder) -> Sequence[SSAValue] | None:
    """An op on constants is computed by its kernel, unless that is undefined or would grow the constants too much."""
    arrays = _constant_operands(op)
    if arrays is None or not _gives_tosa_constants(op):
        return None
    infos = [TensorInfo.of_type(type) for type in op.result_types]
    counts = [element_count(info.shape) or 0 for info in infos]
    if not all(counts) or _is_too_much_work(op, arrays, sum(counts)):
        return None
    operands = dict(zip(op.operands, arrays, strict=True))
    freed = (array for value, array in operands.items() if all(use.operation is op for use in value.uses))
    room = limits.FOLD_GROWTH.value + sum(map(_stored_bytes, freed))
    size = sum(count * dtype_of(info.element).itemsize for count, info in zip(counts, infos, strict=True))
    may_be_splat = sum(counts) <= _MOST_SPLAT_ELEMENTS and not any(arrays[0].strides)
    if size > room and not may_be_splat:
        return None
    results = build.in_force.evaluate(op, arrays)
    if results is None:
        return None
    values = [build.constant_of(type, array) for type, array in zip(op.result_types, results, strict=True)]
    return values if sum(map(_stored_bytes, (each.array() for each in _constants(values)))) <= room else None


def _constants(values: Sequence[SSAValue]) -> list[ConstantOp]:
    return [value.owner for value in values if isinstance(value.owner, ConstantOp)]


def _constant_operands(op: TensorOp) -> list[Array] | None:
    """The operands' arrays; None if there are no operands, or if one is no constant or is elided."""
    constants = _constants(op.operands)
    if not constants or len(constants) < len(op.operands) or any(each.dense().is_elided for each in constants):
        return None
    return [each.array() for each in constants]


def _gives_tosa_constants(op: TensorOp) -> bool:
    """Whether the results can be `tosa.const`. Another dialect's op on its own constants is not folded."""
    among_tosa = isinstance(op, tosa.TosaOp) or all(isinstance(value.owner, tosa.TosaOp) for value in op.operands)
    return among_tosa and all(
        isinstance(type, tosa.ShapeType)
        or (isinstance(type, TensorType) and element_kind(type.element_type) in ElementKind.BUILTIN)
        for type in op.result_types
    )


def _is_too_much_work(op: TensorOp, arrays: Sequence[Array], results: int) -> bool:
    if sum(array.size for array in arrays if not any(array.strides)) > _MOST_SPLAT_ELEMENTS:
        return True
    if not isinstance(op, SumOfProductsOp):
        return False
    weights, channels = arrays[1], (info_of(op.results[0]).shape or ())[-1]
    terms = weights.shape[1] if isinstance(op, tosa.MatMulOp) else weights.size // (channels or 1)
    return results * terms > _MOST_PRODUCTS


def _stored_bytes(array: Array) -> int:
    return array.nbytes if any(array.strides) else array.itemsize
