"""Building ops in order, each with the location of the op or node that it comes from."""

from typing import Any, Self, TypeVar

from xdsl.builder import Builder
from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from tosa_ext.dialects.base.op import TensorOp

OpT = TypeVar("OpT", bound=Operation)


class OpBuilder:
    def __init__(self, builder: Builder, location: LocationAttr) -> None:
        self.builder = builder
        self.location = location

    @classmethod
    def before(cls, op: Operation) -> Self:
        return cls(Builder(InsertPoint.before(op)), op.location)

    @classmethod
    def at_end(cls, block: Block, location: LocationAttr) -> Self:
        return cls(Builder(InsertPoint.at_end(block)), location)

    def insert(self, op: OpT) -> OpT:
        op.location = self.location
        return self.builder.insert(op)

    def emit(self, op_type: type[TensorOp], *operands: SSAValue, **arguments: Any) -> SSAValue:
        """Insert `op_type.make(...)`, and return its first result."""
        return self.insert(op_type.make(*operands, **arguments)).results[0]
