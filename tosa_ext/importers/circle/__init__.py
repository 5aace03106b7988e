"""The reader of `.circle` and `.tflite` files, which share their schema but for a few numbers."""

from dataclasses import replace
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tosa_ext.errors import Error, Place
from tosa_ext.importers.circle.model_file import ModelFile
from tosa_ext.importers.circle.module import ModelReader

APPLIES_INPUT_SHAPES = False


def import_model(path: Path) -> ModuleOp:
    try:
        return ModelReader(ModelFile(path.read_bytes())).module()
    except Error as error:
        raise Error(error.message, replace(error.place or Place(), file=str(path))) from None
