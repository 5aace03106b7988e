"""Shapes with unknown parts, and rules on them. Integers only: nothing here knows of xDSL."""

from tosa_ext.shapes.core import (
    Dim,
    Dims,
    Shape,
    broadcast,
    compatible,
    element_count,
    extent,
    format_shape,
    join,
    meet,
    meet_dims,
    static,
)

__all__ = [
    "Dim",
    "Dims",
    "Shape",
    "broadcast",
    "compatible",
    "element_count",
    "extent",
    "format_shape",
    "join",
    "meet",
    "meet_dims",
    "static",
]
