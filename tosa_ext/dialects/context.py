"""The context that passes and readers are given: the dialects, and all else that is in force."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from xdsl.context import Context
from xdsl.dialects.builtin import UnregisteredAttr, UnregisteredOp
from xdsl.ir import Attribute, Operation, TypeAttribute
from xdsl.pattern_rewriter import RewritePattern

from tosa_ext.dialects.base import TensorOp
from tosa_ext.dialects.draft import draft, is_amended_by_draft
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
        return not self.changes(op) and not is_amended_by_draft(op)

    def changes(self, op: Operation) -> bool:
        """Whether a proposal has given the op an attribute or a kernel."""
        if isinstance(op, TensorOp) and op.added_attributes():
            return True
        return any(isinstance(op, each) for each in self.redefined)


@dataclass
class WorkbenchContext(Context):
    in_force: InForce = field(default_factory=InForce)
    knows_draft: bool = True
    """Whether a name in `tosa` that nothing else has is looked for in the TOSA 1.1 draft."""

    def get_optional_op(self, name: str, *, dialect_stack: Sequence[str] = ()) -> type[Operation] | None:
        found = super().get_optional_op(name, dialect_stack=dialect_stack)
        if self._asks_draft(name, found):
            return next((op for op in draft().definitions.ops if op.name == name), found)
        return found

    def get_optional_type(self, name: str) -> type[TypeAttribute] | None:
        found = super().get_optional_type(name)
        if self._asks_draft(name, found):
            return next((each for each in draft().definitions.attributes if each.name == name), found)
        return found

    def _asks_draft(self, name: str, found: type | None) -> bool:
        is_unknown = found is None or issubclass(found, UnregisteredOp | UnregisteredAttr)
        return is_unknown and self.knows_draft and name.startswith("tosa.")


def in_force(context: Context) -> InForce:
    """Nothing is in force in a context of stock xDSL."""
    return context.in_force if isinstance(context, WorkbenchContext) else InForce()
