"""Making an op of a user's class, with a check of what the class declares."""

import inspect
from contextlib import suppress

from xdsl.ir import Operation

from tosa_ext.dialects.base import TensorOp
from tosa_ext.dialects.base.op_set import OpT, define_op
from tosa_ext.dialects.base.properties import Prop
from tosa_ext.errors import Error, require
from tosa_ext.mistakes import Origin
from tosa_ext.proposal import guards

_TAKEN_NAMES = {*dir(TensorOp), *inspect.get_annotations(Operation), "element"}


def defined_op(cls: type[OpT], origin: Origin) -> type[OpT]:
    for key, member in vars(cls).items():
        _check_member(key, member)
    define_op(cls)
    if getattr(cls, "OPERATOR", None) is not None:
        # Only for an op of a Circle model, since the schema is slow to import.
        from tosa_ext.formats.circle.options import check_operator

        check_operator(cls)
    if not cls.infer.__module__.startswith("tosa_ext."):
        setattr(cls, "infer", guards.checking_rule(cls.infer))  # noqa: B010
    guards.guard_hooks(cls, guards.OP_HOOKS, origin)
    return cls


def _check_member(key: str, member: object) -> None:
    """Refuse declarations that xDSL would take, and trip over later."""
    if inspect.isfunction(member):
        declares = member.__name__.endswith(("_prop", "_def")) and member.__name__ != key
        require(not declares, f"'{key}' needs a call: {member.__name__}(...)")
    elif isinstance(member, Prop) or (type(member).__module__.startswith("xdsl.irdl") and key != "traits"):
        require(key not in _TAKEN_NAMES, f"every op has a '{key}' already; choose another name")
    if isinstance(member, Prop) and not member.required and member.default is not None:
        with suppress(TypeError, ValueError):
            if member.accepts(member.wrap(member.default)):
                return
        raise Error(f"the default of '{key}' must be {member.expected}, got {member.default!r}")
