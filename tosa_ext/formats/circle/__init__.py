"""The reader of `.circle` and `.tflite` files, which share their schema but for a few numbers."""

from dataclasses import replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from tosa_ext.errors import Error, Place
from tosa_ext.formats.circle.model_file import ModelFile
from tosa_ext.formats.circle.module import ModelReader
from tosa_ext.formats.registry import ModelBytes
from tosa_ext.mistakes import Mistake


def read(file: ModelBytes, context: Context, input_shapes: object) -> ModuleOp:
    try:
        return ModelReader(ModelFile(file.data), context).module()
    except Mistake:
        raise
    except Error as error:
        raise Error(error.message, replace(error.place or Place(), file=file.name)) from None
