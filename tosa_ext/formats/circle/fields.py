"""The fields of a file's tables, in the order of their slots, and the few that the reader passes over.

The tables of options are not listed here: an op's `OPERATOR` accounts for each of their fields.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from tosa_ext.formats.circle.kinds import TFLITE_FILE, FileKind

HARMLESS: Mapping[str, str] = {
    "Model.version": "it numbers the schema, and differs between the two kinds of file",
    "Model.external_buffer_groups": "a tensor that has an external buffer is refused",
    "Model.external_buffers": "a tensor that has an external buffer is refused",
    "SubGraph.debug_metadata_index": "only debuggers read it",
    "Operator.debug_metadata_index": "only debuggers read it",
    "Operator.custom_options_format": "the schema has one format, and no runtime reads the field",
    "Tensor.has_rank": "it counts only for an empty shape, where it tells a scalar from an unknown rank",
}
"""Each other field shapes the module, or else makes the reader refuse the file."""


@dataclass(frozen=True)
class InnerTable:
    name: str
    is_list: bool = False


@dataclass(frozen=True)
class TableChoice:
    """One of several tables. The field before it holds the table's number."""

    tables: Mapping[int, str]


@dataclass(frozen=True)
class OptionsChoice:
    """The same for the tables of options, which the schema's union of this name lists."""

    union: str


FieldType: TypeAlias = str | np.dtype[np.generic] | InnerTable | TableChoice | OptionsChoice | None
"""A number is its code in `struct`, and a vector its dtype. None is for a field that is not read."""

TEXT = "s"
_BYTES, _INTS, _FLOATS = np.dtype("u1"), np.dtype("<i4"), np.dtype("<f4")
_INDICES = TableChoice({1: "Int32Vector", 2: "Uint16Vector", 3: "Uint8Vector"})


def _list(name: str) -> InnerTable:
    return InnerTable(name, is_list=True)


def layouts(kind: FileKind) -> Mapping[str, Mapping[str, FieldType]]:
    """Fields are spelled as in the schema's generated classes."""
    is_tflite = kind is TFLITE_FILE
    return {
        "Model": {
            "version": None,
            "operatorCodes": _list("OperatorCode"),
            "subgraphs": _list("SubGraph"),
            "description": TEXT,
            "buffers": _list("Buffer"),
            "metadataBuffer": _INTS,
            "metadata": _list("Metadata"),
            "signatureDefs": _list("SignatureDef"),
            "externalBufferGroups": None,
            "externalBuffers": None,
        },
        "OperatorCode": {"deprecatedBuiltinCode": "b", "customCode": TEXT, "version": "i", "builtinCode": "i"},
        "SubGraph": {
            "tensors": _list("Tensor"),
            "inputs": _INTS,
            "outputs": _INTS,
            "operators": _list("Operator"),
            "name": TEXT,
            # Circle's later schemas have retired this field, but older files may set it.
            **({} if is_tflite else {"dataFormat": "b"}),
            "debugMetadataIndex": None,
        },
        "Tensor": {
            "shape": _INTS,
            "type": "b",
            "buffer": "I",
            "name": TEXT,
            "quantization": InnerTable("QuantizationParameters"),
            "isVariable": "?",
            "sparsity": InnerTable("SparsityParameters"),
            "shapeSignature": _INTS,
            "hasRank": "?",
            "variantTensors": _list("VariantSubType"),
            **({"externalBuffer": "I"} if is_tflite else {"compressionType": "b"}),
        },
        "VariantSubType": {"shape": _INTS, "type": "b", "hasRank": "?"},
        "QuantizationParameters": {
            "min": _FLOATS,
            "max": _FLOATS,
            "scale": _FLOATS,
            "zeroPoint": np.dtype("<i8"),
            "detailsType": "B",
            "details": TableChoice({kind.blockwise: "BlockwiseQuantization"}),
            "quantizedDimension": "i",
        },
        "BlockwiseQuantization": {"scales": "i", "zeroPoints": "i", "blockSize": "i", "blockShape": _INTS},
        "SparsityParameters": {"traversalOrder": _INTS, "blockMap": _INTS, "dimMetadata": _list("DimensionMetadata")},
        "DimensionMetadata": {
            "format": "b",
            "denseSize": "i",
            "arraySegmentsType": "B",
            "arraySegments": _INDICES,
            "arrayIndicesType": "B",
            "arrayIndices": _INDICES,
        },
        "Int32Vector": {"values": _INTS},
        "Uint16Vector": {"values": np.dtype("<u2")},
        "Uint8Vector": {"values": _BYTES},
        "Operator": {
            "opcodeIndex": "I",
            "inputs": _INTS,
            "outputs": _INTS,
            "builtinOptionsType": "B",
            "builtinOptions": OptionsChoice("BuiltinOptions"),
            "customOptions": _BYTES,
            "customOptionsFormat": None,
            "mutatingVariableInputs": _BYTES,
            "intermediates": _INTS,
            "largeCustomOptionsOffset": "Q",
            "largeCustomOptionsSize": "Q",
            "builtinOptions2Type": "B",
            "builtinOptions2": OptionsChoice("BuiltinOptions2"),
            "debugMetadataIndex": None,
        },
        "Buffer": {"data": _BYTES, "offset": "Q", "size": "Q"},
        "Metadata": {"name": TEXT, "buffer": "I"},
        "SignatureDef": {
            "inputs": _list("TensorMap"),
            "outputs": _list("TensorMap"),
            "signatureKey": TEXT,
            "deprecatedTag": None,
            "subgraphIndex": "I",
        },
        "TensorMap": {"name": TEXT, "tensorIndex": "I"},
    }
