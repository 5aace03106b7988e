"""Sets of conversion patterns, and which pattern an op gets."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias, TypeVar

from xdsl.ir import Operation

from tosa_ext.dialects.base import TensorOp
from tosa_ext.errors import Error
from tosa_ext.transforms.conversion.lowering import Lowered

Pattern: TypeAlias = Callable[..., Lowered | Sequence[Lowered] | None]
"""`(op, build: Lowering, *operands: Operand | None)` gives what holds each result, or None to pass the op on.

It raises `Error` to say why it cannot lower the op. What it has emitted by then is removed.
"""
PatternT = TypeVar("PatternT", bound=Pattern)


class PatternSet:
    def __init__(self, by_class: Mapping[type[Operation], Pattern] | None = None) -> None:
        self.by_class = dict(by_class or {})

    @staticmethod
    def union(*parts: "PatternSet") -> "PatternSet":
        return PatternSet({op_type: pattern for part in parts for op_type, pattern in part.by_class.items()})

    def add(self, *op_types: type[Operation]) -> Callable[[PatternT], PatternT]:
        """A decorator."""

        def register(pattern: PatternT) -> PatternT:
            self.by_class.update(dict.fromkeys(op_types, pattern))
            return pattern

        return register

    def covers(self, op: Operation) -> bool:
        return self._nearest_class(op) is not None

    def find(self, op: Operation) -> Pattern | None:
        """The pattern of the op's nearest class. It raises `Error` if that would ignore an attribute of the op."""
        if (op_type := self._nearest_class(op)) is None:
            return None
        if isinstance(op, TensorOp) and op_type is not type(op):
            added = op.added_attributes() if issubclass(op.ORIGINAL, op_type) else op.attributes_beyond(op_type)
            if added:
                remedy = "give the amended op a pattern with @proposal.conversion"
                raise Error(f"its pattern knows nothing of the attribute '{added[0]}'; {remedy}")
        return self.by_class[op_type]

    def _nearest_class(self, op: Operation) -> type[Operation] | None:
        """An op that derives from another under a new name may mean anything, so it does not get that op's pattern."""
        renames = op.ORIGINAL if isinstance(op, TensorOp) and op.name != op.ORIGINAL.name else None
        inherited = renames.__mro__ if renames else ()
        return next((each for each in type(op).__mro__ if each in self.by_class and each not in inherited), None)
