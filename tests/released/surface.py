"""Lists what a program can name: `python -m tests.released.surface > tests/released/surface.txt` marks a release."""

import dataclasses
import inspect
import io
import re
from contextlib import redirect_stdout, suppress

import tosa_ext
from tosa_ext import proposal
from tosa_ext.cli import COMMANDS, main
from tosa_ext.lab.check import Report, SweepReport
from tosa_ext.workbench import Workbench

_CLASSES = (
    tosa_ext.Error("", None),
    proposal.Proposal,
    proposal.Builder,
    proposal.TensorInfo,
    proposal.Axis,
    Report,
    SweepReport,
)
_OP_MEMBERS = ("infer", "verify_types", "moves_data", "result_element", "make")


def _parameters(name, function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind == each.POSITIONAL_OR_KEYWORD:
            yield f"{name}({position}: {each.name})"
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) and each.default is not each.empty:
            yield f"{name}({each.name}=)"


def _named(name, value):
    yield name
    if inspect.isfunction(value):
        yield from _parameters(name, value)


def python_names():
    for prefix, module in (("tosa_ext", tosa_ext), ("proposal", proposal), ("tosa", proposal.tosa)):
        for name in module.__all__:
            value = getattr(module, name)
            yield from _named(f"{prefix}.{name}", value)
            if inspect.isclass(value) and "PROPS" in vars(value):
                definition = value.get_irdl_definition()
                members = [*value.PROPS, *(key for key, _ in (*definition.operands, *definition.results))]
                yield f"{prefix}.{name}: {' '.join(members)}"
    for each in _CLASSES:
        owner = each if inspect.isclass(each) else type(each)
        fields = [field.name for field in dataclasses.fields(each)] if dataclasses.is_dataclass(each) else []
        for name in {*dir(each), *fields} - set(dir(Exception)):
            if not name.startswith("_"):
                yield from _named(f"{owner.__name__}.{name}", getattr(each, name, None))
    yield from (f"TensorOp.{name}" for name in _OP_MEMBERS if hasattr(proposal.TensorOp, name))


def flags():
    for command in COMMANDS:
        with redirect_stdout(io.StringIO()) as output, suppress(SystemExit):
            main([command, "--help"])
        shown = output.getvalue()
        for line in re.findall(r"^  -.*?(?=  |$)", shown, re.MULTILINE):
            yield from (f"{command} {flag}" for flag in re.findall(r"(?<= )--?[a-z][\w-]*", line))


def passes(names):
    for name in names:
        yield f"pass {name}"
        yield from (f"pass {name}{{{field.name}}}" for field in dataclasses.fields(Workbench().pass_type(name)))


if __name__ == "__main__":
    print(*sorted({*python_names(), *flags(), *passes(Workbench().pass_names())}), sep="\n")
