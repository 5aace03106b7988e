"""A name for each value of a function: the model's name for the tensor, or else the value's name in the text.

Names may collide, and a lowering makes several ops from one, so each value is also given a key of its own.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    FusedLoc,
    LocationAttr,
    NameLoc,
    NoneAttr,
    NoneType,
    StringAttr,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from tosa_ext.dialects.base import ConstantOp, name_location, place_of
from tosa_ext.dialects.functions import NAME_KEY, input_names
from tosa_ext.dialects.value_names import written_name
from tosa_ext.errors import quoted

_LONGEST_KEY = 1000


def results_location(names: Sequence[str]) -> LocationAttr:
    """The location of a model's op that computes the tensors of these names."""
    parts = list(map(name_location, names))
    # Of a list of names, the printer keeps only the first, unless the list stands inside a name.
    return parts[0] if len(parts) == 1 else NameLoc(StringAttr(names[0]), FusedLoc(ArrayAttr(parts), NoneAttr()))


def result_names(op: Operation) -> list[str]:
    """The model's name for each of an op's results; none if the op's location does not tell."""
    names = _names_in(op.location)
    # An op that was fused from several bears all their names, and which of their tensors it computes is unknown.
    return names if len(names) == len(op.results) else names * len(op.results) if len(names) == 1 else []


def pass_on_names(op: Operation, replacements: Sequence[SSAValue | None]) -> None:
    """Give the new ops that define the replacements of an op's several results the name of one each."""
    if len(op.results) > 1 and len(names := _names_in(op.location)) == len(replacements):
        for name, value in zip(names, replacements, strict=True):
            if isinstance(value, OpResult) and len(value.op.results) == 1 and value.op.location == op.location:
                value.op.location = name_location(name)


def _names_in(location: Attribute) -> list[str]:
    # An ONNX node has a name of its own, around those of its tensors.
    if isinstance(location, NameLoc) and (inner := _names_in(location.location)):
        return inner
    parts = cast(ArrayAttr, location.locations).data if isinstance(location, FusedLoc) else [location]
    return [name for part in parts if (name := place_of(part).name) is not None]


def output_names(function: FuncOp) -> list[str | None]:
    """A model's name for each output."""
    entries: Sequence[DictionaryAttr] = function.res_attrs.data if function.res_attrs else ()
    names = [name.data if isinstance(name := each.data.get(NAME_KEY), StringAttr) else None for each in entries]
    return names or [None] * len(function.function_type.outputs)


class TensorNames:
    def __init__(self, function: FuncOp) -> None:
        self.bearers: dict[str, list[SSAValue]] = defaultdict(list)
        """The values of each name, in the order of the program."""
        for name, value in dict.fromkeys(_named_values(function)):
            self.bearers[_storable(name)].append(value)
        self.keys: dict[str, SSAValue] = {}
        """Each value, under its name or else as `name#N`, where N counts the values of that name from 0."""
        others = []
        for name, values in self.bearers.items():
            first = self.meant_by(name)[0]
            if self._is_free(name):
                self.keys[name] = first
            others += [(f"{name}#{at}", each) for at, each in enumerate(values) if self.keys.get(name) is not each]
        for key, value in others:
            while not self._is_free(key):
                key += "'"
            self.keys[key] = value

    def _is_free(self, key: str) -> bool:
        """In an .npz file, numpy takes `x.npy` for `x`."""
        return not any(each in self.keys for each in (key, f"{key}.npy", key.removesuffix(".npy")))

    def meant_by(self, name: str) -> list[SSAValue]:
        """The values of this name, but for those that a lowering made on the way to another of them."""
        values = self.bearers.get(name, [])
        if len(values) < 2:
            return values
        makers = {value.owner for value in values}
        ends = [value for value in values if not _is_step_to(value, makers)]
        return [value for value in ends if not isinstance(value.owner, ConstantOp)] or ends


def _is_step_to(value: SSAValue, makers: Container[object]) -> bool:
    is_lowered = isinstance(value, OpResult) and value.op.dialect_name() in ("tosa", "tosa_ext")
    return is_lowered and any(use.operation in makers for use in value.uses)


def _named_values(function: FuncOp) -> Iterator[tuple[str, SSAValue]]:
    """An output may have two names."""
    for argument, name in zip(function.args, input_names(function), strict=True):
        yield name or written_name(argument) or f"arg{argument.index}", argument
    last = function.get_return_op()
    outputs = [pair for pair in zip(output_names(function), last.operands if last else (), strict=False) if pair[0]]
    named_outputs = {value for _, value in outputs}
    for op in function.body.walk():
        names = result_names(op)
        for result in op.results:
            if names and names[result.index]:
                yield names[result.index], result
            elif result not in named_outputs and not isinstance(result.type, NoneType):
                yield written_name(result) or op.name, result
    yield from ((name or "", value) for name, value in outputs)


def _storable(name: str) -> str:
    """A name that an archive can hold, and a command line too."""
    return (name if name.isprintable() else quoted(name)[1:-1])[:_LONGEST_KEY]
