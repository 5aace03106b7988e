"""Reading ops, regions and whole files."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.utils.exceptions import ParseError, VerifyException
from xdsl.utils.lexer import Span
from xdsl.utils.mlir_lexer import MLIRTokenKind

from tosa_ext.dialects.base import TensorOp
from tosa_ext.dialects.base.syntax import parse_attributes
from tosa_ext.dialects.value_names import set_name
from tosa_ext.errors import Error, suggestion
from tosa_ext.formats.mlir.attribute_parser import refuse_retired
from tosa_ext.formats.mlir.constant_parser import ConstantParser
from tosa_ext.formats.mlir.location_parser import LocationParser
from tosa_ext.formats.mlir.source import Source

_SHORT_NAMES = {"module": "builtin.module", "return": "func.return", "call": "func.call"}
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


class _Parser(ConstantParser, LocationParser):
    def parse_file(self) -> ModuleOp:
        self.start()
        ops = []
        while (kind := self._current_token.kind) != MLIRTokenKind.EOF:
            if kind in (MLIRTokenKind.HASH_IDENT, MLIRTokenKind.EXCLAMATION_IDENT):
                self.parse_alias_definition()
            elif kind == MLIRTokenKind.FILE_METADATA_BEGIN:
                self.parse_file_metadata()
            else:
                ops.append(self.expect(self.parse_optional_operation, "expected an op"))
        self.resolve_location_aliases()
        self.check_resources()
        if len(ops) == 1 and isinstance(ops[0], ModuleOp):
            return ops[0]
        module = ModuleOp(ops)
        self.locate(module, None, 0)
        return module

    def parse_operation(self) -> Operation:
        names = self._parse_op_result_list()
        start = self.pos
        with self.errors_at(start):
            if bare := self.parse_optional_identifier():
                op_type = self._op_type(_SHORT_NAMES.get(bare, bare))
                op = self._parse_function() if op_type is FuncOp else op_type.parse(self)
            else:
                name = self.expect(self.parse_optional_str_literal, "expected an op's name")
                op = self._parse_generic_operation(self._op_type(name))
        self.locate(op, self.parse_trailing_location(), start)

        if names and (named := sum(count for _, count in names)) != len(op.results):
            self.raise_error(f"'{op.name}' op defines {len(op.results)} results, but {named} are named", names[0][0])
        first = 0
        for span, count in names:
            self._register_ssa_definition(span.text[1:], op.results[first : first + count], span)
            first += count
        return op

    def _op_type(self, name: str) -> type[Operation]:
        dialect, dot, rest = name.partition(".")
        spelled = _DIALECT_SPELLINGS.get(dialect, dialect) + dot + rest
        if op_type := self.ctx.get_optional_op(_OP_SPELLINGS.get(spelled, spelled)):
            return op_type
        refuse_retired(name)
        dialects = sorted(self.ctx.registered_dialect_names)
        near = difflib.get_close_matches(dialect[:100].lower(), dialects) if dot else dialects
        for each in near:
            self.ctx.get_dialect(each)
        known = [*_SHORT_NAMES, *(op.name for op in self.ctx.loaded_ops)]
        hint = suggestion(name, known) if near else f"; the known dialects are {', '.join(dialects)}; --load adds more"
        raise Error(f"unknown op {name[:100]!r}{hint}")

    def _parse_generic_operation(self, op_type: type[Operation]) -> Operation:
        def parse_entries() -> dict[str, Attribute]:
            if issubclass(op_type, TensorOp):
                return parse_attributes(self, op_type.PROPS, op_type.FOREIGN)
            return self.parse_optional_attr_dict()

        operands = self.parse_op_args_list()
        properties = {}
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
        # MLIR's func and builtin ops have properties that xDSL's lack, such as no_inline; they live on as attributes.
        kept = known.keys() | properties.keys() if issubclass(op_type, TensorOp) else known.keys()
        entries = properties | attributes
        return op_type.create(
            operands=self.resolve_operands(operands, type.inputs.data, start),
            result_types=type.outputs.data,
            properties={key: value for key, value in entries.items() if key in kept},
            attributes={key: value for key, value in entries.items() if key not in kept},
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
        if self._current_token.kind == MLIRTokenKind.L_BRACE and 0 < len(arguments) < len(inputs):
            self.raise_error("either every argument has a name or none has")
        start, body = self.pos, self.parse_optional_region(arguments or None)
        if body is not None and not body.blocks:
            self.raise_error("expected a non-empty function body", start)
        function = FuncOp(
            name.data,
            ([type for type, _ in inputs], [type for type, _ in outputs]),
            Region() if body is None else body,
            visibility,
            arg_attrs=_dictionaries(inputs),
            res_attrs=_dictionaries(outputs),
        )
        function.attributes.update(attributes.data if attributes else {})
        return function

    def _parse_function_results(self) -> Sequence[tuple[Attribute, Mapping[str, Attribute]]]:
        listed = self.parse_optional_comma_separated_list(
            self.Delimiter.PAREN, lambda: (self.parse_type(), self.parse_optional_attr_dict())
        )
        return [(self.parse_type(), {})] if listed is None else listed

    def parse_optional_region(self, arguments: Sequence[Parser.Argument] | None = None) -> Region | None:
        """A region of at most one block, since no op here branches. xDSL's copies all names in scope for each."""
        if not self.parse_optional_punctuation("{"):
            return None
        if not arguments and self._parse_optional_token(MLIRTokenKind.CARET_IDENT):
            arguments = self.parse_optional_comma_separated_list(self.Delimiter.PAREN, self._parse_block_argument) or ()
            self.parse_punctuation(":")
        if arguments is None and self.parse_optional_punctuation("}"):
            return Region()
        block, outer = Block(arg_types=[argument.type for argument in arguments or ()]), len(self.ssa_values)
        for value, argument in zip(block.args, arguments or (), strict=True):
            self._register_ssa_definition(argument.name.text[1:], (value,), argument.name)
            self.locate(value, argument.location, argument.name.start)
        with self.nested():
            self._parse_block_body(block)
        if self._current_token.kind == MLIRTokenKind.CARET_IDENT:
            self.raise_error("a region must be one block")
        self._parse_token(MLIRTokenKind.R_BRACE, "expected an op or '}'")
        while len(self.ssa_values) > outer:
            self.ssa_values.popitem()
        return Region(block)

    def _parse_block_argument(self) -> Parser.Argument:
        argument = self.parse_argument()
        argument.location = self.parse_trailing_location()
        return argument

    def _register_ssa_definition(self, name: str, values: Sequence[SSAValue], span: Span) -> None:
        if name in self.ssa_values:
            self.raise_error(f"redefinition of SSA value '%{name}'", span)
        self.ssa_values[name] = tuple(values)
        for value in () if name.isdecimal() else values:
            set_name(value, name)

    def resolve_operand(self, operand: UnresolvedOperand, type: Any) -> SSAValue[Any]:
        name = operand.span.text
        values = self.ssa_values.get(name[1:])
        if values is None:
            self.raise_error(f"use of undeclared SSA value name '{name}'; define it before its use", operand.span)
        if operand.index >= len(values):
            self.raise_error(f"'{name}' has {len(values)} results, so there is no #{operand.index}", operand.span)
        value = values[operand.index]
        if value.type is not type and value.type != type:
            self.raise_error(f"'{name}' has type {value.type}, but is used as {type}", operand.span)
        return value


def _dictionaries(entries: Sequence[tuple[Attribute, Mapping[str, Attribute]]]) -> ArrayAttr[DictionaryAttr] | None:
    dictionaries = [DictionaryAttr(attributes) for _, attributes in entries]
    return ArrayAttr(dictionaries) if any(dictionary.data for dictionary in dictionaries) else None
