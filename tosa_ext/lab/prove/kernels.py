"""Following one op's kernel on symbolic operands: a proposal's own function, or else the built-in meaning."""

import inspect
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import NoneType
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Attribute, Operation

from tosa_ext.dialects.base import BranchOp, LoopOp, ObjectType, TensorInfo, TensorOp, YieldOp
from tosa_ext.errors import Error
from tosa_ext.interpreter import builtin_kernels
from tosa_ext.interpreter.lookup import KernelLookup
from tosa_ext.interpreter.meanings import meaning_of
from tosa_ext.interpreter.meanings.base import Values, is_float
from tosa_ext.interpreter.shape_checks import ExpectedResults, is_immutable
from tosa_ext.lab.prove.symbolic import Graph, Symbolic
from tosa_ext.lab.prove.symbolic.array import CannotFollow
from tosa_ext.lab.prove.symbolic.graph import check_size
from tosa_ext.lab.prove.verdict import Undecided
from tosa_ext.lab.wording import located
from tosa_ext.limits import OverLimit
from tosa_ext.mistakes import Mistake
from tosa_ext.shapes import extent
from tosa_ext.workbench import Workbench


class Undefined(Exception):
    """An op fails for all inputs on which it is reached."""


def objects_of(op: Operation) -> list[Attribute]:
    """The types of those of its operands and results that are no plain arrays, and so may be changed in place."""
    return [each for each in (*op.operand_types, *op.result_types) if not (is_immutable(each) or each == NoneType())]


class SymbolicKernels:
    def __init__(self, workbench: Workbench) -> None:
        self._evaluate = workbench.in_force.evaluate
        self._in_force = KernelLookup(workbench.kernel_sets)
        self._built_in = KernelLookup(lambda dialect: [builtin_kernels(dialect)])

    def is_built_in(self, op: Operation) -> bool:
        """Whether the op means what a built-in one does."""
        amended = isinstance(op, TensorOp) and op.added_attributes()
        return not amended and self._in_force.nearest(type(op)) == self._built_in.nearest(type(op))

    def has_state(self, op: Operation) -> bool:
        """Whether the op itself, without its regions and its callee, may use what an earlier call has left."""
        if isinstance(op, FuncOp):
            return op.is_declaration
        if isinstance(op, ReturnOp | YieldOp | CallOp | BranchOp | LoopOp) and self.is_built_in(op):
            return False
        found = self._in_force.nearest(type(op))
        return found is not None and found[1].needs_executor

    def results(self, graph: Graph, op: Operation, bodies: Sequence[Any], operands: Sequence[Values]) -> list[Values]:
        """The op's results. Operands and results are real arrays where all their values are known."""
        if self.has_state(op) or not all(isinstance(each, ObjectType) for each in objects_of(op)):
            raise Undecided(f"{located(op)} has effects that cannot be followed")
        try:
            return self._results(graph, op, bodies, operands)
        except (OverLimit, Mistake) as error:
            raise Undecided(f"{located(op)}: {error.message}") from None
        except Error as error:
            raise Undefined(f"{located(op)}: {error.message}") from None
        except Undefined:
            raise
        except (CannotFollow, Exception) as error:
            raise Undecided(self._blame(op, error)) from error

    def _results(self, graph: Graph, op: Operation, bodies: Sequence[Any], operands: Sequence[Values]) -> list[Values]:
        # With --reals nothing is rounded, so float constants are computed with symbolically too.
        exact = graph.reals and not (isinstance(op, TensorOp) and op.moves_data())
        lifted = [Symbolic.of(graph, x) if exact and isinstance(x, np.ndarray) and is_float(x) else x for x in operands]
        symbolic = bodies or any(isinstance(each, Symbolic) for each in lifted)
        if not symbolic and (results := self._evaluate(op, operands)) is not None:
            return list(results)
        expected = ExpectedResults(op, list(map(_read_only, operands)))
        check_size(sum(extent(TensorInfo.of_type(each).shape) for each in op.result_types))
        returned = self._returned(graph, op, bodies, lifted)
        values = returned if isinstance(returned, list | tuple) else [] if returned is None else [returned]
        stand_ins = [np.broadcast_to(np.zeros((), x.dtype), x.shape) if isinstance(x, Symbolic) else x for x in values]
        try:
            checked = expected.checked(stand_ins[0] if len(values) == 1 else stand_ins)
        except Error as error:
            raise Undecided(f"{located(op)} cannot be followed on these types: {error.message}") from None
        return [real_if_known(x) if isinstance(x, Symbolic) else real for x, real in zip(values, checked, strict=True)]

    def _returned(self, graph: Graph, op: Operation, bodies: Sequence[Any], operands: Sequence[Values]) -> Any:
        try:
            return self._function(op)(op, *bodies, *map(_read_only, operands))
        except CannotFollow:
            if bodies or self.is_built_in(op) or not any(isinstance(each, np.ndarray) for each in operands):
                raise
        # A real array cannot take a symbolic index, as in `table[x]`. So try again with every operand symbolic.
        lifted = [Symbolic.of(graph, each) if isinstance(each, np.ndarray) else each for each in operands]
        return self._returned(graph, op, bodies, lifted)

    def _function(self, op: Operation) -> Callable[..., Any]:
        function: Callable[..., Any] | None
        if not self.is_built_in(op):
            function = getattr(self._in_force.for_op(op).kernel, "__wrapped__", None)
        else:
            function = meaning_of(op)
        if function is None:
            raise Undecided(f"{located(op)} has no meaning that can be followed on these types")
        return function

    def _blame(self, op: Operation, error: BaseException) -> str:
        """What could not be followed, at the innermost line of the user's file."""
        expected = isinstance(error, CannotFollow | NotImplementedError)
        what = str(error) if expected else f"raises {type(error).__name__} on unknown values: {error}"
        if not self.is_built_in(op):
            file = getattr(getattr(inspect.unwrap(self._function(op)), "__code__", None), "co_filename", None)
            for frame in reversed(traceback.extract_tb(error.__traceback__)):
                if frame.filename == file:
                    return f"the code of {op.name} {what}\n  {file}:{frame.lineno}: {frame.line}"
        return f"{located(op)} {what}" + ("; make its parameters constants" if isinstance(error, CannotFollow) else "")


def _read_only(x: Values) -> Values:
    if isinstance(x, np.ndarray):
        x = x.view()
        x.flags.writeable = False
    return x.read_only() if isinstance(x, Symbolic) else x


def real_if_known(x: Values) -> Values:
    """A real array if all the values are known."""
    if not isinstance(x, Symbolic):
        return np.asarray(x)
    return x if (known := x.known()) is None else known
