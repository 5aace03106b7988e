"""The passes. Each is imported when a pipeline names it."""

from collections.abc import Mapping
from importlib import import_module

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


def builtin_pass(name: str) -> type[ModulePass]:
    module, _, member = PASSES[name].partition(":")
    pass_type: type[ModulePass] = getattr(import_module(module), member)
    return pass_type
