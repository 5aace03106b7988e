"""ONNX models: one function for each Resize or Upsample node."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from tosa_ext.errors import Error, Place, require
from tosa_ext.formats.onnx.emit import resize_function
from tosa_ext.formats.onnx.main_graph import whole_graph
from tosa_ext.formats.onnx.model import parsed_model, read_model
from tosa_ext.formats.onnx.nodes import all_nodes, is_resize
from tosa_ext.formats.onnx.walk import find_resizes
from tosa_ext.formats.registry import ModelBytes


def read(file: ModelBytes, context: Context, input_shapes: Mapping[str | int, Sequence[int]]) -> ModuleOp:
    """The functions `resize_0`, `resize_1`, ... in the order of the model's nodes."""
    try:
        model = read_model(file.data, Path(file.name).parent)
        if getattr(file, "whole_graph", False):
            return whole_graph(model, context, input_shapes)
        nodes = list(all_nodes(model.graph.node))
        require(any(map(is_resize, nodes)), "the model has no Resize or Upsample node, and only those are imported")
        resizes = find_resizes(model, input_shapes)
    except Error as error:
        for single in (error, *error.each()):
            single.place = replace(single.place or Place(), file=file.name)
        raise
    if others := len(nodes) - len(resizes):
        logging.getLogger("tosa_ext").warning(
            "imported the model's %s; its %s left out",
            "1 resize" if len(resizes) == 1 else f"{len(resizes)} resizes",
            "1 other node was" if others == 1 else f"{others} other nodes were",
        )
    return ModuleOp([resize_function(f"resize_{index}", resize) for index, resize in enumerate(resizes)])


def has_resize(file: ModelBytes) -> bool:
    """False for a file that is no model, too."""
    try:
        proto = parsed_model(file.data)
    except Error:
        return False
    return any(is_resize(node) for owner in (proto.graph, *proto.functions) for node in all_nodes(owner.node))
