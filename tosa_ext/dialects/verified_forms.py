"""Sparing the verifier an op that is just like one that it has passed.

Models repeat their layers, and a pass leaves most ops as they were. The rules of a pure built-in op see only its class,
types and attributes, and the constants among its operands. Those are immutable, so their identities stand for them.
"""

from collections.abc import Hashable
from functools import lru_cache

from xdsl.ir import Operation
from xdsl.traits import Pure

from tosa_ext.dialects.base import TensorOp

_OF_DIALECTS = tuple(f"tosa_ext.dialects.{name}" for name in ("circle.", "tosa.", "tosa_ext"))


class VerifiedForms:
    """The forms of the ops that passed this verification and the one before it."""

    def __init__(self) -> None:
        self._current: dict[Hashable, object] = {}
        """Each form, with the objects whose identities are in it: no other may take one of those while it is kept."""
        self._previous: dict[Hashable, object] = {}

    def start_verification(self) -> None:
        """Older forms are dropped, or they would keep alive the weights that a pass has replaced."""
        self._previous, self._current = self._current, {}

    def form_of(self, op: Operation) -> tuple[Hashable, object] | None:
        """A key, and the objects that it stands for; None for an op whose rules may look at more than that."""
        if op.regions or op.successors or not _has_local_rules(type(op)):
            return None
        parts: list[object] = [type(op), *op.properties.values(), *op.attributes.values()]
        parts += [result.type for result in op.results]
        for operand in op.operands:
            parts += (type(owner := operand.owner), operand.type)
            if isinstance(owner, TensorOp) and not owner.operands:
                parts += owner.properties.values()
                if not _has_local_rules(type(owner)):
                    return None
        return (len(op.results), *op.properties, None, *op.attributes, *map(id, parts)), parts

    def has_passed(self, form: tuple[Hashable, object]) -> bool:
        key, _ = form
        if key in self._previous:
            self.add(form)
        return key in self._current

    def add(self, form: tuple[Hashable, object]) -> None:
        self._current.setdefault(*form)


@lru_cache(maxsize=1024)
def _has_local_rules(op_type: type[Operation]) -> bool:
    return op_type.__module__.startswith(_OF_DIALECTS) and issubclass(op_type, TensorOp) and op_type.has_trait(Pure)
