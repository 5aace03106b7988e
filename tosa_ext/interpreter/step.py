"""One op, and what is kept of it from run to run: its `Preparation`, and its results if they are constants.

Both serve for as long as the step meets the same shapes and the same constants. Otherwise it is prepared anew.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Operation

from tosa_ext import limits
from tosa_ext.errors import Error
from tosa_ext.interpreter.constants import Constants
from tosa_ext.interpreter.control_flow import constant
from tosa_ext.interpreter.kernel_set import Runner
from tosa_ext.interpreter.preparation import Preparation
from tosa_ext.interpreter.shape_checks import declared_type, is_constant_of_its_type
from tosa_ext.kernels import Array, ArrayType
from tosa_ext.shapes import extent


class Step:
    """Its `operands` and `results` are the keys of values in the frame of a call."""

    def __init__(
        self, op: Operation, runner: Runner, operands: Sequence[int], results: Sequence[int], is_constant: bool
    ) -> None:
        self.op, self.runner, self.operands, self.results = op, runner, operands, results
        self.is_constant = is_constant
        """Whether the results are computed from constants alone."""
        self.owns_operand = False
        """Whether nothing else in the program sees its one operand, so that it may write over that."""
        self.dead: list[int] = []
        """The values that nothing reads after this op."""
        self.kept: Sequence[Any] | None = None
        """The results, once they are among the `Constants`."""
        self._preparation: Preparation | None = None

    @property
    def is_prepared(self) -> bool:
        return self._preparation is not None or self.kept is not None

    def run(self, operands: Sequence[Any], leading: Sequence[Any], constants: Constants) -> Sequence[Any]:
        """The results. `leading` is what the kernel takes before the operands."""
        if not operands and (kept := self.kept or self._keep_literal(constants)):
            return kept
        preparation = self._preparation
        if preparation is None or not preparation.suits(operands):
            preparation = self._prepare(operands, constants)
        return self.kept or self._compute(preparation, operands, leading, constants)

    def run_in_place(self, x: Array, constants: Constants) -> Sequence[Any]:
        """The same for a step that owns its operand. That saves a new array, and keeps the work in the cache."""
        if self.runner.in_place is None or x.dtype != np.float32:
            return self.run([x], (self.op,), constants)
        preparation = self._preparation
        if preparation is None or not preparation.suits([x]):
            preparation = self._prepare([x], constants)
        return preparation.expected.checked(self.runner.in_place(self.op, x))

    def prepare_ahead(self, operands: Sequence[Any], constants: Constants) -> ArrayType | None:
        """Prepare for operands that are constants or `ArrayType`s. Returns a lone result's type, if it is known."""
        if not operands and self._keep_literal(constants):
            return None
        preparation = self._prepare(operands, constants)
        result = preparation.expected.lone_type()
        if self.is_constant and preparation.has_only_constants:  # noqa: SIM102
            if result is None or extent(result.shape) * result.dtype.itemsize <= constants.room:
                self._compute(preparation, operands, (self.op,), constants)
        return result

    def _keep_literal(self, constants: Constants) -> Sequence[Any] | None:
        """Half of a model's ops are constants that have nothing to prepare."""
        op = self.op
        if self.runner.kernel is constant and self.is_constant and is_constant_of_its_type(op):
            array = op.array()
            limits.TENSOR_BYTES.check(extent(array.shape) * array.itemsize)
            self.kept = [constants.add(array)]
        return self.kept

    def _prepare(self, operands: Sequence[Any], constants: Constants) -> Preparation:
        preparation = Preparation(self.op, self.runner, operands, constants)
        self._preparation, self.kept = preparation if preparation.is_reusable else None, None
        return preparation

    def _compute(
        self, preparation: Preparation, operands: Sequence[Any], leading: Sequence[Any], constants: Constants
    ) -> Sequence[Any]:
        results = preparation.results(operands, leading)
        if self.is_constant and preparation.has_only_constants:
            self.kept = constants.kept(self.op, results)
        return self.kept or results


class PreparedBody(NamedTuple):
    """A function's constants, and the steps that are left to run if no listener is to hear of those."""

    constants: dict[int, Any]
    steps: list[Step]


def prepare_ahead(steps: Sequence[Step], arguments: Mapping[int, Any], constants: Constants) -> PreparedBody:
    """Prepare as many steps as the shapes of the arguments allow, before any runs.

    Kernels sweep the processor's caches, so preparing each step in its turn takes longer. This is only a guess at what
    a step will meet. It still looks at its operands when its turn comes, and raises any error then.
    """
    body = PreparedBody({}, [])
    known = {key: ArrayType.of(value) for key, value in arguments.items() if isinstance(value, np.ndarray)}
    # A rule that reads a computed operand, as a reshape's may, must run again in its turn. So must the next such op's.
    futile: set[tuple[type, ...]] = set()
    for step in steps:
        result = None
        try:
            if all(map(known.__contains__, step.operands)):
                operands = list(map(known.__getitem__, step.operands))
                if (kinds := (type(step.op), *map(type, operands))) not in futile:
                    result = step.prepare_ahead(operands, constants)
                    if not step.is_prepared:
                        futile.add(kinds)
            if result is None and step.kept is None:
                typed = zip(step.results, map(declared_type, step.op.results), strict=True)
                known |= {key: declared for key, declared in typed if declared is not None}
        except (Error, MemoryError):
            pass
        if step.kept is None:
            body.steps.append(step)
            if result is not None:
                known[step.results[0]] = result
        else:
            for key, array in zip(step.results, step.kept, strict=True):
                known[key] = body.constants[key] = array
    return body
