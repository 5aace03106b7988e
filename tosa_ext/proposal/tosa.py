"""The TOSA dialect, as proposals see it: each op's class, and the names listed here."""

# ruff: noqa: F403, F405
from tosa_ext.dialects.tosa import *
from tosa_ext.transforms.builder import Builder as TosaBuilder
from tosa_ext.transforms.tosa_needs import refuse_draft

__all__ = [
    "DRAFT",
    "TOSA",
    "Bound",
    "ConvolutionOp",
    "ErrorIf",
    "LevelCheck",
    "NanMode",
    "Need",
    "PureTosaOp",
    "ResizeMode",
    "RoundingMode",
    "ShapeType",
    "TargetEnvAttr",
    "TosaBuilder",
    "TosaOp",
    "TypeRow",
    "i48",
    "nan_mode_prop",
    "refuse_draft",
    "stored_elements",
]
__all__ += [op.__name__ for op in TOSA.ops]
