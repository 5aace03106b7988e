"""The resizes to explain, from sizes or from a module, each in a function of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import singledispatch

import numpy as np
from xdsl.dialects.builtin import ModuleOp, UnknownLoc, f32
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Operation, SSAValue

from tosa_ext import limits
from tosa_ext.dialects import circle, tosa, tosa_ext
from tosa_ext.dialects.base import DenseAttr, TensorInfo, attach, info_of, place_of, tensor_type
from tosa_ext.dialects.circle.images import ResizeOp as CircleResizeOp
from tosa_ext.dialects.context import InForce
from tosa_ext.errors import Error, quoted, require
from tosa_ext.kernels import Array
from tosa_ext.sampling.axis import IDENTITY, Axis, join_axes
from tosa_ext.sampling.modes import NearestMode
from tosa_ext.sampling.onnx import static_axis
from tosa_ext.sampling.tflite import nearest_indices
from tosa_ext.sampling.tflite_line import exact_line, rounding
from tosa_ext.shapes import Dims, format_shape, static
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.infer_shapes import infer_shapes


@dataclass(frozen=True, eq=False)
class ImageSide:
    """One axis of a nearest resize."""

    label: str
    size: int | None
    axis: Axis
    runtime_picks: Array | None = None
    """For a Circle op, what TFLite's float32 arithmetic picks."""


@dataclass(frozen=True)
class Subject:
    title: str
    element: Attribute
    sides: Sequence[ImageSide]
    """Empty for a bilinear resize, which picks no pixels."""
    programs: Sequence[tuple[NearestMode | None, ModuleOp]]
    """The resize alone in a function, for each mode asked about."""
    pipeline: str = "lower-resize-modes"


def from_sizes(sizes: Sequence[int], lengths: Sequence[int], sampling: str, modes: Sequence[NearestMode]) -> Subject:
    """A resize of a row, or of an image, in one of ONNX's coordinate modes."""
    sides = []
    for label, size, length in zip("yx"[-len(sizes) :], sizes, lengths, strict=True):
        limits.RESIZE_SIDE.check(max(size, length))
        sides.append(ImageSide(label, size, static_axis(sampling, Fraction(length, size), size, length)))
    y, x = [IDENTITY, *(side.axis for side in sides)][-2:]
    image = tensor_type((1, *(1, *sizes)[-2:], 1), f32)
    programs = []
    for mode in modes:
        function = FuncOp("main", ([image], []))
        build = Builder.at_end(function.body.block, UnknownLoc())
        operands = [function.args[0], *map(build.const_shape, join_axes(y, x))]
        result = build.emit(tosa_ext.ResizeOp, *operands, mode=tosa.ResizeMode.NEAREST_NEIGHBOR, nearest_mode=mode)
        programs.append((mode, _returning(function, result)))
    title = f"{'x'.join(map(str, sizes))} -> {'x'.join(map(str, lengths))}, {sampling}"
    return Subject(title, f32, sides, programs)


def from_module(module: ModuleOp) -> list[Subject]:
    module = module.clone()
    infer_shapes(module, InForce())
    subjects = []
    for op in module.walk():
        try:
            subjects.append(_subject(op))
        except Error as error:
            raise attach(error, op) from None
    require(any(subjects), "there is no resize to explain")
    return [subject for subject in subjects if subject]


@singledispatch
def _subject(op: Operation) -> Subject | None:
    return None


@_subject.register
def _tosa_subject(op: tosa.ResizeOp | tosa_ext.ResizeOp) -> Subject:
    image, axes = info_of(op.input), op.axes()
    require(axes, "cannot be explained: scale, offset and border must come from tosa.const_shape")
    constants = [value.owner.clone() for value in op.operands[1:] if isinstance(value.owner, Operation)]
    if op.mode == tosa.ResizeMode.BILINEAR:
        return Subject(_title(op), image.element, [], [(None, _alone(op, constants))])
    mode = op.nearest_mode if isinstance(op, tosa_ext.ResizeOp) else NearestMode.ROUND_PREFER_CEIL
    sides = list(map(ImageSide, "yx", image.dims(4)[1:3], axes))
    return Subject(_title(op), image.element, sides, [(mode, _alone(op, constants))])


@_subject.register
def _circle_subject(op: CircleResizeOp) -> Subject:
    sizes, lengths = static(_dims(op.input)[1:3]), static(_dims(op.results[0])[1:3])
    if sizes is None or lengths is None:
        raise Error("has a dynamic height or width; fix the model's inputs with --input-shape")
    limits.RESIZE_SIDE.check(max(lengths))
    size = DenseAttr.of(np.array(lengths, np.int32))
    program = _alone(op, [circle.PseudoConstOp.make(value=size, result_types=[size.type])])
    element, pipeline = info_of(op.input).element, "circle-to-tosa,lower-resize-modes"
    if not isinstance(op, circle.ResizeNearestNeighborOp):
        return Subject(_title(op), element, [], [(None, program)], pipeline)
    flags = op.align_corners, op.half_pixel_centers
    sides = [
        ImageSide(label, size, exact_line(size, length, *flags), nearest_indices(size, length, *flags))
        for label, size, length in zip("yx", sizes, lengths, strict=True)
    ]
    return Subject(_title(op), element, sides, [(rounding(op.align_corners), program)], pipeline)


def _dims(value: SSAValue) -> Dims:
    return TensorInfo.of_type(value.type).dims(4)


def _title(op: Operation) -> str:
    place = place_of(op.location)
    where = quoted(place.name) if place.name is not None else f"at line {place.line}"
    return f"{op.name} {where}: {format_shape(_dims(op.operands[0]))} -> {format_shape(_dims(op.results[0]))}"


def _alone(op: Operation, constants: Sequence[Operation]) -> ModuleOp:
    """`op` on an argument, with these constants as its other operands."""
    function, copy = FuncOp("main", ([op.operands[0].type], [])), op.clone(clone_operands=False)
    copy.operands = [function.args[0], *(constant.results[0] for constant in constants)]
    function.body.block.add_ops([*constants, copy])
    return _returning(function, copy.results[0])


def _returning(function: FuncOp, result: SSAValue) -> ModuleOp:
    function.body.block.add_op(ReturnOp(result))
    function.update_function_type()
    return ModuleOp([function])
