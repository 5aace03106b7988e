import tracemalloc

import numpy as np
import pytest
from xdsl.dialects.builtin import i32
from xdsl.rewriter import Rewriter

import tosa_ext
from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import DenseAttr, tensor_type
from tosa_ext.dialects.functions import entry_function
from tosa_ext.interpreter import Executor, KernelSet, builtin_kernels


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


GATHER = """
func.func @main(%x: tensor<?xf32>, %i: tensor<1xi32>) -> tensor<1xf32> {
  %y = circle.gather %x, %i {axis = 0 : i32} : (tensor<?xf32>, tensor<1xi32>) -> tensor<1xf32>
  return %y : tensor<1xf32>
}"""


def test_each_run_checks_its_own_shapes_and_values():
    module, x = tosa_ext.parse(GATHER), np.float32([5, 6, 7])
    index = np.int32([2])
    program = tosa_ext.compile(module)
    assert program(x, index)[0] == 7
    with pytest.raises(tosa_ext.Error, match=r"circle\.gather"):
        program(x[:2], index)
    index[0] = -1
    with pytest.raises(tosa_ext.Error, match=r"circle\.gather"):
        program(x, index)


FOLDABLE = """
func.func @main(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %c = "tosa.const"() <{values = dense<[-1, 2]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %size = tosa.abs %c : (tensor<2xi32>) -> tensor<2xi32>
  %sum = tosa.add %x, %size : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %sum, %size : tensor<2xi32>, tensor<2xi32>
}"""


def test_an_edit_between_runs_takes_effect():
    module, x = tosa_ext.parse(FOLDABLE), np.int32([10, 20])
    function = entry_function(module)
    constant, size, add, _ = function.body.ops

    def total():
        result, kept = tosa_ext.run(module, x)
        kept[...] = 0
        return result.tolist()

    assert total() == total() == [11, 22]
    constant.properties["values"] = DenseAttr.of(np.int32([-3, 4]))
    assert total() == [13, 24]
    size.operands[0] = function.args[0]
    assert total() == [20, 40]
    Rewriter.replace_op(add, tosa.SubOp.make(*add.operands))
    assert total() == [0, 0]
    Rewriter.replace_value_with_new_type(size.results[0], tensor_type((3,), i32))
    with pytest.raises(tosa_ext.Error, match="incompatible with the inferred type"):
        total()


def test_a_limit_set_between_runs_takes_effect(monkeypatch):
    module, x = tosa_ext.parse(FOLDABLE), np.int32([10, 20])
    tosa_ext.run(module, x)
    monkeypatch.setenv("TOSA_EXT_MAX_TENSOR_BYTES", "7")
    with pytest.raises(tosa_ext.Error, match="over the limit of 7"):
        tosa_ext.run(module, x)


def test_other_kernels_between_runs_take_effect():
    module, x, negated = tosa_ext.parse(FOLDABLE), np.int32([10, 20]), KernelSet()
    negated.kernel(tosa.AbsOp)(lambda op, values: -values)
    assert tosa_ext.run(module, x)[0].tolist() == [11, 22]
    executor = Executor(module, lambda dialect: [negated, builtin_kernels(dialect)])
    assert executor.run(entry_function(module), [x])[0].tolist() == [11, 18]


def test_values_computed_from_constants_are_freed_too():
    type = "tensor<250000xf32>"
    adds = "\n".join(f"%{i + 1} = tosa.add %{i}, %{i} : ({type}, {type}) -> {type}" for i in range(100))
    first = f'%0 = "tosa.const"() <{{values = dense<1.0> : {type}}}> : () -> {type}'
    module = tosa_ext.parse(f"func.func @main() -> {type} {{ {first} {adds} return %100 : {type} }}")
    builtin_kernels("tosa")
    tracemalloc.start()
    (result,) = tosa_ext.run(module)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (result == 2.0**100).all()
    assert peak < 8 * result.nbytes


def test_calls_that_double_at_each_depth_stop_at_the_limit(monkeypatch):
    monkeypatch.setenv("TOSA_EXT_MAX_CALLS", "1000")
    bodies = [f"call @f{i + 1}() : () -> () " * 2 for i in range(50)]
    calls = "".join(f"func.func @f{i}() {{ {body} return }}" for i, body in enumerate([*bodies, ""]))
    with pytest.raises(tosa_ext.Error, match="number of calls in one run is 1001"):
        tosa_ext.run(tosa_ext.parse(calls), entry="f0")


def test_a_large_sum_saturates_in_every_block():
    rows, row = "tensor<1100x1000xf32>", "tensor<1000xf32>"
    module = tosa_ext.parse(f"""func.func @main(%x: {rows}, %y: {row}) -> {rows} {{
      %sum = circle.add %x, %y : ({rows}, {row}) -> {rows}
      return %sum : {rows}
    }}""")
    x, y = np.arange(1_100_000, dtype=np.float32).reshape(1100, 1000), np.arange(1000, dtype=np.float32)
    x[::100, 7] = np.inf
    np.testing.assert_array_equal(tosa_ext.run(module, x, y)[0], np.minimum(x + y, np.finfo(np.float32).max))


@pytest.mark.parametrize(("returned", "expected"), [("%relu", [0, 4]), ("%sum", [-2, 4])])
def test_a_kernel_overwrites_only_what_nothing_else_sees(returned, expected):
    module = tosa_ext.parse(f"""
    !t = tensor<2xf32>
    func.func @main(%x: !t) -> (!t, !t) {{
      %sum = circle.add %x, %x : (!t, !t) -> !t
      %relu = circle.relu %sum : (!t) -> !t
      return %relu, {returned} : !t, !t
    }}""")
    x = np.float32([-1, 2])
    assert [each.tolist() for each in tosa_ext.run(module, x)] == [[0, 4], expected]
    assert tosa_ext.trace(module, x)["sum"].tolist() == [-2, 4]
    assert x.tolist() == [-1, 2]
