"""TOSA 1.0, spelled as LLVM 22 spells it."""

from tosa_ext.dialects.tosa.base import TOSA, ShapeType, TosaOp
from tosa_ext.dialects.tosa.builder import TosaBuilder
from tosa_ext.dialects.tosa.constants import ConstOp, ConstShapeOp
from tosa_ext.dialects.tosa.gather import GatherOp
from tosa_ext.dialects.tosa.layout import ConcatOp, ReshapeOp, SliceOp, TransposeOp
from tosa_ext.dialects.tosa.resize import ResizeMode, ResizeOp

__all__ = [
    "TOSA",
    "ConcatOp",
    "ConstOp",
    "ConstShapeOp",
    "GatherOp",
    "ReshapeOp",
    "ResizeMode",
    "ResizeOp",
    "ShapeType",
    "SliceOp",
    "TosaBuilder",
    "TosaOp",
    "TransposeOp",
]
