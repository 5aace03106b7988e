"""How an op without side effects tells `canonicalize` to simplify it."""

from collections.abc import Sequence

from xdsl.ir import Operation
from xdsl.irdl import traits_def
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.traits import HasCanonicalizationPatternsTrait, Pure

from tosa_ext.dialects.base.op import TensorOp


class _Simplify(RewritePattern):
    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        assert isinstance(op, SimplifiableOp)
        if op.is_identity() and op.operands[0].type == op.results[0].type:
            rewriter.replace(op, [], [op.operands[0]])
        elif simpler := op.simplified():
            for new in simpler:
                new.location = op.location
            simpler[-1].attributes = dict(op.attributes)
            rewriter.replace(op, simpler)


class _Simplifies(HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        return (_Simplify(),)


class SimplifiableOp(TensorOp):
    """A pure op, which `cse` and `dce` may remove too."""

    traits = traits_def(Pure(), _Simplifies())

    def is_identity(self) -> bool:
        """Whether the result is the first operand, bit for bit, whatever that holds."""
        return False

    def simplified(self) -> Sequence[Operation]:
        """New ops to take this one's place, if there are simpler ones. The last has this op's result types."""
        return ()
