"""Reading `func.func` in its custom form."""

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Region
from xdsl.parser import Parser
from xdsl.utils.mlir_lexer import MLIRTokenKind

from tosa_ext.formats.mlir.region_parser import RegionParser


class FunctionParser(RegionParser):
    def parse_function(self) -> FuncOp:
        """xDSL's own parser drops the argument attributes of a declaration."""
        arguments = []

        def parse_input() -> tuple[Attribute, Mapping[str, Attribute]]:
            argument = self.parse_optional_argument()
            type = argument.type if argument else self.parse_type()
            attributes, location = self.parse_optional_attr_dict(), self.parse_trailing_location()
            if argument:
                arguments.append(Parser.Argument(argument.name, type, location))
            return type, attributes

        visibility, name = self.parse_optional_visibility_keyword(), self.parse_symbol_name()
        inputs = self.parse_comma_separated_list(self.Delimiter.PAREN, parse_input)
        outputs = self._parse_function_results() if self.parse_optional_punctuation("->") else []
        attributes = self.parse_optional_attr_dict_with_keyword(FuncOp.get_irdl_definition().properties)
        if self.token.kind == MLIRTokenKind.L_BRACE and 0 < len(arguments) < len(inputs):
            self.raise_error("either every argument has a name or none has")
        start, body = self.pos, self.parse_optional_region(arguments or None)
        self.require_definitions(start)
        if body is not None and not body.blocks:
            self.raise_error("expected a non-empty function body", start)
        function = FuncOp(
            name.data,
            ([type for type, _ in inputs], [type for type, _ in outputs]),
            Region() if body is None else body,
            visibility,
            arg_attrs=_as_array(inputs),
            res_attrs=_as_array(outputs),
        )
        function.attributes.update(attributes.data if attributes else {})
        return function

    def _parse_function_results(self) -> Sequence[tuple[Attribute, Mapping[str, Attribute]]]:
        listed = self.parse_optional_comma_separated_list(
            self.Delimiter.PAREN, lambda: (self.parse_type(), self.parse_optional_attr_dict())
        )
        return [(self.parse_type(), {})] if listed is None else listed


def _as_array(entries: Sequence[tuple[Attribute, Mapping[str, Attribute]]]) -> ArrayAttr[DictionaryAttr] | None:
    dictionaries = [DictionaryAttr(attributes) for _, attributes in entries]
    return ArrayAttr(dictionaries) if any(dictionary.data for dictionary in dictionaries) else None
