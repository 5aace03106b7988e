"""The kernels of the `tosa` dialect, written from the spec's pseudocode."""

from tosa_ext.families import import_families
from tosa_ext.interpreter.tosa.base import KERNELS

__all__ = ["KERNELS"]

import_families(__name__)
