"""Ops of which we know nothing, kept in the generic form under `--allow-unregistered-dialect`."""

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import OpTrait
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoTerminator

NAME_ATTRIBUTE = "op_name__"
"""Where xDSL keeps such an op's name."""


class UnknownOp(UnregisteredOp):
    """One class for all names, where xDSL makes one for each that cannot be pickled."""

    @classmethod
    def has_trait(cls, trait: type[OpTrait] | OpTrait, *, value_if_unregistered: bool = True) -> bool:
        """It may have any structure, but nothing may count on its being pure or a constant."""
        return value_if_unregistered and trait in (IsTerminator, NoTerminator, IsolatedFromAbove)
