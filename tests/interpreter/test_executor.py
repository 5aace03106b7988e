import tracemalloc

import numpy as np
import pytest

import tosa_ext


def identity(type, name="main", visibility=""):
    return f"func.func {visibility} @{name}(%x: {type}) -> {type} {{ return %x : {type} }}\n"


@pytest.mark.parametrize(
    ("type", "inputs", "message"),
    [
        ("tensor<2xf32>", [], r"takes 1 inputs \(tensor<2xf32>\), got 0"),
        ("tensor<2xf32>", [np.zeros(2)], r'input 0 \("x"\) .* is float64 of shape \[2\], but .* needs float32'),
        ("tensor<2xf32>", [np.zeros(3, np.float32)], r"shape \[3\], but .* shape \[2\]"),
        ("tensor<?xf32>", [np.zeros((1, 1), np.float32)], r"shape \[1, 1\], but .* shape \[\?\]"),
        ("tensor<1xi8>", [np.array([200], np.uint8)], "is uint8"),
        ("tensor<1xi4>", [np.array([8], np.int8)], "from 8 to 8, outside i4"),
        ("tensor<1xi48>", [np.array([-(2**47) - 1])], "outside i48"),
        ("tensor<*xf32>", [[[1], []]], "is not an array"),
    ],
)
def test_inputs_are_checked_against_the_signature(type, inputs, message):
    with pytest.raises(tosa_ext.Error, match=message):
        tosa_ext.run(tosa_ext.parse(identity(type)), *inputs)


def test_byte_order_and_layout_do_not_matter():
    array = np.asfortranarray(np.arange(6, dtype=">f4").reshape(2, 3))
    (result,) = tosa_ext.run(tosa_ext.parse(identity("tensor<2x3xf32>")), array)
    np.testing.assert_array_equal(result, np.arange(6, dtype=np.float32).reshape(2, 3), strict=True)


def test_results_share_memory_with_nothing():
    module = tosa_ext.parse("""
    func.func @main(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) {
      %c = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
      %sum = tosa.add %x, %c : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
      return %x, %c, %sum, %sum : tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>
    }""")
    x = np.array([1, 2], np.int32)
    results = tosa_ext.run(module, x)
    for result in results:
        result[0] += 1
    assert [array.tolist() for array in (x, *results)] == [[1, 2], [2, 2], [8, 7], [9, 9], [9, 9]]


def test_the_entry_is_main_or_the_only_public_function():
    floats, ints = np.zeros((), np.float32), np.zeros((), np.int32)
    f, g = identity("tensor<f32>", "f"), identity("tensor<i32>", "g")
    assert tosa_ext.run(tosa_ext.parse(f + identity("tensor<i32>")), ints)[0].dtype == np.int32
    assert tosa_ext.run(tosa_ext.parse(f + identity("tensor<i32>", "g", "private")), floats)[0].dtype == np.float32
    assert tosa_ext.run(tosa_ext.parse(f + g), ints, entry="g")[0].dtype == np.int32
    with pytest.raises(tosa_ext.Error, match='from "f", "g"'):
        tosa_ext.run(tosa_ext.parse(f + g), floats)


def test_dead_values_are_freed():
    type = "tensor<250000xf32>"
    adds = "\n".join(f"%{i + 1} = tosa.add %{i}, %{i} : ({type}, {type}) -> {type}" for i in range(100))
    module = tosa_ext.parse(f"func.func @main(%0: {type}) -> {type} {{ {adds} return %100 : {type} }}")
    x = np.ones(250_000, np.float32)
    tosa_ext.run(module, x)
    tracemalloc.start()
    (result,) = tosa_ext.run(module, x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (result == 2.0**100).all()
    assert peak < 3 * x.nbytes


def test_endless_recursion_stops_at_the_limit():
    with pytest.raises(tosa_ext.Error, match="nesting depth"):
        tosa_ext.run(tosa_ext.parse("func.func @main() { call @main() : () -> () return }"))


def test_a_huge_result_is_refused_before_it_is_allocated():
    type = "tensor<1000000x1000000xf32>"
    module = tosa_ext.parse(f"""func.func @main() -> {type} {{
      %c = "tosa.const"() <{{values = dense<1.0> : {type}}}> : () -> {type}
      return %c : {type}
    }}""")
    with pytest.raises(tosa_ext.Error, match="TOSA_EXT_MAX_TENSOR_BYTES"):
        tosa_ext.run(module)
