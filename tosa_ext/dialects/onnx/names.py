"""Where an op came from in its model: the names of its node and of its tensors are its location."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr, FusedLoc, NameLoc, NoneAttr, StringAttr
from xdsl.ir import BlockArgument, OpResult, SSAValue

from tosa_ext.dialects.base import name_location, place_of
from tosa_ext.dialects.tensor_names import result_names

NODE_NUMBER_KEY = "tosa_ext.node_number"
"""Where only a model's resizes are read, the attribute that gives each its place in the file."""
NODE_COUNT_KEY = "tosa_ext.node_count"
"""And the module's attribute that says how many nodes the file has."""


def node_location(name: str, outputs: Sequence[str]) -> NameLoc:
    """The node's name, around the names of its outputs."""
    if list(outputs) in ([name], []):
        return name_location(name)
    parts = list(map(name_location, outputs))
    return NameLoc(StringAttr(name), parts[0] if len(parts) == 1 else FusedLoc(ArrayAttr(parts), NoneAttr()))


def tensor_name(value: SSAValue) -> str:
    """The model's name for the value; empty if it has none."""
    if isinstance(value, BlockArgument):
        return place_of(value.location).name or value.name_hint or ""
    assert isinstance(value, OpResult)
    names = result_names(value.op)
    return (names[value.index] if names else "") or place_of(value.op.location).name or ""
