"""The kernels of the Circle dialect, which compute what TFLite's reference kernels do."""

from tosa_ext.families import import_families
from tosa_ext.interpreter.circle.base import KERNELS

__all__ = ["KERNELS"]

import_families(__name__)
