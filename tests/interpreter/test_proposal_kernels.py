"""What a proposal's kernel can do: inherit, call the built-in meaning, run regions, pass objects, and keep state."""

import ml_dtypes
import numpy as np
import pytest
from xdsl.ir import ParametrizedAttribute, TypeAttribute
from xdsl.irdl import region_def

import tosa_ext
from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import HasDtype, ObjectType, TensorInfo
from tosa_ext.dialects.functions import entry_function
from tosa_ext.mistakes import Mistake
from tosa_ext.proposal import TENSOR, Proposal, TensorOp, builtin_kernel, int_prop, operand_def, result_def
from tosa_ext.workbench import Workbench

proposal = Proposal()
T, X = "tensor<2xi32>", np.int32([1, 2])


def main(body, result=T, argument=T):
    text = f"func.func @main(%x: {argument}) -> {result} {{\n{body}\nreturn %y : {result}\n}}"
    return tosa_ext.parse(text, proposals=[proposal])


def run(body, *inputs, **types):
    return tosa_ext.run(main(body, **types), *(inputs or [X]), proposals=[proposal])[0]


@proposal.op
class BiasedAdd(tosa.AddOp):
    name = "my.add"
    bias = int_prop(default=0)


@proposal.op
class AddThree(tosa.AddOp):
    name = "my.add3"
    third = operand_def(TENSOR)

    def infer(self, a, b, c):
        return super().infer(a, b)

    def verify_types(self):
        pass


@proposal.amend
class BiasedSub(tosa.SubOp):
    bias = int_prop(default=0)


@proposal.kernel(BiasedSub)
def biased_sub(op, a, b):
    return builtin_kernel(op, a, b) + op.bias


def test_a_kernel_is_inherited_across_dialects_unless_it_would_ignore_something():
    assert run(f"%y = my.add %x, %x {{bias = 0 : i32}} : ({T}, {T}) -> {T}").tolist() == [2, 4]
    with pytest.raises(tosa_ext.Error, match=r"attribute 'bias', which the kernel that it inherits from 'tosa\.add'"):
        run(f"%y = my.add %x, %x {{bias = 1 : i32}} : ({T}, {T}) -> {T}")
    with pytest.raises(tosa_ext.Error, match="has the operand 'third'"):
        run(f"%y = my.add3 %x, %x, %x : ({T}, {T}, {T}) -> {T}")


def test_a_kernel_builds_on_the_built_in_one():
    assert run(f"%y = tosa.sub %x, %x {{bias = 5 : i32}} : ({T}, {T}) -> {T}").tolist() == [5, 5]


@proposal.op
class Repeat(TensorOp):
    name = "my.repeat"
    input = operand_def(TENSOR)
    output = result_def(TENSOR)
    body = region_def()
    times = int_prop()

    def infer(self, x):
        return x


@proposal.kernel(Repeat)
def repeat(op, body, x):
    for _ in range(op.times):
        (x,) = body(x)
    return x if op.times else body(x.astype(np.int64))


def repeated(times):
    return f"""%step = tosa.add %x, %x : ({T}, {T}) -> {T}
    %y = my.repeat %x {{times = {times} : i32}} : ({T}) -> {T} {{
    ^bb0(%a: {T}):
      %b = tosa.add %a, %step : ({T}, {T}) -> {T}
      circle.yield %b : {T}
    }}"""


def test_a_region_runs_with_the_outer_values_and_checks_its_arguments():
    assert run(repeated(3)).tolist() == [7, 14]
    with pytest.raises(tosa_ext.Error, match=r"'my\.repeat' op passes int64 to an argument of type"):
        run(repeated(0))


def test_a_listener_sees_inner_ops_and_its_exception_is_no_mistake_of_the_kernel():
    module, seen = main(repeated(2)), []

    def listen(op, operands, results):
        seen.append(results[0].tolist())
        if len(seen) == 3:
            raise KeyError

    with pytest.raises(KeyError):
        Workbench([proposal]).executor(module, listen).run(entry_function(module), [X])
    assert seen == [[2, 4], [3, 6], [5, 10]]


@proposal.attribute
class Handle(ParametrizedAttribute, TypeAttribute, ObjectType):
    name = "my.handle"


@proposal.op
class Pack(TensorOp):
    name = "my.pack"
    input = operand_def(TENSOR)
    output = result_def(Handle)

    def infer(self, x):
        return TensorInfo((), Handle())


@proposal.op
class Unpack(TensorOp):
    name = "my.unpack"
    input = operand_def(Handle)
    output = result_def(TENSOR)

    def infer(self, handle):
        return TensorInfo.of_type(self.output.type)


proposal.kernel(Pack)(lambda op, x: x.tolist())
proposal.kernel(Unpack)(lambda op, handle: np.int32(handle[::-1]))


def test_an_object_passes_through_whole():
    assert run(f"%y = my.pack %x : ({T}) -> !my.handle", result="!my.handle") == [1, 2]
    assert run(f"%y = my.unpack %x : (!my.handle) -> {T}", [3, 4], argument="!my.handle").tolist() == [4, 3]
    with pytest.raises(Mistake, match="kernel returned int32 of shape"):
        run(f"%y = my.unpack %x : (!my.handle) -> {T}", [3], argument="!my.handle")


@proposal.attribute
class Nibble(ParametrizedAttribute, TypeAttribute, HasDtype):
    name = "my.f4"

    def dtype(self):
        return ml_dtypes.float4_e2m1fn


@proposal.op
class Delay(TensorOp):
    name = "my.delay"
    input = operand_def(TENSOR)
    output = result_def(TENSOR)

    def infer(self, x):
        return x


@proposal.kernel(Delay, stateful=True)
def delay(state, op, x):
    line = state.setdefault("line", [np.zeros_like(x)])
    line.append(x)
    return line.pop(0)


@pytest.mark.parametrize(("element", "dtype"), [("i32", np.int32), ("!my.f4", ml_dtypes.float4_e2m1fn)])
def test_a_kernel_keeps_state_in_the_program(element, dtype):
    type, x = f"tensor<2x{element}>", X.astype(dtype)
    program = tosa_ext.compile(main(f"%y = my.delay %x : ({type}) -> {type}", type, type), proposals=[proposal])
    assert program(x)[0].tolist() == [0, 0]
    x[...] = 3
    assert [program(x)[0].tolist(), program(x)[0].tolist()] == [[1, 2], [3, 3]]
