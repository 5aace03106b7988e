"""A model's tables, and the parts of them that the two kinds of file mean differently."""

from tosa_ext.errors import require
from tosa_ext.formats.circle.kinds import CIRCLE_FILE, TFLITE_FILE
from tosa_ext.formats.circle.tables import Table, entry, enum_names, text
from tosa_ext.formats.circle.unpacking import Unpacker
from tosa_ext.kernels import Array

LONG_OPCODE = 127
"""In the old field of one byte, it says that the code is in the new field."""


class ModelFile:
    def __init__(self, data: bytes) -> None:
        require(data[4:8] in (b"CIR0", b"TFL3"), "this is no Circle or TFLite model: it lacks the mark CIR0 or TFL3")
        self.kind = TFLITE_FILE if data[4:8] == TFLITE_FILE.identifier else CIRCLE_FILE
        self.data, self._unpacker = data, Unpacker(data, self.kind)
        self.model = self._unpacker.model()
        require(graphs := self.model.subgraphs, "the model has no subgraph")
        self.table_count = sum(len(graph.tensors or ()) + len(graph.operators or ()) for graph in graphs)
        self.states_ranks = any(tensor.hasRank for graph in graphs for tensor in graph.tensors or ())
        is_channels_last = not any(getattr(graph, "dataFormat", 0) for graph in graphs)
        require(is_channels_last, "a subgraph's data_format is CHANNELS_FIRST; only CHANNELS_LAST is supported")

    @property
    def is_tflite(self) -> bool:
        return self.kind is TFLITE_FILE

    def has_unknown_options(self, operator: Table) -> bool:
        return operator in self._unpacker.newer_options

    def operator_code(self, operator: Table) -> Table:
        return entry(self.model.operatorCodes, operator.opcodeIndex, "operator code")

    def opcode(self, operator: Table) -> str:
        """The schema's name for the op, or a custom op's own."""
        code = self.operator_code(operator)
        number, old = code.builtinCode, code.deprecatedBuiltinCode
        # LiteRT takes the greater of the two. Circle's own codes are negative, and its tools trust the old field.
        number = max(number, old) if self.is_tflite or old == LONG_OPCODE else old or number
        name = None if self.is_tflite and number < 0 else enum_names("BuiltinOperator").get(number)
        return custom_opcode(text(code.customCode)) if name == "CUSTOM" else name or f"operator {number}"

    def contents(self, index: int) -> memoryview:
        """A buffer's bytes. The runtime takes buffer 0 for an empty one, whatever it holds."""
        if index == 0 and (self.is_tflite or not self.model.buffers):
            return memoryview(b"")
        buffer = entry(self.model.buffers, index, "buffer")
        return self._bytes(buffer.data, buffer.offset, buffer.size, f"buffer {index}") or memoryview(b"")

    def custom_bytes(self, operator: Table) -> memoryview | None:
        offset, size = operator.largeCustomOptionsOffset, operator.largeCustomOptionsSize
        return self._bytes(operator.customOptions, offset, size, "an operator's block of custom options")

    def _bytes(self, vector: Array | None, offset: int, size: int, what: str) -> memoryview | None:
        """A large model keeps them after the tables."""
        if offset <= 1 or (vector is not None and len(vector)):
            return None if vector is None else vector.data
        require(offset + size <= len(self.data), f"{what} reaches past the end of the file")
        return memoryview(self.data)[offset : offset + size]


def custom_opcode(code: str) -> str:
    return f"CUSTOM {code}"
