"""`.tosa` files, against Arm's serializer, their reference model and ExecuTorch."""

import numpy as np
import pytest

import tosa_ext
from tests import real_models
from tests.oracles import arm, arm_files, litert
from tests.shared import shared_file
from tosa_ext.cli import main
from tosa_ext.dialects.base import place_of
from tosa_ext.dialects.functions import entry_function, input_names
from tosa_ext.formats.tosa import schema
from tosa_ext.formats.tosa.flatbuffer import decode, encode

LOWER = "circle-to-tosa,lower-resize-modes"

EVERY_KIND = r"""
tosa.variable @total = dense<[3, 4]> : tensor<2xi8>
func.func @main(%c: tensor<i1>, %x: tensor<2xi8> {tosa_ext.name = "入力 \22x\22"}, %h: tensor<3xf16>)
    -> (tensor<2xi8> {tosa_ext.name = "y"}, tensor<2xi8>, tensor<2xi8>, tensor<2xi8>, tensor<2xi48>, tensor<1x3xf16>, tensor<3xi1>) {
  %old = tosa.variable_read @total : tensor<2xi8>
  %y = tosa.cond_if %c (%a = %x) : tensor<i1> (tensor<2xi8>) -> tensor<2xi8> {
  ^bb0(%a: tensor<2xi8>):
    %n = tosa.clamp %a {min_val = -3 : i8, max_val = 5 : i8} : (tensor<2xi8>) -> tensor<2xi8> loc("a\\b\22\0A層")
    tosa.yield %n : tensor<2xi8>
  } else {
  ^bb0(%a: tensor<2xi8>):
    tosa.yield %a : tensor<2xi8>
  }
  tosa.variable_write @total, %y : tensor<2xi8>
  %wide = "tosa.const"() <{values = dense<[-2, 140737488355327]> : tensor<2xi48>}> : () -> tensor<2xi48>
  %bits = "tosa.const"() <{values = dense<[true, false, true]> : tensor<3xi1>}> : () -> tensor<3xi1>
  %k = tosa.clamp %h {min_val = -0.5 : f16, max_val = 2.0 : f16, nan_mode = IGNORE} : (tensor<3xf16>) -> tensor<3xf16>
  %shape = tosa.const_shape {values = dense<[1, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %row = tosa.reshape %k, %shape : (tensor<3xf16>, !tosa.shape<2>) -> tensor<1x3xf16>
  return %y, %y, %x, %old, %wide, %row, %bits
      : tensor<2xi8>, tensor<2xi8>, tensor<2xi8>, tensor<2xi8>, tensor<2xi48>, tensor<1x3xf16>, tensor<3xi1>
}"""  # noqa: E501


def layer_names(module):
    return {place_of(op.location).name for op in module.walk()} - {None}


def test_values_and_names_survive_and_arm_runs_the_file(tmp_path):
    tosa_ext.save(tosa_ext.parse(EVERY_KIND), path := tmp_path / "m.tosa")
    inputs = np.array(True), np.int8([-9, 4]), np.float16([-1, 1, 9])
    expected = [[-3, 4], [-3, 4], [-9, 4], [3, 4], [-2, 2**47 - 1], [[-0.5, 1, 2]], [True, False, True]]
    module = tosa_ext.load(path)
    assert [each.tolist() for each in tosa_ext.run(module, *inputs)] == expected
    assert [each.tolist() for each in arm_files.run(path, *inputs)] == expected
    assert input_names(entry_function(module)) == ["c", '入力 "x"', "h"]
    assert layer_names(module) == {'a\\b"\n層'}
    assert 'tosa_ext.name = "y"' in tosa_ext.to_text(module)


def test_we_read_what_arm_writes(tmp_path):
    text = EVERY_KIND.replace("[1, -1]", "[1, 3]").replace("%y, %y, %x, %old", "%y, %y2, %x2, %old")
    copies = [f"%{name}2 = tosa.identity %{name} : (tensor<2xi8>) -> tensor<2xi8>" for name in "xy"]
    module = tosa_ext.parse(text.replace("  return", "\n".join([*copies, "return"])))
    arm.call("tosa-translate", "--serialize", "-o", path := tmp_path / "m.tosa", text=arm.validate(module))
    inputs = np.array(False), np.int8([-9, 4]), np.float16([-1, 1, 9])
    expected = [[-9, 4], [-9, 4], [-9, 4], [3, 4], [-2, 2**47 - 1], [[-0.5, 1, 2]], [True, False, True]]
    assert [each.tolist() for each in tosa_ext.run(tosa_ext.load(path), *inputs)] == expected


def test_executorch_equals_pytorch():
    module = tosa_ext.load(shared_file("other-tools/cnn_f32.executorch.tosa"))
    image, expected = np.load(shared_file("other-tools/cnn_f32.npz")).values()
    np.testing.assert_allclose(tosa_ext.run(module, image)[0], expected, atol=1e-5)


@pytest.mark.parametrize("name", ["cnn_i8.executorch", "resnet8_i8.arm"])
def test_quantized_files_equal_the_reference_model_also_when_written_again(name, tmp_path):
    path = shared_file(f"other-tools/{name}.tosa")
    module = tosa_ext.load(path)
    image = np.random.default_rng(0).integers(-128, 128, entry_function(module).args[0].type.get_shape(), np.int8)
    tosa_ext.save(module, copy := tmp_path / "copy.tosa")
    (expected,) = arm_files.run(path, image)
    for result in (tosa_ext.run(module, image), arm_files.run(copy, image)):
        np.testing.assert_array_equal(result[0], expected, strict=True)
    assert layer_names(tosa_ext.load(copy)) == layer_names(module) != set()


@pytest.mark.parametrize(
    "name",
    [
        "resnet8_i8",
        *(pytest.param(name, marks=pytest.mark.exhaustive) for name in ("yolo_fastest_i8", "micro_speech_i8")),
    ],
)
def test_one_command_takes_a_model_to_a_file_that_equals_litert(name, tmp_path):
    model, path = shared_file(f"models/{name}.tflite"), tmp_path / "m.tosa"
    (image,) = real_models.inputs_for(model)
    shape = "x".join(map(str, image.shape))
    assert main(["opt", str(model), "-p", LOWER, "--input-shape", f"0={shape}", "-o", str(path)]) == 0
    for result, expected in zip(arm_files.run(path, image), litert.run(model, image), strict=True):
        np.testing.assert_array_equal(result, expected, strict=True)


def one_op(op, type):
    return f"func.func @main(%x: {type}) -> {type} {{\n%y = {op} %x : ({type}) -> {type}\nreturn %y : {type}\n}}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (one_op("tosa.abs", "tensor<?xf32>"), "needs static shapes; fix the inputs' sizes with --input-shape"),
        (one_op("circle.abs", "tensor<2xf32>"), "lower the model first"),
        (one_op("tosa.identity", "tensor<2xui8>"), "only signless types"),
        (one_op("tosa.identity", "tensor<2xf64>"), "no element type f64"),
        (one_op("tosa.abs", "tensor<2xi8>"), "'tosa.abs' op"),
        (one_op("tosa.abs", "tensor<2xf32>") + "\nfunc.func @other() { return }", "holds one function"),
    ],
)
def test_what_the_format_cannot_hold_is_refused_and_the_old_file_stays(text, message, tmp_path):
    (path := tmp_path / "m.tosa").write_text("old")
    with pytest.raises(tosa_ext.Error, match=message):
        tosa_ext.save(tosa_ext.parse(text), path)
    assert path.read_text() == "old"


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    data = shared_file("cases/files/rescale.tosa").read_bytes()
    for length in range(0, len(data) - 8, 13):
        (path := tmp_path / "m.tosa").write_bytes(data[:length])
        with pytest.raises(tosa_ext.Error, match=r"m\.tosa: error: the file is (damaged or cut short|no \.tosa file)"):
            tosa_ext.load(path)


@pytest.mark.parametrize(("element", "minor"), [("i32", 0), ("i64", 1)])
def test_a_file_states_the_draft_only_if_it_needs_it(element, minor, tmp_path):
    module = tosa_ext.parse(f"""func.func @main(%x: tensor<2x{element}>) -> tensor<2x{element}> {{
      %0 = tosa.abs %x : (tensor<2x{element}>) -> tensor<2x{element}>
      return %0 : tensor<2x{element}>
    }}""")
    tosa_ext.save(module, tmp_path / "abs.tosa")
    version = decode((tmp_path / "abs.tosa").read_bytes(), schema.GRAPH)["version"]
    assert version == {"major": 1, "minor": minor, "patch": 0, "draft": bool(minor)}


def test_an_empty_constant_with_huge_sizes_is_refused(tmp_path):
    text = """func.func @main() -> tensor<2xi8> {
      %0 = "tosa.const"() <{values = dense<[1, 2]> : tensor<2xi8>}> : () -> tensor<2xi8>
      return %0 : tensor<2xi8>
    }"""
    tosa_ext.save(tosa_ext.parse(text), path := tmp_path / "m.tosa")
    graph = decode(path.read_bytes(), schema.GRAPH)
    (tensor,) = graph["regions"][0]["blocks"][0]["tensors"]
    tensor |= {"shape": [0, *[2**30] * 3], "data": b"", "scale_data": b""}
    path.write_bytes(encode(graph, schema.GRAPH, b"TOSA"))
    with pytest.raises(tosa_ext.Error, match="over the limit"):
        tosa_ext.load(path)
