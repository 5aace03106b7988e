"""Finding a module's functions, and naming their inputs and outputs."""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute

from tosa_ext.dialects.base import op_error
from tosa_ext.dialects.value_names import name_of
from tosa_ext.errors import Error, quoted, suggestion

NAME_KEY = "tosa_ext.name"
"""The argument or result attribute that holds a model's name for an input or output."""
SIGNATURE_KEY = "tosa_ext.signature"
"""The function attribute that holds a model's own name for a function that we call `main`."""
SIGNATURES_KEY = "tosa_ext.signatures"
"""The function attribute that lists a model's signatures for it. Each after the first has a `key` of its own."""


def functions_of(module: ModuleOp) -> dict[str, FuncOp]:
    return {op.sym_name.data: op for op in module.ops if isinstance(op, FuncOp)}


def public_functions(module: ModuleOp) -> list[FuncOp]:
    return [
        function
        for function in functions_of(module).values()
        if not function.is_declaration and function.sym_visibility in (None, StringAttr("public"))
    ]


def called_names(module: ModuleOp) -> set[str]:
    return {op.callee.root_reference.data for op in module.walk() if isinstance(op, CallOp)}


def refuse_nested_modules(module: ModuleOp) -> None:
    """For a verdict on all of a file's functions, which must not pass over some."""
    for op in module.ops:
        if isinstance(op, ModuleOp):
            raise op_error(op, "is nested in another, where functions cannot be run; give it a file of its own")


def entry_function(module: ModuleOp, entry: str | None = None) -> FuncOp:
    """The function of that name; by default `main`, else the only public one."""
    functions, public = functions_of(module), public_functions(module)
    if (name := "main" if entry is None else entry) in functions:
        return functions[name]
    if entry is None and len(public) == 1:
        return public[0]
    for function in public:
        if StringAttr(name) in _signature_keys(function):
            return function
    if not public:
        raise Error("the module has no public function")
    names = ", ".join(quoted(function.sym_name.data) for function in public[:20])
    if entry is None:
        raise Error(f"the module has no function 'main'; choose an entry (--entry) from {names}")
    raise Error(f"the module has no function {quoted(entry)}, only {names}{suggestion(entry, functions)}")


def _signature_keys(function: FuncOp) -> list[Attribute | None]:
    listed = function.attributes.get(SIGNATURES_KEY)
    entries = cast(ArrayAttr, listed).data if isinstance(listed, ArrayAttr) else ()
    further = [each.data.get("key") for each in entries if isinstance(each, DictionaryAttr)]
    return [function.attributes.get(SIGNATURE_KEY), *further]


def name_attributes(names: Sequence[str]) -> ArrayAttr[DictionaryAttr] | None:
    """The `arg_attrs` or `res_attrs` of a function whose inputs or outputs have these names."""
    return ArrayAttr([DictionaryAttr({NAME_KEY: StringAttr(name)}) for name in names]) if names else None


def input_names(function: FuncOp) -> list[str | None]:
    """A model's name for each input, or else the argument's name in the text."""
    attributes = function.arg_attrs.data if function.arg_attrs else ()
    given = {index: entry.data.get(NAME_KEY) for index, entry in enumerate(attributes)}
    return [
        name.data if isinstance(name := given.get(argument.index), StringAttr) else name_of(argument)
        for argument in function.args
    ]


def unknown_input(key: str | int, names: Sequence[str]) -> Error:
    """For a key of `--input-shape` that is none of these names, and no index."""
    known = list(dict.fromkeys(names))
    listed = f"; the inputs are {', '.join(map(quoted, known[:20]))}" if known else ""
    return Error(f"there is no input {quoted(str(key))}{listed}{suggestion(str(key), known)}")
