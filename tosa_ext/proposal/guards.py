"""Wrappers around a proposal's code, which report its mistakes at the user's line."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.utils.exceptions import ParseError, VerifyException

from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.verifier import verify
from tosa_ext.errors import Error, require
from tosa_ext.mistakes import Origin
from tosa_ext.transforms.driver import FunctionPattern, Replacement, has_attribute_beyond, is_op
from tosa_ext.transforms.inexact import Inexactness

OP_HOOKS = (
    *("infer", "infer_entries", "folded", "fold", "is_identity", "moves_data"),
    *("verify_types", "verify_", "parse", "print"),
    *("type_row", "row_types", "has_plain_meaning", "unchanged_operand", "simplified", "needs", "level_checks"),
)
ATTRIBUTE_HOOKS = (
    *("parse_parameter", "parse_parameters", "print_parameter", "print_parameters", "verify"),
    *("storage_type", "dtype", "info", "nearest", "literal_type"),
)


def guard_hooks(cls: Any, hooks: tuple[str, ...], origin: Origin) -> None:
    for hook in hooks:
        guard = origin.guard(f"in `{hook}` of '{cls.name}'", Error, ParseError, VerifyException)
        member = inspect.getattr_static(cls, hook, None)
        # An inherited built-in method is not wrapped, so that others can still tell that the user did not override it.
        if inspect.isfunction(member) and hook not in vars(cls) and member.__module__.startswith("tosa_ext."):
            continue
        # The printer recognises an op without a custom form by this very function.
        if member is Operation.print:
            continue
        if isinstance(member, classmethod):
            setattr(cls, hook, classmethod(guard(member.__func__)))
        elif inspect.isfunction(member):
            setattr(cls, hook, guard(member))


def checking_rule(infer: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(infer)
    def checked(*arguments: Any) -> TensorInfo | list[TensorInfo]:
        returned = infer(*arguments)
        return list(map(_checked_info, returned)) if isinstance(returned, list | tuple) else _checked_info(returned)

    return checked


def _checked_info(info: object) -> TensorInfo:
    """What a shape rule returned, with its shape as a tuple of Python integers. A rule may use lists or numpy."""
    if not isinstance(info, TensorInfo) or not isinstance(info.element, Attribute):
        raise TypeError(f"it must return a TensorInfo, such as x.with_shape((2, 3)), got {info!r}")
    if info.shape is None:
        return info
    if not all(size is None or (isinstance(size, int | np.integer) and size >= 0) for size in info.shape):
        raise TypeError(f"a shape is a tuple of sizes, each None or an integer from 0 up, got {info.shape!r}")
    return info.with_shape(tuple(None if size is None else int(size) for size in info.shape))


def guard_pass(cls: type[ModulePass], origin: Origin) -> None:
    apply = cls.apply

    def apply_and_verify(instance: ModulePass, ctx: Context, op: ModuleOp) -> None:
        with origin.guard(f"in the pass '{cls.name}'", Error):
            apply(instance, ctx, op)
        with origin.guard(f"the pass '{cls.name}' left invalid IR"):
            verify(op)

    setattr(cls, "apply", apply_and_verify)  # noqa: B010


def guarded_declaration(
    declare: Callable[..., Any], op_types: tuple[type[Operation], ...], origin: Origin
) -> Callable[[Operation], Sequence[Inexactness]]:
    @origin.guard("in the declaration of inexactness")
    def declared(op: Operation) -> Sequence[Inexactness]:
        returned = declare(op) if any(is_op(op, op_type) for op_type in op_types) else None
        entries = returned if isinstance(returned, list | tuple) else [] if returned is None else [returned]
        require(all(isinstance(each, Inexactness) for each in entries), f"expected an Inexactness, got {returned!r}")
        return entries

    return declared


@dataclass(frozen=True)
class GuardedPattern(RewritePattern):
    pattern: RewritePattern
    origin: Origin

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        with self.origin.guard(f"in the rewrite of '{op.name}'", Error):
            self.pattern.match_and_rewrite(op, rewriter)


@dataclass(frozen=True)
class GuardedFunctionPattern(FunctionPattern):
    """An `Error` from the user's function refuses the op. An invalid return value is a `Mistake`."""

    origin: Origin

    def matches(self, op: Operation) -> bool:
        """Ops with an attribute that another proposal has added are skipped, since the rewrite would drop it."""
        return isinstance(op, self.op_types) and any(
            is_op(op, each) and not has_attribute_beyond(op, each) for each in self.op_types
        )

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if self.matches(op):
            with self.origin.guard(f"in the rewrite of '{op.name}'", Error):
                super().match_and_rewrite(op, rewriter)

    def finish(self, op: Operation, new: Replacement, previous: Operation | None, rewriter: PatternRewriter) -> None:
        with self.origin.guard(f"in the rewrite of '{op.name}'"):
            super().finish(op, new, previous, rewriter)
