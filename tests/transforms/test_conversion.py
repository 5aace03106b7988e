"""The conversion framework, by itself and as `circle-to-tosa` opens it to proposals."""

import ast
import subprocess
import sys

import numpy as np
import pytest
from xdsl.dialects.builtin import f16, f32

import tosa_ext
from tests.shared import ROOT
from tosa_ext import proposal as api
from tosa_ext.dialects.context import InForce
from tosa_ext.proposal import circle, tosa
from tosa_ext.transforms.conversion import Conversion, PatternSet, TypeConverter, convert_module

F32, UINT8 = "tensor<2xf32>", "tensor<2x!quant.uniform<u8:f32, 0.5:3>>"
_X = np.float32([1, -2])


def program(op, type=F32, operands=1):
    signature = f"({', '.join([type] * operands)}) -> {type}"
    name, _, attributes = op.partition(" ")
    body = f"%y = {name} {', '.join(['%x'] * operands)} {attributes} : {signature}"
    return f"func.func @main(%x: {type}) -> {type} {{\n  {body}\n  return %y : {type}\n}}"


def lowered(text, proposal=None, pipeline="circle-to-tosa"):
    proposals = [proposal] if proposal else []
    return tosa_ext.transform(tosa_ext.parse(text, proposals=proposals), pipeline, proposals=proposals)


def with_own_op():
    proposal = api.Proposal()

    @proposal.op
    class MirrorOp(api.TensorOp):
        name = "my.mirror"
        input = api.operand_def(api.TENSOR)
        output = api.result_def(api.TENSOR)

        def infer(self, x):
            return x.with_shape(x.shape)

    return proposal, MirrorOp


def test_the_framework_and_the_recipes_know_nothing_of_circle():
    files = [path for part in ("conversion", "to_tosa") for path in (ROOT / "tosa_ext/transforms" / part).glob("*.py")]
    assert [path.name for path in files if "circle" in path.read_text().lower()] == []
    imports = "".join(f"import tosa_ext.transforms.{path.parent.name}.{path.stem}\n" for path in files)
    loaded = subprocess.check_output([sys.executable, "-c", f"{imports}import sys; print(*sys.modules)"], text=True)
    assert "tosa_ext.transforms.conversion.walk" in loaded
    assert "circle" not in loaded


def test_another_dialect_with_other_types():
    class Widening(TypeConverter):
        def element(self, element):
            return f32 if element == f16 else element

    (proposal, mirror), patterns = with_own_op(), PatternSet()
    patterns.add(mirror)(lambda op, build, x: build.emit(tosa.ReverseOp, x.value, axis=0))
    module = tosa_ext.parse(program("my.mirror", "tensor<2xf16>"), proposals=[proposal])
    with pytest.raises(tosa_ext.Error, match="there is no pattern for it"):
        convert_module(module, Conversion("my", mirror, [PatternSet()]), InForce(), "my-to-tosa")
    convert_module(module, Conversion("my", mirror, [patterns], Widening()), InForce(), "my-to-tosa")
    (result,) = tosa_ext.run(module, _X)
    assert (result.dtype, result.tolist()) == (np.float32, [-2, 1])


def test_a_conversion_of_an_op_of_another_dialect_gets_converted_types():
    proposal, mirror = with_own_op()
    proposal.conversion("circle-to-tosa", mirror)(lambda op, build, x: build.emit(tosa.ReverseOp, x.value, axis=0))
    module = lowered(program("my.mirror", UINT8), proposal, "circle-to-tosa,tosa-validate")
    assert tosa_ext.run(module, np.uint8([1, 200]).view(np.int8))[0].view(np.uint8).tolist() == [200, 1]


def test_a_conversion_goes_before_the_built_in_one_and_may_pass():
    proposal = api.Proposal()

    @proposal.conversion("circle-to-tosa", circle.ops.MulOp)
    def lower(op, build, x, y):
        return None if x.quant else build.elementwise(tosa.PowOp, x.value, 2)

    assert "tosa.pow" in tosa_ext.to_text(lowered(program("circle.mul", F32, 2), proposal))
    quantized = program("circle.mul", UINT8, 2)
    assert tosa_ext.to_text(lowered(quantized, proposal)) == tosa_ext.to_text(lowered(quantized))


@pytest.mark.parametrize(
    ("convert", "message"),
    [
        (lambda op, build, x: op.input, "a value of the old function"),
        (lambda op, build, x: build.emit(tosa.AbsOp, op.input), "a value of the old function"),
        (lambda op, build, x: [x.value, x.value], "2 values for 1 results"),
        (lambda op, build, x: build.cast(x.value, f16), "returned tensor<2xf16> for a result that must become"),
        (lambda op, build, x: build.slice_axis(x.value, 0, 0, 1), "returned tensor<1xf32>"),
        (lambda op, build, x: np.zeros(2), "returned float64 of shape"),
        (lambda op, build, x: x, "got Operand"),
        (lambda op, build, x: x.values, r"test_conversion.py:\d+.*AttributeError"),
        (lambda op, build, x: build.emit(tosa.ClzOp, x.value), r"test_conversion.py:\d+.*tosa.clz"),
    ],
)
def test_a_mistake_in_a_conversion_is_reported(convert, message):
    proposal, mirror = with_own_op()
    proposal.conversion("circle-to-tosa", mirror)(convert)
    with pytest.raises(tosa_ext.Error, match=message):
        lowered(program("my.mirror"), proposal)


def test_an_amended_op_lowers_by_its_ancestor_s_pattern_unless_it_uses_what_was_added():
    proposal = api.Proposal()

    @proposal.amend
    class Abs(circle.ops.AbsOp):
        TYPES = (*circle.ops.AbsOp.TYPES, "f16")
        doubled = api.bool_prop(default=False)

    for text in (program("circle.abs"), program("circle.abs {doubled = false}")):
        assert tosa_ext.run(tosa_ext.parse(text, proposals=[proposal]), _X, proposals=[proposal])[0].tolist() == [1, 2]
        assert tosa_ext.run(lowered(text, proposal), _X)[0].tolist() == [1, 2]
    with pytest.raises(tosa_ext.Error, match="knows nothing of the attribute 'doubled'"):
        lowered(program("circle.abs {doubled = true}"), proposal)
    with pytest.raises(tosa_ext.Error, match="knows nothing of f16"):
        lowered(program("circle.abs", "tensor<2xf16>"), proposal)


def test_an_op_under_a_new_name_does_not_get_its_ancestor_s_pattern():
    proposal = api.Proposal()
    proposal.op(type("Other", (circle.ops.AbsOp,), {"name": "my.abs"}))
    with pytest.raises(tosa_ext.Error, match="there is no pattern for it"):
        lowered(program("my.abs"), proposal)


def constant(value, type):
    return f"%k = circle.pseudo_const {{value = dense<{value}> : {type}}} : () -> {type}"


@pytest.mark.parametrize("pipeline", ["circle-to-tosa", "circle-to-tosa{entry=main}"])
@pytest.mark.parametrize(
    ("type", "body", "message"),
    [
        ("tensor<1xi64>", constant(5000000000, "tensor<1xi64>"), "result 0: an i64 constant does not fit"),
        ("tensor<1xf64>", constant(1.0, "tensor<1xf64>"), "result 0: TOSA has no type for f64"),
        ("tensor<0xf32>", constant("", "tensor<0xf32>"), "result 0: TOSA has no empty tensors"),
        ("none", "%k = circle.no_value : () -> none", "TOSA has no absent values"),
        (F32, f"%k = call @main() : () -> {F32}", "calls itself"),
    ],
)
def test_a_callee_that_cannot_be_lowered_is_reported(type, body, message, pipeline):
    text = f"""func.func @main() -> {type} {{ %y = call @helper() : () -> {type}  return %y : {type} }}
    func.func private @helper() -> {type} {{ {body}  return %k : {type} }}"""
    with pytest.raises(tosa_ext.Error, match=message):
        lowered(text, pipeline=pipeline)


def test_calls_may_not_nest_without_limit():
    call = "func.func @f{}() {{ call @f{}() : () -> ()  return }}\n"
    text = "func.func @f0() { return }\n" + "".join(call.format(index + 1, index) for index in range(400))
    with pytest.raises(tosa_ext.Error, match="NESTING"):
        lowered(text, pipeline="circle-to-tosa{entry=f400}")


def test_what_the_lowering_shares_with_the_kernels():
    """A fault in these would be on both sides of `check`, so only the tests against LiteRT can find it."""
    imports = (
        node
        for path in (ROOT / "tosa_ext/transforms/circle_to_tosa").glob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module == "tosa_ext.numerics.circle"
    )
    assert {alias.name for node in imports for alias in node.names} == {
        *("CLAMPS", "LARGEST_FLOAT", "float_bounds", "stored_bounds"),
        *("pointwise_of", "scales_of", "sums_are_wide", "bilinear_neighbours", "transposed_windows"),
        *("HybridScaling", "unsaturated_bounds", "weights_affine"),
    }
