"""The `canonicalize` pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from tosa_ext import limits
from tosa_ext.dialects.base import ConstantOp, TensorOp
from tosa_ext.dialects.base.simplify import is_defined
from tosa_ext.dialects.context import InForce, in_force
from tosa_ext.errors import Error
from tosa_ext.mistakes import Mistake
from tosa_ext.transforms.canonicalize import elementwise, folding, layout, windows
from tosa_ext.transforms.canonicalize.own_patterns import OwnPatterns
from tosa_ext.transforms.canonicalize.rule import Rule, TrialBuilder, is_built_in
from tosa_ext.transforms.dce import erase_dead_ops
from tosa_ext.transforms.driver import apply_patterns, erase_unused, is_op, with_kernels
from tosa_ext.transforms.effects import is_dead

RULES: Sequence[Rule] = (*folding.RULES, *elementwise.RULES, *layout.RULES, *windows.RULES)


@dataclass(frozen=True)
class CanonicalizePass(ModulePass):
    """Folds constants, simplifies ops by rules that are exact to the bit, and removes unused ops."""

    name = "canonicalize"

    TAKES_ADDED_PATTERNS: ClassVar[bool] = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        given = in_force(ctx)
        added = with_kernels(given.patterns.get(self.name, ()), given.evaluate)
        # Read the limit now: within a rule, the error for a bad setting would just skip the fold.
        limits.FOLD_GROWTH.check(0)
        erase_dead_ops(op)
        apply_patterns(op, [*added, RulePattern(RULES, given), OwnPatterns(ctx)], repeat=True)
        erase_dead_ops(op)


@dataclass
class RulePattern(RewritePattern):
    """Applies the first rule that has something legal to put in an op's place."""

    rules: Sequence[Rule]
    in_force: InForce
    _by_class: dict[type[Operation], list[Rule]] = field(default_factory=dict)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if is_dead(op):
            rewriter.erase(op)
            return
        if not isinstance(op, TensorOp) or isinstance(op, ConstantOp) or op.regions:
            return
        if type(op) not in self._by_class:
            self._by_class[type(op)] = [rule for rule in self.rules if any(is_op(op, each) for each in rule.op_types)]
        if not is_defined(op):
            return
        as_built_in = is_built_in(op, self.in_force)
        build = TrialBuilder(op, self.in_force)
        for rule in self._by_class[type(op)]:
            if (as_built_in or rule.by_kernel) and _applied(rule, build, rewriter):
                return


def _applied(rule: Rule, build: TrialBuilder, rewriter: PatternRewriter) -> bool:
    op = build.replaced
    try:
        new = rule.simplify(op, build)
    except Mistake:
        raise
    except Error:
        # The op is undefined on its constants, or what would replace it is not legal.
        new = None
    values = [] if new is None else list(new) if isinstance(new, Sequence) else [new]
    emitted = [build.block.detach_op(each) for each in list(build.block.ops)]
    if not values or [value.type for value in values] != list(op.result_types):
        for each in emitted:
            each.drop_all_references()
        return False
    if emitted and emitted[-1].name == op.name:
        emitted[-1].attributes = dict(op.attributes)
    producers = [operand.owner for operand in op.operands]
    rewriter.replace(op, emitted, values)
    # Erase unused producers at once, since the limit on folding depends on which constants are still in use.
    erase_unused(producers, rewriter)
    return True
