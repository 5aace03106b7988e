"""Changing ops and passes that exist, and modules that outlive a change."""

import numpy as np
import pytest
from xdsl.pattern_rewriter import RewritePattern
from xdsl.traits import Pure

import tosa_ext
from tests.shared import ROOT
from tosa_ext import proposal as api
from tosa_ext.dialects import op_set
from tosa_ext.proposal import tosa

T = "tensor<3xi32>"
X = np.int32([-5, 2, 9])


def main(*ops):
    """A function of %x, whose last op is %y."""
    typed = [f"{op} : ({', '.join([T] * (op.count('%') - 1))}) -> {T}" for op in ops]
    return "\n".join([f"func.func @main(%x: {T}) -> {T} {{", *typed, f"return %y : {T}", "}"])


def result(module, *proposals):
    return tosa_ext.run(module, X, proposals=proposals)[0].tolist()


def names(module):
    return [op.name for op in module.walk()][2:-1]


def with_offset():
    proposal = api.Proposal()

    @proposal.amend
    class AbsOp(tosa.AbsOp):
        offset = api.int_prop(default=0)

    return proposal, AbsOp


def test_an_inherited_kernel_never_ignores_an_added_attribute():
    proposal, _ = with_offset()
    assert result(tosa_ext.parse(main("%y = tosa.abs %x"), proposals=[proposal]), proposal) == [5, 2, 9]
    with pytest.raises(tosa_ext.Error, match="offset"):
        result(tosa_ext.parse(main("%y = tosa.abs %x {offset = 1 : i32}"), proposals=[proposal]), proposal)


def test_an_amended_kernel_builds_on_the_built_in_one_and_survives_the_passes():
    proposal, amended = with_offset()
    proposal.kernel(amended)(lambda op, x: api.builtin_kernel(op, x) - np.int32(op.offset))
    text = main("%a = tosa.abs %x {offset = 4 : i32}", "%y = tosa.abs %a")
    module = tosa_ext.transform(tosa_ext.parse(text, proposals=[proposal]), "canonicalize,cse", proposals=[proposal])
    assert result(module, proposal) == [1, 2, 5]


def test_an_amended_rule_holds_for_modules_that_were_read_or_built_without_it():
    proposal = api.Proposal()

    @proposal.amend
    class AbsOp(tosa.AbsOp):
        def infer(self, x):
            api.require(x.rank == 2, "needs a matrix")
            return super().infer(x)

    with pytest.raises(tosa_ext.Error, match="needs a matrix"):
        result(tosa_ext.parse(main("%y = tosa.abs %x")), proposal)
    proposal.rewrite("to-abs", tosa.ClzOp)(lambda op, build: build.emit(tosa.AbsOp, *op.operands))
    with pytest.raises(tosa_ext.Error, match="needs a matrix"):
        tosa_ext.transform(tosa_ext.parse(main("%y = tosa.clz %x")), "to-abs", proposals=[proposal])
    assert result(tosa_ext.parse(main("%y = tosa.abs %x"))) == [5, 2, 9]


def test_a_rewrite_for_the_original_op_passes_over_an_added_attribute():
    (amending, _), other = with_offset(), api.Proposal()
    other.rewrite("drop-abs", tosa.AbsOp)(lambda op, build: op.input1)
    module = tosa_ext.parse(main("%a = tosa.abs %x", "%y = tosa.abs %a {offset = 1 : i32}"), proposals=[amending])
    assert "tosa.abs %x {offset" in tosa_ext.to_text(
        tosa_ext.transform(module, "drop-abs", proposals=[amending, other])
    )


def test_a_derived_op_inherits_all_but_rewrites():
    proposal = api.Proposal()

    @proposal.op
    class PlainOp(tosa.SubOp):
        name = "my.sub"

    @proposal.op
    class FloorOp(tosa.SubOp):
        name = "my.sub_floor"
        floor = api.operand_def(api.TENSOR)

        def infer(self, a, b, floor):
            return super().infer(a, b)

    proposal.kernel(FloorOp)(lambda op, a, b, floor: np.maximum(a - b, floor))
    proposal.rewrite("to-add", tosa.SubOp)(lambda op, build: build.emit(tosa.AddOp, *op.operands))
    module = tosa_ext.parse(main("%a = my.sub %x, %x", "%y = my.sub_floor %a, %x, %x"), proposals=[proposal])
    assert result(tosa_ext.transform(module, "to-add", proposals=[proposal]), proposal) == [5, 2, 9]
    with pytest.raises(tosa_ext.Error, match=r"my\.sub"):
        tosa_ext.transform(module, "tosa-validate", proposals=[proposal])


@pytest.mark.parametrize("name", ["canonicalize", "cse", "infer-shapes"])
def test_a_pattern_of_several_ops_joins_a_built_in_pass(name):
    proposal = api.Proposal()

    @proposal.add_to(name, tosa.SubOp)
    def undo_add(op, build):
        add = api.producer(op.input1, tosa.AddOp)
        return add.input1 if add and add.input2 is op.input2 else None

    module = tosa_ext.parse(main("%c = tosa.clz %x", "%a = tosa.add %x, %c", "%y = tosa.sub %a, %c"))
    assert names(tosa_ext.transform(module, name, proposals=[proposal])) == []


def test_an_xdsl_pattern_joins_a_pass_and_one_without_end_is_stopped():
    proposal = api.Proposal()

    @proposal.add_to("canonicalize")
    class Again(RewritePattern):
        def match_and_rewrite(self, op, rewriter):
            if isinstance(op, tosa.ClzOp):
                rewriter.replace(op, op.clone())

    with pytest.raises(tosa_ext.Error, match="without end"):
        tosa_ext.transform(tosa_ext.parse(main("%y = tosa.clz %x")), "canonicalize", proposals=[proposal])


def test_a_pattern_for_a_pass_that_does_not_exist_is_a_mistake():
    proposal = api.Proposal()
    proposal.add_to("canonicalise", tosa.AbsOp)(lambda op, build: None)
    with pytest.raises(tosa_ext.Error, match="did you mean 'canonicalize'"):
        tosa_ext.parse("", proposals=[proposal])


def test_a_pass_or_an_op_of_a_proposal_comes_before_one_that_was_added_since():
    proposal = api.Proposal()

    @proposal.op
    class OwnOp(tosa.AbsOp):
        name = "math.absi"

    proposal.rewrite("inline", OwnOp)(lambda op, build: build.emit(tosa.AbsOp, op.input1))
    module = tosa_ext.parse(main("%y = math.absi %x"), proposals=[proposal])
    assert names(tosa_ext.transform(module, "inline", proposals=[proposal])) == ["tosa.abs"]


def test_a_rewrite_folds_by_evaluating_the_op():
    proposal = api.Proposal()

    @proposal.op
    class CubeOp(api.TensorOp):
        name = "my.cube"
        input = api.operand_def(api.TENSOR)
        output = api.result_def(api.TENSOR)
        traits = api.traits_def(Pure())

        def infer(self, x):
            return x

    proposal.kernel(CubeOp)(lambda op, x: x**3)

    @proposal.rewrite("fold", CubeOp, tosa.AbsOp)
    def fold(op, build):
        results = build.evaluate(op)
        return results and [build.const(array) for array in results]

    def body(build, x):
        folded = build.emit(tosa.AbsOp, build.emit(CubeOp, build.const(X)))
        return build.emit(tosa.AddOp, folded, build.emit(CubeOp, x))

    module = api.build_module(body, api.tensor_type((3,), api.element_of(np.int32)))
    folded = tosa_ext.transform(module, "fold", proposals=[proposal])
    assert names(folded) == ["tosa.const", "my.cube", "tosa.add"]
    assert result(folded, proposal) == [0, 16, 1458]


def test_only_the_pass_that_declares_an_inexactness_is_allowed_it():
    proposal = api.Proposal()
    for name in ("declared", "undeclared"):
        proposal.rewrite(name, tosa.ClzOp)(
            lambda op, build: build.emit(
                tosa.BitwiseOrOp, build.emit(tosa.ClzOp, op.input1), build.const(np.int32([1]))
            )
        )
    proposal.inexact("declared", tosa.ClzOp)(lambda op: api.Inexactness("it counts in odd numbers", steps=1))
    module = tosa_ext.parse(main("%y = tosa.clz %x"))
    report = tosa_ext.check(module, "declared", proposals=[proposal])
    assert report and "odd numbers" in str(report)
    assert not tosa_ext.check(module, "undeclared", proposals=[proposal])


EDITED = """
from enum import StrEnum
from tosa_ext import proposal as api
proposal = api.Proposal()
Sign = StrEnum("Sign", {"PLUS": "PLUS", "MINUS": "MINUS"})

@proposal.attribute
class SignAttr(api.EnumAttr[Sign]):
    name = "my.sign"
    CASES = Sign

@proposal.op
class SelfOp(api.tosa.AbsOp):
    name = "my.self"
    sign = api.enum_prop(SignAttr)

proposal.kernel(SelfOp)(lambda op, x: x + x)
proposal.rewrite("lower", SelfOp)(lambda op, build: build.emit(api.tosa.AddOp, op.input1, op.input1))
"""


def test_a_proposal_that_was_edited_since_a_module_was_read(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text(EDITED)
    module = tosa_ext.parse(main("%y = my.self %x {sign = PLUS}"), proposals=[path])
    path.write_text(EDITED.replace("x + x", "x - x").replace("AddOp", "SubOp"))
    assert result(module, path) == [0, 0, 0]
    assert names(tosa_ext.transform(module, "lower", proposals=[path])) == ["tosa.sub"]
    path.write_text(EDITED.replace("    sign =", "    direction ="))
    with pytest.raises(tosa_ext.Error, match="made with other definitions"):
        tosa_ext.transform(module, "lower", proposals=[path])


def test_an_added_attribute_is_printed_whatever_form_the_op_has():
    proposal = api.Proposal()

    @proposal.amend
    class VariableOp(tosa.VariableOp):
        bank = api.int_prop(default=0)

    text = tosa_ext.to_text(tosa_ext.parse("tosa.variable @v : tensor<2xi8>"), generic=True)
    module = tosa_ext.parse(text.replace("<{", "<{bank = 3 : i32, "), proposals=[proposal])
    (variable,) = tosa_ext.parse(tosa_ext.to_text(module), proposals=[proposal]).ops
    assert variable.bank == 3


def test_every_op_can_be_amended_and_keeps_its_form():
    proposal = api.Proposal()
    for op in (*tosa.TOSA.ops, *op_set("circle").ops):
        proposal.amend(type(op.__name__, (op,), {"__module__": __name__}))
    for name in ("tosa", "circle"):
        text = (ROOT / f"tests/released/ir/{name}.mlir").read_text()
        module = tosa_ext.parse(text, proposals=[proposal])
        assert {type(op).__module__ for op in module.walk() if op.dialect_name() == name} == {__name__}
        assert tosa_ext.to_text(module) == text
