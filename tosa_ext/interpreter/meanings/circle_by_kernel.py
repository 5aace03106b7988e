"""The Circle ops whose own kernel is their meaning: run on all values of small types, or on element numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import UnrankedTensorType
from xdsl.ir import Attribute, Block

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import dtype_of, element_of
from tosa_ext.dialects.circle.activations import LastAxisOp
from tosa_ext.dialects.quantized_values import affine_of, is_quantized
from tosa_ext.errors import Error, require
from tosa_ext.interpreter import builtin_kernels, evaluator
from tosa_ext.interpreter.circle.composite import composite
from tosa_ext.interpreter.meanings.base import Values, look_up, meaning, rearranged, wide
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.unary import Pointwise, concatenated

_evaluate = evaluator(lambda dialect: [builtin_kernels(dialect)])

_MOST_RUNS = 2048


def _run_as(op: circle.CircleOp, types: Sequence[Attribute], element: Attribute, arrays: Sequence[Any]) -> list[Array]:
    """The built-in op with operands of these types, and results of this element type."""
    original = op.ORIGINAL
    like = original.create(
        operands=Block(arg_types=types).args,
        result_types=[UnrankedTensorType(element)] * len(op.results),
        properties={key: value for key, value in op.properties.items() if key in original.PROPS},
    )
    results = _evaluate(like, arrays)
    assert results is not None
    return list(results)


def _derived_from(*bases: Any) -> list[type[circle.CircleOp]]:
    return [op for op in circle.CIRCLE.ops if issubclass(op, bases)]


def _has_few_values(op: circle.CircleOp) -> bool:
    values = (*op.operands, *op.results)
    if isinstance(op, LastAxisOp) or any(dtype_of(circle.element_type(each)).kind not in "iub" for each in values):
        return False
    dtypes = [affine_of(each).dtype for each in op.operands]
    small = sum(each.itemsize for each in dtypes) <= 2 and all(each.kind != "b" for each in dtypes)
    return small and all(affine_of(each).axis is None for each in values)


@meaning(*_derived_from(circle.UnaryOp, circle.BinaryOp, circle.CastOp, circle.QuantizeOp), on=_has_few_values)
def tabulated(op: circle.CircleOp, *operands: Values) -> Values:
    """An elementwise op whose operands have 16 bits in all."""
    index, domains = np.zeros((), np.int64), list[Array]()
    for x in reversed(operands):  # A divisor comes first, so that the cases of zero lie together.
        bounds = np.iinfo(x.dtype)
        index = (index << bounds.bits) + wide(x) - bounds.min
        domains.append(np.arange(bounds.min, bounds.max + 1, dtype=x.dtype))
    cases = [each.ravel() for each in reversed(np.meshgrid(*domains, indexing="ij"))]
    types = [UnrankedTensorType(circle.element_type(each)) for each in op.operands]
    table, defined = np.zeros(len(cases[0]), dtype_of(op.result_element())), np.zeros(len(cases[0]), bool)
    spans = [(0, len(table))]
    for start, stop in spans:
        try:
            (table[start:stop],) = _run_as(op, types, op.result_element(), [each[start:stop] for each in cases])
            defined[start:stop] = True
        except Error:
            middle = (start + stop) // 2
            spans += [(start, middle), (middle, stop)] if start < middle else []
        if len(spans) > _MOST_RUNS:
            raise NotImplementedError("is undefined for too many values to list them")
    require(look_up(defined, index).all(), "is undefined for this value")
    return look_up(table, index)


_DATA: Mapping[type[Any], slice] = {
    **dict.fromkeys(_derived_from(circle.MoveOp), slice(1)),
    **dict.fromkeys((circle.DepthToSpaceOp, circle.SpaceToDepthOp, circle.MirrorPadOp, circle.GatherNdOp), slice(1)),
    **dict.fromkeys((circle.ConcatenationOp, circle.PackOp), slice(None)),
    **dict.fromkeys((circle.EmbeddingLookupOp, circle.FillOp, circle.SplitOp), slice(1, 2)),
    circle.DynamicUpdateSliceOp: slice(2),
    circle.ResizeNearestNeighborOp: slice(1),
}
"""The operands whose elements each op copies. The others must be known."""


def _only_copies(op: circle.CircleOp) -> bool:
    rescales = isinstance(op, circle.ConcatenationOp) and any(affine_of(x) != affine_of(op.output) for x in op.inputs)
    return op.moves_data() and not rescales


@meaning(*_DATA, on=_only_copies)
def moved(op: circle.CircleOp, *operands: Values) -> Values:
    data = _DATA[op.ORIGINAL]

    def move(*copied: Array) -> Any:
        element, types, arrays = element_of(copied[0].dtype), list(op.operand_types), list(operands)
        types[data], arrays[data] = [UnrankedTensorType(element)] * len(copied), copied
        results = _run_as(op, types, element, [each if each is None else np.asarray(each) for each in arrays])
        return results[0] if len(results) == 1 else results

    return rearranged(move, *operands[data])


def _joins_uint8(op: circle.ConcatenationOp) -> bool:
    return affine_of(op.output).dtype == np.uint8 and op.fused_activation_function == "NONE"


@meaning(circle.ConcatenationOp, on=_joins_uint8)
def rescaling_concatenation(op: circle.ConcatenationOp, *inputs: Values) -> Values:
    target, values = affine_of(op.output), np.arange(256, dtype=np.uint8)
    tables = [values if x == target else Pointwise(concatenated, x, target)(values) for x in map(affine_of, op.inputs)]
    return np.concatenate([look_up(table, wide(x)) for table, x in zip(tables, inputs, strict=True)], op.axis)


@meaning(circle.PadOp, circle.PadV2Op)
def pad(op: circle.PaddingOp, x: Values, paddings: Array, value: Values = None) -> Values:
    zero = x.dtype.type(affine_of(op.output).zero if is_quantized(op.output) else 0)
    fill = zero if value is None else value.reshape(())
    return np.where(np.pad(np.ones(x.shape, bool), paddings), np.pad(x, paddings), fill)


meaning(circle.StablehloCompositeOp)(composite)  # The kernel only calls its region.
