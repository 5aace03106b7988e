"""A class for each operator that the onnx package defines, built from its schemas."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import onnx
from xdsl.ir import Attribute
from xdsl.irdl import traits_def
from xdsl.traits import Pure

from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.base.identity_cache import cached_by_identity
from tosa_ext.dialects.base.symbolic import Analysis, SymbolicInfo
from tosa_ext.dialects.onnx.attributes import KINDS, kind_of, schema_prop
from tosa_ext.dialects.onnx.folding import with_contents
from tosa_ext.dialects.onnx.inference import known_array, library_types, may_give_sizes, result_elements
from tosa_ext.dialects.onnx.library import is_recent
from tosa_ext.dialects.onnx.memo import remembered
from tosa_ext.dialects.onnx.op import OnnxOp, is_present
from tosa_ext.dialects.onnx.shape_rules import SHAPE_RULES
from tosa_ext.dialects.onnx.types import ABSENT, ONNX, is_unknown
from tosa_ext.shapes import Dims, static

RANDOM = ("Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike")
IS_RANDOM = "is random, so it has no one result to compute"
_MOVING = """CenterCropPad Compress Concat ConstantOfShape DepthToSpace Expand Flatten Gather GatherElements GatherND
    Identity Pad Reshape ReverseSequence Shape Size Slice SpaceToDepth Split Squeeze Tile Transpose Trilu Unsqueeze
    Where""".split()  # noqa: SIM905
_WRITTEN_BY_HAND = ("Constant", "If", "Loop", "Scan", "SequenceMap")


class OperatorOp(OnnxOp):
    """An operator without subgraphs."""

    def infer(self, *operands: TensorInfo | None, **_: Any) -> Sequence[TensorInfo]:
        if any(map(is_unknown, operands)):
            return self.declared()
        if (question := _question(self, operands)) is None:
            return self._by_rule(operands)
        results = remembered(self, question, lambda: self._by_rule(operands))
        # Unknown sizes are new each time, since nothing says that they are equal.
        return [
            info if static(info.shape) is not None else SymbolicInfo.of(info.element, info.shape) for info in results
        ]

    def _by_rule(self, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        if (rule := SHAPE_RULES.get(self.OP_TYPE)) is None:
            return library_types(self, operands)
        sizes = rule(self, *operands)
        elements = result_elements(self, operands)
        return [
            SymbolicInfo.of(each, sizes) if is_present(result) else ABSENT
            for result, each in zip(self.results, elements, strict=False)
        ]

    def follow(self, analysis: Analysis) -> Sequence[TensorInfo]:
        operands = self.operand_infos(analysis)
        return with_contents(self, operands, self._apply_rule(operands))

    def infer_entries(self, *operands: TensorInfo | None, **_: Any) -> Dims | None:
        results = with_contents(self, operands, self._apply_rule(operands))
        if any(info.entries is None for info in results):
            return None
        return tuple(entry for info in results for entry in info.entries or ())

    def why_not_runnable(self) -> str:
        return IS_RANDOM

    def moves_data(self) -> bool:
        return self.OP_TYPE in _MOVING


@cached_by_identity
def _spelling(element: Attribute) -> str:
    """It is quicker to hash and to compare than the type itself."""
    return str(element)


def _question(op: OnnxOp, operands: Sequence[TensorInfo | None]) -> Hashable | None:
    """All that a shape rule reads beyond the attributes; None if it may read an unknown size."""
    question: list[Hashable] = [tuple(map(is_present, op.results))]
    for position, info in enumerate(operands):
        if info is None:
            question.append(None)
            continue
        contents = None
        if may_give_sizes(op, position, info):
            if (array := known_array(info)) is None and (info.entries or getattr(info, "terms", None)):
                return None
            contents = None if array is None else array.tobytes()
        if info.shape is None or None in info.shape:
            return None
        question.append((info.shape, _spelling(info.element), contents))
    return tuple(question)


def _attribute_kinds() -> Mapping[str, Mapping[str, int]]:
    """For each operator, the attributes of all its versions."""
    kinds: dict[str, dict[str, int]] = defaultdict(dict)
    for schema in onnx.defs.get_all_schemas_with_history():
        if schema.domain == "" and is_recent(schema):
            kinds[schema.name] |= {key: kind_of(each) for key, each in schema.attributes.items()}
    return kinds


def _defined(op_type: str, kinds: Mapping[str, int]) -> type[OperatorOp]:
    members = {
        "__module__": "tosa_ext.dialects.onnx",
        "__doc__": f"ONNX's {op_type}.",
        "name": f"onnx.{op_type}",
        "OP_TYPE": op_type,
        "traits": traits_def() if op_type in RANDOM else traits_def(Pure()),
        **{key: schema_prop(kind) for key, kind in kinds.items() if kind in KINDS},
    }
    return ONNX.op(type(f"{op_type}Op", (OperatorOp,), members))


OPERATORS = {
    name: _defined(name, kinds) for name, kinds in sorted(_attribute_kinds().items()) if name not in _WRITTEN_BY_HAND
}
"""By ONNX's name."""
