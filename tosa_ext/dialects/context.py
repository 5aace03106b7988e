"""The context that passes and readers are given: the dialects, and all else that is in force."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from xdsl.context import Context
from xdsl.ir import Attribute, Operation
from xdsl.pattern_rewriter import RewritePattern

from tosa_ext.dialects.base import TensorOp
from tosa_ext.kernels import Array

Evaluate: TypeAlias = Callable[[Operation, Sequence[Array | None]], Sequence[Array] | None]
"""An op's results for these operands; None if it has effects or no kernel. `Error` if they are undefined."""


@dataclass(frozen=True)
class InForce:
    """What the proposals add, and a way to the kernels."""

    ops: Sequence[type[Operation]] = ()
    """Each takes the place of a dialect's op of the same name, if there is one."""
    attributes: Sequence[type[Attribute]] = ()
    patterns: Mapping[str, Sequence[RewritePattern]] = field(default_factory=dict)
    """By the name of the pass that they join."""
    conversions: Mapping[str, Mapping[type[Operation], Callable[..., Any]]] = field(default_factory=dict)
    """By the name of the conversion that they join."""
    extensions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """TOSA extensions, each with the profiles that it extends."""
    redefined: Collection[type[Operation]] = ()
    """The classes whose kernel is a proposal's."""
    evaluate: Evaluate = lambda op, operands: None

    def keeps_meaning(self, op: Operation) -> bool:
        """Whether what holds of the built-in op still holds of this one, so that built-in rules may rewrite it."""
        if isinstance(op, TensorOp) and op.added_attributes():
            return False
        return not any(isinstance(op, each) for each in self.redefined)


@dataclass
class WorkbenchContext(Context):
    in_force: InForce = field(default_factory=InForce)


def in_force(context: Context) -> InForce:
    """Nothing is in force in a context of stock xDSL."""
    return context.in_force if isinstance(context, WorkbenchContext) else InForce()
