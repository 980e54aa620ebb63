"""Builds the nodes of declarations. Each function is an alias in grammar.lark."""

from twfgen.diagnostics import Position
from twfgen.parser import syntax as s
from twfgen.parser.errors import BadSyntax
from twfgen.parser.expressions import optional_type
from twfgen.parser.strings import unquote


def label(at: Position, text: str) -> str:
    """A name on the wire, which is quoted if it is no identifier."""
    name = text if text.isidentifier() else unquote(text)
    if not name:
        raise BadSyntax(at, "this name is empty")
    return name


def const_declaration(
    at: Position, name: str, type: s.TypeName | None, value: s.Expression
) -> s.FieldDeclaration:
    return s.FieldDeclaration(at, name, "const", type, value)


def config_declaration(
    at: Position, name: str, type: s.TypeName, default: s.Expression | None
) -> s.FieldDeclaration:
    if type.optional and not default:
        default = s.Constant(at, None)
    return s.FieldDeclaration(at, name, "config", type, default)


def record_field(
    at: Position, name: str, type: s.TypeName, default: s.Expression | None
) -> s.FieldDeclaration:
    return s.FieldDeclaration(at, name, "field", type, default)


def optional_record_field(
    at: Position, name: str, type: s.TypeName, default: s.Expression | None
) -> s.FieldDeclaration:
    return record_field(at, name, optional_type(at, type), default)
