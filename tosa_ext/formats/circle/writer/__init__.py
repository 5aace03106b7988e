"""Writing a module of Circle ops as a model. What the reader noted in attributes goes back into the file."""

from xdsl.dialects.builtin import ModuleOp

from tosa_ext.formats.circle.kinds import CIRCLE_FILE, TFLITE_FILE
from tosa_ext.formats.circle.writer.model import ModelWriter


def write_circle(module: ModuleOp, tosa_version: object) -> bytes:
    return ModelWriter(module, CIRCLE_FILE).contents()


def write_tflite(module: ModuleOp, tosa_version: object) -> bytes:
    return ModelWriter(module, TFLITE_FILE).contents()
