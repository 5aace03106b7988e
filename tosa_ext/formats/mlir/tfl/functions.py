"""What TFLite's text says of a function and of its values' types, in the words that a model's file is read into."""

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType, StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation
from xdsl.rewriter import Rewriter

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import TensorInfo, tensor_type
from tosa_ext.dialects.functions import NAME_KEY, SIGNATURE_KEY
from tosa_ext.dialects.verbatim import VerbatimType

_ELEMENTS = {
    "resource": circle.ResourceType(),
    "string": circle.OpaqueType(StringAttr("STRING")),
    "variant": circle.OpaqueType(StringAttr("VARIANT")),
}


def convert_types(op: Operation) -> None:
    """TensorFlow's element types, such as `!tf_type.resource<tensor<f32>>`, in the op's results and arguments."""
    arguments = [argument for region in op.regions for block in region.blocks for argument in block.args]
    for value in (*op.results, *arguments):
        if (type := _circle_type(value.type)) is not value.type:
            Rewriter.replace_value_with_new_type(value, type)
    if isinstance(op, FuncOp) and isinstance(old := op.properties.get("function_type"), FunctionType):
        op.function_type = FunctionType.from_lists([*map(_circle_type, old.inputs)], [*map(_circle_type, old.outputs)])


def _circle_type(type: Attribute) -> Attribute:
    element = getattr(type, "element_type", None)
    if isinstance(element, VerbatimType):
        dialect, _, name = element.data.partition("<")[0].partition(".")
        if dialect in ("!tf_type", "!tf") and name in _ELEMENTS:
            return tensor_type(TensorInfo.of_type(type).shape, _ELEMENTS[name])
    return type


def name_signature(function: FuncOp) -> None:
    exported = function.attributes.get("tf_saved_model.exported_names")
    if isinstance(exported, ArrayAttr) and exported.data and isinstance(exported.data[0], StringAttr):
        function.attributes.setdefault(SIGNATURE_KEY, exported.data[0])


def name_inputs_and_outputs(function: FuncOp) -> None:
    """From `tf.entry_function = {inputs = "a,b", outputs = "c"}`, which a later cut would leave out of date."""
    entry, type = function.attributes.pop("tf.entry_function", None), function.properties.get("function_type")
    if not (isinstance(entry, DictionaryAttr) and isinstance(type, FunctionType)):
        return
    for key, target, count in ("inputs", "arg_attrs", len(type.inputs)), ("outputs", "res_attrs", len(type.outputs)):
        listed, old = entry.data.get(key), function.properties.get(target, ArrayAttr([DictionaryAttr({})] * count))
        names = listed.data.split(",") if isinstance(listed, StringAttr) and listed.data else []
        given = [own.data for own in old.data if isinstance(own, DictionaryAttr)] if isinstance(old, ArrayAttr) else []
        if names and len(names) == len(given) == count:
            entries = ({NAME_KEY: StringAttr(name.strip()), **own} for name, own in zip(names, given, strict=True))
            function.properties[target] = ArrayAttr(map(DictionaryAttr, entries))
