"""The TOSA 1.1 draft, written with the public proposal API alone. It is loaded on first need. See docs/tosa.md."""

# ruff: noqa: F403
from tosa_ext.draft.base import *
from tosa_ext.draft.block_scaled import *
from tosa_ext.draft.downgrade import *
from tosa_ext.draft.layout import *
from tosa_ext.draft.pooling import *
from tosa_ext.draft.products import *
from tosa_ext.draft.shape_arithmetic import *
from tosa_ext.draft.shapes import *
