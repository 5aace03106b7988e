"""One op, and the one thing that is kept of it from run to run: a callable prepared for its operands.

Preparing runs the shape rule and does all that depends only on the operands' shapes and on constants. The callable
then serves for as long as it meets the same shapes and the same constants, and otherwise the step is prepared anew.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from xdsl.ir import Operation

from tosa_ext import limits
from tosa_ext.dialects.base import ConstantOp
from tosa_ext.interpreter.control_flow import constant
from tosa_ext.interpreter.kernel_set import Runner
from tosa_ext.interpreter.shape_checks import ExpectedResults, array_info, is_constant_of_its_type
from tosa_ext.kernels import ArrayType
from tosa_ext.shapes import extent, static

Prepared: TypeAlias = Callable[[Sequence[Any], Sequence[Any]], Sequence[Any] | None]
"""Takes the operands, and what the kernel takes before them. Returns the results, or None if it does not suit."""

_KEPT_BYTES = 4 << 20
"""Of the results that are computed from constants alone, such as widened f16 weights, an executor keeps this much."""
_SHORT_LIST = 64
"""If a rule reads an operand that is longer than this and no constant, running the rule again beats comparing."""


class Constants:
    """The arrays that are the same objects in every run. They are read-only, so a prepared step may build on them."""

    def __init__(self) -> None:
        self._arrays: dict[int, Any] = {id(None): None}
        self._room = _KEPT_BYTES

    def __contains__(self, array: object) -> bool:
        return id(array) in self._arrays

    def kept(self, op: Operation, results: Sequence[Any]) -> list[Any] | None:
        """The results as constants, or None if there is no room. A constant op's take none: the module holds them."""
        size = 0 if isinstance(op, ConstantOp) else sum(array.nbytes for array in results if array is not None)
        if size > self._room:
            return None
        self._room -= size
        views = [None if array is None else array.view() for array in results]
        for view in views:
            if view is not None:
                view.flags.writeable = False
                self._arrays[id(view)] = view
        return views


def _unprepared(operands: Sequence[Any], leading: Sequence[Any]) -> None:
    return None


@dataclass(slots=True)
class Step:
    """Values are given as their slots in the frame of a call."""

    op: Operation
    runner: Runner
    operands: Sequence[int]
    results: Sequence[int]
    constant_operands: Sequence[int]
    """The positions of the operands that are computed from constants alone."""
    is_constant: bool
    """Whether the results are."""
    dead: list[int] = field(default_factory=list)
    """The values that nothing reads after this op."""
    prepared: Prepared = _unprepared

    def prepare_and_run(self, operands: Sequence[Any], leading: Sequence[Any], constants: Constants) -> Sequence[Any]:
        op, (kernel, _, staged) = self.op, self.runner
        if kernel is constant and self.is_constant and is_constant_of_its_type(op):
            # Half of a model's ops are such, and have nothing to prepare.
            array = constant(op)
            limits.TENSOR_BYTES.check(extent(array.shape) * array.itemsize)
            held = constants.kept(op, [array]) or [array]
            self.prepared = lambda operands, leading: held
            return held
        expected = ExpectedResults(op, operands)
        checked = expected.checked
        # A listener may have replaced a constant, and a large one is not kept.
        fixed = {position for position in self.constant_operands if operands[position] in constants}
        built_in = set(expected.contents_read)

        compute: Prepared
        if staged and fixed.issuperset(others := range(1, len(operands))):
            stage = kernel(op, ArrayType.of(operands[0]), *operands[1:])
            compute = lambda operands, _: checked(stage(operands[0]))  # noqa: E731
            built_in.update(others)
        elif staged:
            compute = lambda operands, _: checked(run_staged(kernel, op, *operands))  # noqa: E731
        else:
            compute = lambda operands, leading: checked(kernel(*leading, *operands))  # noqa: E731
        results = compute(operands, leading) or []

        if self.is_constant and len(fixed) == len(operands) and (kept := constants.kept(op, results)) is not None:
            compute, results, built_in = lambda operands, _: kept, kept, fixed
        self.prepared = _guarded(compute, op, operands, built_in & fixed, built_in - fixed)
        return results


def run_staged(kernel: Callable[..., Any], op: Operation, first: Any, *others: Any) -> Any:
    """Both stages of a staged kernel at once."""
    return kernel(op, ArrayType.of(first), *others)(first)


def _guarded(compute: Prepared, op: Operation, operands: Sequence[Any], same: set[int], equal: set[int]) -> Prepared:
    """`compute`, for operands of these shapes only: the `same` objects, or `equal` contents, at those positions."""
    if not operands:
        return compute
    if any(operands[position].size > _SHORT_LIST for position in equal):
        return _unprepared
    objects = [(position, operands[position]) for position in same]
    contents = [(position, operands[position].tobytes()) for position in equal]
    shapes = [
        (position, operands[position].shape)
        for position, operand in enumerate(op.operands)
        if position not in same and (info := array_info(operand.type)) and static(info.shape) is None
    ]
    if not (objects or contents or shapes):
        return compute

    def guarded(operands: Sequence[Any], leading: Sequence[Any]) -> Sequence[Any] | None:
        for position, array in objects:
            if operands[position] is not array:
                return None
        for position, shape in shapes:
            if operands[position].shape != shape:
                return None
        for position, data in contents:
            if operands[position].tobytes() != data:
                return None
        return compute(operands, leading)

    return guarded
