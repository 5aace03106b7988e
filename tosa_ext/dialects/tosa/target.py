"""The target that LLVM's `--tosa-attach-target` records on a module."""

from xdsl.ir import Data
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from tosa_ext.dialects.tosa.dialect import TOSA


@TOSA.attribute
class TargetEnvAttr(Data[str]):
    """`#tosa.target_env<level = "8k", profiles = [pro_int], ...>`. It is kept for other tools, and not acted on."""

    name = "tosa.target_env"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        def parse_entry() -> str:
            key = parser.parse_identifier()
            parser.parse_punctuation("=")
            names = parser.parse_optional_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_identifier)
            if names is not None:
                return f"{key} = [{', '.join(names)}]"
            return f"{key} = {parser.parse_optional_identifier() or parser.parse_attribute()}"

        return ", ".join(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parse_entry))

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")
