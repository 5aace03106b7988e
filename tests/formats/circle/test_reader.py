import numpy as np
import pytest

import tosa_ext
from tests.dialects.circle.programs import inferred_shapes
from tests.formats.circle import models
from tests.formats.circle.models import Model, spoil, table
from tests.oracles import litert
from tests.shared import shared_file
from tosa_ext.dialects import circle
from tosa_ext.dialects.base import place_of
from tosa_ext.dialects.functions import entry_function, functions_of, input_names

_X = np.arange(6, dtype=np.float32)


def constants(module):
    return [op.array() for op in module.walk() if isinstance(op, circle.PseudoConstOp)]


def assert_round_trips(module):
    for generic in (False, True):
        parsed = tosa_ext.parse(tosa_ext.to_text(module, generic=generic))
        assert parsed.is_structurally_equivalent(module)
        names = [[place_of(op.location).name for op in version.walk()] for version in (module, parsed)]
        assert names[0] == names[1]


@pytest.mark.parametrize("mark", [b"TFL3", b"CIR0"])
@pytest.mark.parametrize(
    ("sample", "inputs"),
    [
        (models.dense_layer, [_X.reshape(2, 3)]),
        (models.quantized_convolution, [np.arange(-8, 8, dtype=np.int8).reshape(1, 4, 4, 1)]),
        (models.flatten, [np.arange(24, dtype=np.float32).reshape(4, 2, 3)]),
        (models.branch, [np.array([True]), _X[3:]]),
        (models.branch, [np.array([False]), _X[3:]]),
        (models.growing_loop, [_X[5:]]),
        (models.composite, [_X.reshape(2, 3), _X[::-1].reshape(2, 3)]),
    ],
)
def test_sample_runs_as_in_litert(tmp_path, mark, sample, inputs):
    module = sample().load(tmp_path, mark)
    assert_round_trips(module)
    litert.assert_agrees(tosa_ext.run(module, *inputs), litert.run(sample().content(), *inputs))


@pytest.mark.parametrize(
    "name",
    ["kws_hybrid.tflite", "resnet8_i8.tflite", "dynamic_shapes_f32.tflite", "while_f32.tflite", "tico_cnn.circle"],
)
def test_real_model_round_trips(name):
    assert_round_trips(tosa_ext.load(shared_file(f"models/{name}")))


def test_each_signature_is_a_function():
    module = tosa_ext.load(shared_file("models/toy_llm_f32.tflite"))
    assert list(functions_of(module)) == ["main", "signature_2"]
    assert entry_function(module, "signature_1") is entry_function(module)


def test_a_subgraph_is_found_by_any_of_its_signatures(tmp_path):
    module = models.annotated().load(tmp_path)
    names = [entry_function(module, key).sym_name.data for key in ("serving", "partial", "other")]
    assert names == ["main", "main", "other"]


def test_sizes_recorded_for_one_run_do_not_bind_another(tmp_path):
    assert inferred_shapes(models.flatten().load(tmp_path)) == [(None, 6)]
    assert inferred_shapes(models.flatten().load(tmp_path, input_shapes={"x": (5, 2, 3)})) == [(5, 6)]


def test_a_branch_may_have_results_of_unknown_rank(tmp_path):
    model, inputs = models.branch(), (np.array([True]), _X[3:])
    spoil(model, "subgraphs.0.tensors.2.shape", [])
    litert.assert_agrees(tosa_ext.run(model.load(tmp_path), *inputs), litert.run(model.content(), *inputs))


@pytest.mark.parametrize("states_ranks", [True, False])
def test_a_variable_has_an_unknown_rank_only_in_a_file_that_states_ranks(tmp_path, states_ranks):
    model, x = Model(), _X.reshape(2, 3) if states_ranks else np.array(_X[5])
    handle = model.op("VAR_HANDLE", [], [model.tensor("handle", [], "RESOURCE")], "VarHandle", sharedName="v")
    model.op("ASSIGN_VARIABLE", [handle, model.input("x", x.shape, hasRank=states_ranks)], [])
    model.op("READ_VARIABLE", [handle], [model.output("y", [])])
    module = model.load(tmp_path)
    assert str(entry_function(module).function_type.outputs.data[0]) == f"tensor<{'*x' * states_ranks}f32>"
    litert.assert_agrees(tosa_ext.run(module, x), litert.run(model.content(), x))


def test_a_loop_whose_subgraphs_have_other_scales_is_opaque(tmp_path):
    model, x = models.growing_loop(), np.int8([5])
    spoil(model, "subgraphs.2.tensors.4.shape", [2])
    for subgraph, scale in zip(model.tables.subgraphs, [0.25, 0.5, 0.5], strict=True):
        for tensor in (each for each in subgraph.tensors if each.name in ("x", "y", "twice")):
            tensor.type, tensor.quantization = 9, table("QuantizationParameters", scale=[scale], zeroPoint=[0])
    tosa_ext.save(model.load(tmp_path), copy := tmp_path / "copy.tflite")
    litert.assert_agrees(litert.run(copy, x), litert.run(model.content(), x))


def test_a_shape_with_a_stray_scale_does_not_yield_to_the_option(tmp_path):
    model = Model()
    shape = model.constant([2, 3], quantization=table("QuantizationParameters", scale=[1], zeroPoint=[0]))
    y = model.output("y", [1, 1], shapeSignature=[-1, -1])
    model.op("RESHAPE", [model.input("x", [6]), shape], [y], "Reshape", newShape=[3, 2])
    assert litert.run(model.content(), _X)[0].shape == (2, 3)
    with pytest.raises(tosa_ext.Error, match="shape must have elements of i32 or i64, got qi32"):
        tosa_ext.run(model.load(tmp_path), _X)


def test_odd_names_stay_text(tmp_path):
    model, name = models.dense_layer(), 'a "b"\n\\ 画像'
    for tensor in model.graph.tensors:
        tensor.name = name
    module = model.load(tmp_path)
    assert input_names(entry_function(module)) == [name]
    assert_round_trips(module)


def reshape_to(*sizes):
    model = Model()
    model.op("RESHAPE", [model.input("x", [2, 3]), model.constant(sizes)], [model.output("y", [2, 3])])
    return model


def test_zero_in_a_reshape_copies_in_circle_only(tmp_path):
    assert inferred_shapes(reshape_to(0, 3).load(tmp_path, b"CIR0")) == [(2, 3)]
    with pytest.raises(tosa_ext.Error, match="cannot reshape"):
        reshape_to(0, 3).load(tmp_path, b"TFL3")


def test_a_shape_that_is_no_vector_yields_to_the_option(tmp_path):
    model = Model()
    inputs = [model.input("x", [2, 3]), model.constant([[1, 6]])]
    model.op("RESHAPE", inputs, [model.output("y", [3, 2])], "Reshape", newShape=[3, 2])
    assert inferred_shapes(model.load(tmp_path)) == [(3, 2)]


@pytest.mark.parametrize(("mark", "expected"), [(b"TFL3", (3, 2)), (b"CIR0", (2, 3))])
def test_only_circle_reads_a_shape_of_i64_beside_the_option(tmp_path, mark, expected):
    model = Model()
    inputs = [model.input("x", [6]), model.constant([2, 3], np.int64)]
    model.op(
        "NEG",
        [model.op("RESHAPE", inputs, [model.tensor("t", [2, 3])], "Reshape", newShape=[3, 2])],
        [model.output("y", [2, 3])],
    )
    assert litert.run(model.content(), _X)[0].shape == (3, 2)
    assert inferred_shapes(model.load(tmp_path, mark)) == [expected]


def test_a_reshape_without_a_shape_takes_its_result_s_in_circle_only(tmp_path):
    model = Model()
    model.op(
        "RESHAPE",
        [model.input("x", [1, 2, 3], shapeSignature=[-1, 2, 3])],
        [model.output("y", [1, 6], shapeSignature=[-1, 6])],
    )
    assert inferred_shapes(model.load(tmp_path, b"CIR0", input_shapes={"x": (5, 2, 3)})) == [(5, 6)]
    with pytest.raises(tosa_ext.Error, match="reshape"):
        model.load(tmp_path, b"TFL3", input_shapes={"x": (5, 2, 3)})


@pytest.mark.parametrize(
    ("mark", "old", "new", "name"),
    [
        (b"TFL3", 18, 41, "sub"),
        (b"TFL3", 41, 18, "sub"),
        (b"TFL3", 18, 0, "mul"),
        (b"TFL3", 127, 0, "opaque"),
        (b"TFL3", -6, -6, "opaque"),
        (b"CIR0", 18, 41, "mul"),
        (b"CIR0", 0, 41, "sub"),
        (b"CIR0", 127, 0, "opaque"),
    ],
)
def test_the_two_operator_codes(tmp_path, mark, old, new, name):
    model = Model()
    model.op(new, [model.input("x", [6]), model.input("y", [6])], [model.output("z", [6])])
    model.tables.operatorCodes[0].deprecatedBuiltinCode = old
    module = model.load(tmp_path, mark)
    assert entry_function(module).body.block.first_op.name == f"circle.{name}"
    if mark == b"TFL3" and name != "opaque":
        litert.assert_agrees(tosa_ext.run(module, _X, _X + 2), litert.run(model.content(), _X, _X + 2))


@pytest.mark.parametrize(
    ("op", "types", "reason"),
    [
        ("ADD", ["FLOAT32", "FLOAT32", "INT32"], "i32"),
        ("ADD", ["FLOAT32", "INT32", "FLOAT32"], "one element type"),
        ("LESS", ["FLOAT32", "FLOAT32", "UINT8"], "ui8"),
        ("MAXIMUM", ["FLOAT32", "FLOAT32", "FLOAT8_E5M2"], "FLOAT8_E5M2"),
    ],
)
def test_an_unsupported_type_makes_only_its_op_opaque(tmp_path, op, types, reason):
    model = Model()
    x, y = (model.input(name, [3], type) for name, type in zip("xy", types, strict=False))
    model.op(op, [model.op("NEG", [x], [model.tensor("negated", [3])]), y], [model.output("z", [3], types[2])])
    first, second, _ = entry_function(model.load(tmp_path)).body.ops
    assert (first.name, second.name) == ("circle.neg", "circle.opaque")
    assert reason in second.reason


def test_two_bit_values_are_unpacked(tmp_path):
    model = Model()
    model.output("y", [5], "INT2", buffer=model.buffer(np.uint8([0b11_10_01_00, 0b10])))
    assert constants(model.load(tmp_path))[0].tolist() == [0, 1, -2, -1, -2]


@pytest.mark.parametrize(
    ("mark", "type", "expected"), [(b"TFL3", 17, [-1, 7, -8]), (b"TFL3", 20, [15, 7, 8]), (b"CIR0", -1, [15, 7, 8])]
)
def test_four_bit_values_are_unpacked(tmp_path, mark, type, expected):
    model = Model()
    model.output("y", [3], type, buffer=model.buffer(np.array([0x7F, 0x08], np.uint8)))
    assert constants(model.load(tmp_path, mark))[0].tolist() == expected


def test_a_select_of_single_elements_has_the_declared_shape(tmp_path):
    model = Model()
    operands = [model.input("c", [1], "BOOL"), model.input("x", [1, 1]), model.constant(7, np.float32)]
    model.op("SELECT_V2", operands, [model.output("y", [1])])
    inputs = [np.array([False]), np.float32([[1]])]
    litert.assert_agrees(tosa_ext.run(model.load(tmp_path), *inputs), litert.run(model.content(), *inputs))


@pytest.mark.parametrize("scaled", [0, 1])
def test_a_copy_may_gain_or_lose_its_scale(tmp_path, scaled):
    model, x = Model(), np.uint8([[0, 100, 255]])
    model.op(
        "TRANSPOSE", [model.input("x", [1, 3], "UINT8"), model.constant([1, 0])], [model.output("y", [3, 1], "UINT8")]
    )
    model.graph.tensors[2 * scaled].quantization = table("QuantizationParameters", scale=[0.25], zeroPoint=[127])
    litert.assert_agrees(tosa_ext.run(model.load(tmp_path), x), litert.run(model.content(), x))


def test_a_buffer_after_the_tables(tmp_path):
    model = Model()
    model.tables.buffers.append(table("Buffer", offset=2, size=_X.nbytes))
    model.output("y", [6], buffer=1)
    model.tables.buffers[1].offset = len(model.content())
    assert constants(model.load(tmp_path, tail=_X.tobytes()))[0].tolist() == _X.tolist()
    with pytest.raises(tosa_ext.Error, match="past the end"):
        model.load(tmp_path, tail=_X.tobytes()[:-1])


def test_every_op_that_cannot_run_is_listed(tmp_path):
    model = Model()
    x, y = model.input("x", [3]), lambda name: [model.output(name, [3])]
    model.op("CUSTOM", [x], y("first"), custom="MyOp")
    model.op(-8, [x, -1], y("second"))
    model.op(5000, [x], y("third"))
    model.op("ADD", [x, x], y("fourth"), "Add", fusedActivationFunction=5)
    model.op("ADD", [x, x], y("fifth"), "Mul")
    model.op("SIN", [model.constant([1, 2, 3])], y("sixth"))
    model.op("FULLY_CONNECTED", [x, x], y("seventh"), "FullyConnected", quantSpec=[1])
    model.output("words", [3], "STRING")
    module = model.load(tmp_path, b"CIR0")
    assert_round_trips(module)
    assert inferred_shapes(module) == [(3,)] * 8
    with pytest.raises(tosa_ext.Error) as caught:
        tosa_ext.run(module, _X[:3])
    expected = ["MyOp", "RUN_MODEL", "operator 5000", "SIGN_BIT", "MulOptions", "got i32", "schema lacks"]
    for error, words in zip(caught.value.each(), [*expected, "STRING"], strict=True):
        assert words in error.message


def test_an_opaque_op_keeps_its_options(tmp_path):
    model = Model()
    x, y = model.input("x", [3], "UINT16"), lambda name: [model.output(name, [3])]
    model.op("LOCAL_RESPONSE_NORMALIZATION", [x], y("a"), "LocalResponseNormalization", radius=2, bias=0.5)
    model.op("VAR_HANDLE", [], y("b"), "VarHandle", sharedName='a "b"')
    model.op("BUCKETIZE", [x], y("c"), "Bucketize", boundaries=[1.5])
    model.op("CUMSUM", [x, x], y("d"), "Cumsum", reverse=True)
    assert_round_trips(module := model.load(tmp_path))
    kept = ["radius = 2", "bias = 5.0", r'shared_name = "a \22b\22"', "boundaries = dense<1.5", "reverse = true"]
    assert [words for words in kept if words not in tosa_ext.to_text(module)] == []


def test_an_unknown_op_may_read_scratch_memory_but_not_its_own_result(tmp_path):
    model = Model()
    y = model.op("CUSTOM", [model.tensor("scratch", [64], "UINT8")], [model.output("y", [3])], custom="npu")
    assert 'op_name = "scratch tensor"' in tosa_ext.to_text(model.load(tmp_path))
    model.graph.operators[0].inputs = [y]
    with pytest.raises(tosa_ext.Error, match="cycle"):
        model.load(tmp_path)


_BLOCKWISE = table("QuantizationParameters", detailsType=2, details=table("BlockwiseQuantization"))


@pytest.mark.parametrize(
    ("sample", "path", "value", "message"),
    [
        (models.dense_layer, "subgraphs", [], "no subgraph"),
        (models.dense_layer, "subgraphs.0.outputs", [9], "tensor 9, but has 4"),
        (models.dense_layer, "subgraphs.0.inputs", [0, 0], "written twice"),
        (models.dense_layer, "subgraphs.0.operators.0.inputs", [-2, 1], "tensor -2"),
        (models.dense_layer, "subgraphs.0.operators.0.inputs", [3, 1], "cycle"),
        (models.dense_layer, "subgraphs.0.operators.0.inputs", [0, -1], "FULLY_CONNECTED cannot have"),
        (models.dense_layer, "subgraphs.0.operators.0.opcodeIndex", 7, "operator code 7"),
        (models.dense_layer, "subgraphs.0.tensors.1.buffer", 7, "buffer 7"),
        (models.dense_layer, "subgraphs.0.tensors.1.shape", [2, 4], "24 bytes does not fit"),
        (models.dense_layer, "subgraphs.0.tensors.1.shape", [-2, -3], "do not make sense"),
        (models.dense_layer, "subgraphs.0.tensors.1.type", -1, "type -1"),
        (models.dense_layer, "subgraphs.0.tensors.1.externalBuffer", 1, "external buffers"),
        (models.dense_layer, "subgraphs.0.tensors.1.quantization", _BLOCKWISE, "blockwise"),
        (models.dense_layer, "subgraphs.0.tensors.1.externalBuffer", 256, "external buffers"),
        (models.sparse_layer, "subgraphs.0.tensors.0.shape", [2, -1], "negative size"),
        (models.annotated, "signatureDefs.0.subgraphIndex", 2, "subgraph 2"),
        (models.annotated, "signatureDefs.0.inputs.0.tensorIndex", 9, "tensor 9"),
        (models.composite, "subgraphs.1.inputs", [0], "1 inputs is given 2"),
        (models.dense_layer, "subgraphs.0.tensors.2.shape", [2, 5], r'2x5xf32.*inferred.*2x2xf32.*"product"'),
        (models.quantized_convolution, "subgraphs.0.tensors.1.quantization.quantizedDimension", 3, "2 scales along"),
        (models.quantized_convolution, "subgraphs.0.tensors.0.quantization.scale", [-1], "must be positive"),
        (models.quantized_convolution, "subgraphs.0.tensors.0.quantization.zeroPoint", [300], "zero point"),
        (models.branch, "subgraphs.0.operators.0.builtinOptions.thenSubgraphIndex", 0, "uses itself"),
        (models.branch, "subgraphs.0.operators.0.builtinOptions.thenSubgraphIndex", 3, "subgraph 3"),
        (models.growing_loop, "subgraphs.2.outputs", [0], "2 values yields 1"),
    ],
)
def test_inconsistent_file(tmp_path, sample, path, value, message):
    model = sample()
    spoil(model, path, value)
    with pytest.raises(tosa_ext.Error, match=message):
        model.load(tmp_path)


def test_subgraphs_that_multiply_are_refused(tmp_path):
    model = Model()
    for depth in range(1, 16):
        condition = model.input("condition", [], "BOOL")
        outputs = [model.output("y", [], "BOOL")]
        model.op("IF", [condition, condition], outputs, "If", thenSubgraphIndex=depth, elseSubgraphIndex=depth)
        model.subgraph()
    model.graph.outputs = [model.input("condition", [], "BOOL")]
    with pytest.raises(tosa_ext.Error, match="so often"):
        model.load(tmp_path)


def test_every_truncation_is_refused(tmp_path):
    content, path = models.dense_layer().content(), tmp_path / "cut.tflite"
    for length in range(len(content) - 4):
        path.write_bytes(content[:length])
        with pytest.raises(tosa_ext.Error, match=r"truncated|no Circle"):
            tosa_ext.load(path)


def test_an_inferred_size_past_64_bits_is_refused(tmp_path):
    model = Model()
    x = model.input("x", [2**30] * 3)
    model.op("RESHAPE", [x, model.constant([-1])], [model.output("y", [])])
    (path := tmp_path / "model.tflite").write_bytes(model.content())
    with pytest.raises(tosa_ext.Error, match="does not fit in 64 bits"):
        tosa_ext.load(path)
