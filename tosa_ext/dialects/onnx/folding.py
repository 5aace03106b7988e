"""Shape arithmetic: the contents of the small tensors that exporters compute sizes with.

Some entries are only known at run time, as the batch is in `[batch, 3, 64, 64]`. The library's kernels run on
stand-ins for those, and a rule for each family of operators says what becomes of them.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from xdsl.dialects.builtin import f32, f64, i32, i64

from tosa_ext.dialects.base import ObjectType, TensorInfo, dtype_of
from tosa_ext.dialects.base.symbolic import is_small, sizes_of, symbolic, terms_of
from tosa_ext.dialects.onnx.inference import known_array
from tosa_ext.dialects.onnx.op import OnnxOp
from tosa_ext.dialects.onnx.reference import run_reference
from tosa_ext.dialects.onnx.types import UnsupportedType, library_array, own_array
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.shapes import static
from tosa_ext.shapes.symbols import Size, SymbolicSize, product, quotient

_Operands: TypeAlias = Sequence[TensorInfo | None]
_Rule: TypeAlias = Callable[[OnnxOp, _Operands, Sequence[TensorInfo]], Sequence[Array] | None]


def with_contents(op: OnnxOp, operands: _Operands, results: Sequence[TensorInfo]) -> Sequence[TensorInfo]:
    """`results`, with their contents if those are small and follow from what is known of the operands."""
    rule = _RULES.get(op.OP_TYPE)
    read = results if rule in (_shape, _size) else (*results, *filter(None, operands))
    if rule is None or not all(map(_is_followed, read)) or (arrays := rule(op, operands, results)) is None:
        return results
    require([array.shape for array in arrays] == [info.shape for info in results], "does not fit its constant inputs")
    return [symbolic(info).holding(array.ravel().tolist()) for info, array in zip(results, arrays, strict=True)]


def _is_followed(info: TensorInfo) -> bool:
    return is_small(info) and not isinstance(info.element, UnsupportedType | ObjectType)


def _run(op: OnnxOp, arrays: Sequence[Array | None]) -> list[Array]:
    with np.errstate(all="ignore"):
        results = run_reference(op, arrays, "fails on its constant inputs")
    return list(map(np.asarray, results))


def _shape(op: OnnxOp, operands: _Operands, results: Sequence[TensorInfo]) -> list[Array] | None:
    sizes = sizes_of(operands[0]) if operands[0] else None
    return None if sizes is None else [np.array(sizes[op.start : op.end], object)]


def _size(op: OnnxOp, operands: _Operands, results: Sequence[TensorInfo]) -> list[Array] | None:
    sizes = sizes_of(operands[0]) if operands[0] else None
    return None if sizes is None else [np.array(product(sizes), object)]


def _arrays(operands: _Operands) -> list[Array | None] | None:
    """The operands' contents in the library's types; None unless all are known."""
    arrays: list[Array | None] = []
    for info in operands:
        array = None if info is None else known_array(info)
        if info is not None and array is None:
            return None
        arrays.append(None if info is None or array is None else library_array(array, info.element))
    return arrays


def _constant(op: OnnxOp, operands: _Operands, results: Sequence[TensorInfo]) -> list[Array] | None:
    if (arrays := _arrays(operands)) is None:
        return None
    if op.OP_TYPE in ("Div", "Mod") and (divisor := arrays[1]) is not None and divisor.dtype.kind in "iu":
        require(divisor.all(), "divides by zero")
    return [own_array(array, info.element) for array, info in zip(_run(op, arrays), results, strict=True)]


def _reshaped(op: OnnxOp, operands: _Operands, results: Sequence[TensorInfo]) -> list[Array] | None:
    """For operators that keep the entries in their order."""
    terms = terms_of(operands[0]) if operands[0] else None
    if terms is None or (terms.size and all(term is None for term in terms.flat)):
        return None
    return [terms.reshape(static(results[0].shape) or ())]


def _moving(count: int) -> _Rule:
    """For operators that rearrange the entries of their first `count` inputs: they run on the entries' positions."""

    def rule(op: OnnxOp, operands: _Operands, results: Sequence[TensorInfo]) -> list[Array] | None:
        entries: list[Any] = []
        positions: list[Array | None] = []
        for info in operands[:count]:
            if info is None or (terms := terms_of(info)) is None:
                return None
            positions.append(len(entries) + np.arange(terms.size).reshape(terms.shape))
            entries += terms.ravel().tolist()
        if (others := _arrays(operands[count:])) is None or (entries and all(entry is None for entry in entries)):
            return None
        return [np.asarray(np.array(entries, object)[moved], object) for moved in _run(op, positions + others)]

    return rule


def _elementwise(on_sizes: Callable[..., Any] = lambda *sizes: None) -> _Rule:
    """For operators that work entry by entry. `on_sizes` gives an entry from operands with a `SymbolicSize`."""

    def rule(op: OnnxOp, operands: _Operands, results: Sequence[TensorInfo]) -> list[Array] | None:
        if (constants := _constant(op, operands, results)) is not None:
            return constants
        infos = list(filter(None, operands))
        terms = [array for array in map(terms_of, infos) if array is not None]
        if all(term is None for array in terms for term in array.flat):
            return None
        (numbers,) = _run(op, list(map(_with_stand_ins, terms, infos)))
        holds_sizes = results[0].element in (i32, i64, f32, f64) or op.OP_TYPE == "Equal"

        def entry(number: Any, *entries: Any) -> Any:
            if op.OP_TYPE == "Where" and entries[0] is not None:
                return entries[1 if entries[0] else 2]
            if None in entries:
                return None
            if not any(isinstance(each, SymbolicSize) for each in entries):
                return number
            whole = all(isinstance(each, SymbolicSize) or float(each).is_integer() for each in entries)
            return (
                on_sizes(*(x if isinstance(x, SymbolicSize) else int(x) for x in entries))
                if whole and holds_sizes
                else None
            )

        return [
            np.asarray(np.frompyfunc(entry, 1 + len(terms), 1)(own_array(numbers, results[0].element), *terms), object)
        ]

    return rule


def _with_stand_ins(terms: Array, info: TensorInfo) -> Array:
    numbers = [1 if term is None or isinstance(term, SymbolicSize) else term for term in terms.flat]
    return library_array(np.array(numbers, dtype_of(info.element)).reshape(terms.shape), info.element)


def _multiplied(*sizes: Size) -> Size | None:
    return product(sizes) if all(isinstance(size, SymbolicSize) or size > 0 for size in sizes) else None


def _divided(a: Size, b: Size) -> Size | None:
    return quotient(a, b) if isinstance(a, SymbolicSize) else None


def _equal(a: Size, b: Size) -> bool | None:
    """An unknown size never equals a negative number. Exporters compare each size with -1 before an Expand."""
    return True if a == b else False if any(isinstance(size, int) and size < 0 for size in (a, b)) else None


_FAMILIES: Mapping[str, _Rule] = {
    "Shape": _shape,
    "Size": _size,
    "Concat": _moving(2**31),
    "Flatten Identity Reshape Squeeze Unsqueeze": _reshaped,
    "Expand Gather Slice Split Tile Transpose": _moving(1),
    "Cast Ceil Floor Mul Round": _elementwise(_multiplied),
    "Div": _elementwise(_divided),
    "Equal": _elementwise(_equal),
    "Abs Add And Greater GreaterOrEqual Less LessOrEqual Max Min Mod Neg Not Or Pow Reciprocal Sqrt Sub Sum "
    "Where": _elementwise(),
    "CastLike Clip ConstantOfShape DequantizeLinear GatherElements GatherND Pad Range ReduceMax ReduceMin "
    "ReduceProd ReduceSum ScatterElements ScatterND": _constant,
}
_RULES = {name: rule for names, rule in _FAMILIES.items() for name in names.split()}
