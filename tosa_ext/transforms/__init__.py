"""The passes, ours and xDSL's. Each is imported when a pipeline names it."""

import traceback
from collections.abc import Mapping
from importlib import import_module

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.transforms import get_all_passes

from tosa_ext.dialects.base import attach
from tosa_ext.dialects.xdsl_modules import convert_from_xdsl, convert_to_xdsl
from tosa_ext.errors import Error
from tosa_ext.transforms.nesting import scopes

PASSES: Mapping[str, str] = {
    "infer-shapes": "tosa_ext.transforms.infer_shapes:InferShapesPass",
    "lower-resize-modes": "tosa_ext.transforms.lower_resize_modes:LowerResizeModesPass",
    "circle-to-tosa": "tosa_ext.transforms.circle_to_tosa:CircleToTosaPass",
    "onnx-to-tosa": "tosa_ext.transforms.onnx_to_tosa:OnnxToTosaPass",
    "onnx-extract-resizes": "tosa_ext.transforms.extract_resizes:ExtractResizesPass",
    "tosa-validate": "tosa_ext.transforms.tosa_validate:TosaValidatePass",
    "tosa-downgrade": "tosa_ext.draft:DowngradePass",
    "strip-debuginfo": "tosa_ext.transforms.strip_debuginfo:StripDebugInfoPass",
    "canonicalize": "tosa_ext.transforms.canonicalize:CanonicalizePass",
    "cse": "tosa_ext.transforms.cse:CsePass",
    "dce": "tosa_ext.transforms.dce:DcePass",
    "inline": "tosa_ext.transforms.inline:InlinePass",
    "symbol-dce": "tosa_ext.transforms.symbol_dce:SymbolDcePass",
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
"""The names that a proposal's pass cannot take. With any other name it overrides ours, so that adding a built-in pass
never breaks a proposal."""

_LONGEST_MESSAGE = 300


def builtin_pass(name: str) -> type[ModulePass] | None:
    """Ours of that name, or else xDSL's."""
    if name in PASSES:
        module, _, member = PASSES[name].partition(":")
        pass_type: type[ModulePass] = getattr(import_module(module), member)
        return pass_type
    # That pass reads mlir-opt's output with xDSL's parser, which changes some constants.
    load = None if name == "mlir-opt" else get_all_passes().get(name)
    return load() if load else None


def apply_pass(module_pass: ModulePass, context: Context, module: ModuleOp) -> None:
    """Apply it where its pipeline nests it. What a pass or pattern from elsewhere raises becomes an `Error`."""
    origin = type(module_pass).__module__
    is_ours = origin.startswith("tosa_ext.")
    try:
        with scopes(module_pass, module) as modules:
            for each in modules:
                if not is_ours:
                    convert_to_xdsl(each, stock_classes=origin.startswith("xdsl."))
                module_pass.apply(context, each)
                convert_from_xdsl(each, context)
    except (MemoryError, BrokenPipeError):
        raise
    except Exception as error:
        op = _op_being_rewritten(error)
        # xDSL adds the whole module as a note.
        vars(error).pop("__notes__", None)
        if isinstance(error, Error):
            raise (attach(error, op) if op else error) from error.__cause__
        if is_ours and op is None:
            raise
        reason = " ".join(f"{type(error).__name__}: {error}"[:_LONGEST_MESSAGE].removesuffix(": ").split())
        failure = Error(f"made pass '{getattr(module_pass, 'name', type(module_pass).__name__)}' fail: {reason}")
        raise attach(failure, op or module) from error


def _op_being_rewritten(error: Exception) -> Operation | None:
    """xDSL's walker reports a pattern's exception through `emit_error` on the op that it was at."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_code is Operation.emit_error.__code__:
            op: Operation = frame.f_locals["self"]
            return op
    return None
