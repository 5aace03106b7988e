"""Fixing the sizes of dynamic inputs."""

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.rewriter import Rewriter

from tosa_ext.dialects.base import TensorInfo, tensor_type
from tosa_ext.dialects.functions import input_names, public_functions
from tosa_ext.errors import Error, quoted, require, suggestion
from tosa_ext.shapes import compatible, format_shape
from tosa_ext.transforms.infer_shapes import infer_shapes


def fix_input_shapes(module: ModuleOp, shapes: Mapping[str | int, Sequence[int]]) -> None:
    """Give inputs these shapes, and infer all that follows.

    A name is looked up in every public function. An index means `main`'s input or, without a `main`, that of each.
    """
    public = public_functions(module)
    main = [function for function in public if function.sym_name.data == "main"]
    names = {function: input_names(function) for function in public}
    for key, shape in shapes.items():
        inputs = [(function, i) for function in public for i, name in enumerate(names[function]) if name == key]
        if not inputs and str(key).isdecimal():
            inputs = [(function, int(key)) for function in main or public if int(key) < len(function.args)]
        if not inputs:
            known = list(dict.fromkeys(name for function in public for name in names[function] if name))
            listed = f"; the inputs are {', '.join(map(quoted, known[:20]))}" if known else ""
            raise Error(f"there is no input {quoted(str(key))}{listed}{suggestion(str(key), known)}")
        for function, index in inputs:
            _fix(function, index, tuple(shape), str(key))
    infer_shapes(module)


def _fix(function: FuncOp, index: int, shape: tuple[int, ...], key: str) -> None:
    argument = function.args[index]
    declared = TensorInfo.of_type(argument.type)
    require(
        compatible(declared.shape, shape),
        f"input {quoted(key)} has type {argument.type}, which cannot take the shape {format_shape(shape)}",
    )
    if declared.shape != shape:
        Rewriter.replace_value_with_new_type(argument, tensor_type(shape, declared.element))
        function.update_function_type()
