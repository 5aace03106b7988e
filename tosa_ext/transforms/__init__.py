"""The passes. Each is imported when a pipeline names it."""

from collections.abc import Mapping
from importlib import import_module

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

PASSES: Mapping[str, str] = {
    "infer-shapes": "tosa_ext.transforms.infer_shapes:InferShapesPass",
    "lower-resize-modes": "tosa_ext.transforms.lower_resize_modes:LowerResizeModesPass",
    "circle-to-tosa": "tosa_ext.transforms.circle_to_tosa:CircleToTosaPass",
    "tosa-validate": "tosa_ext.transforms.tosa_validate:TosaValidatePass",
    "strip-debuginfo": "tosa_ext.transforms.strip_debuginfo:StripDebugInfoPass",
    "canonicalize": "xdsl.transforms.canonicalize:CanonicalizePass",
    "cse": "xdsl.transforms.common_subexpression_elimination:CommonSubexpressionElimination",
    "dce": "xdsl.transforms.dead_code_elimination:DeadCodeElimination",
}

RESERVED = (
    "infer-shapes",
    "lower-resize-modes",
    "circle-to-tosa",
    "tosa-validate",
    "strip-debuginfo",
    "canonicalize",
    "cse",
    "dce",
)
"""A proposal's pass may have any other name, and then comes first: a new pass here must not break a proposal."""


def builtin_pass(name: str) -> type[ModulePass] | None:
    if name not in PASSES:
        return None
    module, _, member = PASSES[name].partition(":")
    pass_type: type[ModulePass] = getattr(import_module(module), member)
    return pass_type


def apply_pass(module_pass: ModulePass, context: Context, module: ModuleOp) -> None:
    module_pass.apply(context, module)
