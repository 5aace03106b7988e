"""The base of the ops that ONNX defines. One class serves all versions of an operator, and each op says which it is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

from onnx import NodeProto
from onnx.defs import OpSchema
from xdsl.dialects.builtin import NoneType, UnrankedTensorType, i64
from xdsl.ir import Attribute, Region, SSAValue
from xdsl.irdl import base, var_operand_def, var_result_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, TensorOp, int_prop
from tosa_ext.dialects.base.op import operand_info
from tosa_ext.dialects.base.symbolic import Analysis, FollowsSizes
from tosa_ext.dialects.onnx.attributes import KINDS, attribute_proto, kinds_of
from tosa_ext.dialects.onnx.choices import CHOICES, FLAGS
from tosa_ext.dialects.onnx.library import NEWEST_OPSET, OLDEST_OPSET, find_schema, is_recent
from tosa_ext.dialects.onnx.types import UNKNOWN, OptionalType, SequenceType
from tosa_ext.errors import Error, quoted, require, suggestion

VALUE = TENSOR | base(NoneType) | base(SequenceType) | base(OptionalType)
"""The constraint on every operand and result."""


class OnnxOp(TensorOp, FollowsSizes):
    """An attribute reads as a Python value (`op.strides`): left out, as its version's default, or else as None."""

    inputs = var_operand_def(VALUE)
    outputs = var_result_def(VALUE)
    opset = int_prop(i64, default=NEWEST_OPSET)
    """An opset in which the operator is what this op means. The importer writes the first such."""

    OP_TYPE: ClassVar[str]
    """ONNX's name, such as `Conv`."""

    if TYPE_CHECKING:

        def __getattr__(self, attribute: str) -> Any: ...

    @property
    def schema(self) -> OpSchema:
        schema = find_schema(self.OP_TYPE, opset) if (opset := self.opset) <= NEWEST_OPSET else None
        if schema is None:
            raise Error(f"is not in opset {opset}; the onnx package knows those up to {NEWEST_OPSET}")
        return schema

    @property
    def version(self) -> int:
        """The opset that last changed the operator, as in "Softmax-13"."""
        return self.schema.since_version

    def position(self, name: str) -> int | None:
        """The index of the operand that this version's definition calls `name`; None if it is absent."""
        pairs = enumerate(zip(self.schema.inputs, self.operands, strict=False))
        return next((at for at, (formal, value) in pairs if formal.name == name and is_present(value)), None)

    def operand(self, name: str) -> SSAValue | None:
        position = self.position(name)
        return None if position is None else self.operands[position]

    def argument(self, name: str, operands: Sequence[Any]) -> Any:
        """For what is an attribute in some versions, as `axes`: its value, or else its entry in `operands`, or None."""
        if name in kinds_of(self.schema):
            return getattr(self, name)
        position = self.position(name)
        return None if position is None else operands[position]

    def node(self) -> NodeProto:
        """The op without its regions, and with every default stated. Its tensors are `input0`, `output0` and so on."""
        values = ((key, kind, getattr(self, key)) for key, kind in kinds_of(self.schema).items() if kind in KINDS)
        return NodeProto(
            op_type=self.OP_TYPE,
            input=[f"input{at}" if is_present(value) else "" for at, value in enumerate(self.operands)],
            output=[f"output{at}" if is_present(value) else "" for at, value in enumerate(self.results)],
            attribute=[attribute_proto(key, kind, value) for key, kind, value in values if value is not None],
        )

    def declared(self) -> list[TensorInfo]:
        return [TensorInfo.of_type(result.type) for result in self.results]

    def verify_types(self) -> None:
        schema, kinds = self.schema, kinds_of(self.schema)
        version = f"version {schema.since_version}"
        require(is_recent(schema), f"{version} is older than opset {OLDEST_OPSET}")
        for key in (*self.properties, *self.attributes):
            # Other tools' attributes carry a prefix, but for onnx-mlir's name of the node.
            added = key in self.PROPS and key not in self.ORIGINAL.PROPS
            if not (key in kinds or key in ("opset", "onnx_node_name") or "." in key or added):
                hint = "; state its opset, as in {opset = 11}" if key in self.PROPS else suggestion(key, kinds)
                raise Error(f"{version} has no attribute '{key}'{hint}")
        for key, attribute in schema.attributes.items():
            require(not attribute.required or kinds[key] not in KINDS or key in self.properties, f"requires '{key}'")
        for key in sorted(FLAGS.intersection(self.properties)):
            require(getattr(self, key) in (0, 1), f"{key} must be 0 or 1, got {getattr(self, key)}")
        for key, choices in CHOICES.get(self.OP_TYPE, {}).items():
            value, known = getattr(self, key), [each for each, first in choices.items() if first <= self.version]
            # Exporters leave any `nearest_mode` where it has no effect.
            if value not in (None, *known) and (key != "nearest_mode" or self.mode == "nearest"):
                raise Error(
                    f"with {key} = {quoted(value[:100])} is not supported, only {', '.join(map(quoted, known))}"
                )
        _check_values("input", self.operands, schema.inputs, schema.min_input, schema.max_input, version)
        _check_values("output", self.results, schema.outputs, schema.min_output, schema.max_output, version)

    @classmethod
    def make(
        cls,
        *operands: SSAValue,
        element: Attribute | None = None,
        result_types: Sequence[Attribute] | None = None,
        regions: Sequence[Region] = (),
        results: int = 1,
        **props: Any,
    ) -> Self:
        """As for any op. Many operators leave the number of their `results` to the node."""
        if result_types is None:
            unknown = [UnrankedTensorType(UNKNOWN)] * results
            draft = super().make(*operands, result_types=unknown, regions=regions, **props)
            try:
                draft.verify_types()
                result_types = [info.type() for info in draft._apply_rule(list(map(operand_info, operands)))]
            finally:
                draft.operands = ()
                for region in regions:
                    draft.detach_region(region)
        return super().make(*operands, result_types=result_types, regions=regions, **props)

    def operand_infos(self, analysis: Analysis) -> list[TensorInfo | None]:
        return [analysis.info(value) if is_present(value) else None for value in self.operands]


def is_present(value: SSAValue) -> bool:
    return value.type.__class__ is not NoneType


def _check_values(
    what: str, values: Sequence[SSAValue], formals: Sequence[Any], least: int, most: int, version: str
) -> None:
    if not least <= len(values) <= most:
        number = str(least) if least == most else f"at least {least}" if most > 2**30 else f"{least} to {most}"
        names = ", ".join(formal.name for formal in formals)
        raise Error(f"{version} has {number} {what}{'s' * (most != 1)} ({names}), got {len(values)}")
    for value, formal in zip(values, formals, strict=False):
        is_required = formal.option == OpSchema.FormalParameterOption.Single
        # Exporters leave out the empty lists that Resize-11 asks for.
        is_required &= formal.name not in ("roi", "scales") or len(formals) != 4
        require(is_present(value) or not is_required, f"requires the {what} {formal.name}")
