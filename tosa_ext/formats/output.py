"""Writing an output file so that a failure leaves the old one as it was."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO, TextIO

from tosa_ext.errors import Error, Place
from tosa_ext.formats.registry import IDENTIFIER_BYTES, format_identified, format_named


@contextmanager
def output_file(name: str, *, is_model: bool = False) -> Iterator[BinaryIO]:
    """A stream whose contents replace the file if the block succeeds. `-` is standard output."""
    if name in ("-", "/dev/stdout"):
        yield sys.stdout.buffer
        return
    try:
        if not is_model:
            _refuse_model(name)
        # A device or a pipe cannot be replaced, only written to.
        special = name.endswith(os.sep) or (os.path.exists(name) and not os.path.isfile(name))
        with open(name, "wb") if special else _replacing(Path(os.path.realpath(name))) as stream:
            yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"cannot write the file: {error.strerror}", Place(name)) from None


@contextmanager
def output_text(name: str) -> Iterator[TextIO]:
    """The same for text, which is UTF-8 whatever the locale."""
    with output_file(name) as stream:
        text = TextIOWrapper(stream, "utf-8", newline="")
        try:
            yield text
        finally:
            text.detach()


def _refuse_model(name: str) -> None:
    """Nothing else may take a model's name, or a model's place."""
    if format := format_named(name):
        raise Error(f"this output is no {format.suffix} model; give it another suffix", Place(name))
    if os.path.isfile(name) and os.access(name, os.R_OK):
        with open(name, "rb") as existing:
            if format := format_identified(existing.read(IDENTIFIER_BYTES)):
                raise Error(f"the file is a {format.suffix} model, which this output would destroy", Place(name))


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".tosa-ext-{os.urandom(8).hex()}")
    try:
        with draft.open("xb") as stream:
            yield stream
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
