"""Refuses what breaks a declaration: a field, a value or a type that it does not allow."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import TypeVar

from twfgen.analysis.program import BuiltInCall, Program
from twfgen.analysis.scopes.free_names import targets_of
from twfgen.analysis.types import literals
from twfgen.analysis.types.declarations import entries_of, part_type
from twfgen.analysis.types.enum_literals import texts_that_must_fit
from twfgen.analysis.types.mismatches import agree, warn_by_shape
from twfgen.analysis.types.statements import StatementTypes
from twfgen.analysis.types.typevars import CHECKED_TEXT, TypeVariable, origins
from twfgen.diagnostics import Diagnostics, did_you_mean, listed
from twfgen.language import types as t
from twfgen.language.types import Type, TypeDef
from twfgen.parser import syntax as s

_PARSED = (*CHECKED_TEXT, "time")
_MOST_LISTED = 8

Part = TypeVar("Part", bound=s.Expression)


def report_violations(
    walker: StatementTypes, diagnostics: Diagnostics
) -> set[s.Expression]:
    """Returns the expressions that it has refused, and those that are made from them."""
    program, checker = walker.program, _Checker(walker.program, diagnostics)
    for value, place, description, code in walker.requirements:
        checker.require(value, walker.finished[place], description, code)
    for target, given in walker.stores:
        checker.store(
            target, walker.finished[given] if isinstance(given, TypeVariable) else given
        )
    for value, place, _, _ in walker.coercions:
        checker.passed(value, walker.finished[place])
    for parameter in walker.every(s.Parameter):
        checker.default(parameter)
    # Parts come before what holds them, since a value is refused only once.
    for field in _as_written(walker, s.Field):
        checker.field(field)
    for index in _as_written(walker, s.Index):
        checker.index(index)
    for binary in _as_written(walker, s.Binary):
        checker.binary(binary)
    for construct in _as_written(walker, s.Construct):
        checker.construct(construct)
    for call in filter(None, map(program.built_ins.get, walker.every(s.Apply))):
        checker.built_in(call)
    for whole in walker.every(s.Comprehension):
        for clause in whole.clauses:
            checker.names(clause.names, clause.items)
    for loop in walker.loops:
        checker.names(targets_of(loop), loop.items)
    for literal, shape in texts_that_must_fit(walker):
        checker.text(literal, shape)
    faulty = {walker.typevars.get(each) for each in checker.refused}
    values = [each.value for each in walker.coercions] if faulty else []
    spoilt = (e for e in values if not faulty.isdisjoint(origins(walker.typevars[e])))
    return checker.refused.union(spoilt)


def _as_written(walker: StatementTypes, kind: type[Part]) -> list[Part]:
    every = walker.every(kind)
    return [e for e in every if not literals.stands_for_something(walker.program, e)]


class _Checker:
    def __init__(self, program: Program, diagnostics: Diagnostics) -> None:
        self._program, self._diagnostics = program, diagnostics
        self.refused: set[s.Expression] = set()

    def _refuse(
        self, value: s.Expression, code: str, message: str, remedy: str
    ) -> None:
        if value not in self.refused:
            self.refused.add(value)
            self._diagnostics.error(value.at, code, message, remedy)

    def _declared(self, type_: Type) -> TypeDef | None:
        shape = self._program.shape(type_)
        named = self._program.named.get(shape.name) if shape.kind == "record" else None
        return named if named and named.is_declared else None

    def _shape(self, expression: s.Expression) -> Type:
        return self._program.shape(self._program.types[expression])

    def built_in(self, call: BuiltInCall) -> None:
        if call.name not in ("push", "extend"):
            return
        items, *added = call.arguments
        if held := self._type_of_place(items):
            item = part_type(self._program, self._program.shape(held), "")
            for each in added:
                if call.name == "push":
                    self.require(each, item, f"an item of {_named(items)}")
                else:
                    self.require(each, t.list_of(item), _named(items))

    def field(self, field: s.Field) -> None:
        record = self._declared(self._shape(field.base))
        if record and field.name not in record.fields:
            self._unknown_field(field, record, field.name, [*record.fields])

    def index(self, index: s.Index) -> None:
        self._key(index.index, self._shape(index.base))

    def binary(self, binary: s.Binary) -> None:
        if binary.operator in ("+", "-") and self._shape(binary).kind == "date":
            self._days(binary.left)
            self._days(binary.right)

    def construct(self, construct: s.Construct) -> None:
        name, shape = construct.type_name, self._shape(construct)
        if record := self._declared(shape):
            self._entries(construct, construct.fields, record)
        elif shape.kind != "record" and name in self._program.design.types:
            message = f"`{name}` is not a record"
            self._refuse(construct, "WRONG_TYPE", message, "write the value itself")

    def _key(self, key: s.Expression, holder: Type) -> None:
        if holder.key and holder.key.kind == "enum":
            self.text(key, holder.key)

    def names(self, names: Sequence[s.Expression], items: s.Expression) -> None:
        """Those of a `for` must be as many as the parts of each item."""
        shape = self._shape(items)
        are_tuples = shape.kind == "list" and shape.item.kind == "tuple"
        count = len(shape.item.items) if are_tuples else 2
        if len(names) not in (1, count):
            message = f"each item has {count} parts, but there are {len(names)} names"
            self._refuse(names[0], "WRONG_TYPE", message, "give each part a name")

    def _days(self, operand: s.Expression) -> None:
        """Python would silently drop what is less than a day."""
        value = self._program.spelled_out(operand)
        length = value.value if isinstance(value, s.Constant) else None
        is_partial = isinstance(length, timedelta) and length % timedelta(days=1)
        if is_partial or self._shape(operand).kind in t.NUMERIC:
            remedy = "write a duration such as `30d`, or `count * 1d`"
            self._refuse(operand, "WRONG_TYPE", "a date moves by whole days", remedy)

    def _unknown_field(
        self, where: s.Expression, record: TypeDef, name: str, known: Sequence[str]
    ) -> None:
        remedy = did_you_mean(name, known) or f"declare it, or use {_one_of(known)}"
        message = f"`{record.name}` has no field `{name}`"
        self._refuse(where, "UNKNOWN_FIELD", message, remedy if known else "declare it")

    def _entries(
        self, whole: s.Expression, entries: dict[str, s.Expression], record: TypeDef
    ) -> None:
        omitted = [name for name in record.fields if name not in entries]
        for name, value in entries.items():
            if name in record.fields:
                self.require(value, record.fields[name], f"`{name}` of `{record.name}`")
            else:
                self._unknown_field(value, record, name, omitted)
        if_absent = self._program.named.if_absent
        missing = [name for name in omitted if if_absent(record, name) is t.REQUIRED]
        # A misspelt field is one fault, not two.
        if missing and entries.keys() <= record.fields.keys():
            message = f"`{record.name}` needs {listed(missing, 'and', _MOST_LISTED)}"
            remedy = "give a value, or declare the field with `?` or a default"
            self._refuse(whole, "MISSING_FIELD", message, remedy)

    def _type_of_place(self, place: s.Expression) -> Type | None:
        """That of a declared field, or of something in one."""
        program = self._program
        if not isinstance(place, (s.Field, s.Index)) or place.base not in program.types:
            return None
        if isinstance(place, s.Field) and (
            record := self._declared(self._shape(place.base))
        ):
            return record.fields.get(place.name)
        holder = self._type_of_place(place.base)
        is_container = holder and program.shape(holder).kind in ("list", "map")
        return program.shape(holder).item if holder and is_container else None

    def store(self, place: s.Expression, given: s.Expression | Type) -> None:
        if wanted := self._type_of_place(place):
            if isinstance(given, Type):
                self._compare(place, given, wanted, _named(place), "WRONG_TYPE")
            else:
                self.require(given, wanted, _named(place))

    def passed(self, value: s.Expression, wanted: Type) -> None:
        """An argument or a result may go by shape, but a literal shows whether it can."""
        shape = self._program.shape(wanted)
        if isinstance(value, s.MapOf) and (record := self._declared(shape)):
            if (entries := entries_of(value)) is not None:
                self._entries(value, entries, record)
        elif shape.kind in CHECKED_TEXT:
            self.text(value, shape)

    def default(self, parameter: s.Parameter) -> None:
        default, wanted = parameter.default, self._program.types[parameter]
        if default and parameter.empty_default and (own := self._declared(wanted)):
            self._entries(default, {}, own)
            awaited = self._program.design.arrivals.values()
            if any(parameter in handler.parameters for handler in awaited):
                name = parameter.name
                message = (
                    f"a record cannot be the default of `{name}`, which is awaited"
                )
                remedy = f"write `{name}: {wanted}?`, and `{name} ?? {wanted}{{}}` where it is used"
                self._refuse(default, "BAD_DEFAULT", message, remedy)
        elif default and default.value is not None and default in self._program.types:
            self.require(default, wanted, f"`{parameter.name}`", "BAD_DEFAULT")

    def require(
        self,
        value: s.Expression,
        wanted: Type,
        description: str,
        code: str = "WRONG_TYPE",
    ) -> None:
        program, shape = self._program, self._program.shape(wanted)
        entries, record = entries_of(value), self._declared(shape)
        for key, _ in value.entries if isinstance(value, s.MapOf) else ():
            self._key(key, shape)
        match value:
            case s.Ternary():
                parts = [(value.then, wanted), (value.otherwise, wanted)]
            case s.Binary(operator="??"):
                parts = [(value.left, wanted.or_null()), (value.right, wanted)]
            case s.ListOf() if shape.kind == "list":
                parts = [(each, shape.item) for each in value.items]
            case s.MapOf() if shape.kind == "map":
                parts = [(each, shape.item) for _, each in value.entries]
            case s.MapOf() if record and entries is not None:
                return self._entries(value, entries, record)
            case _:
                if shape.kind in _PARSED:
                    self.text(value, shape, code)
                return self._compare(
                    value, program.types[value], wanted, description, code
                )
        is_item = isinstance(value, (s.ListOf, s.MapOf))
        for part, type_ in parts:
            self.require(part, type_, "an item of " * is_item + description, code)
        return None

    def _compare(
        self,
        value: s.Expression,
        given: Type,
        wanted: Type,
        description: str,
        code: str,
    ) -> None:
        program, shape = self._program, self._program.shape(wanted)
        this = "its default" if code == "BAD_DEFAULT" else "this"
        message = f"{description} is `{wanted}`, but {this} is `{given}`"
        number = literals.number_in(program.spelled_out(value))
        if given.kind == "null":
            if not (shape.null or shape.kind in ("any", "flag", "list", "map")):
                self._refuse(value, code, message, f"declare it as `{wanted}?`")
        elif isinstance(number, Decimal) and shape.kind == "int":
            self._refuse(value, code, message, "write a whole number")
        elif _loses_digits(program, given, wanted):
            self._refuse(value, code, message, "use `round`, `floor` or `ceil`")
        elif agree(program, given, wanted) or _converts(program.shape(given), shape):
            return
        elif not self._may_fit(given, wanted) or code == "BAD_DEFAULT":
            self._refuse(value, code, message, "change one of them")
        elif value not in self.refused:
            warn_by_shape(value, message, self._diagnostics)

    def _may_fit(self, given: Type, wanted: Type) -> bool:
        """Whether only the run can tell: text to be read, or a record of unknown fields."""
        given, wanted = self._program.shape(given), self._program.shape(wanted)
        if given.kind == wanted.kind and given.items:
            return self._may_fit(given.item, wanted.item)
        if wanted.kind in ("record", "map") and given.kind == "record":
            return not (self._declared(given) and self._declared(wanted))
        if (given.kind, wanted.kind) == ("tuple", "list"):
            return True
        is_text = given.kind == "string" and wanted.kind in _PARSED
        return (
            is_text or agree(self._program, given, wanted) or _converts(given, wanted)
        )

    def text(self, value: s.Expression, shape: Type, code: str = "WRONG_TYPE") -> None:
        """A string literal must be a value of the enum, or a UUID, a date or a time."""
        literal = self._program.spelled_out(value)
        text = literals.text_in(literal)
        if text is None or literals.is_valid(self._program, text, shape):
            return
        if shape.kind == "enum":
            values = literals.values_of(self._program, shape)
            remedy = did_you_mean(text, values) or f"write {_one_of(values)}"
            message = f"`{shape.name}` has no value `{text}`"
            self._refuse(literal, "UNKNOWN_ENUM_VALUE", message, remedy)
        else:
            remedy = f'write it like "{literals.EXAMPLES[shape.kind]}"'
            self._refuse(literal, code, f"`{text}` is not a `{shape.kind}`", remedy)
        self.refused.add(value)


def _converts(given: Type, wanted: Type) -> bool:
    is_seconds = given.kind in t.NUMERIC and wanted.kind == "duration"
    return is_seconds or (given.kind, wanted.kind) == ("string", "bytes")


def _loses_digits(program: Program, given: Type, wanted: Type) -> bool:
    given, wanted = program.shape(given), program.shape(wanted)
    if given.kind == wanted.kind and given.items:
        return _loses_digits(program, given.item, wanted.item)
    return wanted.kind == "int" and given.kind in ("float", "decimal")


def _named(place: s.Expression) -> str:
    if isinstance(place, s.Index):
        return f"an item of {_named(place.base)}"
    return f"`{place.name}`" if isinstance(place, (s.Field, s.Name)) else "it"


def _one_of(names: Sequence[str]) -> str:
    return listed(names, "or", _MOST_LISTED)
