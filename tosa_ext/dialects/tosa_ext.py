"""Our extensions to TOSA."""

from tosa_ext.dialects.base import EnumAttr, OpSet, enum_prop
from tosa_ext.dialects.tosa.resize import ResizeLikeOp
from tosa_ext.sampling.modes import NearestMode

TOSA_EXT = OpSet()


@TOSA_EXT.attribute
class NearestModeAttr(EnumAttr[NearestMode]):
    name = "tosa_ext.nearest_mode"
    CASES = NearestMode


@TOSA_EXT.op
class ResizeOp(ResizeLikeOp):
    """`tosa.resize` with a rounding mode and without range limits; samples outside the image read its edge."""

    name = "tosa_ext.resize"
    nearest_mode = enum_prop(NearestModeAttr, default=NearestMode.ROUND_PREFER_CEIL)
