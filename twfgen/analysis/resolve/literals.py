"""Works out the values that must be known at design time, such as defaults."""

import operator
from collections.abc import Callable, Iterator
from copy import deepcopy
from datetime import timedelta
from decimal import Decimal
from itertools import islice
from typing import Any

from twfgen.analysis.design import Package
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.declarations import spelled_out
from twfgen.diagnostics import did_you_mean
from twfgen.node import find, walk
from twfgen.parser import expressions, limits
from twfgen.parser import syntax as s
from twfgen.parser.errors import ParseError
from twfgen.parser.walk import operands, root, subexpressions

_MOST_PARTS = limits.LINE_CHARACTERS.most // 10
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
}


class NoLiteral(Exception):
    """Its argument is the part that is not known at design time."""


class Literals:
    """A literal is a Constant, or a list, map or record of literals."""

    def __init__(self, resolution: Resolution) -> None:
        self._resolution = resolution
        self._design, self._diagnostics = resolution.design, resolution.diagnostics
        self._constants: dict[s.FieldDeclaration, s.Expression] = {}
        for const in self._design.constants:
            assert const.value
            try:
                folded = self._fold(
                    const.value, self._design.package_of[const], const.type
                )
            except NoLiteral:
                continue
            if len(list(islice(walk(folded), _MOST_PARTS))) < _MOST_PARTS:
                self._constants[const] = folded

    def of(
        self,
        written: s.Expression,
        package: Package,
        wanted: s.TypeName | None,
        code: str,
    ) -> s.Expression | None:
        """None, and an error under `code`, if it is no literal."""
        try:
            literal = deepcopy(self._fold(written, package, wanted))
        except NoLiteral as error:
            (part,) = error.args
            name = getattr(root(part), "name", "")
            if not self._resolution.is_lost(name):
                self._diagnostics.error(
                    part.at,
                    code,
                    "this value is not known at design time",
                    did_you_mean(name, package.constants)
                    or "write a literal, a const, or a value of an enum",
                )
            return None
        for each in find(s.Syntax, literal):
            if each.at[:2] != written.at[:2]:
                each.at = written.at
        return literal

    def fold_defaults(self) -> None:
        design = self._design
        for package in design.packages:
            for each in _with_defaults(package):
                if isinstance(each, s.Parameter):
                    self._parameter(each, package)
                elif each.value:
                    each.value = self.of(each.value, package, each.type, "BAD_DEFAULT")

    def _parameter(self, parameter: s.Parameter, package: Package) -> None:
        written = parameter.named_default or parameter.default
        parameter.named_default = None
        if written is None:
            return
        design = self._design
        if not (
            isinstance(written, s.Constant)
            or design.value_named(package, written)
            or self._enum(written, package, parameter.type)
        ):
            parameter.type = s.ANY_TYPE
            self._diagnostics.warning(
                written.at,
                "UNREADABLE_TYPE",
                "this default is no literal, const or value of an enum, so the parameter "
                "has none and accepts any value",
                did_you_mean(getattr(written, "name", ""), package.constants)
                or "write a literal, or declare the const",
            )
            return
        match self.of(written, package, parameter.type, "BAD_DEFAULT"):
            case s.Constant() as default:
                parameter.default = default
            case s.ListOf(items=()) | s.MapOf(entries=()) as empty:
                parameter.default = s.Constant(written.at, None)
                parameter.empty_default = "list" if type(empty) is s.ListOf else "map"
            case None:
                parameter.default = s.Constant(written.at, None)
            case _:
                self._diagnostics.error(
                    written.at,
                    "BAD_DEFAULT",
                    "a parameter's default is a single value, or an empty list or map",
                    f"make it optional, and write `{parameter.name} ?? VALUE` in the body",
                )

    def _enum(
        self, written: s.Expression, package: Package, wanted: s.TypeName | None
    ) -> s.EnumDeclaration | None:
        """Of `Status.paid`; or of `paid`, where a `Status` is wanted."""
        if isinstance(written, s.Field):
            return self._design.enum_named(package, written.base)
        named = self._design.types.get(spelled_out(self._design, wanted).name)
        is_bare = isinstance(written, s.Name)
        return named if is_bare and isinstance(named, s.EnumDeclaration) else None

    def _fold(
        self, written: s.Expression, package: Package, wanted: s.TypeName | None = None
    ) -> s.Expression:
        folded = self._folded(written, package, wanted)
        is_duration = spelled_out(self._design, wanted).name == "duration"
        match folded:
            case s.Constant(value=int(seconds)) if is_duration and seconds >= 0:
                try:
                    if not isinstance(seconds, bool):
                        return expressions.duration(written.at, f"{seconds}s")
                except ParseError as error:
                    self._diagnostics.error(*error.args)
        return folded

    def _folded(
        self, written: s.Expression, package: Package, wanted: s.TypeName | None
    ) -> s.Expression:
        at = written.at
        item = next(iter(spelled_out(self._design, wanted).arguments), None)
        if named := self._design.value_named(package, written):
            if named in self._constants:
                return self._constants[named]
            raise NoLiteral(written)
        match written:
            case s.Constant():
                return written
            case s.ListOf(items=items):
                return s.ListOf(at, tuple(self._fold(e, package, item) for e in items))
            case s.MapOf(entries=entries):
                pairs = (
                    (self._fold(k, package), self._fold(v, package, item))
                    for k, v in entries
                )
                return s.MapOf(at, tuple(pairs))
            case s.Construct(type_name=name, fields=fields):
                values = {k: self._fold(v, package) for k, v in fields.items()}
                return s.Construct(at, name, values, written.numbered)
            case s.Template(parts=parts):
                return s.Constant(at, "".join(self._text(e, package) for e in parts))
            case s.Name() | s.Field() if enum := self._enum(written, package, wanted):
                return s.Constant(at, self._value(enum, written))
            case s.Unary(operator="-"):
                return self._computed(written, package, operator.neg)
            case s.Binary(operator=sign) if sign in _OPERATORS:
                return self._computed(written, package, _OPERATORS[sign])
            case s.Apply(function=s.Name(name="decimal"), arguments=[(None, _)]):
                return self._computed(written, package, Decimal)
        raise NoLiteral(written)

    def _value(self, enum: s.EnumDeclaration, member: s.Name | s.Field) -> str:
        value = enum.value_of(member.name)
        if value is None:
            self._diagnostics.error(
                member.at,
                "UNKNOWN_ENUM_VALUE",
                f"`{enum.name}` has no value `{member.name}`",
                did_you_mean(member.name, enum.values)
                or f"choose from {', '.join(enum.values)}",
            )
        return value or enum.values[0]

    def _text(self, part: str | s.Expression, package: Package) -> str:
        """A hole that names nothing stays in the text."""
        if isinstance(part, str):
            return part
        if not any(
            self._design.value_named(package, each) for each in subexpressions(part)
        ):
            names = [
                each.name for each in walk(part) if isinstance(each, s.Name | s.Field)
            ]
            return f"{{{'.'.join(reversed(names))}}}"
        value = getattr(self._fold(part, package), "value", None)
        if type(value) not in (str, int) or len(str(value)) > _MOST_PARTS:
            raise NoLiteral(part)
        return str(value)

    def _computed(
        self, written: s.Expression, package: Package, compute: Callable[..., Any]
    ) -> s.Constant:
        given = operands(written)[isinstance(written, s.Apply) :]
        values = [getattr(self._fold(each, package), "value", None) for each in given]
        if not _is_plain(compute, values):
            raise NoLiteral(written)
        try:
            value = compute(*values)
        except TypeError:
            raise NoLiteral(written) from None
        except ArithmeticError:
            message = (
                "this cannot be computed: it divides by zero, or is no number in range"
            )
            self._diagnostics.error(written.at, "BAD_CONSTANT", message, "correct it")
            raise NoLiteral(written) from None
        value = Decimal(repr(value)) if isinstance(value, float) else value
        if isinstance(value, int | Decimal) and not _is_writable(value):
            raise NoLiteral(written)
        return s.Constant(written.at, value)


def _is_writable(number: int | Decimal) -> bool:
    size = Decimal(number).copy_abs()  # `abs` would round, and so could overflow.
    return size.is_finite() and size < 10**limits.NUMBER_DIGITS.most


def _is_plain(compute: Callable[..., Any], values: list[Any]) -> bool:
    """Whether Python computes it as a run would, and at small cost."""
    kinds = set(map(type, values))
    if kinds == {str}:
        is_short = sum(map(len, values)) < _MOST_PARTS
        return compute in (operator.add, Decimal) and is_short
    if compute is operator.pow:
        return kinds == {int} and abs(values[1]) < 1000
    if compute in (operator.floordiv, operator.mod):
        return kinds == {int}
    return kinds <= {int, Decimal, timedelta}


def _with_defaults(package: Package) -> Iterator[s.Parameter | s.FieldDeclaration]:
    for file in package.files:
        for each in file.definitions:
            match each:
                case s.FieldDeclaration(kind="config"):
                    yield each
                case s.RecordDeclaration():
                    yield from each.fields
                case s.Workflow():
                    yield from (
                        p for routine in each.routines for p in routine.parameters
                    )
                case s.Service():
                    yield from (
                        p for routine in each.operations for p in routine.parameters
                    )
                case s.Activity():
                    yield from each.parameters
