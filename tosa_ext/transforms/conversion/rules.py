"""What a pass tells the framework."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.conversion.lowering import Lowering
from tosa_ext.transforms.conversion.patterns import PatternSet
from tosa_ext.transforms.conversion.values import SourceTensor, TypeConverter


class EdgeRules:
    """What happens where values enter and leave a function. These rules leave all as it is."""

    def check_argument(self, argument: SSAValue, tensor: SourceTensor) -> None:
        """Raise `Error` for an argument of the source that the new function can't take."""

    def inward(self, build: Builder, tensor: SourceTensor, value: SSAValue) -> SSAValue:
        """From the form that a value has at a function's edge to the form that patterns see."""
        return value

    def outward(self, build: Builder, tensor: SourceTensor, value: SSAValue) -> SSAValue:
        """From the form that patterns see to the form that a value has at a function's edge."""
        return value

    def result(self, build: Builder, value: SSAValue, earlier: Container[SSAValue]) -> SSAValue:
        """The value that a function or a region returns for this one; `earlier` are those that it returns already."""
        return value

    def finish(self, function: FuncOp) -> None:
        """Make any last changes to a new function, after its unused ops have been removed."""


@dataclass(frozen=True)
class Conversion:
    source_name: str
    """The source dialect, for messages."""
    source_op: type[Operation] | tuple[type[Operation], ...]
    """The base classes of the ops that must go. Any other op stays as it is, unless a pattern takes it."""
    patterns: Sequence[PatternSet]
    """They are tried in order, after the proposals' patterns."""
    types: TypeConverter = field(default_factory=TypeConverter)
    edges: EdgeRules = field(default_factory=EdgeRules)
    region_end: type[Operation] = tosa.YieldOp
    builder: type[Lowering] = Lowering
