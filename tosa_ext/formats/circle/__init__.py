"""The reader and the writer of `.circle` and `.tflite` files, which share their schema but for a few numbers."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from tosa_ext.formats.circle.model_file import ModelFile
from tosa_ext.formats.circle.module import ModelReader
from tosa_ext.formats.registry import ModelBytes


def read(file: ModelBytes, context: Context, input_shapes: object) -> ModuleOp:
    return ModelReader(ModelFile(file.data), context).module()
