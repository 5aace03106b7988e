"""The attributes in which a module keeps what its model's file held beyond the ops' meaning, for the writer."""

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp

from tosa_ext.dialects.functions import SIGNATURES_KEY, functions_of

DESCRIPTION = "tosa_ext.description"
METADATA = "tosa_ext.metadata"
ASSOCIATED_FILES = "tosa_ext.associated_files"
VERSIONS = "tosa_ext.versions"
"""On the module, as are those above."""

SUBGRAPH_NAME = "tosa_ext.subgraph_name"
"""On a function whose name is not its subgraph's."""
TENSOR = "tosa_ext.tensor"
"""On an argument: what its type does not tell of its tensor."""

RESULTS = "tosa_ext.tensors"
"""On an op, as are those below: the same for each of its results."""
INTERMEDIATES = "tosa_ext.intermediates"
MUTATED_INPUTS = "tosa_ext.mutated_inputs"
SUBGRAPHS = "tosa_ext.subgraphs"
CUSTOM_BYTES = "tosa_ext.custom_options"
NEWER_OPTIONS = "tosa_ext.lacks_newer_options"
IMPLIED = "tosa_ext.implied"
"""Marks a reshape that is no operator of the file, but spells out what the runtime does in the select before it."""


def drop_notes(module: ModuleOp) -> None:
    """For a module whose Circle ops are gone, and which therefore is no longer written as such a model."""
    for key in (DESCRIPTION, METADATA, ASSOCIATED_FILES, VERSIONS):
        module.attributes.pop(key, None)
    for function in functions_of(module).values():
        for key in (SUBGRAPH_NAME, SIGNATURES_KEY):
            function.attributes.pop(key, None)
        if function.arg_attrs:
            kept = ({key: value for key, value in each.data.items() if key != TENSOR} for each in function.arg_attrs)
            function.arg_attrs = ArrayAttr(map(DictionaryAttr, kept))
