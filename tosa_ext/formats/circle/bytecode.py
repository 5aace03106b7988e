"""The code of a model that LiteRT has compiled for an NPU. It follows the tables, and a custom op says where."""

from collections.abc import Callable, Sequence

import numpy as np
from flatbuffers import flexbuffers

from tosa_ext.errors import require
from tosa_ext.formats.circle.model_file import ModelFile, custom_opcode
from tosa_ext.formats.circle.tables import Table

DISPATCH = custom_opcode("DISPATCH_OP")
_OFFSET, _SIZE = "bytecode_offset", "bytecode_size"
_PAGE = 4096


def bytecode_place(options: bytes | memoryview | None) -> tuple[int, int] | None:
    """The offset and the size, unless the options have another form than a FlexBuffers map of those."""
    try:
        entries = flexbuffers.GetRoot(bytes(options or b"")).AsMap
        return entries[_OFFSET].AsInt, entries[_SIZE].AsInt
    except Exception:
        return None


def bytecode_of(file: ModelFile, operator: Table) -> memoryview | None:
    if file.opcode(operator) != DISPATCH or (place := bytecode_place(file.custom_bytes(operator))) is None:
        return None
    code = memoryview(file.data)[max(place[0], 0) :][: place[1]]
    return code if len(code) == place[1] else None


def with_bytecode(pack: Callable[[], bytes], dispatches: Sequence[tuple[Table, bytes]]) -> bytes:
    """Each operator's code keeps its offset, unless the tables have grown into it."""
    tables = pack()
    end, parts, has_moved = len(tables), [], False
    offsets: dict[bytes, int] = {}
    for operator, code in dispatches:
        options = bytearray(operator.customOptions)
        old = (bytecode_place(bytes(options)) or (0, 0))[0]
        if code not in offsets:
            offsets[code] = old if end <= old <= end + 16 * _PAGE else end + -end % _PAGE
            parts += [bytes(offsets[code] - end), code]
            end = offsets[code] + len(code)
        if offsets[code] != old:
            fits = flexbuffers.GetRoot(options).AsMap[_OFFSET].MutateInt(offsets[code])
            require(fits, f"the options of a {DISPATCH} have no room for the new offset of its code")
            operator.customOptions, has_moved = np.frombuffer(options, np.uint8), True
    return b"".join([pack() if has_moved else tables, *parts]) if parts else tables
