"""`compile`: what a program keeps from call to call, and what it must not."""

import copy
import gc
import io
import pickle

import numpy as np
import pytest
from xdsl.dialects.builtin import ModuleOp

import tosa_ext
from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import DenseAttr
from tosa_ext.dialects.functions import entry_function
from tosa_ext.interpreter import Executor, KernelSet, builtin_kernels
from tosa_ext.workbench import Workbench

T = "tensor<2xi32>"
ACCUMULATE = f"""
tosa.variable @total = dense<[100, 200]> : {T}
tosa.variable @last = dense<0> : {T}
func.func @main(%x: {T}) -> ({T}, {T}) {{
  %old = tosa.variable_read @total : {T}
  %new = tosa.add %old, %x : ({T}, {T}) -> {T}
  %previous = tosa.variable_read @last : {T}
  tosa.variable_write @total, %new : {T}
  tosa.variable_write @last, %x : {T}
  return %new, %previous : {T}, {T}
}}"""


def lists(arrays):
    return [array.tolist() for array in arrays]


def test_a_program_keeps_state_and_run_does_not():
    module, x = tosa_ext.parse(ACCUMULATE), np.int32([1, 2])
    program, other = tosa_ext.compile(module), tosa_ext.compile(module)
    assert [program(x)[0].tolist() for _ in range(3)] == [[101, 202], [102, 204], [103, 206]]
    program.reset()
    firsts = program(x), other(x), tosa_ext.run(module, x), tosa_ext.run(module, x)
    assert list(map(lists, firsts)) == [[[101, 202], [0, 0]]] * 4


def test_a_copy_of_a_program_goes_on_from_the_same_state():
    program, x = tosa_ext.compile(tosa_ext.parse(ACCUMULATE)), np.int32([1, 2])
    program(x)
    for each in copy.deepcopy(program), pickle.loads(pickle.dumps(program)), program:
        assert lists(each(x)) == [[102, 204], [1, 2]]


def test_writing_to_an_input_or_a_result_changes_no_variable():
    program, x = tosa_ext.compile(tosa_ext.parse(ACCUMULATE)), np.int32([1, 2])
    program(x)[0][...] = -1
    x[...] = 7
    assert lists(program(x)) == [[108, 209], [1, 2]]


SCALE = """
func.func @main(%x: tensor<1x?x1x1xf32>, %w: tensor<1x1x1x1xf32>) -> tensor<1x?x1x1xf32> {
  %c = "circle.pseudo_const"() {value = dense<10.0> : tensor<1x1x1x1xf32>} : () -> tensor<1x1x1x1xf32>
  %y = circle.conv_2d %x, %c : (tensor<1x?x1x1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x?x1x1xf32>
  %z = circle.conv_2d %y, %w : (tensor<1x?x1x1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x?x1x1xf32>
  return %z : tensor<1x?x1x1xf32>
}"""


def image(*pixels):
    return np.float32(pixels).reshape(1, -1, 1, 1)


def test_a_prepared_kernel_follows_its_shapes_and_run_time_weights():
    program, weights = tosa_ext.compile(tosa_ext.parse(SCALE)), image(0)
    for pixels, weight in ([1, 2], 3), ([4, 5], 6), ([7, 8, 9], 6):
        weights[...] = weight
        assert program(image(*pixels), weights)[0].ravel().tolist() == [10 * weight * pixel for pixel in pixels]


@pytest.mark.parametrize("calls_before", [0, 1])
def test_an_edit_after_compile_does_not_reach_the_program(calls_before):
    module = tosa_ext.parse(SCALE)
    program = tosa_ext.compile(module)
    for _ in range(calls_before):
        program(image(1), image(1))
    constant, first, second, _ = entry_function(module).body.ops
    constant.properties["value"] = DenseAttr.of(image(5))
    second.operands[1] = first.operands[1]
    assert program(image(1, 2), image(3))[0].ravel().tolist() == [30, 60]
    assert tosa_ext.compile(module)(image(1, 2), image(3))[0].ravel().tolist() == [25, 50]


def test_a_listener_keeps_prepared_kernels_and_may_still_replace_a_constant():
    module, counting, prepared = tosa_ext.parse(SCALE), KernelSet(), []
    constant, first, _, _ = entry_function(module).body.ops

    @counting.kernel(type(first), staged=True)
    def conv(op, *operands):
        prepared.append(op)
        return builtin_kernels("circle").runners[type(op)].kernel(op, *operands)

    executor = Executor(module, lambda dialect: [counting, builtin_kernels(dialect)])

    def run(replacement):
        executor.listener = lambda op, operands, results: replacement if op is constant else None
        return executor.run(entry_function(module), [image(1), image(3)])[0].item()

    assert [run(None), run(None), run(None)] == [30, 30, 30]
    assert prepared.count(first) == 1
    assert [run([image(2)]), run([image(4)]), run(None)] == [6, 12, 30]


def test_a_rule_that_reads_an_operand_runs_again_when_it_changes():
    program = tosa_ext.compile(
        tosa_ext.parse("""func.func @main(%x: tensor<6xf32>, %shape: tensor<2xi32>) -> tensor<?x?xf32> {
          %y = circle.reshape %x, %shape : (tensor<6xf32>, tensor<2xi32>) -> tensor<?x?xf32>
          return %y : tensor<?x?xf32>
        }""")
    )
    x, shape = np.zeros(6, np.float32), np.int32([2, 3])
    assert program(x, shape)[0].shape == (2, 3)
    shape[...] = 3, 2
    assert program(x, shape)[0].shape == (3, 2)
    with pytest.raises(tosa_ext.Error, match=r"circle\.reshape"):
        program(x, np.int32([4, 2]))


PRINTS = f"""
func.func private @show({T})
func.func @main(%x: {T}) {{
  call @show(%x) : ({T}) -> ()
  return
}}"""


def test_a_declared_function_runs_by_its_kernel_and_prints_only_where_asked(capsys):
    module, kernels, output = tosa_ext.parse(PRINTS), KernelSet(), io.StringIO()
    with pytest.raises(tosa_ext.Error, match='calls "show", which has no body'):
        tosa_ext.compile(module)
    kernels.function("show")(lambda executor, call, x: executor.print(f"{x}\n"))
    for stream in None, output:
        Executor(module, lambda dialect: [kernels], output=stream).run(entry_function(module), [np.int32([1, 2])])
    assert (capsys.readouterr().out, output.getvalue()) == ("", "[1 2]\n")


def test_evaluate_gives_results_or_none():
    module, evaluate = tosa_ext.parse(ACCUMULATE), Workbench().in_force.evaluate
    read, add, *_ = entry_function(module).body.ops
    assert isinstance(add, tosa.AddOp)
    assert lists(evaluate(add, [np.int32([1, 2]), np.int32([3, 4])])) == [[4, 6]]
    assert evaluate(read, []) is None
    assert evaluate(ModuleOp([]), []) is None
    with pytest.raises(tosa_ext.Error, match=r"tosa\.add"):
        evaluate(add, [np.int32([2**31 - 1, 0]), np.int32([1, 0])])


def test_running_leaves_the_process_and_the_module_as_they_were():
    module = tosa_ext.parse(SCALE)

    def everything():
        parts = [part for op in module.walk() for part in (op, *op.results, *op.result_types, *op.properties.values())]
        return np.geterr(), np.getbufsize(), gc.isenabled(), gc.get_threshold(), [set(vars(part)) for part in parts]

    before = everything()
    tosa_ext.run(module, image(1), image(2))
    tosa_ext.compile(module)(image(1), image(2))
    assert everything() == before
    assert not any(key.startswith("_tosa_ext") for keys in before[-1] for key in keys)


def test_an_error_of_preparing_ahead_waits_for_its_turn():
    module = tosa_ext.parse("""func.func @main(%x: tensor<?xi32>) -> (tensor<?xi32>, tensor<4xi32>) {
      %c = "circle.pseudo_const"() {value = dense<4> : tensor<1xi32>} : () -> tensor<1xi32>
      %y = circle.div %x, %x : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
      %z = circle.reshape %x, %c : (tensor<?xi32>, tensor<1xi32>) -> tensor<4xi32>
      return %y, %z : tensor<?xi32>, tensor<4xi32>
    }""")
    with pytest.raises(tosa_ext.Error, match=r"circle\.div"):
        tosa_ext.run(module, np.int32([0, 1, 2]))
    program = tosa_ext.compile(module)
    with pytest.raises(tosa_ext.Error, match=r"circle\.reshape"):
        program(np.int32([1, 2, 3]))
    assert lists(program(np.int32([1, 2, 3, 4]))) == [[1, 1, 1, 1], [1, 2, 3, 4]]


def test_a_limit_that_changes_between_runs_is_read_again(monkeypatch):
    module = tosa_ext.parse(SCALE)
    assert tosa_ext.run(module, image(1, 2), image(1))[0].size == 2
    monkeypatch.setenv("TOSA_EXT_MAX_TENSOR_BYTES", "7")
    with pytest.raises(tosa_ext.Error, match="is 8, over the limit of 7"):
        tosa_ext.run(module, image(1, 2), image(1))


def quantized_program(name, result_scale, activation="NONE"):
    operand, result = (f"tensor<?x!quant.uniform<i8:f32, {scale}>>" for scale in (1.0, result_scale))
    return tosa_ext.compile(
        tosa_ext.parse(f"""func.func @main(%x: {operand}, %y: {operand}) -> {result} {{
          %z = circle.{name} %x, %y {{fused_activation_function = "{activation}"}} : ({operand}, {operand}) -> {result}
          return %z : {result}
        }}""")
    )


def test_quantized_bytes_give_the_same_before_and_after_they_are_tabulated():
    program, (x, y) = quantized_program("sub", 1.0, "RELU"), np.random.default_rng(0).integers(-128, 128, (2, 20_000))
    for _ in range(3):
        np.testing.assert_array_equal(program(x.astype(np.int8), y.astype(np.int8))[0], (x - y).clip(0, 127))


def test_a_pair_of_bytes_that_overflows_is_an_error_only_where_it_occurs():
    program, ones = quantized_program("mul", 2.0**-20), np.ones(70_000, np.int8)
    assert (program(ones, ones)[0] == 127).all()
    with pytest.raises(tosa_ext.Error, match="overflows the runtime's 32 bits"):
        program(ones * 127, ones * 127)
