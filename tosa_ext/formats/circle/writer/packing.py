"""From a model's tables and buffers to the file's bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers

from tosa_ext.errors import Error
from tosa_ext.formats.circle.tables import Table, new_table, schema

_ALIGNMENT = 16
"""The schema asks for it, since runtimes use constants where they lie in the file."""
_MOST_INLINE_BYTES = 2**31 - 2**27
"""A flatbuffer ends at 2 GB, so the buffers of a larger model follow it."""


class Buffers:
    """Equal bytes are stored once."""

    def __init__(self) -> None:
        self._indices: dict[bytes, int] = {b"": 0}

    def add(self, data: bytes) -> int:
        return self._indices.setdefault(data, len(self._indices))

    def contents(self) -> list[bytes]:
        return list(self._indices)


@dataclass(frozen=True)
class _InlineBuffer:
    """The schema's generated class does not align the bytes."""

    data: bytes

    def Pack(self, builder: Any) -> Any:
        if self.data:
            builder.Prep(_ALIGNMENT, len(self.data))
            vector = builder.CreateByteVector(self.data)
        schema.Buffer.BufferStart(builder)
        if self.data:
            schema.Buffer.BufferAddData(builder, vector)
        return schema.Buffer.BufferEnd(builder)


def packed_model(model: Table, buffers: Sequence[bytes], identifier: bytes) -> bytes:
    if (size := sum(len(data) + 2 * _ALIGNMENT for data in buffers)) <= _MOST_INLINE_BYTES:
        model.buffers = list(map(_InlineBuffer, buffers))
        return _flatbuffer(model, identifier, size)
    # The offsets depend on the size of the tables, which does not depend on the offsets' values.
    model.buffers = [new_table("Buffer", offset=int(bool(data)), size=len(data)) for data in buffers]
    end, parts = len(_flatbuffer(model, identifier)), []
    for table, data in zip(model.buffers[1:], buffers[1:], strict=True):
        parts += [bytes(-end % _ALIGNMENT), data]
        table.offset = end + -end % _ALIGNMENT
        end = table.offset + len(data)
    return b"".join([_flatbuffer(model, identifier), *parts])


def _flatbuffer(model: Table, identifier: bytes, size_of_data: int = 0) -> bytes:
    room_for_tables = 200 * sum(len(subgraph.tensors) + len(subgraph.operators) for subgraph in model.subgraphs)
    builder = flatbuffers.Builder(min(size_of_data + room_for_tables + 1024, flatbuffers.Builder.MAX_BUFFER_SIZE - 1))
    try:
        builder.Finish(model.Pack(builder), identifier)
    except flatbuffers.builder.BuilderSizeError:
        raise Error("the model's tables need more than the 2 GB that a flatbuffer can hold") from None
    return bytes(memoryview(builder.Bytes)[builder.Head() :])
