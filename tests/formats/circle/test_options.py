"""Op classes against the schema's tables of options, and the operators that proposals give a meaning."""

import struct

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from flatbuffers import flexbuffers

import tosa_ext
from tests.formats.circle.models import Model
from tests.oracles import litert
from tests.oracles.litert import OneOp, Tensor, constant
from tests.shared import ROOT, shared_file
from tosa_ext import proposal as api
from tosa_ext.dialects.circle import CIRCLE
from tosa_ext.formats.circle.options import check_operator
from tosa_ext.formats.circle.tables import enum_names
from tosa_ext.proposal import circle

PIPELINE = "circle-to-tosa,lower-resize-modes,tosa-validate"
MEDIAPIPE = [ROOT / "examples/mediapipe_ops.py"]
_X = np.arange(12, dtype=np.float32).reshape(3, 4)


def test_every_builtin_op_agrees_with_the_schema():
    no_operator = {op.name for op in CIRCLE.ops if op.OPERATOR is None}
    ours = "pseudo_const pseudo_sparse_const no_value yield opaque read_variable_tensor write_variable_tensor"
    assert no_operator == {f"circle.{name}" for name in ours.split()}
    for op in CIRCLE.ops:
        check_operator(op)
        assert not isinstance(op.OPERATOR, circle.Builtin) or op.name == f"circle.{op.OPERATOR.code.lower()}"


def test_no_builtin_op_overlooks_its_table():
    tables = {table.lower().removesuffix("options") for table in enum_names("BuiltinOptions").values()}
    without = [op.OPERATOR.code for op in CIRCLE.ops if getattr(op.OPERATOR, "options", "") is None]
    assert [code for code in without if code.lower().replace("_", "") in tables] == []


def running_sum(operator, **attributes):
    proposal = api.Proposal()
    members = {"name": "circle.cumsum", "OPERATOR": operator, "infer": lambda self, x, axis: x.with_shape(x.shape)}
    operands = {"input": api.operand_def(api.TENSOR), "axis": api.operand_def(api.TENSOR)}
    op_type = proposal.op(type("CumsumOp", (circle.SingleResultOp,), members | operands | attributes))

    @proposal.kernel(op_type)
    def kernel(op, x, axis):
        flip = (lambda array: np.flip(array, axis.item())) if getattr(op, "reverse", False) else np.asarray
        return flip(np.cumsum(flip(x), axis.item())) - x * op.exclusive

    @proposal.conversion("circle-to-tosa", op_type)
    def lower(op, build, x, axis):
        assert axis.ints("the axis") == [1]
        triangle = np.triu(np.ones((x.size(1),) * 2, np.float32), op.exclusive)
        ones = build.const((triangle.T if op.reverse else triangle)[None])
        zero = build.zero_point(0, x.element)
        return build.reshape(build.emit(api.tosa.MatMulOp, build.with_rank(x.value, 3), ones, zero, zero), x.dims)

    return [proposal]


def flags(*names):
    return {name: api.bool_prop(default=False) for name in names}


def cumsum_model(**options):
    model = Model()
    model.op("CUMSUM", [model.input("x", [3, 4]), model.constant(1)], [model.output("y", [3, 4])], "Cumsum", **options)
    return model


_CUMSUM = circle.Builtin("CUMSUM", "CumsumOptions")


@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_proposal_gives_meaning_to_a_builtin_operator(tmp_path, exclusive, reverse):
    proposals = running_sum(_CUMSUM, **flags("exclusive", "reverse"))
    model = cumsum_model(exclusive=exclusive, reverse=reverse)
    module, expected = model.load(tmp_path, proposals=proposals), litert.run(model.content(), _X)
    module = tosa_ext.parse(tosa_ext.to_text(module), proposals=proposals)
    litert.assert_agrees(tosa_ext.run(module, _X, proposals=proposals), expected)
    litert.assert_agrees(tosa_ext.run(tosa_ext.transform(module, PIPELINE, proposals=proposals), _X), expected)
    # It takes the place of the built-in op of that name, but only while it is in force.
    for loaded, is_built_in in ((module, False), (model.load(tmp_path), True)):
        assert [type(op) in CIRCLE.ops for op in loaded.walk() if op.name == "circle.cumsum"] == [is_built_in]


def test_a_proposal_cannot_take_the_name_of_a_core_op():
    with pytest.raises(tosa_ext.Error, match=r"'circle\.add' is built in"):
        api.Proposal().op(type("Add", (circle.SingleResultOp,), {"name": "circle.add"}))


@pytest.mark.parametrize(
    ("operator", "attributes", "message"),
    [
        (_CUMSUM, flags("exclusive", "reversed"), "'reversed' is no field of CumsumOptions.*'reverse'"),
        (_CUMSUM, flags("exclusive"), "the field 'reverse' of CumsumOptions is no attribute"),
        (_CUMSUM, flags("exclusive") | {"reverse": api.str_prop(default="")}, "'reverse' needs bool_prop"),
        (circle.Builtin("CUMSUM"), flags("exclusive"), "names no table of options"),
        (circle.Builtin("CUMSUM"), {}, "has the table CumsumOptions"),
        (circle.Builtin("CUM_SUM"), {}, "no operator 'CUM_SUM'.*'CUMSUM'"),
        (circle.Builtin("CUMSUM", "CumSumOptions"), {}, "no table 'CumSumOptions'"),
        (circle.Builtin("CUMSUM", "CumsumOptions", ignored=["revers"]), flags("exclusive"), "no field 'revers'"),
        (circle.Builtin("CUMSUM", "CumsumOptions", ignored=["reverse"]), flags("exclusive", "reverse"), "also listed"),
        (circle.Builtin("LEAKY_RELU", "LeakyReluOptions"), {"alpha": api.int_prop()}, "needs float_prop"),
        ("CUMSUM", {}, "OPERATOR must be"),
    ],
)
def test_a_class_that_disagrees_with_the_schema_is_refused(tmp_path, operator, attributes, message):
    with pytest.raises(tosa_ext.Error, match=message):
        proposals = running_sum(operator, **attributes)
        tosa_ext.run(cumsum_model().load(tmp_path, proposals=proposals), _X, proposals=proposals)


def test_an_unsupported_field_must_have_its_default(tmp_path):
    proposals = running_sum(circle.Builtin("CUMSUM", "CumsumOptions", unsupported=["reverse"]), **flags("exclusive"))
    (result,) = tosa_ext.run(cumsum_model().load(tmp_path, proposals=proposals), _X, proposals=proposals)
    np.testing.assert_array_equal(result, _X.cumsum(1))
    with pytest.raises(tosa_ext.Error, match="its reverse is True"):
        tosa_ext.run(cumsum_model(reverse=True).load(tmp_path, proposals=proposals), _X, proposals=proposals)


def test_a_stated_result_type_must_be_the_tensor_s(tmp_path):
    model = Model()
    model.op("SHAPE", [model.input("x", [3, 4])], [model.output("y", [2], "INT32")], "Shape", outType=4)
    with pytest.raises(tosa_ext.Error, match="its out_type is INT64"):
        tosa_ext.run(model.load(tmp_path), _X)


@pytest.mark.parametrize("bias_type", [0, 2, 4])
def test_the_stated_bias_type_decides_the_rounding(bias_type):
    x = Tensor(np.arange(-32768, 32768, 256, dtype=np.int16).reshape(1, 256, 1, 1), 0.013)
    weights = Tensor(np.full((1, 1, 1, 1), 101, np.int8), 0.0071, constant=True)
    options = {"strideH": 1, "strideW": 1, "quantizedBiasType": bias_type}
    operands = [constant(x.array.shape), weights, x]
    model = OneOp("TRANSPOSE_CONV", operands, [Tensor(x.array, 0.0097)], "TransposeConv", options)
    module = model.load(expected := model.expected())
    for version in (module, tosa_ext.transform(module, PIPELINE)):
        litert.assert_agrees(tosa_ext.run(version, x.array), expected)


def test_an_int16_sum_without_options_rounds_as_the_runtime_does():
    x, y = np.random.default_rng(0).integers(-9000, 9000, (2, 64)).astype(np.int16)
    model = OneOp("ADD", [Tensor(x, 2**-9), Tensor(y, 2**-11)], [Tensor(x, 2**-9)])
    litert.assert_agrees(tosa_ext.run(model.load(model.expected()), x, y), model.expected())


def scaling():
    proposal = api.Proposal()

    @proposal.op
    class ScaleOp(circle.SingleResultOp):
        name = "vendor.scale"
        OPERATOR = circle.Custom("Scale", ignored=["comment"])
        input = api.operand_def(api.TENSOR)
        factor = api.float_prop()
        offsets = api.ints_prop(default=(0,))

        def infer(self, x):
            return x.with_shape(x.shape)

    proposal.kernel(ScaleOp)(lambda op, x: x * op.factor + np.float32(op.offsets))
    return [proposal]


def run_scale(folder, data):
    model, proposals = Model(), scaling()
    model.op("CUSTOM", [model.input("x", [3, 4])], [model.output("y", [3, 4])], custom="Scale")
    model.graph.operators[0].customOptions = list(data if isinstance(data, bytes) else flexbuffers.Dumps(data))
    return tosa_ext.run(model.load(folder, proposals=proposals), _X, proposals=proposals)[0]


def test_custom_options_are_flexbuffers_by_default(tmp_path):
    options = {"factor": 0.5, "offsets": [1, 2, 3, 4], "comment": {"any": ["thing"]}}
    np.testing.assert_array_equal(run_scale(tmp_path, options), _X / 2 + [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"factor": 2.0, "offset": [1]}, "its option 'offset' is no attribute of 'vendor.scale'.*'offsets'"),
        ({"factor": 2.0, "offsets": [0.5]}, r"its offsets is \(0.5,\)"),
        ({"factor": "two"}, "its factor is two"),
        (b"", "lacks the option 'factor'"),
        (struct.pack("<3i", 1, 2, 2), "cannot be read as a FlexBuffers map"),
    ],
)
def test_a_custom_option_is_never_dropped(tmp_path, data, message):
    with pytest.raises(tosa_ext.Error, match=message):
        run_scale(tmp_path, data)


def assert_mediapipe_agrees(path, x):
    """Only LiteRT's default kernels have the op."""
    expected = litert.invoke(Interpreter(model_path=str(path), num_threads=1), x)
    module = tosa_ext.load(path, proposals=MEDIAPIPE)
    litert.assert_agrees(tosa_ext.run(module, x, proposals=MEDIAPIPE), expected)
    litert.assert_agrees(tosa_ext.run(tosa_ext.transform(module, PIPELINE, proposals=MEDIAPIPE), x), expected)
    return expected


def test_the_selfie_segmenter_equals_litert():
    rows, columns = np.mgrid[:256, :256]
    head = np.hypot(rows - 100, columns - 128) < 55
    figure = head | (np.hypot(rows - 270, columns - 128) < 120)
    image = np.where(head[..., None], [0.8, 0.6, 0.5], np.where(figure[..., None], 0.1, 0.9))
    # Over a flat area the roundings of a mean all lean one way, and two runtimes drift 1e-4 apart.
    image += np.random.default_rng(0).uniform(-0.03, 0.03, image.shape)
    (mask,) = assert_mediapipe_agrees(shared_file("models/selfie_custom_f16.tflite"), image[None].astype(np.float32))
    assert np.ptp(mask) > 0.5


@pytest.mark.parametrize(("padding", "sides"), [(1, (8, 18)), (2, (9, 19))])
def test_mediapipe_s_op_with_overlapping_windows(tmp_path, padding, sides):
    model, rng = Model(), np.random.default_rng(0)
    weights, bias = (model.constant(rng.normal(size=shape), np.float32) for shape in ((2, 3, 4, 5), 2))
    inputs, outputs = [model.input("x", [1, 4, 6, 5]), weights, bias], [model.output("y", [1, *sides, 2])]
    model.op("CUSTOM", inputs, outputs, custom="Convolution2DTransposeBias")
    model.graph.operators[0].customOptions = list(struct.pack("<3i", padding, 3, 2))
    (path := tmp_path / "model.tflite").write_bytes(model.content())
    assert_mediapipe_agrees(path, rng.normal(size=(1, 4, 6, 5)).astype(np.float32))
