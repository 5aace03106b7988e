"""The TOSA dialect, as proposals see it."""

from tosa_ext.dialects import tosa
from tosa_ext.dialects.tosa import *  # noqa: F403
from tosa_ext.dialects.tosa.base import PureTosaOp, nan_mode_prop
from tosa_ext.dialects.tosa.convolution import ConvolutionOp
from tosa_ext.dialects.tosa.spec import DRAFT
from tosa_ext.dialects.tosa.type_rows import i48, stored_elements
from tosa_ext.transforms.builder import Builder as TosaBuilder
from tosa_ext.transforms.tosa_needs import refuse_draft

__all__ = [
    "DRAFT",
    "ConvolutionOp",
    "PureTosaOp",
    "TosaBuilder",
    "i48",
    "nan_mode_prop",
    "refuse_draft",
    "stored_elements",
]
__all__ += tosa.__all__
