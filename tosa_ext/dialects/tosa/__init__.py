"""TOSA 1.0, spelled as LLVM 22 spells it."""

from tosa_ext.dialects.tosa.base import TOSA, ShapeType, TosaOp
from tosa_ext.dialects.tosa.builder import TosaBuilder
from tosa_ext.dialects.tosa.constants import ConstOp, ConstShapeOp
from tosa_ext.dialects.tosa.conversion import ApplyScaleOp, CastOp, RescaleOp, RoundingMode, TableOp
from tosa_ext.dialects.tosa.convolution import Conv2DOp, Conv3DOp, DepthwiseConv2DOp, MatMulOp, TransposeConv2DOp
from tosa_ext.dialects.tosa.fft import FFT2dOp, RFFT2dOp
from tosa_ext.dialects.tosa.gather import GatherOp
from tosa_ext.dialects.tosa.layout import ConcatOp, ReshapeOp, SliceOp, TransposeOp
from tosa_ext.dialects.tosa.pooling import ArgMaxOp, AvgPool2dOp, MaxPool2dOp
from tosa_ext.dialects.tosa.resize import ResizeMode, ResizeOp

__all__ = [
    "TOSA",
    "ApplyScaleOp",
    "ArgMaxOp",
    "AvgPool2dOp",
    "CastOp",
    "ConcatOp",
    "ConstOp",
    "ConstShapeOp",
    "Conv2DOp",
    "Conv3DOp",
    "DepthwiseConv2DOp",
    "FFT2dOp",
    "GatherOp",
    "MatMulOp",
    "MaxPool2dOp",
    "RFFT2dOp",
    "RescaleOp",
    "ReshapeOp",
    "ResizeMode",
    "ResizeOp",
    "RoundingMode",
    "ShapeType",
    "SliceOp",
    "TableOp",
    "TosaBuilder",
    "TosaOp",
    "TransposeConv2DOp",
    "TransposeOp",
]
