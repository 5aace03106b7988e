"""The rewrite driver. It applies xDSL patterns, and a plain function that replaces an op is made into one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeAlias, TypeGuard

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern

from tosa_ext import limits
from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import ConstantOp, TensorInfo, TensorOp, attach, op_error
from tosa_ext.dialects.context import Evaluate, in_force
from tosa_ext.errors import Error, ErrorList, require
from tosa_ext.mistakes import Mistake
from tosa_ext.shapes import compatible
from tosa_ext.transforms.builder import Builder, OpT
from tosa_ext.transforms.effects import is_dead

Replacement: TypeAlias = SSAValue | Sequence[SSAValue] | None
Rewrite: TypeAlias = Callable[[Any, Builder], Replacement]
"""Gives what replaces the op's results, or None to leave the op. It raises `Error` to refuse the op."""


@dataclass(frozen=True)
class FunctionPattern(RewritePattern):
    op_types: tuple[type[Operation], ...]
    rewrite: Rewrite
    evaluate: Evaluate | None = field(default=None, kw_only=True)

    def matches(self, op: Operation) -> bool:
        return isinstance(op, self.op_types) and any(is_op(op, op_type) for op_type in self.op_types)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if self.matches(op):
            previous = op.prev_op
            self.finish(op, self.rewrite(op, Builder(rewriter, op.location, self.evaluate)), previous, rewriter)

    def finish(self, op: Operation, new: Replacement, previous: Operation | None, rewriter: PatternRewriter) -> None:
        """`previous` stood before the op when the rewrite began."""
        if new is None:
            require(op.prev_op is previous, "it emitted ops, but returned no value to replace the result with")
            return
        values = list(new) if isinstance(new, list | tuple) else [new]
        require(len(values) == len(op.results), f"it returned {len(values)} values for {len(op.results)} results")
        producers = [operand.owner for operand in op.operands]
        rewriter.replace(op, [], [_as_declared(*pair, rewriter) for pair in zip(values, op.results, strict=True)])
        erase_unused(producers, rewriter)


def rewrites(*op_types: type[Operation]) -> Callable[[Rewrite], FunctionPattern]:
    """A decorator that makes `rewrite(op, build)` a pattern for these ops."""
    return lambda rewrite: FunctionPattern(op_types, rewrite)


def with_kernels(patterns: Iterable[RewritePattern], evaluate: Evaluate) -> list[RewritePattern]:
    """The same patterns, whose builders can evaluate an op."""
    return [replace(each, evaluate=evaluate) if isinstance(each, FunctionPattern) else each for each in patterns]


def is_op(op: object, op_type: type[OpT]) -> TypeGuard[OpT]:
    """Whether it is that op, amended or not, or of that family. An op that derives from it under a new name is not."""
    return isinstance(op, op_type) and getattr(op_type, "name", op.name) == op.name


def producer(value: SSAValue, op_type: type[OpT]) -> OpT | None:
    """The op that makes the value, if it is of this class and has no attribute that the class lacks."""
    op = value.owner
    return op if is_op(op, op_type) and not has_attribute_beyond(op, op_type) else None


def has_attribute_beyond(op: Operation, op_type: type[Operation]) -> bool:
    if not isinstance(op, TensorOp):
        return False
    return bool(op.attributes_beyond(op_type) if hasattr(op_type, "PROPS") else op.added_attributes())


def _as_declared(value: object, old: OpResult, rewriter: PatternRewriter) -> SSAValue:
    if not isinstance(value, SSAValue):
        raise Error(f"it must return what the builder emits, got {type(value).__name__}")
    if value.type == old.type:
        return value
    given, declared = TensorInfo.of_type(value.type), TensorInfo.of_type(old.type)
    fits = given.element == declared.element and compatible(given.shape, declared.shape)
    require(fits, f"it returned {value.type} for a result of type {old.type}")
    # Users of the result, such as a return, may need its very type.
    if value.first_use is None and isinstance(value.owner, TensorOp) and not isinstance(value.owner, ConstantOp):
        return rewriter.replace_value_with_new_type(value, old.type)
    return Builder(rewriter, old.op.location).emit(tosa.IdentityOp, value, result_types=[old.type])


def erase_unused(owners: Iterable[object], rewriter: PatternRewriter) -> None:
    """Erase those of the ops that nothing uses now, and then the ops that only fed them."""
    pending = list(owners)
    while pending:
        if isinstance(op := pending.pop(), Operation) and op.parent and is_dead(op):
            pending += [operand.owner for operand in op.operands]
            rewriter.erase(op)


def apply_patterns(module: ModuleOp, patterns: Sequence[RewritePattern], *, repeat: bool = False) -> None:
    """Give each op to the first pattern that changes it, and report all ops that were refused.

    With `repeat`, new and changed ops are visited too, until no pattern applies.
    """
    first_match = _FirstMatch(patterns, limits.REWRITES_PER_OP.value * (10 + sum(1 for _ in module.walk())))
    PatternRewriteWalker(first_match, walk_regions_first=True, apply_recursively=repeat).rewrite_module(module)
    if first_match.fault:
        raise first_match.fault
    if first_match.refusals:
        raise ErrorList(list(first_match.refusals.values()))


@dataclass
class _FirstMatch(RewritePattern):
    """It keeps what patterns raise, since xDSL's walker would print the whole module into the error."""

    patterns: Sequence[RewritePattern]
    rewrites_left: int
    refusals: dict[Operation, Error] = field(default_factory=dict)
    fault: Exception | None = None

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if self.fault or op.parent is None or op in self.refusals:
            return
        try:
            for pattern in self.patterns:
                pattern.match_and_rewrite(op, rewriter)
                if rewriter.has_done_action:
                    self._count(op)
                    return
        except Mistake as mistake:
            self.fault = mistake
        except Error as error:
            self.refusals[op] = attach(error, op)
        except Exception as error:
            self.fault = error

    def _count(self, op: Operation) -> None:
        self.rewrites_left -= 1
        if self.rewrites_left < 0:
            remedy = f"two patterns may undo each other; if not, set {limits.REWRITES_PER_OP.variable} higher"
            self.fault = op_error(op, f"is rewritten without end: {remedy}")


@dataclass(frozen=True)
class PatternPass(ModulePass):
    """A pass that visits each op once."""

    PATTERNS: ClassVar[Sequence[RewritePattern]]

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        apply_patterns(op, with_kernels(self.PATTERNS, in_force(ctx).evaluate))
