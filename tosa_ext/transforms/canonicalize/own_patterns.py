"""The folders and the canonicalization patterns that other dialects' and proposals' ops bring with them."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.folder import Folder
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.traits import ConstantLike, HasCanonicalizationPatternsTrait, HasFolder

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import DenseAttr
from tosa_ext.dialects.base.simplify import SimplifiableOp
from tosa_ext.transforms.builder import Builder


@dataclass
class OwnPatterns(RewritePattern):
    context: Context

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        # A built-in op's own simplifications are skipped here. The rules apply them, and heed the proposals in force.
        ours = op if isinstance(op, SimplifiableOp) else None
        if (not ours or ours.has_own("fold", "is_identity", "unchanged_operand")) and not op.has_trait(ConstantLike):
            self._fold(op, rewriter)
        for trait in op.traits:
            is_inherited = ours and trait in SimplifiableOp.traits and not ours.has_own("simplified")
            if isinstance(trait, HasCanonicalizationPatternsTrait) and not is_inherited:
                for pattern in trait.get_patterns(type(op)):
                    if not rewriter.has_done_action:
                        pattern.match_and_rewrite(op, rewriter)

    def _fold(self, op: Operation, rewriter: PatternRewriter) -> None:
        folder = op.get_trait(HasFolder)
        if folder is None or (folded := folder.fold(op)) is None:
            return
        if not all(isinstance(each, SSAValue | DenseAttr) for each in folded):
            Folder(self.context).replace_with_fold(op, rewriter)
            return
        build = Builder(rewriter, op.location)
        values = [
            each if isinstance(each, SSAValue) else build.emit(tosa.ConstOp, values=each, result_types=[type])
            for each, type in zip(folded, op.result_types, strict=True)
        ]
        rewriter.replace(op, [], values)
