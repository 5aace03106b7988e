"""The TOSA dialect, as proposals see it."""

from tosa_ext.dialects import tosa
from tosa_ext.dialects.tosa import *  # noqa: F403
from tosa_ext.transforms.builder import Builder as TosaBuilder

__all__ = ["TosaBuilder"]
__all__ += tosa.__all__
