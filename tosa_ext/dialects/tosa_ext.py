"""Our extensions to TOSA."""

from tosa_ext.dialects.base import EnumAttr, OpSet, enum_prop
from tosa_ext.dialects.tosa.resize import ResizeLikeOp
from tosa_ext.errors import Error
from tosa_ext.sampling.modes import NearestMode

TOSA_EXT = OpSet()


@TOSA_EXT.attribute
class NearestModeAttr(EnumAttr[NearestMode]):
    """The attribute that says how a nearest resize rounds, written in IR as `#tosa_ext.nearest_mode<FLOOR>`."""

    name = "tosa_ext.nearest_mode"
    CASES = NearestMode


@TOSA_EXT.op
class ResizeOp(ResizeLikeOp):
    """`tosa.resize` with a rounding mode and without range limits; samples outside the image read its edge."""

    name = "tosa_ext.resize"
    nearest_mode = enum_prop(NearestModeAttr, default=NearestMode.ROUND_PREFER_CEIL)

    def verify_types(self) -> None:
        # Whatever else says how to sample, such as align_corners, would be ignored. Other tools' notes have a prefix.
        for key in self.attributes:
            if "." not in key or key.startswith("tosa_ext."):
                raise Error(f"has no attribute '{key}'; scale and offset say where it samples, and nearest_mode how")
        super().verify_types()
