"""Running an op's shape rule, and doing all else that depends only on its operands' shapes and on constants."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.ir import Operation

from tosa_ext.interpreter.constants import Constants
from tosa_ext.interpreter.kernel_set import Kernel, Runner
from tosa_ext.interpreter.shape_checks import ExpectedResults
from tosa_ext.kernels import ArrayType

_SHORT_LIST = 64
"""If a rule reads an operand that is longer than this and no constant, running the rule again beats comparing."""


class Preparation:
    """The shape rule's answer and a staged kernel's first stage, with what they took from the operands.

    An operand that is no constant may be given as its `ArrayType`.
    """

    def __init__(self, op: Operation, runner: Runner, operands: Sequence[Any], constants: Constants) -> None:
        self.expected = ExpectedResults(op, operands)
        self._runner, self._shapes = runner, _shapes_of(operands)
        # A listener may have replaced a constant, and a large one is not kept, so the arrays themselves must tell.
        is_constant = list(map(constants.by_id.__contains__, map(id, operands)))
        self.has_only_constants = all(is_constant)
        self.is_reusable = True
        self._same_objects = dict(enumerate(operands)) if self.has_only_constants else {}
        self._same_contents: dict[int, bytes] = {}
        for position in self.expected.contents_read:
            operand = operands[position]
            if is_constant[position]:
                self._same_objects[position] = operand
            elif not isinstance(operand, ArrayType) and operand.size <= _SHORT_LIST:
                self._same_contents[position] = operand.tobytes()
            else:
                self.is_reusable = False
        self._second_stage: Kernel | None = None
        if runner.staged and self.is_reusable and all(is_constant[(first := runner.data_operands) :]):
            self._second_stage = runner.prepare(op, operands)
            self._same_objects.update(enumerate(operands[first:], first))

    def suits(self, operands: Sequence[Any]) -> bool:
        for position, array in self._same_objects.items():
            if operands[position] is not array:
                return False
        if _shapes_of(operands) != self._shapes:
            return False
        return not self._same_contents or all(operands[at].tobytes() == old for at, old in self._same_contents.items())

    def results(self, operands: Sequence[Any], leading: Sequence[Any]) -> Sequence[Any]:
        """`leading` is what the kernel takes before the operands."""
        if self._second_stage is not None:
            return self.expected.checked(self._second_stage(*operands[: self._runner.data_operands]))
        return self.expected.checked(self._runner.run(*leading, *operands))


_SHAPED = np.ndarray, ArrayType


def _shapes_of(operands: Sequence[Any]) -> list[tuple[int, ...] | None]:
    return [operand.shape if isinstance(operand, _SHAPED) else None for operand in operands]
