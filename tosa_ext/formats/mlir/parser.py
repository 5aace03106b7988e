"""Reading ops and whole files."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import TypeVar

from xdsl.context import Context
from xdsl.dialects.builtin import DictionaryAttr, FunctionType, ModuleOp, StringAttr
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Attribute, Operation
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError, VerifyException
from xdsl.utils.mlir_lexer import MLIRTokenKind

from tosa_ext.dialects.base import TensorOp
from tosa_ext.dialects.base.attribute_parts import attributes_of
from tosa_ext.dialects.base.syntax import parse_attributes
from tosa_ext.dialects.unregistered import NAME_ATTRIBUTE, UnknownOp
from tosa_ext.errors import Error
from tosa_ext.formats.mlir.attribute_parser import is_from_xdsl
from tosa_ext.formats.mlir.constant_parser import ConstantParser
from tosa_ext.formats.mlir.function_parser import FunctionParser
from tosa_ext.formats.mlir.op_names import COMPOSITE, full_name, op_type_named
from tosa_ext.formats.mlir.source import Source

T = TypeVar("T")

_STRUCTURE = (ModuleOp, FuncOp, CallOp, ReturnOp)


def parse_module(context: Context, source: Source) -> ModuleOp:
    """Parse without verifying."""
    parser = _Parser(context, source)
    try:
        return parser.parse_file()
    except ParseError as error:
        message = error.msg[0].lower() + error.msg[1:] if error.msg[1:2].islower() else error.msg
        raise Error(message, source.place(error.span.start)) from None
    except RecursionError:
        raise Error("the nesting is deeper than Python's stack allows", source.place(parser.pos)) from None
    except VerifyException as error:
        raise Error(str(error), source.place(parser.pos)) from None
    except Error as error:
        raise Error(error.message, error.place or source.place(parser.pos)) from None


class _Parser(ConstantParser, FunctionParser):
    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, source)
        self._enclosing_dialect = "builtin"
        self._dictionaries: list[Mapping[str, Attribute]] = []
        """The `{...}` that the current op's custom form has read."""
        self._op_type_named = cache(partial(op_type_named, context))
        self._tfl_ops: list[UnknownOp] = []

    def parse_file(self) -> ModuleOp:
        self.start()
        ops = []
        while (kind := self.token.kind) != MLIRTokenKind.EOF:
            if kind in (MLIRTokenKind.HASH_IDENT, MLIRTokenKind.EXCLAMATION_IDENT):
                self.parse_alias_definition()
            elif kind == MLIRTokenKind.FILE_METADATA_BEGIN:
                self.parse_file_metadata()
            else:
                ops.append(self.expect(self.parse_optional_operation, "expected an op"))
        self.require_definitions()
        self.resolve_location_aliases()
        self.check_resources()
        if len(ops) == 1 and isinstance(ops[0], ModuleOp):
            module = ops[0]
        else:
            self.locate(module := ModuleOp(ops), None, 0)
        # In a file of StableHLO that is kept as it is, a composite is kept too.
        if any(op.op_name.data != COMPOSITE or not self.ctx.allow_unregistered for op in self._tfl_ops):
            from tosa_ext.formats.mlir.tfl import convert_tfl

            convert_tfl(self.ctx, module, self._tfl_ops)
        return module

    def parse_operation(self) -> Operation:
        names = self.parse_result_names()
        start = self.pos
        try:
            bare = self.parse_optional_identifier()
            name = full_name(self.ctx, bare, self._enclosing_dialect) if bare else self._parse_quoted_name()
            op_type = self._op_type_named(name, not bare)
            outer = self.in_xdsl_op, self._enclosing_dialect, self._dictionaries
            self.in_xdsl_op = is_from_xdsl(op_type) and op_type not in _STRUCTURE
            self._enclosing_dialect, self._dictionaries = name.partition(".")[0], []
            if op_type is UnknownOp and (name.startswith("tfl.") or name == COMPOSITE):
                op = self._parse_tfl_op(name, is_generic=not bare)
            else:
                op = self._parse_custom_form(op_type) if bare else self._parse_generic_form(op_type, name)
            self.in_xdsl_op, self._enclosing_dialect, self._dictionaries = outer
        except Error as error:
            self.raise_error(error.message, start)
        self.locate(op, self.parse_trailing_location(), start)

        if names and (named := sum(count for _, count in names)) != len(op.results):
            self.raise_error(f"'{op.name}' op defines {len(op.results)} results, but {named} are named", names[0][0])
        first = 0
        for span, count in names:
            self.define(span, op.results[first : first + count])
            first += count
        return op

    def _parse_quoted_name(self) -> str:
        """xDSL's way of reading a string is slow, and is needed only for escapes."""
        if self.token.kind == MLIRTokenKind.STRING_LIT and "\\" not in self.token.text:
            return self.take().text[1:-1]
        return self.expect(self.parse_optional_str_literal, "expected an op's name")

    def _parse_custom_form(self, op_type: type[Operation]) -> Operation:
        if op_type is FuncOp:
            return self.parse_function()
        if getattr(op_type.parse, "__func__", None) is Operation.parse.__func__:  # type: ignore[attr-defined]
            raise Error(
                f"'{op_type.name}' is read only in the generic form, which `mlir-opt --mlir-print-op-generic` prints"
            )
        if not self.in_xdsl_op:
            return op_type.parse(self)
        try:
            op = op_type.parse(self)
        except (Error, ParseError, VerifyException, RecursionError, MemoryError):
            raise
        except Exception as error:
            reason = " ".join(str(error)[:200].split()) or type(error).__name__
            raise Error(f"xDSL cannot read this '{op_type.name}' op ({reason}); its generic form may be read") from None
        if any(self._dictionaries):
            _keep_dropped_entries(op, self._dictionaries)
        return op

    def _parse_tfl_op(self, name: str, is_generic: bool) -> Operation:
        """TFLite's custom form is `tfl.add %a, %b {...} : type`, or else the generic form without its quotes.

        A composite has its name before its operands, and a function type.
        """
        if is_generic or self.token.kind == MLIRTokenKind.L_PAREN:
            op = self._parse_generic_form(UnknownOp, name)
        else:
            named = {"name": StringAttr(self.parse_str_literal())} if name == COMPOSITE else {}
            operands = self.parse_comma_separated_list(self.Delimiter.NONE, self.parse_unresolved_operand)
            attributes = self.parse_optional_attr_dict() | named | {NAME_ATTRIBUTE: StringAttr(name)}
            self.parse_punctuation(":", " and the op's type")
            start, types = self.pos, self.parse_comma_separated_list(self.Delimiter.NONE, self.parse_type)
            inputs: Sequence[Attribute]
            outputs: Sequence[Attribute]
            if name == "tfl.yield":
                inputs, outputs = types, []
            elif len(types) == 1 and isinstance(types[0], FunctionType):
                inputs, outputs = types[0].inputs.data, types[0].outputs.data
            else:
                inputs, outputs = types * len(operands), types
            resolved = self.resolve_operands(operands, inputs, start)
            op = UnknownOp.create(operands=resolved, result_types=outputs, attributes=attributes)
        assert isinstance(op, UnknownOp)
        self._tfl_ops.append(op)
        return op

    def parse_comma_separated_list(
        self, delimiter: Parser.Delimiter, parse: Callable[[], T], context_msg: str = ""
    ) -> list[T]:
        """MLIR lets one type after an arrow go without parentheses, which xDSL's `scf` and `affine` ops ask for."""
        lacks_parenthesis = delimiter == self.Delimiter.PAREN and self.token.kind != MLIRTokenKind.L_PAREN
        if lacks_parenthesis and self.source.text[max(0, self.pos - 200) : self.pos].rstrip().endswith("->"):
            return [parse()]
        return super().parse_comma_separated_list(delimiter, parse, context_msg)

    def parse_optional_dictionary_attr_dict(self) -> dict[str, Attribute]:
        named = self.attribute_aliases.get(self.token.text) if self.in_xdsl_op else None
        if isinstance(named, DictionaryAttr):
            # As in `linalg.generic #trait`.
            self.parse_attribute()
            return dict(named.data)
        outer, self._dictionaries = self._dictionaries, []
        entries = super().parse_optional_dictionary_attr_dict()
        self._dictionaries = outer
        outer.append(entries.copy())
        return entries

    def _parse_generic_form(self, op_type: type[Operation], name: str) -> Operation:
        def parse_entries() -> dict[str, Attribute]:
            if issubclass(op_type, TensorOp):
                return parse_attributes(self, op_type.PROPS, op_type.ATTRIBUTE_HINTS)
            return self.parse_optional_attr_dict()

        operands = self.parse_op_args_list()
        successors = self.parse_successors() if self.token.kind == MLIRTokenKind.L_SQUARE else ()
        properties = {}
        if self.take_optional(MLIRTokenKind.LESS):
            properties = parse_entries()
            self.parse_punctuation(">")
        regions = self.parse_region_list() if self.token.kind == MLIRTokenKind.L_PAREN else ()
        start, attributes = self.pos, {} if self.token.kind == MLIRTokenKind.COLON else parse_entries()
        for key in properties.keys() & attributes.keys():
            self.raise_error(f"duplicate attribute '{key}'", start)
        self.parse_punctuation(":", " and the op's function type")
        start, type = self.pos, self.parse_function_type()

        known = op_type.get_irdl_definition().properties if issubclass(op_type, IRDLOperation) else {}
        # MLIR's ops have properties that xDSL's lack, such as no_inline. They live on as attributes, which MLIR reads.
        kept = known.keys() if is_from_xdsl(op_type) else known.keys() | properties.keys()
        entries = properties | attributes | ({NAME_ATTRIBUTE: StringAttr(name)} if op_type is UnknownOp else {})
        return op_type.create(
            operands=self.resolve_operands(operands, type.inputs.data, start),
            result_types=type.outputs.data,
            properties={key: value for key, value in entries.items() if key in kept},
            attributes={key: value for key, value in entries.items() if key not in kept},
            successors=successors,
            regions=regions,
        )


def _keep_dropped_entries(op: Operation, dictionaries: Sequence[Mapping[str, Attribute]]) -> None:
    """Some of xDSL's custom forms read an attribute dictionary and then forget it."""
    held = {id(attribute) for attribute in attributes_of(op)}
    for key, value in (entry for dictionary in dictionaries for entry in dictionary.items()):
        if id(value) not in held and op.get_attr_or_prop(key) is None:
            is_property = isinstance(op, IRDLOperation) and key in op.get_irdl_definition().properties
            (op.properties if is_property else op.attributes)[key] = value
