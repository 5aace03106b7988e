"""From a file's bytes to the schema's tables, which are untyped, and checked access to them."""

import struct
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

from circle_schema.v0_10 import circle

from tosa_ext.errors import Error, require

Table: TypeAlias = Any
schema: Any = circle

_RETIRED_FIELDS = {"ResizeBilinearOptionsT": 2}
_LONG_OPCODE = 127


class _StrictBytes(bytes):
    """flatbuffers slices its strings out, and would not notice one that the end of the file cuts short."""

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice) and (key.stop or 0) > len(self):
            raise IndexError
        return super().__getitem__(key)


class ModelFile:
    def __init__(self, data: bytes) -> None:
        require(data[4:8] in (b"CIR0", b"TFL3"), "this is no Circle or TFLite model: it lacks the mark CIR0 or TFL3")
        self.is_tflite = data[4:8] == b"TFL3"
        self._data = _StrictBytes(data)
        try:
            root = schema.Model.Model.GetRootAs(self._data)
            graphs = [root.Subgraphs(index) for index in range(root.SubgraphsLength())]
            # Each takes a 4-byte reference, unless the file lists the same ones over and over.
            self.table_count: int = sum(graph.TensorsLength() + graph.OperatorsLength() for graph in graphs)
            require(4 * self.table_count <= len(data), "the file is damaged: it lists more than it can hold")
            self.model = schema.Model.ModelT.InitFromObj(root)
            self._newer = {
                operator
                for graph, unpacked in zip(graphs, self.model.subgraphs or (), strict=True)
                for index, operator in enumerate(unpacked.operators or ())
                if _has_unknown_fields(graph.Operators(index), operator)
            }
        except (struct.error, IndexError, TypeError, ValueError, OverflowError):
            raise Error("the file is truncated or damaged: it refers to bytes that it does not have") from None
        require(graphs, "the model has no subgraph")

    def has_unknown_options(self, operator: Table) -> bool:
        return operator in self._newer

    def opcode(self, operator: Table) -> str:
        """The schema's name for the op, or a custom op's own."""
        code = entry(self.model.operatorCodes, operator.opcodeIndex, "operator code")
        number = code.builtinCode if code.deprecatedBuiltinCode in (0, _LONG_OPCODE) else code.deprecatedBuiltinCode
        name = enum_names("BuiltinOperator").get(number, f"operator {number}")
        return custom_opcode(text(code.customCode)) if name == "CUSTOM" else name

    def contents(self, index: int) -> memoryview:
        """A buffer's bytes, which a large model keeps after the tables."""
        if index == 0 and not self.model.buffers:
            return memoryview(b"")
        buffer = entry(self.model.buffers, index, "buffer")
        if buffer.offset <= 1:
            return memoryview(b"" if buffer.data is None else buffer.data)
        require(buffer.offset + buffer.size <= len(self._data), f"buffer {index} reaches past the end of the file")
        return memoryview(self._data)[buffer.offset : buffer.offset + buffer.size]


def custom_opcode(code: str) -> str:
    return f"CUSTOM {code}"


def _has_unknown_fields(packed: Table, operator: Table) -> bool:
    """Whether a later schema wrote options that ours lacks, and so would drop without a word."""
    options = operator.builtinOptions or operator.builtinOptions2
    if options is None:
        return bool(operator.builtinOptionsType or operator.builtinOptions2Type)
    known = len(vars(options)) + _RETIRED_FIELDS.get(type(options).__name__, 0)
    table = packed.BuiltinOptions() if operator.builtinOptions else packed.BuiltinOptions2()
    return any(table.Offset(4 + 2 * field) for field in range(known, known + 4))


@cache
def enum_names(enum: str) -> Mapping[int, str]:
    cases = vars(getattr(getattr(schema, enum), enum))
    return {number: name for name, number in cases.items() if not name.startswith("_")}


def default_options(name: str) -> Table:
    return getattr(getattr(schema, name), f"{name}T")()


def entry(tables: Sequence[Table] | None, index: int, what: str) -> Table:
    if tables is None or not 0 <= index < len(tables):
        raise Error(f"the file refers to {what} {index}, but has {len(tables or ())} of them")
    return tables[index]


def numbers(vector: Any) -> list[Any]:
    return [] if vector is None else list(vector.tolist())


def text(name: bytes | None) -> str:
    return (name or b"").decode(errors="replace")
