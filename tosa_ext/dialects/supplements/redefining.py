"""Changing the definition of one of xDSL's ops in a subclass, which xDSL's passes still take for that op."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from xdsl.irdl import IRDLOperation, get_accessors_from_op_def

OpT = TypeVar("OpT", bound=IRDLOperation)


def redefined(**changes: Any) -> Callable[[type[OpT]], type[OpT]]:
    """A decorator that replaces fields of the `OpDef`. If only the format changes, the op keeps xDSL's verifier."""

    def redefine(cls: type[OpT]) -> type[OpT]:
        members = get_accessors_from_op_def(replace(cls.get_irdl_definition(), **changes), vars(cls).get("verify_"))
        for key in ("parse", "print") if changes.keys() == {"assembly_format"} else members:
            setattr(cls, key, members[key])
        return cls

    return redefine
