"""Print docs/api.md: the public Python names, with their signatures and docstrings."""

import dataclasses
import enum
import inspect
import re
from collections.abc import Iterable, Iterator
from types import ModuleType

import tosa_ext
from tosa_ext import proposal
from tosa_ext.lab.check import Report, SweepReport
from tosa_ext.lab.prove.report import ProofReport
from tosa_ext.program import Program
from tosa_ext.proposal import circle, tosa

INTRODUCTION = """# Python API

This page is generated from the code by `make reference`. The names here are public, and later versions keep them. Any
other name in the package may change.

A module is xDSL's `ModuleOp`, and an array is numpy's. `proposals` is always a list of `Proposal` objects or of the
paths of their files, which are in force for that one call. Every failure is a `tosa_ext.Error`."""

CLASSES_IN_FULL = {
    tosa_ext: (tosa_ext.Error, Program, Report, SweepReport, ProofReport),
    proposal: (proposal.Proposal, proposal.TensorInfo, proposal.Builder, proposal.Inexactness),
    tosa: (),
    circle: (circle.Lowering,),
}
"""The public modules, each with the classes whose members are shown."""


def docstring(thing: object) -> str:
    """Its own, and neither an inherited one nor the one that `dataclass` and `NamedTuple` make up."""
    text = vars(thing).get("__doc__") if inspect.isclass(thing) else thing.__doc__
    is_made_up = (text or "").startswith(f"{getattr(thing, '__name__', '')}(")
    return "" if is_made_up else inspect.cleandoc(text or "")


def call(name: str, function: object) -> str:
    """The name with its parameters and their defaults. Annotations would make the lines too long to read."""
    assert callable(function)
    signature = inspect.signature(function)
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"]
    text = str(signature.replace(parameters=parameters, return_annotation=signature.empty))
    return name + re.sub(r"=<[^>]*>", "=...", text)


def entry(title: str, text: str) -> str:
    return f"- **`{title}`** {' '.join(text.split())}".rstrip()


def members(cls: type) -> Iterator[str]:
    if dataclasses.is_dataclass(cls):
        fields = (f"`{field.name}`" for field in dataclasses.fields(cls) if not field.name.startswith("_"))
        yield f"Its fields are {', '.join(fields)}.\n"
    for name, member in vars(cls).items():
        function = getattr(member, "fget", None) or getattr(member, "__func__", member)
        # A member without a docstring is not public.
        if not name.startswith("_") and inspect.isfunction(function) and docstring(function):
            yield entry(name if isinstance(member, property) else call(name, function), docstring(function))


def class_section(cls: type) -> Iterator[str]:
    yield f"\n### `{cls.__name__}`\n\n{docstring(cls)}\n"
    yield from members(cls)


def listing(module: ModuleType) -> Iterator[str]:
    """Functions and classes one by one; then the names that are xDSL's, ops or plain values, in a line each."""
    things = {name: getattr(module, name) for name in module.__all__}
    groups: dict[str, list[str]] = {}
    for name, thing in things.items():
        if (group := _group(thing)) is not None:
            groups.setdefault(group, []).append(name)
        elif inspect.isfunction(inspect.unwrap(thing)):
            yield entry(call(name, thing), docstring(thing))
        elif issubclass(thing, enum.Enum):
            yield entry(name, f"{docstring(thing)} Its cases are {_listed(thing.__members__)}.")
        elif not any(thing in classes for classes in CLASSES_IN_FULL.values()):
            yield entry(name, docstring(thing))
    for group, names in groups.items():
        yield f"\n{group}: {_listed(names)}."


def _group(thing: object) -> str | None:
    if not inspect.isclass(thing) and not inspect.isroutine(thing):
        return "Values, types and modules"
    if not getattr(thing, "__module__", "").startswith("tosa_ext"):
        return "From xDSL"
    if inspect.isclass(thing) and issubclass(thing, proposal.TensorOp) and "name" in vars(thing):
        return "The classes of the ops in the [reference](reference.md)"
    return None


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def lines() -> Iterator[str]:
    yield INTRODUCTION
    for module, classes in CLASSES_IN_FULL.items():
        yield f"\n## `{module.__name__}`\n"
        yield from listing(module)
        for cls in classes:
            yield from class_section(cls)


print(*lines(), sep="\n")
