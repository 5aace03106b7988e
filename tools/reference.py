"""Print docs/reference.md: every op, pass and limit, as the code defines them."""

import dataclasses
import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

from left_out import NOT_LOWERED, NOT_OPS, PARTLY_LOWERED
from proved_patterns import PROVED, SCOPE
from xdsl.dialects.builtin import ModuleOp
from xdsl.irdl import OptionalDef, VariadicDef

import tosa_ext
from tosa_ext import limits
from tosa_ext.dialects import OP_SETS, circle, op_set, tosa
from tosa_ext.dialects.base import BranchOp, ConstantOp, LoopOp, TensorOp, YieldOp, tensor_type
from tosa_ext.dialects.functions import entry_function
from tosa_ext.interpreter import builtin_kernels
from tosa_ext.transforms import PASSES, builtin_pass
from tosa_ext.transforms.canonicalize import RULES
from tosa_ext.transforms.circle_to_tosa import own_patterns

RUN_WITHOUT_A_KERNEL = BranchOp | ConstantOp | LoopOp | YieldOp | tosa.VariableOp | circle.NoValueOp
LOWERED_WITHOUT_A_PATTERN = ConstantOp | YieldOp | circle.NoValueOp | circle.PseudoSparseConstOp

INTRODUCTION = """# Reference

Generated from the code by `make reference`. Every op parses, prints, verifies and has a shape rule. In a list of
operands, `x?` is optional and `x...` is any number; an attribute with `= value` may be left out.

- For TOSA, the types are the rows of the spec's table, and `f32 -> f32` is shortened to `f32`.
- For Circle, they are those of the main operand; `qi8`, `qu8` and `qi16` are quantized. [circle.md](circle.md) and
  [circle-to-tosa.md](circle-to-tosa.md) give the cases that a kernel or a pattern refuses.
- For ONNX, [onnx.md](onnx.md#running) lists what is refused although the op has a kernel.
- The ops of the TOSA 1.1 draft are listed in [tosa.md](tosa.md#what-it-adds)."""

RULES_INTRODUCTION = """\
Each example shows a function's ops before and after the pass, in a short form with only the results' types.
`make test` proves that each keeps its result for all inputs. [tosa.md](tosa.md#canonicalize-cse-and-dce) says what
holds for all the rules."""


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    for row in (heads, ["---"] * len(heads), *rows):
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"


def summary(documented: object) -> str:
    return " ".join(inspect.cleandoc(documented.__doc__ or "").split("\n\n")[0].split())


def code(items: Iterable[str]) -> str:
    return ", ".join(f"`{item}`" for item in items)


def with_default(name: str, default: object) -> str:
    if default is None:
        return f"{name}?"
    if isinstance(default, tuple):
        default = ",".join(map(str, default)) or "[]"
    if default == "":
        default = '""'
    return f"{name} = {str(default).lower() if isinstance(default, bool) else default}"


def operands(op: type[TensorOp]) -> Iterator[str]:
    for name, definition in op.get_irdl_definition().operands:
        yield name + ("?" if isinstance(definition, OptionalDef) else "..." * isinstance(definition, VariadicDef))


def types(op: type[TensorOp]) -> list[str]:
    if not issubclass(op, tosa.TosaOp):
        return list(getattr(op, "TYPES", ()))
    spelled = dict.fromkeys(op.spelled(row.types) for row in op.ROWS)
    return [" -> ".join(dict.fromkeys(row.split(" -> "))) for row in spelled]


def op_row(op: type[TensorOp], dialect: str) -> list[str]:
    kernels = builtin_kernels(dialect)
    runs = any(cls in kernels.runners for cls in op.__mro__) or issubclass(op, RUN_WITHOUT_A_KERNEL)
    attributes = (name if prop.required else with_default(name, prop.default) for name, prop in op.PROPS.items())
    row = [f"`{op.name}`", summary(op), code(operands(op)), code(attributes), ", ".join(types(op)), yes(runs)]
    if dialect != "circle":
        return row
    lowers = op in own_patterns().by_class or issubclass(op, LOWERED_WITHOUT_A_PATTERN)
    name = op.name.removeprefix("circle.")
    how = (
        "in part"
        if name in " ".join(PARTLY_LOWERED).split()
        else yes(lowers and name not in " ".join(NOT_LOWERED).split())
    )
    return [*row, how, ", ".join(PROVED.get(op.name, ()))]


def yes(condition: bool) -> str:
    return "yes" if condition else "no"


def left_out_lines() -> Iterator[str]:
    def rows(reasons: Mapping[str, str]) -> list[list[str]]:
        return [[code(names.split()), reason] for names, reason in reasons.items()]

    yield "\n### Operators that are left out\n\nThese operators of the schema are read as `circle.opaque`.\n"
    yield from table(["operators", "why"], rows(NOT_OPS))
    yield "\n### Ops that are not lowered, or only in part\n"
    yield from table(["ops", "why"], rows(NOT_LOWERED | PARTLY_LOWERED))


def pass_row(name: str) -> list[str]:
    module_pass = builtin_pass(name)
    options = (with_default(field.name, field.default) for field in dataclasses.fields(module_pass))
    ours = module_pass.__module__.startswith("tosa_ext")
    return [f"`{name}`", summary(module_pass) if ours else "xDSL's own.", code(options)]


def body_of(module: ModuleOp) -> list[str]:
    """The ops of its one function, with only their results' types."""
    ops = textwrap.dedent("\n".join(tosa_ext.to_text(module).splitlines()[2:-2]))
    ops = re.sub(r'"tosa.const"\(\) <{values = (.*)}> : .*', r"tosa.const \1", ops)
    ops = re.sub(r"tosa.const_shape +{values = (.*)} : .*", r"tosa.const_shape \1", ops)
    return re.sub(r" : \(.*\) -> ", " : ", ops).splitlines()


def rule_lines() -> Iterator[str]:
    yield "\n## The rules of `canonicalize`\n"
    yield RULES_INTRODUCTION
    for rule in RULES:
        yield f"\n### `{rule.name}`\n\n{summary(rule.simplify)}"
        for example in rule.examples:
            before = example.module()
            names = ", ".join(f"%{argument.name_hint}" for argument in entry_function(before, None).args)
            yield "\n```diff"
            if names:
                yield f"  // {names} : {tensor_type(example.shape, example.element)}"
            yield from (f"- {line}" for line in body_of(before))
            yield from (f"+ {line}" for line in body_of(tosa_ext.transform(before, "canonicalize")))
            yield "```"


def lines() -> Iterator[str]:
    yield INTRODUCTION
    yield "\n## Passes\n"
    yield from table(["pass", "what it does", "options"], map(pass_row, PASSES))
    yield "\n## Limits\n\nInput past a limit is refused before allocating. An environment variable sets each.\n"
    bounds = [limit for limit in vars(limits).values() if isinstance(limit, limits.Limit)]
    yield from table(
        ["variable", "default", "what it bounds"], ([f"`{b.variable}`", f"{b.default:,}", b.what] for b in bounds)
    )
    for dialect in OP_SETS:
        if ops := sorted(op_set(dialect).ops, key=lambda op: op.name):
            heads = ["op", "what it does", "operands", "attributes", "types", "runs"]
            yield f"\n## The `{dialect}` dialect\n"
            if dialect == "circle":
                heads += ["lowers", "proved"]
                yield f"{SCOPE}\n"
            yield from table(heads, (op_row(op, dialect) for op in ops))
            if dialect == "circle":
                yield from left_out_lines()
    yield from rule_lines()


print(*lines(), sep="\n")
