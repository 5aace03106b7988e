"""Signatures: the keys of a model's entry points, and the names that callers use for their inputs and outputs.

A function's note lists, for each signature, pairs of such a name and the name of the tensor that it stands for. So a
pair still finds its tensor after inputs and outputs have been added, removed or reordered.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, StringAttr
from xdsl.dialects.func import FuncOp

from tosa_ext.dialects.functions import SIGNATURE_KEY, SIGNATURES_KEY
from tosa_ext.errors import Error, quoted, require
from tosa_ext.formats.circle.notes import NO_NOTES, Notes
from tosa_ext.formats.circle.tables import Table, entry, new_table, numbers, text

_SIDES = ("inputs", "outputs")


class _TensorsByName:
    """The inputs or the outputs of a subgraph come before its other tensors of the same name."""

    def __init__(self, subgraph: Table, side: str) -> None:
        self.edge: dict[int, None] = dict.fromkeys(numbers(getattr(subgraph, side)))
        self.bearers: dict[str, list[int]] = defaultdict(list)
        self.references: dict[int, list[Any]] = {}
        for index in dict.fromkeys([*self.edge, *range(len(subgraph.tensors or ()))]):
            name = text(entry(subgraph.tensors, index, "tensor").name)
            self.references[index] = [name, len(self.bearers[name])] if self.bearers[name] else [name]
            self.bearers[name].append(index)


def signature_notes(subgraph: Table, signatures: Sequence[tuple[int, Table]], in_order: bool) -> list[dict[str, Any]]:
    """For the signatures of one subgraph, each with its position among the model's."""
    sides = {side: _TensorsByName(subgraph, side) for side in _SIDES}
    notes: list[dict[str, Any]] = []
    for position, signature in signatures:
        note: dict[str, Any] = {"key": text(signature.signatureKey) if notes else None}
        note["position"] = None if in_order else position
        for side, tensors in sides.items():
            pairs = getattr(signature, side) or ()
            for pair in pairs:
                entry(subgraph.tensors, pair.tensorIndex, "tensor")
            note[side] = [[text(pair.name), *tensors.references[pair.tensorIndex]] for pair in pairs]
            listed = {pair.tensorIndex for pair in pairs}
            omitted = [["", *tensors.references[index]] for index in tensors.edge if index not in listed]
            note[f"omitted_{side}"] = omitted or None
            note[f"inner_{side}"] = [text(pair.name) for pair in pairs if pair.tensorIndex not in tensors.edge] or None
        notes.append(note)
    return notes


def signature_tables(function: FuncOp, subgraph: Table, index: int) -> list[tuple[int | None, Table]]:
    """Each with its position, if that is fixed. An input or output that no note names has its tensor's name."""
    attributes = Notes(function.attributes)
    own_key = attributes.text(SIGNATURE_KEY)
    own_key = function.sym_name.data if own_key is None else own_key
    sides = {side: _TensorsByName(subgraph, side) for side in _SIDES}
    return [
        (
            note.integer("position"),
            new_table(
                "SignatureDef",
                signatureKey=own_key if note.text("key") is None else note.text("key"),
                subgraphIndex=index,
                **{side: _tensor_maps(note, side, tensors) for side, tensors in sides.items()},
            ),
        )
        for note in attributes.listed(SIGNATURES_KEY) or [NO_NOTES]
    ]


def _tensor_maps(note: Notes, side: str, tensors: _TensorsByName) -> list[Table]:
    # A cut may leave a former output inside the graph. It stays in the signature only if the model had it so.
    inner = {name.data for name in note.items(f"inner_{side}", StringAttr, "names")}
    pairs = [(name, index) for name, index in _pairs(note, side, tensors) if index in tensors.edge or name in inner]
    covered = {index for _, index in (*pairs, *_pairs(note, f"omitted_{side}", tensors))}
    taken = {name for name, _ in pairs}
    for index in (index for index in tensors.edge if index not in covered):
        name = tensors.references[index][0]
        while name in taken:
            name += f"_{index}"
        taken.add(name)
        pairs.append((name, index))
    return [new_table("TensorMap", name=name, tensorIndex=index) for name, index in pairs]


def _pairs(note: Notes, key: str, tensors: _TensorsByName) -> list[tuple[str, int]]:
    """Without those whose tensor is gone."""
    pairs = []
    for listed in note.items(key, ArrayAttr, "lists"):
        match listed.data:
            case (StringAttr(data=name), StringAttr(data=tensor)):
                number = 0
            case (StringAttr(data=name), StringAttr(data=tensor), IntegerAttr() as counted):
                number = counted.value.data
            case _:
                raise Error(f"each of a signature's {key} must be two names: its own, and its tensor's")
        pairs += [(name, index) for index in tensors.bearers.get(tensor, [])[number:][:1]]
    return pairs


def in_file_order(signatures: Sequence[tuple[int | None, Table]]) -> list[Table]:
    keys: set[str] = set()
    for _, signature in signatures:
        require(signature.signatureKey not in keys, f"two signatures have the key {quoted(signature.signatureKey)}")
        keys.add(signature.signatureKey)
    return [table for _, table in sorted(signatures, key=lambda pair: (pair[0] is None, pair[0] or 0))]
