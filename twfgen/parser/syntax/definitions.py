"""The syntax of definitions and declarations, and of the files that hold them."""

from __future__ import annotations

import re
from dataclasses import KW_ONLY, field
from typing import Literal, NamedTuple

from twfgen.diagnostics import Position
from twfgen.language.comments import Comments
from twfgen.node import node
from twfgen.parser.syntax.expressions import (
    Constant,
    Expression,
    Name,
    Syntax,
    Template,
)
from twfgen.parser.syntax.statements import Block, Directive, Option, Statement


class TypeName(NamedTuple):
    """Every spelling of a list is `list` with one argument; of a map, `map` with its
    value type as the one argument."""

    name: str
    arguments: tuple[TypeName, ...] = ()
    optional: bool = False
    """Whether it may be null: `T?`, `Optional[T]`, `*T` or `T | null`."""
    key: str = ""
    """The name of a map's key type, unless that is text."""


ANY_TYPE = TypeName("any")


class Parameter(Syntax):
    name: str
    type: TypeName | None = None
    default: Constant | None = None
    """A default of null, `[]` or `{}` is a null Constant."""
    named_default: Expression | None = None
    """A const or an enum's value, until analysis has made it the `default`."""
    empty_default: Literal["list", "map", ""] = ""
    """What that null stands for, if it is written `[]` or `{}`."""

    @property
    def may_be_omitted(self) -> bool:
        return bool(self.default or (self.type and self.type.optional))


class _Definition(Syntax):
    name: str
    _: KW_ONLY
    notes: Comments = Comments()
    directives: tuple[Directive, ...] = ()


class _Routine(_Definition):
    """`options` are a handler's `options:` or a definition's `default_options:`."""

    parameters: tuple[Parameter, ...] = ()
    results: tuple[TypeName, ...] = ()
    options: tuple[Option, ...] = ()
    body: Block = ()


class Handler(_Routine):
    kind: Literal["signal", "query", "update"] = field(kw_only=True)


class Workflow(_Routine):
    id_scheme: Template | None = None
    state: Block = ()
    handlers: tuple[Handler, ...] = ()

    @property
    def routines(self) -> tuple[Routine, ...]:
        return self, *self.handlers


class Activity(_Routine):
    pseudocode: tuple[str, ...] = ()
    """The body's lines and comments, four spaces to a level, without its options."""


class Reference(Syntax):
    """A worker's entry. `nexus service A.B` has qualifier A and name B."""

    kind: Literal["activity", "workflow", "service"]
    qualifier: str | None
    name: str


class Operation(_Routine):
    """`async Op workflow W` has `workflow` and nothing else; `sync` has the rest."""

    workflow: Reference | None = None


class Service(_Definition):
    operations: tuple[Operation, ...] = ()


class Sdk(NamedTuple):
    at: Position
    name: str
    entry: str | None


class Worker(_Definition):
    entries: tuple[Reference, ...] = ()
    sdks: tuple[Sdk, ...] = ()


class Instance(Syntax):
    """A namespace's `worker name` or `nexus endpoint name`, `{param}` holes and all."""

    kind: Literal["worker", "endpoint"]
    qualifier: str | None
    name: str
    options: tuple[Option, ...] = ()


class Namespace(_Definition):
    instances: tuple[Instance, ...] = ()


class FieldDeclaration(_Definition):
    """A record's field, a `const` or a `config`. The first and last have a type."""

    kind: Literal["field", "const", "config"]
    type: TypeName | None
    value: Expression | None
    """The value of a `const`, and else the default. Analysis makes a default a literal:
    a Constant, or a list, map or record of literals."""


class RecordDeclaration(_Definition):
    fields: tuple[FieldDeclaration, ...] = ()


class EnumDeclaration(_Definition):
    values: tuple[str, ...] = ()

    def value_of(self, member: str) -> str | None:
        """What `Status.member` is. `on_hold` stands for "on-hold"."""
        if member in self.values:
            return member
        alike = [each for each in self.values if re.sub(r"\W", "_", each) == member]
        return alike[0] if len(alike) == 1 else None


class AliasDeclaration(_Definition):
    type: TypeName


Routine = Workflow | Activity | Handler | Operation
TypeDeclaration = RecordDeclaration | EnumDeclaration | AliasDeclaration
Declaration = TypeDeclaration | FieldDeclaration
Definition = Routine | Service | Worker | Namespace | Declaration


def directive(owner: Statement | Definition, kind: str) -> Directive | None:
    """The first of that kind above a line."""
    for each in owner.directives:
        if each.kind == kind:
            return each
    return None


class Import(Syntax):
    alias: str | None
    path: str


@node
class File:
    path: str
    package: Name | None = None
    imports: list[Import] = field(default_factory=list)
    definitions: tuple[Definition, ...] = ()
    is_types: bool = False
    """A `.types` file holds only declarations, and needs no package clause."""
    broken: set[str] = field(default_factory=set)
    """Names of definitions lost to a syntax error; using one is no further error."""
