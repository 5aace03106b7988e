"""The draft as a built-in proposal: how it is loaded, and how it lives beside TOSA 1.0 and users' proposals."""

import pickle
from importlib import import_module

import numpy as np
import pytest
from xdsl.dialects.builtin import i8

import tosa_ext
from tests.draft.programs import one_op, zero
from tests.draft.test_downgrade import CHECKED, SHAPES, product
from tests.shared import ROOT
from tests.test_architecture import imports_of, python
from tosa_ext import proposal as api
from tosa_ext.dialects.functions import entry_function
from tosa_ext.interpreter.inputs import random_inputs

BATCHES = product("matmul", "2x1x2xi8", "2x1xi8", "2x1x1xi32")


def test_it_imports_only_the_public_api():
    public = {"tosa_ext.proposal", *(f"tosa_ext.proposal.{name}" for name in api.__all__)}
    for path in (ROOT / "tosa_ext/draft").glob("*.py"):
        ours = {name for name in imports_of(path) if name.startswith("tosa_ext")}
        assert {name for name in ours if not name.startswith("tosa_ext.draft")} <= public, path


def test_a_released_program_does_not_load_it():
    text = product("matmul", "1x2x2xf32", "1x2x2xf32", "1x2x2xf32")
    script = f"import sys, tosa_ext\ntosa_ext.transform(tosa_ext.parse({text!r}), 'canonicalize,tosa-validate')"
    assert "tosa_ext.draft" not in python(f"{script}\nprint(*sys.modules)").split()


def test_an_op_that_needs_no_new_rule_keeps_its_class():
    module = tosa_ext.parse(one_op("add", ["2xi64", "0 : 1xi64"], "", "2xi64"))
    assert api.tosa.AddOp in map(type, module.walk())
    assert "tosa.add" not in tosa_ext.to_text(tosa_ext.transform(module, "canonicalize"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (one_op("abs", ["2xi64"], "", "2xi64"), "", "needs version 1.1.draft and int64 for the types i64 -> i64"),
        (one_op("abs", ["2xi64"], "", "2xi64"), "version=1.1.draft extensions=shape", "needs int64 for"),
        (one_op("abs", ["2xi64"], "", "2xi64"), "extensions=int64", "needs version 1.1.draft and int64"),
        (one_op("argmin", ["2xf64"], "axis(0)", "i32"), "version=1.1.draft", "f64"),
        (one_op("argmin", ["2xi32"], "axis(0)", "i32"), "version=1.1.draft", "does not support the types i32 -> i32"),
        (one_op("exp2_shape", [[1] * 17], "", "!tosa.shape<17>"), "version=1.1.draft", "MAX_SHAPE_LEN = 16"),
        (SHAPES, "", "needs version 1.1.draft and shape"),
        (BATCHES, "", "needs version 1.1.draft for an amended rule"),
    ],
)
def test_validation_names_what_is_needed(text, options, message):
    with pytest.raises(tosa_ext.Error) as caught:
        tosa_ext.transform(tosa_ext.parse(text), f"tosa-validate{{{options}}}" if options else "tosa-validate")
    assert message in str(caught.value)


@pytest.mark.parametrize("pipeline", ["infer-shapes", "canonicalize"])
def test_shape_ops_fold(pipeline):
    module = tosa_ext.transform(tosa_ext.parse(SHAPES), f"{pipeline},tosa-validate")
    assert [op.name for op in module.walk()][2:] == ["tosa.const_shape", "tosa.reshape", "func.return"]
    assert "dense<[4, 3]>" in tosa_ext.to_text(module)


def test_shape_ops_follow_the_sizes_of_a_run():
    module = tosa_ext.parse(SHAPES.replace("2x6x", "?x?x").replace("4x3x", "?x?x"))
    program = tosa_ext.compile(tosa_ext.transform(module, "infer-shapes,canonicalize"))
    assert [program(np.zeros(shape, np.int8))[0].shape for shape in [(2, 6), (4, 4)]] == [(4, 3), (16, 1)]


@pytest.mark.parametrize(
    ("name", "shapes", "message"),
    [
        ("div_ceil_shape", [[4], [0]], "operand 1 must be at least 1"),
        ("mod_shape", [[-4], [3]], "operand 0 must be at least 0"),
        ("log2_floor_shape", [[0]], "at least 1"),
        ("exp2_shape", [[2**40]], "overflows"),
        ("mul_shape", [[2**32], [2**31]], "overflows"),
    ],
)
def test_undefined_shape_arithmetic_is_an_error(name, shapes, message):
    with pytest.raises(tosa_ext.Error, match=message):
        tosa_ext.transform(tosa_ext.parse(one_op(name, shapes, "", "!tosa.shape<1>")), "infer-shapes")


def test_a_batch_broadcasts_once_its_size_is_given(tmp_path):
    (path := tmp_path / "m.mlir").write_text(product("matmul", "?x1x2xi8", "1x2x1xi8", "?x1x1xi32"))
    module = tosa_ext.load(path, {0: (2, 1, 2)})
    assert tosa_ext.run(module, np.int8([[[1, 2]], [[3, 4]]]), np.int8([[[2], [4]]]))[0].ravel().tolist() == [10, 22]


def test_a_row_past_the_end_is_an_error():
    module = tosa_ext.parse(one_op("row_gather", ["1x3x1xi8", "1x1xi32", "2 : 1xi32"], "", "1x2x1xi8"))
    with pytest.raises(tosa_ext.Error, match="indices must be from 0 to 3 - row_count = 1"):
        tosa_ext.run(module, np.zeros((1, 3, 1), np.int8), np.int32([[2]]))


def test_a_users_amendment_lies_over_the_drafts():
    proposal = api.Proposal()

    @proposal.amend
    class ShiftedOp(api.tosa.MatMulOp):
        shift = api.int_prop(default=0)
        EXTENSION = proposal.extension("shifted")

    proposal.kernel(ShiftedOp)(lambda op, *arrays: api.builtin_kernel(op, *arrays) >> op.shift)
    module = tosa_ext.parse(BATCHES.replace("%v3  :", "%v3 shift(1) :"), proposals=[proposal])
    (result,) = tosa_ext.run(module, np.int8([[[1, 2]], [[3, 4]]]), np.int8([[2], [4]]), proposals=[proposal])
    assert result.ravel().tolist() == [5, 11]
    tosa_ext.transform(module, "tosa-validate{version=1.1.draft extensions=shifted}", proposals=[proposal])
    with pytest.raises(tosa_ext.Error, match="has no form"):
        tosa_ext.transform(module, "tosa-downgrade", proposals=[proposal])


def test_a_users_rows_join_the_drafts():
    proposal = api.Proposal()
    proposal.add_rows([api.tosa.TypeRow((i8, i8), proposal.extension("small"))], api.tosa.AbsOp)
    for type in "2xi8", "2xi64":
        module = tosa_ext.parse(one_op("abs", [type], "", type), proposals=[proposal])
        tosa_ext.transform(module, "tosa-validate{version=1.1.draft extensions=all,small}", proposals=[proposal])


def test_an_op_with_added_rows_can_be_pickled():
    import_module("tosa_ext.draft")
    module = tosa_ext.parse(CHECKED["depthwise"])
    assert tosa_ext.to_text(pickle.loads(pickle.dumps(module))) == tosa_ext.to_text(module)


def test_a_users_op_wins_its_name(tmp_path):
    proposal = api.Proposal()

    @proposal.op
    class FlipOp(api.tosa.TosaOp):
        name = "tosa.row_gather"
        input = api.operand_def(api.TENSOR)
        output = api.result_def(api.TENSOR)
        TYPES = {"i8 -> i8": "pro_int"}  # noqa: RUF012

        def infer(self, x):
            return x

    proposal.kernel(FlipOp)(lambda op, x: x[::-1])
    module = tosa_ext.parse(one_op("row_gather", ["2xi8"], "", "2xi8"), proposals=[proposal])
    assert tosa_ext.run(module, np.int8([1, 2]), proposals=[proposal])[0].tolist() == [2, 1]
    with pytest.raises(tosa_ext.Error, match="a proposal's own"):
        tosa_ext.save(module, tmp_path / "flip.tosa")


@pytest.mark.parametrize("name", ["shapes", "avg pool", "batches", "weights", "conv2d", "unsigned i8", "argmin fp8"])
def test_every_form_reads_back(name, tmp_path):
    module = tosa_ext.parse(CHECKED[name])
    tosa_ext.save(module, tmp_path / "m.tosa")
    texts = [tosa_ext.to_text(module, generic=generic) for generic in (False, True)]
    for copy in *map(tosa_ext.parse, texts), pickle.loads(pickle.dumps(module)):
        assert tosa_ext.to_text(copy) == texts[0]
    inputs = random_inputs(entry_function(module, None), 1)
    stored = tosa_ext.load(tmp_path / "m.tosa")
    assert tosa_ext.run(stored, *inputs)[0].tobytes() == tosa_ext.run(module, *inputs)[0].tobytes()


def test_a_bare_narrow_float_is_no_target_of_rounding():
    with pytest.raises(tosa_ext.Error, match="no meaning"):
        tosa_ext.run(tosa_ext.parse(one_op("cast", [zero("f32")], "", "1xf4E2M1FN")))
