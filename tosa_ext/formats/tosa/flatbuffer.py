"""Flatbuffer tables as dictionaries, by a layout that is data. A damaged file is an `Error`, whatever its bytes."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

import flatbuffers
import numpy as np

from tosa_ext.errors import Error

Table: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class ScalarField:
    code: str
    """As in `struct`."""
    default: int = 0


@dataclass(frozen=True)
class VectorField:
    """A list of strings or of tables."""

    entry: "FieldKind"


@dataclass(frozen=True)
class UnionField:
    """A table of one of several layouts. The field before it holds the layout's number, counted from 1."""

    members: Sequence[Mapping[str, "FieldKind"]]


TEXT, BYTES, INTS = "text", "bytes", "ints"
BOOL, BYTE, INT, ENUM, SIZE = ScalarField("?"), ScalarField("B"), ScalarField("i"), ScalarField("I"), ScalarField("Q")

FieldKind: TypeAlias = ScalarField | VectorField | UnionField | str | Mapping[str, "FieldKind"]
TableLayout: TypeAlias = Mapping[str, FieldKind]
"""A table's fields, in the order of the schema."""

UNKNOWN_FIELDS = "unknown fields"
"""A decoded table has this key if it holds more fields than its layout."""

_DAMAGED = "the file is damaged or cut short"
_MOST_REUSE = 16
"""Decoding may read this many times the file's size. Tables can share parts, so a small file could take for ever."""
_SLOT_WRITERS = {"?": "Bool", "B": "Uint8", "i": "Int32", "I": "Uint32", "Q": "Uint64"}


def decode(data: bytes, layout: TableLayout) -> Table:
    decoder = _Decoder(memoryview(data), _MOST_REUSE * len(data))
    return decoder.table(decoder.target(0), layout)


def overwrite(data: bytearray, layout: TableLayout, path: Sequence[str], number: int) -> None:
    """Change the scalar that `path` leads to from the root table. It must be stored, and so differ from its default."""
    decoder, at, kind = _Decoder(memoryview(data), len(data)), 0, cast(Any, layout)
    for key in path:
        at = decoder.target(at)
        offset = decoder.offsets(at)[list(kind).index(key)]
        assert offset
        at, kind = at + offset, kind[key]
    struct.pack_into(f"<{kind.code}", data, at, number)


@dataclass
class _Decoder:
    data: memoryview
    budget: int

    def span(self, start: int, size: int) -> memoryview:
        self.budget -= size
        if start < 0 or start + size > len(self.data) or self.budget < 0:
            raise Error(_DAMAGED)
        return self.data[start : start + size]

    def number(self, code: str, at: int) -> int:
        value: int = struct.unpack(f"<{code}", self.span(at, struct.calcsize(code)))[0]
        return value

    def target(self, at: int) -> int:
        return at + self.number("I", at)

    def offsets(self, at: int) -> tuple[int, ...]:
        """Where each field of the table is, counted from the table's start; 0 for a field that is left out."""
        directory = at - self.number("i", at)
        count = max(0, self.number("H", directory) - 4) // 2
        return struct.unpack(f"<{count}H", self.span(directory + 4, 2 * count))

    def table(self, at: int, layout: TableLayout) -> Table:
        offsets = self.offsets(at)
        table: Table = {UNKNOWN_FIELDS: True} if any(offsets[len(layout) :]) else {}
        previous: Any = None
        for index, (key, kind) in enumerate(layout.items()):
            offset = offsets[index] if index < len(offsets) else 0
            if isinstance(kind, UnionField):
                kind = kind.members[previous - 1] if 0 < previous <= len(kind.members) else {}
            if isinstance(kind, ScalarField):
                table[key] = self.number(kind.code, at + offset) if offset else kind.default
            else:
                table[key] = self.value(self.target(at + offset), kind) if offset else _absent(kind)
            previous = table[key]
        return table

    def value(self, at: int, kind: FieldKind) -> Any:
        if isinstance(kind, Mapping):
            return self.table(at, kind)
        count, start = self.number("I", at), at + 4
        if isinstance(kind, VectorField):
            self.span(start, 4 * count)
            return [self.value(self.target(start + 4 * index), kind.entry) for index in range(count)]
        if kind == INTS:
            return struct.unpack(f"<{count}i", self.span(start, 4 * count))
        if kind == BYTES:
            return self.span(start, count)
        try:
            return str(self.span(start, count), "utf-8")
        except UnicodeDecodeError:
            raise Error("the file has a name that is not UTF-8") from None


def _absent(kind: FieldKind) -> Any:
    return None if isinstance(kind, Mapping) else "" if kind == TEXT else b"" if kind == BYTES else ()


def encode(table: Table, layout: TableLayout, identifier: bytes) -> bytes:
    builder = flatbuffers.Builder()
    try:
        builder.Finish(_encoded(builder, table, layout), identifier)
    except flatbuffers.builder.BuilderSizeError:
        raise Error("the graph needs more than the 2 GB that a flatbuffer can hold") from None
    return bytes(builder.Output())


def _encoded(builder: Any, value: Any, kind: FieldKind) -> Any:
    """Write the value, and return its offset in the buffer."""
    if kind == TEXT:
        return builder.CreateString(value)
    if kind == INTS:
        return builder.CreateNumpyVector(np.array(value, "<i4"))
    if kind == BYTES:
        builder.Prep(8, len(value))
        return builder.CreateByteVector(value)
    if isinstance(kind, VectorField):
        entries = [_encoded(builder, entry, kind.entry) for entry in value]
        builder.StartVector(4, len(entries), 4)
        for entry in reversed(entries):
            builder.PrependUOffsetTRelative(entry)
        return builder.EndVector()
    assert isinstance(kind, Mapping)
    return _encoded_table(builder, value, kind)


def _encoded_table(builder: Any, table: Table, layout: TableLayout) -> Any:
    """Write a table. Empty strings and vectors are written too, since Arm's readers expect them."""
    children, previous = {}, 0
    for key, kind in layout.items():
        kind = kind.members[previous - 1] if isinstance(kind, UnionField) else kind
        if isinstance(kind, ScalarField):
            previous = table.get(key, kind.default)
        elif (value := table.get(key, _absent(kind))) is not None:
            children[key] = _encoded(builder, value, kind)
    builder.StartObject(len(layout))
    for index, (key, kind) in enumerate(layout.items()):
        if isinstance(kind, ScalarField):
            write = getattr(builder, f"Prepend{_SLOT_WRITERS[kind.code]}Slot")
            write(index, table.get(key, kind.default), kind.default)
        elif key in children:
            builder.PrependUOffsetTRelativeSlot(index, children[key], 0)
    return builder.EndObject()
