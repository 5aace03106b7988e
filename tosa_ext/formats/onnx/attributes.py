"""The attributes of a Resize or Upsample node, in the same terms for every opset."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from onnx import NodeProto, helper

from tosa_ext.dialects.tosa import ResizeMode
from tosa_ext.errors import Error, ErrorList, quoted, require
from tosa_ext.formats.onnx.nodes import STANDARD_DOMAINS, schema_of
from tosa_ext.sampling.modes import NearestMode
from tosa_ext.sampling.onnx import FORMULAS

_MODES = {"nearest": ResizeMode.NEAREST_NEIGHBOR, "linear": ResizeMode.BILINEAR}
_NEAREST_MODES = {mode.lower(): mode for mode in NearestMode}
_CHOICES: Mapping[str, Collection[str | int]] = {
    "mode": _MODES,
    "coordinate_transformation_mode": FORMULAS,
    "nearest_mode": _NEAREST_MODES,
    "keep_aspect_ratio_policy": ("stretch", "not_larger", "not_smaller"),
    "antialias": (0,),
}


@dataclass(frozen=True)
class Attributes:
    mode: ResizeMode
    coordinates: str
    nearest_mode: NearestMode | None
    """None before opset 11, where an axis that grows rounds down and one that shrinks rounds up."""
    policy: str
    axes: Sequence[int]
    exclude_outside: bool
    scales: Sequence[float]
    """Upsample's, before they became an input."""
    inputs: Mapping[str, str]
    """The tensor that each input is given, by the input's name in the operator's definition."""

    @property
    def is_nearest(self) -> bool:
        return self.mode == ResizeMode.NEAREST_NEIGHBOR


def read_attributes(node: NodeProto, opset: int) -> Attributes:
    op = node.op_type
    require(node.domain in STANDARD_DOMAINS, f"{op} of domain {quoted(node.domain)} is not supported")
    schema = schema_of(node, opset)
    if schema is None or opset < 7:
        raise Error(f"{op} of opset {opset} is not supported; Upsample is from opset 7, and Resize from 10")
    inputs = {formal.name: name for formal, name in zip(schema.inputs, node.input, strict=False) if name}
    require(
        "X" in inputs and len(node.input) <= schema.max_input and len(node.output) == 1,
        f"{op} of opset {opset} has one output and the inputs {', '.join(x.name for x in schema.inputs)}",
    )
    known = schema.attributes
    for given in node.attribute:
        require(given.name in known, f"{op} of opset {opset} has no attribute {quoted(given.name)}")
        kind: Any = known[given.name].type
        require(
            given.type == kind.value and not given.ref_attr_name,
            f"{op}'s attribute {given.name} must be of type {kind.name.lower()}",
        )
    values: dict[str, Any] = {}
    for proto in (*(entry.default_value for entry in known.values() if entry.default_value.name), *node.attribute):
        value = helper.get_attribute_value(proto)
        values[proto.name] = value.decode(errors="replace") if isinstance(value, bytes) else value
    if values["mode"] != "nearest":
        values.pop("nearest_mode", None)
    if refusals := [
        Error(f"{op} with {name} = {_spelled(values[name])} is not supported, only {', '.join(map(_spelled, choices))}")
        for name, choices in _CHOICES.items()
        if name in values and values[name] not in choices
    ]:
        raise ErrorList(refusals)
    return Attributes(
        mode=_MODES[values["mode"]],
        coordinates=values.get("coordinate_transformation_mode", "asymmetric"),
        nearest_mode=_NEAREST_MODES.get(values.get("nearest_mode", "")),
        policy=values.get("keep_aspect_ratio_policy", "stretch"),
        axes=values.get("axes", ()),
        exclude_outside=bool(values.get("exclude_outside")),
        scales=values.get("scales", ()),
        inputs=inputs,
    )


def _spelled(value: str | int) -> str:
    return quoted(value[:100]) if isinstance(value, str) else str(value)
