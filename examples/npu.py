"""A dialect for an imaginary NPU, whose cores run a convolution and its rescale as one instruction.

`npu-fuse` makes that instruction from TOSA, and `npu-launch` wraps each one in a region that runs on a core.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.ir import ParametrizedAttribute, TypeAttribute
from xdsl.traits import Pure, RecursiveMemoryEffect

from tosa_ext import proposal as api
from tosa_ext.proposal import tosa

proposal = api.Proposal()
CORES = 2


@proposal.attribute
class CoreType(ParametrizedAttribute, TypeAttribute, api.ObjectType):
    """A handle on a core. It is no tensor, so its values may be any Python object."""

    name = "npu.core"


@proposal.op
class CoreOp(api.TensorOp):
    name = "npu.core"
    core = api.result_def(CoreType)
    number = api.int_prop()

    assembly_format = "$number attr-dict"
    traits = api.traits_def(Pure())

    def infer(self) -> api.TensorInfo:
        api.require(0 <= self.number < CORES, f"asks for core {self.number}, but there are {CORES}")
        return api.TensorInfo.of_type(CoreType())


@proposal.kernel(CoreOp)
def core(op: CoreOp) -> str:
    return f"core {op.number}"


@proposal.op
class LaunchOp(api.TensorOp):
    """Runs its region on a core, and gives what the region yields."""

    name = "npu.launch"
    core = api.operand_def(CoreType)
    outputs = api.var_result_def(api.TENSOR)
    body = api.region_def("single_block")

    assembly_format = "`on` $core `->` type($outputs) attr-dict-with-keyword $body"
    traits = api.traits_def(RecursiveMemoryEffect())

    def infer(self, core: api.TensorInfo) -> list[api.TensorInfo]:
        return [api.info_of(value) for value in api.yielded(self.body)]


@proposal.kernel(LaunchOp)
def launch(op: LaunchOp, body: Callable[..., list[api.Array]], core: Any) -> list[api.Array]:
    return body()


@proposal.op
class ConvRescaleOp(api.TensorOp):
    """An i8 convolution whose sums are rescaled to i8 for each channel, with double rounding."""

    name = "npu.conv_rescale"
    input = api.operand_def(api.TENSOR)
    weights = api.operand_def(api.TENSOR)
    bias = api.operand_def(api.TENSOR)
    multiplier = api.operand_def(api.TENSOR)
    shift = api.operand_def(api.TENSOR)
    output = api.result_def(api.TENSOR)
    pad = api.ints_prop(length=4)
    stride = api.ints_prop(length=2)
    input_zp = api.int_prop()
    output_zp = api.int_prop()

    traits = api.traits_def(Pure())

    def infer(self, x: api.TensorInfo, weights: api.TensorInfo, *_: api.TensorInfo) -> api.TensorInfo:
        (batch, *sizes, _depth), (channels, *window, _depth) = x.dims(4), weights.dims(4)
        sides = [
            size and taps and (size + self.pad[2 * axis] + self.pad[2 * axis + 1] - taps) // self.stride[axis] + 1
            for axis, (size, taps) in enumerate(zip(sizes, window, strict=True))
        ]
        return x.with_shape((batch, *sides, channels))


@proposal.kernel(ConvRescaleOp)
def conv_rescale(op: ConvRescaleOp, *operands: api.Array) -> api.Array:
    x, weights, bias, multiplier, shift = (operand.astype(np.int64) for operand in operands)
    x = np.pad(x - op.input_zp, [(0, 0), op.pad[:2], op.pad[2:], (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(x, weights.shape[1:3], axis=(1, 2))
    sums = np.einsum("nhwcyx,oyxc->nhwo", windows[:, :: op.stride[0], :: op.stride[1]], weights) + bias
    half = (1 << (shift - 1)) + np.where(shift > 31, np.where(sums >= 0, 1 << 30, -(1 << 30)), 0)
    return np.clip(((sums * multiplier + half) >> shift) + op.output_zp, -128, 127).astype(np.int8)


@proposal.rewrite("npu-fuse", tosa.RescaleOp)
def fuse(rescale: tosa.RescaleOp, build: api.Builder) -> api.SSAValue | None:
    sums, multiplier, shift, _, output_zp = rescale.operands
    conv = api.producer(sums, tosa.Conv2DOp)
    if conv is None or not sums.has_one_use():
        return None
    x, weights, bias, *zero_points = conv.operands
    input_zp, weight_zp, result_zp = (api.info_of(value).ints() for value in (*zero_points, output_zp))
    all_i8 = {api.info_of(value).element for value in (x, weights, rescale.results[0])} == {api.element_of(np.int8)}
    rounds_twice = rescale.rounding_mode == tosa.RoundingMode.DOUBLE_ROUND and not rescale.output_unsigned
    if not (all_i8 and rounds_twice and input_zp and result_zp and weight_zp == (0,) and conv.dilation == (1, 1)):
        return None
    attributes = {"pad": conv.pad, "stride": conv.stride, "input_zp": input_zp[0], "output_zp": result_zp[0]}
    return build.emit(ConvRescaleOp, x, weights, bias, multiplier, shift, **attributes)


@proposal.rewrite("npu-launch", ConvRescaleOp)
def wrap_in_launch(op: ConvRescaleOp, build: api.Builder) -> api.SSAValue | None:
    if isinstance(op.parent_op(), LaunchOp):
        return None
    body = api.build_region(lambda inner: inner.insert(op.clone()).output)
    return build.emit(LaunchOp, build.emit(CoreOp, number=0), regions=[body])
