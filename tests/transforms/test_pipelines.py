"""Pipelines as mlir-opt spells them, the passes on functions, and passes from elsewhere."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern

import tosa_ext
from tests.oracles.mlir import mlir_opt
from tosa_ext.transforms.pipeline import parse_pipeline

DEAD = '%{0} = "tosa.const"() <{{values = dense<{0}> : tensor<i8>}}> : () -> tensor<i8>\n'
NESTED = f"""{DEAD.format(1)}
func.func @f() {{ {DEAD.format(2)} return }}
module @inner {{ {DEAD.format(3)} func.func @g() {{ {DEAD.format(4)} return }} }}
{DEAD.format(5)}"""


@pytest.mark.parametrize(
    "pipeline",
    [
        "builtin.module(cse)",
        " builtin.module( func.func( canonicalize{ top-down=true max-iterations=10 } , cse ) )",
        "builtin.module(builtin.module(cse))",
        "builtin.module(builtin.module(func.func(cse)))",
        "any(any(cse))",
        "builtin.module()",
    ],
)
def test_nesting_means_what_it_means_in_mlir_opt(pipeline):
    ours = tosa_ext.to_text(tosa_ext.transform(tosa_ext.parse(NESTED), pipeline))
    theirs = mlir_opt(NESTED, f"--pass-pipeline={pipeline.strip()}")
    assert re.sub(r"%\d", "%", ours).split() == re.sub(r"%\d", "%", theirs).split()


@dataclass(frozen=True)
class WithOptions(ModulePass):
    name = "p"
    is_on: bool = False
    text: str = ""
    sizes: tuple[int, ...] = ()
    scale: float = 0.0

    def apply(self, ctx, op):
        pass


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("is-on", {"is_on": True}),
        (" is_on=1  text=1.0 ", {"is_on": True, "text": "1.0"}),
        ("text=1.1.draft sizes=1,-2", {"text": "1.1.draft", "sizes": (1, -2)}),
        ('text="a, (b)}" sizes={3, 4}', {"text": "a, (b)}", "sizes": (3, 4)}),
        ("scale=1e-3 sizes=7", {"scale": 0.001, "sizes": (7,)}),
    ],
)
def test_options(options, expected):
    assert parse_pipeline(f"p{{{options}}}", lambda name: WithOptions) == [WithOptions(**expected)]


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("cse dce", 'expected a comma at "dce"'),
        ("cse,,dce", "expected a pass's name"),
        ("cse{", "expected key=value"),
        ("cse{fast}", "has no option 'fast'"),
        ("builtin.module(func.fun(cse))", "did you mean 'func.func'"),
        ("builtin.module(func.func(symbol-dce))", "works on a whole module"),
        ("any(" * 100, "nesting depth"),
    ],
)
def test_bad_pipelines(pipeline, message):
    with pytest.raises(tosa_ext.Error, match=message):
        tosa_ext.transform(tosa_ext.parse(""), pipeline)


def function(name, callees, head="private", attributes=""):
    calls = "".join(f"%v{k + 1} = call @{callee}(%v{k}) : (i32) -> i32\n" for k, callee in enumerate(callees))
    body = f"{calls}%y = arith.addi %v{len(callees)}, %v0 : i32\nreturn %y : i32"
    return f"func.func {head} @{name}(%v0: i32) -> i32 {attributes} {{\n{body}\n}}\n"


def symbols(module):
    return [name.data for op in module.walk() if (name := op.get_attr_or_prop("sym_name"))]


def test_inline_keeps_the_result_and_the_functions_that_must_stay():
    text = function("main", ["a", "open", "pinned", "a"], "") + function("a", ["b", "b"]) + function("b", [])
    text += function("open", ["b"], "") + function("pinned", ["a"], attributes="attributes {no_inline}")
    module = tosa_ext.parse(text)
    after = tosa_ext.transform(module, "inline")
    assert symbols(after) == symbols(tosa_ext.parse(mlir_opt(text, "--inline"))) == ["main", "open", "pinned"]
    assert [op.callee.string_value() for op in after.walk() if op.name == "func.call"] == ["pinned"]
    assert tosa_ext.run(after, np.int32(1)) == tosa_ext.run(module, np.int32(1)) == (451,)


def test_inline_leaves_recursion_and_refuses_an_explosion():
    recursive = function("main", ["a"], "") + function("a", ["b"]) + function("b", ["a"])
    assert symbols(tosa_ext.transform(tosa_ext.parse(recursive), "inline")) == ["main", "a"]
    doubling = "".join(function(f"f{k}", [f"f{k + 1}"] * 2) for k in range(40)) + function("f40", [])
    with pytest.raises(tosa_ext.Error, match="TOSA_EXT_MAX_INLINED_OPS"):
        tosa_ext.transform(tosa_ext.parse(function("main", ["f0"], "") + doubling), "inline")


def test_symbol_dce_agrees_with_mlir_opt():
    text = function("main", ["a"], "", "attributes {x.y = [{z = @named}, @m::@reached]}") + function("a", [])
    text += function("named", []) + function("loop", ["back"]) + function("back", ["loop"])
    text += f"module @m {{ {function('reached', [], 'nested')} {function('a', [])} }}"
    after = tosa_ext.transform(tosa_ext.parse(text), "symbol-dce")
    assert (
        symbols(after)
        == symbols(tosa_ext.parse(mlir_opt(text, "--symbol-dce")))
        == ["main", "a", "named", "m", "reached"]
    )


def test_symbol_dce_sees_into_an_unknown_attribute():
    text = function("main", [], "", 'attributes {x.y = #x.z<@"a b">}') + function('"a b"', []) + function("c", [])
    assert symbols(tosa_ext.transform(tosa_ext.parse(text), "symbol-dce")) == ["main", "a b"]


class Failing(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        assert op.name != "arith.addi", "no sums"


class FailingPass(ModulePass):
    name = "failing"

    def apply(self, ctx, op):
        PatternRewriteWalker(Failing()).rewrite_module(op)


def test_a_foreign_pattern_fails_with_a_short_error_at_its_op():
    with pytest.raises(tosa_ext.Error) as caught:
        tosa_ext.transform(tosa_ext.parse(function("f", [], "")), [FailingPass()])
    assert str(caught.value).startswith(
        "<string>:2:6: error: 'arith.addi' op made pass 'failing' fail: AssertionError: no sums"
    )
    assert not hasattr(caught.value.__cause__, "__notes__")
