"""Whether an op's custom form states all of the op. If it does not, the op is printed in the generic form."""

from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.printer import Printer
from xdsl.traits import IsTerminator

from tosa_ext.dialects.base import TensorOp

_IMPLIED_BY_THE_LISTS = ("operandSegmentSizes", "resultSegmentSizes")


def has_custom_form(op: Operation) -> bool:
    """An op whose custom form cannot state everything may say so itself, with a method of this name."""
    return type(op).print is not Operation.print and getattr(op, "has_custom_form", lambda: True)()


def is_always_complete(op: Operation) -> bool:
    """Whether the op's custom form is known to state everything, so that it needs no trial."""
    if isinstance(op, TensorOp) and not op.regions:
        return type(op).print is TensorOp.print or _is_built_in(type(op))
    return isinstance(op, ModuleOp)


def _is_built_in(op_type: type[TensorOp]) -> bool:
    """A built-in op's form is covered by tests, and may leave out an attribute that follows from the others."""
    return op_type.__module__.startswith("tosa_ext.dialects.")


class CustomFormTrial:
    """Prints one op's custom form, and notes which parts of the op it prints or looks at."""

    def __init__(self, op: Operation) -> None:
        self.ops: set[Operation] = set()
        self.values: set[SSAValue] = set()
        self.keys: set[str] = set()
        self._op = op
        self._watched_op = object.__new__(type(op))
        """A copy of the op that notes each attribute which is looked up in it."""
        watched = {name: _WatchedEntries(getattr(op, name), self.keys) for name in ("properties", "attributes")}
        vars(self._watched_op).update(vars(op), **watched)

    def try_form(self, printer: Printer) -> bool:
        """Print the custom form, and say whether it was complete."""
        try:
            self._watched_op.print(printer)
        except (AssertionError, AttributeError, LookupError, NotImplementedError, TypeError, ValueError):
            # Some of xDSL's forms count on more than its verifiers check.
            if isinstance(self._op, TensorOp):
                raise
            return False
        return self._is_complete()

    def _is_complete(self) -> bool:
        op = self._op
        entries = (op.properties | op.attributes).items()
        # An op that builds its region from the rest has checked that in `has_custom_form`.
        regions = () if getattr(op, "IMPLIES_REGION", False) else op.regions
        blocks = [block for region in regions for block in region.blocks]
        return (
            self.values.issuperset(op.operands)
            and all(key in self.keys or _is_implied(op, key, value) for key, value in entries)
            and all(self.values.issuperset(block.args) for block in blocks)
            and all(inner in self.ops or _is_empty_terminator(inner) for block in blocks for inner in block.ops)
        )


class _WatchedEntries(dict[str, Attribute]):
    def __init__(self, entries: dict[str, Attribute], seen: set[str]) -> None:
        super().__init__(entries)
        self._seen = seen

    def __getitem__(self, key: str) -> Attribute:
        self._seen.add(key)
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        self._seen.add(key)
        return super().get(key, default)


def _is_implied(op: Operation, key: str, value: Attribute) -> bool:
    if isinstance(op, TensorOp) and key in op.PROPS:
        is_inherited = _is_built_in(op.ORIGINAL) and key in op.ORIGINAL.PROPS and type(op).print is op.ORIGINAL.print
        return is_inherited or op.PROPS[key].unwrap(value) == op.PROPS[key].default
    definition = op.get_irdl_definition().properties.get(key) if isinstance(op, IRDLOperation) else None
    return key in _IMPLIED_BY_THE_LISTS or (definition is not None and definition.default_value == value)


def _is_empty_terminator(op: Operation) -> bool:
    """A terminator that says nothing, which the forms of xDSL's ops leave out and put back."""
    is_empty = not (op.operands or op.successors or op.regions or op.properties or op.attributes)
    return is_empty and op.get_trait(IsTerminator) is not None and not isinstance(op.parent_op(), TensorOp)
