"""A model's description, its metadata, and the archive of associated files, such as labels, that may end the file."""

import io
import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tosa_ext import limits
from tosa_ext.dialects.circle import note_keys
from tosa_ext.errors import Error, quoted
from tosa_ext.formats.circle.model_file import ModelFile
from tosa_ext.formats.circle.notes import Notes, text_or_bytes
from tosa_ext.formats.circle.tables import Table, new_table, numbers, text

_MEMORY_PLAN = "OfflineMemoryAllocation"
"""Three words of header, the last of them a count, and then an offset for each of the model's tensors."""
_ABOUT_THE_GRAPH = (_MEMORY_PLAN, "model_control_dependencies", "ONE_op_table")
"""These refer to tensors or operators by their numbers, so they hold for an unchanged graph only."""
_ARCHIVE_END = b"PK\x05\x06"
"""It starts a zip archive's last record, which has 22 bytes and a comment of up to 64 KB."""


def model_notes(file: ModelFile) -> dict[str, Any]:
    """An entry of metadata without a name is one of the schema's older `metadata_buffer`."""
    model = file.model
    entries: list[dict[str, Any]] = [{"data": file.contents(index)} for index in numbers(model.metadataBuffer)]
    for each in model.metadata or ():
        entries.append({"name": text(each.name), "data": file.contents(each.buffer)})
        if text(each.name) in _ABOUT_THE_GRAPH:
            entries[-1]["graph"], order = _fingerprint(model.subgraphs)
            entries[-1]["tensors"] = np.array(order, np.int32) if text(each.name) == _MEMORY_PLAN else None
    limits.TENSOR_BYTES.check(sum(each["data"].nbytes for each in entries))
    return {
        note_keys.DESCRIPTION: text(model.description) or None,
        note_keys.METADATA: [each | {"data": text_or_bytes(each["data"])} for each in entries] or None,
        note_keys.ASSOCIATED_FILES: _associated_files(file.data) or None,
    }


def add_metadata(model: Table, noted: Notes, add_buffer: Callable[[bytes], int]) -> None:
    model.description = noted.text(note_keys.DESCRIPTION)
    for each in noted.listed(note_keys.METADATA):
        name, data = each.text("name"), each.data("data") or b""
        if name is None:
            model.metadataBuffer = [*(model.metadataBuffer or ()), add_buffer(data)]
            continue
        if (expected := each.text("graph")) is not None:
            fingerprint, order = _fingerprint(model.subgraphs)
            if fingerprint != expected:
                reason = "it refers to the model's tensors or operators by number, and they have changed"
                logging.getLogger("tosa_ext").warning(f"the metadata {quoted(name)} is left out: {reason}")
                continue
            if (old_order := each.numbers("tensors", np.int32)) is not None:
                data = _renumbered_plan(data, old_order.tolist(), order, model.subgraphs)
        model.metadata = [*(model.metadata or ()), new_table("Metadata", name=name, buffer=add_buffer(data))]


def _fingerprint(subgraphs: Sequence[Table]) -> tuple[str, list[int]]:
    """A digest of the graph that does not depend on its tensors' numbers, and those numbers in order of first use."""
    import hashlib

    digest, first = hashlib.sha256(), 0
    order: dict[int, int] = {}
    for subgraph in subgraphs:
        tensors = subgraph.tensors or ()
        for user in (subgraph, *(subgraph.operators or ())):
            for indices in (user.inputs, user.outputs):
                used = [
                    (order.setdefault(first + index, len(order)), numbers(tensors[index].shape), tensors[index].type)
                    for index in numbers(indices)
                    if 0 <= index < len(tensors)
                ]
                digest.update(repr(used).encode())
        first += len(tensors)
    return digest.hexdigest()[:16], list(order)


def _renumbered_plan(data: bytes, old: Sequence[int], new: Sequence[int], subgraphs: Sequence[Table]) -> bytes:
    words = np.frombuffer(data[: len(data) // 4 * 4], "<i4").tolist()
    planned, offsets = dict(enumerate(words[3:])), [-1] * sum(len(subgraph.tensors) for subgraph in subgraphs)
    for before, after in zip(old, new, strict=False):
        offsets[after] = planned.get(before, -1)
    return np.array([*words[:2], len(offsets), *offsets], "<i4").tobytes()


def _associated_files(data: bytes) -> list[dict[str, Any]]:
    """Weights may look like the end of an archive by chance, so bytes that are no whole archive are passed over."""
    if _ARCHIVE_END not in data[-(2**16) - 22 :]:
        return []
    import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.TENSOR_BYTES.check(sum(each.file_size for each in archive.infolist()))
            return [{"name": each.filename, "data": archive.read(each)} for each in archive.infolist()]
    except Error:
        raise
    except Exception:
        return []


def with_associated_files(data: bytes, noted: Notes) -> bytes:
    if not (files := noted.listed(note_keys.ASSOCIATED_FILES)):
        return data
    import zipfile

    stream = io.BytesIO(data)
    stream.seek(0, io.SEEK_END)
    with zipfile.ZipFile(stream, "w") as archive:
        for each in files:
            archive.writestr(zipfile.ZipInfo(each.text("name") or "unnamed"), each.data("data") or b"")
    return stream.getvalue()
