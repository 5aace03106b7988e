"""A survey as text, and as JSON."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from tosa_ext.dialects.functions import input_names
from tosa_ext.dialects.tensor_names import output_names
from tosa_ext.errors import Cause, Place, counted, quoted
from tosa_ext.interpreter.shape_checks import array_info
from tosa_ext.lab.info.survey import Survey

_LONGEST_TYPE = 120
"""A type with a scale for each channel goes on for pages."""


def _edges(function: FuncOp, kind: str) -> Iterator[tuple[str | None, Attribute]]:
    """The name and the type of each input, or of each output."""
    if kind == "input":
        return zip(input_names(function), function.function_type.inputs, strict=True)
    return zip(output_names(function), function.function_type.outputs, strict=True)


def as_text(survey: Survey) -> str:
    lines = []
    for function in survey.functions:
        lines.append(f"function {quoted(function.sym_name.data)}")
        for kind in "input", "output":
            for index, (name, type) in enumerate(_edges(function, kind)):
                shown = text if len(text := str(type)) <= _LONGEST_TYPE else f"{text[:_LONGEST_TYPE]}..."
                lines.append(f"  {kind} {index}{f' {quoted(name)}' if name else ''}: {shown}")
    total = sum(survey.ops.values())
    lines.append(f"ops: {total}")
    lines += [f"  {count:{len(str(total))}} {quoted(name)[1:-1]}" for name, count in survey.ops.items()]
    lines.append(f"weights: {survey.weight_bytes} bytes")
    lines += _verdict("runs", survey.against_running)
    if survey.lowering:
        lines += _verdict(f"lowers by {survey.lowering}", survey.against_lowering)
    if survey.features is None:
        lines.append("profiles and extensions: unknown until it lowers")
    else:
        lines += _verdict("passes tosa-validate", survey.against_validity)
        for label, names in zip(("profiles", "extensions"), survey.features, strict=True):
            lines.append(f"{label}: {', '.join(names) or 'none'}")
    return "\n".join(lines)


def _verdict(question: str, causes: Sequence[Cause]) -> Iterator[str]:
    yield f"{question}: no, for {counted(len(causes), 'cause')}" if causes else f"{question}: yes"
    for cause in causes:
        yield f"  {cause.errors[0].message}"
        if cause.ops():
            yield f"    {cause.summary()}"


def as_json(survey: Survey) -> str:
    profiles, extensions = survey.features or (None, None)
    causes = {"run": survey.against_running, "lower": survey.against_lowering, "validate": survey.against_validity}
    edges = {
        f"{kind}s": [_edge(function, *edge) for function in survey.functions for edge in _edges(function, kind)]
        for kind in ("input", "output")
    }
    facts = {
        "functions": [function.sym_name.data for function in survey.functions],
        **edges,
        "ops": survey.ops,
        "weight_bytes": survey.weight_bytes,
        "lowering": survey.lowering,
        "profiles": profiles,
        "extensions": extensions,
        "blockers": {step: list(map(_cause, each)) for step, each in causes.items()},
    }
    return json.dumps(facts, indent=2)


def _edge(function: FuncOp, name: str | None, type: Attribute) -> dict[str, Any]:
    info = array_info(type)
    return {
        "function": function.sym_name.data,
        "name": name,
        "type": str(type),
        "shape": info and info.shape,
        "element": info and str(info.element),
    }


def _cause(cause: Cause) -> dict[str, Any]:
    return {
        "message": cause.errors[0].message,
        "count": len(cause.errors),
        "ops": cause.ops(),
        "places": [_place(error.place or Place()) for error in cause.errors],
    }


def _place(place: Place) -> dict[str, Any]:
    return {key: value for key, value in vars(place).items() if value}
