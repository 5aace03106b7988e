"""The two kinds of file, and the few numbers in which they differ."""

from collections.abc import Mapping
from dataclasses import dataclass

from tosa_ext.errors import Error
from tosa_ext.formats.circle.tables import enum_names

_CIRCLE_TYPES = enum_names("TensorType")
_SHARED_TYPES = {number: name for number, name in _CIRCLE_TYPES.items() if number >= 0}
_TFLITE_TYPES = _SHARED_TYPES | {19: "INT2", 20: "UINT4", 21: "FLOAT8_E4M3FN", 22: "FLOAT8_E5M2"}


@dataclass(frozen=True)
class FileKind:
    suffix: str
    identifier: bytes
    schema_version: int
    type_names: Mapping[int, str]
    """The schema's name for each number of a tensor's type."""
    blockwise: int
    """The number of blockwise quantization among the kinds of quantization."""

    def type_number(self, name: str) -> int:
        for number, known in self.type_names.items():
            if known == name:
                return number
        raise Error(f"a {self.suffix} file has no tensors of type {name[:80]}")


CIRCLE_FILE = FileKind(".circle", b"CIR0", 0, _CIRCLE_TYPES, blockwise=3)
TFLITE_FILE = FileKind(".tflite", b"TFL3", 3, _TFLITE_TYPES, blockwise=2)
