"""How an op without side effects tells `canonicalize`, ours or xDSL's, to simplify it."""

from collections.abc import Sequence

import numpy as np
from xdsl.interfaces import HasFolderInterface
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import traits_def
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.traits import HasCanonicalizationPatternsTrait, Pure

from tosa_ext.dialects.base.elements import storage_of
from tosa_ext.dialects.base.literals import width_of
from tosa_ext.dialects.base.op import TensorOp, info_of, operand_info
from tosa_ext.errors import Error


class _Simplify(RewritePattern):
    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        assert isinstance(op, SimplifiableOp)
        if (op.is_as_defined() or op.has_own("simplified")) and (simpler := op.simplified()):
            for new in simpler:
                new.location = op.location
            simpler[-1].attributes = dict(op.attributes)
            rewriter.replace(op, simpler)


class _Simplifies(HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        return (_Simplify(),)


class SimplifiableOp(TensorOp, HasFolderInterface):
    """A pure op, which `cse` and `dce` may remove too."""

    traits = traits_def(Pure(), _Simplifies())

    def is_identity(self) -> bool:
        """Whether the result always equals the first operand, bit for bit, provided that both have one type."""
        return False

    def unchanged_operand(self) -> SSAValue | None:
        """The operand that the result always equals, if there is one. It need not be the first."""
        return self.operands[0] if self.is_identity() else None

    def could_stand_for_result(self, operand: SSAValue) -> bool:
        return operand.type == self.results[0].type

    def simplified(self) -> Sequence[Operation]:
        """New ops to take this one's place, if there are simpler ones. The last has this op's result types."""
        return ()

    def has_own(self, *methods: str) -> bool:
        """Whether a proposal wrote one of these methods for the op."""
        return not all(getattr(type(self), method).__module__.startswith("tosa_ext.") for method in methods)

    def is_as_defined(self) -> bool:
        """Whether the op has its original name and no added attribute, so that the built-in rules hold for it."""
        return self.name == self.ORIGINAL.name and not self.added_attributes()

    def fold(self) -> Sequence[SSAValue | Attribute] | None:
        if self.has_own("is_identity") and not self.has_own("unchanged_operand"):
            operand = SimplifiableOp.unchanged_operand(self)
        else:
            operand = self.unchanged_operand() if self.is_as_defined() or self.has_own("unchanged_operand") else None
        return [operand] if operand and self.could_stand_for_result(operand) and is_defined(self) else None


def is_defined(op: TensorOp) -> bool:
    """Whether the op keeps its rules, as far as is known. The verifier lets some faults through."""
    try:
        op.inferred([operand_info(operand) for operand in op.operands])
    except Error:
        return False
    return True


def is_splat_of(value: SSAValue, number: float) -> bool:
    """Whether a constant holds nothing but this number. The sign of a float's zero counts; -1 is all ones."""
    info = info_of(value)
    if info.value is None or not info.value.size:
        return False
    array = info.value.flat[:1] if not any(info.value.strides) else info.value.reshape(-1)
    if array.dtype.kind in "biu":
        whole = int(number)
        if whole == -1 and array.dtype.kind != "i":
            whole += 1 << width_of(storage_of(info.element))
        return int(array[0]) == whole and bool((array == array[0]).all())
    return bool(array[0] == number and ((array == number) & (np.signbit(array) == np.signbit(number))).all())
