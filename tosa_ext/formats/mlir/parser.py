"""Reading ops, regions and whole files."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr, UnregisteredOp
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Attribute, Operation, Region
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError, VerifyException
from xdsl.utils.mlir_lexer import MLIRTokenKind

from tosa_ext.dialects import OWN_DIALECTS
from tosa_ext.dialects.base import TensorOp
from tosa_ext.dialects.base.attribute_parts import attributes_of
from tosa_ext.dialects.base.syntax import parse_attributes
from tosa_ext.dialects.unregistered import NAME_ATTRIBUTE, UnknownOp
from tosa_ext.errors import Error, suggestion
from tosa_ext.formats.mlir.attribute_parser import is_from_xdsl, refuse_retired
from tosa_ext.formats.mlir.constant_parser import ConstantParser
from tosa_ext.formats.mlir.region_parser import RegionParser
from tosa_ext.formats.mlir.source import Source

T = TypeVar("T")

_SHORT_NAMES = {"module": "builtin.module", "return": "func.return", "call": "func.call"}
_STRUCTURE = (ModuleOp, FuncOp, CallOp, ReturnOp)
_DIALECT_SPELLINGS = {"Circle": "circle"}
_OP_SPELLINGS = {"circle.pad_v2": "circle.padv2"}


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


class _Parser(ConstantParser, RegionParser):
    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, source)
        self._enclosing_dialect = "builtin"
        self._dictionaries: list[Mapping[str, Attribute]] = []
        """The `{...}` that the current op's custom form has read."""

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
            return ops[0]
        module = ModuleOp(ops)
        self.locate(module, None, 0)
        return module

    def parse_operation(self) -> Operation:
        names = self.parse_result_names()
        start = self.pos
        with self.errors_at(start):
            bare = self.parse_optional_identifier()
            name = (
                self._full_name(bare) if bare else self.expect(self.parse_optional_str_literal, "expected an op's name")
            )
            op_type = self._op_type(name, is_generic=not bare)
            outer = self.in_xdsl_op, self._enclosing_dialect, self._dictionaries
            self.in_xdsl_op = is_from_xdsl(op_type) and op_type not in _STRUCTURE
            self._enclosing_dialect, self._dictionaries = name.partition(".")[0], []
            op = self._parse_custom_form(op_type) if bare else self._parse_generic_form(op_type, name)
            self.in_xdsl_op, self._enclosing_dialect, self._dictionaries = outer
        self.locate(op, self.parse_trailing_location(), start)

        if names and (named := sum(count for _, count in names)) != len(op.results):
            self.raise_error(f"'{op.name}' op defines {len(op.results)} results, but {named} are named", names[0][0])
        first = 0
        for span, count in names:
            self.define(span, op.results[first : first + count])
            first += count
        return op

    def _full_name(self, name: str) -> str:
        """An op may go without its prefix if it is builtin, or of the same dialect as the op around it."""
        if "." in name or name in _SHORT_NAMES:
            return _SHORT_NAMES.get(name, name)
        candidates = (f"{dialect}.{name}" for dialect in (self._enclosing_dialect, "builtin"))
        return next((each for each in candidates if self._known_op(each)), name)

    def _known_op(self, name: str) -> type[Operation] | None:
        op_type = self.ctx.get_optional_op(name)
        return None if op_type is None or issubclass(op_type, UnregisteredOp) else op_type

    def _op_type(self, name: str, is_generic: bool) -> type[Operation]:
        dialect, dot, rest = name.partition(".")
        dialect = _DIALECT_SPELLINGS.get(dialect, dialect)
        if op_type := self._known_op(_OP_SPELLINGS.get(dialect + dot + rest, dialect + dot + rest)):
            return op_type
        refuse_retired(name)
        if name and is_generic and self.ctx.allow_unregistered and dialect not in OWN_DIALECTS:
            return UnknownOp
        raise Error(f"unknown op {name[:100]!r}{self._advice(name, dialect if dot else None, is_generic)}")

    def _advice(self, name: str, dialect: str | None, is_generic: bool) -> str:
        registered = list(self.ctx.registered_dialect_names)
        if dialect is None or dialect in registered:
            near = [dialect] if dialect else OWN_DIALECTS
        else:
            near = difflib.get_close_matches(dialect[:100].lower(), registered, cutoff=0.7)
        for each in near:
            self.ctx.get_dialect(each)
        known = [*_SHORT_NAMES, *(op.name for op in self.ctx.loaded_ops if not issubclass(op, UnregisteredOp))]
        hint = suggestion(name, known) if near else ""
        if dialect is None or dialect in OWN_DIALECTS:
            return hint
        form = "" if is_generic else " in the generic form, which `mlir-opt --mlir-print-op-generic` prints"
        return f"; --load adds ops, and --allow-unregistered-dialect keeps unknown ones{form}{hint}"

    def _parse_custom_form(self, op_type: type[Operation]) -> Operation:
        if op_type is FuncOp:
            return self._parse_function()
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
                return parse_attributes(self, op_type.PROPS, op_type.FOREIGN)
            return self.parse_optional_attr_dict()

        operands = self.parse_op_args_list()
        successors, properties = self.parse_optional_successors() or (), {}
        if self.parse_optional_punctuation("<"):
            properties = parse_entries()
            self.parse_punctuation(">")
        regions = self.parse_region_list()
        start, attributes = self.pos, parse_entries()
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

    def _parse_function(self) -> FuncOp:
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


def _keep_dropped_entries(op: Operation, dictionaries: Sequence[Mapping[str, Attribute]]) -> None:
    """Some of xDSL's custom forms read an attribute dictionary and then forget it."""
    held = {id(attribute) for attribute in attributes_of(op)}
    for key, value in (entry for dictionary in dictionaries for entry in dictionary.items()):
        if id(value) not in held and op.get_attr_or_prop(key) is None:
            is_property = isinstance(op, IRDLOperation) and key in op.get_irdl_definition().properties
            (op.properties if is_property else op.attributes)[key] = value


def _as_array(entries: Sequence[tuple[Attribute, Mapping[str, Attribute]]]) -> ArrayAttr[DictionaryAttr] | None:
    dictionaries = [DictionaryAttr(attributes) for _, attributes in entries]
    return ArrayAttr(dictionaries) if any(dictionary.data for dictionary in dictionaries) else None
