"""The shapes of an operator's results: what the file declares, against what the op's rule can promise."""

from collections.abc import Sequence

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import TensorInfo, attach, info_of
from tosa_ext.errors import Error
from tosa_ext.formats.circle.model_file import ModelFile
from tosa_ext.formats.circle.tables import Table
from tosa_ext.formats.circle.tensors import declared_shape
from tosa_ext.limits import OverLimit
from tosa_ext.mistakes import Mistake
from tosa_ext.shapes import Shape, element_count, static


class Unsupported(Error):
    """An operator may well be valid, but its op would misrepresent it. It becomes opaque."""


def inferred_shapes(op: circle.CircleOp, operands: Sequence[TensorInfo | None]) -> list[Shape]:
    """An op that does not support its element types is erased, and `Unsupported` is raised."""
    try:
        op.verify_types()
    except Mistake:
        raise
    except Error as error:
        raise _given_up(op, error.message) from None
    try:
        results = _results(op, operands)
    except (Mistake, OverLimit):
        raise
    except Error as error:
        if _fails_without_shapes(op, operands):
            raise _given_up(op, error.message) from None
        raise attach(error, op) from None
    for result, info in zip(op.results, results, strict=False):
        if (declared := op.result_element(result.index)) != info.element:
            raise _given_up(op, f"result {result.index} has elements of {declared}, where {info.element} is supported")
    return [info.shape for info in results]


def _results(op: circle.CircleOp, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
    inferred = op.infer(*operands)
    return [inferred] if isinstance(inferred, TensorInfo) else inferred


def _fails_without_shapes(op: circle.CircleOp, operands: Sequence[TensorInfo | None]) -> bool:
    """If so, the fault is in the types or options, and no contradiction within the file."""
    try:
        _results(op, [operand and TensorInfo(None, operand.element) for operand in operands])
    except Error:
        return True
    return False


def _given_up(op: circle.CircleOp, reason: str) -> Unsupported:
    op.erase()
    return Unsupported(reason)


def _may_lack_rank(tensor: Table) -> bool:
    """An empty shape stands for a scalar's and for an unknown one alike."""
    return not declared_shape(tensor) and not tensor.hasRank


def starts_unranked(file: ModelFile, op_type: type[circle.CircleOp], tensor: Table) -> bool:
    """For the ops that go by the shape that a result declares, and must not take an unknown one for a scalar's."""
    if issubclass(op_type, circle.ReadVariableOp):
        # Nothing infers this shape, so it stays a scalar's in a file from before `has_rank`.
        return _may_lack_rank(tensor) and file.states_ranks
    return issubclass(op_type, circle.IfOp) and _may_lack_rank(tensor)


def settled_shape(op: circle.CircleOp, tensor: Table, inferred: Shape, sizes_are_fixed: bool) -> Shape:
    declared, is_opaque = declared_shape(tensor), isinstance(op, circle.OpaqueOp)
    if _mixes_single_elements(op, declared):
        return declared
    if _may_lack_rank(tensor):
        return None if is_opaque else inferred
    if declared is None or None in declared:
        return declared
    if sizes_are_fixed and static(inferred) is not None:
        return declared
    if is_opaque:
        return tuple(None if dim == 1 else dim for dim in declared)
    return (None,) * len(declared) if inferred is None else inferred


def keeps_declared_rank(op: circle.CircleOp) -> bool:
    """Converters mix scalars and one-element tensors in a select, so the runtime gives it the file's shape."""
    return bool(op.results) and _mixes_single_elements(op, TensorInfo.of_type(op.results[0].type).shape)


def _mixes_single_elements(op: circle.CircleOp, result: Shape) -> bool:
    if not isinstance(op, circle.SelectionOp):
        return False
    shapes = {result, *(info_of(value).shape for value in op.operands)}
    return len(shapes) > 1 and all(element_count(shape) == 1 for shape in shapes)
