"""One op, and what is kept of it from run to run.

Preparing runs the shape rule and does all that depends only on the operands' shapes and on constants. That serves for
as long as the step meets the same shapes and the same constants, and otherwise the step is prepared anew.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from xdsl.ir import Operation

from tosa_ext import limits
from tosa_ext.dialects.base import ConstantOp
from tosa_ext.errors import Error
from tosa_ext.interpreter.control_flow import constant
from tosa_ext.interpreter.kernel_set import Runner
from tosa_ext.interpreter.shape_checks import UNKNOWN, ExpectedResults, declared_types, is_constant_of_its_type
from tosa_ext.kernels import ArrayType
from tosa_ext.shapes import extent

_KEPT_BYTES = 4 << 20
"""Of the results that are computed from constants alone, such as widened f16 weights, an executor keeps this much."""
_SHORT_LIST = 64
"""If a rule reads an operand that is longer than this and no constant, running the rule again beats comparing."""
_SHAPED = np.ndarray, ArrayType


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

    def has_room_for(self, types: Sequence[Any]) -> bool:
        return sum([extent(each.shape) * each.dtype.itemsize for each in types if each is not UNKNOWN]) <= self._room

    def kept(self, op: Operation, results: Sequence[Any]) -> list[Any] | None:
        """The results as constants, or None if there is no room. A constant op's take none: the module holds them."""
        size = 0 if isinstance(op, ConstantOp) else sum([array.nbytes for array in results if array is not None])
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
        if preparation is None or not preparation.suits(operands):
            if self._keep_literal(constants):
                return self.run(operands, leading, constants)
            preparation = self._prepare(operands, constants)
        elif self._kept is not None:
            return self._kept
        results = preparation.results(operands, leading)
        if self.is_constant and preparation.has_only_constants:
            self._kept = constants.kept(self.op, results)
        return self._kept or results

    def prepare_ahead(self, operands: Sequence[Any], constants: Constants) -> Sequence[Any]:
        """Prepare for operands that are constants or `ArrayType`s. Returns the same of each result, or `UNKNOWN`.

        It is only a guess at what `run` will meet, so after an error it returns nothing, and leaves that to raise it.
        """
        with suppress(Error, MemoryError):
            if not operands and self._keep_literal(constants):
                return self.run(operands, (), constants)
            preparation = self._prepare(operands, constants)
            types = preparation.expected.array_types()
            if self.is_constant and preparation.has_only_constants and constants.has_room_for(types):
                results = self.run(operands, (self.op,), constants)
                if self._kept is not None:
                    return results
            return types
        return ()

    def _keep_literal(self, constants: Constants) -> bool:
        """Half of a model's ops are constants that have nothing to prepare."""
        op = self.op
        if self.runner.kernel is not constant or not self.is_constant or not is_constant_of_its_type(op):
            return False
        array = op.array()
        limits.TENSOR_BYTES.check(extent(array.shape) * array.itemsize)
        self._kept = [constants.add(array)]
        return True

    def _prepare(self, operands: Sequence[Any], constants: Constants) -> "_Preparation":
        # A listener may have replaced a constant, and a large one is not kept.
        fixed = {position for position, operand in enumerate(operands) if id(operand) in constants.by_id}
        preparation = _Preparation(self.op, self.runner, operands, fixed, self.is_constant)
        self._preparation, self._kept = preparation if preparation.is_reusable else None, None
        return preparation


class _Preparation:
    """The shape rule's answer and a staged kernel's first stage, with what they took from the operands."""

    __slots__ = (
        "_contents", "_objects", "_prepared", "_runner", "_shapes", "expected", "has_only_constants", "is_reusable"
    )  # fmt: skip

    def __init__(self, op: Operation, runner: Runner, operands: Sequence[Any], fixed: set[int], may_keep: bool) -> None:
        """`fixed` has the positions of the operands that are constants. With `may_keep`, the results may be kept."""
        self._runner, self.expected, self._shapes = runner, ExpectedResults(op, operands), _shapes_of(operands)
        self.has_only_constants = len(fixed) == len(operands)
        self.is_reusable = True
        relied_on = list(fixed) if may_keep and self.has_only_constants else []
        self._contents: list[tuple[int, bytes]] = []
        for position in self.expected.contents_read:
            operand = operands[position]
            if position in fixed:
                relied_on.append(position)
            elif type(operand) is not ArrayType and operand.size <= _SHORT_LIST:
                self._contents.append((position, operand.tobytes()))
            else:
                self.is_reusable = False
        self._prepared = None
        if (
            runner.staged
            and self.is_reusable
            and fixed.issuperset(parameters := range(runner.data_operands, len(operands)))
        ):
            self._prepared = runner.prepare(op, operands)
            relied_on += parameters
        self._objects = [(position, operands[position]) for position in relied_on]

    def suits(self, operands: Sequence[Any]) -> bool:
        if _shapes_of(operands) != self._shapes:
            return False
        for position, array in self._objects:
            if operands[position] is not array:
                return False
        return not self._contents or all(operands[position].tobytes() == data for position, data in self._contents)

    def results(self, operands: Sequence[Any], leading: Sequence[Any]) -> Sequence[Any]:
        if self._prepared is not None:
            return self.expected.checked(self._prepared(*operands[: self._runner.data_operands]))
        return self.expected.checked(self._runner.run(*leading, *operands))


def _shapes_of(operands: Sequence[Any]) -> list[tuple[int, ...] | None]:
    return [operand.shape if isinstance(operand, _SHAPED) else None for operand in operands]


def prepare_ahead(steps: Sequence[Step], arguments: Mapping[int, Any], constants: Constants) -> None:
    """Prepare as many steps as the shapes of the arguments allow, before any runs.

    Kernels sweep the processor's caches, so preparing each step in its turn takes up to twice as long.
    """
    known = {key: ArrayType.of(value) for key, value in arguments.items() if isinstance(value, np.ndarray)}
    for step in steps:
        if all(map(known.__contains__, step.operands)):
            results = step.prepare_ahead(list(map(known.__getitem__, step.operands)), constants)
        else:
            results = ()
        for key, result in zip(step.results, results or declared_types(step.op), strict=True):
            if result is not UNKNOWN:
                known[key] = result
