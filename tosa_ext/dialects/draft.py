"""How the TOSA 1.1 draft comes in. It is a proposal that is loaded on first need, and that all others override.

An op of TOSA 1.0 takes the draft's class only if 1.0 would refuse it, so a valid 1.0 program is never changed.
"""

import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from xdsl.ir import Operation

from tosa_ext.dialects.base import TensorInfo, TensorOp
from tosa_ext.dialects.base.op_set import define_op
from tosa_ext.errors import Error

_MODULE = "tosa_ext.draft"
_MATMUL = "tosa.matmul"
_OPS_WITH_WIDER_RULES = {_MATMUL, "tosa.conv2d", "tosa.conv3d", "tosa.depthwise_conv2d", "tosa.transpose_conv2d"}
"""These may need the draft even with the types of TOSA 1.0. A matmul may need it for its shapes alone."""


def draft() -> Any:
    """The draft's `Proposal`, which this call loads."""
    return import_module(_MODULE).proposal


def draft_type(name: str) -> Any:
    return next(each for each in draft().definitions.attributes if each.name == name)


def loaded_draft() -> Any:
    """None as long as nothing has needed it, and so no op or type of the draft exists."""
    return getattr(sys.modules.get(_MODULE), "proposal", None)


def is_amended_by_draft(op: Operation) -> bool:
    return loaded_draft() is not None and drafted_class(type(op)) is type(op)


@cache
def drafted_class(op_type: Any) -> Any:
    """The class with the draft's amendment, beneath a user's if it is one. None if the draft does not amend the op."""
    named = (each for each in draft().amendments if each.name == op_type.name)
    amended = next((each for each in named if issubclass(op_type, each.ORIGINAL)), None)
    if amended is None or issubclass(amended, op_type):
        return amended
    if issubclass(op_type, amended):
        return op_type
    rows = tuple(dict.fromkeys((*op_type.ROWS, *amended.ROWS)))
    return define_op(type(op_type.__name__, (op_type, amended), {"ROWS": rows, "__module__": op_type.__module__}))


def as_drafted(op: Any) -> Any:
    """A view of the op as the draft has it, which is no part of the module; or the op, if the draft adds nothing."""
    op_type = drafted_class(op.__class__)
    if op_type in (None, type(op)):
        return op
    view = object.__new__(op_type)
    vars(view).update(vars(op))
    return view


def apply_draft(module: Operation) -> None:
    """Give the draft's class to each op that breaks a rule of TOSA 1.0 which the draft has changed."""
    is_loaded = loaded_draft() is not None
    for op in module.walk():
        if (op.name in _OPS_WITH_WIDER_RULES or (is_loaded and op.name.startswith("tosa."))) and _needs_draft(op):
            op.__class__ = drafted_class(type(op))


def inferred_by_either_version(op: TensorOp, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
    """Apply the shape rule of TOSA 1.0, or else the draft's, which may be the only one to allow newly found sizes."""
    try:
        return op.inferred_shapes(operands)
    except Error as error:
        with suppress(Error):
            if op.name == _MATMUL:
                view: TensorOp = as_drafted(op)
                return view.inferred_shapes(operands)
        raise error


def _needs_draft(op: Any) -> bool:
    has_row = _has_row(op)
    if has_row and op.name != _MATMUL:
        return False
    if (passed := _checks_passed(op)) == 2 or (view := as_drafted(op)) is op:
        return False
    # With the draft's types, it is the draft's rules that tell what else is wrong.
    return _checks_passed(view) > passed or (not has_row and _has_row(view))


def _has_row(op: Any) -> bool:
    """The module is not verified yet, so an op may fail in any way. The verifier will report it."""
    try:
        return bool(op.matching_rows())
    except Exception:
        return False


def _checks_passed(op: Any) -> int:
    """0 if the op cannot be read, 1 if it breaks a rule that the verifier lets through, and otherwise 2."""
    passed = 0
    try:
        op.verify_()
        passed = 1
        op.verify_error_ifs()
    except Exception:
        return passed
    return 2
