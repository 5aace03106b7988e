"""From a file's bytes to the schema's tables, which are untyped, and checked access to them."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

from circle_schema.v0_10 import circle
from flatbuffers import number_types

from tosa_ext.errors import Error, Place, require
from tosa_ext.formats.circle.fields import BLOCK_SHAPE, DATA_FORMAT, EXTERNAL_BUFFER, has_unknown_fields, is_set
from tosa_ext.formats.circle.kinds import CIRCLE_FILE, TFLITE_FILE

Table: TypeAlias = Any
schema: Any = circle

LONG_OPCODE = 127
"""In the old field of one byte, it says that the code is in the new field."""


class _StrictBytes(bytes):
    """flatbuffers slices its strings out, and would not notice one that the end of the file cuts short."""

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice) and (key.stop or 0) > len(self):
            raise IndexError
        return super().__getitem__(key)


class ModelFile:
    def __init__(self, data: bytes) -> None:
        require(data[4:8] in (b"CIR0", b"TFL3"), "this is no Circle or TFLite model: it lacks the mark CIR0 or TFL3")
        self.kind = TFLITE_FILE if data[4:8] == TFLITE_FILE.identifier else CIRCLE_FILE
        self.data = data
        self._newer_options: set[Table] = set()
        try:
            root = schema.Model.Model.GetRootAs(_StrictBytes(data))
            graphs = [root.Subgraphs(index) for index in range(root.SubgraphsLength())]
            # Each takes a 4-byte reference, unless the file lists the same ones over and over.
            self.table_count: int = sum(graph.TensorsLength() + graph.OperatorsLength() for graph in graphs)
            require(4 * self.table_count <= len(data), "the file is damaged: it lists more than it can hold")
            self.model = schema.Model.ModelT.InitFromObj(root)
            self._check(root, self.model)
        except (struct.error, IndexError, TypeError, ValueError, OverflowError):
            raise Error("the file is truncated or damaged: it refers to bytes that it does not have") from None
        require(graphs, "the model has no subgraph")

    @property
    def is_tflite(self) -> bool:
        return self.kind is TFLITE_FILE

    def has_unknown_options(self, operator: Table) -> bool:
        return operator in self._newer_options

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

    def _bytes(self, vector: Any, offset: int, size: int, what: str) -> memoryview | None:
        """A large model keeps them after the tables."""
        if offset <= 1 or (vector is not None and len(vector)):
            return None if vector is None else memoryview(vector)
        require(offset + size <= len(self.data), f"{what} reaches past the end of the file")
        return memoryview(self.data)[offset : offset + size]

    def _check(self, packed: Table, table: Table) -> None:
        """Look at the fields that unpacking has left out or misread, in a table and in all that it holds."""
        name = type(table).__name__.removesuffix("T")
        if has_unknown_fields(packed._tab, table):
            raise Error(f"a table {name} has fields of a newer schema, which might change the result")
        if name == "SubGraph" and not self.is_tflite and packed._tab.GetSlot(4 + 2 * DATA_FORMAT, 0, _BYTE):
            raise Error("a subgraph's data_format is CHANNELS_FIRST; only CHANNELS_LAST is supported")
        if name == "Operator":
            self._check_options(packed, table)
        elif name == "Tensor":
            self._check_tensor(packed, table)
        else:
            for pair in _inner_tables(packed, table):
                self._check(*pair)

    def _check_options(self, packed: Table, operator: Table) -> None:
        for union, number, options in (
            ("BuiltinOptions", operator.builtinOptionsType, operator.builtinOptions),
            ("BuiltinOptions2", operator.builtinOptions2Type, operator.builtinOptions2),
        ):
            if number not in enum_names(union) or (options and has_unknown_fields(getattr(packed, union)(), options)):
                self._newer_options.add(operator)

    def _check_tensor(self, packed: Table, tensor: Table) -> None:
        try:
            if self.is_tflite and packed._tab.GetSlot(4 + 2 * EXTERNAL_BUFFER, 0, number_types.Uint32Flags):
                raise Error("external buffers are not supported")
            require(not tensor.compressionType, "compressed tensors are not supported")
            for pair in _inner_tables(packed, tensor):
                self._check(*pair)
            if tensor.quantization is not None and tensor.quantization.detailsType:
                tensor.quantization.details = self._blocks(packed.Quantization())
        except Error as error:
            raise Error(error.message, Place(name=text(tensor.name))) from None

    def _blocks(self, quantization: Table) -> Table:
        """The two kinds of file number the kinds of quantization differently."""
        packed = quantization.Details()
        if quantization.DetailsType() != self.kind.blockwise or packed is None:
            raise Error("MX, multi-axis and custom quantization are not supported")
        blocks = schema.BlockwiseQuantization.BlockwiseQuantizationT.InitFromBuf(packed.Bytes, packed.Pos)
        has_shape = is_set(packed, BLOCK_SHAPE) and packed.VectorLen(packed.Offset(4 + 2 * BLOCK_SHAPE))
        if has_shape or has_unknown_fields(packed, blocks, also_known=1):
            raise Error("blockwise quantization is supported with a block_size only, and not with a block_shape")
        return blocks


_BYTE = number_types.Int8Flags
_INNER_TABLES = {
    "ModelT": ("operatorCodes", "subgraphs", "buffers", "metadata", "signatureDefs"),
    "SubGraphT": ("tensors", "operators"),
    "TensorT": ("quantization", "sparsity", "variantTensors"),
    "SparsityParametersT": ("dimMetadata",),
    "SignatureDefT": ("inputs", "outputs"),
}


def _inner_tables(packed: Table, table: Table) -> Iterator[tuple[Table, Table]]:
    for member in _INNER_TABLES.get(type(table).__name__, ()):
        if (inner := getattr(table, member)) is not None:
            read = getattr(packed, member[0].upper() + member[1:])
            yield from (
                zip(map(read, range(len(inner))), inner, strict=True) if isinstance(inner, list) else [(read(), inner)]
            )


def custom_opcode(code: str) -> str:
    return f"CUSTOM {code}"


@cache
def enum_names(enum: str) -> Mapping[int, str]:
    cases = vars(getattr(getattr(schema, enum), enum))
    return {number: name for name, number in cases.items() if not name.startswith("_")}


@cache
def enum_numbers(enum: str) -> Mapping[str, int]:
    return {name: number for number, name in enum_names(enum).items()}


def new_table(table_name: str, /, **members: Any) -> Table:
    """With the schema's defaults for the other members."""
    table = getattr(getattr(schema, table_name), f"{table_name}T")()
    vars(table).update(members)
    return table


def entry(tables: Sequence[Table] | None, index: int, what: str) -> Table:
    if tables is None or not 0 <= index < len(tables):
        raise Error(f"the file refers to {what} {index}, but has {len(tables or ())} of them")
    return tables[index]


def numbers(vector: Any) -> list[Any]:
    return [] if vector is None else vector if isinstance(vector, list) else list(vector.tolist())


def text(name: bytes | str | None) -> str:
    return name if isinstance(name, str) else (name or b"").decode(errors="replace")
