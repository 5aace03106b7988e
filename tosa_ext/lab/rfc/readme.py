"""The RFC's `README.md`. Whatever a user wrote is escaped or fenced, so that it stays text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.traits import IsTerminator

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import ConstantOp
from tosa_ext.dialects.functions import functions_of
from tosa_ext.errors import counted
from tosa_ext.formats.mlir import print_module
from tosa_ext.kernels import Array
from tosa_ext.lab.rfc.examples import RunExample
from tosa_ext.lab.rfc.operators import ProposedOp, kind_of, source_of

# An underscore within a word means nothing to Markdown.
_MARKUP = re.compile(r"[\\`*\[\]<|#&~$!]|(?<![^\W_])_|_(?![^\W_])|^[-+=>]|(?<=^\d)[.)]")


def escaped(text: str) -> str:
    return _MARKUP.sub(lambda match: f"\\{match[0]}", " ".join(text.split()))


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *([escaped(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def operator_section(op: ProposedOp) -> Iterator[str]:
    """The paragraphs about one op."""
    yield f"## {escaped(op.op_type.name)}"
    yield from map(escaped, filter(None, op.summary.split("\n\n")))
    yield "### What changes"
    needs = [f"It needs the extension {op.extension}."] if op.extension else []
    yield "\n".join(f"- {escaped(line)}" for line in [*op.changes(), *needs])
    yield "### Arguments"
    yield _table(["argument", "name", "type", "default", ""], _arguments(op))
    yield "### Types"
    if not op.states_rows:
        yield "The proposal states no table. These are the types of the first input and result in the examples."
    yield _table(["types", "needs", ""], (_row(op, row) for row in op.rows()))
    yield "### Kernel"
    if op.kernel:
        yield fenced(source_of(op.kernel), "python")
    else:
        yield "The proposal gives this operator no kernel of its own."
    if not op.uses:
        yield "**No example uses this operator,** so nothing below is evidence for it."


def _arguments(op: ProposedOp) -> Iterator[Sequence[str]]:
    definition = op.op_type.get_irdl_definition()
    for name, operand in definition.operands:
        yield "input", name, kind_of(operand), "", ""
    for key, prop in op.op_type.PROPS.items():
        yield "attribute", key, prop.expected, "" if prop.required else str(prop.default), _mark(op, key)
    for name, _ in definition.regions:
        yield "region", name, "a graph", "", ""
    for name, result in definition.results:
        yield "output", name, kind_of(result), "", ""


def _row(op: ProposedOp, row: tosa.TypeRow) -> Sequence[str]:
    return op.spelled(row), " and ".join(row.requires) or "either profile", _mark(op, row)


def _mark(op: ProposedOp, part: str | tosa.TypeRow) -> str:
    return "new" if op.original and op.is_new(part) else ""


def example_section(example: RunExample, lowered: ModuleOp | None, vectors: str) -> Iterator[str]:
    yield f"### {escaped(example.name)}"
    yield fenced(_text(example.function), "mlir")
    values = [*_shown("input", example.inputs), *_shown("result", example.results)]
    yield fenced("\n".join(values)) if values else "It has no inputs or results, and runs without an error."
    if lowered is not None and (after := functions_of(lowered).get(example.name)):
        before, now = _counts(example.function), _counts(after)
        old_size = counted(sum(before.values()), "op")
        yield f"The lowering takes it from {old_size} to {sum(now.values())}, not counting constants:"
        yield _table(["op", "before", "after"], ([name, str(before[name]), str(now[name])] for name in before | now))
        yield fenced(_text(after), "mlir")
    yield vectors


def _text(function: FuncOp) -> str:
    lines = print_module(ModuleOp([function.clone()])).splitlines()
    return "\n".join(line.removeprefix("  ") for line in lines[1 : lines.index("}")])


def _shown(role: str, arrays: Sequence[Array]) -> Iterator[str]:
    for index, array in enumerate(arrays):
        plain = array if array.dtype.isbuiltin == 1 else array.astype(np.float32)
        values = np.array2string(plain.squeeze(), 116, threshold=256, prefix="  ", floatmode="unique")
        yield f"{role} {index}, {array.dtype} of shape {list(array.shape)}:\n  {values}"


def _counts(function: FuncOp) -> Counter[str]:
    ops = function.body.walk()
    return Counter(op.name for op in ops if not isinstance(op, ConstantOp) and not op.has_trait(IsTerminator))


def evidence_section(pipeline: str, verdicts: Mapping[str, str]) -> Iterator[str]:
    yield "## Evidence"
    if not verdicts:
        yield "No lowering was given, so nothing was checked or proved."
        return
    yield f"The lowering is the pipeline {escaped(pipeline)}. Each verdict covers these examples alone, as it says."
    for command, verdict in verdicts.items():
        yield f"### {command}"
        yield fenced(verdict)
