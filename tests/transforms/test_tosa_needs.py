"""What a proposal adds never passes for TOSA 1.0, and what the verifier lets through is still caught."""

import numpy as np
import pytest
from xdsl.dialects.builtin import i8, i32, i64

import tosa_ext
from tests.shared import shared_cases
from tests.tosa_programs import one_op
from tests.tosa_rows import program
from tosa_ext import proposal as api
from tosa_ext.proposal import tosa
from tosa_ext.transforms.tosa_needs import needed_features
from tosa_ext.workbench import Workbench


def faults(text, proposal, options=""):
    module = tosa_ext.parse(text, proposals=[proposal])
    try:
        tosa_ext.transform(module, f"tosa-validate{{{options}}}", proposals=[proposal])
    except tosa_ext.Error as error:
        return " / ".join(each.message.partition(" op ")[2] for each in error.each())
    return None


def amended(op_type, **members):
    proposal = api.Proposal()
    proposal.extension("mine")
    proposal.amend(type("Amended", (op_type,), members))
    return proposal


def with_row(op_type, *row, **members):
    return amended(op_type, ROWS=(*op_type.ROWS, tosa.TypeRow(*row)), **members)


SMALL_ABS = program("abs", A="i8")


def test_an_added_row_needs_its_extension_or_version():
    proposal = with_row(tosa.AbsOp, (i8, i8), "mine")
    assert faults(SMALL_ABS, proposal) == "needs mine for the types i8 -> i8"
    assert faults(SMALL_ABS, proposal, "extensions=mine") is None
    assert faults(program("abs", A="i32"), proposal) is None
    proposal = with_row(tosa.AbsOp, (i64, i64), "pro_int", "1.1.draft")
    assert faults(program("abs", A="i64"), proposal, "version=1.0").startswith("needs version 1.1.draft and pro_int")
    assert faults(program("abs", A="i64"), proposal, "version=1.1.draft") is None


@pytest.mark.parametrize("requires", [(), "pro_int", "int16"])
def test_an_added_row_cannot_claim_to_be_in_the_release(requires):
    assert "TOSA 1.0 does not have" in faults(SMALL_ABS, with_row(tosa.AbsOp, (i8, i8), requires))
    declared = with_row(tosa.AbsOp, (i8, i8), requires, EXTENSION="mine")
    assert "mine for the types i8 -> i8" in faults(SMALL_ABS, declared)
    assert faults(SMALL_ABS, declared, "extensions=mine,int16") is None


def test_an_added_row_does_not_make_the_built_in_kernel_run():
    proposal = with_row(tosa.ExpOp, (i32, i32), "mine")
    module = tosa_ext.parse(program("exp", A="i32"), proposals=[proposal])
    with pytest.raises(tosa_ext.Error, match="no meaning for the types i32 -> i32"):
        tosa_ext.run(module, np.ones(4, np.int32), proposals=[proposal])
    proposal = with_row(tosa.ExpOp, (i32, i32), "mine")
    proposal.kernel(*proposal.amendments)(lambda op, x: 1 << x)
    assert tosa_ext.run(module, np.int32([0, 1, 2, 3]), proposals=[proposal])[0].tolist() == [1, 2, 4, 8]


def test_an_added_attribute_needs_the_ops_extension():
    text = program("abs", A="f32").replace("{}", "{fast = true}")
    assert faults(text, amended(tosa.AbsOp, fast=api.bool_prop(default=False))).startswith("uses the attribute fast")
    proposal = amended(tosa.AbsOp, fast=api.bool_prop(default=False), EXTENSION="mine")
    assert faults(text, proposal) == "needs mine for the attribute fast"
    assert faults(text, proposal, "extensions=mine") is None
    assert faults(text.replace("true", "false"), proposal) is None


def test_a_loosened_rule_needs_the_ops_extension():
    proposal = amended(tosa.ResizeOp, check_ranges=lambda op, axis, label: None, EXTENSION="mine")
    text = program("resize", A="i8").replace("[1, 1, 2, 1]", "[1, 1, 4096, 2048]")
    assert faults(text, proposal).startswith("needs mine for an amended rule (in TOSA 1.0, scale_x_n must be at most")
    assert faults(text, proposal, "extensions=mine") is None


@pytest.mark.parametrize(
    "table", [{"TYPES": {**tosa.ClzOp.TYPES, "i8 -> i8": "pro_int"}}, {"ROWS": [tosa.TypeRow((i8, i8))]}]
)
@pytest.mark.parametrize("extension", [None, "int16", "mine"])
def test_a_proposals_own_op_is_held_to_its_table(table, extension):
    proposal = api.Proposal()
    proposal.extension("mine")
    members = {"name": "tosa.popcount", "x": api.operand_def(), "y": api.result_def(), "infer": lambda op, x: x}
    proposal.op(type("PopcountOp", (tosa.TosaOp,), {**members, **table, "EXTENSION": extension}))
    text = SMALL_ABS.replace("abs", "popcount")
    declared = extension == "mine"
    assert faults(text, proposal) == ("needs mine for this operator" if declared else "is not a TOSA 1.0 operator")
    assert (faults(text, proposal, "extensions=mine,int16") is None) == declared
    with pytest.raises(tosa_ext.Error, match="does not support the types f32 -> f32"):
        faults(text.replace("i8", "f32"), proposal)


@pytest.mark.parametrize(
    ("case", "old", "new", "fault"),
    [
        ("slice", "dense<[1]>", "dense<[3]>", "must be within the input"),
        ("tile", "8x", "7x", "incompatible with the inferred type"),
        ("pad", "[1, 1]", "[-1, 3]", "must not be negative"),
        ("resize", "[1, 1, 2, 1]", "[1, 1, 4096, 2048]", "must be at most 2048"),
        ("conv2d", "1x1x2x1x", "1x1x2x3x", "input channels"),
    ],
)
def test_a_fault_that_mlir_reads_neither_validates_nor_runs(case, old, new, fault):
    module = tosa_ext.parse(program(case, A="f32").replace(old, new))
    (function,) = module.ops
    with pytest.raises(tosa_ext.Error, match=fault):
        tosa_ext.transform(module, "tosa-validate")
    with pytest.raises(tosa_ext.Error, match=fault):
        tosa_ext.run(module, *(np.ones(each.type.get_shape(), np.float32) for each in function.args))


@pytest.mark.parametrize("case", shared_cases("programs.json", lambda case: case.get("pipeline") == "tosa-validate"))
def test_reported_programs_that_do_not_validate(case):
    module = tosa_ext.parse(case["mlir"])
    with pytest.raises(tosa_ext.Error, match="i4 runs from -7 to 7"):
        tosa_ext.transform(module, "tosa-validate")


@pytest.mark.parametrize(
    ("module", "features"),
    [
        (lambda: tosa_ext.parse(program("add", A="i32")), (["pro_int"], [])),
        (lambda: tosa_ext.parse(program("add", A="bf16")), (["pro_fp"], ["bf16"])),
        (lambda: one_op("negate", *[np.ones(1, np.float32)] * 3), (["pro_fp"], ["dynamic"])),
    ],
)
def test_needed_features(module, features):
    assert needed_features(module(), Workbench().in_force) == features
