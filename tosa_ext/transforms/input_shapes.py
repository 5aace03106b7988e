"""Fixing the sizes of dynamic inputs."""

from collections.abc import Mapping, Sequence
from itertools import compress

from xdsl.dialects.builtin import ModuleOp, UnregisteredOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.rewriter import Rewriter

from tosa_ext.dialects import tensor
from tosa_ext.dialects.base import TensorInfo, TensorOp, tensor_type
from tosa_ext.dialects.context import InForce
from tosa_ext.dialects.functions import called_names, input_names, public_functions, unknown_input
from tosa_ext.errors import quoted, require
from tosa_ext.shapes import Dim, Dims, compatible, format_shape, meet
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.infer_shapes import infer_shapes


def fix_input_shapes(module: ModuleOp, shapes: Mapping[str | int, Sequence[Dim]], in_force: InForce) -> None:
    """Give inputs these shapes, and infer all that follows.

    A key means the inputs that can take the shape: by name, of each public function; by index, of `main` or, without a
    `main`, of each. A function that others call keeps the types of its arguments.
    """
    public, called = public_functions(module), called_names(module)
    entries = [function for function in public if function.sym_name.data not in called] or public
    main = [function for function in entries if function.sym_name.data == "main"]
    names = {function: input_names(function) for function in entries}
    for key, given in shapes.items():
        inputs = [(function, i) for function in entries for i, name in enumerate(names[function]) if name == key]
        if not inputs and str(key).isdecimal():
            inputs = [(function, int(key)) for function in main or entries if int(key) < len(function.args)]
        if not inputs:
            raise unknown_input(key, [name for function in entries for name in names[function] if name])
        shape, types = tuple(given), [function.args[index].type for function, index in inputs]
        fitting = [compatible(TensorInfo.of_type(type).shape, shape) for type in types]
        require(
            any(fitting),
            f"input {quoted(str(key))} has type {types[0]}, which cannot take the shape {format_shape(shape)}",
        )
        for function, index in compress(inputs, fitting):
            _fix(function, index, shape)
    infer_shapes(module, in_force)


def _fix(function: FuncOp, index: int, given: Dims) -> None:
    argument = function.args[index]
    declared = TensorInfo.of_type(argument.type)
    if (shape := meet(declared.shape, given)) != declared.shape:
        old_type = argument.type
        fixed = Rewriter.replace_value_with_new_type(argument, tensor_type(shape, declared.element))
        function.update_function_type()
        # An op without a shape rule, such as a call, needs the very type that it had.
        if uses := [use for use in fixed.uses if not isinstance(use.operation, TensorOp | ReturnOp | UnregisteredOp)]:
            build = Builder.before(next(function.body.walk()))
            as_before = build.emit(tensor.CastOp, fixed, result_types=[old_type])
            for use in uses:
                use.operation.operands[use.index] = as_before
