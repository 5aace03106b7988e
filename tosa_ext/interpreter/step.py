"""One op, and what is kept of it from run to run.

Preparing runs the shape rule and does all that depends only on the operands' shapes and on constants. That serves for
as long as the step meets the same shapes and the same constants, and otherwise the step is prepared anew.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.ir import Operation

from tosa_ext import limits
from tosa_ext.dialects.base import ConstantOp
from tosa_ext.interpreter.control_flow import constant
from tosa_ext.interpreter.kernel_set import Runner
from tosa_ext.interpreter.shape_checks import ExpectedResults, is_constant_of_its_type
from tosa_ext.shapes import extent

_KEPT_BYTES = 4 << 20
"""Of the results that are computed from constants alone, such as widened f16 weights, an executor keeps this much."""
_SHORT_LIST = 64
"""If a rule reads an operand that is longer than this and no constant, running the rule again beats comparing."""


class Constants:
    """The arrays that are the same objects in every run. They are read-only, so a prepared step may build on them."""

    def __init__(self) -> None:
        self.by_id: dict[int, Any] = {id(None): None}
        self._room = _KEPT_BYTES

    def add(self, array: Any) -> Any:
        """A read-only view that stands for the array from now on."""
        if array is not None:
            array = array.view()
            array.setflags(write=False)
            self.by_id[id(array)] = array
        return array

    def kept(self, op: Operation, results: Sequence[Any]) -> list[Any] | None:
        """The results as constants, or None if there is no room. A constant op's take none: the module holds them."""
        size = sum([array.nbytes for array in results if array is not None])
        if not isinstance(op, ConstantOp):
            if size > self._room:
                return None
            self._room -= size
        return list(map(self.add, results))


class Step:
    """Its `operands` and `results` are the keys of values in the frame of a call."""

    __slots__ = ("_kept", "_preparation", "dead", "is_constant", "op", "operands", "results", "runner")

    def __init__(
        self, op: Operation, runner: Runner, operands: Sequence[int], results: Sequence[int], is_constant: bool
    ) -> None:
        self.op, self.runner, self.operands, self.results = op, runner, operands, results
        self.is_constant = is_constant
        """Whether the results are computed from constants alone."""
        self.dead: list[int] = []
        """The values that nothing reads after this op."""
        self._preparation: _Preparation | None = None
        self._kept: Sequence[Any] | None = None

    def run(self, operands: Sequence[Any], leading: Sequence[Any], constants: Constants) -> Sequence[Any]:
        """The results. `leading` is what the kernel takes before the operands."""
        if self._kept is not None and not operands:
            return self._kept
        preparation = self._preparation
        if preparation is not None and preparation.suits(operands):
            return preparation.results(operands, leading) if self._kept is None else self._kept
        op, self._preparation, self._kept = self.op, None, None
        if self.runner.kernel is constant and self.is_constant and is_constant_of_its_type(op):
            # Half of a model's ops are such, and have nothing to prepare.
            array = op.array()
            limits.TENSOR_BYTES.check(extent(array.shape) * array.itemsize)
            self._kept = [constants.add(array)]
            return self._kept

        # A listener may have replaced a constant, and a large one is not kept.
        fixed = {position for position, operand in enumerate(operands) if id(operand) in constants.by_id}
        preparation = _Preparation(op, self.runner, operands, fixed)
        results = preparation.results(operands, leading)
        if self.is_constant and len(fixed) == len(operands) and (kept := constants.kept(op, results)) is not None:
            results = self._kept = kept
            preparation.depend_on(operands, fixed)
        if preparation.is_reusable:
            self._preparation = preparation
        return results


class _Preparation:
    """The shape rule's answer and a staged kernel's first stage, with what they took from the operands."""

    __slots__ = ("_contents", "_expected", "_objects", "_prepared", "_runner", "_shapes", "is_reusable")

    def __init__(self, op: Operation, runner: Runner, operands: Sequence[Any], fixed: set[int]) -> None:
        """`fixed` has the positions of the operands that are constants."""
        self._runner, self._expected = runner, ExpectedResults(op, operands)
        self._shapes = _shapes_of(operands)
        self._objects: list[tuple[int, Any]] = []
        self._contents: list[tuple[int, bytes]] = []
        self.is_reusable = True
        for position in self._expected.contents_read:
            if position in fixed:
                self._objects.append((position, operands[position]))
            elif operands[position].size <= _SHORT_LIST:
                self._contents.append((position, operands[position].tobytes()))
            else:
                self.is_reusable = False
        self._prepared = None
        if runner.staged and fixed.issuperset(others := range(runner.data_operands, len(operands))):
            self._prepared = runner.prepare(op, operands)
            self.depend_on(operands, others)

    def depend_on(self, operands: Sequence[Any], positions: set[int] | range) -> None:
        """From now on it suits only these very objects at these positions."""
        for position in positions:
            self._objects.append((position, operands[position]))

    def suits(self, operands: Sequence[Any]) -> bool:
        if _shapes_of(operands) != self._shapes:
            return False
        for position, array in self._objects:
            if operands[position] is not array:
                return False
        return not self._contents or all(operands[position].tobytes() == data for position, data in self._contents)

    def results(self, operands: Sequence[Any], leading: Sequence[Any]) -> Sequence[Any]:
        if self._prepared is not None:
            return self._expected.checked(self._prepared(*operands[: self._runner.data_operands]))
        return self._expected.checked(self._runner.run(*leading, *operands))


def _shapes_of(operands: Sequence[Any]) -> list[tuple[int, ...] | None]:
    return [operand.shape if isinstance(operand, np.ndarray) else None for operand in operands]
