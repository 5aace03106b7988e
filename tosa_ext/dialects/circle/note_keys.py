"""The attributes in which a module keeps what its model's file held beyond the ops' meaning, for the writer."""

from tosa_ext.dialects.functions import SIGNATURES_KEY

DESCRIPTION = "tosa_ext.description"
METADATA = "tosa_ext.metadata"
ASSOCIATED_FILES = "tosa_ext.associated_files"
VERSIONS = "tosa_ext.versions"
MODULE_NOTES = (DESCRIPTION, METADATA, ASSOCIATED_FILES, VERSIONS)

SUBGRAPH_NAME = "tosa_ext.subgraph_name"
FUNCTION_NOTES = (SUBGRAPH_NAME, SIGNATURES_KEY)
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
"""Marks an op that is no operator of the file, but spells out what the runtime does in the op beside it."""
