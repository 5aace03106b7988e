"""The fields of a file's tables that the reader passes over, and finding those that no schema we know has.

The tables of options are not listed here: an op's `OPERATOR` accounts for each of their fields.
"""

import struct
from collections.abc import Mapping
from typing import Any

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

DATA_FORMAT = 5
"""The slot in a Circle subgraph, which Circle's later schemas have retired and ONE's tools still may meet."""
EXTERNAL_BUFFER = 10
"""The slot in a TFLite tensor. A Circle tensor has its compression there."""
BLOCK_SHAPE = 3
"""The slot in TFLite's blockwise quantization, which Circle's lacks."""

_UNLISTED_SLOTS = {"ModelT": 2, "SubGraphT": 1, "SignatureDefT": 1, "ResizeBilinearOptionsT": 2}
"""For each class of Circle's schema, the slots that it has no member for: retired ones, and TFLite's own."""


def is_set(packed: Any, slot: int) -> bool:
    """`packed` is a `flatbuffers` table."""
    return bool(packed.Offset(4 + 2 * slot))


def has_unknown_fields(packed: Any, unpacked: object, also_known: int = 0) -> bool:
    """Whether a later schema wrote fields that ours lacks, and so would drop without a word."""
    known = len(vars(unpacked)) + _UNLISTED_SLOTS.get(type(unpacked).__name__, 0) + also_known
    directory = packed.Pos - struct.unpack_from("<i", packed.Bytes, packed.Pos)[0]
    (size,) = struct.unpack_from("<H", packed.Bytes, directory)
    return any(packed.Bytes[directory + 4 + 2 * known : directory + size])
