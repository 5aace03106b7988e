"""From a file's bytes to tables. The generated code is slower, and would drop the fields that it lacks."""

import struct
from typing import Any

import numpy as np

from tosa_ext.errors import Error
from tosa_ext.formats.circle.fields import TEXT, FieldType, InnerTable, OptionsChoice, TableChoice, layouts
from tosa_ext.formats.circle.kinds import FileKind
from tosa_ext.formats.circle.tables import Table, enum_names, new_table, table_class

_MOST_REUSE = 16
"""Tables may share their parts, so a small file could stand for a huge model."""
_RETIRED_OPTIONS = {"ResizeBilinearOptions": 2}
"""The slots that a table of options has no members for."""


class _StrictBytes(bytes):
    """flatbuffers slices its strings out, and would not notice one that the end of the file cuts short."""

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice) and (key.stop or 0) > len(self):
            raise IndexError
        return super().__getitem__(key)


class Unpacker:
    def __init__(self, data: bytes, kind: FileKind) -> None:
        self.newer_options: set[Table] = set()
        """The operators whose options are of a table, or have a field, that our schema lacks."""
        self._data, self._layouts = _StrictBytes(data), layouts(kind)
        self._budget = _MOST_REUSE * len(data)

    def model(self) -> Table:
        try:
            return self._table("Model", self._target(0))
        except (struct.error, IndexError, TypeError, ValueError, OverflowError):
            raise Error("the file is truncated or damaged: it refers to bytes that it does not have") from None

    def _table(self, name: str, start: int) -> Table:
        layout, offsets, table = self._layouts[name], self._offsets(start), new_table(name)
        if any(offsets[len(layout) :]):
            raise Error(f"a table {name} has fields of a newer schema, which might change the result")
        previous: Any = 0
        for (member, type), offset in zip(layout.items(), offsets, strict=False):
            if type is None or not offset:
                previous = 0
                continue
            if isinstance(type, OptionsChoice):
                previous = self._options(table, enum_names(type.union).get(previous), self._target(start + offset))
            else:
                previous = self._value(type, start + offset, previous, is_counted=name != "Buffer")
            setattr(table, member, previous)
        return table

    def _value(self, type: FieldType, position: int, previous: Any, is_counted: bool) -> Any:
        if isinstance(type, str) and type != TEXT:
            return self._number(type, position)
        start = self._target(position)
        if isinstance(type, TableChoice):
            return self._table(type.tables[previous], start) if previous in type.tables else None
        if isinstance(type, InnerTable) and not type.is_list:
            return self._table(type.name, start)
        count, first = self._number("I", start), start + 4
        if isinstance(type, InnerTable):
            return [self._table(type.name, self._target(first + 4 * index)) for index in range(count)]
        self._spend(count * is_counted)
        return (
            np.frombuffer(self._data, type, count, first)
            if isinstance(type, np.dtype)
            else self._data[first : first + count]
        )

    def _options(self, operator: Table, name: str | None, start: int) -> Table | None:
        if name in (None, "NONE"):
            self.newer_options.update([operator] if name is None else [])
            return None
        options, offsets = table_class(name).InitFromBuf(self._data, start), self._offsets(start)
        self._spend(sum(len(each) for each in vars(options).values() if isinstance(each, bytes | np.ndarray)))
        if any(offsets[len(vars(options)) + _RETIRED_OPTIONS.get(str(name), 0) :]):
            self.newer_options.add(operator)
        return options

    def _offsets(self, start: int) -> tuple[int, ...]:
        """For each slot of a table, where its field is within the table, or 0."""
        directory = start - self._number("i", start)
        if directory < 0:
            raise IndexError
        count = max(0, self._number("H", directory) - 4) // 2
        # Each table needs a reference of 4 bytes, unless the file lists the same ones over and over.
        self._spend(4 * _MOST_REUSE + count)
        return struct.unpack_from(f"<{count}H", self._data, directory + 4)

    def _target(self, position: int) -> int:
        return position + self._number("I", position)

    def _number(self, code: str, position: int) -> int:
        number: int = struct.unpack_from("<" + code, self._data, position)[0]
        return number

    def _spend(self, size: int) -> None:
        self._budget -= size
        if self._budget < 0:
            raise Error("the file is truncated or damaged: it lists more than it can hold")
