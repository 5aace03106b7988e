"""If, Loop and Scan. A node's subgraphs are the op's regions, and may use the values around it."""

from collections.abc import Sequence
from typing import Any, ClassVar

from onnx import AttributeProto
from xdsl.dialects.builtin import i1, i64
from xdsl.ir import Region
from xdsl.irdl import region_def, traits_def
from xdsl.traits import RecursiveMemoryEffect

from tosa_ext.dialects import base
from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.base.control_flow import yielded
from tosa_ext.dialects.base.symbolic import Analysis, SymbolicInfo, sizes_of, symbolic
from tosa_ext.dialects.onnx.attributes import schema_prop
from tosa_ext.dialects.onnx.inference import known_array
from tosa_ext.dialects.onnx.op import OnnxOp
from tosa_ext.dialects.onnx.types import ONNX, is_unknown
from tosa_ext.errors import require
from tosa_ext.shapes import element_count, meet_dims
from tosa_ext.shapes.axes import resolve_axis
from tosa_ext.shapes.symbols import Size


@ONNX.op
class YieldOp(base.YieldOp):
    """Ends a region with the outputs of its graph."""

    name = "onnx.Yield"


class GraphOp(OnnxOp):
    traits = traits_def(RecursiveMemoryEffect())

    GRAPHS: ClassVar[Sequence[str]] = ("body",)
    """The attributes that become the regions."""

    def moves_data(self) -> bool:
        return True


def _declared(region: Region) -> list[TensorInfo]:
    return [TensorInfo.of_type(value.type) for value in yielded(region)]


def _entered(analysis: Analysis, region: Region, arguments: Sequence[TensorInfo]) -> list[TensorInfo]:
    """Follow the region, and return what is known of the values that it yields."""
    _check_arguments(region, arguments)
    for argument, info in zip(region.block.args, arguments, strict=True):
        analysis.known[argument] = symbolic(info, TensorInfo.of_type(argument.type).shape)
    analysis.visit_region(region)
    return list(map(analysis.info, yielded(region)))


def _check_arguments(region: Region, given: Sequence[TensorInfo]) -> None:
    yielded(region)
    count = len(region.block.args)
    require(count == len(given), f"passes {len(given)} values to a graph that takes {count}")
    for argument, info in zip(region.block.args, given, strict=True):
        _either(TensorInfo.of_type(argument.type), info)


def _either(a: TensorInfo, b: TensorInfo) -> TensorInfo:
    """What is known of a value that is one or the other. No run gets past an op whose result has an unknown type."""
    if is_unknown(a) or is_unknown(b):
        return b if is_unknown(a) else a
    require(a.element == b.element, f"has a value that would be both {a.type()} and {b.type()}")
    these, those = sizes_of(a), sizes_of(b)
    if these is None or those is None or len(these) != len(those):
        return SymbolicInfo.of(a.element, None)
    return SymbolicInfo.of(a.element, [x if x == y else None for x, y in zip(these, those, strict=True)])


def _check_single(info: TensorInfo | None, element: Any, what: str) -> None:
    if info is not None and not is_unknown(info):
        fits = info.element == element and element_count(info.shape) in (None, 1)
        require(fits, f"{what} must be one {element} element, got {info.type()}")


def _stacked(item: TensorInfo, count: Size | None, axis: int = 0) -> TensorInfo:
    sizes = sizes_of(item)
    if sizes is None:
        return SymbolicInfo.of(item.element, None)
    axis = resolve_axis(axis, len(sizes) + 1)
    return SymbolicInfo.of(item.element, [*sizes[:axis], count, *sizes[axis:]])


def _settled(
    analysis: Analysis,
    body: Region,
    before: Sequence[TensorInfo],
    first: Sequence[TensorInfo],
    after: Sequence[TensorInfo],
    skipped: int,
) -> tuple[list[TensorInfo], list[TensorInfo]]:
    """Widen the carried values, which start as `first`, until the body keeps their shapes. Also gives its results.

    The body takes them between `before` and `after`, and yields them after `skipped` others.
    """
    arguments = body.block.args[len(before) :]
    # An outer loop's next round only widens, so go on from the last. Starting over would double at each depth.
    carried = [
        _loosened(info, analysis.known.get(argument, info)) for info, argument in zip(first, arguments, strict=False)
    ]
    while True:
        results = _entered(analysis, body, [*before, *carried, *after])
        require(
            len(results) >= skipped + len(carried), f"its body must yield the {len(carried)} values that it carries"
        )
        widened = list(map(_loosened, carried, results[skipped:]))
        if [info.shape for info in widened] == [info.shape for info in carried]:
            return widened, results
        carried = widened


def _loosened(a: TensorInfo, b: TensorInfo) -> TensorInfo:
    """An unknown size that a loop carries may be another in each round, so it equals no other."""
    either = _either(a, b)
    return SymbolicInfo.of(either.element, either.shape)


@ONNX.op
class IfOp(GraphOp):
    """Runs one of two regions, as the condition says. Their results may differ in shape."""

    name = "onnx.If"
    OP_TYPE = "If"
    GRAPHS: ClassVar[Sequence[str]] = ("then_branch", "else_branch")
    then_branch = region_def()
    else_branch = region_def()

    def infer(self, condition: TensorInfo) -> Sequence[TensorInfo]:
        for region in self.regions:
            _check_arguments(region, ())
        return self._results(condition, *map(_declared, self.regions))

    def follow(self, analysis: Analysis) -> Sequence[TensorInfo]:
        condition = analysis.info(self.operands[0])
        then, otherwise = (_entered(analysis, region, ()) for region in self.regions)
        results = self._results(condition, then, otherwise)
        if (known := known_array(condition)) is None:
            return results
        taken = then if known.item() else otherwise
        return [either if is_unknown(own) else own for own, either in zip(taken, results, strict=True)]

    def _results(
        self, condition: TensorInfo, then: Sequence[TensorInfo], otherwise: Sequence[TensorInfo]
    ) -> list[TensorInfo]:
        _check_single(condition, i1, "the condition")
        require(len(then) == len(otherwise), f"its branches give {len(then)} and {len(otherwise)} results")
        return list(map(_either, then, otherwise))


@ONNX.op
class LoopOp(GraphOp):
    """Operands: the most rounds and a condition, which may be absent, and the carried values.

    The body takes the round's number, the condition and the carried values. It yields the last two anew, and then
    values that are stacked over the rounds.
    """

    name = "onnx.Loop"
    OP_TYPE = "Loop"
    body = region_def()

    def infer(self, count: TensorInfo | None, condition: TensorInfo | None, *first: Any) -> Sequence[TensorInfo]:
        _check_arguments(self.body, [*self._counters(count, condition, first), *first])
        results = _declared(self.body)
        require(
            len(results) > len(first), f"its body must yield a condition and the {len(first)} values that it carries"
        )
        return self._results(list(map(_loosened, first, results[1:])), results, None)

    def follow(self, analysis: Analysis) -> Sequence[TensorInfo]:
        count, condition, *others = self.operand_infos(analysis)
        counters, first = self._counters(count, condition, others), list(filter(None, others))
        carried, results = _settled(analysis, self.body, counters, first, (), 1)
        return self._results(carried, results, self._rounds(count, condition, results[0]))

    def _counters(
        self, count: TensorInfo | None, condition: TensorInfo | None, first: Sequence[Any]
    ) -> list[TensorInfo]:
        _check_single(count, i64, "the trip count")
        _check_single(condition, i1, "the condition")
        require(None not in first, "a carried value must not be absent")
        declared = [TensorInfo.of_type(argument.type).shape for argument in self.body.block.args[:2]]
        return [
            TensorInfo((1,) * len(shape or ()), element) for shape, element in zip(declared, (i64, i1), strict=False)
        ]

    def _rounds(self, count: TensorInfo | None, condition: TensorInfo | None, going_on: TensorInfo) -> int | None:
        """The number of rounds, if no condition can end the loop early."""
        kept = yielded(self.body)[0]
        while isinstance(kept.owner, OnnxOp) and kept.owner.OP_TYPE == "Identity":
            kept = kept.owner.operands[0]
        tests = [info for info in (condition, None if kept is self.body.block.args[1] else going_on) if info]
        if count is None or (most := known_array(count)) is None:
            return None
        always = all((test := known_array(info)) is not None and test.item() for info in tests)
        return max(int(most.item()), 0) if always else None

    def _results(
        self, carried: Sequence[TensorInfo], results: Sequence[TensorInfo], rounds: int | None
    ) -> list[TensorInfo]:
        _check_single(results[0], i1, "the body's first result")
        return [*carried, *(_stacked(item, rounds) for item in results[1 + len(carried) :])]


@ONNX.op
class ScanOp(GraphOp):
    """Operands: the carried values, then `num_scan_inputs` tensors of which the body takes a slice in each round."""

    name = "onnx.Scan"
    OP_TYPE = "Scan"
    body = region_def()
    num_scan_inputs = schema_prop(AttributeProto.INT)
    scan_input_axes = schema_prop(AttributeProto.INTS)
    scan_input_directions = schema_prop(AttributeProto.INTS)
    scan_output_axes = schema_prop(AttributeProto.INTS)
    scan_output_directions = schema_prop(AttributeProto.INTS)

    def infer(self, *operands: Any, **_: Any) -> Sequence[TensorInfo]:
        first, slices, rounds = self._split(operands)
        _check_arguments(self.body, [*first, *slices])
        results = _declared(self.body)
        require(len(results) >= len(first), f"its body must yield the {len(first)} values that it carries")
        return self._results(list(map(_loosened, first, results)), results, rounds)

    def follow(self, analysis: Analysis) -> Sequence[TensorInfo]:
        first, slices, rounds = self._split(self.operand_infos(analysis))
        return self._results(*_settled(analysis, self.body, (), first, slices, 0), rounds)

    def listed(self, key: str, count: int) -> Sequence[int]:
        """One of the lists of axes or directions, which are all 0 by default."""
        values: Sequence[int] = getattr(self, key) or (0,) * count
        require(len(values) == count, f"{key} must have {count} entries, got {len(values)}")
        require("axes" in key or set(values) <= {0, 1}, f"{key} must hold 0 or 1")
        return values

    def _split(self, operands: Sequence[Any]) -> tuple[list[TensorInfo], list[TensorInfo], int | None]:
        """The carried values, a slice of each scanned one, and the number of rounds."""
        count = self.num_scan_inputs
        require(self.version > 8, "version 8 is not supported")
        require(0 < count <= len(operands), f"num_scan_inputs must be from 1 to {len(operands)}, got {count}")
        require(None not in operands, "an input must not be absent")
        self.listed("scan_input_directions", count)
        slices: list[TensorInfo] = []
        lengths = []
        for info, axis in zip(operands[-count:], self.listed("scan_input_axes", count), strict=True):
            sizes = sizes_of(info)
            if sizes is not None:
                axis = resolve_axis(axis, len(sizes))
                lengths.append(info.shape[axis])
                sizes = (*sizes[:axis], *sizes[axis + 1 :])
            slices.append(SymbolicInfo.of(info.element, sizes))
        return list(operands[:-count]), slices, meet_dims("the lengths of the scanned axes", *lengths)

    def _results(
        self, carried: Sequence[TensorInfo], results: Sequence[TensorInfo], rounds: int | None
    ) -> list[TensorInfo]:
        items = results[len(carried) :]
        self.listed("scan_output_directions", len(items))
        axes = self.listed("scan_output_axes", len(items))
        return [*carried, *(_stacked(item, rounds, axis) for item, axis in zip(items, axes, strict=True))]
