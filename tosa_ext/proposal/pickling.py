"""Pickling the classes of a proposal that was loaded from a path, which no import can find."""

from typing import Any

from tosa_ext.errors import Error, Place
from tosa_ext.proposal import loading


def reduced_class(cls: type) -> Any:
    """For `Pickler.reducer_override`: the class travels as its file's path and its names."""
    if not cls.__module__.startswith(loading.RUN_NAME):
        return NotImplemented
    return _class_in_file, (cls.__module__.removeprefix(loading.RUN_NAME), _names_of(cls))


def _names_of(cls: type) -> tuple[str, object]:
    """The class's names in Python and in the IR. Ops that one function makes all have the same name in Python."""
    name = getattr(cls, "name", None)
    return cls.__qualname__, name if isinstance(name, str) else None


def _class_in_file(path: str, names: tuple[str, object]) -> type:
    proposal = loading.load_proposal(path)
    defined = proposal.definitions
    outer = [*defined.ops, *defined.attributes, *proposal.amendments, *proposal.namespace.values()]
    classes = [each for each in outer if isinstance(each, type)]
    for cls in *classes, *(inner for each in classes for inner in vars(each).values() if isinstance(inner, type)):
        if _names_of(cls) == names:
            return cls
    raise Error(f"a pickled module needs the class {names[0]}, which this proposal does not define", Place(path))
